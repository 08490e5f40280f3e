"""How well a link scorer finds edges that are hidden from the user's own graph."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from lpcd import metrics
from lpcd.api.inputs import graph_with_edges
from lpcd.api.links import predict_links, score_links
from lpcd.api.names import DEFAULT_DEVICE, DEFAULT_SCORER, DEFAULT_SEED, DEFAULT_TOP
from lpcd.api.registry import Method, make_scorer
from lpcd.core import Graph, InputError
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, OpenShare, Seed, checked
from lpcd.data.damage import Missing, non_edges
from lpcd.data.network import UNKNOWN, Network
from lpcd.evaluation.defaults import DEFAULT_HIDDEN
from lpcd.ops.random import derive

# Small graphs give noisy figures and cheap runs, so they get more rounds.
_MOST_ROUNDS, _EDGES_IN_ALL_ROUNDS = 5, 100_000
_MOST_AUC_PAIRS = 10_000


@dataclass(frozen=True)
class LinkCheck:
    """Totals over rounds that each hid ``hidden`` edges and listed ``top`` pairs.

    Attributes:
        found: How many listed pairs were hidden edges.
        chance: The precision of pairs drawn at random.
        auc: How often a hidden edge outscores a random non-edge; None if that was not measured.
    """

    rounds: int
    hidden: int
    top: int
    found: int
    chance: float
    auc: float | None

    @property
    def precision(self) -> float:
        return self.found / (self.rounds * self.top)


def check_links(
    graph: Any,
    top: int = DEFAULT_TOP,
    method: Method = DEFAULT_SCORER,
    seed: int = DEFAULT_SEED,
    device: str | torch.device = DEFAULT_DEVICE,
    *,
    hidden: float = DEFAULT_HIDDEN,
    auc: bool = False,
    **options: Any,
) -> LinkCheck:
    """Hide a share of the edges at random, rank the non-edges of the rest, and count the hidden ones among the best.

    The list is never longer than the number of hidden edges. Edges that are truly missing count as wrong guesses.

    Args:
        auc: Whether to score given pairs too, which is what matters for a list of one's own candidates.
    """
    scorer, top, whole = make_scorer(method, **options), checked("top", top, Count), numbered(graph)
    count = round(checked("hidden", hidden, OpenShare) * whole.num_edges)
    if not 0 < count < whole.num_edges:
        raise InputError(f"A share of {hidden:g} of {whole.num_edges} edges is too few, or too many, to hide.")
    top, rounds = min(top, count), int(np.clip(_EDGES_IN_ALL_ROUNDS // whole.num_edges, 1, _MOST_ROUNDS))
    found, areas = 0, []
    for observed in track(damaged_copies(whole, hidden, rounds, seed), "Hiding edges", rounds):
        best = predict_links(observed, top, scorer, seed, device)
        found += int(whole.has_edges(torch.tensor(best[["source", "target"]].to_numpy(np.int64).T)).sum())
        if auc and (absent := non_edges(whole, min(count, _MOST_AUC_PAIRS), derive(seed, "absent"))).size:
            lost = whole.edges[:, ~observed.has_edges(whole.edges)][:, :: 1 + count // _MOST_AUC_PAIRS]
            pairs = whole.with_edges(torch.cat([lost, torch.from_numpy(absent)], dim=1)).edges
            areas.append(metrics.auc(whole.has_edges(pairs), score_links(observed, pairs, scorer, seed, device)))
    chance = count / (whole.num_nodes * (whole.num_nodes - 1) // 2 - whole.num_edges + count)
    return LinkCheck(rounds, count, top, found, chance, float(np.mean(areas)) if areas else None)


def numbered(graph: Any) -> Graph:
    """Number the nodes in canonical order, so that the order of a file's rows does not decide which edges are lost."""
    given = graph_with_edges(graph)
    return replace(given.subgraph(given.canonical_order), nodes=pd.RangeIndex(given.num_nodes), notes=())


def damaged_copies(graph: Graph, share: float, count: int, seed: int) -> Iterator[Graph]:
    """Yield copies that each lack another random share of the edges."""
    network, seed = Network(graph, np.full(graph.num_nodes, UNKNOWN)), checked("seed", seed, Seed)
    return (Missing(rate=share)(network, derive(seed, "hidden", copy)) for copy in range(count))
