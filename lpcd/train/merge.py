"""Merge the jobs of a sweep into one set of tables, and name any that are missing."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from omegaconf import OmegaConf

from lpcd.core import InputError
from lpcd.evaluation.layout import Layout
from lpcd.evaluation.outputs import Extras, write_outputs
from lpcd.evaluation.statistics import condition_columns
from lpcd.train.building import score_titles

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
    conditions = list(dict.fromkeys(name for part in parts for name in condition_columns(part)))
    methods = list(dict.fromkeys(name for part in parts for name in part.loc[:, "method":"instance"].columns[:-1]))
    results = pd.concat(parts, ignore_index=True)
    keys = [*conditions, *methods, "instance"]
    for name, code in results.groupby(methods, dropna=False)["code"]:
        if code.nunique() > 1:
            raise InputError(f"The code of {name[0]} changed between jobs. Run the sweep again; the rest is reused.")
    # A method that a swept setting does not touch gives the same rows in many jobs.
    return results.drop_duplicates(keys)[[*keys, *results.columns.drop(keys)]]


def _with_settings(job: _Job, swept: list[str]) -> pd.DataFrame:
    """Add a column for each swept setting. One of a method, dataset or damage is filled only in the rows of that."""
    results = job.results.copy()
    for key in swept:
        value = OmegaConf.select(job.config, key)
        value = value if isinstance(value, int | float) and not isinstance(value, bool) else job.overrides[key]
        group, name, setting = [*key.split(".", 2), "", ""][:3]
        applies = results[group] == name if setting and group in _IN_RESULTS else pd.Series(True, results.index)
        column = setting if setting and group in _IN_RESULTS else key
        column = column if column not in job.results or column == "rate" else f"given_{column}"
        if column not in results:
            before = {"method": "instance", "dataset": "damage"}.get(group, "method")
            results.insert(results.columns.get_loc(before), column, pd.Series(value, results.index).where(applies))
        else:
            results[column] = results[column].mask(applies, value)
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
