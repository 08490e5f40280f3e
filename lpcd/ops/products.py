"""Common-neighbour products A·diag(middle)·A, and their best entries, without ever holding the whole product."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch, ScoredPairs
from lpcd.core.graph import offsets
from lpcd.ops.common import blocks, sum_over_common
from lpcd.ops.compiled import in_parallel
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.products_cpu import Problem, select_best, sums_along_rows
from lpcd.ops.random import random_bits
from lpcd.ops.segments import best_per_group, expand, lexsort

# The compiled search prunes at hubs: nodes above this degree, and above this many times the mean.
_HUB_DEGREE, _HUB_RATIO = 256, 4
# Past this many paths of length two per arc, that pruning beats multiplying everything on any device.
_PATHS_PER_ARC = 4096


class _Search(NamedTuple):
    """Which entries of a product to keep: the ``top[g]`` best among the rows of each group g.

    ``place`` orders the nodes from the best factor to the worst. With ``by_row``, both (i, j) and (j, i) count and the
    lower j wins a tie. Otherwise each pair counts once, and the ends that lie closer in ``place`` win.
    """

    group: Tensor
    top: Tensor
    place: Tensor
    by_row: bool
    skip_edges: bool

    def keep(self, found: ScoredPairs) -> ScoredPairs:
        first, second = self.place[found.pairs]
        ties = found.pairs[1] if self.by_row else (first - second).abs() * len(self.place) + first.minimum(second)
        return found.select(best_per_group(found.scores, self.group[found.pairs[0]], self.top, ties))


@dataclass(frozen=True, eq=False)
class Product:
    """The float64 score ``factor(i, j) · Σ middle[z]`` over the common neighbours z of i and j. Weights play no part.

    Attributes:
        middle: What each common neighbour adds, not negative, ``(N,)``; 1 by default.
        ends: Makes the factor ``ends[i] · ends[j]``, ``(N,)``.
        sizes: Makes the factor ``2 / (sizes[i] + sizes[j])`` instead, ``(N,)``.
    """

    graph: Graph
    middle: Tensor | None = None
    ends: Tensor | None = None
    sizes: Tensor | None = None

    def at(self, pairs: Tensor) -> Tensor:
        """Score pairs ``(2, P)``."""
        sums = sum_over_common(self.graph, pairs, lambda arcs, _: self._middle[self.graph.col[arcs]])
        return self._scaled(sums, pairs).where(sums > 0, 0)

    def along_rows(self, rows: Tensor, columns: Tensor) -> Tensor:
        """Score like ``at``, faster where long runs of pairs share a row and no hub counts as a common neighbour."""
        pairs = torch.stack([rows, columns])
        if self.graph.device.type != "cpu":
            return self.at(pairs)
        arrays = [tensor.numpy() for tensor in (self.graph.rowptr, self.graph.col, self._middle, *pairs)]
        parts = in_parallel(lambda start, stop: sums_along_rows(*arrays, start, stop), len(rows), 2**15)
        sums = torch.from_numpy(np.concatenate(parts))
        return self._scaled(sums, pairs).where(sums > 0, 0)

    def non_edges(self) -> ScoredPairs:
        """List every non-edge with a positive score, lower index first, sorted. Mind ``paths``: it bounds them."""
        upper = (block.select((block.pairs[0] < block.pairs[1]) & (block.scores > 0)) for block in self._row_blocks())
        found = _joined([_non_edges(self.graph, block) for block in upper])
        return found.select((found.pairs[0] * self.graph.num_nodes + found.pairs[1]).argsort())

    def best_non_edges(self, top: int | Tensor, seed: int) -> ScoredPairs:
        """Find each member's ``top`` non-edges among those with a positive score, by member and then best first.

        The lower index comes first. The seed breaks ties, and spreads the winners evenly over the tied nodes.
        """
        graphs = self.graph if isinstance(self.graph, GraphBatch) else GraphBatch.of([self.graph])
        keys = [graphs.member] * (len(graphs) > 1) + self._worseness + [random_bits(seed, graphs.local)]
        search = _Search(graphs.member, self._counts(top, len(graphs)), _places(keys), False, True)
        pairs, scores = self._best(search)
        return ScoredPairs(pairs.sort(0).values, scores)

    def best_per_row(self, k: int | Tensor, skip_edges: bool) -> ScoredPairs:
        """Find each node's k best partners with a positive score, by node and then best first; lower indices win ties.

        ``k`` is one count, or a count for each node.
        """
        nodes = torch.arange(self.graph.num_nodes, device=self.graph.device)
        place = _places(self._worseness) if self._worseness else nodes
        return self._best(_Search(nodes, self._counts(k, len(nodes)), place, True, skip_edges))

    @property
    def paths(self) -> int:
        """The number of unordered paths of length two."""
        return int((self.graph.degree * (self.graph.degree - 1)).sum()) // 2

    @cached_property
    def _middle(self) -> Tensor:
        # Float32 values add up exactly in float64, so that ties stay ties in any order and on any device.
        return (torch.ones_like(self.graph.degree) if self.middle is None else self.middle).float().double()

    @cached_property
    def _factors(self) -> Tensor:
        given = self.ends if self.sizes is None else self.sizes
        return torch.ones_like(self._middle) if given is None else given.double()

    @property
    def _worseness(self) -> list[Tensor]:
        """The sort key, if any, under which a node's factor gets worse."""
        return [self._factors] if self.sizes is not None else [] if self.ends is None else [-self._factors]

    def _scaled(self, sums: Tensor, pairs: Tensor) -> Tensor:
        if self.ends is None and self.sizes is None:
            return sums
        first, second = self._factors[pairs]
        return sums * (first * second) if self.sizes is None else 2 * sums / (first + second)

    def _counts(self, top: int | Tensor, groups: int) -> Tensor:
        top = top if isinstance(top, Tensor) else min(top, self.graph.num_nodes**2)
        return torch.as_tensor(top, device=self.graph.device).expand(groups).contiguous()

    def _best(self, search: _Search) -> ScoredPairs:
        if self.graph.device.type == "cpu" or 2 * self.paths > _PATHS_PER_ARC * len(self.graph.col):
            return self._compiled_best(search)
        return self._tensor_best(search)

    def _row_blocks(self) -> Iterator[ScoredPairs]:
        """Yield the stored entries, a block of rows at a time."""
        graph, size = self.graph, self.graph.num_nodes

        def matrix(arcs: slice, values: Tensor) -> Tensor:
            # COO, because a product of CSR matrices comes back with unsorted columns.
            index = torch.stack([graph.row[arcs], graph.col[arcs]])
            return torch.sparse_coo_tensor(
                index, values, (size, size), device=graph.device, is_coalesced=True, check_invariants=False
            )

        right = matrix(slice(None), torch.ones_like(graph.col, dtype=torch.float64))
        for start, stop in blocks(offsets(graph.degree[graph.col])[graph.rowptr].diff(), cells_at_once(graph.device)):
            arcs = slice(*graph.rowptr[[start, stop]].tolist())
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
                block = torch.sparse.mm(matrix(arcs, self._middle[graph.col[arcs]]), right).coalesce()
            yield ScoredPairs(block.indices(), self._scaled(block.values(), block.indices()))

    def _tensor_best(self, search: _Search) -> ScoredPairs:
        floor, kept = self._middle.new_zeros(len(search.top)), []
        for block in self._row_blocks():
            row, column = block.pairs
            counted = row != column if search.by_row else row < column
            block = block.select(counted & (block.scores > 0) & (block.scores >= floor[search.group][row]))
            best = search.keep(_non_edges(self.graph, block) if search.skip_edges else block)
            group = search.group[best.pairs[0]]
            full = torch.bincount(group, minlength=len(floor)) == search.top
            floor = floor.scatter_reduce(0, group, best.scores, "amin", include_self=False).where(full, floor)
            kept.append(best)
        return search.keep(_joined(kept))

    def _compiled_best(self, search: _Search) -> ScoredPairs:
        graph = self.graph
        # Narrow unsigned indices halve the memory traffic, and spare Numba its test for negative ones.
        tensors = (graph.rowptr, graph.col.to(torch.uint32), self._middle, self._factors)
        arrays = [tensor.cpu().numpy() for tensor in (*tensors, *self._hub_lists(search.place), *search[:3])]
        averaged = self.sizes is not None
        best_factor = float(self._factors.min() if averaged else self._factors.max())
        problem = Problem._make([*arrays, search.by_row, search.skip_edges, averaged, best_factor])
        parts = in_parallel(lambda start, stop: select_best(problem, start, stop), graph.num_nodes, 256)
        entries = torch.from_numpy(np.concatenate(parts)).to(graph.device)
        found = ScoredPairs(entries[:, 3:].T.long().contiguous(), entries[:, 0].contiguous())
        return found if search.by_row or len(parts) == 1 else search.keep(found)

    def _hub_lists(self, place: Tensor) -> tuple[Tensor, ...]:
        """List each node's hubs from the smallest, and each hub's neighbours by place, as compressed rows."""
        graph = self.graph
        is_hub = (graph.degree > max(_HUB_DEGREE, _HUB_RATIO * len(graph.col) / graph.num_nodes)) & (self._middle > 0)
        hubs = is_hub.nonzero().squeeze(1)
        hubs = hubs[graph.degree[hubs].argsort(stable=True)]
        at, step = expand(graph.degree[hubs])
        hub = hubs[at]
        fan = graph.col[graph.rowptr[hub] + step]
        fan_places = (hub * graph.num_nodes + place[fan]).sort().values % graph.num_nodes
        hub_ptr = offsets(torch.bincount(fan, minlength=graph.num_nodes))
        return hub_ptr, hub[fan.argsort(stable=True)], offsets(graph.degree * is_hub), fan_places, _inverse(place)


def best_per_row(
    graph: Graph, k: int, *, middle: Tensor | None = None, ends: Tensor | None = None, skip_edges: bool
) -> ScoredPairs:
    """Find each node i's k best partners j by ``ends[i] · ends[j] · Σ middle[z]``; see ``Product.best_per_row``."""
    return Product(graph, middle, ends).best_per_row(k, skip_edges)


def _places(keys: list[Tensor]) -> Tensor:
    return _inverse(lexsort(*keys))


def _inverse(order: Tensor) -> Tensor:
    return torch.empty_like(order).index_copy_(0, order, torch.arange(len(order), device=order.device))


def _non_edges(graph: Graph, found: ScoredPairs) -> ScoredPairs:
    return found.select(~graph.has_edges(found.pairs))


def _joined(parts: list[ScoredPairs]) -> ScoredPairs:
    return ScoredPairs(torch.cat([part.pairs for part in parts], dim=1), torch.cat([part.scores for part in parts]))
