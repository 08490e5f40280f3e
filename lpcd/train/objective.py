"""The number that a search maximises."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from omegaconf import DictConfig

from lpcd.core.errors import unknown_name
from lpcd.evaluation.communities import NEED_LABELS
from lpcd.evaluation.experiment import Experiment
from lpcd.evaluation.task import TRUTH


@dataclass(frozen=True)
class Objective:
    """One method's mean score over all copies, where a copy that it failed on counts as 0."""

    method: str
    score: str
    uses_true_labels: bool
    uses_true_count: bool

    @classmethod
    def of(cls, config: DictConfig, experiment: Experiment) -> Self | None:
        if (score := config.objective.score) is None:
            return None
        contenders = {contender.name: contender for contender in experiment.contenders}
        if (method := config.objective.method or next(iter(contenders))) not in contenders:
            raise unknown_name("objective.method", method, contenders)
        chosen = contenders[method]
        return cls(method, score, score in NEED_LABELS or chosen.oracle, chosen.n_communities == TRUTH)

    def __call__(self, results: pd.DataFrame) -> float:
        return float(results.loc[results["method"] == self.method, self.score].fillna(0).mean())

    def __str__(self) -> str:
        labels = "uses the true labels" if self.uses_true_labels else "uses no true labels"
        return (
            f"mean {self.score} of {self.method}; {labels}"
            + "; the method is told the true count" * self.uses_true_count
        )
