"""Similarity indices of node pairs, built on their common neighbours Γ(a) ∩ Γ(b). None uses weights."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch, InputError, Procedure, ScoredPairs
from lpcd.ops.common import sum_over_common
from lpcd.ops.products import Product

_MOST_RANKED = 50_000_000


def check_top(top: int, limit: int) -> None:
    """Refuse a ranking that would not fit in memory."""
    if top > limit:
        raise InputError(f"This link scorer ranks at most {limit:,} pairs of so large a graph. Lower top.")


@dataclass(frozen=True, kw_only=True)
class Index(Procedure):
    """A link scorer that rises with a sparse product, so that its best non-edges can be found exactly."""

    bytes_per_edge: ClassVar[int] = 30

    def product(self, graph: Graph) -> Product:
        raise NotImplementedError

    def from_product(self, values: Tensor) -> Tensor:
        return values.float()

    def __call__(self, graphs: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        return self.from_product(self.product(graphs).at(pairs))

    def best_non_edges(self, graphs: Graph, top: int | Tensor, seed: int) -> ScoredPairs:
        """Rank each member's ``top`` non-edges among those that have a common neighbour."""
        product = self.product(graphs)
        check_top(min(int(top.max()) if isinstance(top, Tensor) else top, product.paths), _MOST_RANKED)
        pairs, values = product.best_non_edges(top, seed)
        return ScoredPairs(pairs, self.from_product(values))


@dataclass(frozen=True, kw_only=True)
class CommonNeighbors(Index):
    """|Γ(a) ∩ Γ(b)|."""

    def product(self, graph: Graph) -> Product:
        return Product(graph)


@dataclass(frozen=True, kw_only=True)
class Jaccard(Index):
    """|Γ(a) ∩ Γ(b)| / |Γ(a) ∪ Γ(b)|, which is s / (2 - s) for Sørensen's index s."""

    def product(self, graph: Graph) -> Product:
        return Product(graph, sizes=graph.degree)

    def from_product(self, values: Tensor) -> Tensor:
        return (values / (2 - values)).float()


@dataclass(frozen=True, kw_only=True)
class AdamicAdar(Index):
    """Σ 1 / ln d(z) over the common neighbours z (Adamic and Adar)."""

    def product(self, graph: Graph) -> Product:
        return Product(graph, middle=1 / graph.degree.clamp(min=2).double().log())


@dataclass(frozen=True, kw_only=True)
class ResourceAllocation(Index):
    """Σ 1 / d(z) over the common neighbours z (Zhou, Lü and Zhang)."""

    def product(self, graph: Graph) -> Product:
        return Product(graph, middle=1 / graph.degree.clamp(min=1))


def within_communities(graph: Graph, labels: Tensor) -> Graph:
    """Keep the edges whose ends share a community."""
    return graph.keep_edges(labels[graph.row] == labels[graph.col])


def a_index(graph: Graph, labels: Tensor) -> Product:
    """Score pairs by the neighbours that they share inside their community (Cheng et al., Eq. 4).

    A(a, b) = 2 · |Γ(a) ∩ Γ(b) ∩ C| / (d(a) + d(b)) for a and b in community C, and 0 for a pair that spans two.
    """
    return Product(within_communities(graph, labels), sizes=graph.degree)


def d_index(graph: Graph, pairs: Tensor, labels: Tensor) -> Tensor:
    """Score edges between communities by how many of their common neighbours side with one end (Cheng et al., Eq. 5).

    D(a, b) = max(|Γ(a) ∩ Γ(b) ∩ C(a)|, |Γ(a) ∩ Γ(b) ∩ C(b)|) / |Γ(a) ∩ Γ(b)|, and 0 with no common neighbour.

    Args:
        pairs: Node pairs, ``(2, P)``.
        labels: Current communities, ``(N,)``.

    Returns:
        Scores in [0, 1], ``(P,)``.
    """
    inside = (labels[graph.row] == labels[graph.col]).double()

    def sides(first: Tensor, second: Tensor) -> Tensor:
        return torch.stack([inside[first], inside[second], torch.ones_like(first)], dim=1)

    with_first, with_second, shared = sum_over_common(graph, pairs, sides).T
    return with_first.maximum(with_second) / shared.clamp(min=1)
