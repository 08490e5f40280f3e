"""The base of configured procedures, which check their settings as soon as they are made."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, ClassVar, Self, cast, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from lpcd.core.errors import InputError
from lpcd.core.graph import Graph

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
OpenShare = Annotated[float, Field(gt=0, lt=1)]
ShareBelowOne = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]


@cache
def _validator(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


@cache
def _field_types(procedure: type) -> dict[str, Any]:
    return get_type_hints(procedure, include_extras=True)


def checked(name: str, value: Any, kind: Any) -> Any:
    """Return ``value`` as the annotated type ``kind``, or raise an ``InputError`` that names the setting."""
    try:
        valid = _validator(kind).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(f"{name}={value!r} is not allowed: {reason}.") from None
    if isinstance(value, bool) and not isinstance(valid, bool):
        raise InputError(f"{name}={value} is not allowed: it should be a number.")
    return valid


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """A frozen dataclass whose fields are its settings. Their annotations state the allowed values.

    Attributes:
        uses_weights: Whether edge weights affect the result.
        bytes_per_edge: A low estimate of the peak memory, for ``memory``.
    """

    uses_weights: ClassVar[bool] = False
    bytes_per_edge: ClassVar[int] = 100

    def __post_init__(self) -> None:
        kinds = _field_types(cast(type, type(self)))
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, getattr(self, field.name), kinds[field.name]))

    def memory(self, graph: Graph) -> int:
        """The bytes without which a run on this graph would fail, in the procedure itself or in one that it wraps."""
        settings = (getattr(self, field.name) for field in fields(self))
        parts = [part.memory(graph) for part in settings if isinstance(part, Procedure)]
        return max([self.bytes_per_edge * graph.num_edges, *parts])

    @property
    def on_host(self) -> bool:
        """Whether a CPU library does nearly all the work, so that a GPU gains nothing."""
        return False

    @property
    def takes_count(self) -> bool:
        """Whether the procedure can be told the number of communities, as must any ``detector`` that it wraps."""
        return hasattr(self, "n_communities") and getattr(getattr(self, "detector", None), "takes_count", True)

    def with_count(self, n_communities: int | None) -> Self:
        """Return a copy that looks for this many communities, if the procedure takes a count."""
        change: dict[str, Any] = {"n_communities": n_communities}
        return replace(self, **change) if self.takes_count else self
