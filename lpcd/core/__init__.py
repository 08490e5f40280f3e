"""The types that every other part shares."""

from lpcd.core.batch import GraphBatch
from lpcd.core.errors import InputError
from lpcd.core.graph import Graph
from lpcd.core.partition import Evidence, Partition, ScoredPairs
from lpcd.core.procedure import Procedure
from lpcd.core.protocols import Detector, LinkScorer

__all__ = [
    "Detector",
    "Evidence",
    "Graph",
    "GraphBatch",
    "InputError",
    "LinkScorer",
    "Partition",
    "Procedure",
    "ScoredPairs",
]
