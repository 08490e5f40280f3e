import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

from lpcd import InputError
from lpcd.train import merge

ROOT = Path(__file__).resolve().parents[2]
QUICK = "copies=3 'scores=[nmi]'"


def test_a_grid_with_the_documented_own_method_scores_the_same_under_every_launcher(train, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "experiments/own_method", tmp_path, dirs_exist_ok=True)
    monkeypatch.syspath_prepend(tmp_path)
    grid = f"--config-dir=conf -m 'method=[label_propagation,louvain]' rate=0.1,0.3 threads=1 resume=false {QUICK}"
    launchers = {
        "serial": "",
        "joblib": "+sweep=joblib hydra.launcher.n_jobs=2",
        "submitit": "hydra/launcher=submitit_local",
    }
    serial, *others = (
        pd.read_csv(train(f"{grid} {launcher}", name) / "results.csv").drop(columns="seconds")
        for name, launcher in launchers.items()
    )
    assert serial.groupby(["rate", "method"])["nmi"].count().tolist() == [3] * 4
    for results in others:
        pd.testing.assert_frame_equal(results, serial)


def test_the_docs_show_the_example_that_is_tested():
    docs = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    for file in ("my_methods.py", "conf/method/label_propagation.yaml"):
        assert (ROOT / "experiments/own_method" / file).read_text() in docs


def test_merging_adds_the_swept_settings_and_names_missing_jobs(train, monkeypatch, capsys):
    folder = train(f"-m 'method=[louvain,leiden]' method.louvain.resolution=0.5,2 seed=0,1 {QUICK}")
    summary = pd.read_csv(folder / "summary.csv").set_index("method")
    assert summary["finished"].to_dict() == {"louvain resolution=0.5": 6, "leiden": 6, "louvain resolution=2": 6}

    (folder / "3/summary.csv").unlink()
    monkeypatch.setattr(sys, "argv", ["merge", str(folder)])
    with pytest.raises(SystemExit) as stop:
        merge.main()
    assert stop.value.code
    assert "Missing: job 3 (method=[louvain,leiden] method.louvain.resolution=2 seed=1" in capsys.readouterr().out
    assert len(pd.read_csv(folder / "results.csv")) == 15

    pd.read_csv(folder / "1/results.csv").assign(code="edited").to_csv(folder / "1/results.csv", index=False)
    with pytest.raises(InputError, match="code of louvain changed"):
        merge.merge(folder)


def test_a_search_names_its_use_of_labels_and_scores_its_winner_on_fresh_copies(train):
    folder = train(
        f"+sweep=optuna method=louvain 'method.louvain.resolution=interval(0.2,3)' hydra.sweeper.n_trials=2 {QUICK}"
    )
    found, winner = OmegaConf.load(folder / "optimization_results.yaml"), OmegaConf.load(folder / "winner/config.yaml")
    assert "uses no true labels" in found.objective
    assert (winner.seed, winner.method.louvain.resolution) == (1, found.best_params["method.louvain.resolution"])
    assert found.value_on_fresh_copies == pytest.approx(pd.read_csv(folder / "winner/results.csv")["modularity"].mean())
    assert found.value_on_fresh_copies != found.best_value


def test_a_job_keeps_to_the_cores_that_slurm_allots_and_says_that_ami_uses_labels(train, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    facts = json.loads((train(f"method=louvain objective.score=ami {QUICK}") / "run.json").read_text())
    assert (facts["threads"], facts["objective_uses_true_labels"]) == (1, True)
