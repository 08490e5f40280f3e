"""Which tools run on which cases."""

from collections.abc import Iterable
from itertools import product

from experiments.benchmark.runner import Run
from experiments.benchmark.tools import TOOLS
from lpcd.api.names import DETECTORS, SCORERS

FAMILIES = ("lfr", "hubs", "fragments")
FAST_PEERS = ("networkit.PLP", "networkit.PLM", "igraph.leiden", "igraph.label_propagation", "infomap.Infomap")
WRAPPED = {"leiden": "igraph.leiden", "louvain": "igraph.louvain", "infomap": "infomap.Infomap"}


def grid(tools: Iterable[str], cases: Iterable[str], interfaces: Iterable[str] = ("python",)) -> list[Run]:
    return [Run(tool, case, interface) for case, tool, interface in product(cases, tools, interfaces)]


def _of(*jobs: str) -> list[str]:
    return [name for name, tool in TOOLS.items() if tool.job.startswith(jobs)]


def _sized(*sizes: str, families: tuple[str, ...] = FAMILIES) -> list[str]:
    return [f"{family}:{size}" for size in sizes for family in families]


SUITES = {
    "targets": [
        *grid(["joint", *FAST_PEERS], _sized("1e6", "1e7", families=("lfr",))),
        *grid(["joint", *FAST_PEERS], _sized("1e6", families=("hubs", "fragments", "blocks"))),
        *grid([*WRAPPED, *WRAPPED.values()], ["lfr:1e6"]),
        *grid(["stacked"], ["lfr:1e6"]),
        *grid(["resource_allocation", "scipy.resource_allocation"], ["lfr:1e6", "lfr:1e7"]),
        *grid(["wlnm_scoring", "scipy.extraction"], ["lfr:1e4"]),
        *grid(["lpgse_batch", "lpgse_one_by_one"], ["dolphins"]),
        *grid(["joint", "pandas.csv", "read_graph.csv"], ["hubs:2e7"]),
        *grid(["joint"], ["hubs:2e7"], ["lpcd"]),
        *grid(["lpgse"], ["blocks:1e6"]),
    ],
    "survey": [
        *grid(_of("communities", "links", "report"), ["dolphins", "lfr:1e5"]),
        *grid(_of("read"), ["lfr:1e5"]),
        *grid(["joint", "stacked"], ["lfr:1e4"], ["lpcd", "lpcd.train"]),
    ],
    "everything": [
        *grid(_of("communities", "links", "read", "report"), ["dolphins", "email_eu_core", "cora_full"]),
        *grid(_of("communities", "links", "read", "report"), _sized("1e4", "1e5")),
        *grid([*_of("communities", "links", "report"), "read_graph.csv", "pandas.csv"], _sized("1e6", "1e7")),
        *grid([*DETECTORS, *SCORERS], ["dolphins", *_sized("1e4", "1e5", "1e6", "1e7")], ["lpcd", "lpcd.train"]),
    ],
}
