"""The tables and figures in a run's folder."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from lpcd.evaluation import statistics
from lpcd.evaluation.communities import matched
from lpcd.evaluation.experiment import Finished
from lpcd.evaluation.layout import MEAN, Layout
from lpcd.evaluation.statistics import ORACLE, describe
from lpcd.evaluation.tables import LATEX, MARKDOWN, TERMINAL, Table, score_tables
from lpcd.report import figures

# A bin of fewer nodes is mostly noise in the picture. It still counts in the table.
_FEWEST_NODES_DRAWN = 30


class Extras:
    """Gathers from finished batches what the rows do not hold: each node's confidence, and one copy to draw."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[str, str], list[torch.Tensor]] = defaultdict(list)
        self._drawn: Finished | None = None

    def add(self, finished: Finished) -> None:
        method = describe({"method": finished.contender.name} | finished.contender.grid)
        for outcome in finished.outcomes:
            if "confidence" in outcome:
                nodes = torch.stack([outcome["confidence"].float(), outcome["right"].float()])
                self._nodes[method, describe(finished.batch.condition.columns)].append(nodes)
        first, drawn = finished.outcomes[0], self._drawn
        if "labels" in first and (drawn is None or ("repaired" in first and "repaired" not in drawn.outcomes[0])):
            self._drawn = finished

    def calibration(self) -> pd.DataFrame:
        """Give a row per method and condition, each over the nodes of all its copies."""
        rows = [
            {"method": method, "condition": condition} | statistics.calibration(*nodes)
            for method, condition, nodes in self._pooled()
        ]
        return pd.DataFrame(rows)

    def figures(self) -> Iterator[tuple[str, Figure]]:
        if self._drawn:
            copy, outcome = self._drawn.batch.members[0], self._drawn.outcomes[0]
            truth, observed = copy.truth, copy.observed
            repaired = observed.with_edges(outcome.get("repaired", observed.edges))
            found = matched(truth.labels, outcome["labels"].numpy())
            yield (
                "repair",
                figures.repair(truth.graph, observed, repaired, truth.labels, found, self._drawn.contender.name),
            )
        if self._nodes:
            bins = pd.concat(
                statistics.reliability(*nodes).assign(panel=method, group=condition)
                for method, condition, nodes in self._pooled()
            )
            if len(drawn := bins[bins["nodes"] >= _FEWEST_NODES_DRAWN]):
                yield "reliability", figures.reliability(drawn)

    def _pooled(self) -> Iterator[tuple[str, str, np.ndarray]]:
        for (method, condition), parts in self._nodes.items():
            yield method, condition, torch.cat(parts, dim=1).numpy()


def write_outputs(folder: Path, layout: Layout, titles: Mapping[str, str], extras: Extras) -> str:
    """Write the tables and figures of the scores in ``titles``, and return the first score's tables as plain text."""
    tables = list(score_tables(layout, titles))
    shown = tables[: layout.cells["panel"].nunique()]
    if len(calibration := extras.calibration()):
        calibration.to_csv(folder / "calibration.csv", index=False)
        tables += calibration_tables(calibration)
    (folder / "tables.md").write_text(MARKDOWN.render(tables), encoding="utf-8")
    (folder / "tables.tex").write_text(LATEX.render(tables), encoding="utf-8")
    for name, figure in (*score_figures(layout, titles), *extras.figures()):
        figure.savefig(folder / f"{name}.png", dpi=130)
    # Written last, so that it marks a finished run.
    layout.summary.to_csv(folder / "summary.csv", index=False)
    return TERMINAL.render(shown)


def calibration_tables(calibration: pd.DataFrame) -> Iterator[Table]:
    for method, rows in calibration.groupby("method", sort=False):
        body = rows.drop(columns="method").set_index("condition")
        if len(body) > 1:
            body.loc[MEAN] = body.mean()
        yield Table(f"Confidence of {method}", body.map(lambda value: "n/a" if pd.isna(value) else f"{value:.3f}"))


def score_figures(layout: Layout, titles: Mapping[str, str]) -> Iterator[tuple[str, Figure]]:
    for score, title in titles.items():
        cells = layout.cells[layout.cells["score"] == score]
        if layout.axis:
            yield score, figures.curves(_oracles_apart(cells), layout.axis, title, layout.shared)
            continue
        yield score, figures.bars(cells, title, layout.shared)
        if cells["column"].nunique() > 1:
            yield f"{score}_total", figures.totals(cells[cells["column"] != MEAN], f"Sum of {title}", layout.shared)


def _oracles_apart(cells: pd.DataFrame) -> pd.DataFrame:
    """Draw methods that use the true labels in panels of their own, in place of their honest twins."""
    methods: Sequence[str] = cells["method"].unique()
    if not (oracles := [method for method in methods if ORACLE in method]):
        return cells
    twins = [method.replace(ORACLE, "") for method in oracles]
    parts = {"chosen without labels": oracles, "oracles: chosen by the true labels": twins}
    return pd.concat(
        cells[~cells["method"].isin(absent)].assign(
            panel=lambda rows, note=note: (rows["panel"] + " " + note).str.strip()
        )
        for note, absent in parts.items()
    )
