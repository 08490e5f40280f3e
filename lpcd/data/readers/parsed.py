"""What every reader is told, and what it hands back."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from lpcd.core import InputError, Procedure
from lpcd.core.errors import unknown_name
from lpcd.data.edges import counted

DIRECTED = "The file is directed. Direction was ignored."

Column = str | Annotated[int, Field(ge=1, strict=True)]
Format = Literal["edges", "matrix", "adjlist", "sif", "mtx", "gml", "graphml", "gexf", "pajek"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Procedure):
    """The keywords of ``read_graph``, which describes them."""

    source: Column | None = None
    target: Column | None = None
    weight: Column | Literal[False] | None = None
    repeats: Literal["merge", "sum", "count"] = "merge"
    header: bool | None = None
    separator: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    names: str | None = None
    format: Format | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        for name in options.keys() - known:
            raise unknown_name("reading option", name, known)
        if (options.get("source") is None) != (options.get("target") is None):
            raise InputError("--source and --target go together. Give both, or neither.")
        return cls(**options)

    @property
    def weighted(self) -> bool:
        return self.weight is not False and self.repeats != "count"


@dataclass(frozen=True, kw_only=True)
class Parsed:
    """A file's edges as it lists them, before any are merged.

    Attributes:
        how: The format and the columns used, as the end of the sentence "Read FILE as ...".
        ids: The distinct node ids, in order of first appearance.
        ends: Positions in ``ids``, ``(2, rows)``.
        attributes: Further values of the nodes, by name.
    """

    how: str
    ids: list[str]
    ends: np.ndarray
    weight: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    attributes: dict[str, list[str]] = field(default_factory=dict)


def unused_numbers(kind: str, labels: list[str]) -> list[str]:
    note = f"Left {counted(len(labels), f'numeric {kind}')} unused: {', '.join(labels)}. --weight makes one the weight."
    return [note] if labels else []
