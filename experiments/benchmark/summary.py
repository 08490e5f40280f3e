"""Turning timings into a table and a scaling plot."""

import pandas as pd
from matplotlib.figure import Figure

# A peer counts as equally accurate if it is no further than this below.
_ACCURACY_SLACK = 0.01
_PLOTTED = {
    "communities": (
        "joint",
        "networkit.PLP",
        "networkit.PLM",
        "igraph.leiden",
        "igraph.label_propagation",
        "infomap.Infomap",
    ),
    "links": ("resource_allocation", "stacked", "scipy.resource_allocation"),
}


def with_fastest_peer(timings: pd.DataFrame) -> pd.DataFrame:
    """Name, for each of lpcd's rows through Python, the fastest equally accurate peer, or else the most accurate."""
    timings = timings.assign(against="", speedup=float("nan"))
    done = timings[(timings.interface == "python") & timings.warm.notna()]
    for _, rows in done.groupby(["job", "case", "device"]):
        if (peers := rows[rows.peer]).empty:
            continue
        for at, ours in rows[~rows.peer].iterrows():
            enough = min(ours.accuracy, peers.accuracy.max()) - _ACCURACY_SLACK
            best = peers[~(peers.accuracy < enough)].nsmallest(1, "warm").iloc[0]
            timings.loc[at, ["against", "speedup"]] = best.tool, best.warm / ours.warm
    return timings


def table(timings: pd.DataFrame) -> str:
    rows = with_fastest_peer(timings).sort_values(["job", "edges", "case", "interface", "warm"], kind="stable")
    shown = ["case", "tool", "interface", "cold", "warm", "peak_gb", "accuracy", "against", "speedup", "note"]
    sections = [
        f"## {job}, {device}\n\n"
        + own[shown].astype(object).where(own[shown].notna(), None).to_markdown(index=False, floatfmt=".3g")
        for (job, device), own in rows.groupby(["job", "device"])
    ]
    return "\n\n".join(sections) + "\n"


def scaling(timings: pd.DataFrame) -> Figure:
    """Warm seconds against edges on the LFR graphs, with the accuracies on the largest graph that all lines reach."""
    rows = timings[timings.case.str.startswith("lfr:") & (timings.interface == "python") & timings.warm.notna()]
    figure = Figure((11, 4.4), layout="constrained")
    titles = ("Communities", "The best 10,000 non-edges")
    for axes, tools, title, score in zip(
        figure.subplots(1, 2), _PLOTTED.values(), titles, ("NMI", "precision"), strict=True
    ):
        shared = rows[rows.tool.isin(tools)].groupby("tool").edges.max().min()
        for tool in tools:
            if not (own := rows[rows.tool == tool].sort_values("edges")).empty:
                style = {"linestyle": "--", "linewidth": 1.2} if own.peer.any() else {"linewidth": 2.4}
                label = f"{tool} ({score} {own.accuracy[own.edges == shared].mean():.3f})"
                axes.loglog(own.edges, own.warm, marker="o", markersize=4, label=label, **style)
        axes.set(title=title, xlabel="Edges", ylabel="Seconds")
        axes.grid(alpha=0.25)
        if axes.lines:
            axes.legend(fontsize=8, frameon=False, title=f"Accuracy at {shared:,.0f} edges", title_fontsize=8)
    return figure
