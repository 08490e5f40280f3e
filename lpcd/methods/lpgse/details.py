"""LPGSE's working, for inspection and as evidence about edges."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch, ScoredPairs
from lpcd.core.limits import refuse_above
from lpcd.links.indices import ResourceAllocation
from lpcd.methods.lpgse.estimator import EdgePosterior
from lpcd.ops.segments import lexsort

_MAX_DENSE_NODES = 5000


@dataclass(frozen=True, eq=False)
class BatchRound:
    """What one outer round made for the whole batch."""

    observations: list[GraphBatch]
    partitions: Tensor
    posterior: EdgePosterior
    estimate: GraphBatch


@dataclass(frozen=True, eq=False)
class Round:
    """One member's view of one outer round. Tensors follow the nodes of its graphs."""

    _batch: BatchRound
    _member: int

    @property
    def completed(self) -> Graph:
        """X′, the round's graph with the predicted links."""
        return self._batch.observations[0][self._member]

    @property
    def observations(self) -> list[Graph]:
        """The set K: X′, then the kNN graph of each of H⁰, H¹, ..."""
        return [graphs[self._member] for graphs in self._batch.observations]

    @property
    def partitions(self) -> Tensor:
        """The set C: a partition per observation, matched to the first, ``(M, n)``."""
        return self._batch.partitions[:, self._nodes]

    @property
    def blocks(self) -> Tensor:
        """Each node's block in the estimator, ``(n,)``."""
        return self._batch.posterior.blocks[self._nodes]

    @property
    def alpha(self) -> Tensor:
        """α at each EM step."""
        return self._trace(self._batch.posterior.alpha)

    @property
    def beta(self) -> Tensor:
        """β at each EM step."""
        return self._trace(self._batch.posterior.beta)

    @property
    def omega(self) -> Tensor:
        """Ω, ``(q, q)``."""
        count = int(self.blocks.max()) + 1
        return self._batch.posterior.omega[self._member, :count, :count]

    @property
    def Q(self) -> Tensor:
        """The chance that each pair is a true edge, ``(n, n)``."""
        nodes = torch.arange(len(self.blocks), device=self.blocks.device)
        refuse_above(len(nodes), _MAX_DENSE_NODES, "nodes", "The dense Q", instead="probability(pairs)")
        return self.probability(torch.cartesian_prod(nodes, nodes).T).view(len(nodes), -1).fill_diagonal_(0)

    @property
    def estimate(self) -> Graph:
        """S, the graph that the round hands on."""
        return self._batch.estimate[self._member]

    def probability(self, pairs: Tensor) -> Tensor:
        """Look up Q for pairs ``(2, P)`` of distinct nodes."""
        return self._batch.posterior.probability(pairs.to(self.blocks.device) + self._nodes.start)

    @property
    def _nodes(self) -> slice:
        return slice(*self._batch.estimate.ptr[self._member : self._member + 2].tolist())

    def _trace(self, history: Tensor) -> Tensor:
        own = history[:, self._member]
        return own[~own.isnan()]


@dataclass(frozen=True, eq=False)
class Details:
    """One member's input ``graph`` and its ``rounds``. The last round's Q ranks the edges."""

    graph: GraphBatch
    rounds: list[Round]

    def repaired(self) -> Graph:
        return self.rounds[-1].estimate

    def missing(self, top: int) -> ScoredPairs:
        last = self.rounds[-1]
        pairs = self.graph.with_edges(torch.cat([g.edges for g in (*last.observations, last.estimate)], dim=1)).edges
        pairs = pairs[:, ~self.graph.has_edges(pairs)]
        return self._ranked(pairs, last.probability(pairs), sign=1).best(top)

    def spurious(self, top: int) -> ScoredPairs:
        edges = self.graph.edges
        return self._ranked(edges, 1 - self.rounds[-1].probability(edges), sign=-1).best(top)

    def _ranked(self, pairs: Tensor, scores: Tensor, sign: int) -> ScoredPairs:
        """Q takes few distinct values, so shared neighbours break its ties."""
        support = ResourceAllocation()(self.graph, pairs, 0)
        return ScoredPairs(pairs, scores).select(lexsort(-scores, -sign * support))
