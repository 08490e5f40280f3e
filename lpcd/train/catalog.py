"""Offering every method, dataset and damage to Hydra, with the defaults that its class declares."""

import builtins
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigLoadError, ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from lpcd.api.names import DETECTORS, SCORERS
from lpcd.api.registry import make_detector, make_scorer, settings_of
from lpcd.data.damage import DAMAGES
from lpcd.data.datasets import NAMES, Files, Named
from lpcd.data.generators import GENERATORS

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def _method(make: Callable[[str], Any], name: str) -> dict[str, Any]:
    settings = settings_of(make(name))
    return settings | ({"n_communities": "${n_communities}"} if "n_communities" in settings else {})


def _part(kind: Any, **settings: Any) -> dict[str, Any]:
    return {"_target_": f"{kind.__module__}.{kind.__name__}"} | asdict(kind(**settings))


def _damage(name: str) -> dict[str, Any]:
    return _part(DAMAGES[name]) | ({} if name == "none" else {"rate": "${rate}"})


# Each entry is built only when chosen, so that a run imports only the libraries of its own methods.
_ENTRIES: dict[str, Callable[[], dict[str, Any]]] = {
    **{f"method/{name}": partial(_method, make_detector, name) for name in DETECTORS},
    **{f"method/{name}": partial(_method, make_scorer, name) for name in SCORERS},
    **{f"dataset/{name}": partial(_part, Named, name=name) for name in NAMES},
    **{f"dataset/{name}": partial(_part, kind) for name, kind in (GENERATORS | {"files": Files}).items()},
    **{f"damage/{name}": partial(_damage, name) for name in DAMAGES},
}


class Catalog(ConfigSource):
    """The config source ``lpcd://``. It puts the entry ``group/name`` at ``group.name``, so a group can hold many."""

    @staticmethod
    def scheme() -> str:
        return "lpcd"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return bool(self.list(config_path, None))

    def is_config(self, config_path: str) -> bool:
        return config_path.removesuffix(".yaml") in _ENTRIES

    def list(self, config_path: str, results_filter: ObjectType | None) -> builtins.list[str]:
        paths = [entry.split("/") for entry in _ENTRIES]
        if not config_path:
            return [] if results_filter is ObjectType.CONFIG else sorted({group for group, _ in paths})
        names = sorted(name for group, name in paths if group == config_path.rstrip("/"))
        return [] if results_filter is ObjectType.GROUP else names

    def load_config(self, config_path: str) -> ConfigResult:
        if not self.is_config(config_path):
            raise ConfigLoadError(f"Config not found: {config_path}")
        entry = config_path.removesuffix(".yaml")
        config = OmegaConf.create(_ENTRIES[entry]())
        return ConfigResult(self.provider, self.full_path(), config, {"package": entry.replace("/", ".")})


class CatalogPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("lpcd", "lpcd://")


def is_built_in(config_path: str) -> bool:
    return config_path.removesuffix(".yaml") in _ENTRIES or (CONF / config_path).exists()


Plugins.instance().register(Catalog)
Plugins.instance().register(CatalogPath)
