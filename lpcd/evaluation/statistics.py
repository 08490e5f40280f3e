"""Means, confidence intervals and paired tests over a table of results, and how well confidence is calibrated."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from lpcd import metrics

LEVEL = 0.05
ORACLE = "_oracle"
_BINS = 10


def condition_columns(table: pd.DataFrame) -> list[str]:
    """In results and summaries alike, the columns before ``method`` say which graphs a row is about."""
    return list(table.columns[: table.columns.get_loc("method")])


def describe(settings: dict[str, Any]) -> str:
    """Write settings briefly: names as they are, the rest as name=value, and nothing for one that does not apply."""
    texts = {name: f"{value:g}" if isinstance(value, float) else value for name, value in settings.items()}
    return " ".join(
        f"{text}" if name in ("dataset", "method") else f"{name}={text}"
        for name, text in texts.items()
        if not pd.isna(settings[name])
    )


def with_labels(results: pd.DataFrame) -> pd.DataFrame:
    """Fold the settings between ``method`` and ``instance`` into the method's name."""
    columns = list(results.loc[:, "method":"instance"].columns[:-1])
    labels = [describe(row) for row in results[columns].to_dict("records")]
    return results.drop(columns=columns[1:]).assign(method=labels)


def summarize(results: pd.DataFrame, scores: Sequence[str]) -> pd.DataFrame:
    """Give a row per condition, method and score.

    Returns:
        The mean, standard deviation and half-width ``ci95`` of Student's interval over the finished copies; whether
        the method is the ``best``; and the Holm-adjusted ``p_value`` of a paired t-test against that one.
    """
    columns = condition_columns(results)
    rows = [
        dict(zip(columns, condition, strict=True)) | row
        for condition, group in with_labels(results).groupby(columns, sort=False, dropna=False)
        for row in _compare(group, scores)
    ]
    return pd.DataFrame(rows)


def _compare(group: pd.DataFrame, scores: Sequence[str]) -> Iterator[dict[str, Any]]:
    facts = group.groupby("method", sort=False).agg(
        copies=("instance", "size"), seconds=("seconds", "mean"), told_count=("told_count", "first")
    )
    for score in scores:
        values = group.pivot(index="instance", columns="method", values=score)[facts.index].astype(float)
        finished, means, spread = values.count(), values.mean(), values.std()
        # Neither an oracle nor a method that skipped the hard copies can be the best.
        fair = finished[(finished > 0) & ~finished.index.str.contains(ORACLE)]
        best = means[fair.index[fair == fair.max()]].idxmax() if len(fair) else None
        p_values = holm({method: paired_p(values[method], values[best]) for method in fair.index if method != best})
        half_width = stats.t.ppf(1 - LEVEL / 2, finished - 1) * spread / np.sqrt(finished)
        for method, fact in facts.to_dict("index").items():
            yield {
                "method": method,
                "score": score,
                "mean": means[method],
                "sd": spread[method],
                "ci95": half_width[method],
                "best": method == best,
                "p_value": p_values.get(method, np.nan),
                "finished": finished[method],
            } | fact


def paired_p(first: pd.Series, second: pd.Series) -> float:
    """The two-sided p-value of a paired t-test on the copies that both finished."""
    gaps = (first - second).dropna().round(12)
    if len(gaps) < 2:
        return np.nan
    if gaps.nunique() == 1:
        return float(gaps.iloc[0] == 0)
    return float(2 * stats.t.sf(abs(gaps.mean() / gaps.sem()), len(gaps) - 1))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Adjust p-values for being many, by Holm's method."""
    ordered = pd.Series(p_values, dtype=float).dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).to_dict()


def reliability(confidence: np.ndarray, right: np.ndarray) -> pd.DataFrame:
    """Group nodes by tenths of confidence: their number, mean confidence and share placed right."""
    nodes = pd.DataFrame({"confidence": confidence.astype(float), "right": right})
    bins = nodes.groupby(np.minimum((confidence * _BINS).astype(int), _BINS - 1))
    return bins.mean().assign(nodes=bins.size())


def calibration(confidence: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """Give the expected calibration error, and the AUC of confidence as a sign of being right."""
    bins = reliability(confidence, right)
    return {
        "mean confidence": confidence.mean(),
        "placed right": right.mean(),
        "calibration error": np.average((bins["confidence"] - bins["right"]).abs(), weights=bins["nodes"]),
        "AUC": metrics.auc(right, confidence) if 0 < right.mean() < 1 else np.nan,
    }
