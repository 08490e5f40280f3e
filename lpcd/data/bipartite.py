"""Recognising bipartite graphs, which the models do not suit."""

import pandas as pd
import torch

from lpcd.core import Graph
from lpcd.ops.components import connected_components

BIPARTITE = (
    "This graph is bipartite: its edges run only between two sides. The models expect ties within groups, so they do "
    "not suit it. Project it onto one side first."
)


def is_bipartite(graph: Graph) -> bool:
    # Most graphs show an odd cycle among their few busiest nodes, which saves a search of the whole.
    busiest = graph.degree.topk(min(graph.num_nodes, 2000)).indices.sort().values
    return _two_colourable(graph.subgraph(busiest)) and _two_colourable(graph)


def _two_colourable(graph: Graph) -> bool:
    """In the double cover, where each edge joins two copies of the nodes, only an odd cycle links a node's copies."""
    size = graph.num_nodes
    rowptr = torch.cat([graph.rowptr, graph.rowptr[1:] + len(graph.col)])
    cover = Graph(nodes=pd.RangeIndex(2 * size), rowptr=rowptr, col=torch.cat([graph.col + size, graph.col]))
    component = connected_components(cover)
    return bool((component[:size] != component[size:]).all())
