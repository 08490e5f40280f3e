"""Starting partitions at every scale, from greedy merging."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

from lpcd.core import GraphBatch
from lpcd.methods.joint.covariates import heaviness
from lpcd.ops.merging import WEIGHT_UNIT, Groups
from lpcd.ops.random import derive
from lpcd.ops.segments import segment_sum

_COARSEST = 0.3
# A single partition pays in full for labels that the evidence, a sum over partitions, would leave open.
_LABEL_COST = 0.6
# A start that trails the best by more than this, in nats per node, is not worth refining.
_HOPELESS = 0.6
# A region that is hopeless and still falling takes long strides towards any coarser structure, while steps are costly.
_STRIDE, _COSTLY_ARCS = 4, 2**19


class Candidate(NamedTuple):
    """A partition of the nodes ``(N,)``, with each region's number of communities and its score ``(C,)``."""

    labels: np.ndarray
    counts: np.ndarray
    scores: np.ndarray


def propose(graph: GraphBatch, region: np.ndarray, count: int | None, starts: int, seed: int) -> np.ndarray:
    """Find up to ``starts`` partitions of one graph, each region's most promising first, ``(T, N)``.

    Labels count from 0 in each. With a ``count``, the graph is one region and each partition has that many.
    """
    nodes = _single_nodes(graph, region)
    found = [candidate for descent in range(starts) for candidate in _descend(nodes, descent, starts, seed)]
    if count is not None:
        finer = [candidate for candidate in found if candidate.counts[0] >= count]
        found = finer or [_candidate(nodes, np.arange(len(region), dtype=np.int32))]
    counts, scores = np.stack([c.counts for c in found]), np.stack([c.scores for c in found])
    chosen = _shortlist(counts, scores, np.bincount(region), starts)
    if count is not None:
        return np.stack([_merged_to(nodes, found[at].labels, count) for at in chosen[:, 0]]).astype(np.int64)
    return np.stack([_composed(found, choice[region]) for choice in chosen])


def _composed(candidates: list[Candidate], choice: np.ndarray) -> np.ndarray:
    """Take each node's community from the candidate of its ``choice``."""
    labels, used = np.empty(len(choice), np.int64), 0
    for at in np.flatnonzero(np.bincount(choice)):
        own = candidates[at].labels[choice == at]
        number = np.cumsum(np.bincount(own) > 0)
        labels[choice == at], used = used + number[own] - 1, used + number[-1]
    return labels


def _single_nodes(graph: GraphBatch, region: np.ndarray) -> Groups:
    weight, volume = torch.ones_like(graph.col, dtype=torch.float32), graph.degree
    if (heavy := heaviness(graph)) is not None and graph.num_edges:
        weight = heavy.exp_()
        weight = (weight / weight.mean(dtype=torch.float64) / WEIGHT_UNIT).ceil_() * WEIGHT_UNIT
        volume = segment_sum(weight.double(), graph.rowptr)
    totals = np.column_stack([np.ones(len(region)), volume.cpu().numpy(), np.zeros(len(region))])
    return Groups(graph.rowptr, graph.col.int(), weight, totals, region).settled()


def _descend(nodes: Groups, descent: int, descents: int, seed: int) -> Iterator[Candidate]:
    """Move nodes at one resolution, then merge groups at ever lower ones. Each descent begins at its own."""
    rng, sizes = np.random.default_rng(derive(seed, "descent", descent)), np.bincount(nodes.region)
    first = max(6, len(nodes.col) ** 0.5 / 12) ** ((descent + 0.5) / descents)
    groups, labels, resolution = nodes, np.arange(len(nodes.region), dtype=np.int32), np.full(len(sizes), first)
    step, costly = 2 ** (1 / 2 if descents > 2 else 1), len(nodes.col) > _COSTLY_ARCS
    best = last = np.full(len(sizes), -np.inf)
    while resolution.max() > _COARSEST:
        size, falling = len(groups.region), False
        moved = groups.moved(resolution, rng)
        merged = size - 1 - moved.max()
        if merged or groups is nodes:
            finer, groups, labels = groups, groups.contracted(moved), moved[labels]
            yield (found := _candidate(groups, labels))
            if finer is nodes:
                resolution[:] = max(first, found.counts.max() / 8)
                if costly:
                    # Few groups merge only at a low resolution, so small regions need not sit through the high ones.
                    resolution = resolution.clip(max=np.maximum(found.counts / 2, 4))
            falling = found.scores < np.minimum(last, best - _HOPELESS * sizes)
            best, last = np.maximum(best, found.scores), found.scores
        hurried = costly and falling & (np.bincount(groups.region, groups.rowptr.diff().cpu().numpy()) > _COSTLY_ARCS)
        resolution /= np.where(hurried, _STRIDE, step if merged < size / 3 else 1)


