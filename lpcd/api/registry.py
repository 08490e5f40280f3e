"""Building a method from a name and its options."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, cast

from lpcd.api.names import DETECTORS, SCORERS
from lpcd.core import Detector, InputError, LinkScorer, Procedure
from lpcd.core.adapter import FunctionDetector, FunctionScorer
from lpcd.core.errors import unknown_name

Method = str | Mapping[str, Any] | Callable[..., Any]
"""A name, a mapping of "name" and options, a configured procedure, or the user's function of one graph."""


def make_detector(method: Method, /, **options: Any) -> Detector:
    """Configure a detector, for example to hand it to another method as its ``detector``."""
    return cast(Detector, _make(method, options, DETECTORS, FunctionDetector, "method"))


def make_scorer(method: Method, /, **options: Any) -> LinkScorer:
    """Configure a link scorer, for example to hand it to a method as its ``scorer``."""
    return cast(LinkScorer, _make(method, options, SCORERS, FunctionScorer, "link scorer"))


def name_of(method: Any) -> str:
    """Give a configured procedure's registered name, or else the name of its function or class."""
    if isinstance(method, FunctionDetector | FunctionScorer):
        return getattr(method.function, "__name__", type(method.function).__name__)
    for name, path in (DETECTORS | SCORERS).items():
        package, _, class_name = path.partition(":")
        if type(method).__name__ == class_name and type(method).__module__.startswith(package):
            return name
    return type(method).__name__


def settings_of(method: Any) -> dict[str, Any]:
    """Give a procedure's name and every setting as plain data. For a registered one, that builds it again."""
    settings = {field.name: getattr(method, field.name) for field in fields(method)}
    if isinstance(method, FunctionDetector | FunctionScorer):
        del settings["function"]
        settings |= settings.pop("options")
    return {"name": name_of(method)} | {name: _plain(value) for name, value in settings.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Procedure):
        return settings_of(value)
    return list(value) if isinstance(value, tuple) else value


@cache
def _with_defaults(path: str) -> Procedure:
    return resolve_name(path)()


def _make(method: Method, options: dict[str, Any], table: dict[str, str], adapter: Any, kind: str) -> Procedure:
    if isinstance(method, Mapping):
        options = dict(method) | options
        method = options.pop("name", "")
    if isinstance(method, str):
        if method not in table:
            raise unknown_name(kind, method, table)
        return _configured(_with_defaults(table[method]), options)
    if isinstance(method, Procedure):
        return _configured(method, options)
    if not callable(method):
        raise InputError(f"A {kind} is a name or a function, not {method!r}. Choose from: {', '.join(table)}.")
    count = {"n_communities": options.pop("n_communities", None)} if adapter is FunctionDetector else {}
    return adapter(function=method, options=options, **count)


def _configured(procedure: Procedure, options: dict[str, Any]) -> Procedure:
    known = [field.name for field in fields(procedure)]
    for name in options.keys() - known:
        raise unknown_name(f"{name_of(procedure)} option", name, known)
    parts: dict[str, Callable[[Method], Any]] = {"detector": make_detector, "scorer": make_scorer}
    nested = {name: make(options[name]) for name, make in parts.items() if options.get(name) is not None}
    return replace(procedure, **options | nested)
