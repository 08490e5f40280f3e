"""Recognising bipartite graphs, which the models do not suit."""

import pandas as pd
import torch

from lpcd.core import Graph
from lpcd.ops.components import connected_components
from lpcd.ops.segments import expand

BIPARTITE = (
    "This graph is bipartite: its edges run only between two sides. The models expect ties within groups, so they do "
    "not suit it. Project it onto one side first."
)
_LEVELS, _WIDTH = 12, 500


def is_bipartite(graph: Graph) -> bool:
    return not _odd_cycle_near_hub(graph) and _two_colourable(graph)


def _odd_cycle_near_hub(graph: Graph) -> bool:
    """Most graphs soon show an edge within one level of a breadth-first search, which saves searching the whole."""
    level, frontier = torch.full_like(graph.degree, -1), graph.degree.argmax()[None]
    for depth in range(_LEVELS):
        level[frontier] = depth
        frontier = frontier[:_WIDTH]
        owner, step = expand(graph.degree[frontier])
        reached = graph.col[graph.rowptr[frontier][owner] + step]
        # Two walks of one length from the hub, and an edge between their ends, close an odd walk.
        if (level[reached] == depth).any():
            return True
        frontier = reached[level[reached] < 0].unique()
    return False


def _two_colourable(graph: Graph) -> bool:
    """In the double cover, where each edge joins two copies of the nodes, only an odd cycle links a node's copies."""
    size = graph.num_nodes
    rowptr = torch.cat([graph.rowptr, graph.rowptr[1:] + len(graph.col)])
    cover = Graph(nodes=pd.RangeIndex(2 * size), rowptr=rowptr, col=torch.cat([graph.col + size, graph.col]))
    component = connected_components(cover)
    return bool((component[:size] != component[size:]).all())
