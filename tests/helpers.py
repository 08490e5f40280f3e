"""Small graphs and conversions that many tests share."""

import networkx as nx
import torch

import lpcd
from lpcd.core import GraphBatch


def batch_of(*graphs):
    return GraphBatch.of([lpcd.as_graph(graph) for graph in graphs])


def dense(graph):
    return torch.from_numpy(graph.to_scipy().toarray())


def karate():
    """Zachary's club without its weights."""
    graph = nx.empty_graph(34)
    graph.add_edges_from(nx.karate_club_graph().edges)
    return graph


def planted(groups=3, size=12, inside=0.7, outside=0.03, seed=0):
    """A graph with clear communities, and their labels."""
    graph = nx.planted_partition_graph(groups, size, inside, outside, seed=seed)
    return graph, [node // size for node in graph]


ODD_GRAPHS = {
    "one edge": nx.path_graph(2),
    "path": nx.path_graph(7),
    "star": nx.star_graph(12),
    "clique": nx.complete_graph(6),
    "matching": nx.Graph([(2 * at, 2 * at + 1) for at in range(8)]),
    "many components": nx.disjoint_union_all([nx.complete_graph(size) for size in (1, 2, 3, 3, 4, 1, 5)]),
}
