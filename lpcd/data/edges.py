"""The one place where raw edges become a simple undirected graph."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from lpcd.core import Graph, InputError

log = logging.getLogger(__name__)


def from_edges(
    nodes: pd.Index,
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | None = None,
    *,
    repeats: Literal["merge", "sum"] = "merge",
    notes: Sequence[str] = (),
) -> Graph:
    """Build a graph from rows whose ends are positions in ``nodes``.

    An edge in either direction is an edge. Loops and edges of weight 0 are dropped, but their nodes stay.

    Args:
        repeats: With "merge", unweighted repeats count once, weights add within one direction, and the edge takes the
            larger direction. With "sum", all rows of a pair add up, each as 1 if there are no weights.
        notes: What the caller has already merged, dropped or ignored.
    """
    said = list(notes)
    keep = source != target
    if loops := len(keep) - np.count_nonzero(keep):
        said.append(f"Dropped {counted(loops, 'self-loop')}.")
    if weight is not None:
        weight = _checked_weights(weight, nodes, source, target)
        if zeros := np.count_nonzero(keep & (weight == 0)):
            said.append(f"Dropped {counted(zeros, 'edge')} of weight 0.")
            keep &= weight > 0
    if not keep.all():
        source, target, weight = source[keep], target[keep], None if weight is None else weight[keep]
    if repeats == "sum":
        source, target = np.minimum(source, target), np.maximum(source, target)
        weight = np.ones(len(source)) if weight is None else weight

    arcs = _directed(len(nodes), source, target, weight)
    if merged := len(source) - arcs.nnz:
        said.append(f"Merged {counted(merged, 'repeated edge')}{'' if weight is None else ', adding up the weights'}.")
    reverse = arcs.T.tocsr()
    symmetric = all(
        np.array_equal(getattr(arcs, part), getattr(reverse, part)) for part in ("indptr", "indices", "data")
    )
    adjacency = arcs if symmetric else arcs.maximum(reverse)
    # Listing every edge once, or every edge twice alike, loses nothing; anything between is a directed graph.
    if not symmetric and (mutual := arcs.nnz - adjacency.nnz // 2):
        larger = "" if (adjacency.data == 1).all() else ", each with its larger weight"
        said.append(f"Ignored direction: merged {counted(mutual, 'pair')} of opposite edges{larger}.")
    if not np.isfinite(adjacency.data).all():
        raise InputError("The weights of a repeated edge add up to infinity. Scale all weights down.")

    for note in said:
        log.warning(note)
    return Graph(
        nodes=nodes,
        rowptr=torch.from_numpy(adjacency.indptr.astype(np.int64)),
        col=torch.from_numpy(adjacency.indices.astype(np.int64)),
        weight=None if (adjacency.data == 1).all() else torch.from_numpy(adjacency.data),
        notes=tuple(said),
    )


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _checked_weights(weight: np.ndarray, nodes: pd.Index, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    if np.iscomplexobj(weight):
        raise InputError("Edge weights must be real numbers, not complex ones.")
    numbers = np.asarray(pd.to_numeric(weight, errors="coerce"), dtype=np.float64)
    if len(bad := np.flatnonzero(~np.isfinite(numbers) | (numbers < 0))):
        row = bad[0]
        raise InputError(
            f"The edge from {nodes[source[row]]} to {nodes[target[row]]} has weight {weight[row]}. "
            "Weights must be finite numbers and not negative: correct it, or leave the weights out."
        )
    return numbers


def _directed(size: int, source: np.ndarray, target: np.ndarray, weight: np.ndarray | None) -> sp.csr_array:
    values = np.ones(len(source), bool) if weight is None else weight
    arcs = sp.csr_array((values, (source, target)), shape=(size, size))
    if weight is not None and arcs.nnz < len(source):
        # A sum of three floats depends on their order, and the order of the rows must not show.
        degree = np.diff(arcs.indptr)
        crowded = np.bincount(source, minlength=size) >= degree + 2
        rows = np.flatnonzero(crowded[source])
        keys, own = source[rows].astype(np.int64) * size + target[rows], weight[rows]
        order = np.lexsort((own, keys))
        arcs.data[crowded.repeat(degree)] = np.add.reduceat(
            own[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        )
    return arcs
