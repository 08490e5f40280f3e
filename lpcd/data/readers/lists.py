"""Formats whose lines vary in length: Cytoscape's SIF, and NetworkX's adjacency and edge lists."""

import ast
import re

import numpy as np

from lpcd.data.readers.cells import as_cells, as_weights, distinct
from lpcd.data.readers.column_names import states_ends
from lpcd.data.readers.file import File
from lpcd.data.readers.headers import continue_series
from lpcd.data.readers.lines import Lines, without_comments
from lpcd.data.readers.parsed import Parsed, ReadOptions, unused_numbers

ATTRIBUTED_EDGE = re.compile(r"(\S+)\s+(\S+)\s+(\{.*\})")

_SAMPLE_CELLS = 1500


def read_sif(file: File, options: ReadOptions) -> Parsed:
    """Each line is a node, a kind of relation and its partners. Tabs separate them if the file has any."""
    data = without_comments(file.data, rb"[#%]+(?:[ \t].*)?")
    lines, notes = Lines.of(data, "\t" if b"\t" in data else " "), []
    if len(lines.cells) and (_starts_with_header(lines) if options.header is None else options.header):
        notes.append(f"Skipped the header on line {lines.numbers[0]}.")
        lines = lines.without_first()
    if len(short := lines.numbers[lines.counts == 2]):
        raise file.error("SIF needs a node, a relation and a partner. Add one, or pass --format edges.", short[0])
    related = lines.counts > 1
    cells = np.delete(lines.cells, lines.firsts[related] + 1)
    return _neighbours("SIF, every kind of relation as an edge", cells, lines.counts - related, notes)


def _starts_with_header(lines: Lines) -> bool:
    """A line such as "node1 pp node2" names two ends too, but then its ids or its relation recur."""
    cells = [cell.decode().strip() for cell in lines.cells[:_SAMPLE_CELLS]]
    first, others = cells[: lines.counts[0]], cells[lines.counts[0] :]
    return states_ends(first) and not continue_series(first, others)


def read_adjacency_list(file: File, options: ReadOptions) -> Parsed:
    """Each line is a node, perhaps with a colon, and its neighbours."""
    data = without_comments(file.data)
    lines = Lines.of(data, options.separator or next((mark for mark in ",;" if mark.encode() in data), " "))
    lines = lines.without_first() if options.header else lines
    lines.cells[lines.firsts] = [node.removesuffix(b":") for node in lines.column(0).tolist()]
    return _neighbours("an adjacency list", lines.cells, lines.counts, [])


def read_attributed_edges(file: File, options: ReadOptions) -> Parsed:
    """Each line is two ends and a Python dictionary, as NetworkX writes by default."""
    lines, ends, attributes = [], [], []
    for line, text in enumerate(map(str.strip, without_comments(file.data).decode().split("\n")), 1):
        if not text:
            continue
        try:
            # NumPy's scalars are written as np.float64(0.5).
            found = ATTRIBUTED_EDGE.fullmatch(re.sub(r"\bnp\.\w+\(([^()]*)\)", r"\1", text))
            attributes.append(dict(ast.literal_eval(found[3] if found else "")))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise file.error("expected two ids and a {...} of plain values. Correct the line.", line) from None
        lines.append(line)
        ends += text.split(maxsplit=2)[:2]
    name = str(options.weight or "weight") if options.weighted else None
    weight = None
    if any(name in values for values in attributes):
        cells = as_cells(str(values.get(name, 1)) for values in attributes)
        weight = as_weights(cells, options.decimal, lambda problem, at: file.error(problem, lines[at]))
    elif name and options.weight:
        raise file.error(f"has no edge attribute {name!r}. Check --weight.")
    numeric = [repr(key) for key, value in attributes[0].items() if key != name and isinstance(value, int | float)]
    how = f"a NetworkX edge list, {'no weights' if weight is None else f'weights from {name!r}'}"
    codes, ids = distinct(as_cells(ends))
    notes = unused_numbers("edge attribute", numeric)
    return Parsed(how=how, ids=ids, ends=codes.reshape(-1, 2).T, weight=weight, notes=notes)


def _neighbours(how: str, cells: np.ndarray, counts: np.ndarray, notes: list[str]) -> Parsed:
    """Join the first node of each list to the others. The lists follow one another in ``cells``."""
    (codes, ids), firsts = distinct(cells), counts.cumsum() - counts
    ends = np.stack([codes[firsts].repeat(counts - 1), np.delete(codes, firsts)])
    return Parsed(how=how, ids=ids, ends=ends, notes=notes)
