import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from experiments.dashboard import dashboard
from lpcd.train.catalog import CONF

QUICK = "logger=wandb copies=2 warm_up=false 'scores=[ami]'"
QUICK_LPGSE = "method=lpgse method.lpgse.rounds=1 method.lpgse.epochs=4 method.lpgse.scorer=jaccard"


def read_back(folder, what):
    [run] = folder.glob("wandb/offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", what, str(run)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_run_holds_what_the_dashboard_shows(train):
    folder = train(f"{QUICK} {QUICK_LPGSE} 'rate=[0.1,0.3]' name=study n_communities=truth")
    run, results = json.loads(read_back(folder, "summary")), pd.read_csv(folder / "results.csv")
    logged = run["history_keys"]
    assert (run["exit_code"], run["config"]["logger"]["group"], run["config"]["method"]["lpgse"]["k"]) == (
        0,
        "study",
        9,
    )
    assert logged["ami/lpgse"]["last"] == pytest.approx(results["ami"].mean())
    assert logged["curve/ami/lpgse"]["last"] == pytest.approx(results.query("rate == 0.3")["ami"].mean())
    assert (logged["curve/ami/lpgse"]["count"], logged["trace/gcn/loss/lpgse"]["count"]) == (2, 4)
    media = folder.glob("wandb/offline-run-*/files/media/**/*.*")
    assert {path.name.partition("_")[0] for path in media} == {"results", "summary", "ami", "repair"}

    curves, bars, traces, _ = (section.panels for section in dashboard("someone", "lpcd").sections)
    for panel in (curves[0], *traces):
        assert panel.x in logged
        assert any(re.search(panel.metric_regex, key) for key in logged)
    assert "ami/lpgse" in bars[0].metrics


def test_each_job_has_its_own_run_and_keeps_it_when_run_again(train):
    folder = train(f"-m {QUICK} method=louvain,leiden")
    train(f"{QUICK} method=louvain", "run/0")
    ids = [{run.name.rpartition("-")[2] for run in folder.glob(f"{job}/wandb/offline-run-*")} for job in (0, 1)]
    assert [len(found) for found in ids] == [1, 1]
    assert ids[0] != ids[1]


def test_the_sweep_file_names_real_settings():
    sweep = OmegaConf.to_container(OmegaConf.load(Path(__file__).parents[2] / "experiments/wandb_sweep.yaml"))
    overrides = [word for word in sweep["command"] if "=" in word]
    overrides += [f"{name}={range_.get('max', 1)}" for name, range_ in sweep["parameters"].items()]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        config = compose("config", overrides)
    assert (config.method.lpgse.k, config.objective.score) == (15, "modularity")
