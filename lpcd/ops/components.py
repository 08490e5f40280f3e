"""Connected components, and numbering labels within the members of a batch."""

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch


def connected_components(graph: Graph) -> Tensor:
    """Number the components from 0 in the order of their lowest node, ``(N,)``.

    Roots hook onto their lowest neighbouring root and paths are then shortened, which takes O(log N) rounds.
    """
    root = torch.arange(graph.num_nodes, device=graph.device)
    low, high = graph.edges
    while len(low):
        root.scatter_reduce_(0, high, low, "amin")
        while not torch.equal(grandparent := root[root], root):
            root = grandparent
        low, high = root[low], root[high]
        apart = (low != high).nonzero().squeeze(1)
        low, high = torch.minimum(low, high)[apart], torch.maximum(low, high)[apart]
    return (root == torch.arange(len(root), device=root.device)).cumsum(0)[root] - 1


def compact_labels(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Renumber each member's non-negative labels as 0, 1, ... without gaps, keeping their order, ``(N,)``."""
    ranks = (graphs.member * (labels.max() + 1) + labels).unique(return_inverse=True)[1]
    first = ranks.new_zeros(len(graphs)).scatter_reduce(0, graphs.member, ranks, "amin", include_self=False)
    return ranks - first[graphs.member]


def canonical_labels(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Renumber each member's non-negative labels in the order of their first node, so equal partitions are equal."""
    groups = (graphs.member * (labels.max() + 1) + labels).unique(return_inverse=True)[1]
    first = torch.zeros_like(groups).scatter_reduce(0, groups, graphs.local, "amin", include_self=False)
    return compact_labels(graphs, first[groups])


def split_by_component(graphs: GraphBatch, labels: Tensor) -> Tensor:
    """Split every community that spans several connected components."""
    pieces = (labels * graphs.num_nodes + connected_components(graphs)).unique(return_inverse=True)[1]
    return canonical_labels(graphs, pieces)
