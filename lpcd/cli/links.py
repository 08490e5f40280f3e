"""``lpcd links``: the likeliest missing edges, or the user's candidates, and how far to believe the list."""

import logging
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
import torch

from lpcd.api.context import with_context
from lpcd.api.detection import detect
from lpcd.api.inputs import graph_with_edges
from lpcd.api.links import predict_links, score_links
from lpcd.api.names import DEFAULT_TOP
from lpcd.api.registry import make_scorer
from lpcd.cli.console import say, show, stages
from lpcd.cli.shared import check_outputs, configured, reading_options, save_csv
from lpcd.core import Graph, InputError
from lpcd.data.edges import counted
from lpcd.data.readers import read_graph, read_pairs
from lpcd.evaluation.holdout import check_links

_SHOWN_BESIDE_FILE = 15

log = logging.getLogger(__name__)


def run(flags: Namespace) -> None:
    path = flags.out and (flags.out if flags.out.suffix.lower() == ".csv" else flags.out / "links.csv").expanduser()
    check_outputs([path] if path else [], flags.force, [flags.file, flags.pairs])
    scorer = configured(make_scorer, flags.method, flags.option)

    with stages(3 + flags.check) as start:
        start("Reading")
        graph = graph_with_edges(read_graph(flags.file, **reading_options(flags)), flags.file)
        candidates = None if flags.pairs is None else _candidates(flags, graph)

        start("Ranking pairs")
        if candidates is None:
            ranked = predict_links(graph, flags.top or DEFAULT_TOP, scorer, flags.seed, flags.device)
        else:
            scores = score_links(graph, candidates, scorer, flags.seed, flags.device)
            ranked = graph.pair_frame(candidates, score=scores, observed=graph.has_edges(candidates).long())
            ranked = ranked.sort_values("score", ascending=False, kind="stable").iloc[: flags.top]

        start("Finding communities")
        ranked = with_context(ranked, detect(graph, seed=flags.seed, device=flags.device))
        if path:
            save_csv(path, ranked, flags.force)
        _show_ranking(ranked.head(_SHOWN_BESIDE_FILE) if path else ranked, flags)
        if path:
            say("", f"Saved {counted(len(ranked), 'pair')} in {path}.")

        if flags.check:
            start("Hiding edges")
            _show_check(graph, scorer, len(ranked) or 1, flags)


def _candidates(flags: Namespace, graph: Graph) -> torch.Tensor:
    pairs = read_pairs(flags.pairs, graph.nodes, encoding=flags.encoding or "utf-8")
    keep = (pairs[0] != pairs[1]) & ~pd.DataFrame(np.sort(pairs, axis=0).T).duplicated().to_numpy()
    if not keep.any():
        raise InputError(f"{flags.pairs} pairs no two different nodes. Give each row two ids.")
    if not keep.all():
        log.warning(f"Dropped {counted(int((~keep).sum()), 'candidate')} that repeated another or had equal ends.")
    return torch.from_numpy(pairs[:, keep])


def _show_ranking(ranked: pd.DataFrame, flags: Namespace) -> None:
    if ranked.empty:
        say("", f"{flags.method} finds no pair to propose.")
        return
    table = ranked.loc[:, : "observed" if flags.pairs else "score"].assign(
        communities=[f"{a}, {b}" for a, b in zip(ranked.source_community, ranked.target_community, strict=True)],
        shared=ranked.shared_neighbors,
        **{"neighbours such as": ranked.shared_examples},
    )
    show(f"{'Your pairs' if flags.pairs else 'Likely missing edges'}, best first, by {flags.method}:", table, "#.3g")


def _show_check(graph: Graph, scorer: Any, top: int, flags: Namespace) -> None:
    if not 0 < round(flags.hidden * graph.num_edges) < graph.num_edges:
        say("", "The graph has too few edges to hide some and measure the precision of this list.")
        return
    check = check_links(graph, top, scorer, flags.seed, flags.device, hidden=flags.hidden, auc=bool(flags.pairs))
    say(
        "",
        f"To test {flags.method} on this graph, {counted(check.hidden, 'edge')} ({flags.hidden:.0%}) "
        f"{'was' if check.hidden == 1 else 'were'} hidden at random, in {counted(check.rounds, 'round')}.",
        f"  - Precision of the best {check.top:,} of all pairs: {check.precision:.1%} ({check.found:,} of "
        f"{check.rounds * check.top:,} were hidden edges). By chance: {100 * check.chance:.2g}%.",
    )
    if check.auc is not None:
        say(f"  - A hidden edge outscored a random non-edge {check.auc:.1%} of the time. By chance: 50%.")
    say("  - Your list will do worse if fewer edges are really missing, or if they were not lost at random.")
