"""LPGSE's two sets of observations: the graphs K and the partitions C."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.metrics import best_partners
from lpcd.ops.knn import cosine_neighbors
from lpcd.ops.products import Product


def knn_of_adjacency(graphs: GraphBatch, k: int) -> GraphBatch:
    """Join each node to the ``k`` whose adjacency rows are most alike by cosine, without forming those rows."""
    inverse_norm = graphs.degree.clamp(min=1).double().rsqrt()
    return graphs.with_edges(Product(graphs, ends=inverse_norm).best_per_row(k, skip_edges=False).pairs)


def knn_of_features(graphs: GraphBatch, features: Tensor, k: int) -> GraphBatch:
    """Join each node to the ``k`` whose features are most alike by cosine."""
    return graphs.with_edges(cosine_neighbors(graphs, features, k))


def matched(graphs: GraphBatch, labels: Tensor, reference: Tensor) -> Tensor:
    """Rename each member's communities so that most nodes agree with ``reference`` (the Hungarian method).

    A community that finds no partner is named -1.
    """
    members = map(graphs.split_on_host, (labels, reference))
    renamed = [best_partners(own, target)[own] for own, target in zip(*members, strict=True)]
    return torch.as_tensor(np.concatenate(renamed), device=graphs.device)


def agreement(partitions: Sequence[Tensor]) -> Tensor:
    """Mark the nodes that all matched partitions put in the same community."""
    return (torch.stack(list(partitions)) == partitions[0]).all(0)
