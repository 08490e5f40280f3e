"""What the subcommands share: from flags to a graph, to a configured method, and to checked output paths."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from lpcd.api.registry import settings_of
from lpcd.core import InputError
from lpcd.data.readers.parsed import ReadOptions
from lpcd.data.writers import check_free, whole_file, write_csv

COMMUNITY_FLAGS = {"n_communities": "--communities", "resolution": "--resolution", "missing_rate": "--missing-rate"}


def reading_options(flags: Namespace) -> dict[str, Any]:
    return {field.name: value for field in fields(ReadOptions) if (value := getattr(flags, field.name)) is not None}


def community_options(flags: Namespace, methods: list[Any]) -> list[list[tuple[str, Any]]]:
    """Give each method the common options that it takes. One that none of them takes is an error."""
    given = {name: value for name in COMMUNITY_FLAGS if (value := getattr(flags, name)) is not None}
    taken = [{name for name in given if _takes(method, name)} for method in methods]
    for name in given.keys() - set().union(*taken):
        chosen = ", ".join(settings_of(method)["name"] for method in methods)
        raise InputError(f"{COMMUNITY_FLAGS[name]} has no meaning for {chosen}. Leave it out, or use the method joint.")
    return [[(name, given[name]) for name in own] for own in taken]


def _takes(method: Any, option: str) -> bool:
    return method.takes_count if option == "n_communities" else option in settings_of(method)


def configured(make: Callable[..., Any], name: str, options: Iterable[tuple[str, Any]]) -> Any:
    """Build a method. A dotted name such as detector.resolution sets an option of one of its parts."""
    chosen: dict[str, Any] = {}
    for path, value in sorted(options, key=lambda option: option[0].count(".")):
        first, *rest = path.split(".")
        if not rest:
            chosen[first] = value
            continue
        part = chosen[first] = settings_of(make(name, **{first: chosen[first]} if first in chosen else {})).get(first)
        for step in rest[:-1]:
            part = part.get(step) if isinstance(part, dict) else None
        if not isinstance(part, dict):
            raise InputError(f"{name} has no part with the option {path}. `lpcd methods {name}` lists its options.")
        part[rest[-1]] = value
    return make(name, **chosen)


def check_outputs(paths: list[Path], force: bool, inputs: list[str | None]) -> None:
    """Refuse before any work is done, if a file could not be written or must not be."""
    sources = [source for name in inputs if name and (source := Path(name).expanduser()).exists()]
    for path in paths:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is an input, and would be replaced by a result. Choose another --out.")
        check_free(path, force)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"{folder} is not a folder that you can write to. Choose another --out.")


def save_csv(path: Path, table: pd.DataFrame, force: bool) -> None:
    with whole_file(path, force) as stream:
        write_csv(stream, table)
