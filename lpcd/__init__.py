"""Community detection for networks with missing and spurious edges."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lpcd.api.detection import detect, detect_many
    from lpcd.api.links import predict_links, score_links
    from lpcd.api.registry import make_detector, make_scorer
    from lpcd.api.result import Result
    from lpcd.core import Graph, InputError
    from lpcd.data.convert import as_graph
    from lpcd.data.readers import read_graph

# Names load on first use, so that `lpcd --help` does not wait for torch.
_HOMES = {
    "lpcd.api.detection": ("detect", "detect_many"),
    "lpcd.api.links": ("predict_links", "score_links"),
    "lpcd.api.registry": ("make_detector", "make_scorer"),
    "lpcd.api.result": ("Result",),
    "lpcd.core": ("Graph", "InputError"),
    "lpcd.data.convert": ("as_graph",),
    "lpcd.data.readers": ("read_graph",),
}

__all__ = [
    "Graph",
    "InputError",
    "Result",
    "as_graph",
    "detect",
    "detect_many",
    "make_detector",
    "make_scorer",
    "predict_links",
    "read_graph",
    "score_links",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("lpcd")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'lpcd' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
