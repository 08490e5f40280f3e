"""Classic detectors, each from its reference library so that comparisons can be trusted."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from lpcd.core import Graph, InputError
from lpcd.core.adapter import PerGraph
from lpcd.core.graph import offsets
from lpcd.core.procedure import Count, Positive
from lpcd.ops.random import derive, random_bits

_MOST_TWINS = 30_000
_generator_lock = threading.RLock()


@contextmanager
def seeded_igraph(seed: int) -> Iterator[None]:
    """Give igraph a generator of its own; by default it draws from Python's global one."""
    import igraph

    with _generator_lock:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


def weight_attribute(graph: Graph) -> str | None:
    return None if graph.weight is None else "weight"


@dataclass(frozen=True, kw_only=True)
class FastGreedy(PerGraph):
    """Clauset, Newman and Moore's greedy merging, cut at the highest modularity (igraph)."""

    uses_weights: ClassVar[bool] = True
    max_edges: ClassVar[int] = 2_000_000

    def communities(self, graph: Graph, seed: int) -> np.ndarray:
        if graph.num_nodes > _MOST_TWINS and (twins := _twin_classes(graph)).double().norm(p=3) > _MOST_TWINS:
            raise InputError(
                "fast_greedy would take hours: its time grows with the cube of the number of nodes that have the same "
                f"neighbours, such as a hub's leaves, and this input has groups of up to {int(twins.max()):,}. "
                "Use joint instead."
            )
        return np.array(graph.to_igraph().community_fastgreedy(weight_attribute(graph)).as_clustering().membership)


def _twin_classes(graph: Graph) -> Tensor:
    """Count the nodes that share each list of neighbours and weights. Their merges tie, and igraph rescans all ties."""
    hashes = offsets(random_bits(0, graph.col, graph.arc_weight.view(torch.int64)))[graph.rowptr].diff()
    return hashes[graph.degree > 0].unique(return_counts=True)[1]


@dataclass(frozen=True, kw_only=True)
class Louvain(PerGraph):
    """Blondel et al.'s multilevel modularity optimisation (igraph)."""

    resolution: Positive = 1.0

    uses_weights: ClassVar[bool] = True

    def communities(self, graph: Graph, seed: int) -> np.ndarray:
        with seeded_igraph(seed):
            found = graph.to_igraph().community_multilevel(weight_attribute(graph), resolution=self.resolution)
        return np.array(found.membership)


@dataclass(frozen=True, kw_only=True)
class Leiden(PerGraph):
    """Traag, Waltman and van Eck's Leiden algorithm, on modularity (igraph)."""

    resolution: Positive = 1.0
    iterations: Count = 2

    uses_weights: ClassVar[bool] = True

    def communities(self, graph: Graph, seed: int) -> np.ndarray:
        with seeded_igraph(seed):
            found = graph.to_igraph().community_leiden(
                "modularity", weight_attribute(graph), resolution=self.resolution, n_iterations=self.iterations
            )
        return np.array(found.membership)


@dataclass(frozen=True, kw_only=True)
class Infomap(PerGraph):
    """Rosvall and Bergstrom's two-level map equation (the authors' package)."""

    trials: Count = 1

    uses_weights: ClassVar[bool] = True
    max_edges: ClassVar[int] = 50_000_000

    def communities(self, graph: Graph, seed: int) -> np.ndarray:
        import infomap

        links, weight = graph.edges.T.cpu().numpy(), graph.edge_weight
        search = infomap.Infomap(two_level=True, silent=True, seed=1 + derive(seed), num_trials=self.trials)
        search.add_links(links if weight is None else np.column_stack([links, weight.cpu().numpy()]))
        modules = search.run().modules() if graph.num_edges else {}
        return np.array([modules.get(node, -1 - node) for node in range(graph.num_nodes)])
