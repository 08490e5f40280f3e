"""The Triton twin of ``encoding.order_with_tensors``: one program orders one subgraph, held whole in registers."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from lpcd.core import Graph
from lpcd.links.wlnm.encoding_cpu import SUM_BITS

MAX_WIDTH = 128


def order_with_triton(graph: Graph, nodes: Tensor, prime_logs: Tensor) -> Tensor:
    """Order each row of ``nodes`` ``(P, S)``, padded with -1, by Palette-WL; S is at most ``MAX_WIDTH``."""
    count, width = nodes.shape
    order, block = (
        torch.empty_like(nodes, memory_format=torch.contiguous_format),
        max(16, triton.next_power_of_2(width)),
    )
    arguments = (graph.rowptr.contiguous(), graph.col.contiguous(), nodes.contiguous(), prime_logs, order, width)
    with torch.cuda.device_of(nodes):
        palette_order[(count,)](*arguments, BLOCK=block, SHIFT=SUM_BITS, num_warps=max(1, block * block // 1024))
    return order


@triton.jit
def palette_order(
    rowptr: tl.tensor,
    col: tl.tensor,
    nodes: tl.tensor,
    logs: tl.tensor,
    order: tl.tensor,
    width: tl.tensor,
    BLOCK: tl.constexpr,
    SHIFT: tl.constexpr,
) -> None:
    start, slot = tl.program_id(0).to(tl.int64) * width, tl.arange(0, BLOCK)
    node = tl.load(nodes + start + slot, mask=slot < width, other=-1)
    present = node >= 0

    # All S × S binary searches advance together; `low` ends on the last neighbour that is not above the one sought.
    first = tl.load(rowptr + node, mask=present, other=0)
    degree = (tl.load(rowptr + node + 1, mask=present, other=0) - first).to(tl.int32)
    low, stride, longest = tl.zeros((BLOCK, BLOCK), tl.int32), tl.full((), 1, tl.int32), tl.max(degree)
    while 2 * stride < longest:
        stride *= 2
    while stride > 0:
        inside = low + stride < degree[:, None]
        probe = tl.load(col + first[:, None] + low + stride, mask=inside, other=0)
        low = tl.where(inside & (probe <= node[None, :]), low + stride, low)
        stride //= 2
    found = tl.load(col + first[:, None] + low, mask=low < degree[:, None], other=-2)
    adjacent = (found == node[None, :]) & ((slot[:, None] >= 2) | (slot[None, :] >= 2))

    far = 2 * tl.sum(present.to(tl.int32))
    key = tl.full((BLOCK,), 1, tl.int64)
    for end in tl.static_range(2):
        distance, shrinking = tl.where(slot == end, 0, far), tl.full((), 1, tl.int32)
        while shrinking > 0:
            shorter = tl.minimum(distance, tl.min(tl.where(adjacent, distance[None, :] + 1, far), axis=1))
            distance, shrinking = shorter, tl.sum(distance - shorter)
        key *= distance
    key = tl.where(present, key, 1 << 30)

    colours, before, place = tl.full((), 0, tl.int32), tl.full((), -1, tl.int32), slot
    while colours != before:
        below = key[None, :] < key[:, None]
        equal_before = tl.sum(((key[None, :] == key[:, None]) & (slot[None, :] < slot[:, None])).to(tl.int32), axis=1)
        place, leads = tl.sum(below.to(tl.int32), axis=1) + equal_before, equal_before == 0
        colour = tl.sum((below & leads[None, :]).to(tl.int32), axis=1)
        colours, before = tl.sum(leads.to(tl.int32)), colours
        key = (colour.to(tl.int64) << SHIFT) + tl.sum(tl.where(adjacent, tl.load(logs + colour)[None, :], 0), axis=1)
    tl.store(order + start + place, slot, mask=slot < width)
