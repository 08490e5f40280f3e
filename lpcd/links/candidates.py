"""The non-edges that are worth scoring when all of them would be too many."""

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch
from lpcd.links.indices import ResourceAllocation
from lpcd.ops.segments import expand


def candidate_pairs(graphs: GraphBatch, per_node: int, all_pairs_below: int) -> Tensor:
    """List distinct non-edges, lower index first, sorted, ``(2, P)``.

    A member with fewer nodes than ``all_pairs_below`` gives all of its non-edges. In any other, each node names its
    ``per_node`` best partners by resource allocation.
    """
    size = graphs.node_counts[graphs.member]
    small = size < all_pairs_below
    source, step = expand((size - 1 - graphs.local) * small)
    pairs = torch.stack([source, source + 1 + step])
    pairs = pairs[:, ~graphs.has_edges(pairs)]
    if max(graphs.sizes) < all_pairs_below:
        return pairs
    nearby = ResourceAllocation().product(graphs).best_per_row(per_node * ~small, skip_edges=True)
    return distinct_pairs(graphs, pairs, nearby.pairs)


def distinct_pairs(graph: Graph, *lists: Tensor) -> Tensor:
    """Merge lists of pairs: each once, lower index first, sorted."""
    source, target = torch.cat(lists, dim=1)
    keys = (source.minimum(target) * graph.num_nodes + source.maximum(target)).unique()
    return torch.stack([keys // graph.num_nodes, keys % graph.num_nodes])
