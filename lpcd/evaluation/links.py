"""The task of finding the edges that a copy has lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from lpcd import metrics
from lpcd.api.links import predict_links, score_links
from lpcd.api.names import DEFAULT_TOP
from lpcd.api.registry import Method, make_scorer
from lpcd.core import Graph, InputError, Procedure
from lpcd.core.procedure import Count
from lpcd.data.damage import non_edges
from lpcd.evaluation.copies import Copy
from lpcd.evaluation.task import Contender, Outcome, Task
from lpcd.ops.random import derive


class Ranking(NamedTuple):
    """Test pairs ``(2, P)`` with their scores, and the method's own best non-edges ``(2, top)``."""

    pairs: Tensor
    scores: Tensor
    best: Tensor


@dataclass(frozen=True, kw_only=True)
class PredictLinks(Task):
    """Measure the AUC of lost edges against as many true non-edges, and the precision of the ``top`` of all pairs."""

    top: Count = DEFAULT_TOP

    columns: ClassVar[tuple[str, ...]] = ("auc", "precision")

    def make(self, method: Method, **options: Any) -> Procedure:
        return cast(Procedure, make_scorer(method, **options))

    def titles(self) -> dict[str, str]:
        return {"auc": "AUC", "precision": f"Precision at {self.top}"}

    def check(self, contender: Contender, copy: Copy) -> None:
        truth, observed = copy.truth.graph, copy.observed
        kept = int(truth.has_edges(observed.edges).sum())
        if kept == truth.num_edges or truth.num_edges + observed.num_edges - kept == comb(truth.num_nodes, 2):
            raise InputError("Link prediction needs both lost edges and non-edges. Use damage=missing, or raise rate.")

    def pose(self, contender: Contender, copy: Copy, seed: int) -> tuple[Graph, Tensor]:
        """Ask about the lost edges and as many pairs that are neither true nor seen, in an order that tells nothing."""
        truth, observed = copy.truth.graph, copy.observed
        lost = truth.edges[:, ~observed.has_edges(truth.edges)]
        absent = non_edges(truth.add_edges(observed.edges), lost.shape[1], derive(seed, "non-edges", copy.instance))
        return observed, truth.with_edges(torch.cat([lost, torch.from_numpy(absent)], dim=1)).edges

    def solve(self, method: Method, posed: Sequence[tuple[Graph, Tensor]], seed: int, device: str) -> list[Ranking]:
        rankings = []
        for graph, pairs in posed:
            best = predict_links(graph, self.top, method, seed, device)[["source", "target"]]
            scores = score_links(graph, pairs, method, seed, device)
            rankings.append(Ranking(pairs, scores, torch.tensor(best.to_numpy(np.int64).T)))
        return rankings

    def score(self, contender: Contender, copy: Copy, answer: Ranking) -> Outcome:
        is_true = copy.truth.graph.has_edges
        precision = int(is_true(answer.best).sum()) / self.top
        return {"scores": {"auc": metrics.auc(is_true(answer.pairs), answer.scores), "precision": precision}}
