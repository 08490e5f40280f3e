"""What detectors and link rankings return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from torch import Tensor

from lpcd.core.graph import Graph


class ScoredPairs(NamedTuple):
    """Node pairs ``(2, P)`` and their scores ``(P,)``."""

    pairs: Tensor
    scores: Tensor

    def select(self, index: Tensor) -> "ScoredPairs":
        return ScoredPairs(self.pairs[:, index], self.scores[index])

    def best(self, top: int) -> "ScoredPairs":
        """Keep the ``top`` highest, best first; ties keep their order."""
        found = self
        if 0 < top < len(self.scores) // 8:
            found = self.select((self.scores >= self.scores.topk(top, sorted=False).values.min()).nonzero().squeeze(1))
        return found.select(found.scores.argsort(descending=True, stable=True)[:top])


@runtime_checkable
class Evidence(Protocol):
    """What a method that repairs the graph believes about the edges of one member. Pairs index that member."""

    def repaired(self) -> Graph:
        """Return the graph as the method believes it to be."""

    def missing(self, top: int) -> ScoredPairs:
        """Rank up to ``top`` non-edges, likeliest first."""

    def spurious(self, top: int) -> ScoredPairs:
        """Rank up to ``top`` edges, most suspect first."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Partition:
    """The communities of every member of a batch.

    Attributes:
        labels: Each node's community, counted from 0 within its member, ``(N,)``.
        confidence: The chance that each node is placed right, ``(N,)``.
        likeliest: Each node's few likeliest communities, best first and padded with -1, ``(N, k)``.
        probabilities: The probabilities of those communities, ``(N, k)``.
        details: One object per member that shows the method's working; it may be ``Evidence``.
        notes: Per member, sentences that the user should read.
    """

    labels: Tensor
    confidence: Tensor | None = None
    likeliest: Tensor | None = None
    probabilities: Tensor | None = None
    details: Sequence[Any] | None = None
    notes: Sequence[tuple[str, ...]] | None = None
