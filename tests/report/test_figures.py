import numpy as np
import pandas as pd
import pytest

import lpcd
from lpcd.report import figures
from tests.helpers import ODD_GRAPHS

CELLS = pd.DataFrame(
    {"panel": "", "column": ["x", "y"] * 2, "method": ["a", "a", "b", "b"], "mean": [0.1, 0.2, 0.3, 0.4], "ci95": 0.05}
)


def test_curves_run_along_the_sorted_axis_with_error_bars():
    [axes] = figures.curves(CELLS.assign(column=[3, 1] * 2), "rate", "NMI", "").axes
    line, _, [error_bars] = axes.containers[0]
    assert line.get_xydata().tolist() == [[1, 0.2], [3, 0.1]]
    assert error_bars.get_segments()[0][:, 1] == pytest.approx([0.15, 0.25])


def test_bars_and_totals_show_the_means():
    assert [bar.get_height() for bar in figures.bars(CELLS, "NMI", "").axes[0].patches] == [0.1, 0.2, 0.3, 0.4]
    tops = [bar.get_y() + bar.get_height() for bar in figures.totals(CELLS, "NMI", "").axes[0].patches]
    assert tops == pytest.approx([0.1, 0.3, 0.3, 0.7])


def test_the_repair_picture_counts_each_kind_of_edge():
    truth = lpcd.as_graph(ODD_GRAPHS["path"])
    observed = truth.with_edges(truth.edges.new_tensor([[0, 1, 2, 3, 0], [1, 2, 3, 4, 6]]))
    repaired = truth.with_edges(truth.edges.new_tensor([[0, 1, 2, 3, 4, 0, 1], [1, 2, 3, 4, 5, 2, 3]]))
    figure = figures.repair(truth, observed, repaired, np.zeros(7, int), np.zeros(7, int), "method")
    assert [axes.get_legend_handles_labels()[1] for axes in figure.axes] == [
        ["observed (4)", "missing (2)", "spurious (1)"],
        ["kept (4)", "removed (1)", "added, not true (2)", "restored (1)"],
    ]
