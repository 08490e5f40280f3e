import hashlib
import json
import subprocess
import sys

import networkx as nx
import pandas as pd
import pytest

import lpcd
from lpcd.api.result import Result
from lpcd.cli import detect as detect_command
from lpcd.cli import main
from lpcd.cli.shared import configured
from lpcd.data.readers import read_labels
from tests.helpers import ODD_GRAPHS, planted

FILES = {"communities.csv", "missing_edges.csv", "spurious_edges.csv", "run.json", "report.html"}
EXTRAS = {"results.xlsx", "graph.graphml"}
ODD_IDS = {0: "=1+1", 1: "<script>", 2: "007", 3: "\x1b[31mred"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with edges.csv and labels.csv."""
    graph, labels = planted()
    graph = nx.relabel_nodes(graph, lambda node: ODD_IDS.get(node, f"n{node}"))
    monkeypatch.chdir(tmp_path)
    nx.to_pandas_edgelist(graph).to_csv("edges.csv", index=False)
    pd.DataFrame({"who": list(graph), "team": labels}).to_csv("labels.csv", index=False)
    return tmp_path


@pytest.fixture
def run(folder, capsys):
    def run(line, status=0):
        try:
            assert main(line.split()) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def test_detect_writes_what_python_finds(run, folder):
    said = run("detect edges.csv --out out/")
    result = lpcd.detect("edges.csv")
    assert names_in(folder / "out") == FILES | EXTRAS
    assert f"36 nodes and {result.graph.num_edges} undirected edges" in said
    assert "found 3 communities" in said

    found = read_labels("out/communities.csv", result.graph.nodes)
    assert found.tolist() == pd.factorize(result.labels.numpy())[0].tolist()
    assert read_labels("out/results.xlsx", result.graph.nodes).tolist() == found.tolist()
    assert pd.read_csv("out/communities.csv").confidence.tolist() == pytest.approx(result.confidence.tolist(), abs=1e-4)
    record = json.loads((folder / "out/run.json").read_text())
    top = record["settings"]["top"]
    assert pd.read_csv("out/missing_edges.csv").score.tolist() == pytest.approx(
        result.missing_edges(top).score.tolist()
    )
    assert record["input"]["sha256"] == hashlib.sha256((folder / "edges.csv").read_bytes()).hexdigest()
    assert (record["format_version"], record["settings"]["method"]) == (1, result.settings)
    statuses = pd.Series([status for *_, status in nx.read_graphml("out/graph.graphml").edges(data="status")])
    assert dict(statuses.value_counts()) == {"observed": result.graph.num_edges - top, "suspect": top, "predicted": top}


@pytest.mark.cuda
def test_detect_and_links_write_their_files_from_cuda(run, folder):
    assert "found 3 communities" in run("detect edges.csv --device cuda --option starts=1 --out out")
    assert names_in(folder / "out") == FILES | EXTRAS
    run("links edges.csv --method resource_allocation --top 5 --device cuda --out links")
    assert len(pd.read_csv("links/links.csv")) == 5


def test_flags_reach_the_reader_and_the_method(run, folder):
    run("detect edges.csv --method leiden --resolution 2 --option iterations=3 --seed 4 --top 2 --repeats count")
    record = json.loads((folder / "results/run.json").read_text())
    method = {"name": "leiden", "resolution": 2, "iterations": 3}
    assert record["settings"] | {"device": ""} == {"method": method, "seed": 4, "device": "", "top": 2}
    assert record["input"]["options"] == {"repeats": "count"}
    assert "found 2 communities" in run("detect edges.csv -k 2 --missing-rate 0.3 --force")


def test_a_dotted_option_reaches_a_part_of_the_method():
    method = configured(lpcd.make_detector, "cdlp", [("detector.resolution", 2), ("detector", "leiden")])
    assert method.detector == lpcd.make_detector("leiden", resolution=2)


@pytest.mark.parametrize("name", ODD_GRAPHS)
def test_odd_graphs(run, folder, name):
    nx.write_graphml(ODD_GRAPHS[name], "odd.graphml")
    said = run("detect odd.graphml") + run("links odd.graphml --method jaccard")
    said += run("compare odd.graphml --methods leiden,louvain --copies 1")
    assert "nan" not in said
    assert len(pd.read_csv("results/communities.csv")) == len(ODD_GRAPHS[name])


def test_nothing_is_replaced_without_force_and_the_input_never(run, folder):
    (folder / "results").mkdir()
    (folder / "results/run.json").write_text("mine")
    assert "--force" in run("detect edges.csv --method leiden", 2)
    assert (names_in(folder / "results"), (folder / "results/run.json").read_text()) == ({"run.json"}, "mine")
    run("detect edges.csv --method leiden --force")
    assert "is an input" in run("detect results/missing_edges.csv --force", 2)


def test_results_name_the_input_without_its_folder(run, folder):
    run(f"detect {folder}/edges.csv --method leiden")
    assert not any(folder.name in (folder / "results" / name).read_text("utf-8") for name in FILES)


def test_a_large_graph_gets_the_last_two_files_on_request(run, folder, monkeypatch):
    monkeypatch.setattr(detect_command, "LARGE_EDGES", 10)
    assert "only with --graphml" in run("detect edges.csv --method leiden --xlsx")
    assert names_in(folder / "results") == FILES | {"results.xlsx"}
    assert "results.xlsx is left from an earlier run" in run("detect edges.csv --method leiden --force")


def test_the_communities_are_saved_before_edges_are_ranked(run, folder, monkeypatch):
    def interrupt(self, top):
        raise KeyboardInterrupt

    monkeypatch.setattr(Result, "missing_edges", interrupt)
    run("detect edges.csv --method leiden", 130)
    assert names_in(folder / "results") == {"communities.csv"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect absent.csv", "absent.csv does not exist"),
        ("detect edges.csv --method lieden", "Did you mean leiden?"),
        ("detect edges.csv -k 0", "a whole number from 1"),
        ("detect edges.csv -k 99", "more than the 36 nodes"),
        ("detect edges.csv --method leiden -k 3", "--communities has no meaning for leiden"),
        ("detect edges.csv --option start=3", "Did you mean 'starts'?"),
        ("detect edges.csv --option starts.x=3", "no part with the option starts.x"),
        ("detect edges.csv --device tpu", "Unknown device"),
        ("detect edges.csv --format dot", "format='dot' is not allowed"),
        ("detect edges.csv --out edges.csv", "not a folder"),
        ("links edges.csv --method jaccard --pairs labels.csv", "that the graph lacks"),
        ("compare edges.csv --option resolution=2", "must start with a method"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, folder, line, message):
    assert message in run(line, 2)
    assert names_in(folder) == {"edges.csv", "labels.csv"}


def test_links_ranks_pairs_and_measures_itself(run):
    said = run("links edges.csv --method resource_allocation --top 40 --out out")
    table = pd.read_csv("out/links.csv")
    assert table.score.tolist() == pytest.approx(
        lpcd.predict_links("edges.csv", 40, "resource_allocation").score.tolist()
    )
    assert (table.source_community == table.target_community).head(10).all()
    assert "Precision of the best" in said
    assert "By chance" in said
    assert "\x1b" not in said


def test_links_ranks_the_users_pairs(run, folder):
    (folder / "pairs.txt").write_text("=1+1 n35\nn4 n5\nn5 n4\n")
    said = run("links edges.csv --method resource_allocation --pairs pairs.txt --out ranked.csv")
    assert pd.read_csv("ranked.csv").source.tolist() == ["n4", "'=1+1"]
    assert "Dropped 1 candidate" in said
    assert "outscored a random non-edge" in said


def test_compare(run):
    said = run("compare edges.csv --methods leiden,louvain --labels labels.csv --option leiden.resolution=50 -o out")
    summary = pd.read_csv("out/comparison.csv", index_col="method")
    assert summary.ami["louvain"] == pytest.approx(1)
    assert summary.communities["leiden"] > 20
    assert "stability" in said
    assert read_labels("out/partitions.csv", lpcd.read_graph("edges.csv").nodes, column="community_louvain").min() == 0


def test_methods_lists_names_and_options(run):
    assert "resource_allocation" in run("methods")
    assert "missing_rate" in run("methods joint")


@pytest.mark.parametrize(
    ("line", "absent"),
    [
        ("detect --help", {"torch", "pandas", "numpy"}),
        ("detect edges.csv", {"hydra", "pytorch_lightning", "torch_geometric", "wandb", "matplotlib", "sklearn"}),
    ],
)
def test_the_command_loads_only_what_it_needs(folder, line, absent):
    command = [sys.executable, "-X", "importtime", "-m", "lpcd", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not absent & {row.rpartition("|")[2].strip() for row in imports.splitlines()}
