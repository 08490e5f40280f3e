"""That the benchmark measures the right things. Its timings are never judged here."""

import numpy as np
import pandas as pd
import pytest

from experiments.benchmark import cases
from experiments.benchmark.runner import Run, Runner
from experiments.benchmark.suites import SUITES
from experiments.benchmark.summary import scaling, table, with_fastest_peer
from experiments.benchmark.tools import TOOLS, Case


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    cases.save("fragments:2000", folder / "fragments-2000")
    return folder


def test_the_suites_cover_every_tool():
    assert {run.tool for runs in SUITES.values() for run in runs} == set(TOOLS)


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_a_family_has_about_the_edges_asked_for(family):
    assert 0.9 * cases.FAMILIES[family](50_000, np.random.default_rng(0)).graph.num_edges == pytest.approx(50_000, 0.15)


def test_the_scipy_peer_finds_the_same_links(graphs):
    case = Case(graphs / "fragments-2000", "cpu")
    ours, theirs = (TOOLS[name].set_up(case)() for name in ("resource_allocation", "scipy.resource_allocation"))
    assert len(set(map(tuple, ours[:500])) - set(map(tuple, theirs))) == 0


def test_a_run_gives_a_row_and_a_failure_its_reason(graphs):
    row = Runner(graphs, "cpu", limit=300)(Run("igraph.leiden", "fragments:2000"))
    assert row["accuracy"] > 0.9
    assert row.keys() >= {"cold", "warm", "peak_gb", "edges"}
    assert Runner(graphs, "cpu", limit=0.01)(Run("igraph.leiden", "fragments:2000"))["note"] == "over 0.01 s"


def test_the_rival_is_the_fastest_peer_of_equal_accuracy():
    rows = [("joint", False, 2, 0.95), ("rough", True, 1, 0.7), ("good", True, 6, 0.945), ("best", True, 9, 0.99)]
    shared = {"job": "communities", "case": "lfr:1e4", "edges": 10**4, "interface": "python", "device": "cpu"}
    timings = pd.DataFrame(rows, columns=["tool", "peer", "warm", "accuracy"]).assign(
        **shared, cold=1, peak_gb=1, note=""
    )
    assert with_fastest_peer(timings).loc[0, ["against", "speedup"]].tolist() == ["good", 3]
    assert "## communities, cpu" in table(timings)
    assert scaling(timings).axes[0].lines[0].get_ydata().tolist() == [2]
