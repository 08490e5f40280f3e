"""Telling a header from data, and what its names mean."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lpcd.data.readers.cells import is_number, is_time, mostly
from lpcd.data.readers.table import Row, Table, column_of, split, usual_width

# The words that set the two ends' names apart, as in source_id and target_id; likeliest first.
_END_WORDS = [
    tuple(pair.split("/"))
    for pair in """source/target src/dst src/dest src/tgt src/trg src/target source/destination source/dest from/to
    sender/receiver sender/recipient ego/alter origin/destination origin/dest head/tail bait/prey citing/cited
    caller/callee follower/followee follower/followed parent/child 1/2 a/b u/v i/j 0/1 one/two first/second left/right
    start/end x/y""".split()  # noqa: SIM905
]
_ID_WORDS = {"id", "name", "node", "vertex", "label"}
_HEADER_WORDS = {word for pair in _END_WORDS for word in pair} | _ID_WORDS
_HEADER_WORDS |= set(
    """account actor airport author category character city class cluster column community company contact count
    country date edge employee entity friend gene group hero index interaction interactor item link manager member
    neighbor neighbour object page paper participant partner person player protein relation relationship score species
    station student subject symbol team time timestamp type user value weight word""".split()  # noqa: SIM905
)
_NOT_END_WORDS = {"date", "time", "timestamp", "year", "lat", "lon", "lng", "latitude", "longitude"}
_NOT_END_WORDS |= {"type", "weight", "score", "count", "value", "degree", "size", "age"}
_THIRD = {"1": "2", "2": "3", "b": "c"}
_WEIGHT_NAMES = ["weight", "weights", "edge weight", "link weight", "edgeweight", "wt", "w", "combined score"]
_TITLE_ROWS = 30


def words(name: str) -> tuple[str, ...]:
    """Cut a name such as FromNodeId, protein_1 or "Weight (kg)" into lower-case words, without any unit."""
    bare = re.sub(r"(?<=\S)\s*[(\[].*[)\]]$", "", name)
    return tuple(word.lower() for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", bare))


def _spelled(name: str) -> tuple[str, ...]:
    """As ``words``, but also cut names whose letter case hides the joints, such as FROMNODEID."""
    joined = re.compile(r"(source|target|from|to|src|dst)?(node|vertex|user|gene|protein)?([ab])?(id|name)?")
    parts = [(word, joined.fullmatch(word)) for word in words(name)]
    return tuple(part for word, match in parts for part in (match.groups() if match else [word]) if part)


def named_ends(names: Sequence[str]) -> list[tuple[int, int]]:
    """Find the pairs of columns whose names best say that they are the two ends. Several are a tie."""
    position: dict[tuple[Any, ...], int] = {}
    for at, spelling in enumerate(map(_spelled, names)):
        position.setdefault(spelling, at)
    ranked: dict[tuple[int, int, int], list[tuple[int, int]]] = {}
    for name, at in position.items():
        for rank, (first, second) in enumerate(_END_WORDS):
            other = position.get(tuple(second if word == first else word for word in name), at)
            # friend1, friend2 and friend3 are a list.
            listed = tuple(_THIRD.get(second) if word == first else word for word in name) in position
            if other != at and not listed and not _NOT_END_WORDS.intersection(name):
                stem = set(name) - {first}
                # source_id and source_name name the same node, so the leftmost of those serves.
                key = (0, rank, len(stem) * len(names) + at) if stem <= _ID_WORDS and first != "x" else (1, rank, 0)
                ranked.setdefault(key, []).append((at, other))
    return ranked[min(ranked)] if ranked else []


def named_weight(names: Sequence[str]) -> int | None:
    spelled = [" ".join(words(name)) for name in names]
    return next((spelled.index(name) for name in _WEIGHT_NAMES if name in spelled), None)


@dataclass(frozen=True)
class Layout:
    """A table's column names, if it has any, and the sample of its data rows."""

    names: list[str] | None
    rows: list[Row]
    notes: list[str]

    @property
    def width(self) -> int:
        return len(self.names) if self.names else usual_width([row.cells for row in self.rows])

    def label(self, at: int) -> str:
        return repr(self.names[at]) if self.names and self.names[at] else f"column {at + 1}"

    def find(self, column: str | int) -> int | None:
        """Look a column up by its name, in any letter case, or by its number from 1."""
        names = [name.lstrip("#% ").casefold() for name in self.names or []]
        if isinstance(column, str) and (name := column.lstrip("#% ").strip().casefold()) in names:
            return names.index(name)
        return int(column) - 1 if str(column).isdecimal() and 1 <= int(column) <= self.width else None

    def listing(self) -> str:
        shown = ", ".join(self.label(at) for at in range(min(self.width, 20)))
        return f"Its columns are {shown}{', ...' if self.width > 20 else ''}."


