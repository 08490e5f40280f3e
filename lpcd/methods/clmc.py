"""A CLMC-style method: complete the adjacency to a low-rank, block-diagonal matrix, and cluster that.

CLMC's own objective and solver (doi:10.24963/ijcai.2019/469) were not available. This model has its published structure
and is no reproduction.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from lpcd.community.count import detect_with_count
from lpcd.community.spectral import RegularizedSpectral
from lpcd.core import Graph, GraphBatch, Partition, Procedure, ScoredPairs
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, NonNegative, Positive
from lpcd.links.evidence import PartitionEvidence

MAX_NODES = 3000
_STEPS_PER_EMBEDDING = 10


@dataclass(frozen=True, eq=False)
class Completion:
    """One member's ``graph`` and its clustering matrix C, ``(n, n)``. A - C is the noise and the supplement."""

    graph: Graph
    matrix: Tensor
    labels: Tensor

    def repaired(self) -> Graph:
        return self.graph.with_edges((self.matrix > 0.5).nonzero().T)

    def missing(self, top: int) -> ScoredPairs:
        pairs = self.matrix.triu(1).nonzero().T
        pairs = pairs[:, ~self.graph.has_edges(pairs)]
        return ScoredPairs(pairs, self.matrix[*pairs]).best(top)

    def spurious(self, top: int) -> ScoredPairs:
        # At the default λ₁, C is 1 on nearly every edge and would not rank them.
        return PartitionEvidence(self.graph, self.labels).spurious(top)


@dataclass(frozen=True, kw_only=True)
class CLMC(Procedure):
    """Minimise ‖C‖_* + λ₁ Σ_edges (1 - C_ij) + (λ₂ / 2) Σ_non-edges C_ij² + γ tr(Fᵀ L_C F) over C in [0, 1], by ADMM.

    Attributes:
        edge_penalty: λ₁.
        non_edge_penalty: λ₂.
        block_penalty: γ, which pushes C towards ``n_communities`` blocks.
        rho: ADMM's ρ.
    """

    n_communities: Count | None = None
    edge_penalty: NonNegative = 1.0
    non_edge_penalty: NonNegative = 0.3
    block_penalty: NonNegative = 1.0
    rho: Positive = 1.0
    steps: Count = 100

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(max(graphs.sizes), MAX_NODES, "nodes", "clmc")
        return detect_with_count(self._cluster, graphs, self.n_communities, seed, "clmc")

    def memory(self, graph: Graph) -> int:
        return 80 * min(graph.num_nodes, MAX_NODES) ** 2

    def _cluster(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        matrix = self.complete(graphs, count)
        matrix.diagonal(dim1=1, dim2=2).zero_()
        member, source, target = matrix.nonzero().T
        keys = (graphs.ptr[member] + source) * graphs.num_nodes + graphs.ptr[member] + target
        found = RegularizedSpectral(n_communities=count)(graphs.with_arcs(keys, matrix[member, source, target]), seed)
        details = [
            Completion(graph, own[: len(labels), : len(labels)], labels)
            for graph, own, labels in zip(graphs, matrix, found.labels.split(graphs.sizes), strict=True)
        ]
        return Partition(labels=found.labels, details=details)

    def complete(self, graphs: GraphBatch, count: int) -> Tensor:
        """Return each member's C, padded with zeros, ``(B, n, n)``."""
        edge = graphs.to_dense(torch.ones_like(graphs.col, dtype=torch.bool))
        real, diagonal = graphs.mask[:, :, None] & graphs.mask[:, None], torch.diag_embed(graphs.mask)
        matrix, dual, rho = edge.double(), torch.zeros_like(edge, dtype=torch.float64), self.rho
        for step in track(range(self.steps), "CLMC"):
            if step % _STEPS_PER_EMBEDDING == 0:
                separation = _separation(matrix, graphs.mask, count)
            low_rank = _shrink_eigenvalues(matrix + dual, 1 / rho)
            target = low_rank - dual - self.block_penalty * separation / (2 * rho)
            off_edges = torch.where(diagonal, target, rho * target / (rho + self.non_edge_penalty))
            matrix = torch.where(edge, target + self.edge_penalty / rho, off_edges).clamp(0, 1) * real
            dual += matrix - low_rank
        return (matrix + matrix.mT) / 2


def _separation(matrix: Tensor, present: Tensor, count: int) -> Tensor:
    """‖F_i - F_j‖² for the ``count`` lowest eigenvectors F of the Laplacian; padding is lifted above its spectrum."""
    laplacian = torch.diag_embed(matrix.sum(2) + 2 * matrix.shape[1] * ~present) - matrix
    lowest = torch.linalg.eigh(laplacian).eigenvectors[..., :count]
    norms = lowest.square().sum(2)
    return norms[:, :, None] + norms[:, None] - 2 * lowest @ lowest.mT


def _shrink_eigenvalues(matrix: Tensor, amount: float) -> Tensor:
    eigenvalues, vectors = torch.linalg.eigh(matrix)
    return (vectors * torch.nn.functional.softshrink(eigenvalues, amount)[:, None]) @ vectors.mT
