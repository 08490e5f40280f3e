"""Telling a header from data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lpcd.data.readers.cells import MISSING, is_number, is_time, mostly
from lpcd.data.readers.column_names import is_header_word, named_ends, states_ends, words
from lpcd.data.readers.rows import Row, column_of, split, usual_width
from lpcd.data.readers.table import Table

_TITLE_ROWS = 30
_ROWS_THAT_SHOW_A_PATTERN = 20
_NAMES_FROM_R = (["V1", "V2"], ["X1", "X2"])
# Column names are seldom addresses, hold no number but a small one, and do not look like a person's full name.
_ID_MARKS = re.compile(r"@|://|\d\d|[4-9]|^[A-Z]\w+ [A-Z]\w+$")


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


def _skipped(table: Table, titles: list[Row]) -> list[str]:
    shown = ", ".join(repr(" ".join(filter(None, row.cells))[:40]) for row in titles[:3])
    return [f"Skipped the {table.file.unit}s above the table: {shown}."] if titles else []


def _stated_header(head: list[Row], asked: Sequence[str | int | None]) -> int | None:
    names = [name for name in asked if isinstance(name, str) and not name.isdecimal()]
    for at, row in enumerate(head[:_TITLE_ROWS]):
        if names and all(Layout(row.cells, [], []).find(name) is not None for name in names):
            return at
        if states_ends(row.cells):
            others = [cell for other in head[at + 1 :] if other.cells != row.cells for cell in other.cells]
            if not continue_series([row.cells[end] for end in named_ends(row.cells)[0]], others):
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


def continue_series(cells: Iterable[str], ids: Iterable[str]) -> bool:
    """Tell whether any cell is among the ids, or numbered like one: user1 is an id where there is a user3."""
    return not set(map(_numbered, ids)).isdisjoint(map(_numbered, cells))


def _numbered(cell: str) -> str:
    """Give the form that the ids of one series share: user1 and user27, or "Team A" and "Team C"."""
    return re.sub(r"(?<=[ _-])[A-Za-z]$", "?", re.sub(r"\d+", "0", cell))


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
    if not cells[0] or len(cells) < 2:
        return any(numeric) or not cells[0]
    # An edge would have a number wherever the other rows do, unless the numbers are ids or its own is missing.
    start = 2 * all(mostly(is_number, column) for column in columns[:2])
    if any(numeric[at] and cells[at] not in MISSING for at in range(start, len(cells))):
        return True
    if (verdict := _is_pair_of_names(cells, columns)) is None:
        raise table.file.error(
            f"{cells[0]!r} and {cells[1]!r} appear nowhere else, so this could be a header or an edge. "
            "Say which with --header or --no-header.",
            line,
        )
    return verdict


def _is_pair_of_names(cells: list[str], columns: list[list[str]]) -> bool | None:
    """Tell column names from an edge between two nodes that have no other; None if nothing shows which it is."""
    pair, ids = cells[:2], columns[0] + columns[1]
    if continue_series(pair, ids):
        return False
    unlike = not set(map(_shape, pair)) & set(map(_shape, ids))
    in_ids = set() if unlike else {word for node in ids for word in words(node)}
    if pair in _NAMES_FROM_R or all(is_header_word(cell) and in_ids.isdisjoint(words(cell)) for cell in pair):
        return True
    # To be unlike the ids is not enough for a header, since an odd pair of ids is so too.
    if unlike and ids:
        many = len(columns[0]) >= _ROWS_THAT_SHOW_A_PATTERN
        issued = all(re.search(r"[\d@]", node) for node in ids) if many else all(map(is_number, ids))
        if _look_like_names(cells, columns, many, issued):
            return True
        if many or issued:
            return None
    seen = Counter(ids)
    lone_pairs = sum(seen[source] == seen[target] == 1 for source, target in zip(*columns[:2], strict=True))
    coded = any(len(cell) == 1 or (re.search(r"\d", cell) and not named_ends(pair)) for cell in pair)
    return False if (coded and not unlike) or 2 * lone_pairs >= len(columns[0]) else None


def _look_like_names(cells: list[str], columns: list[list[str]], many: bool, issued: bool) -> bool:
    """Look for a sign of a header in a row whose first two cells are unlike the ids.

    Args:
        many: Whether there are enough rows to show what the ids are like.
        issued: Whether each id is a number, a code or an address, so that a plain word is hardly one of them.
    """
    first, second, *others = cells
    if any(cell in column for cell, column in zip(others, columns[2:], strict=True)):
        return False
    if named_ends(cells) or any(map(is_header_word, others)):
        return True
    if _ID_MARKS.search(first) or _ID_MARKS.search(second):
        return False
    # As in "trustor" and "trustee", or "left side" and "other side".
    akin = first[:4] == second[:4] or not set(words(first)).isdisjoint(words(second))
    return issued or is_header_word(first) or is_header_word(second) or (many and akin)
