"""Checking what users pass, before any work starts."""

import logging
from typing import Any

import torch
from torch import Tensor

from lpcd.api.registry import name_of
from lpcd.core import Graph, InputError
from lpcd.data.convert import as_graph

log = logging.getLogger(__name__)


def graph_with_edges(graph: Any, name: str = "The graph") -> Graph:
    converted = as_graph(graph)
    if not converted.num_edges:
        raise InputError(f"{name} has no edges, so there is nothing to learn from. Check the input.")
    return converted.to("cpu")


def checked_pairs(pairs: Any, graph: Graph) -> Tensor:
    expected = f"pairs must have shape (2, P) and hold positions in graph.nodes, from 0 to {graph.num_nodes - 1}"
    try:
        index = torch.as_tensor(pairs, device="cpu")
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{expected}. Look ids up with graph.nodes.get_indexer.") from None
    if index.ndim != 2 or len(index) != 2:
        raise InputError(f"{expected}; got shape {tuple(index.shape)}.")
    if index.numel() and (index.is_floating_point() or index.is_complex() or index.dtype == torch.bool):
        raise InputError(f"{expected}; got values of type {index.dtype}.")
    index = index.long()
    if len(outside := index[(index < 0) | (index >= graph.num_nodes)]):
        raise InputError(f"{expected}; got {int(outside[0])}.")
    return index


def note_ignored_weights(method: Any, graphs: list[Graph]) -> list[str]:
    if method.uses_weights or all(graph.weight is None for graph in graphs):
        return []
    log.warning(note := f"{name_of(method)} ignores edge weights.")
    return [note]
