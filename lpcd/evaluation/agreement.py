"""Several methods on one graph: whether they agree, withstand the loss of more edges, and match known labels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from lpcd import metrics
from lpcd.api.detection import detect, detect_many
from lpcd.api.devices import resolve_device
from lpcd.api.inputs import graph_with_edges
from lpcd.api.names import DEFAULT_DEVICE, DEFAULT_SEED
from lpcd.api.registry import Method, make_detector, name_of
from lpcd.core import Graph, GraphBatch, InputError
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, OpenShare, checked
from lpcd.data.network import UNKNOWN
from lpcd.evaluation.defaults import DEFAULT_COMPARED, DEFAULT_COPIES, DEFAULT_HIDDEN
from lpcd.evaluation.holdout import damaged_copies, numbered

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Three tables. Every score is taken on the nodes that have an edge.

    Attributes:
        summary: A row per method: communities, modularity, stability and, given labels, ami, nmi and ari. Stability
            is the mean AMI between its partition and those that it finds after losing more edges.
        agreement: The AMI between each two methods' partitions.
        communities: Each node's community under each method.
    """

    summary: pd.DataFrame
    agreement: pd.DataFrame
    communities: pd.DataFrame


def compare_methods(
    graph: Any,
    methods: Sequence[Method] = DEFAULT_COMPARED,
    labels: ArrayLike | None = None,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    *,
    hidden: float = DEFAULT_HIDDEN,
    copies: int = DEFAULT_COPIES,
) -> Comparison:
    """Run each method on the graph, and on ``copies`` of it that each lack the share ``hidden`` of the edges.

    A method that refuses the graph is left out, with a warning.

    Args:
        labels: Known communities as integers in the order of ``graph.nodes``, with -1 for none. No method sees them.
    """
    resolve_device(device)
    graph = graph_with_edges(graph)
    detectors = {name_of(detector): detector for detector in map(make_detector, methods)}
    if not methods or len(detectors) < len(methods):
        raise InputError("Name each method to compare once.")
    truth = None if labels is None else _checked_truth(labels, graph)
    whole = numbered(graph)
    damaged = list(damaged_copies(whole, checked("hidden", hidden, OpenShare), checked("copies", copies, Count), seed))
    if not damaged[0].num_edges:
        raise InputError(f"Hiding a share of {hidden:g} leaves no edge. Lower it.")

    rows, found, connected = {}, {}, whole.degree.numpy() > 0
    for name, detector in track(detectors.items(), "Comparing"):
        try:
            result = detect(whole, detector, seed=seed, device=device)
            again = detect_many(damaged, detector, seed=seed, device=device)
        except InputError as error:
            log.warning(f"Left out {name}: {error}")
            continue
        found[name] = own = result.labels.numpy()
        kept = [(copy.labels.numpy(), copy.graph.degree.numpy() > 0) for copy in again]
        rows[name] = {
            "communities": result.n_communities,
            "modularity": float(metrics.modularity(GraphBatch.of([whole]), result.labels)),
            "stability": np.mean([metrics.ami(own[nodes], other[nodes]) for other, nodes in kept]),
        }
        if truth is not None:
            scored = connected & (truth != UNKNOWN)
            scores = {"ami": metrics.ami, "nmi": metrics.nmi, "ari": metrics.ari}
            rows[name] |= {key: score(truth[scored], own[scored]) for key, score in scores.items()}
    if not rows:
        raise InputError("None of the methods takes this graph with these settings. Choose others.")

    agreement = pd.DataFrame(1.0, index=pd.Index(list(rows), name="method"), columns=list(rows))
    for one, other in combinations(rows, 2):
        agreement.loc[one, other] = agreement.loc[other, one] = metrics.ami(
            found[one][connected], found[other][connected]
        )
    place = graph.canonical_order.argsort().numpy()
    return Comparison(
        summary=pd.DataFrame.from_dict(rows, orient="index").rename_axis("method"),
        agreement=agreement,
        communities=pd.DataFrame(
            {"node": graph.nodes, **{f"community_{name}": own[place] for name, own in found.items()}}
        ),
    )


def _checked_truth(labels: ArrayLike, graph: Graph) -> np.ndarray:
    """Return the labels in canonical order."""
    truth = np.asarray(labels)
    if truth.shape != (graph.num_nodes,) or truth.dtype.kind not in "iu":
        raise InputError(f"labels must be {graph.num_nodes} integers, one for each node, with -1 where none is known.")
    if (truth[graph.degree.numpy() > 0] == UNKNOWN).all():
        raise InputError("No node that has an edge has a label. Check the labels.")
    return truth[graph.canonical_order.numpy()]
