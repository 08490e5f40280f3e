"""Finding communities in one graph or many."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, cast

import torch

from lpcd.api.devices import device_for
from lpcd.api.inputs import graph_with_edges, note_ignored_weights
from lpcd.api.names import DEFAULT_DETECTOR, DEFAULT_DEVICE, DEFAULT_SEED
from lpcd.api.registry import Method, make_detector, name_of
from lpcd.api.result import Result, split_partition
from lpcd.core import Detector, Graph, GraphBatch, InputError, Procedure
from lpcd.core.procedure import Count, Seed, checked

# Dense stages pad members to the largest size; this bounds a batch's padded N × N cells.
_BATCH_CELLS = 2**26

log = logging.getLogger(__name__)


def detect(
    graph: Any,
    method: Method = DEFAULT_DETECTOR,
    n_communities: int | None = None,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    **options: Any,
) -> Result:
    """Find the communities of a graph whose edges may be missing or spurious.

    Args:
        graph: A ``Graph``, or anything that ``as_graph`` converts.
        method: A method's name, or your own function of one ``Graph``.
        n_communities: How many to find among the nodes that have an edge; None lets the method decide.
        seed: The source of all randomness.
        device: "auto", "cpu", "cuda" or "cuda:N".
        options: The method's own settings.

    Raises:
        InputError: If the graph or a setting cannot be used.
    """
    return detect_many([graph], method, n_communities, seed, device, **options)[0]


@torch.inference_mode(False)
def detect_many(
    graphs: Iterable[Any],
    method: Method = DEFAULT_DETECTOR,
    n_communities: int | Iterable[int | None] | None = None,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    **options: Any,
) -> list[Result]:
    """Run ``detect`` on many graphs as one batch. Their sizes may differ, and ``n_communities`` may list a count each.

    Members share no information: each gets the result that it would get alone, up to rounding.
    """
    detector = cast(Procedure, make_detector(method, **options))
    seed = checked("seed", seed, Seed)
    inputs = _checked_graphs(graphs)
    counts = _checked_counts(
        getattr(detector, "n_communities", None) if n_communities is None else n_communities, inputs
    )
    notes = note_ignored_weights(detector, inputs)
    if any(counts) and not detector.takes_count:
        notes.append(f"{name_of(detector)} finds the number of communities itself, so n_communities was ignored.")
        log.warning(notes[-1])
        counts = [None] * len(inputs)

    # Methods see only the nodes that have an edge, in the canonical order.
    orders = [graph.canonical_order[graph.degree[graph.canonical_order] > 0] for graph in inputs]
    seen = [graph.subgraph(order) for graph, order in zip(inputs, orders, strict=True)]
    results: dict[int, Result] = {}
    batches = list(_batches(seen, counts))
    targets = [device_for(detector, [seen[at] for at in members], device) for members in batches]
    for members, target in zip(batches, targets, strict=True):
        configured = detector.with_count(counts[members[0]])
        batch = GraphBatch.of([seen[at] if detector.uses_weights else seen[at].unweighted() for at in members])
        partition = cast(Detector, configured)(batch.to(target), seed)
        for at, own in zip(members, split_partition(partition, batch.sizes), strict=True):
            results[at] = Result.of(inputs[at], seen[at], orders[at], own, configured, seed, notes)
    return [results[at] for at in range(len(inputs))]


def _checked_graphs(graphs: Iterable[Any]) -> list[Graph]:
    if not isinstance(graphs, list | tuple | Iterator | GraphBatch):
        raise InputError(f"detect_many takes a list of graphs, not a {type(graphs).__name__}. For one, use detect.")
    listed = list(graphs)
    return [graph_with_edges(g, f"Graph {at}" if len(listed) > 1 else "The graph") for at, g in enumerate(listed)]


def _checked_counts(requested: Any, graphs: list[Graph]) -> list[int | None]:
    listed = isinstance(requested, Iterable) and not isinstance(requested, str) and getattr(requested, "ndim", 1) > 0
    counts = [checked("n_communities", count, Count | None) for count in (requested if listed else [requested])]
    counts = counts if listed else counts * len(graphs)
    if len(counts) != len(graphs):
        raise InputError(f"n_communities lists {len(counts)} counts for {len(graphs)} graphs. Give one, or one each.")
    for count, graph in zip(counts, graphs, strict=True):
        if count and count > (connected := int((graph.degree > 0).sum())):
            raise InputError(f"n_communities={count} is more than the {connected} nodes that have an edge. Lower it.")
    return counts


def _batches(graphs: list[Graph], counts: list[int | None]) -> Iterator[list[int]]:
    """Group graphs that want the same count, splitting a group only where padding would take too much memory."""
    groups = defaultdict(list)
    for at in sorted(range(len(graphs)), key=lambda at: -graphs[at].num_nodes):
        groups[counts[at]].append(at)
    for waiting in groups.values():
        while waiting:
            room = max(1, _BATCH_CELLS // graphs[waiting[0]].num_nodes ** 2)
            yield sorted(waiting[:room])
            waiting = waiting[room:]
