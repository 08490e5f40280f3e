"""Copy a finished run's tables and figures to experiments/results, without its times, which are no benchmark."""

import argparse
import shlex
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from lpcd.evaluation.layout import Layout
from lpcd.evaluation.outputs import calibration_tables, score_figures
from lpcd.evaluation.tables import MARKDOWN, SECONDS, Table, score_tables
from lpcd.train.building import score_titles

RESULTS = Path(__file__).with_name("results")


def keep(run: Path, figures: list[str], into: Path = RESULTS) -> Path:
    """Write a page with the run's command, the named figures (by default its first score's) and all its tables."""
    config: Any = OmegaConf.load(run / "config.yaml")
    overrides: Any = OmegaConf.load(run / ".hydra" / "overrides.yaml")
    titles = score_titles(config)
    layout = Layout.of(pd.read_csv(run / "results.csv"), list(titles))
    tables = [
        Table(title, body.drop(columns=SECONDS, errors="ignore"))
        for title, body in score_tables(layout, titles)
        if not title.startswith(SECONDS)
    ]
    if (run / "calibration.csv").exists():
        tables += calibration_tables(pd.read_csv(run / "calibration.csv"))

    folder, drawn = into / config.name, dict(score_figures(layout, titles))
    folder.mkdir(parents=True, exist_ok=True)
    for name in (figures := figures or list(titles)[:1]):
        if name in drawn:
            drawn[name].savefig(folder / f"{name}.png", dpi=100)
        else:
            shutil.copy(run / f"{name}.png", folder)
    command = f"```sh\npython -m lpcd.train {shlex.join(overrides)}\n```"
    parts = [f"# {config.name}", command, *(f"![{name}]({name}.png)" for name in figures), MARKDOWN.render(tables)]
    (folder / "README.md").write_text("\n\n".join(parts), encoding="utf-8")
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder")
    parser.add_argument("figures", nargs="*", help="the figures to keep, such as nmi or repair")
    print(keep(**vars(parser.parse_args())))
