"""Sums over the common neighbours of given pairs."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from lpcd.core import Graph
from lpcd.core.graph import offsets
from lpcd.ops.compiled import in_parallel, kernel
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.segments import expand, segment_sum

Wedges = tuple[Tensor, Tensor, Tensor]
"""Each pair's number of common neighbours, then the arcs to them from its first and from its second end."""


def sum_over_common(graph: Graph, pairs: Tensor, term: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Sum a term over the common neighbours of each pair. A pair costs about the lower of its two degrees.

    Args:
        pairs: Node pairs, ``(2, P)``.
        term: Maps the arcs from the first and from the second end, each ``(W,)``, to floats ``(W, ...)``.

    Returns:
        Sums, ``(P, ...)``.
    """
    wedges = _compiled_wedges if graph.device.type == "cpu" else _tensor_wedges
    sums = []
    for start, stop in blocks(torch.minimum(*graph.degree[pairs]), cells_at_once(graph.device)):
        counts, first, second = wedges(graph, pairs[:, start:stop])
        sums.append(segment_sum(term(first, second), offsets(counts)))
    return torch.cat(sums)


def blocks(costs: Tensor, budget: int) -> list[tuple[int, int]]:
    """Cut items into at least one range, each of which costs no more than the budget plus its last item."""
    spent = offsets(costs)
    marks = torch.arange(1, int(spent[-1]) // budget + 1, device=costs.device) * budget
    cuts = torch.searchsorted(spent, marks).unique().tolist()
    return list(pairwise([0, *(cut for cut in cuts if cut < len(costs)), len(costs)]))


def _tensor_wedges(graph: Graph, pairs: Tensor) -> Wedges:
    swap = graph.degree[pairs[0]] > graph.degree[pairs[1]]
    small, large = torch.where(swap, pairs.flip(0), pairs)
    pair, step = expand(graph.degree[small])
    own = graph.rowptr[small][pair] + step
    keys = large[pair] * graph.num_nodes + graph.col[own]
    other = torch.searchsorted(graph.arc_keys, keys).clamp(max=len(graph.col) - 1)
    hits = (graph.arc_keys[other] == keys).nonzero().squeeze(1)
    pair, own, other = pair[hits], own[hits], other[hits]
    return torch.bincount(pair, minlength=len(swap)), other.where(swap[pair], own), own.where(swap[pair], other)


def _compiled_wedges(graph: Graph, pairs: Tensor) -> Wedges:
    rowptr, col = graph.rowptr.numpy(), graph.col.numpy()
    source, target = pairs.contiguous().numpy()
    parts = in_parallel(lambda at, to: _intersect(rowptr, col, source[at:to], target[at:to]), len(source), 4096)
    counts, first, second = (torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True))
    return counts, first, second


@kernel
def _intersect(rowptr: np.ndarray, col: np.ndarray, source: np.ndarray, target: np.ndarray) -> tuple:
    room = 1
    for pair in range(len(source)):
        room += min(rowptr[source[pair] + 1] - rowptr[source[pair]], rowptr[target[pair] + 1] - rowptr[target[pair]])
    counts, first, second = np.empty(len(source), np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    found = 0
    for pair in range(len(source)):
        a, a_stop = rowptr[source[pair]], rowptr[source[pair] + 1]
        b, b_stop = rowptr[target[pair]], rowptr[target[pair] + 1]
        lopsided, before = max(a_stop - a, b_stop - b) > 16 * min(a_stop - a, b_stop - b), found
        while a < a_stop and b < b_stop:
            left, right = col[a], col[b]
            first[found], second[found] = a, b
            found += left == right
            if lopsided and left < right:
                a = bisect(col, a + 1, a_stop, right)
            elif lopsided and right < left:
                b = bisect(col, b + 1, b_stop, left)
            else:
                a += left <= right
                b += right <= left
        counts[pair] = found - before
    return counts, first[:found], second[:found]


@kernel
def bisect(values: np.ndarray, low: int, high: int, wanted: int) -> int:
    """Find the first place in a sorted range whose value is not below ``wanted``."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low
