"""The search for communities: starts at every scale, belief propagation from each, and the pooling of the runs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.core.graph import offsets
from lpcd.methods.joint.inference import infer
from lpcd.methods.joint.pooling import noise, pool
from lpcd.methods.joint.starts import propose
from lpcd.ops.components import compact_labels
from lpcd.ops.random import derive
from lpcd.ops.segments import group_sum

# A graph gets as many starts as fit into this many edges, and at least one.
_EDGE_BUDGET = 400_000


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


@dataclass(frozen=True, kw_only=True)
class Search:
    """The effort to spend; ``Joint`` documents the settings."""

    starts: int
    rounds: int
    degree_effect: bool
    seed: int

    def __call__(self, graphs: GraphBatch, region: Tensor, counts: list[int | None]) -> Found:
        """Divide each ``region`` ``(N,)``, numbered in order across the batch. A member with a count is one region."""
        local_region = compact_labels(graphs, region)
        regions = np.split(local_region.cpu().numpy(), np.cumsum(graphs.sizes[:-1]))
        proposals = [
            propose(graph, own, count, self.starts_for(graph), self.seed)
            for graph, own, count in zip(graphs, regions, counts, strict=True)
        ]
        source = [at for at, own in enumerate(proposals) for _ in own]
        members = list(graphs)
        copies = graphs if len(source) == len(graphs) else GraphBatch.of([members[at] for at in source])
        owner = torch.tensor(source, device=graphs.device)
        original = graphs.ptr[owner][copies.member] + copies.local
        copy_region = _across(copies, local_region[original])
        start = torch.as_tensor(np.concatenate([own.ravel() for own in proposals]), device=graphs.device)
        start = _across(copies, start)

        runs = infer(copies, copy_region, start, self.rounds, self.degree_effect, derive(self.seed, "phases"))
        likeliest, probabilities, best = pool(runs, copy_region, original, region)
        evidence = group_sum(runs.evidence[best], region, 0)
        run = copies.member[best[graphs.ptr[:-1] + graphs.pad(graphs.degree).argmax(1)]]
        parameters = torch.column_stack([runs.community_edges[run], runs.coefficients[run, 1:]])
        significant = evidence > noise(torch.bincount(region))
        return Found(likeliest, probabilities, start[best], evidence, significant, parameters)

    def starts_for(self, graph: GraphBatch) -> int:
        return max(1, min(self.starts, _EDGE_BUDGET // max(graph.num_edges, 1)))


def _across(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Turn labels that count from 0 in each member into labels that count across the batch."""
    return labels + offsets(graphs.pad(labels).amax(1) + 1)[graphs.member]
