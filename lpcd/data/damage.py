"""Ways in which an observed graph falls short of the true one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import csgraph

from lpcd.core import Graph, InputError, Procedure
from lpcd.core.errors import unknown_name
from lpcd.core.procedure import NonNegative, Share, ShareBelowOne
from lpcd.data.edges import from_edges
from lpcd.data.network import UNKNOWN, Network

Rng = np.random.Generator


class Edits(NamedTuple):
    """Which true edges are lost, ``(E,)``, and the pairs that are invented, ``(2, P)``."""

    lost: np.ndarray
    invented: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Damage(Procedure):
    """Damage whose ``rate`` is a share of the true edges. Subclasses write ``extend``."""

    rate: NonNegative = 0.1

    def extend(self, edits: Edits, network: Network, rng: Rng) -> Edits:
        """Add this damage to that already done."""
        raise NotImplementedError

    def __call__(self, network: Network, seed: int) -> Graph:
        """Return the observed graph, on the same nodes. An invented edge borrows the weight of a random true one."""
        graph, rng = network.graph, np.random.default_rng(seed)
        lost, invented = self.extend(Edits(np.zeros(graph.num_edges, bool), network.edges[:, :0]), network, rng)
        source, target = np.hstack([network.edges[:, ~lost], invented])
        if graph.edge_weight is None:
            return from_edges(graph.nodes, source, target)
        weight = graph.edge_weight.numpy()
        return from_edges(graph.nodes, source, target, np.append(weight[~lost], rng.choice(weight, invented.shape[1])))


@dataclass(frozen=True, kw_only=True)
class Intact(Damage):
    """No damage."""

    rate: Annotated[float, Field(ge=0, le=0)] = 0

    def extend(self, edits: Edits, network: Network, rng: Rng) -> Edits:
        return edits


@dataclass(frozen=True, kw_only=True)
class Missing(Damage):
    """Edges are lost uniformly at random. For one seed, a higher rate loses the same edges and more."""

    rate: ShareBelowOne = 0.1

    def order(self, network: Network, rng: Rng) -> np.ndarray:
        """List the edges at risk, first lost first."""
        return rng.permutation(network.graph.num_edges)

    def extend(self, edits: Edits, network: Network, rng: Rng) -> Edits:
        order, lost = self.order(network, rng), edits.lost.copy()
        lost[order[~lost[order]][: round(self.rate * len(order))]] = True
        return edits._replace(lost=lost)


@dataclass(frozen=True, kw_only=True)
class MissingByDegree(Missing):
    """Edges are lost in proportion to (d(u) d(v)) ^ exponent: at hubs if it is positive, else on the fringe."""

    exponent: Annotated[float, Field(allow_inf_nan=False)] = 1

    def order(self, network: Network, rng: Rng) -> np.ndarray:
        risk = self.exponent * np.log(network.graph.degree.numpy()[network.edges]).sum(axis=0)
        # Sorting by log weight plus Gumbel noise samples without replacement.
        return np.argsort(-risk - rng.gumbel(size=len(risk)))


@dataclass(frozen=True, kw_only=True)
class MissingBetween(Missing):
    """Only edges between true communities are lost, and ``rate`` is a share of those."""

    rate: Share = 0.1

    def order(self, network: Network, rng: Rng) -> np.ndarray:
        if (network.labels == UNKNOWN).all():
            raise InputError("Losing edges between communities needs true labels. Choose another damage or dataset.")
        return rng.permutation(np.flatnonzero(network.between))


@dataclass(frozen=True, kw_only=True)
class Crawl(Missing):
    """A breadth-first crawl from a random node sees the edges of each node that it visits, and stops early.

    When it has exhausted a component, it starts again at a random unvisited node.
    """

    def order(self, network: Network, rng: Rng) -> np.ndarray:
        adjacency, nodes = network.graph.to_scipy(), rng.permutation(network.graph.num_nodes)
        component = csgraph.connected_components(adjacency, directed=False)[1]
        turn = np.unique(component[nodes], return_index=True)[1]
        depth = csgraph.dijkstra(adjacency, indices=nodes[turn], unweighted=True, min_only=True)
        visited = np.lexsort((nodes.argsort(), depth, turn[component])).argsort()
        first, second = np.sort(visited[network.edges], axis=0)
        return np.lexsort((second, first))[::-1]


@dataclass(frozen=True, kw_only=True)
class Spurious(Damage):
    """Pairs that are not true edges are invented uniformly at random."""

    def propose(self, graph: Graph, count: int, rng: Rng) -> np.ndarray:
        """Draw up to ``count`` pairs; repeats, loops and true edges are thrown out later."""
        return rng.integers(graph.num_nodes, size=(2, count))

    def extend(self, edits: Edits, network: Network, rng: Rng) -> Edits:
        graph, wanted = network.graph, round(self.rate * network.graph.num_edges)
        taken = np.hstack([network.edges, edits.invented])
        if wanted <= graph.num_nodes * (graph.num_nodes - 1) // 2 - taken.shape[1]:
            pairs = _new_pairs(lambda count: self.propose(graph, count, rng), taken, graph.num_nodes, wanted)
            if pairs.shape[1] == wanted:
                return edits._replace(invented=np.hstack([edits.invented, pairs]))
        raise InputError(f"The network has too few such non-edges to invent {wanted:,} edges. Lower the rate.")


@dataclass(frozen=True, kw_only=True)
class SpuriousTriangles(Spurious):
    """Invented edges close triangles: a pair is drawn in proportion to its common neighbours."""

    def propose(self, graph: Graph, count: int, rng: Rng) -> np.ndarray:
        degree = graph.degree.numpy()
        centre = rng.choice(len(degree), count, p=degree**2 / np.sum(degree**2))
        return graph.col.numpy()[graph.rowptr.numpy()[centre] + rng.integers(degree[centre], size=(2, count))]


@dataclass(frozen=True, kw_only=True)
class Mixture(Damage):
    """Several kinds in turn. ``parts`` gives each kind's rate as a multiple of ``rate``."""

    parts: dict[str, NonNegative] = field(default_factory=lambda: {"missing": 1, "spurious": 0.5})

    def __post_init__(self) -> None:
        super().__post_init__()
        self._steps()

    def _steps(self) -> list[Damage]:
        kinds = DAMAGES.keys() - {"none", "mixed"}
        for name in self.parts.keys() - kinds:
            raise unknown_name("kind of damage", name, kinds)
        return [DAMAGES[name](rate=self.rate * share) for name, share in self.parts.items() if share]

    def extend(self, edits: Edits, network: Network, rng: Rng) -> Edits:
        for step in self._steps():
            edits = step.extend(edits, network, rng)
        return edits


def non_edges(graph: Graph, count: int, seed: int) -> np.ndarray:
    """Draw distinct non-edges uniformly, ``(2, count)``, or all of them if there are fewer."""
    rng, size = np.random.default_rng(seed), graph.num_nodes
    return _new_pairs(lambda draws: rng.integers(size, size=(2, draws)), graph.edges.numpy(), size, count)


def _new_pairs(propose: Callable[[int], np.ndarray], taken: np.ndarray, size: int, count: int) -> np.ndarray:
    """Collect distinct proposals that are not taken, until there are enough or a round brings nothing new."""
    keys, start = taken[0] * size + taken[1], taken.shape[1]
    while (known := len(keys)) < start + count:
        low, high = np.sort(propose(2 * (start + count) + 4096), axis=0)
        keys = pd.unique(np.append(keys, (low * size + high)[low < high]))
        if len(keys) == known:
            break
    return np.array(np.divmod(keys[start : start + count], size))


DAMAGES: dict[str, type[Damage]] = {
    "none": Intact,
    "missing": Missing,
    "by_degree": MissingByDegree,
    "between": MissingBetween,
    "crawl": Crawl,
    "spurious": Spurious,
    "triangles": SpuriousTriangles,
    "mixed": Mixture,
}
