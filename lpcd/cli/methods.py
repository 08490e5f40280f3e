"""``lpcd methods``: the names of the methods, and the options of one."""

import inspect
import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import pandas as pd

from lpcd.api.names import DEFAULT_DETECTOR, DEFAULT_SCORER, DETECTORS, SCORERS
from lpcd.api.registry import make_detector, make_scorer, settings_of
from lpcd.cli.console import say, show


def run(flags: Namespace) -> None:
    if flags.name is None:
        say(f"For detect and compare (default: {DEFAULT_DETECTOR}):", f"  {', '.join(DETECTORS)}")
        say(f"For links (default: {DEFAULT_SCORER}):", f"  {', '.join(SCORERS)}")
        say("`lpcd methods NAME` describes one and lists its options.")
        return
    method = (make_detector if flags.name in DETECTORS else make_scorer)(flags.name)
    say(*(inspect.getdoc(method) or "").replace("``", "").split("\n"))
    if options := list(_options(settings_of(method), "")):
        show("Set these with --option NAME=VALUE:", pd.DataFrame(options, columns=["option", "default"]))


def _options(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict) and "name" in value:
            yield prefix + name, value["name"]
            yield from _options(value, f"{prefix}{name}.")
        elif name != "name":
            yield prefix + name, json.dumps(value).strip('"')
