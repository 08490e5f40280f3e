"""Choosing the two columns that hold an edge's ends."""

import re
from itertools import pairwise

from lpcd.core import InputError
from lpcd.data.readers.cells import factorized, is_number, is_time, mostly
from lpcd.data.readers.column_names import named_ends, named_weight, words
from lpcd.data.readers.headers import Layout
from lpcd.data.readers.parsed import ReadOptions
from lpcd.data.readers.rows import column_of
from lpcd.data.readers.table import Table

_NEVER_ENDS = {"date", "time", "timestamp", "datetime", "year", "day", "t", "ts", "row", "index", "unnamed"}
# Seconds or milliseconds since 1970, between 1989 and 2036.
_EPOCH = re.compile(r"(?:[6-9]|1\d|20)\d{8}(?:\d{3}|\.\d+)?")
_FRACTION = re.compile(r"-?\d*[.,]\d+(?:[eE]-?\d+)?")


def chosen_column(table: Table, layout: Layout, column: str | int, flag: str) -> int:
    if (at := layout.find(column)) is None:
        raise table.file.error(f"has no column {column!r}. {layout.listing()} Give {flag} a name, or a number from 1.")
    return at


def find_ends(table: Table, layout: Layout, options: ReadOptions) -> tuple[int, int]:
    """Take the columns that the user chose, or that the header names, or else that the values point to."""
    if options.source is not None and options.target is not None:
        source = chosen_column(table, layout, options.source, "--source")
        if source == (target := chosen_column(table, layout, options.target, "--target")):
            raise InputError(f"--source and --target both name {layout.label(source)}. Choose two columns.")
        return source, target

    samples = [column_of(layout.rows, at) for at in range(layout.width)]
    timed = [mostly(is_time, sample) for sample in samples]
    names = ["" if timed[at] else name for at, name in enumerate(layout.names or [])]
    excluded: set[int | None] = {at for at, name in enumerate(names) if _NEVER_ENDS.intersection(words(name)[:1])}
    if layout.names:
        excluded |= {named_weight(names), *([0] if not layout.names[0] else [])}
    if options.weight:
        excluded.add(chosen_column(table, layout, options.weight, "--weight"))
    open_columns = [at for at in range(layout.width) if any(samples[at]) and not timed[at] and at not in excluded]

    if len(named := named_ends(names)) > 1:
        pairs = "; ".join(f"{layout.label(source)} and {layout.label(target)}" for source, target in named[:4])
        raise _unclear(table, layout, f"several pairs could be ({pairs})")
    for source, target in named:
        # From and to, or start and end, may be years or times that follow the real ends.
        earlier = [samples[at] for at in open_columns if at < min(source, target)]
        rivals = (
            earlier if mostly(_EPOCH.fullmatch, samples[source]) else [s for s in earlier if not mostly(is_number, s)]
        )
        if len(rivals) > 1 and mostly(is_number, samples[source]) and not {"source", "src"} & set(words(names[source])):
            raise _unclear(table, layout, f"{layout.label(source)} and {layout.label(target)} could be measurements")
        return source, target
    if len(open_columns) < 2:
        raise _unclear(table, layout, "fewer than two columns hold ids")
    return _by_values(table, layout, open_columns[:3])


def _by_values(table: Table, layout: Layout, columns: list[int]) -> tuple[int, int]:
    """The two ends draw on one set of ids, which a row number, a time or a kind of relation does not share."""
    first, second, *rest = columns
    samples = [column_of(layout.rows, at) for at in columns]
    counts_rows = len(samples[0]) > 2 and _steps(samples[0]) == {1}
    stamped = [mostly(_EPOCH.fullmatch, sample) for sample in samples]
    if not counts_rows and stamped[0] == stamped[1]:
        # A third column of times or fractions is no rival, which saves reading a large file twice.
        measured = rest and not stamped[0] and (stamped[2] or mostly(_FRACTION.fullmatch, samples[2]))
        if not rest or (measured and len(set(samples[0])) < len(samples[0])):
            return first, second

    body = table.read(layout.rows, layout.width, columns)
    values = [set(map(bytes.strip, factorized(body.cells[at])[1].tolist())) - {b""} for at in columns]
    leading = _overlap(values[0], values[1])
    if not rest:
        if not leading and (any(stamped) or not mostly(is_number, samples[1])):
            odd = layout.label(columns[stamped.index(True)] if any(stamped) else first)
            raise _unclear(table, layout, f"{odd} looks like a {'time' if any(stamped) else 'row number'}")
        return first, second

    trailing, outer = _overlap(values[1], values[2]), _overlap(values[0], values[2])
    in_order = min(_steps(samples[0]), default=-1) >= 0
    if trailing >= 0.2 and leading <= trailing / (2 if counts_rows else 10) and (in_order or stamped[0]):
        return second, rest[0]
    relation = len(values[1]) < len(values[2]) and not mostly(is_number, samples[1])
    if not leading and outer >= 0.2 and (stamped[1] or relation):
        return first, rest[0]
    if not mostly(is_number, samples[2]) and (max(trailing, outer) >= 0.1 or (relation and not leading)):
        raise _unclear(table, layout, "three columns could hold ids")
    if counts_rows and (trailing > leading / 2 or not leading or (trailing and len(samples[0]) >= 20)):
        raise _unclear(table, layout, f"{layout.label(first)} could be a row number")
    if max(trailing, outer) >= max(0.1, 1.5 * leading):
        raise _unclear(table, layout, f"{layout.label(first)} and {layout.label(second)} share few ids")
    listed_once = len(values[0]) == len(body.records) > 2 and any(mostly(is_number, sample) for sample in samples[:2])
    if not leading and (any(stamped[:2]) or listed_once):
        raise _unclear(table, layout, f"{layout.label(first)} and {layout.label(second)} share no id")
    return first, second


def _steps(sample: list[str]) -> set[int]:
    """The differences between successive whole numbers; none if a cell holds anything else."""
    if not all(re.fullmatch(r"\d{1,18}", cell) for cell in sample):
        return set()
    return {later - earlier for earlier, later in pairwise(map(int, sample))}


def _overlap(one: set[bytes], other: set[bytes]) -> float:
    return (shared := len(one & other)) / max(len(one) + len(other) - shared, 1)


def _unclear(table: Table, layout: Layout, reason: str) -> InputError:
    return table.file.error(
        f"does not show which two columns are the ends of an edge: {reason}. {layout.listing()} "
        "Choose them with --source and --target, by name or by number from 1."
    )
