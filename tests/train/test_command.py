import json
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

import lpcd
from experiments.keep_results import keep
from lpcd.api.names import DETECTORS, SCORERS
from lpcd.api.registry import settings_of
from lpcd.data import datasets
from lpcd.data.damage import DAMAGES
from lpcd.train.building import build_experiment
from lpcd.train.catalog import CONF

SCORES = ["method", "instance", "nmi", "ari", "ami", "n_communities"]
QUICK_LPGSE = "method.lpgse.rounds=1 method.lpgse.epochs=5 method.lpgse.scorer.epochs=3"


def composed(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose("config", list(overrides))


def names(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def test_the_main_job_fills_its_folder_and_repeats(train, capsys):
    folder = train(f"+experiment=lpgse_karate copies=4 {QUICK_LPGSE}")
    results, printed = pd.read_csv(folder / "results.csv"), capsys.readouterr().out
    own = results.query("method == 'lpgse'")
    assert own["instance"].tolist() == [0, 1, 2, 3]
    assert results[["dataset", "seconds", "isolated", *SCORES]].notna().all(axis=None)
    assert f"{own['nmi'].mean():.3f} ±" in printed
    assert "spectral" in printed
    assert {"repair.png", "nmi.png", "tables.md", "tables.tex", "summary.csv"} <= {p.name for p in folder.iterdir()}
    config = OmegaConf.load(folder / "config.yaml")
    assert (config.method.lpgse.rounds, config.method.lpgse.k, config.damage.missing.rate) == (1, 9, 0.1)
    assert json.loads((folder / "run.json").read_text())["versions"]["torch"] == torch.__version__
    logged = pd.read_csv(folder / "logs/metrics.csv")
    assert logged["trace/gcn/loss/lpgse"].count() == 5
    assert logged["nmi/lpgse"].max() == pytest.approx(own["nmi"].mean())

    page = (keep(folder, ["nmi", "repair"], folder / "kept") / "README.md").read_text(encoding="utf-8")
    assert f"{own['nmi'].mean():.3f} ±" in page
    assert "Seconds" not in page

    again = train(f"+experiment=lpgse_karate copies=4 {QUICK_LPGSE} resume=false 'scores=[nmi]'", "again")
    pd.testing.assert_frame_equal(pd.read_csv(again / "results.csv")[SCORES], results[SCORES])


@pytest.mark.parametrize("name", names("experiment"))
def test_every_experiment_builds_and_includes_joint_or_stacked(name, monkeypatch, tmp_path):
    karate = datasets.load("karate")
    monkeypatch.setattr(datasets, "load", lambda name: karate)
    experiment = build_experiment(composed(f"+experiment={name}", f"store={tmp_path}"))
    assert {"joint", "stacked"} & {contender.name for contender in experiment.contenders}
    assert len(experiment.data.samples) == len(experiment.data.conditions)


def test_every_method_offers_its_defaults_and_every_variant_builds(tmp_path):
    config = composed(f"method=[{','.join(DETECTORS | SCORERS)}]")
    for name, entry in OmegaConf.to_container(config.method, resolve=True).items():
        assert entry == settings_of((lpcd.make_detector if name in DETECTORS else lpcd.make_scorer)(name))
    variants = composed(f"method=[{','.join(names('method'))}]", f"damage=[{','.join(DAMAGES)}]", f"store={tmp_path}")
    experiment = build_experiment(variants)
    assert len({contender.name for contender in experiment.contenders}) == len(names("method"))
    assert len(experiment.data.conditions) == len(DAMAGES)


def test_help_lists_the_names_that_come_from_the_code(train, capsys):
    with pytest.raises(SystemExit):
        train("--help")
    printed = capsys.readouterr().out
    assert all(name in printed for name in ("infomap", "lpgse_no_em", "cora_full", "triangles"))


def test_lists_and_grids_become_columns_and_curves(train):
    folder = train(
        "dataset=gn 'dataset.gn.z_out=[1,8]' damage=none method=louvain '+method.louvain.grid={resolution:[1,9]}' "
        "copies=2 'scores=[ami]' task.nmi_average=geometric"
    )
    results = pd.read_csv(folder / "results.csv").groupby(["z_out", "resolution"]).mean(numeric_only=True)
    assert results.loc[(1, 1), "ami"] == pytest.approx(1, abs=1e-12)
    assert results.loc[(8, 9), "n_communities"] > 10
    assert results.loc[(8, 1), "measured_mixing"] == pytest.approx(0.5, abs=0.05)
    assert "| louvain resolution=9 " in (folder / "tables.md").read_text(encoding="utf-8")


def test_own_files_with_some_nodes_unlabelled_and_confidence(train, tmp_path):
    graph = nx.ring_of_cliques(3, 8)
    (tmp_path / "e.csv").write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in graph.edges))
    (tmp_path / "l.csv").write_text("node,community\n" + "".join(f"n{node},c{node // 8}\n" for node in range(22)))
    folder = train("dataset=files dataset.files.edges=e.csv dataset.files.labels=l.csv method=joint copies=2")
    assert pd.read_csv(folder / "results.csv")["nmi"].tolist() == pytest.approx([1, 1])
    assert pd.read_csv(folder / "calibration.csv")["placed right"].tolist() == [1]


