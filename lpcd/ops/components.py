"""Connected components, and numbering labels within the members of a batch."""

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch
from lpcd.ops.segments import expand


def connected_components(graph: Graph) -> Tensor:
    """Number the components from 0 in the order of their lowest node, ``(N,)``.

    Two arcs of each node join most of a giant component, whose other arcs then need no look (Sutton et al., Afforest).
    """
    nodes, linked = torch.arange(graph.num_nodes, device=graph.device), graph.degree.nonzero().squeeze(1)
    if not len(linked):
        return nodes
    outermost = torch.cat([graph.rowptr[linked], graph.rowptr[linked + 1] - 1])
    root = _joined(nodes.clone(), linked.repeat(2), graph.col[outermost])
    rest = (root != torch.bincount(root).argmax()).nonzero().squeeze(1)
    at, step = expand(graph.degree[rest])
    root = _joined(root, rest[at], graph.col[graph.rowptr[rest][at] + step])
    return (root == nodes).cumsum(0)[root] - 1


def _joined(root: Tensor, source: Tensor, target: Tensor) -> Tensor:
    """Hook roots onto their lowest neighbouring root and shorten the paths, which takes O(log N) rounds."""
    while True:
        source, target = root.index_select(0, source), root.index_select(0, target)
        if not len(apart := (source != target).nonzero().squeeze(1)):
            return root
        source, target = torch.minimum(source, target)[apart], torch.maximum(source, target)[apart]
        root.scatter_reduce_(0, target, source, "amin")
        while not torch.equal(grandparent := root.index_select(0, root), root):
            root = grandparent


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
