import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lpcd.evaluation import statistics
from lpcd.evaluation.layout import Layout
from lpcd.evaluation.tables import LATEX, MARKDOWN, score_tables

BEST, CLOSE, POOR = [0.9, 0.8, 0.7, 0.851], [0.92, 0.7, 0.71, 0.8], [0.5, 0.41, 0.3, 0.44]


def results_of(scores, dataset="karate", rate=0.1):
    condition = {"dataset": dataset, "damage": "missing", "rate": rate}
    return pd.DataFrame(
        condition | {"method": method, "instance": at, "nmi": value, "seconds": 2.0, "told_count": "no"}
        for method, values in scores.items()
        for at, value in enumerate(values)
    )


def summary_of(scores):
    return statistics.summarize(results_of(scores), ["nmi"]).set_index("method")


def test_intervals_and_paired_tests_agree_with_scipy():
    summary = summary_of({"poor": POOR, "best": BEST, "close": CLOSE})
    interval = stats.ttest_1samp(BEST, 0).confidence_interval()
    assert summary.loc["best", "ci95"] == pytest.approx((interval.high - interval.low) / 2)
    assert summary["best"].to_dict() == {"poor": False, "best": True, "close": False}
    assert summary.loc["poor", "p_value"] == pytest.approx(2 * stats.ttest_rel(POOR, BEST).pvalue)
    assert summary.loc["close", "p_value"] == pytest.approx(stats.ttest_rel(CLOSE, BEST).pvalue)


def test_holm_on_a_worked_example():
    assert statistics.holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6}) == pytest.approx(
        {"b": 0.04, "c": 0.09, "a": 0.09, "d": 0.6}
    )


def test_equal_methods_cannot_be_told_apart():
    assert summary_of({"a": BEST, "b": BEST}).loc["b", "p_value"] == 1


def test_neither_an_oracle_nor_a_method_that_skipped_copies_is_the_best():
    summary = summary_of({"a_oracle": [1] * 4, "lucky": [1, np.nan, 1, np.nan], "dead": [np.nan] * 4, "a": POOR})
    assert summary["best"].idxmax() == "a"
    assert summary["finished"].tolist() == [4, 2, 0, 4]


def test_calibration_on_a_worked_example():
    found = statistics.calibration(np.array([1.0, 0.9, 0.25, 0.25]), np.array([1, 1, 1, 0]))
    assert found["calibration error"] == pytest.approx((2 * 0.05 + 2 * 0.25) / 4)
    assert found["AUC"] == pytest.approx(2.5 / 3)


def test_datasets_become_columns_with_a_mean_of_the_copies_finished_everywhere():
    parts = [results_of({"a": BEST, "b": POOR}), results_of({"a": POOR, "b": [np.nan, *POOR[1:]]}, "football")]
    cells = Layout.of(pd.concat(parts, ignore_index=True), ["nmi"]).cells.set_index(["column", "method"])
    assert cells.loc[("mean", "a"), "mean"] == pytest.approx(np.mean(BEST + POOR))
    assert cells.loc[("mean", "b"), "finished"] == 3


def test_rates_become_an_axis_with_a_panel_for_each_dataset():
    parts = [results_of({"a": BEST}, dataset, rate) for dataset in ("karate", "football") for rate in (0.3, 0.1)]
    layout = Layout.of(pd.concat(parts, ignore_index=True), ["nmi"])
    table, *_ = score_tables(layout, {"nmi": "NMI"})
    assert (layout.axis, table.title) == ("rate", "NMI, damage=missing, karate")
    assert table.body.columns.tolist() == ["Told the count", "rate 0.1", "rate 0.3"]


def test_cells_mark_the_best_the_close_and_the_unfinished_and_names_stay_text():
    results = results_of({"a_b|<i>": BEST, "close": CLOSE, "partial": [np.nan, *POOR[1:]]})
    tables = list(score_tables(Layout.of(results, ["nmi"]), {"nmi": "NMI"}))
    markdown, latex = MARKDOWN.render(tables), LATEX.render(tables)
    assert "**0.813 ± 0.136 (sd 0.086)**" in markdown
    assert r"a_b\|\<i>" in markdown
    assert ["†" in line for line in markdown.splitlines() if line.startswith(("| close", "| partial"))] == [True, False]
    assert "(3/4)" in markdown
    assert r"\textbf{0.813 $\pm$ 0.136 (sd 0.086)}" in latex
    assert r"a\_b" in latex
    assert latex.isascii()
