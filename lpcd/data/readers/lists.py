"""Formats whose lines vary in length: Cytoscape's SIF, and NetworkX's adjacency and edge lists."""

import ast
import re
from collections.abc import Iterable, Iterator

import numpy as np

from lpcd.data.readers.cells import as_cells, as_weights, distinct
from lpcd.data.readers.column_names import states_ends
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import Parsed, ReadOptions, unused_numbers

ATTRIBUTED_EDGE = re.compile(r"(\S+)\s+(\S+)\s+(\{.*\})")


def read_sif(file: File, options: ReadOptions) -> Parsed:
    """Each line is a node, a kind of relation and its partners. Tabs separate them if the file has any."""
    notes: list[str] = []

    def lists() -> Iterator[list[str]]:
        for at, (line, cells) in enumerate(_rows(file, "\t" if b"\t" in file.data else None)):
            if at == 0 and (options.header or (options.header is None and states_ends(cells))):
                notes.append(f"Skipped the header on line {line}.")
            elif len(cells) == 2:
                raise file.error("SIF needs a node, a relation and a partner. Add one, or pass --format edges.", line)
            else:
                yield cells[:1] + cells[2:]

    return _neighbours("SIF, every kind of relation as an edge", lists(), notes)


def read_adjacency_list(file: File, options: ReadOptions) -> Parsed:
    """Each line is a node and its neighbours."""
    separator = next((mark for mark in ",;" if any(mark in text for _, text in _lines(file))), None)
    rows = [cells for _, cells in _rows(file, options.separator or separator)]
    lists = [[node.removesuffix(":"), *neighbours] for node, *neighbours in rows[bool(options.header) :]]
    return _neighbours("an adjacency list", lists, [])


def read_attributed_edges(file: File, options: ReadOptions) -> Parsed:
    """Each line is two ends and a Python dictionary, as NetworkX writes by default."""
    lines, ends, attributes = [], [], []
    for line, text in _lines(file):
        try:
            # NumPy's scalars are written as np.float64(0.5).
            found = ATTRIBUTED_EDGE.fullmatch(re.sub(r"\bnp\.\w+\(([^()]*)\)", r"\1", text))
            attributes.append(dict(ast.literal_eval(found[3] if found else "")))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise file.error("expected two ids and a {...} of plain values. Correct the line.", line) from None
        lines.append(line)
        ends.append(text.split(maxsplit=2)[:2])
    name = str(options.weight or "weight") if options.weighted else None
    weight = None
    if any(name in values for values in attributes):
        cells = as_cells(str(values.get(name, 1)) for values in attributes)
        weight = as_weights(cells, options.decimal, lambda problem, at: file.error(problem, lines[at]))
    elif name and options.weight:
        raise file.error(f"has no edge attribute {name!r}. Check --weight.")
    numeric = [repr(key) for key, value in attributes[0].items() if key != name and isinstance(value, int | float)]
    how = f"a NetworkX edge list, {'no weights' if weight is None else f'weights from {name!r}'}"
    return _neighbours(how, ends, unused_numbers("edge attribute", numeric), weight)


def _lines(file: File) -> Iterator[tuple[int, str]]:
    comment = re.compile(r"[#%]" if file.suffix != ".sif" else r"[#%]+(\s|$)")
    lines = enumerate(map(str.strip, file.data.decode().split("\n")), 1)
    return ((line, text) for line, text in lines if text and not comment.match(text))


def _rows(file: File, separator: str | None) -> Iterator[tuple[int, list[str]]]:
    for line, text in _lines(file):
        if cells := list(filter(str.strip, text.split(separator))):
            yield line, cells


def _neighbours(how: str, lists: Iterable[list[str]], notes: list[str], weight: np.ndarray | None = None) -> Parsed:
    """Join the first node of each list to the others. The lists are not kept, which spares the garbage collector."""
    nodes: list[str] = []
    firsts = []
    for cells in lists:
        firsts.append(len(nodes))
        nodes += cells
    codes, ids = distinct(as_cells(nodes))
    starts = np.array(firsts, dtype=np.int64)
    ends = np.stack([np.repeat(codes[starts], np.diff(starts, append=len(nodes)) - 1), np.delete(codes, starts)])
    return Parsed(how=how, ids=ids, ends=ends, weight=weight, notes=notes)
