"""CDLP (Cheng, Ning, Yin, Yan, Liu and Zhang), and the paper's baseline that rewires by common neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Discriminator, Field, Tag
from torch import Tensor

from lpcd.community.classic import FastGreedy
from lpcd.community.count import told_count
from lpcd.core import Detector, Graph, GraphBatch, Partition, Procedure, ScoredPairs
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, Share
from lpcd.links.indices import a_index, d_index
from lpcd.links.ranking import best_per_member
from lpcd.metrics import modularity
from lpcd.ops.products import Product
from lpcd.ops.random import derive

Shares = Annotated[
    Annotated[Share, Tag("one")] | Annotated[tuple[Share, ...], Field(min_length=1), Tag("list")],
    Discriminator(lambda value: "list" if np.iterable(value) and not isinstance(value, str) else "one"),
]


class Candidate(NamedTuple):
    """The partition of G₁, G₂ or G₃ (``stage``) under one setting."""

    p_add: float
    p_remove: float
    stage: int
    labels: Tensor
    modularity: float


class _Stage(NamedTuple):
    """An edited batch: the edit that made it, its communities and each member's modularity."""

    graphs: GraphBatch
    edit: ScoredPairs
    labels: Tensor
    modularity: list[float]


class _Run(NamedTuple):
    p_add: float
    p_remove: float
    stages: tuple[_Stage, ...]


@dataclass(frozen=True, kw_only=True)
class _Rewiring(Procedure):
    """Remove edges, add edges, remove edges, and keep the partition of highest modularity (Algorithm 1).

    Attributes:
        p_add: Edges to add, as a share of the current number. With lists, every combination is tried.
        p_remove: Edges to remove at each of the two removals, likewise.
        detector: Finds the communities of each graph. It sets the limit on the input's size.
        n_communities: Passed to a detector that takes a count.
        modularity_on: Measure each partition on its own edited graph, as the paper does, or on the input.
    """

    p_add: Shares = 0.1
    p_remove: Shares = 0.1
    detector: Detector = field(default_factory=FastGreedy)
    n_communities: Count | None = None
    modularity_on: Literal["edited", "input"] = "edited"

    bytes_per_edge: ClassVar[int] = 400

    @property
    def on_host(self) -> bool:
        return getattr(self.detector, "on_host", False)

    def additions(self, graph: Graph, labels: Tensor) -> Product:
        """The index whose highest non-edges are added."""
        raise NotImplementedError

    def removals(self, graph: Graph, labels: Tensor) -> ScoredPairs:
        """The edges that may go, and the index whose lowest go first."""
        raise NotImplementedError

    def first_labels(self, graphs: GraphBatch, seed: int) -> Tensor:
        return self._detect(graphs, seed)

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        total = len(_listed(self.p_add)) * len(_listed(self.p_remove))
        runs = list(track(self._runs(graphs, seed), type(self).__name__, total))
        details = [Rewired(self, graphs, member, runs, seed) for member in range(len(graphs))]
        return Partition(labels=torch.cat([detail.chosen.labels for detail in details]), details=details)

    def _runs(self, graphs: GraphBatch, seed: int) -> Iterator[_Run]:
        def stage(edited: GraphBatch, edit: ScoredPairs) -> _Stage:
            labels = self._detect(edited, seed)
            judged = edited if self.modularity_on == "edited" else graphs
            return _Stage(edited, edit, labels, modularity(judged, labels).tolist())

        def remove(current: GraphBatch, labels: Tensor, share: float, step: int) -> _Stage:
            edges, index = self.removals(current, labels)
            lowest = best_per_member(current, ScoredPairs(edges, -index), _count(current, share), derive(seed, step))
            return stage(current.remove_edges(lowest.pairs), ScoredPairs(lowest.pairs, -lowest.scores))

        def add(current: GraphBatch, labels: Tensor, share: float) -> _Stage:
            highest = self.additions(current, labels).best_non_edges(_count(current, share), derive(seed, 2))
            return stage(current.add_edges(highest.pairs), highest)

        labels = self.first_labels(graphs, seed)
        for p_remove in _listed(self.p_remove):
            first = remove(graphs, labels, p_remove, step=1)
            for p_add in _listed(self.p_add):
                second = add(first.graphs, first.labels, p_add)
                third = remove(second.graphs, second.labels, p_remove, step=3)
                yield _Run(p_add, p_remove, (first, second, third))

    def _detect(self, graphs: GraphBatch, seed: int) -> Tensor:
        return told_count(self.detector, self.n_communities)(graphs, seed).labels


