"""Figures of experiments, from plain tables and graphs. They leave pyplot's global state alone."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from lpcd.community.classic import seeded_igraph
from lpcd.core import Graph

_TWENTY: Any = colormaps["tab20"]
_COLOURS = np.array([*_TWENTY.colors[0::2], *_TWENTY.colors[1::2]])
_MARKERS = "os^Dv<>P*Xhp"


def curves(cells: pd.DataFrame, x_label: str, y_label: str, title: str) -> Figure:
    """Draw a line with error bars for each ``method``, from ``panel``, ``column``, ``mean`` and ``ci95``."""
    panels = cells["panel"].nunique()
    across = panels if panels <= 3 else 3 if panels % 3 == 0 else min(4, ceil(panels**0.5))
    figure, styles = Figure((2 + (6 if across == 1 else 4 * across), 3.4 * ceil(panels / across) + 0.8)), _styles(cells)
    for axes, rows in _panels(figure, cells, across):
        for method, line in rows.sort_values("column").groupby("method"):
            axes.errorbar(
                line["column"], line["mean"], line["ci95"], label=method, ms=4, lw=1.2, capsize=2, **styles[method]
            )
    # One very wide interval should not squash every panel.
    (low, high), means = axes.get_ylim(), cells["mean"].dropna()
    axes.set_ylim(max(low, means.min() - 0.1), min(high, means.max() + 0.1))
    figure.supxlabel(x_label, fontsize="medium")
    return _finish(figure, list(styles), y_label, title)


def bars(cells: pd.DataFrame, y_label: str, title: str) -> Figure:
    """Draw a group of bars with error bars for each ``column``, from the same table as ``curves``."""
    styles, columns = _styles(cells), pd.Index(cells["column"].unique())
    width, inches = 0.85 / len(styles), 3 + max(4, len(columns) * max(0.85, 0.14 * len(styles)))
    figure = Figure((inches, 3.2 * cells["panel"].nunique() + 0.8))
    for axes, rows in _panels(figure, cells, 1):
        for at, (method, style) in enumerate(styles.items()):
            own = rows[rows["method"] == method]
            left = columns.get_indexer(own["column"]) + (at - (len(styles) - 1) / 2) * width
            axes.bar(
                left, own["mean"], width, yerr=own["ci95"], label=method, color=style["color"], error_kw={"lw": 0.8}
            )
        axes.set_xticks(range(len(columns)), [column.replace(" ", "\n") for column in columns], fontsize="small")
    return _finish(figure, list(styles), y_label, title)


def totals(cells: pd.DataFrame, y_label: str, title: str) -> Figure:
    """Stack each method's means over the ``column`` values."""
    methods, columns = cells["method"].unique(), list(cells["column"].unique())
    figure = Figure((3 + max(4, 0.5 * len(methods)), 3.2 * cells["panel"].nunique() + 1.6))
    for axes, rows in _panels(figure, cells, 1):
        means = rows.pivot(index="method", columns="column", values="mean").reindex(methods, columns=columns).fillna(0)
        for at, column in enumerate(columns):
            below = means.iloc[:, :at].sum(axis="columns")
            axes.bar(methods, means[column], bottom=below, label=column, color=_COLOURS[at % len(_COLOURS)])
        axes.set_xticks(range(len(methods)), methods, rotation=35, ha="right")
    return _finish(figure, columns[::-1], y_label, title)


def reliability(bins: pd.DataFrame) -> Figure:
    """Draw the share of nodes placed ``right`` against their ``confidence``, with a line for each ``group``."""
    figure, groups = Figure((3.6 + 5 * bins["panel"].nunique(), 5.2)), bins["group"].unique()
    styles = _styles(pd.DataFrame({"method": groups}))
    for axes, rows in _panels(figure, bins, bins["panel"].nunique()):
        axes.plot([0, 1], [0, 1], color="black", lw=0.8, ls=":")
        for group, line in rows.groupby("group"):
            axes.plot(line["confidence"], line["right"], label=group, lw=1, ms=3.5, **styles[group])
    figure.supxlabel("Stated confidence", fontsize="medium")
    return _finish(figure, list(groups), "Share of nodes placed right", "")


