"""Turning each kind of in-memory graph into a ``Graph``.

A graph of some library can exist only once that library is loaded, so none is imported here just to test a type.
"""

import os
import sys
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from lpcd.core import Graph, InputError
from lpcd.data.edges import from_edges


def as_graph(graph: Any) -> Graph:
    """Convert a NetworkX or igraph graph, a PyG ``Data``, a sparse matrix, an edge DataFrame or a path."""
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, str | os.PathLike):
        from lpcd.data.readers import read_graph

        return read_graph(graph)
    if sp.issparse(graph):
        matrix = graph.tocoo()
        return _from_matrix(matrix.shape, matrix.coords, matrix.data)
    for module, name, convert in _CONVERTERS:
        if isinstance(graph, getattr(sys.modules.get(module), name, ())):
            return convert(graph)
    raise InputError(
        f"Cannot use a {type(graph).__name__} as a graph. Pass a NetworkX or igraph graph, a PyG Data, a SciPy or "
        "torch sparse matrix, a SparseTensor, a DataFrame of edges or the path of a file."
    )


def _host(tensor: torch.Tensor) -> np.ndarray:
    return (tensor.double() if tensor.is_floating_point() else tensor).detach().cpu().numpy()


def _from_matrix(shape: tuple[int, ...], coordinates: Any, values: np.ndarray | None) -> Graph:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"An adjacency matrix must be square, but this one has shape {tuple(shape)}.")
    source, target = coordinates
    if values is not None and not values.all():
        source, target, values = (array[values != 0] for array in (source, target, values))
    # Entries that are all 1 mark edges and carry no weights, so their repeats count once.
    weight = None if values is None or (values == 1).all() else values
    return from_edges(pd.RangeIndex(shape[0]), source, target, weight)


def _from_torch(matrix: torch.Tensor) -> Graph:
    if matrix.layout == torch.strided:
        raise InputError(
            "A dense tensor could be an adjacency matrix or an edge index. Pass matrix.to_sparse() for the first, "
            "or torch_geometric.data.Data(edge_index=..., num_nodes=...) for the second."
        )
    entries = matrix.detach().to_sparse_coo()
    return _from_matrix(entries.shape, _host(entries._indices()), _host(entries._values()))


def _from_sparse_tensor(matrix: Any) -> Graph:
    row, col, values = matrix.coo()
    return _from_matrix(matrix.sizes(), (_host(row), _host(col)), None if values is None else _host(values))


def _from_pyg(data: Any) -> Graph:
    if data.edge_index is None:
        if "adj_t" in data:
            return as_graph(data.adj_t)
        raise InputError("This PyG Data has no edges: set its edge_index or adj_t.")
    index, size = _host(data.edge_index), data.num_nodes
    if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu" or ((index < 0) | (index >= size)).any():
        raise InputError(f"edge_index must have shape (2, E) and hold integers from 0 to num_nodes - 1 = {size - 1}.")
    weight = None if data.edge_weight is None else _host(data.edge_weight).reshape(-1)
    if weight is not None and len(weight) != index.shape[1]:
        raise InputError(f"edge_weight has {len(weight)} values for {index.shape[1]} edges. Give one for each.")
    notes = [] if data.edge_attr is None else ["Ignored edge_attr: weights are read from edge_weight."]
    return from_edges(pd.RangeIndex(size), index[0], index[1], weight, notes=notes)


def _from_attributes(ids: list[Any], ends: list[tuple[int, int]], weights: list[Any], directed: bool) -> Graph:
    index = np.array(ends, dtype=np.int64).reshape(-1, 2)
    source, target = (index if directed else np.sort(index, axis=1)).T
    unweighted = sum(weight is None for weight in weights)
    weight, notes = None, []
    if unweighted < len(weights):
        weight = np.fromiter((1 if value is None else value for value in weights), dtype=object)
        notes = [f"Gave weight 1 to the {unweighted:,} of {len(weights):,} edges that had none."] if unweighted else []
    same_type = len(set(map(type, ids))) == 1
    nodes = pd.Index(ids, dtype=None if same_type else object, tupleize_cols=False)
    return from_edges(nodes, source, target, weight, notes=notes)


def _from_networkx(graph: Any) -> Graph:
    position = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data="weight"))
    ends = [(position[source], position[target]) for source, target, _ in edges]
    return _from_attributes(list(graph), ends, [weight for *_, weight in edges], graph.is_directed())


def _from_igraph(graph: Any) -> Graph:
    ids = graph.vs["name"] if graph.is_named() else list(range(graph.vcount()))
    if len(set(ids)) < len(ids):
        raise InputError("Several vertices of this igraph graph share a name. Make the names unique, or delete them.")
    weights = graph.es["weight"] if graph.is_weighted() else []
    return _from_attributes(ids, graph.get_edgelist(), weights, graph.is_directed())


def _from_frame(frame: pd.DataFrame) -> Graph:
    headers = [str(column).strip().lower() for column in frame.columns]
    weight = [headers.index("weight")] if "weight" in headers else []
    ends = [at for at in range(len(headers)) if at not in weight]
    if {"source", "target"} <= set(headers):
        ends = [headers.index("source"), headers.index("target")]
    if len(ends) != 2:
        raise InputError(
            f"Cannot tell which of the columns {list(frame.columns)} are the two ends of an edge. "
            "Name them 'source' and 'target', and any weights 'weight'."
        )
    table = frame.iloc[:, ends]
    # One array of mixed number types would round long integer ids.
    codes, ids = pd.factorize(table.to_numpy(dtype=object if table.dtypes.nunique() > 1 else None).ravel())
    if (codes < 0).any():
        raise InputError(f"Row {frame.index[codes.argmin() // 2]} has an empty end. Fill it in, or drop the row.")
    unused = [str(column) for at, column in enumerate(frame.columns) if at not in ends + weight]
    return from_edges(
        pd.Index(ids, tupleize_cols=False),
        codes[0::2],
        codes[1::2],
        frame.iloc[:, weight[0]].to_numpy() if weight else None,
        notes=[f"Ignored the columns: {', '.join(unused)}."] if unused else [],
    )


_CONVERTERS: list[tuple[str, str, Any]] = [
    ("torch", "Tensor", _from_torch),
    ("pandas", "DataFrame", _from_frame),
    ("networkx", "Graph", _from_networkx),
    ("igraph", "Graph", _from_igraph),
    ("torch_geometric.data", "Data", _from_pyg),
    ("torch_sparse", "SparseTensor", _from_sparse_tensor),
]
