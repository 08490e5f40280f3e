"""Cutting lines of delimited text into rows of cells, and finding their separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lpcd.data.readers.cells import is_number
from lpcd.data.readers.file import File

STRAY_QUOTE = 'a quotation mark opens here and is not closed where the cell ends. Close it, or double it ("").'


class Row(NamedTuple):
    """A record's first line, and its cells without outer spaces or trailing empty ones."""

    line: int
    cells: list[str]


def usual_width(rows: Sequence[list[str]]) -> int:
    """The commonest number of cells among the rows that have several."""
    widths = Counter(len(cells) for cells in reversed(rows) if len(cells) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def column_of(rows: Sequence[Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def split(line: str, separator: str) -> list[str]:
    try:
        return _trimmed(next(_reader([line], separator, strict=False)))
    except csv.Error:
        return [line]


def _reader(lines: Sequence[str] | io.StringIO, separator: str, strict: bool) -> Any:
    source = (line.replace("\t", " ").lstrip(" ") for line in lines) if separator == " " else lines
    return csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def records_of(file: File, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader, line = _reader(io.StringIO(text), separator, strict), 1
    try:
        for cells in reader:
            yield Row(line, _trimmed(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        quoted = strict or '"' in text
        raise file.error(STRAY_QUOTE if quoted else f"{error}. Check that this is a table.", line) from None


def find_separator(lines: list[str]) -> str:
    """Choose the separator that cuts most lines into equally many cells."""
    words = [line.split() for line in lines[len(lines) // 2 :]]
    spaced = all(len(cells) > 1 and not re.search("[,;|]", cells[0] + cells[1]) for cells in words)
    # Numbers may be set apart by any mixture of spaces and tabs, and may have decimal commas.
    mixed = any(" " in line.strip() for line in lines[len(lines) // 2 :])
    if spaced and mixed and all(is_number(cell) for cells in words for cell in cells):
        return " "

    quoted = any('"' in line for line in lines)

    def regularity(separator: str) -> float:
        rows = [split(line, separator) for line in lines if separator in line]
        width = usual_width(rows)
        whole = [cells for cells in rows if not quoted or not any(cell.count('"') % 2 for cell in cells)]
        return sum(1 if len(cells) == width else 0.6 for cells in whole) / max(len(lines), 1)

    candidates = ["\t", ";", ",", "|"]
    if spaced and all(is_number(cell) for cells in words for cell in cells[2:] if "," in cell):
        candidates.remove(",")
    scores = {separator: regularity(separator) for separator in candidates}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 0.4 else " "