def repair(
    truth: Graph, observed: Graph, repaired: Graph, labels: np.ndarray, found: np.ndarray, method: str
) -> Figure:
    """Draw a damaged graph in its true communities, beside the method's graph in the communities that it found."""
    with seeded_igraph(0):
        place = np.array(truth.unweighted().to_igraph().layout_fruchterman_reingold().coords)
    seen, new = observed.edges, repaired.remove_edges(observed.edges).edges
    before = {
        "observed": seen[:, truth.has_edges(seen)],
        "missing": truth.remove_edges(seen).edges,
        "spurious": seen[:, ~truth.has_edges(seen)],
    }
    after = {
        "kept": seen[:, repaired.has_edges(seen)],
        "removed": seen[:, ~repaired.has_edges(seen)],
        "added, not true": new[:, ~truth.has_edges(new)],
        "restored": new[:, truth.has_edges(new)],
    }
    figure = Figure((11, 5.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_graph(left, place, labels, before, "Before: the damaged copy, with its true communities")
    _draw_graph(right, place, found, after, f"After {method}, with the communities found")
    return figure


_EDGE_STYLES: dict[str, dict[str, Any]] = {
    "observed": {"color": "0.6"},
    "kept": {"color": "0.6"},
    "missing": {"color": "tab:green", "linestyle": "--"},
    "restored": {"color": "tab:green"},
    "spurious": {"color": "tab:red"},
    "removed": {"color": "black", "linestyle": ":"},
    "added, not true": {"color": "tab:red", "alpha": 0.4},
}


def _draw_graph(axes: Axes, place: np.ndarray, labels: np.ndarray, edges: Mapping[str, Any], title: str) -> None:
    scale = float(np.clip(8 / len(place) ** 0.5, 0.2, 1.3))
    for kind, pairs in edges.items():
        if count := pairs.shape[1]:
            ends: Any = place[pairs.T.numpy()]
            axes.add_collection(LineCollection(ends, lw=scale, label=f"{kind} ({count:,})", **_EDGE_STYLES[kind]))
    axes.scatter(
        place[:, 0],
        place[:, 1],
        s=90 * scale**1.5,
        c=_COLOURS[labels % len(_COLOURS)],
        ec="white",
        lw=scale / 2,
        zorder=3,
    )
    axes.set_title(title, fontsize="medium")
    axes.set_axis_off()
    legend = axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False, fontsize="small")
    for line in legend.get_lines():
        line.set_linewidth(1.5)


def _styles(cells: pd.DataFrame) -> dict[Any, dict[str, Any]]:
    return {
        method: {"color": _COLOURS[at % len(_COLOURS)], "marker": _MARKERS[at % len(_MARKERS)]}
        for at, method in enumerate(cells["method"].unique())
    }


def _panels(figure: Figure, cells: pd.DataFrame, across: int) -> Iterator[tuple[Axes, pd.DataFrame]]:
    panels = cells.groupby("panel", sort=False)
    for at, (panel, rows) in enumerate(panels, 1):
        axes = figure.add_subplot(ceil(len(panels) / across), across, at, sharey=next(iter(figure.axes), None))
        axes.set_title(panel, fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
        yield axes, rows


def _finish(figure: Figure, legend: Sequence[str], y_label: str, title: str) -> Figure:
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    shown = [label for label in legend if label in handles]
    figure.set_layout_engine("constrained")
    figure.legend(
        [handles[label] for label in shown], shown, loc="outside right center", frameon=False, fontsize="small"
    )
    figure.supylabel(y_label, fontsize="medium")
    figure.suptitle(title, fontsize="medium")
    return figure
