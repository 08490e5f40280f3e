"""Scikit-learn's spectral clustering, which the LPGSE paper's baseline behaves like."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import SpectralClustering

from lpcd.community.count import detect_with_count
from lpcd.core import Graph, GraphBatch, Partition, Procedure
from lpcd.core.adapter import per_member
from lpcd.core.limits import refuse_above
from lpcd.core.procedure import Count
from lpcd.ops.random import derive

# Its shift-invert solver factorises the Laplacian, which fills in towards N².
MAX_NODES = 30_000


@dataclass(frozen=True, kw_only=True)
class SklearnSpectral(Procedure):
    """``SpectralClustering`` with the adjacency as a precomputed affinity. Stray components use up its clusters."""

    n_communities: Count | None = None

    uses_weights: ClassVar[bool] = True

    @property
    def on_host(self) -> bool:
        return True

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        refuse_above(max(graphs.sizes), MAX_NODES, "nodes", "spectral_sklearn", instead="regularized_spectral")
        return detect_with_count(self._cluster, graphs, self.n_communities, seed, "spectral_sklearn")

    def _cluster(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        return per_member(lambda graph: _communities(graph, count, seed), graphs, "spectral_sklearn")


def _communities(graph: Graph, count: int, seed: int) -> np.ndarray:
    if count in (1, graph.num_nodes):
        return np.arange(graph.num_nodes) % count
    adjacency = graph.to_scipy()
    adjacency.indices, adjacency.indptr = sp.safely_cast_index_arrays(adjacency)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A damaged graph is rarely connected.
        return SpectralClustering(count, affinity="precomputed", random_state=derive(seed)).fit_predict(adjacency)
