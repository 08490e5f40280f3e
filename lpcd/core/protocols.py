"""The two protocols that carry everything: any scorer combines with any detector."""

from typing import Protocol, runtime_checkable

from torch import Tensor

from lpcd.core.batch import GraphBatch
from lpcd.core.partition import Partition


@runtime_checkable
class Detector(Protocol):
    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        """Find each member's communities."""


@runtime_checkable
class LinkScorer(Protocol):
    def __call__(self, graphs: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        """Score pairs ``(2, P)``, each within one member; higher means likelier to be an edge."""
