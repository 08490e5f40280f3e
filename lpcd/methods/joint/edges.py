"""The fitted model of one graph, and what it says about missing and spurious edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch, ScoredPairs
from lpcd.links.candidates import candidate_pairs
from lpcd.links.evidence import PartitionEvidence
from lpcd.links.indices import ResourceAllocation
from lpcd.methods.joint.covariates import heaviness
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.segments import group_sum

_ALL_PAIRS_BELOW = 500
# From this many edges, candidates come from within communities, which spares most paths through hubs.
_INSIDE_ONLY_FROM = 2_000_000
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
            if self.graph.num_edges < _INSIDE_ONLY_FROM:
                pairs = ResourceAllocation().best_non_edges(self.graph, wanted, seed=0).pairs
            else:
                pairs = PartitionEvidence(self.graph, self.likeliest[:, 0]).missing(wanted).pairs
        seen = (self._densities(pairs, self._closure(pairs)) * self._shares)[:, :-1].sum(1) * self.graph.num_edges
        pairs, seen = ScoredPairs(pairs, seen).best(top)
        return ScoredPairs(pairs, -(-seen * self.missing_rate / (1 - self.missing_rate)).expm1().float())

    def spurious(self, top: int) -> ScoredPairs:
        """Rank edges by the probability that they are spurious."""
        # Common neighbours are costly and can only clear an edge, so most edges are ruled out without them.
        everything = torch.arange(self.graph.num_edges, device=self.graph.device)
        bounds = self._suspicion(everything, with_closure=False)
        likely = bounds.topk(min(_CANDIDATES_PER_EDGE_ASKED * top, len(bounds)), sorted=False).indices
        bar = self._suspicion(likely).topk(min(top, len(likely))).values[-1:]
        left = everything[bounds >= bar]
        return ScoredPairs(self.graph.edges[:, left], self._suspicion(left)).best(top)

    def repaired(self) -> Graph:
        """Drop the edges that are more likely spurious than not, and add as many as ``missing_rate`` says are lost."""
        kept = self.graph.edges[:, self._suspicion(torch.arange(self.graph.num_edges, device=self.graph.device)) <= 0.5]
        lost = round(kept.shape[1] * self.missing_rate / (1 - self.missing_rate))
        return self.graph.with_edges(torch.cat([kept, self.missing(lost).pairs], dim=1))

    @property
    def sources(self) -> Sources:
        return Sources(*self._shares.tolist())

    @cached_property
    def _shares(self) -> Tensor:
        """Fit the mixture by EM, on evenly spaced edges."""
        count = self.graph.num_edges
        densities = self._observed(torch.arange(0, count, 1 + count // _EM_SAMPLE, device=self.graph.device))
        prior = densities.new_tensor(_PRIOR_EDGES)
        shares = prior / prior.sum()
        for _ in range(_EM_STEPS):
            shares = (shares * ((1 / (densities @ shares)) @ densities) + prior) / (len(densities) + prior.sum())
        return shares

    def _suspicion(self, edges: Tensor, with_closure: bool = True) -> Tensor:
        """The chance that each of these edges is spurious, or without closure an upper bound on it."""
        chances = torch.empty_like(edges, dtype=torch.float32)
        step = cells_at_once(edges.device) // 8
        for some, own in zip(edges.split(step), chances.split(step), strict=True):
            parts = self._observed(some, with_closure) * self._shares
            own.copy_(parts[:, -1] / parts.sum(1))
        return chances

    def _observed(self, edges: Tensor, with_closure: bool = True) -> Tensor:
        """The densities of some edges, whose weights tilt them towards or away from their communities."""
        pairs = self.graph.edges[:, edges]
        densities = self._densities(pairs, self._closure(pairs) if with_closure else torch.zeros_like(edges))
        if self._heaviness is not None:
            inside = min(max(self.community_edges, 0.01), 0.99)
            tilt = (self.weight_effect * self._heaviness[edges, None]).exp()
            densities[:, :2] *= tilt
            densities /= inside * tilt + 1 - inside
        return densities

    def _densities(self, pairs: Tensor, closure: Tensor) -> Tensor:
        """Give each source's chance of choosing each pair ``(2, P)`` when it places one edge, ``(P, 4)``."""
        (source, target), edges = pairs, max(self.graph.num_edges, 1)
        product = self.graph.degree[pairs].double().prod(0) / edges
        others, chances = self.likeliest.index_select(0, target), self.probabilities.index_select(0, target)
        same = self.likeliest.index_select(0, source)[:, :, None] == others[:, None]
        together = ((same * chances[:, None]).sum(2) * self._memberships.index_select(0, source)).sum(1)
        uniform = 2 * self._exposure[pairs].prod(0)
        return torch.stack([product * together, closure, product / (2 * edges), uniform], dim=1)

    def _closure(self, pairs: Tensor) -> Tensor:
        paths = (self.graph.degree - 1).clamp(min=0).sum().double() / 2
        return ResourceAllocation().product(self.graph).at(pairs) / paths.clamp(min=1)

    @cached_property
    def _exposure(self) -> Tensor:
        """Each node's share of the spurious ends. A node is here thanks to a true edge, so its only one is true."""
        exposed = 1 - 0.5 ** (self.graph.degree.double() - 1).clamp(min=0)
        return exposed / exposed.sum().clamp(min=1)

    @cached_property
    def _heaviness(self) -> Tensor | None:
        heavy = heaviness(self.graph)
        return None if heavy is None else heavy[self.graph.row < self.graph.col]

    @cached_property
    def _memberships(self) -> Tensor:
        """Each probability over its community's volume, ``(N, k)``."""
        volume = group_sum(self.graph.degree.double(), self.likeliest[:, 0], 0).clamp(min=1)
        return self.probabilities / volume[self.likeliest]
