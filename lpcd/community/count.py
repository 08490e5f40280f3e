"""The number of communities: estimating it for the methods that must be told it, and how many they can afford."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import torch
from torch import Tensor

from lpcd.core import Detector, GraphBatch, InputError, Partition, Procedure
from lpcd.ops.components import connected_components, split_by_component
from lpcd.ops.eigen import top_eigenpairs
from lpcd.ops.segments import group_sum, segment_sum

_FIRST_GUESS = 16
MAX_ESTIMATE = 512
_MAX_EMBEDDING_CELLS = 10**8
_MAX_EIGEN_WORK = 10**11


def most_communities(nodes: int, eigensolves: int = 1) -> int:
    """The largest affordable count: k-means takes memory as nodes × count, and an eigensolve time as nodes × count²."""
    most = _MAX_EMBEDDING_CELLS // nodes
    return min(most, isqrt(_MAX_EIGEN_WORK // (eigensolves * nodes))) if eigensolves else most


def bethe_hessian_count(graphs: GraphBatch, seed: int, limit: int = MAX_ESTIMATE) -> Tensor:
    """Count each member's negative eigenvalues of the Bethe Hessian (Saade, Krzakala and Zdeborová, 2014), ``(B,)``.

    H = (r² - 1) I + D - r A, with r = sqrt(Σd² / Σd - 1). By Sylvester's law of inertia, that is the number of
    eigenvalues above 1 / r of the adjacency normalised by D + (r² - 1) I. Counts lie from 1 to ``limit``.
    """
    degree = graphs.degree.double()
    excess = segment_sum(degree.square(), graphs.ptr) / segment_sum(degree, graphs.ptr).clamp(min=1) - 1
    r = excess.clamp(min=1).sqrt()
    if min(graphs.sizes) > limit and (at_least := _dense_components(graphs, r)).min() >= limit:
        return at_least.clamp(max=limit)
    scale = (degree + r[graphs.member].square() - 1).rsqrt()
    # At r = 1, H is the Laplacian: it has no negative eigenvalue, but each component has a zero for rounding to tip.
    values, level = scale[graphs.row] * scale[graphs.col], ((1 + 1e-6) / r).masked_fill(r == 1, torch.inf)
    limit, sought = min(max(graphs.sizes), limit), _FIRST_GUESS
    while True:
        sought = min(sought, limit)
        counts = (top_eigenpairs(graphs, values, sought, seed, level)[0] > level[:, None]).sum(1)
        if sought == limit or (counts < sought).all():
            return counts.clamp(min=1)
        sought *= 2


def _dense_components(graphs: GraphBatch, r: Tensor) -> Tensor:
    """Count each member's components of mean degree above r + 1. There 1ᵀH1 < 0, so each has a negative eigenvalue."""
    component, own_r = connected_components(graphs), r[graphs.member]
    dense = group_sum((own_r - 1) * (graphs.degree - own_r - 1), component, 0) > 1e-6
    member = torch.zeros_like(dense, dtype=torch.int64).scatter_(0, component, graphs.member)
    return torch.bincount(member[dense], minlength=len(graphs))


def told_count(detector: Detector, count: int | None) -> Detector:
    """Hand a count on to an inner detector, if there is one to give and it can take it."""
    return detector.with_count(count) if count and isinstance(detector, Procedure) else detector


def detect_with_count(
    detect: Callable[[GraphBatch, int, int], Partition],
    graphs: GraphBatch,
    count: int | None,
    seed: int,
    method: str,
    eigensolves: int = 1,
) -> Partition:
    """Run ``detect(graphs, count, seed)``, estimating a missing count; members of equal estimate stay one batch.

    With no count to honour, nothing is gained by joining separate components, so those are split.

    Args:
        method: The name under which a count past ``most_communities(nodes, eigensolves)`` is refused. On a GPU only
            memory sets the limit.
    """
    nodes = max(graphs.sizes)
    most = most_communities(nodes, 0 if graphs.col.is_cuda else eigensolves)
    counts = [count] if count else bethe_hessian_count(graphs, seed, min(most + 1, MAX_ESTIMATE)).tolist()
    if max(counts) > most:
        wanted = f"{count:,} were asked for" if count else "this graph seems to have more"
        raise InputError(
            f"{method} finds at most {most:,} communities among {nodes:,} nodes, and {wanted}. Use joint instead."
        )
    if count:
        return detect(graphs, count, seed)
    labels: dict[int, Tensor] = {}
    details: dict[int, Any] = {}
    for estimate in sorted(set(counts)):
        members = [at for at, own in enumerate(counts) if own == estimate]
        batch = GraphBatch.of([graphs[at] for at in members])
        found = detect(batch, estimate, seed)
        labels.update(zip(members, found.labels.split(batch.sizes), strict=True))
        details.update(zip(members, found.details or (), strict=False))
    capped = (f"The estimate of the number of communities stopped at its limit of {MAX_ESTIMATE}; joint has none.",)
    return Partition(
        labels=split_by_component(graphs, torch.cat([labels[at] for at in sorted(labels)])),
        details=[details[at] for at in sorted(details)] or None,
        notes=[capped if estimate == MAX_ESTIMATE else () for estimate in counts],
    )
