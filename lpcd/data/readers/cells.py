"""Turning the cells of a column into ids or numbers.

Cells are NumPy arrays of UTF-8 bytes. pandas fills those five times faster than it makes Python strings, and only the
distinct values then need decoding.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from lpcd.core import InputError

MISSING = {"", "NA", "NaN", "nan", "N/A", "#N/A"}

# Cells are hashed this many at a time, which keeps the work in the cache.
_BLOCK = 2**15
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_SPELLINGS = {
    ".": re.compile(rf"[+-]?(?=\.?\d)(?:[1-9]\d{{0,2}}(?:[, ']\d{{3}})+|\d*)(?:\.\d*)?{_EXPONENT}"),
    ",": re.compile(rf"[+-]?(?=,?\d)(?:[1-9]\d{{0,2}}(?:[. ']\d{{3}})+|\d*)(?:,\d*)?{_EXPONENT}"),
}
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
_TIME = re.compile(rf"(?:{_DAY})(?:[T ]\d\d?:.*)?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?")


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def is_time(cell: str) -> bool:
    return bool(_TIME.fullmatch(cell))


def mostly(test: Callable[[str], object], cells: Iterable[str]) -> bool:
    """Tell whether nine in ten of the cells that are not empty pass a test."""
    passed = [bool(test(cell)) for cell in cells if cell]
    return bool(passed) and sum(passed) >= 0.9 * len(passed)


def identity(cell: str) -> str:
    """Give the form in which two spellings of one id agree: no outer spaces, plain inner ones, accents composed."""
    return unicodedata.normalize("NFC", cell.strip()).replace("\xa0", " ")


def as_cells(texts: Iterable[str]) -> np.ndarray:
    return np.array([text.encode() for text in texts], dtype=object)


def cell_size(longest: int) -> int:
    """The bytes to give each cell of an array: whole words, which hash quickly, with at least one byte to spare."""
    return 8 * (longest // 8 + 1)


def fits_all(size: int, text_bytes: int, count: int) -> bool:
    """Tell whether ``count`` cells can each take ``size`` bytes. Where one is far longer than most, use objects."""
    return size <= 32 + 2 * text_bytes // max(count, 1)


def distinct(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Number the cells by first appearance, and list the values. Spellings with one ``identity`` are one value."""
    codes, values = factorized(cells)
    joined = b"\0".join([*values.tolist(), b""]).decode()
    spelled = joined.split("\0")[:-1]
    if (texts := list(map(str.strip, spelled))) == spelled and identity(joined) == joined:
        return codes, texts
    merged, _ = pd.factorize(np.array(list(map(identity, texts)), dtype=object))
    return merged[codes], [texts[at] for at in np.unique(merged, return_index=True)[1]]


def factorized(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do what ``pandas.factorize`` does, without making an object of each cell."""
    if cells.dtype.kind == "S" and cells.itemsize % 8 == 0:
        words = np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), cells.itemsize // 8)
        blocks = [slice(start, start + _BLOCK) for start in range(0, len(cells), _BLOCK)]
        hashes = np.zeros(len(cells), np.uint64)
        for block in blocks:
            mixed = hashes[block]
            for word in words[block].T:
                mixed ^= word
                mixed *= np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(32)
        codes, found = pd.factorize(hashes)
        examples = np.empty(len(found), np.int64)
        for block in blocks:
            examples[codes[block]] = np.arange(*block.indices(len(cells)))
        # Two ids with one hash fall through to the slow way.
        kept = words[examples]
        if all(np.array_equal(kept.take(codes[block], axis=0), words[block]) for block in blocks):
            return codes, cells[examples]
    return pd.factorize(cells.astype(object))


def as_weights(cells: np.ndarray, decimal: str | None, error: Callable[[str, int], InputError]) -> np.ndarray:
    """Parse finite numbers that are not negative. ``error`` builds the complaint about a cell, given its position."""
    numbers = None
    if decimal != ",":
        with suppress(ValueError):
            # Parsing costs more than hashing, and most weights take few values.
            few = 2 * len(factorized(cells[:50_000])[1]) < min(len(cells), 50_000)
            codes, values = factorized(cells) if few else (slice(None), cells)
            numbers = values.astype(np.float64)[codes]
    if numbers is None:
        numbers = _spelled_numbers(cells, decimal, error)
    if len(bad := np.flatnonzero(~np.isfinite(numbers) | (numbers < 0))):
        text = cells[bad[0]].decode().strip()
        fault = "negative" if numbers[bad[0]] < 0 else "not a finite number"
        problem = f"the weight {text!r} is {fault}" if text else "the weight is missing"
        raise error(f"{problem}. Correct it, or pass --unweighted to ignore the weights.", int(bad[0]))
    return numbers


def _spelled_numbers(cells: np.ndarray, decimal: str | None, error: Callable[[str, int], InputError]) -> np.ndarray:
    """Read decimal commas and thousands marks, under the one convention that fits the column; NaN for other text."""
    codes, values = distinct(cells)
    texts = [unicodedata.normalize("NFKC", value).replace("−", "-") for value in values]
    readings = [np.array([_number(text, mark) for text in texts])[codes] for mark in decimal or ".,"]
    if len(readings) == 2 and not np.isnan(readings).any() and len(differ := np.flatnonzero(np.diff(readings, axis=0))):
        at = int(differ[0])
        raise error(
            f"the weight {values[codes[at]]!r} could be {readings[0][at]:g} or {readings[1][at]:g}. "
            "Say which mark is the decimal one with --decimal . or --decimal ,",
            at,
        )
    return min(readings, key=lambda numbers: np.isnan(numbers).sum())


def _number(text: str, decimal: str) -> float:
    if not _SPELLINGS[decimal].fullmatch(text):
        return np.nan
    return float(re.sub(rf"[^\deE+\-{decimal}]", "", text).replace(",", "."))
