"""Partition many randomly completed copies of a graph, and take their consensus."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field

from lpcd.community.classic import Louvain
from lpcd.community.count import told_count
from lpcd.core import Detector, GraphBatch, LinkScorer, Partition, Procedure, ScoredPairs
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, Share
from lpcd.links.indices import CommonNeighbors, Jaccard
from lpcd.methods.edgeboost.consensus import consensus
from lpcd.ops.random import derive, uniform
from lpcd.ops.segments import best_per_group, segment_sum

MAX_NODES = 25_000
MAX_PATHS = 5 * 10**7


@dataclass(frozen=True, kw_only=True)
class EdgeBoost(Procedure):
    """Each round adds a random number of non-edges, drawn in proportion to their scores, and runs the detector.

    Attributes:
        n_communities: Handed to a detector that takes a count. The consensus may still end with another.
        scorer: Scores the non-edges that have a common neighbour; only positive scores can be drawn.
        threshold: The share of rounds that must put two nodes together; None picks the most cohesive consensus.
    """

    n_communities: Count | None = None
    scorer: LinkScorer = field(default_factory=Jaccard)
    detector: Detector = field(default_factory=Louvain)
    rounds: Annotated[int, Field(ge=3)] = 50
    threshold: Share | None = None

    on_host: ClassVar[bool] = True

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(max(graphs.sizes), MAX_NODES, "nodes", "edgeboost")
        paths = segment_sum((graphs.degree * (graphs.degree - 1)).double(), graphs.ptr).max() // 2
        refuse_above(int(paths), MAX_PATHS, "paths of length two", "edgeboost")
        pairs = CommonNeighbors().non_edges(graphs).pairs
        candidates = ScoredPairs(pairs, self.scorer(graphs, pairs, seed) if pairs.numel() else pairs[0])
        candidates = candidates.select(candidates.scores > 0)

        detector, votes = told_count(self.detector, self.n_communities), []
        for number in track(range(self.rounds), "EdgeBoost"):
            own_seed = derive(seed, "round", number)
            votes.append(detector(completed(graphs, candidates, own_seed), own_seed).labels)
        agreeing = None if self.threshold is None else int(self.threshold * self.rounds)
        labels = [consensus(own.numpy(), agreeing) for own in torch.stack(votes, dim=1).cpu().split(graphs.sizes)]
        return Partition(labels=torch.as_tensor(np.concatenate(labels), device=graphs.device))


def completed(graphs: GraphBatch, candidates: ScoredPairs, seed: int) -> GraphBatch:
    """Add k candidates to each member, with k uniform from 1 to min(candidates, edges) - 1."""
    pairs, scores = candidates
    owner = graphs.member[pairs[0]]
    most = torch.minimum(torch.bincount(owner, minlength=len(graphs)), graphs.edge_counts) - 1
    counts = 1 + (uniform(derive(seed, "count"), torch.zeros_like(most)) * most).long()
    # The highest of score / Exp(1) are a weighted sample without replacement (Efraimidis and Spirakis).
    luck = scores / -(-uniform(derive(seed, "pairs"), *graphs.local[pairs])).log1p()
    return graphs.add_edges(pairs[:, best_per_group(luck, owner, counts)])
