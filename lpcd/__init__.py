"""Community detection for networks with missing and spurious edges."""

from importlib.metadata import version

from lpcd.api.detection import detect, detect_many
from lpcd.api.links import predict_links, score_links
from lpcd.api.registry import make_detector, make_scorer
from lpcd.api.result import Result
from lpcd.core import Graph, InputError
from lpcd.data.convert import as_graph

__version__ = version("lpcd")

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
    "score_links",
]
