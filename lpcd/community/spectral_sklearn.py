"""Scikit-learn's spectral clustering, which the LPGSE paper's baseline behaves like."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import SpectralClustering

from lpcd.community.count import PerGraphWithCount
from lpcd.core import Graph
from lpcd.core.limits import refuse_above
from lpcd.ops.random import derive

# Its shift-invert solver factorises the Laplacian, which fills in towards N².
MAX_NODES = 30_000


@dataclass(frozen=True, kw_only=True)
class SklearnSpectral(PerGraphWithCount):
    """``SpectralClustering`` with the adjacency as a precomputed affinity. Stray components use up its clusters."""

    uses_weights: ClassVar[bool] = True

    def clusters(self, graph: Graph, count: int, seed: int) -> np.ndarray:
        refuse_above(graph.num_nodes, MAX_NODES, "nodes", "spectral_sklearn", instead="regularized_spectral")
        if count in (1, graph.num_nodes):
            return np.arange(graph.num_nodes) % count
        adjacency = graph.to_scipy()
        adjacency.indices, adjacency.indptr = sp.safely_cast_index_arrays(adjacency)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A damaged graph is rarely connected.
            return SpectralClustering(count, affinity="precomputed", random_state=derive(seed)).fit_predict(adjacency)
