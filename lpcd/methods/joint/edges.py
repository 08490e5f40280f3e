"""The fitted model of one graph, and what it says about missing and spurious edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch, ScoredPairs
from lpcd.links.candidates import candidate_pairs
from lpcd.links.indices import ResourceAllocation
from lpcd.methods.joint.covariates import heaviness
from lpcd.ops.segments import group_sum

_ALL_PAIRS_BELOW = 500
_CANDIDATES_PER_EDGE_ASKED = 20
# Where degrees are even, spurious edges look like background. This prior then says that few are spurious.
_PRIOR_EDGES = (5, 5, 5, 0.2)
_EM_STEPS = 100
_EM_SAMPLE = 20_000


class Sources(NamedTuple):
    """The shares of the observed edges that each mechanism produced."""

    community: float
    closure: float
    background: float
    spurious: float


@dataclass(frozen=True, eq=False)
class JointFit:
    """What ``joint`` fitted to one graph. The edge rankings are computed when first asked for.

    A pair's expected number of observed edges is a sum over four ``sources``: its community, the closing of triangles,
    a background that follows the degrees, and spurious edges that all but ignore them.

    Attributes:
        likeliest: Each node's likeliest communities, padded with -1, ``(N, k)``.
        probabilities: Their probabilities, ``(N, k)``.
        has_structure: Whether the graph shows communities beyond chance.
        log_evidence: The log Bayes factor of the communities against none, in the Bethe approximation.
        community_edges: The share of the edges that the communities explain, when triangles are given no part.
        degree_effect: The change in an edge's log-odds of being one of those, per unit of its ends' log-degrees.
        weight_effect: The same, per standard deviation of its log-weight.
        missing_rate: The share of true edges taken to be unobserved.
    """

    graph: GraphBatch
    likeliest: Tensor
    probabilities: Tensor
    has_structure: bool
    log_evidence: float
    community_edges: float
    degree_effect: float
    weight_effect: float
    missing_rate: float

    def missing(self, top: int) -> ScoredPairs:
        """Rank non-edges by the probability that they are true edges which went unobserved."""
        if self.graph.num_nodes < _ALL_PAIRS_BELOW:
            pairs = candidate_pairs(self.graph, 0, _ALL_PAIRS_BELOW)
        else:
            wanted = min(top + self.graph.num_edges, _CANDIDATES_PER_EDGE_ASKED * max(top, 1000))
            pairs = ResourceAllocation().best_non_edges(self.graph, wanted, seed=0).pairs
        seen = (self._densities(pairs) * self._shares)[:, :-1].sum(1) * self.graph.num_edges
        pairs, seen = ScoredPairs(pairs, seen).best(top)
        return ScoredPairs(pairs, -(-seen * self.missing_rate / (1 - self.missing_rate)).expm1().float())

    def spurious(self, top: int) -> ScoredPairs:
        """Rank edges by the probability that they are spurious."""
        return ScoredPairs(self.graph.edges, self._spurious).best(top)

    def repaired(self) -> Graph:
        """Drop the edges that are more likely spurious than not, and add as many as ``missing_rate`` says are lost."""
        kept = self.graph.edges[:, self._spurious <= 0.5]
        lost = round(kept.shape[1] * self.missing_rate / (1 - self.missing_rate))
        return self.graph.with_edges(torch.cat([kept, self.missing(lost).pairs], dim=1))

    @property
    def sources(self) -> Sources:
        return Sources(*self._shares.tolist())

    @cached_property
    def _shares(self) -> Tensor:
        """Fit the mixture by EM, on evenly spaced edges."""
        densities = self._observed(slice(None, None, 1 + self.graph.num_edges // _EM_SAMPLE))
        prior = densities.new_tensor(_PRIOR_EDGES)
        shares = prior / prior.sum()
        for _ in range(_EM_STEPS):
            shares = (shares * ((1 / (densities @ shares)) @ densities) + prior) / (len(densities) + prior.sum())
        return shares

    @cached_property
    def _spurious(self) -> Tensor:
        densities = self._observed(slice(None))
        return (densities[:, -1] * self._shares[-1] / (densities @ self._shares)).float()

    def _observed(self, which: slice) -> Tensor:
        """The densities of some edges, whose weights tilt them towards or away from their communities."""
        densities = self._densities(self.graph.edges[:, which])
        if (heavy := heaviness(self.graph)) is not None:
            inside = min(max(self.community_edges, 0.01), 0.99)
            tilt = (self.weight_effect * heavy[self.graph.row < self.graph.col][which, None]).exp()
            densities[:, :2] *= tilt
            densities /= inside * tilt + 1 - inside
        return densities

    def _densities(self, pairs: Tensor) -> Tensor:
        """Give each source's chance of choosing each pair ``(2, P)`` when it places one edge, ``(P, 4)``."""
        graph, (source, target) = self.graph, pairs
        degree, edges = graph.degree.double(), max(graph.num_edges, 1)
        product = degree[source] * degree[target] / edges
        together = torch.zeros_like(product)
        others = self.likeliest[target]
        for labels, chances in zip(self.likeliest.T, self._memberships, strict=True):
            shared = (self.probabilities[target] * (others == labels[source, None])).sum(1)
            together += chances[source] * shared
        paths = (degree - 1).clamp(min=0).sum() / 2
        closure = ResourceAllocation().product(graph).at(pairs) / paths.clamp(min=1)
        # A node is in the graph because it has a true edge, so its only edge is not suspect.
        exposed = 1 - 0.5 ** (degree - 1).clamp(min=0)
        uniform = 2 * exposed[source] * exposed[target] / exposed.sum().square().clamp(min=1)
        return torch.stack([product * together, closure, product / (2 * edges), uniform], dim=1)

    @cached_property
    def _memberships(self) -> Tensor:
        """Each probability over its community's volume, ``(k, N)``."""
        volume = group_sum(self.graph.degree.double(), self.likeliest[:, 0], 0).clamp(min=1)
        return (self.probabilities / volume[self.likeliest]).T
