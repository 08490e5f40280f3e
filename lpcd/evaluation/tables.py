"""Tables of results, for the terminal, Markdown and LaTeX."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from lpcd.evaluation.layout import Layout
from lpcd.evaluation.statistics import LEVEL

SECONDS = "Seconds a copy"
LEGEND = (
    "Mean ± 95% confidence interval over the copies. {best} marks the best mean, and † a method that a paired t-test "
    f"cannot tell from it (Holm-adjusted p ≥ {LEVEL}). (k/n): only k of n copies finished."
)
_LATEX = {"±": r"$\pm$", "†": r"$^\dagger$", "≥": r"$\geq$", "\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}"}


class Best(str):
    """The text of a cell that each format highlights in its own way."""


class Table(NamedTuple):
    title: str
    body: pd.DataFrame


def score_tables(layout: Layout, titles: Mapping[str, str]) -> Iterator[Table]:
    """Give a row to each method. With one condition the columns are the scores, else each score has its tables."""
    cells = layout.cells
    single = len(cells.drop_duplicates(["panel", "column"])) == 1
    cells = cells.assign(text=pd.Series([_cell(row, single) for row in cells.to_dict("records")], dtype=object))
    if single:
        seconds = cells.groupby("method", sort=False)["seconds"].first().map(_seconds)
        body = _grid(cells.assign(column=cells["score"].map(titles)), None)
        yield Table(layout.shared, body.assign(**{SECONDS: seconds}))
        return
    timed = cells[cells["score"] == next(iter(titles))]
    parts = {title: cells[cells["score"] == score] for score, title in titles.items()}
    for title, part in (parts | {SECONDS: timed.assign(text=timed["seconds"].map(_seconds))}).items():
        for panel, rows in part.groupby("panel", sort=False):
            yield Table(", ".join(filter(None, [title, layout.shared, panel])), _grid(rows, layout.axis))


def _cell(row: dict[str, Any], with_sd: bool) -> str:
    text = "n/a" if pd.isna(row["mean"]) else f"{row['mean']:.3f}"
    if pd.notna(row["sd"]):
        text += f" ± {row['ci95']:.3f}" + f" (sd {row['sd']:.3f})" * with_sd
    if row["p_value"] >= LEVEL:
        text += " †"
    if row["finished"] < row["copies"]:
        text += f" ({row['finished']}/{row['copies']})"
    return Best(text) if row["best"] else text


def _seconds(seconds: float) -> str:
    return "n/a" if pd.isna(seconds) else f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}"


def _either(texts: pd.Series) -> str:
    return " or ".join(texts.unique())


def _grid(cells: pd.DataFrame, axis: str | None) -> pd.DataFrame:
    body = cells.pivot(index="method", columns="column", values="text")
    body = body.loc[cells["method"].unique(), cells["column"].unique()].fillna("")
    if axis:
        body = body.sort_index(axis="columns").rename(columns=lambda value: f"{axis} {value:g}")
    body.insert(0, "Told the count", cells.dropna(subset="told_count").groupby("method")["told_count"].agg(_either))
    return body.dropna(axis="columns", how="all").fillna("").rename_axis("Method")


@dataclass(frozen=True)
class Format:
    """How one kind of text writes tables: tabulate's style, and templates for the best cell and for a section."""

    style: str
    best: str
    best_name: str
    section: str
    escape: Callable[[str], str] = str

    def render(self, tables: Iterable[Table]) -> str:
        return "\n\n".join([*map(self._table, tables), self.escape(LEGEND.format(best=self.best_name))]) + "\n"

    def _table(self, table: Table) -> str:
        body = table.body.reset_index()
        rows = [[self._text(cell) for cell in row] for row in body.itertuples(index=False)]
        grid = tabulate(rows, [self.escape(name) for name in body.columns], self.style, disable_numparse=True)
        return self.section.format(title=self.escape(table.title), grid=grid)

    def _text(self, cell: str) -> str:
        return self.best.format(self.escape(cell)) if isinstance(cell, Best) else self.escape(cell)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\|<*\[`]", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return re.sub(r"[±†≥\\~^&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)


TERMINAL = Format("simple", "{} *", "*", "{title}\n{grid}")
MARKDOWN = Format("pipe", "**{}**", "Bold", "### {title}\n\n{grid}", _escape_markdown)
LATEX = Format(
    "latex_raw",
    r"\textbf{{{}}}",
    "Bold",
    "\\begin{{table}}\n\\centering\n\\caption{{{title}}}\n{grid}\n\\end{{table}}",
    _escape_latex,
)