def find_layout(table: Table, header: bool | None, asked: Sequence[str | int | None] = ()) -> Layout:
    """Find the header and the first data row.

    Args:
        header: Whether there is a header; None works it out.
        asked: The columns that the user chose. A row that holds those names is the header.
    """
    head = table.head
    width = usual_width([row.cells for row in head])
    first = next((at for at, row in enumerate(head) if len(row.cells) >= width or _names_rows(head, at)), 0)
    # Names of groups of columns, with gaps between them, may stand above the columns' own names.
    numeric = [any(map(is_number, row.cells)) for row in head[first : first + 3]]
    first += "" in head[first].cells[1:] and numeric == [False, False, True]
    found = None if header is False else _stated_header(head, asked)
    if found is None and header is not False:
        if names := _commented_header(table, width):
            return Layout(names, head, [])
        if header or _is_header(table, first):
            found = first
    if found is None:
        start = next((at for at, row in enumerate(head[:first]) if sum(map(bool, row.cells)) > 1), first)
        return Layout(None, head[start:], _skipped(table, head[:start]))
    names = ["", *head[found].cells] if _names_rows(head, found) else head[found].cells
    return Layout(names, head[found + 1 :], _skipped(table, head[:found]))


def states_ends(cells: list[str]) -> bool:
    """Tell whether these cells name two ends in words that headers use and ids seldom do."""
    return any(all(_is_header_word(cells[at]) for at in pair) for pair in named_ends(cells)[:1])


def _is_header_word(cell: str) -> bool:
    return any(len(word) > 1 and word in _HEADER_WORDS for word in _spelled(cell))


def _skipped(table: Table, titles: list[Row]) -> list[str]:
    shown = ", ".join(repr(" ".join(filter(None, row.cells))[:40]) for row in titles[:3])
    return [f"Skipped the {table.file.unit}s above the table: {shown}."] if titles else []


def _stated_header(head: list[Row], asked: Sequence[str | int | None]) -> int | None:
    names = [name for name in asked if isinstance(name, str) and not name.isdecimal()]
    for at, row in enumerate(head[:_TITLE_ROWS]):
        if names and all(Layout(row.cells, [], []).find(name) is not None for name in names):
            return at
        if states_ends(row.cells):
            # user1 and user2 are ids where there is a user3, and so are source and target where they recur.
            others = {_numbered(cell) for other in head[at + 1 :] if other.cells != row.cells for cell in other.cells}
            if not any(_numbered(row.cells[end]) in others for end in named_ends(row.cells)[0]):
                return at
    return None


def _commented_header(table: Table, width: int) -> list[str] | None:
    """SNAP, among others, names the columns in a comment."""
    for line in reversed(table.comments):
        for separator in (table.separator, "\t", ",", " "):
            for cells in (split(line.lstrip("#% \t"), separator), split(line, separator)):
                if len(cells) == width and all(len(cell) < 40 for cell in cells) and _plainly_names(cells):
                    return cells
    return None


def _plainly_names(cells: list[str]) -> bool:
    pairs = named_ends(cells)
    return bool(pairs) and not any(is_number(cell) for cell in cells) and all(len(words(cell)) <= 5 for cell in cells)


def _names_rows(head: list[Row], at: int) -> bool:
    """R leaves the column of row numbers out of the header."""
    cells, below = head[at].cells, head[at + 1 :]
    if len(cells) < 2 or any(map(is_number, cells)) or {len(row.cells) for row in below} != {len(cells) + 1}:
        return False
    return column_of(below, 0) == [str(number + 1) for number in range(len(below))]


def _numbered(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _shape(cell: str) -> str:
    """Reduce an id to its kinds of character: "Ann Lee" and "Bo Li" are both "Aa Aa". One letter is its own kind."""
    kinds = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell)
    return "?" if len(cell) == 1 else re.sub(r"(.)\1+", r"\1", kinds)


def _is_header(table: Table, at: int) -> bool:
    """Judge a first row whose names, if they are names, are not among the well-known ones."""
    (line, cells), below = table.head[at], table.head[at + 1 :]
    columns = [column_of(below, column) for column in range(len(cells))]
    numeric = [mostly(lambda cell: is_number(cell) or is_time(cell), column) for column in columns]
    names = cells if cells[0] else cells[1:]
    # pandas numbers the columns of a frame that has no names.
    if names == [str(number) for number in range(len(names))] and below and (not cells[0] or not numeric[0]):
        return True
    if any(is_number(cell) or is_time(cell) for cell in cells):
        return False
    if any(table.holds(cell, line) for cell in names[:2]):
        return False
    if any(numeric) or not cells[0] or len(cells) < 2:
        return any(numeric) or not cells[0]

    sample = columns[0] + columns[1]
    if any(re.search(r"\d", cell) and _numbered(cell) in map(_numbered, sample) for cell in cells[:2]):
        return False
    if all(map(_is_header_word, cells[:2])):
        return True
    unlike = not set(map(_shape, cells[:2])) & set(map(_shape, sample))
    if unlike and below and (named_ends(cells) or len(below) >= 20):
        return True
    seen = Counter(sample)
    lone_pairs = sum(seen[source] == seen[target] == 1 for source, target in zip(*columns[:2], strict=True))
    if 2 * lone_pairs >= len(below) or (not unlike and any(len(c) == 1 or re.search(r"\d", c) for c in cells[:2])):
        return False
    raise table.file.error(
        f"{cells[0]!r} and {cells[1]!r} appear nowhere else, so this could be a header or an edge. "
        "Say which with --header or --no-header.",
        line,
    )
