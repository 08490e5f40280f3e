"""Adjacency matrices saved as tables, with or without the names of rows and columns."""

import re
from dataclasses import dataclass

import numpy as np

from lpcd.data.readers.cells import as_weights, distinct, identity, is_number, mostly
from lpcd.data.readers.column_names import states_ends
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import Parsed, ReadOptions
from lpcd.data.readers.rows import Row, column_of
from lpcd.data.readers.table import Table

# No edge list has this many columns of numbers and no names for its ends.
_WIDE = 8
_ZERO = re.compile(r"(?i)[+-]?0*[.,]?0*(?:e[+-]?\d+)?|NA|NaN|FALSE")
_AS_EDGES = "If it is an edge list, pass --source and --target."


@dataclass(frozen=True)
class _Grid:
    """A table seen as a matrix: the names above its columns, whether its rows have names, and its first rows."""

    names: list[str] | None
    labelled: bool
    rows: list[Row]

    @property
    def size(self) -> int:
        return len(self.names) if self.names else max(len(row.cells) for row in self.rows) - self.labelled


def _as_grid(table: Table, header: bool | None) -> _Grid | None:
    rows = table.head[next((at for at, row in enumerate(table.head) if len(row.cells) > 1), 0) :]
    top, below = rows[0].cells, rows[1:]
    if not below or len(top) < 2:
        return None
    labels = column_of(below, 0)
    cornerless = len(top) == max(len(row.cells) for row in below) - 1
    if header is None:
        header = cornerless or not is_number(top[0]) or _is_serial(top, least=4)
        header &= cornerless or not top[0] or top[1] in labels or _is_serial(top) or not mostly(is_number, top[1:])
        header |= _is_serial(top[1:], least=4)
    labelled = not mostly(is_number, labels)
    if not header:
        return _Grid(None, labelled, rows)
    if cornerless:
        return _Grid(top, True, below)
    labelled |= not top[0] or _is_serial(labels, least=3) or labels[:3] == top[1:4]
    return _Grid(top[labelled:], labelled, below)


def _serial(start: int, count: int) -> list[str]:
    return [str(number) for number in range(start, start + count)]


def _is_serial(cells: list[str], least: int = 2) -> bool:
    return len(cells) >= least and cells in (_serial(0, len(cells)), _serial(1, len(cells)))


def is_matrix(table: Table, options: ReadOptions) -> bool:
    """Tell whether a table is meant as a matrix, sound or not. An edge list never is."""
    if options.source is not None or (grid := _as_grid(table, options.header)) is None:
        return False
    inside = [row.cells[grid.labelled : 200] for row in grid.rows[:50]]
    off_diagonal = [cell for at, cells in enumerate(inside) for cell in cells[:at] + cells[at + 1 :]]
    numeric, labels = mostly(is_number, off_diagonal), column_of(grid.rows, 0)
    if len(set(labels)) < len(labels) and mostly(lambda label: not is_number(label), labels):
        return False
    if grid.labelled and grid.names and len(labels) > 1 and set(labels) <= set(grid.names):
        return grid.size > 3 or any(map(is_number, off_diagonal))
    if not numeric or states_ends(grid.names or []):
        return False
    diagonal = [cell for at, cells in enumerate(inside) for cell in cells[at : at + 1] if is_number(cell)]
    binary = {*off_diagonal, *diagonal} <= {"0", "1", "0.0", "1.0", ""} and len(grid.rows) > 2
    hollow = all(map(_ZERO.fullmatch, diagonal))
    return grid.size >= _WIDE or (binary and grid.size > 3) or (grid.size == len(grid.rows) > 2 and (binary or hollow))


def read_matrix(table: Table, options: ReadOptions) -> Parsed:
    if (grid := _as_grid(table, options.header)) is None:
        raise table.file.error("has too few rows for an adjacency matrix. Check that it was saved in full.")
    size, width = grid.size, grid.size + grid.labelled
    body = table.read(grid.rows, width, range(width))
    if len(body.records) != size:
        raise table.file.error(
            f"looks like a matrix of {len(body.records):,} rows and {size:,} columns, but an adjacency matrix is "
            f"square. Remove any totals, or save one edge to a row. {_AS_EDGES}"
        )
    ids = distinct(body.cells[0])[1] if grid.labelled else grid.names or _serial(1, size)
    if len(set(ids) - {""}) < size:
        raise table.file.error("has a matrix whose nodes do not each have a name of their own. Make the names unique.")
    node_of = _match_columns(table.file, ids, grid.names) if grid.labelled and grid.names else np.arange(size)

    cells = np.stack([body.cells[at] for at in range(grid.labelled, width)], axis=1)
    # The diagonal says nothing about edges, and people put dashes and NA on it.
    diagonal = [cell.decode().strip() for cell in cells[node_of, np.arange(size)]]
    cells[node_of, np.arange(size)] = [cell.encode() if is_number(cell) else b"" for cell in diagonal]
    row, column = np.nonzero((cells != b"") & (cells != b"0"))
    marks, values = cells[row, column], None
    if options.weighted:
        values = as_weights(marks, options.decimal, lambda problem, at: body.error(problem, row[at]))
    codes, texts = distinct(marks)
    present = np.array([not _ZERO.fullmatch(text) for text in texts], dtype=bool)[codes]
    return Parsed(
        how=f"a {table.kind} adjacency matrix{'' if grid.labelled or grid.names else ', its nodes numbered from 1'}",
        ids=ids,
        ends=np.stack([row, node_of[column]])[:, present],
        weight=None if values is None else values[present],
        notes=table.notes,
    )


def _match_columns(file: File, ids: list[str], names: list[str]) -> np.ndarray:
    """Give each column's node. R rewrites column names ("Ann Lee" as Ann.Lee, 7 as X7), or numbers them as V1, V2."""
    position = {identity(node): at for at, node in enumerate(ids)}
    if set(map(identity, names)) == position.keys():
        return np.array([position[identity(name)] for name in names])

    def bare(name: str) -> str:
        return re.sub(r"[\W_]+", "", identity(name).casefold()).lstrip("x")

    numbers = [re.sub(r"^[A-Za-z]", "", name) for name in names]
    if list(map(bare, names)) == list(map(bare, ids)) or numbers in (_serial(0, len(ids)), _serial(1, len(ids))):
        return np.arange(len(ids))
    stranger = next((name for name in names if identity(name) not in position), names[0])
    raise file.error(
        f"looks like a matrix, but its rows and columns name different nodes, such as the column {stranger!r}. "
        f"Make them agree, or save one edge to a row. {_AS_EDGES}"
    )
