"""Partition many randomly completed copies of a graph, and take their consensus."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from lpcd.community.classic import Louvain
from lpcd.community.count import told_count
from lpcd.core import Detector, Graph, GraphBatch, LinkScorer, Partition, Procedure, ScoredPairs
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, Share
from lpcd.links.indices import Index, Jaccard
from lpcd.methods.edgeboost.consensus import consensus
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.products import Product
from lpcd.ops.random import derive, uniform
from lpcd.ops.segments import segment_sum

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

    @property
    def on_host(self) -> bool:
        """An index costs little beside the detector's many runs, but a scorer that trains gains from a GPU."""
        return getattr(self.detector, "on_host", False) and isinstance(self.scorer, Index)

    def memory(self, graph: Graph) -> int:
        """Nearly every two neighbours of the largest hub are a candidate."""
        candidates = min(int(graph.degree.max()) ** 2 // 2, MAX_PATHS)
        return max(50 * candidates, super().memory(graph))

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(max(graphs.sizes), MAX_NODES, "nodes", "edgeboost")
        paths = segment_sum((graphs.degree * (graphs.degree - 1)).double(), graphs.ptr).max() // 2
        refuse_above(int(paths), MAX_PATHS, "paths of length two", "edgeboost")
        pairs = Product(graphs).non_edges().pairs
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
    """Add k of its sorted candidates to each member, with k uniform from 1 to min(candidates, edges) - 1."""
    pairs, scores = candidates
    bounds = torch.searchsorted(pairs[0], graphs.ptr)
    most = torch.minimum(bounds.diff(), graphs.edge_counts) - 1
    counts = (1 + (uniform(derive(seed, "count"), torch.zeros_like(most)) * most).long()).minimum(bounds.diff())
    # The highest of score / Exp(1) are a weighted sample without replacement (Efraimidis and Spirakis).
    draws = [
        uniform(derive(seed, "pairs"), *graphs.local[some])
        for some in pairs.split(cells_at_once(graphs.device) // 32, dim=1)
    ]
    luck = torch.cat(draws).neg_().log1p_().neg_().reciprocal_().mul_(scores)
    spans = zip(pairwise(bounds.tolist()), counts.tolist(), strict=True)
    chosen = [start + luck[start:stop].topk(count, sorted=False).indices for (start, stop), count in spans]
    return graphs.add_edges(pairs[:, torch.cat(chosen)])
