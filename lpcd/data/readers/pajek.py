"""Pajek's .net files.

They are split here because the libraries lose edges without a word: igraph stops at an empty line and gives listed
arcs weight 0 beside weighted ones, and NetworkX reads only one section of edges.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lpcd.data.readers.attributed import Attributed, as_parsed
from lpcd.data.readers.cells import as_cells, distinct
from lpcd.data.readers.file import File
from lpcd.data.readers.lines import Lines, without_comments
from lpcd.data.readers.parsed import Parsed, ReadOptions

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_HEADING = re.compile(rb"\n[ \t]*(\*.*)")
# What follows an edge's ends is its weight, or else a word that starts its drawing options.
_NUMBER_STARTS = np.frombuffer(b"0123456789+-.,", np.uint8)


class _Edges(NamedTuple):
    """A section's edges as cells. A weight is empty where the file gives none."""

    lines: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def read_pajek(file: File, options: ReadOptions) -> Parsed:
    labels: dict[str, str] = {}
    sections, directed, relations = [], False, set()
    for line, (keyword, *counts), rows in _sections(file):
        if keyword == "*vertices":
            size = int(counts[0][:30]) if counts and counts[0].isdecimal() else 0
            file.check_declared(size, line)
            labels = _vertices(rows, size)
        elif len(rows.cells):
            directed |= keyword.startswith("*arcs")
            relations |= {count for count in counts[:1] if count.startswith(":")}
            sections.append(_edges(file, keyword, rows))
    if not sections:
        raise file.error("holds no edges. Check that it was saved in full.")

    edges = _Edges(*map(np.concatenate, zip(*sections, strict=True)))
    codes, numbers = distinct(np.stack([edges.sources, edges.targets], axis=1).ravel())
    labels = labels or {number: number for number in numbers}
    position = {number: at for at, number in enumerate(labels)}
    ends = np.array([position.get(number, -1) for number in numbers], np.int64)[codes]
    if len(strangers := np.flatnonzero(ends < 0)):
        raise file.error(
            f"vertex {numbers[codes[strangers[0]]]} is not among the *Vertices. Correct one of the two.",
            edges.lines[strangers[0] // 2],
        )
    network = Attributed(
        format="Pajek",
        ids=list(labels),
        ends=ends.reshape(-1, 2).T,
        nodes={"label": list(labels.values())},
        edges={"weight": edges.weights},
        directed=directed,
        notes=[f"Merged the file's {len(relations)} relations into one."] if len(relations) > 1 else [],
    )
    return as_parsed(file, network, options)


def _sections(file: File) -> Iterator[tuple[int, list[str], Lines]]:
    """Cut out the network's sections: the line and words of each heading, and the rows below it."""
    before, *parts = _HEADING.split(b"\n" + without_comments(file.data))
    headings = [heading.decode().lower().split() for heading in parts[::2]]
    if (networks := sum(words[0] == "*network" for words in headings)) > 1:
        raise file.error(f"is a Pajek project of {networks} networks. Save the one you want as a .net file.")
    # In a project, partitions and vectors have *Vertices of their own.
    within, line = True, before.count(b"\n") + 1
    for words, body in zip(headings, parts[1::2], strict=True):
        if (keyword := words[0]) in ("*network", "*partition", "*vector", "*permutation", "*cluster"):
            within = keyword == "*network"
        elif within and keyword in ("*vertices", *_EDGE_SECTIONS):
            yield line, words, Lines.of(body, quotes=b'"' in body, first=line)
        elif within and body.strip():
            raise file.error(f"{keyword} is not a section that lpcd reads. Use *Vertices, *Edges or *Arcs.", line)
        line += body.count(b"\n") + 1


def _vertices(rows: Lines, size: int) -> dict[str, str]:
    """Map each vertex's number to its label. One without a label need not be listed, and some programs count from 0."""
    listed = zip(rows.column(0).tolist(), rows.column(1).tolist(), strict=True)
    labels = {number.decode(): (label or number).decode() for number, label in listed}
    start = int("0" not in labels)
    numbers = map(str, range(start, start + size) if len(labels) < size else ())
    return {number: number for number in numbers} | labels


def _edges(file: File, keyword: str, rows: Lines) -> _Edges:
    if keyword == "*matrix":
        size = len(rows.counts)
        if len(odd := rows.numbers[rows.counts != size]):
            raise file.error("a *Matrix must be square, with one row to a line. Save the network as *Edges.", odd[0])
        codes, entries = distinct(rows.cells)
        filled = np.flatnonzero(np.array([bool(entry.strip("0.")) for entry in entries])[codes])
        (row, column), numbers = np.divmod(filled, size), as_cells(map(str, range(1, size + 1)))
        return _Edges(rows.numbers[row], numbers[row], numbers[column], rows.cells[filled])
    if keyword.endswith("list"):
        lines, sources = rows.numbers.repeat(rows.counts - 1), rows.column(0).repeat(rows.counts - 1)
        return _Edges(lines, sources, np.delete(rows.cells, rows.firsts), np.zeros(len(lines), "S8"))
    if len(short := rows.numbers[rows.counts < 2]):
        raise file.error("an edge needs two ends. Add the other, or delete the line.", short[0])
    weights = rows.column(2)
    weights[~np.isin(weights.astype("S1").view(np.uint8), _NUMBER_STARTS)] = b""
    return _Edges(rows.numbers, rows.column(0), rows.column(1), weights)
