"""Estimating the number of communities, for the methods that must be told it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lpcd.core import Detector, GraphBatch, Partition, Procedure
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.procedure import Count
from lpcd.ops.components import canonical_labels, split_by_component
from lpcd.ops.eigen import top_eigenpairs
from lpcd.ops.segments import segment_sum

_FIRST_GUESS = 16
MAX_ESTIMATE = 512
MAX_EMBEDDING_CELLS = 10**8


def bethe_hessian_count(graphs: GraphBatch, seed: int) -> Tensor:
    """Count each member's negative eigenvalues of the Bethe Hessian (Saade, Krzakala and Zdeborová, 2014), ``(B,)``.

    H = (r² - 1) I + D - r A, with r = sqrt(Σd² / Σd - 1). By Sylvester's law of inertia, that is the number of
    eigenvalues above 1 / r of the adjacency normalised by D + (r² - 1) I. Counts lie from 1 to ``MAX_ESTIMATE``.
    """
    degree = graphs.degree.double()
    excess = segment_sum(degree.square(), graphs.ptr) / segment_sum(degree, graphs.ptr).clamp(min=1) - 1
    r = excess.clamp(min=1).sqrt()
    scale = (degree + r[graphs.member].square() - 1).rsqrt()
    values = scale[graphs.row] * scale[graphs.col]
    limit, sought = min(max(graphs.sizes), MAX_ESTIMATE), _FIRST_GUESS
    while True:
        sought = min(sought, limit)
        counts = (top_eigenpairs(graphs, values, sought, seed)[0] * r[:, None] > 1 + 1e-6).sum(1)
        if sought == limit or (counts < sought).all():
            return counts.clamp(min=1)
        sought *= 2


def told_count(detector: Detector, count: int | None) -> Detector:
    """Hand a count on to an inner detector, if there is one to give and it can take it."""
    return detector.with_count(count) if count and isinstance(detector, Procedure) else detector


def detect_with_count(
    detect: Callable[[GraphBatch, int, int], Partition], graphs: GraphBatch, count: int | None, seed: int
) -> Partition:
    """Run ``detect(graphs, count, seed)``, estimating a missing count; members of equal estimate stay one batch.

    With no count to honour, nothing is gained by joining separate components, so those are split.
    """
    if count is not None:
        return detect(graphs, count, seed)
    counts = bethe_hessian_count(graphs, seed).tolist()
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


def refuse_wide_embedding(graphs: GraphBatch, count: int, method: str) -> None:
    """Eigenvectors and k-means both hold a number per node and community."""
    refuse_above(max(graphs.sizes) * count, MAX_EMBEDDING_CELLS, "nodes × communities", method)


@dataclass(frozen=True, kw_only=True)
class PerGraphWithCount(Procedure):
    """A detector that needs a count and works on one graph at a time: subclasses write ``clusters``."""

    n_communities: Count | None = None

    on_host: ClassVar[bool] = True

    def clusters(self, graph: GraphBatch, count: int, seed: int) -> np.ndarray:
        raise NotImplementedError

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        return detect_with_count(self._each, graphs, self.n_communities, seed)

    def _each(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        labels = np.concatenate([self.clusters(graph, count, seed) for graph in track(graphs, type(self).__name__)])
        return Partition(labels=canonical_labels(graphs, torch.as_tensor(labels, device=graphs.device).long()))
