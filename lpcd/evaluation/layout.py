"""Arranging results into the panels and columns that tables and figures share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from lpcd.evaluation.statistics import condition_columns, describe, summarize, with_labels

MEAN = "mean"


@dataclass(frozen=True, eq=False)
class Layout:
    """A summary whose rows each have a ``panel`` and, within it, a ``column``.

    Attributes:
        summary: What ``summarize`` gives.
        cells: The same by panel and column. Columns that are not along an axis have their mean as one more.
        axis: The numeric setting that the columns run along, if there is one.
        shared: The settings that all rows have in common.
    """

    summary: pd.DataFrame
    cells: pd.DataFrame
    axis: str | None
    shared: str

    @classmethod
    def of(cls, results: pd.DataFrame, scores: Sequence[str]) -> Self:
        columns = condition_columns(results)
        varying = [name for name in columns if results[name].nunique(dropna=False) > 1]
        numeric = [name for name in varying if pd.api.types.is_numeric_dtype(results[name])]
        axis = next((name for name in reversed(numeric) if results[name].notna().all()), None)
        datasets = [name for name in varying if columns.index(name) < columns.index("damage")]
        across = [axis] if axis else datasets or varying

        def titles(table: pd.DataFrame, names: list[str]) -> list[str]:
            return [describe(row) for row in table[names].to_dict("records")] if names else [""] * len(table)

        def placed(table: pd.DataFrame) -> pd.DataFrame:
            panel = titles(table, [name for name in varying if name not in across])
            place = pd.DataFrame({"panel": panel, "column": table[axis] if axis else titles(table, across)})
            return place.join(table.drop(columns=columns))

        summary = summarize(results, scores)
        cells = placed(summary)
        if across and not axis:
            means = _across_columns(placed(with_labels(results).reset_index(drop=True)), scores)
            cells = pd.concat([cells, summarize(means, scores)], ignore_index=True)
        return cls(summary, cells, axis, titles(results[:1], [name for name in columns if name not in varying])[0])


def _across_columns(results: pd.DataFrame, scores: Sequence[str]) -> pd.DataFrame:
    """Average each instance over the columns of its panel; it has finished only if it did so in all of them."""
    groups = results.groupby(["panel", "method", "instance"], sort=False)
    values, width = groups[[*scores, "seconds"]], results.groupby("panel")["column"].nunique()
    complete = values.count().eq(width, axis=0, level="panel")
    means = values.mean().where(complete).assign(told_count=groups["told_count"].first()).reset_index()
    means.insert(1, "column", MEAN)
    return means
