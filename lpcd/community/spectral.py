"""Spectral clustering, plain and regularised."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from lpcd.community.count import detect_with_count
from lpcd.core import GraphBatch, Partition, Procedure
from lpcd.core.procedure import Count, NonNegative
from lpcd.ops.components import canonical_labels, connected_components
from lpcd.ops.eigen import top_eigenpairs
from lpcd.ops.kmeans import kmeans
from lpcd.ops.segments import best_per_group, group_sum, segment_sum


@dataclass(frozen=True, kw_only=True)
class Spectral(Procedure):
    """K-means on the unit rows of the top eigenvectors of (D + tI)^(-1/2) A (D + tI)^(-1/2) (Ng, Jordan and Weiss).

    Attributes:
        n_communities: How many to find; None estimates it with the Bethe Hessian.
        regularization: t, in units of the mean degree.
        restarts: Runs of k-means, of which the tightest is kept.
    """

    n_communities: Count | None = None
    regularization: NonNegative = 0.0
    restarts: Count = 10

    uses_weights: ClassVar[bool] = True

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        return detect_with_count(self._cluster, graphs, self.n_communities, seed, "Spectral clustering")

    def _cluster(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        component = connected_components(graphs)
        vectors = top_eigenpairs(graphs, self._normalized(graphs, component, count), count, seed)[1]
        # In a component that holds no eigenvector the rows are only rounding noise, which scaling would blow up.
        embedded = group_sum(vectors.square().sum(1), component, graphs.num_nodes)[component] > 1e-4
        points = torch.nn.functional.normalize(vectors, dim=1, eps=1e-30) * embedded[:, None]
        labels = kmeans(graphs.pad(points), graphs.pad(embedded), count, seed, self.restarts)
        return Partition(labels=canonical_labels(graphs, graphs.unpad(labels)))

    def _normalized(self, graphs: GraphBatch, component: Tensor, count: int) -> Tensor:
        """Each arc's entry. Every component has the eigenvalue 1 at t = 0, so stray ones are always regularised."""
        weight = graphs.arc_weight
        strength = segment_sum(weight, graphs.rowptr)
        sizes = torch.bincount(component)
        own_mean = (group_sum(strength, component, len(sizes)) / sizes)[component]
        member_mean = (segment_sum(strength, graphs.ptr) / graphs.node_counts)[graphs.member]
        stray = _stray_components(graphs, component, sizes, count)[component]
        t = torch.where(stray, max(self.regularization, 1) * member_mean, self.regularization * own_mean)
        scale = (strength + t).rsqrt()
        return scale[graphs.row] * weight * scale[graphs.col]


@dataclass(frozen=True, kw_only=True)
class RegularizedSpectral(Spectral):
    """Spectral clustering with t set to the mean degree (Qin and Rohe), which low-degree fringes cannot mislead."""

    regularization: NonNegative = 1.0


def _stray_components(graphs: GraphBatch, component: Tensor, sizes: Tensor, count: int) -> Tensor:
    """Mark the components outside the ``count`` largest, or under a quarter of an average community's size."""
    member = torch.zeros_like(sizes).scatter_(0, component, graphs.member)
    stray = torch.ones_like(sizes, dtype=torch.bool)
    stray[best_per_group(sizes, member, count)] = False
    return stray | (4 * count * sizes < graphs.node_counts[member])
