"""What a report shows, as plain graphs and tables, and how far that can be trusted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from lpcd.core import Graph
from lpcd.data.bipartite import BIPARTITE, is_bipartite
from lpcd.data.edges import counted

DOUBTFUL_BELOW = 0.7

Level = Literal["high", "fair", "low", "unknown"]


class Trust(NamedTuple):
    level: Level
    headline: str
    reasons: list[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """The result of one run. Arrays follow ``graph.nodes``.

    Attributes:
        labels: Communities numbered from the largest; those of nodes with no edge come last.
        missing, spurious: The edges to mark, best first: source, target and score.
        top: How many of each were asked for.
        settings: The method's ``name`` and its settings.
        doubts: What the method said of its run.
        has_structure: Whether the method found the communities better than chance; None if it cannot tell.
    """

    graph: Graph
    labels: np.ndarray
    confidence: np.ndarray | None
    missing: pd.DataFrame
    spurious: pd.DataFrame
    top: int
    settings: dict[str, Any]
    doubts: tuple[str, ...] = ()
    has_structure: bool | None = None

    @cached_property
    def degree(self) -> np.ndarray:
        return self.graph.degree.numpy()

    @cached_property
    def doubtful(self) -> np.ndarray:
        """Which nodes have an edge and may well be misplaced."""
        if self.confidence is None:
            return np.zeros(len(self.labels), bool)
        return (self.confidence < DOUBTFUL_BELOW) & (self.degree > 0)

    @cached_property
    def arcs_between(self) -> sp.csr_array:
        """The number of arcs from each community to each, as a sparse matrix."""
        nodes, labels = np.flatnonzero(self.degree), self.labels.astype(np.int32)
        shape = (len(labels), labels[nodes].max() + 1)
        members = sp.csr_array((np.ones(len(nodes), np.int32), (labels[nodes], nodes.astype(np.int32))), shape[::-1])
        # Unlike a list of all arcs, this product adds up its repeats without sorting them.
        reached = labels[self.graph.col.numpy()]
        rowptr = self.graph.rowptr.numpy().astype(sp.get_index_dtype(maxval=len(reached)))
        return members @ sp.csr_array((np.ones_like(reached), reached, rowptr), shape)

    @cached_property
    def communities(self) -> pd.DataFrame:
        """Each community's size, the share of its members' ties that stay inside, and its members' confidence."""
        connected = self.degree > 0
        labels, sizes = self.labels[connected], np.bincount(self.labels[connected])
        confidence = np.nan if self.confidence is None else np.bincount(labels, self.confidence[connected]) / sizes
        return pd.DataFrame(
            {
                "size": sizes,
                "inside": self.arcs_between.diagonal() / self.arcs_between.sum(axis=1),
                "confidence": confidence,
                "doubtful": np.bincount(self.labels[self.doubtful], minlength=len(sizes)),
            }
        )

    @cached_property
    def trust(self) -> Trust:
        """Say in plain words how far the communities and the two lists can be trusted."""
        method, connected = self.settings["name"], self.degree > 0
        shares = self.arcs_between.sum(axis=1) / len(self.graph.col)
        inside = self.arcs_between.diagonal().sum() / len(self.graph.col)
        reasons = list(self.doubts)
        if self.confidence is None:
            verdict = Trust("unknown", "These communities are untested", reasons)
            reasons.append(
                f"{method} gives no confidence, and may find groups even in a random graph. The method joint says "
                "how sure it is, and lpcd compare shows whether other methods agree."
            )
        else:
            mean, doubtful = float(self.confidence[connected].mean()), int(self.doubtful.sum())
            verdict = next(Trust(level, words, reasons) for least, level, words in _VERDICTS if mean >= least)
            if len(shares) > 1:
                reasons.append(
                    f"By the model's own estimate, {_percent(mean)} of the nodes are placed right. "
                    "That is too hopeful where real groups differ from the model's."
                )
                if doubtful:
                    verb = "is" if doubtful == 1 else "are"
                    reasons.append(
                        f"{counted(doubtful, 'node')} {verb} doubtful (confidence below {DOUBTFUL_BELOW:.0%})."
                    )
        if len(shares) > 1:
            reasons.append(
                f"Of the edges, {_percent(inside)} stay inside a community. "
                f"For groups of these sizes drawn at random it would be {_percent(float(shares @ shares))}."
            )
        if isolated := int((~connected).sum()):
            reasons.append(f"{counted(isolated, 'node')} with no edge could belong anywhere.")
        reasons.append(
            "Predicted and suspect edges are leads to check, and many will be wrong. "
            "The command lpcd links measures the precision of a ranking on this graph."
        )
        if self.graph.num_edges > 1 and is_bipartite(self.graph):
            return Trust("low", "This graph does not suit the models", [BIPARTITE, *reasons])
        if self.has_structure is False or len(shares) == 1:
            return Trust("low", "There is no evidence of communities", reasons)
        return verdict


_VERDICTS: list[tuple[float, Level, str]] = [
    (0.9, "high", "The communities are clear"),
    (DOUBTFUL_BELOW, "fair", "The cores are clear, the borders less so"),
    (0, "low", "These communities are uncertain"),
]


def _percent(share: float) -> str:
    if 0.99 < share < 1 or 0 < share < 0.01:
        return "over 99%" if share > 0.5 else "under 1%"
    return f"{share:.0%}"
