"""A table as delimited text: its comments, a sample of its first rows, and its columns."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from lpcd.core import InputError
from lpcd.data.edges import counted
from lpcd.data.escape import is_own_header, unescape
from lpcd.data.readers.cells import as_cells, cell_size, fits_all, mostly
from lpcd.data.readers.file import File
from lpcd.data.readers.rows import STRAY_QUOTE, Row, column_of, find_separator, records_of, split, usual_width

MAX_COLUMNS = 20_000
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}

_SAMPLE_ROWS, _SAMPLE_BYTES = 500, 2**19
# A mark that runs into a word may start an id, such as #python.
_PLAIN_COMMENT, _ANY_COMMENT = r"[#%]+(?:[ \t].*)?|[#%][#%=*-].*", r"[#%].*"
# Tab-separated files often use no quoting, and pandas would drop the marks from "Weird Al" Yankovic.
_QUOTED_START = re.compile(rb'"(?<![^\t\n]")[^"\t\n]+" *[^"\s][^\t\n]*')


@dataclass(frozen=True)
class Table:
    """Delimited text whose comment lines are blanked.

    Attributes:
        separator: A space stands for any run of spaces and tabs.
        comments: The comment lines above the first row.
        head: The first rows that are not empty.
    """

    file: File
    separator: str
    comments: list[str]
    head: list[Row]
    notes: list[str]

    @classmethod
    def of(cls, file: File, separator: str | None) -> Self:
        file = replace(file, data=file.data.rstrip())
        lines = list(islice(filter(str.strip, _sample(file).split("\n")), 2 * _SAMPLE_ROWS))
        plain = [line for line in lines if line.lstrip()[0] not in "#%"][:_SAMPLE_ROWS] or lines
        separator = separator or find_separator(plain)
        rows = [split(line, separator) for line in plain]
        numbered = mostly(str.isdecimal, [cell for cells in rows[1:] for cell in cells[:2]])
        comment = re.compile(_ANY_COMMENT if numbered else _PLAIN_COMMENT)

        comments, offset, width = [], 0, usual_width(rows)
        for raw in io.BytesIO(file.data):
            line = raw.decode().strip()
            marked = line.startswith(("#", "%")) and len(split(line, separator)) != width
            if line and not marked and not comment.fullmatch(line):
                break
            comments += [line] if line else []
            offset += len(raw)
        data, skipped = b"\n" * file.data.count(b"\n", 0, offset) + file.data[offset:], 0
        if b"#" in data or b"%" in data:
            data, skipped = re.subn(rf"\n[ \t]*(?:{comment.pattern})(?=\n|\Z)".encode(), b"\n", data)
        if separator == "\t" and b'"' in data:
            data = _QUOTED_START.sub(lambda cell: b'"%b"' % cell[0].replace(b'"', b'""'), data)
        file = replace(file, data=data)

        records = (row for row in records_of(file, _sample(file), separator, strict=False) if row.cells)
        if not (head := list(islice(records, _SAMPLE_ROWS))):
            raise file.error("is empty, or holds only comments. Check that it was saved in full.")
        if len((widest := max(head, key=lambda row: len(row.cells))).cells) > MAX_COLUMNS:
            raise file.error(f"more than the limit of {MAX_COLUMNS:,} columns. Save an edge list.", widest.line)
        notes = [f"Skipped {counted(skipped, 'comment line')} among the rows."] if skipped else []
        return cls(file, separator, comments, head, notes)

    @property
    def kind(self) -> str:
        return "sheet" if self.file.unit == "row" else f"{SEPARATORS.get(self.separator, self.separator)}-separated"

    def unescaped(self, names: list[str] | None, ids: list[str]) -> list[str]:
        """Undo the escape of formulas, if the header shows a CSV file that lpcd wrote."""
        return [unescape(node) for node in ids] if self.kind != "sheet" and is_own_header(names or []) else ids

    def holds(self, cell: str, below: int) -> bool:
        """Tell whether some whole cell after the line ``below`` has this text."""
        edge = re.escape(self.separator.encode()) + (rb"\t" if self.separator == " " else b"")
        pattern = re.compile(re.escape(cell.encode()) + rb'"? *(?:[\n%b]|\Z)' % edge)
        before = re.compile(rb'[\n%b] *"?\Z' % edge)
        matches = pattern.finditer(self.file.data, self._offset(below + 1))
        return any(before.search(self.file.data, max(match.start() - 8, 0), match.start()) for match in matches)

    def read(self, rows: Sequence[Row], width: int, wanted: Sequence[int]) -> "Body":
        """Read the wanted columns in full, starting at the first of the sampled ``rows``."""
        start = self._offset(rows[0].line)
        # A spare column shows which rows have a cell too many; further ones take up trailing separators.
        first = self.file.data[start : start + _SAMPLE_BYTES].split(b"\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]
        separators = 0 if self.separator == " " else max(line.count(self.separator.encode()) for line in first)
        count = 1 + max(width, min(separators, MAX_COLUMNS), *(len(row.cells) for row in rows))
        text = self.separator.join(map(str, range(count))).encode() + b"\n" + memoryview(self.file.data)[start:]
        lines = text.count(b"\n")
        sizes = {at: cell_size(max(len(cell.encode()) for cell in column_of(rows, at))) for at in wanted}
        while True:
            fixed = {at: size for at, size in sizes.items() if fits_all(size, len(text), lines)}
            kinds = dict.fromkeys(range(count), "S1") | dict.fromkeys(wanted, "O")
            columns = self._parse(text, kinds | {at: f"S{size}" for at, size in fixed.items()}, rows[0].line)
            if not (cut := [at for at, size in fixed.items() if columns[at].view(np.uint8)[size - 1 :: size].any()]):
                break
            sizes |= {at: 2 * sizes[at] + 16 for at in cut}

        if b'"' in text and len(columns[0]) < lines:
            # Some cell spans lines. pandas would let a stray quotation mark swallow rows without a word.
            for _ in records_of(self.file, self.file.data.decode(), self.separator, strict=True):
                pass
        filled = np.array([_filled(column) for column in columns])
        kept = np.asarray(filled.any(axis=0))
        records = np.flatnonzero(kept)
        cells = {at: columns[at] if kept.all() else columns[at][records] for at in wanted}
        body = Body(self, rows[0].line, records, cells)
        if len(long := np.flatnonzero(filled[width:, records].any(axis=0))):
            raise body.error(_too_many_cells(width), int(long[0]))
        return body

    def _parse(self, text: bytes, kinds: dict[int, str], line: int) -> list[np.ndarray]:
        try:
            frame = pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if self.separator == " " else self.separator,
                dtype={str(at): kind for at, kind in kinds.items()},
                index_col=False,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self.file.error(_too_many_cells(len(kinds) - 1), self.line_of(line, int(found[1]) - 2)) from None
            found = re.search(r"starting at row (\d+)", str(error))
            raise self.file.error(STRAY_QUOTE, self.line_of(line, int(found[1]) - 1) if found else line) from None
        return [
            as_cells(column) if kinds[at] == "O" else np.ascontiguousarray(column.to_numpy(), kinds[at])
            for at, (_, column) in enumerate(frame.items())
        ]

    def line_of(self, first: int, record: int) -> int:
        """Find the line of a record, counted from 0 at the line ``first``."""
        if b'"' not in self.file.data:
            return first + record
        records = records_of(self.file, self.file.data[self._offset(first) :].decode(), self.separator, strict=False)
        return first - 1 + next(islice(records, record, None), Row(record + 1, [])).line

    def _offset(self, line: int) -> int:
        return sum(map(len, islice(io.BytesIO(self.file.data), line - 1)))


@dataclass(frozen=True)
class Body:
    """Columns of a table's data rows, by position. ``records`` numbers each row from the line ``first``."""

    table: Table
    first: int
    records: np.ndarray
    cells: dict[int, np.ndarray]

    def line_of(self, row: int) -> int:
        return self.table.line_of(self.first, int(self.records[row]))

    def error(self, problem: str, row: int) -> InputError:
        return self.table.file.error(problem, self.line_of(row))

    def select(self, rows: np.ndarray) -> Self:
        return replace(self, records=self.records[rows], cells={at: cells[rows] for at, cells in self.cells.items()})


def _too_many_cells(width: int) -> str:
    return (
        f"this row has more cells than the {width} of the first. Put quotation marks around a value that holds the "
        "separator, or pass --separator. If each row lists a node's neighbours, pass --format adjlist."
    )


def _filled(cells: np.ndarray) -> np.ndarray:
    return cells.view(np.uint8)[:: cells.itemsize] != 0 if cells.dtype.kind == "S" else cells != b""


def _sample(file: File) -> str:
    """The first whole lines; several, even where they are as long as those of a large matrix."""
    end = max(_SAMPLE_BYTES, sum(map(len, islice(io.BytesIO(file.data), 8))))
    stop = file.data.find(b"\n", end)
    return (file.data if stop < 0 else file.data[:stop]).decode()
