"""Ensemble clustering for graphs (Poulin and Théberge, 2019)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lpcd.community.classic import seeded_igraph, weight_attribute
from lpcd.core import Graph
from lpcd.core.adapter import PerGraph
from lpcd.core.procedure import Count, OpenShare, Positive


@dataclass(frozen=True, kw_only=True)
class ECG(PerGraph):
    """One-level Louvain runs vote on each edge, and Leiden partitions the graph weighted by those votes (igraph).

    Attributes:
        ensemble_size: The number of voting runs.
        min_weight: The weight of an edge with no votes, or outside the 2-core.
    """

    ensemble_size: Count = 16
    min_weight: OpenShare = 0.05
    resolution: Positive = 1.0

    uses_weights: ClassVar[bool] = True
    max_edges: ClassVar[int] = 20_000_000

    def communities(self, graph: Graph, seed: int) -> np.ndarray:
        network, ends = graph.to_igraph(), graph.edges.cpu().numpy()
        votes = np.zeros(graph.num_edges)
        with seeded_igraph(seed):
            for _ in range(self.ensemble_size):
                levels = network.community_multilevel(weight_attribute(graph), True, self.resolution)
                source, target = np.array(levels[0].membership)[ends] if levels else ends
                votes += source == target
            in_core = (np.array(network.coreness())[ends] >= 2).all(0)
            weight = self.min_weight + (1 - self.min_weight) * in_core * votes / self.ensemble_size
            return np.array(network.community_leiden("modularity", weight, self.resolution).membership)
