"""Telling whether the code behind a stored result has changed."""

import ast
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, lru_cache, partial
from hashlib import sha256
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

Symbol = tuple[str, str]
"""A module and one of its top-level names, or "" for all of them."""

_REGISTERED = re.compile(r"(lpcd[\w.]+):(\w+)")


def code_digest(thing: Any, path: str = "") -> str:
    """Hash the source of a procedure or function, of those among its settings, and of all that they refer to.

    Names are followed from module to module, and stop at installed libraries, whose versions stand in for them.
    So editing one method leaves the digest of its neighbour in the same file alone. Comments and layout do not count.

    Args:
        path: Where a user's function was imported from. A closure or a partial does not know that itself.
    """
    module, _, name = path.replace(":", ".").rpartition(".")
    waiting = [*_roots(thing), *([(module, name)] if module else [])]
    own = {module.partition(".")[0] for module, _ in waiting} | {"lpcd"}
    # Files may change between two digests, but are read only once for each.
    seen, parts, outline_of = set(waiting), {path}, cache(_outline)
    while waiting:
        module, name = waiting.pop()
        if (package := module.partition(".")[0]) not in own and _is_library(package):
            parts.add(f"{package} {_version(package)}")
        elif outline := outline_of(module):
            text, needs = outline.parts(name)
            parts.update(text)
            waiting += needs - seen
            seen |= needs
    return sha256("\n".join(sorted(parts)).encode()).hexdigest()[:12]


def module_digest(*modules: str) -> str:
    """Hash these modules alone, without what they import."""
    text = [line for module in modules if (outline := _outline(module)) for line in outline.parts("")[0]]
    return sha256("\n".join(text).encode()).hexdigest()[:12]


@cache
def versions() -> dict[str, str]:
    """Give the versions of Python, lpcd and the libraries that it requires."""
    required = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("lpcd") or () if ";" not in line]
    return {"python": sys.version.split()[0]} | {name: _version(name) for name in ["lpcd", *required]}


@dataclass
class _Outline:
    """A module's top-level statements as text, each with the symbols that it needs."""

    always: list[tuple[str, set[Symbol]]] = field(default_factory=list)
    named: dict[str, list[tuple[str, set[Symbol]]]] = field(default_factory=lambda: defaultdict(list))

    def parts(self, name: str) -> tuple[list[str], set[Symbol]]:
        chosen = [part for key, parts in self.named.items() if name in ("", key) for part in parts] + self.always
        return [text for text, _ in chosen], {symbol for _, needs in chosen for symbol in needs}


def _find(module: str) -> ModuleSpec | None:
    """Locate a module without importing its parents. "package.name" is often no module at all."""
    if not (parent := module.rpartition(".")[0]):
        return None if module == "__main__" else find_spec(module)
    package = _find(parent)
    places = list(package.submodule_search_locations or ()) if package else []
    return PathFinder.find_spec(module, places)


def _outline(module: str) -> _Outline | None:
    spec = _find(module)
    if spec is None or not spec.has_location or not spec.origin:
        return None
    source = Path(spec.origin).read_bytes()
    if not spec.origin.endswith(".py"):
        return _Outline(always=[(sha256(source).hexdigest(), set())])
    return _parse(source, module, module if spec.submodule_search_locations else module.rpartition(".")[0])


@lru_cache(maxsize=1024)
def _parse(source: bytes, module: str, package: str) -> _Outline:
    outline = _Outline()
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name, symbols in _imports(node, package):
                (outline.always if name == "*" else outline.named[name]).append((f"{name} {symbols}", set(symbols)))
        else:
            definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
            parts = outline.named[getattr(node, "name", "")] if definition else outline.always
            parts.append((ast.dump(node), set(_references(node, module, package))))
    return outline


def _references(statement: ast.AST, module: str, package: str) -> Iterator[Symbol]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield module, node.id
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (symbol for _, symbols in _imports(node, package) for symbol in symbols)
        elif isinstance(node, ast.Constant) and (path := _REGISTERED.fullmatch(str(node.value))):
            yield path[1], path[2]


def _imports(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[tuple[str, list[Symbol]]]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield alias.asname or alias.name.partition(".")[0], [(alias.name, "")]
        else:
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield alias.asname or alias.name, [(module, alias.name.strip("*")), (f"{module}.{alias.name}", "")]


def _roots(thing: Any) -> Iterable[Symbol]:
    if isinstance(thing, partial):
        yield from _roots(thing.func)
    elif callable(thing) or is_dataclass(thing):
        named = thing if hasattr(thing, "__qualname__") else type(thing)
        name = named.__qualname__.partition(".")[0]
        yield named.__module__, name if name.isidentifier() else ""
        for setting in fields(thing) if is_dataclass(thing) and named is not thing else ():
            yield from _roots(getattr(thing, setting.name))


@cache
def _is_library(package: str) -> bool:
    spec = None if package in sys.stdlib_module_names else _find(package)
    if spec is None:
        return True
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    return place.is_relative_to(sysconfig.get_path("purelib")) or "site-packages" in place.parts


@cache
def _version(package: str) -> str:
    try:
        return metadata.version({"sklearn": "scikit-learn"}.get(package, package))
    except metadata.PackageNotFoundError:
        return ""
