"""The task of finding communities in damaged copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, cast

import numpy as np
import torch

from lpcd import metrics
from lpcd.api.detection import detect_many
from lpcd.api.names import SCORERS
from lpcd.api.registry import Method, make_detector
from lpcd.api.result import Result
from lpcd.core import Evidence, Graph, GraphBatch, InputError, Procedure
from lpcd.evaluation.copies import Copy
from lpcd.evaluation.task import TRUTH, Contender, Outcome, Task

NEED_LABELS = ("nmi", "ari", "ami")

# A larger graph is no longer readable as a picture.
_MOST_NODES_DRAWN = 2000


@dataclass(frozen=True, kw_only=True)
class FindCommunities(Task):
    """Compare each partition with the true one, on the nodes that still have an edge.

    Attributes:
        nmi_average: How NMI is normalised. LPGSE's paper uses the arithmetic mean, and CDLP's the geometric.
    """

    nmi_average: Literal["arithmetic", "geometric"] = "arithmetic"

    columns: ClassVar[tuple[str, ...]] = ("nmi", "ari", "ami", "modularity", "n_communities")

    def make(self, method: Method, **options: Any) -> Procedure:
        if isinstance(method, str) and method in SCORERS:
            raise InputError(f"{method} scores links and finds no communities. Add task=links.")
        return cast(Procedure, make_detector(method, **options))

    def titles(self) -> dict[str, str]:
        nmi = "NMI" if self.nmi_average == "arithmetic" else "NMI (geometric)"
        return {"nmi": nmi, "ari": "ARI", "ami": "AMI", "modularity": "Modularity on the intact network"}

    def check(self, contender: Contender, copy: Copy) -> None:
        if not copy.scored.any() and (contender.oracle or contender.n_communities == TRUTH):
            raise InputError(
                f"{contender.name} is set to use the true labels or their count, but the dataset has none. "
                "Give labels, or set n_communities to a number or to null."
            )
        if (count := _count(contender, copy) or 0) > (connected := copy.connected.sum()):
            raise InputError(f"n_communities={count} is more than the {connected} nodes that have an edge. Lower it.")

    def pose(self, contender: Contender, copy: Copy, seed: int) -> tuple[Graph, int | None]:
        return copy.observed, _count(contender, copy)

    def solve(self, method: Method, posed: Sequence[tuple[Graph, int | None]], seed: int, device: str) -> list[Result]:
        graphs, counts = zip(*posed, strict=True)
        return detect_many(graphs, method, counts, seed, device)

    def score(self, contender: Contender, copy: Copy, answer: Result) -> Outcome:
        result = self._best_by_truth(answer, copy) if contender.oracle else answer
        truth, found = copy.truth.labels[copy.scored], result.labels.numpy()[copy.scored]
        told = "true count" if contender.n_communities == TRUTH else f"{contender.n_communities} given"
        scores = {
            "told_count": told if contender.n_communities else "no",
            "modularity": float(metrics.modularity(GraphBatch.of([copy.truth.graph]), result.labels)),
            "n_communities": len(np.unique(result.labels.numpy()[copy.connected])),
        }
        outcome: Outcome = {"scores": scores}
        if len(truth):
            scores["nmi"] = metrics.nmi(truth, found, self.nmi_average)
            scores["ari"], scores["ami"] = metrics.ari(truth, found), metrics.ami(truth, found)
            if result.confidence is not None:
                outcome["confidence"] = result.confidence[copy.scored]
                outcome["right"] = torch.from_numpy(matched(truth, found) == truth)
        if copy.instance == 0 and copy.observed.num_nodes <= _MOST_NODES_DRAWN and not contender.oracle:
            outcome["labels"] = result.labels
            if isinstance(result.details, Evidence):
                outcome["repaired"] = torch.from_numpy(np.flatnonzero(copy.connected))[result.repaired().edges]
        return outcome

    def _best_by_truth(self, result: Result, copy: Copy) -> Result:
        if not hasattr(result.details, "candidates"):
            raise InputError(f"{result.method} lists no candidates for an oracle to choose among. Rename it.")
        truth, labelled = copy.truth.labels[copy.scored], copy.scored[copy.connected]
        best = max(
            (candidate.labels.cpu() for candidate in result.details.candidates),
            key=lambda labels: metrics.nmi(truth, labels[labelled], self.nmi_average),
        )
        labels = len(best) + torch.arange(len(copy.connected))
        labels[copy.connected] = best
        return replace(result, labels=labels, confidence=None)


def _count(contender: Contender, copy: Copy) -> int | None:
    if isinstance(contender.n_communities, str):
        return len(np.unique(copy.truth.labels[copy.scored]))
    return contender.n_communities


def matched(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Renumber communities as the true ones, under the best one-to-one matching; the rest get higher numbers."""
    names, truth = np.unique(truth, return_inverse=True)
    found = np.unique(found, return_inverse=True)[1]
    partner = metrics.best_partners(found, truth)[found]
    return np.where(partner >= 0, names[partner], names[-1] + 1 + found)
