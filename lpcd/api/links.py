"""Scoring given pairs, and ranking the likeliest missing edges."""

from typing import Any

import pandas as pd
import torch
from torch import Tensor

from lpcd.api.devices import device_for
from lpcd.api.inputs import checked_pairs, graph_with_edges, note_ignored_weights
from lpcd.api.names import DEFAULT_DEVICE, DEFAULT_SCORER, DEFAULT_SEED, DEFAULT_TOP
from lpcd.api.registry import Method, make_scorer
from lpcd.core import Graph, GraphBatch
from lpcd.core.procedure import Count, Seed, checked


@torch.inference_mode(False)
def score_links(
    graph: Any,
    pairs: Any,
    method: Method = DEFAULT_SCORER,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    **options: Any,
) -> Tensor:
    """Score node pairs; higher means likelier to be an edge. The order of a pair's ends does not matter.

    Args:
        graph: A ``Graph``, or anything that ``as_graph`` converts.
        pairs: Positions in ``graph.nodes``, ``(2, P)``.
        method: A scorer's name, or your own function of one ``Graph`` and pairs.

    Returns:
        Scores on the CPU, ``(P,)``.
    """
    scorer, seed = make_scorer(method, **options), checked("seed", seed, Seed)
    graph = graph_with_edges(graph)
    target = device_for(scorer, [graph], device)
    ends = graph.canonical_order.argsort()[checked_pairs(pairs, graph)]
    if not ends.numel():
        return torch.zeros(0, device="cpu")
    ordered = torch.stack([ends.amin(0), ends.amax(0)])
    return scorer(_canonical(graph, scorer).to(target), ordered.to(target), seed).cpu()


@torch.inference_mode(False)
def predict_links(
    graph: Any,
    top: int = DEFAULT_TOP,
    method: Method = DEFAULT_SCORER,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    **options: Any,
) -> pd.DataFrame:
    """Rank up to ``top`` non-edges, best first: source, target and score, under the user's ids."""
    from lpcd.links.ranking import best_non_edges

    scorer, seed = make_scorer(method, **options), checked("seed", seed, Seed)
    top = checked("top", top, Count)
    batch = _canonical(graph_with_edges(graph), scorer)
    pairs, scores = best_non_edges(batch.to(device_for(scorer, [batch], device)), scorer, top, seed)
    return batch.pair_frame(pairs, score=scores)


def _canonical(graph: Graph, scorer: Any) -> GraphBatch:
    if note_ignored_weights(scorer, [graph]):
        graph = graph.unweighted()
    return GraphBatch.of([graph.subgraph(graph.canonical_order)])
