"""The search for communities: starts at every scale, belief propagation from each, and the pooling of the runs."""

import math
import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.community.count import MAX_ESTIMATE, bethe_hessian_count, most_communities
from lpcd.community.spectral import RegularizedSpectral
from lpcd.core import GraphBatch
from lpcd.core.graph import offsets
from lpcd.methods.joint.inference import LARGE, infer, noise
from lpcd.methods.joint.pooling import pool
from lpcd.methods.joint.starts import propose
from lpcd.ops.components import compact_labels
from lpcd.ops.random import derive
from lpcd.ops.segments import group_sum

SMALL = 200
"""Up to this many nodes, even real communities can leave too little evidence to be told from chance."""

# A graph gets as many starts as fit into this many edges; a large one gets a single start.
_EDGE_BUDGET = 2 * LARGE
# That start was much too fine if it had this many times the communities that its run ended with.
_TOO_FINE = 8


class Found(NamedTuple):
    """The communities of a batch. Labels are distinct across it, and may have gaps.

    Attributes:
        likeliest: Each node's likeliest communities, padded with -1, ``(N, WIDTH)``.
        probabilities: Their probabilities, ``(N, WIDTH)``.
        start: The partition from which the best run set out, in the same labels, ``(N,)``.
        evidence: The best run's log-evidence for communities in each region, ``(C,)``.
        significant: Whether that is more than chance gives, ``(C,)``.
        parameters: For each member, from the best run on its best-connected node: the share of community edges, the
            effect of degree and that of weight, ``(B, 3)``.
    """

    likeliest: Tensor
    probabilities: Tensor
    start: Tensor
    evidence: Tensor
    significant: Tensor
    parameters: Tensor


@dataclass(frozen=True)
class Search:
    """The effort to spend; ``Joint`` documents the settings."""

    starts: int
    rounds: int
    degree_effect: bool
    pooling: float
    spectral: bool
    seed: int

    def __call__(self, graphs: GraphBatch, region: Tensor, counts: list[int | None]) -> Found:
        """Divide each ``region`` ``(N,)``, numbered in order across the batch. A member with a count is one region."""
        local_region = compact_labels(graphs, region)
        regions = graphs.split_on_host(local_region)
        proposals = [
            propose(graph, own, count, self.starts_for(graph), self.seed)
            for graph, own, count in zip(graphs, regions, counts, strict=True)
        ]
        found = self._refined(graphs, region, local_region, proposals)

        outcomes = map(graphs.split_on_host, (found.likeliest[:, 0], found.significant[region]))
        again = list(map(self._second_starts, graphs, regions, counts, proposals, *outcomes))
        return found if all(map(operator.is_, again, proposals)) else self._refined(graphs, region, local_region, again)

    def _second_starts(
        self,
        graph: GraphBatch,
        region: np.ndarray,
        count: int | None,
        starts: np.ndarray,
        labels: np.ndarray,
        significant: np.ndarray,
    ) -> np.ndarray:
        """Give new starts if the ``labels`` found in the largest region cast doubt on the first, or else those."""
        nodes = np.flatnonzero(region == np.bincount(region).argmax())
        if not significant[nodes[0]]:
            # Greedy merging is blind to a few large, faint communities, which eigenvectors still reveal.
            guess = _spectral(graph, nodes, count, self.seed) if self.spectral and len(nodes) > SMALL else None
            return starts if guess is None else np.vstack([starts[:-1], _with_part(starts[-1], nodes, guess)])
        too_fine = _distinct(starts[0, nodes]) > _TOO_FINE * _distinct(labels[nodes])
        if too_fine and count is None and graph.num_edges > LARGE:
            # On the long way from a start much too fine, communities can fuse and husks can linger.
            halves = 2 * labels[nodes] + np.random.default_rng(derive(self.seed, "halves")).integers(2, size=len(nodes))
            return np.stack([_with_part(labels, nodes, part) for part in (labels[nodes], halves)[: self.starts]])
        return starts

    def _refined(self, graphs: GraphBatch, region: Tensor, local_region: Tensor, proposals: list[np.ndarray]) -> Found:
        """Run from each member's starts ``(T, n)`` at once, and pool the runs."""
        source = [at for at, own in enumerate(proposals) for _ in own]
        members = list(graphs)
        copies = graphs if len(source) == len(graphs) else GraphBatch.of([members[at] for at in source])
        owner = torch.tensor(source, device=graphs.device)
        original = graphs.ptr[owner][copies.member] + copies.local
        copy_region = _across(copies, local_region[original])
        start = torch.as_tensor(np.concatenate([own.ravel() for own in proposals]), device=graphs.device)
        start = _across(copies, start)

        runs = infer(copies, copy_region, start, self.rounds, self.degree_effect, derive(self.seed, "phases"))
        likeliest, probabilities, best = pool(runs, copy_region, original, region, self.pooling)
        evidence = group_sum(runs.evidence[best], region, 0)
        run = copies.member[best[graphs.ptr[:-1] + graphs.pad(graphs.degree).argmax(1)]]
        parameters = torch.column_stack([runs.community_edges[run], runs.coefficients[run, 1:]])
        significant = evidence > noise(torch.bincount(region))
        return Found(likeliest, probabilities, start[best], evidence, significant, parameters)

    def starts_for(self, graph: GraphBatch) -> int:
        return max(1, min(self.starts, _EDGE_BUDGET // max(graph.num_edges, 1)))


def _spectral(graph: GraphBatch, nodes: np.ndarray, count: int | None, seed: int) -> np.ndarray | None:
    """Cluster some nodes by eigenvectors, unless the Bethe Hessian sees no communities among them."""
    part = GraphBatch.of([graph.subgraph(torch.as_tensor(nodes, device=graph.device)).unweighted()])
    # Only cycles give evidence, each at most the log of the count; and near a tree, eigenvectors converge very slowly.
    if (part.num_edges - len(nodes) + 1) * math.log(MAX_ESTIMATE) < noise(part.node_counts):
        return None
    most = most_communities(len(nodes))
    seen = int(bethe_hessian_count(part, seed, min(most + 1, MAX_ESTIMATE)))
    count = count or seen
    if min(seen, count) == 1 or count > most:
        return None
    labels = RegularizedSpectral(n_communities=count, restarts=2)(part, seed).labels.cpu().numpy()
    return labels if labels.max() + 1 == count else None


def _with_part(labels: np.ndarray, nodes: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Give some nodes communities of their own, and count all from 0."""
    labels = labels.copy()
    labels[nodes] = labels.max() + 1 + part
    return np.unique(labels, return_inverse=True)[1]


def _distinct(labels: np.ndarray) -> int:
    return len(np.flatnonzero(np.bincount(labels)))


def _across(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Turn labels that count from 0 in each member into labels that count across the batch."""
    return labels + offsets(graphs.pad(labels).amax(1) + 1)[graphs.member]
