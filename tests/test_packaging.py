import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]


def test_the_main_job_runs_from_a_wheel_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert run("-c", "import lpcd; print(lpcd.__file__)").startswith(str(tmp_path))
    printed = run("-m", "lpcd.train", "+experiment=lpgse_karate", "copies=3", "method.lpgse.rounds=1")
    results = pd.read_csv(next(tmp_path.glob("outputs/lpgse_karate/*/results.csv")))
    assert (results.method == "lpgse").sum() == 3
    assert f"{results.nmi[results.method == 'lpgse'].mean():.3f}" in printed
