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
from lpcd.ops.segments import best_per_group, expand, lexsort, segment_sum

# Both searches prune at hubs: nodes above this degree, and above this many times the mean.
_HUB_DEGREE, _HUB_RATIO = 256, 4
# Past this many paths through hubs per arc, the compiled search's finer pruning beats multiplying on any device.
_HUB_PATHS_PER_ARC = 256
# cuSPARSE counts in 32 bits and wants a workspace for every path, whatever the size of the card.
_MOST_PATHS_AT_ONCE = 2**26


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

    def floors(self, best: ScoredPairs) -> Tensor:
        """The score below which no entry of a row could join ``best``, ``(N,)``."""
        group = self.group[best.pairs[0]]
        worst = best.scores.new_full(self.top.shape, torch.inf).scatter_reduce(0, group, best.scores, "amin")
        return worst.where(torch.bincount(group, minlength=len(worst)) == self.top, 0)[self.group]

    def hopeful(self, graph: Graph, found: ScoredPairs, best: ScoredPairs) -> Tensor:
        """Index the entries that count, and score enough that they might join ``best``."""
        (row, column), scores = found
        counted = row != column if self.by_row else row < column
        index = (counted & (scores >= self.floors(best)[row])).nonzero().squeeze(1)
        return index[~graph.has_edges(found.pairs[:, index])] if self.skip_edges else index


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
        entries = self._row_blocks(torch.ones_like(self.graph.col, dtype=torch.bool))
        upper = (block.select((block.pairs[0] < block.pairs[1]) & (block.scores > 0)) for block in entries)
        found = _joined([block.select(~self.graph.has_edges(block.pairs)) for block in upper])
        pairs, sums = found.select((found.pairs[0] * self.graph.num_nodes + found.pairs[1]).argsort())
        return ScoredPairs(pairs, self._scaled(sums, pairs))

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

    @cached_property
    def _is_hub(self) -> Tensor:
        least = max(_HUB_DEGREE, _HUB_RATIO * len(self.graph.col) / self.graph.num_nodes)
        return (self.graph.degree > least) & (self._middle > 0)

    @property
    def _best_end(self) -> Tensor:
        """The node of the best factor, ``(1,)``."""
        return (self._factors if self.sizes is None else -self._factors).argmax(0, keepdim=True)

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
        found = None if self.graph.device.type == "cpu" else self._tensor_best(search)
        return self._compiled_best(search) if found is None else found

    def _row_blocks(self, first_steps: Tensor) -> Iterator[ScoredPairs]:
        """Sum, without the factor, over the paths that start on the arcs of a mask ``(2E,)``; by blocks of rows."""
        graph, size = self.graph, self.graph.num_nodes

        def matrix(index: Tensor, values: Tensor) -> Tensor:
            # COO, because a product of CSR matrices comes back with unsorted columns.
            return torch.sparse_coo_tensor(
                index, values, (size, size), device=graph.device, is_coalesced=True, check_invariants=False
            )

        left, rowptr = graph.edge_index[:, first_steps], offsets(first_steps)[graph.rowptr]
        right = matrix(graph.edge_index, torch.ones_like(graph.col, dtype=torch.float64))
        paths = offsets(graph.degree[left[1]])[rowptr].diff()
        for start, stop in blocks(paths, min(cells_at_once(graph.device), _MOST_PATHS_AT_ONCE)):
            arcs = left[:, int(rowptr[start]) : int(rowptr[stop])].contiguous()
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
                block = torch.sparse.mm(matrix(arcs, self._middle[arcs[1]]), right).coalesce()
            yield ScoredPairs(block.indices(), block.values())

    def _tensor_best(self, search: _Search) -> ScoredPairs | None:
        """Search the pairs that share an ordinary neighbour, then the rows in which hubs alone could make a winner.

        Returns:
            None if those rows hold too many paths.
        """
        graph, to_hub = self.graph, self._is_hub[self.graph.col]
        # With only the arcs into hubs left, two rows have just their hubs in common.
        through_hubs = Product(graph.keep_edges(to_hub), self.middle)
        reach = segment_sum(self._middle[graph.col] * to_hub, graph.rowptr)
        best = ScoredPairs(graph.col.new_empty(2, 0), reach.new_empty(0))
        for block in self._row_blocks(~to_hub):
            at_most = self._scaled(block.scores + reach[block.pairs].amin(0), block.pairs)
            pairs, sums = block.select(search.hopeful(graph, ScoredPairs(block.pairs, at_most), best))
            sums = sums + through_hubs.at(pairs)
            best = search.keep(_joined([best, ScoredPairs(pairs, self._scaled(sums, pairs)).select(sums > 0)]))

        nodes = torch.arange(graph.num_nodes, device=graph.device)
        at_most = self._scaled(reach, torch.stack([nodes, self._best_end.expand_as(nodes)]))
        first_steps = to_hub & (at_most >= search.floors(best))[graph.row]
        if (paths := int((graph.degree[graph.col] * first_steps).sum())) > _HUB_PATHS_PER_ARC * len(graph.col):
            return None
        for pairs, sums in self._row_blocks(first_steps) if paths else ():
            found = ScoredPairs(pairs, self._scaled(sums, pairs))
            found = found.select(search.hopeful(graph, found, best))
            # A pair that also shares an ordinary neighbour is among the best already, or has lost with a higher score.
            known = torch.isin(*(source * len(nodes) + target for source, target in (found.pairs, best.pairs)))
            best = search.keep(_joined([best, found.select(~known)]))
        return best

    def _compiled_best(self, search: _Search) -> ScoredPairs:
        graph = self.graph
        # Narrow unsigned indices halve the memory traffic, and spare Numba its test for negative ones.
        tensors = (graph.rowptr, graph.col.to(torch.uint32), self._middle, self._factors)
        arrays = [tensor.cpu().numpy() for tensor in (*tensors, *self._hub_lists(search.place), *search[:3])]
        averaged, best_factor = self.sizes is not None, float(self._factors[self._best_end])
        problem = Problem._make([*arrays, search.by_row, search.skip_edges, averaged, best_factor])
        parts = in_parallel(lambda start, stop: select_best(problem, start, stop), graph.num_nodes, 256)
        entries = torch.from_numpy(np.concatenate(parts)).to(graph.device)
        found = ScoredPairs(entries[:, 3:].T.long().contiguous(), entries[:, 0].contiguous())
        return found if search.by_row or len(parts) == 1 else search.keep(found)

    def _hub_lists(self, place: Tensor) -> tuple[Tensor, ...]:
        """List each node's hubs from the smallest, and each hub's neighbours by place, as compressed rows."""
        graph, is_hub = self.graph, self._is_hub
        hubs = is_hub.nonzero().squeeze(1)
        hubs = hubs[graph.degree[hubs].argsort(stable=True)]
        at, step = expand(graph.degree[hubs])
        hub = hubs[at]
        fan = graph.col[graph.rowptr[hub] + step]
        fan_places = (hub * graph.num_nodes + place[fan]).sort().values % graph.num_nodes
        hub_ptr = offsets(torch.bincount(fan, minlength=graph.num_nodes))
        # The largest hubs have a bit each. The others share the lowest, which is set in every mask.
        shift = (torch.arange(len(hubs), device=graph.device) + 63 - len(hubs)).clamp(min=0)
        bits = torch.zeros_like(place).index_copy_(0, hubs, 1 << shift)
        masks, node_at = torch.ones_like(place).index_add_(0, fan, bits[hub] & ~1), _inverse(place)
        fans = offsets(graph.degree * is_hub), fan_places, bits, masks[node_at[fan_places]]
        return hub_ptr, hub[fan.argsort(stable=True)], *fans, node_at


def _places(keys: list[Tensor]) -> Tensor:
    return _inverse(lexsort(*keys))


def _inverse(order: Tensor) -> Tensor:
    return torch.empty_like(order).index_copy_(0, order, torch.arange(len(order), device=order.device))


def _joined(parts: list[ScoredPairs]) -> ScoredPairs:
    return ScoredPairs(torch.cat([part.pairs for part in parts], dim=1), torch.cat([part.scores for part in parts]))
