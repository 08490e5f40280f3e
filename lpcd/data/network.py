"""A graph with what is known of its true communities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from lpcd.core import Graph, Procedure
from lpcd.data.edges import from_edges

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Network:
    """A graph and each node's true community, ``(N,)``, which is ``UNKNOWN`` where no label exists."""

    graph: Graph
    labels: np.ndarray

    @classmethod
    def of(cls, edges: np.ndarray, labels: np.ndarray, weight: np.ndarray | None = None) -> Self:
        """Build the network on nodes 0 to N - 1 from distinct edges ``(2, E)``."""
        return cls(from_edges(pd.RangeIndex(len(labels)), edges[0], edges[1], weight), labels)

    @property
    def edges(self) -> np.ndarray:
        return self.graph.edges.numpy()

    @property
    def between(self) -> np.ndarray:
        """Which edges join two different, known communities, ``(E,)``."""
        source, target = self.labels[self.edges]
        return (source != target) & (source != UNKNOWN) & (target != UNKNOWN)

    @property
    def mixing(self) -> float:
        """The share of the edges among labelled nodes that run between communities; NaN if there is none."""
        labelled = np.count_nonzero((self.labels[self.edges] != UNKNOWN).all(axis=0))
        return np.count_nonzero(self.between) / labelled if labelled else float("nan")

    def shuffled(self, seed: int) -> "Network":
        """Renumber the nodes at random, since the ids in benchmark files often follow the communities."""
        order = self.graph.canonical_order.numpy()[np.random.default_rng(seed).permutation(len(self.labels))]
        graph = self.graph.subgraph(torch.from_numpy(order))
        renamed = Graph(nodes=pd.RangeIndex(len(order)), rowptr=graph.rowptr, col=graph.col, weight=graph.weight)
        return Network(renamed, self.labels[order])


@dataclass(frozen=True, kw_only=True)
class Source(Procedure):
    """Where networks come from. A generator draws a new one for each seed, and a dataset always gives the same."""

    def __call__(self, seed: int = 0) -> Network:
        raise NotImplementedError
