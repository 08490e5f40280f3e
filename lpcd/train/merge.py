"""Merge the jobs of a sweep into one set of tables, and name any that are missing."""

import argparse
import json
import re
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from omegaconf import OmegaConf

from lpcd.core import InputError
from lpcd.evaluation.layout import Layout
from lpcd.evaluation.outputs import Extras, write_outputs
from lpcd.train.building import score_titles

FORMAT = 1
MANIFEST = "sweep.json"

# These choose the rows or have a column of their own already.
_IN_RESULTS = ("dataset", "damage", "method", "rate")


class Merged(NamedTuple):
    text: str
    missing: list[str]


class _Job(NamedTuple):
    config: Any
    overrides: dict[str, str]
    results: pd.DataFrame


def start_sweep(folder: Path, jobs: list[str]) -> None:
    """List the jobs to expect. What an earlier sweep left in this folder no longer counts as finished."""
    for summary in folder.glob("*/summary.csv"):
        if summary.parent.name.isdecimal() and summary.with_name("run.json").exists():
            summary.unlink()
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, "jobs": jobs}, indent=2) + "\n")


def merge(folder: Path) -> Merged:
    """Write ``results.csv``, tables and figures for the finished jobs, with a column for each swept setting."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Give the folder of a sweep, which holds 0, 1, 2 and so on.")
    names = json.loads((folder / MANIFEST).read_text())["jobs"]
    done = [at for at in range(len(names)) if (folder / str(at) / "summary.csv").is_file()]
    missing = [f"Missing: job {at} ({name})\n" for at, name in enumerate(names) if at not in done]
    text = f"Merged {len(done)} of {len(names)} jobs in {folder}\n{''.join(missing)}"
    if done:
        jobs = [_read(folder / str(at)) for at in done]
        results, titles = _joined(jobs), score_titles(jobs[0].config)
        results.to_csv(folder / "results.csv", index=False)
        if "seed" in results:
            # Further seeds are further copies of the same condition.
            results = results.assign(instance=results.groupby(["seed", "instance"]).ngroup()).drop(columns="seed")
        text = f"\n{write_outputs(folder, Layout.of(results, list(titles)), titles, Extras())}\n{text}"
    return Merged(text.rstrip(), missing)


def _read(folder: Path) -> _Job:
    overrides: Any = OmegaConf.load(folder / ".hydra" / "overrides.yaml")
    return _Job(
        OmegaConf.load(folder / "config.yaml"),
        dict(override.lstrip("+").partition("=")[::2] for override in overrides),
        pd.read_csv(folder / "results.csv", keep_default_na=False, na_values="", dtype={"code": str}),
    )


def _joined(jobs: list[_Job]) -> pd.DataFrame:
    values = pd.DataFrame([job.overrides for job in jobs])
    swept = [key for key in values if values[key].nunique() > 1 and key not in _IN_RESULTS]
    parts = [_with_settings(job, swept) for job in jobs]
    names = [list(part.loc[:, :"instance"].columns) for part in parts]
    dataset, damage, methods = (
        list(dict.fromkeys(name for own in names for name in own[own.index(first) : own.index(last)]))
        for first, last in pairwise(["dataset", "damage", "method", "instance"])
    )
    results, keys = pd.concat(parts, ignore_index=True), [*dataset, *damage, *methods, "instance"]
    if len(changed := _conflicts(results, methods, "code")):
        raise InputError(f"The code of {changed[0]} changed between jobs. Run the sweep again; the rest is reused.")
    if len(changed := _conflicts(results, keys, "settings")):
        raise InputError(f"Jobs ran {changed[0]} with different settings under one name. Give each variant its own.")
    # A method that no swept setting touches gives the same rows in many jobs.
    return results.drop_duplicates(keys)[[*keys, *results.columns.drop([*keys, "settings"])]]


def _conflicts(results: pd.DataFrame, keys: list[str], column: str) -> list[str]:
    """List the methods whose rows agree in ``keys`` but not in ``column``."""
    distinct = results.drop_duplicates([*keys, column])
    return distinct.loc[distinct.duplicated(keys), "method"].tolist()


def _with_settings(job: _Job, swept: list[str]) -> pd.DataFrame:
    """Add a column for each swept setting. That of one method, dataset or damage is filled only in its own rows."""
    entries = {name: str(entry) for name, entry in job.config.method.items()}
    results = job.results.assign(settings=job.results["method"].map(entries))
    for key in swept:
        value = OmegaConf.select(job.config, key)
        values = pd.Series(value if type(value) in (int, float) else job.overrides[key], results.index)
        group, column = "", key
        if found := re.fullmatch(r"(dataset|damage|method)\.([^.]+)\.(.+)", key):
            group, name, column = found.groups()
            values = values.where(results[group] == name)
        if column == "n_communities":
            column = "given_count"
        if column in results:
            results[column] = values.where(values.notna(), results[column])
        else:
            before = {"dataset": "damage", "method": "instance"}.get(group, "method")
            results.insert(results.columns.get_loc(before), column, values)
    return results


def main() -> None:
    parser = argparse.ArgumentParser("python -m lpcd.train.merge", description=__doc__)
    parser.add_argument("folder", type=Path, help="the sweep's folder")
    try:
        text, missing = merge(parser.parse_args().folder)
    except InputError as error:
        sys.exit(f"Error: {error}")
    print(text)
    sys.exit(bool(missing))


if __name__ == "__main__":
    main()
