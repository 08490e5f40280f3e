"""The Triton kernel without a GPU. Triton picks its interpreter on import, so each check has its own process."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")

INTERPRET = """
import networkx as nx, torch, lpcd
from lpcd.links.wlnm.encoding import order_with_tensors, prime_logs
from lpcd.links.wlnm.ordering_cuda import order_with_triton

generator = torch.Generator().manual_seed(0)
for network, width in [(nx.karate_club_graph(), 10), (nx.wheel_graph(70), 64), (nx.gnm_random_graph(40, 45, 0), 27)]:
    graph = lpcd.as_graph(network)
    nodes = torch.rand(8, graph.num_nodes, generator=generator).argsort(1)[:, :width]
    nodes[torch.arange(width) >= torch.randint(2, 2 * width, (8, 1), generator=generator)] = -1
    assert torch.equal(order_with_triton(graph, nodes, prime_logs(graph.device)), order_with_tensors(graph, nodes))
"""

COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from lpcd.links.wlnm.ordering_cuda import SUM_BITS, palette_order

signature = dict(zip(palette_order.arg_names, ["*i64"] * 5 + ["i32"] + ["constexpr"] * 2))
source = ASTSource(palette_order, signature, {"BLOCK": 32, "SHIFT": SUM_BITS})
assert triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": 1}).asm["cubin"]
"""


@pytest.mark.parametrize(("script", "interpret"), [(INTERPRET, "1"), (COMPILE, "0")], ids=["agrees", "compiles"])
def test_the_ordering_kernel(script, interpret, tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": interpret, "TRITON_CACHE_DIR": str(tmp_path)}
    finished = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