def _fit(totals: np.ndarray, odds: np.ndarray, size: np.ndarray, volume: np.ndarray, label_cost: float) -> np.ndarray:
    """Each group's log-likelihood beyond that of background edges, less the cost of its labels."""
    own_size, own_volume, inside = totals.T
    gain = np.log1p(odds * volume / np.maximum(own_volume, 1e-9))
    return inside / 2 * gain + label_cost * xlogy(own_size, own_size / size)


def _community_edges(groups: Groups) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each region's size, its volume, and its share of inside edges beyond chance."""
    size, volume, inside = (np.bincount(groups.region, column) for column in groups.totals.T)
    expected = np.bincount(groups.region, groups.totals[:, 1] ** 2) / np.maximum(volume, 1e-9)
    return size, volume, ((inside - expected) / np.maximum(volume - expected, 1e-9)).clip(0.01, 0.99)


def _candidate(groups: Groups, labels: np.ndarray) -> Candidate:
    region, (size, volume, share) = groups.region, _community_edges(groups)
    fit = _fit(groups.totals, (share / (1 - share))[region], size[region], volume[region], _LABEL_COST)
    return Candidate(labels, np.bincount(region), np.bincount(region, fit) + volume / 2 * np.log1p(-share))


def _shortlist(counts: np.ndarray, scores: np.ndarray, size: np.ndarray, starts: int) -> np.ndarray:
    """Index each region's best candidates ``(T, C)``: the best of each scale first, then the second best, and so on."""
    order = np.argsort(-scores, axis=0, kind="stable")
    scale, scores = (np.take_along_axis(table, order, 0) for table in (np.round(3 * np.log(counts)), scores))
    # An undivided region is the null model, and an equal score marks the same partition again.
    useless = (scale == 0) | (np.abs(np.diff(scores, axis=0, prepend=np.inf)) < 1e-6)
    useless |= scores < scores[0] - _HOPELESS * size
    place = np.stack([((scale[:at] == scale[at]) & ~useless[:at]).sum(0) for at in range(len(scale))])
    place[useless] = len(scale)
    wanted = np.clip(round(np.average((~useless).sum(0), weights=size)), 1, starts)
    return np.take_along_axis(order, np.argsort(place, axis=0, kind="stable")[:wanted], 0)


def _merged_to(nodes: Groups, labels: np.ndarray, count: int) -> np.ndarray:
    """Join the neighbouring communities that cost the least likelihood, until ``count`` are left."""
    groups = nodes.contracted(labels).on_host()
    while (left := len(groups.region)) > count:
        rowptr, target, weight = (arcs.numpy() for arcs in groups[:3])
        source = np.repeat(np.arange(left), np.diff(rowptr))
        if not len(source):
            # Only separate components are left: deal them out, largest first.
            return (np.argsort(np.argsort(-groups.totals[:, 0], kind="stable")) % count)[labels]
        size, volume, share = _community_edges(groups)
        joined = groups.totals[source] + groups.totals[target]
        joined[:, 2] += 2 * weight
        apart, together = (_fit(totals, share / (1 - share), size, volume, 1) for totals in (groups.totals, joined))
        gain = together - apart[source] - apart[target]
        firsts = np.unique(rowptr)
        best = np.flatnonzero(gain == np.maximum.reduceat(gain, firsts[:-1]).repeat(np.diff(firsts)))
        best = best[best.searchsorted(firsts[:-1])]
        best = best[np.argsort(-gain[best], kind="stable")[: max(1, (left - count) // 3)]]
        links = coo_array((np.ones(len(best)), (source[best], target[best])), shape=(left, left))
        merged = connected_components(links, directed=False)[1]
        groups, labels = groups.contracted(merged), merged[labels]
    return labels