def test_link_prediction(train):
    folder = train("+experiment=link_prediction dataset=gn dataset.gn.z_out=1 method=jaccard copies=2")
    assert pd.read_csv(folder / "results.csv")["auc"].min() > 0.7
    assert "Precision at 100" in (folder / "tables.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=lpgsee", "Could not find 'method/lpgsee'"),
        ("method.louvain.k=3", "Could not override 'method.louvain.k'"),
        ("+method.louvain.resolutio=3", "Did you mean 'resolution'"),
        ("+method.resolution=3", "method.NAME.resolution=3"),
        ("method.louvain.resolution=-1", "In method.louvain: resolution=-1 is not allowed"),
        ("method=jaccard", "task=links"),
        ("+method.mine.function=nowhere.mine", "Cannot import the function nowhere.mine"),
        ("rate=1.5", "rate=1.5 is not allowed"),
        ("rate=0.999", "no edges"),
        ("method=spectral n_communities=35", "more than the 34 nodes"),
        ("n_communities=true", "null, truth or a whole number"),
        ("device=cuda:99", "CUDA GPU"),
        ("'scores=[f1]'", "Unknown score 'f1'"),
        ("dataset=lfr dataset.lfr.max_degree=5000", "No such network"),
        ("dataset=files dataset.files.edges=absent.csv", "absent.csv"),
        ("dataset=files dataset.files.edges=edges.csv", "no true labels"),
        ("store=edges.csv/store", "Cannot write to"),
        ("-m method.louvain.resolution=1,-1", "resolution=-1 is not allowed"),
        ("+sweep=optuna objective.score=null", "needs an objective"),
        ("--config-dir=mine", "name of a built-in config"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(train, tmp_path, capsys, arguments, message):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/robustness.yaml").touch()
    flag, _, rest = arguments.partition(" ") if arguments.startswith("-") else ("", "", arguments)
    with pytest.raises(SystemExit) as stop:
        train(f"{flag} method=louvain {rest}")
    said = capsys.readouterr().err + str(stop.value.code)
    assert stop.value.code
    assert message in said
    assert "Traceback" not in said
    assert not list(tmp_path.rglob("results.csv"))


KILLER = """
import os, signal
calls = 0
def halves(graph, seed):
    global calls
    calls += 1
    if calls == int(os.environ.get("KILL_AT", 0)):
        os.kill(os.getpid(), signal.SIGKILL)
    return graph.degree % 2
"""


def test_a_killed_run_keeps_what_finished_and_resumes_to_the_same_scores(train, tmp_path, monkeypatch, capsys):
    Path("killer.py").write_text(KILLER)
    monkeypatch.syspath_prepend(tmp_path)
    arguments = "method=louvain +method.halves.function=killer.halves copies=6 batch_size=2 warm_up=false threads=1"
    with monkeypatch.context() as doomed:
        doomed.setenv("KILL_AT", "4")
        killed = subprocess.run([sys.executable, "-m", "lpcd.train", *arguments.split(), "hydra.run.dir=killed"])
    assert killed.returncode == -signal.SIGKILL
    assert len(pd.read_csv("killed/results.csv")) == 6

    resumed = pd.read_csv(train(arguments, "resumed") / "results.csv")
    assert "6 of 12 rows came from" in capsys.readouterr().err
    assert sys.modules["killer"].calls == 4
    unbroken = pd.read_csv(train(f"{arguments} store=empty", "unbroken") / "results.csv")
    pd.testing.assert_frame_equal(resumed[SCORES], unbroken[SCORES])
