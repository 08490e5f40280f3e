"""What an experiment asks of its methods, and the form of their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from lpcd.api.registry import Method
from lpcd.core import Graph, Procedure
from lpcd.evaluation.copies import Copy
from lpcd.evaluation.statistics import ORACLE

TRUTH: Literal["truth"] = "truth"

Outcome = dict[str, Any]
"""One method's answer on one copy, as plain data and tensors: its ``scores``, and anything that figures need."""


@dataclass(frozen=True, eq=False)
class Contender:
    """A configured method under the name that it has in the tables.

    Attributes:
        n_communities: The count that the method is told: none, a number, or each copy's true count.
        grid: The settings that tell it from others of the same name.
        path: Where a user's function was imported from.
    """

    name: str
    procedure: Procedure
    n_communities: int | Literal["truth"] | None = None
    grid: dict[str, Any] = field(default_factory=dict)
    path: str = ""

    @property
    def oracle(self) -> bool:
        """Whether the true labels choose among the method's candidates. Only the name can ask for that."""
        return self.name.endswith(ORACLE)


@dataclass(frozen=True, kw_only=True)
class Task(Procedure):
    """Runs a method on copies and scores its answers. Only ``solve`` is timed, and it gives no method a label."""

    columns: ClassVar[tuple[str, ...]]

    def make(self, method: Method, **options: Any) -> Procedure:
        raise NotImplementedError

    def check(self, contender: Contender, copy: Copy) -> None:
        """Raise an ``InputError`` if the contender cannot be scored on such a copy."""

    def pose(self, contender: Contender, copy: Copy, seed: int) -> tuple[Graph, Any]:
        """Give all that the method gets to see of a copy: the observed graph, and what it is told or asked."""
        raise NotImplementedError

    def solve(self, method: Method, posed: Sequence[tuple[Graph, Any]], seed: int, device: str) -> Sequence[Any]:
        raise NotImplementedError

    def score(self, contender: Contender, copy: Copy, answer: Any) -> Outcome:
        raise NotImplementedError

    def titles(self) -> dict[str, str]:
        """Name the scores in the tables."""
        raise NotImplementedError
