"""Missing and spurious edges for methods that find a partition and nothing else."""

from dataclasses import dataclass, replace

from torch import Tensor

from lpcd.core import Graph, ScoredPairs
from lpcd.links.indices import CommonNeighbors, ResourceAllocation, within_communities


@dataclass(frozen=True, eq=False)
class PartitionEvidence:
    """Ranks pairs by their common neighbours and a partition ``labels`` ``(N,)``. Its scores are not probabilities."""

    graph: Graph
    labels: Tensor

    def repaired(self) -> Graph:
        """Return the graph itself: the method took it as it is."""
        return self.graph

    def missing(self, top: int) -> ScoredPairs:
        """Rank pairs in one community by resource allocation, through the neighbours that they share inside it."""
        inside = replace(ResourceAllocation().product(self.graph), graph=within_communities(self.graph, self.labels))
        pairs, scores = inside.best_non_edges(top, seed=0)
        return ScoredPairs(pairs, scores.float())

    def spurious(self, top: int) -> ScoredPairs:
        """Rank edges between communities first (scores from 0.5 up), then by the share of triangles left open."""
        edges = self.graph.edges
        closed = (1 + CommonNeighbors().product(self.graph).at(edges)) / self.graph.degree[edges].amin(0)
        crossing = self.labels[edges[0]] != self.labels[edges[1]]
        return ScoredPairs(edges, ((1 - closed + crossing) / 2).float()).best(top)