@dataclass(frozen=True, kw_only=True)
class CDLP(_Rewiring):
    """Removes the edges between communities that have the lowest D, and adds the pairs that have the highest A."""

    def additions(self, graph: Graph, labels: Tensor) -> Product:
        return a_index(graph, labels)

    def removals(self, graph: Graph, labels: Tensor) -> ScoredPairs:
        crossing = graph.edges[:, labels[graph.edges[0]] != labels[graph.edges[1]]]
        return ScoredPairs(crossing, d_index(graph, crossing, labels))


@dataclass(frozen=True, kw_only=True)
class CNRewiring(_Rewiring):
    """CDLP's loop with the number of common neighbours for both indices, blind to communities."""

    def additions(self, graph: Graph, labels: Tensor) -> Product:
        return Product(graph)

    def removals(self, graph: Graph, labels: Tensor) -> ScoredPairs:
        return ScoredPairs(graph.edges, Product(graph).at(graph.edges))

    def first_labels(self, graphs: GraphBatch, seed: int) -> Tensor:
        return torch.zeros_like(graphs.degree)


class Rewired:
    """The working of one member. Its labels and pairs index ``graph``.

    Attributes:
        graph: The graph before any edit.
        candidates: Every partition tried, three for each setting.
        chosen: The first candidate of highest modularity.
        graphs: G₁, G₂ and G₃ under the chosen setting.
        edits: The pairs removed, added and removed to make them, in order of choice, with their index values.
    """

    def __init__(self, method: _Rewiring, batch: GraphBatch, member: int, runs: list[_Run], seed: int) -> None:
        start, stop = batch.ptr[member : member + 2].tolist()
        self._method, self._seed = method, seed
        self.graph = batch[member]
        self.candidates = tuple(
            Candidate(run.p_add, run.p_remove, number, stage.labels[start:stop], stage.modularity[member])
            for run in runs
            for number, stage in enumerate(run.stages, 1)
        )
        # Rounded, so that the order of a sum cannot decide between equal partitions.
        best = max(range(len(self.candidates)), key=lambda at: round(self.candidates[at].modularity, 12))
        self.chosen = self.candidates[best]
        stages = runs[best // 3].stages
        self.graphs = tuple(stage.graphs[member] for stage in stages)
        own = (stage.edit.select(batch.member[stage.edit.pairs[0]] == member) for stage in stages)
        self.edits = tuple(ScoredPairs(pairs - start, scores) for pairs, scores in own)

    def repaired(self) -> Graph:
        """Return the edited graph whose partition was chosen."""
        return self.graphs[self.chosen.stage - 1]

    def missing(self, top: int) -> ScoredPairs:
        """Rank the input's non-edges by the adding index under the chosen partition."""
        return self._method.additions(self.graph, self.chosen.labels).best_non_edges(top, self._seed)

    def spurious(self, top: int) -> ScoredPairs:
        """Rank the input's edges by 1 / (1 + the removing index) under the chosen partition."""
        edges, index = self._method.removals(self.graph, self.chosen.labels)
        return best_per_member(self.graph, ScoredPairs(edges, 1 / (1 + index)), min(top, len(index)), self._seed)


def _listed(shares: float | tuple[float, ...]) -> tuple[float, ...]:
    return shares if isinstance(shares, tuple) else (shares,)


def _count(graphs: GraphBatch, share: float) -> Tensor:
    return (share * graphs.edge_counts.double()).round().long()
