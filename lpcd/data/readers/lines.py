"""Text whose lines hold varying numbers of cells, cut up without making an object of each."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lpcd.data.readers.cells import cell_size, fits_all

_QUOTED = re.compile(rb'"(?<!\S")[^"\n]*"')
_WIDE_BLANK = re.compile(b"|".join(chr(code).encode() for code in range(128, 0x3001) if chr(code).isspace()))
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


@dataclass(frozen=True)
class Lines:
    """The cells of the lines that have any.

    Attributes:
        cells: All cells, in order.
        firsts: Where in ``cells`` each line starts.
        counts: How many cells each line has.
        numbers: Each line's number in the file.
    """

    cells: np.ndarray
    firsts: np.ndarray
    counts: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, data: bytes, separator: str = " ", quotes: bool = False, first: int = 1) -> Self:
        """Cut text that starts on the line ``first``. A space as the separator stands for any blank character."""
        data = b"\n" + data + b"\n"
        text = np.frombuffer(data, np.uint8)
        breaks, blank = text == ord("\n"), (text == ord(" ")) | ((text >= ord("\t")) & (text <= ord("\r")))
        for wide in () if data.isascii() else _WIDE_BLANK.finditer(data):
            blank[wide.start() : wide.end()] = True
        gap = blank if separator == " " else breaks | (text == ord(separator))
        for quoted in _QUOTED.finditer(data) if quotes else ():
            gap[quoted.start() : quoted.end()] = False
        starts, stops = (np.flatnonzero(gap[1:] != gap[:-1]) + 1).reshape(-1, 2).T
        if separator != " " and blank[starts].any():
            filled = np.logical_or.reduceat(~(blank | gap), starts)
            starts, stops = starts[filled], stops[filled]
        if quotes:
            marked = (text[starts] == ord('"')) & (text[stops - 1] == ord('"')) & (stops - starts > 1)
            starts, stops = starts + marked, stops - marked
        bounds = np.searchsorted(starts, np.flatnonzero(breaks), side="right")
        used = np.flatnonzero(counts := np.diff(bounds))
        return cls(_cut(data, starts, stops), bounds[used], counts[used], first + used)

    def column(self, at: int) -> np.ndarray:
        """Each line's cell at one place, which is empty where the line is too short."""
        cells = self.cells.take(self.firsts + at, mode="clip")
        cells[self.counts <= at] = b""
        return cells

    def without_first(self) -> Self:
        skipped = self.counts[:1].sum()
        return type(self)(self.cells[skipped:], self.firsts[1:] - skipped, self.counts[1:], self.numbers[1:])


def without_comments(data: bytes, comment: bytes = rb"[#%].*") -> bytes:
    """Blank the lines that are comments, so that the others keep their numbers."""
    if b"#" not in data and b"%" not in data:
        return data
    return re.sub(rb"\n[ \t]*(?:%b)(?=\n|\Z)" % comment, b"\n", b"\n" + data)[1:]


def _cut(data: bytes, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    lengths = stops - starts
    size = cell_size(lengths.max(initial=0))
    if not fits_all(size, len(data), len(starts)):
        return np.array([data[start:stop] for start, stop in zip(starts, stops, strict=True)], dtype=object)
    windows = sliding_window_view(np.frombuffer(data + bytes(size), np.uint8), size).view(f"S{size}")[:, 0]
    cells = windows[starts]
    for word, column in enumerate(cells.view("<u8").reshape(len(cells), size // 8).T):
        column &= _FIRST_BYTES.take(lengths - 8 * word, mode="clip")
    return cells
