"""Files about the nodes of a graph that is already read: known communities, and pairs to score."""

import logging
import os
from dataclasses import replace

import numpy as np
import pandas as pd

from lpcd.data.edges import counted
from lpcd.data.readers.cells import MISSING, distinct, identity
from lpcd.data.readers.column_names import words
from lpcd.data.readers.edge_list import read_edge_list
from lpcd.data.readers.ends import chosen_column
from lpcd.data.readers.file import File
from lpcd.data.readers.formats import open_content
from lpcd.data.readers.headers import Layout
from lpcd.data.readers.parsed import Parsed, ReadOptions
from lpcd.data.readers.rows import column_of, usual_width
from lpcd.data.readers.table import Table

_NODE_WORDS = {"node", "id", "name", "vertex"}
# The names of a column of communities; Gephi's node tables use "label" for the node's own name, so it comes last.
_COMMUNITY_WORDS = ["community", "cluster", "module", "partition", "class", "group", "category", "label"]

log = logging.getLogger(__name__)


def read_labels(
    path: str | os.PathLike[str], nodes: pd.Index, *, column: str | int | None = None, encoding: str = "utf-8"
) -> np.ndarray:
    """Read each node's known community from a table with a row for each node, or from a network file's attributes.

    Args:
        nodes: The graph's ids. The column that holds them is the node column.
        column: The column or node attribute of the communities, where the file has several.

    Returns:
        A community for each of ``nodes``, numbered from 0, or -1 where the file gives none.
    """
    file, position = File.load(path), _positions(nodes)
    content = open_content(file, ReadOptions(encoding=encoding), usual_sheet="communities")
    if isinstance(content, Parsed):
        ids, labels = content.ids, _attribute(file, content, column)
    else:
        ids, labels = _label_columns(content, position, column)

    found: dict[int, str] = {}
    strangers = []
    for node, label in zip(ids, labels, strict=True):
        if (at := position.get(identity(node))) is None:
            strangers.append(node)
        elif label not in MISSING and found.setdefault(at, label) != label:
            raise file.error(f"puts {node!r} in both {found[at]!r} and {label!r}. Give each node one community.")
    if not found:
        raise file.error(f"gives no community to any node of the graph, such as {str(nodes[0])!r}. Check its ids.")
    if strangers:
        log.warning(f"Ignored {counted(len(strangers), 'id')} in {file.name} that the graph lacks: {_some(strangers)}.")
    if unlabelled := len(nodes) - len(found):
        log.warning(f"{file.name} gives no community to {counted(unlabelled, 'node')} of the graph.")
    codes = np.full(len(nodes), -1, dtype=np.int64)
    codes[list(found)] = pd.factorize(np.array(list(found.values()), dtype=object))[0]
    return codes


def read_pairs(path: str | os.PathLike[str], nodes: pd.Index, *, encoding: str = "utf-8") -> np.ndarray:
    """Read a table of node pairs, in its order, as positions in ``nodes``, ``(2, P)``."""
    file, position, options = File.load(path), _positions(nodes), ReadOptions(weight=False, encoding=encoding)
    parsed = open_content(file, options, usual_sheet="pairs")
    if isinstance(parsed, Table):
        # The graph's ids show which row is the first pair, and which columns hold it.
        for row in parsed.head[:30]:
            if len(known := [at + 1 for at, cell in enumerate(row.cells) if identity(cell) in position]) >= 2:
                headed = row is not parsed.head[0]
                ends = {"source": known[0], "target": known[1]} if len(known) == 2 else {}
                options = replace(options, header=None if headed else False, **ends)  # type: ignore[arg-type]
                break
        parsed = read_edge_list(parsed, options)
    if strangers := [node for node in parsed.ids if identity(node) not in position]:
        raise file.error(
            f"names {counted(len(strangers), 'id')} that the graph lacks: {_some(strangers)}. Correct or remove them."
        )
    return np.array([position[identity(node)] for node in parsed.ids], dtype=np.int64)[parsed.ends]


def _positions(nodes: pd.Index) -> dict[str, int]:
    return {identity(str(node)): at for at, node in enumerate(nodes.tolist())}


def _some(ids: list[str]) -> str:
    return ", ".join(map(repr, ids[:3])) + (", ..." if len(ids) > 3 else "")


def _community_name(names: list[str]) -> int | None:
    return next((at for word in _COMMUNITY_WORDS for at, name in enumerate(names) if word in words(name)), None)


def _attribute(file: File, parsed: Parsed, column: str | int | None) -> list[str]:
    names = [name for name, values in parsed.attributes.items() if values != parsed.ids]
    at = _community_name(names) if column is None else Layout(names, [], []).find(column)
    if at is None and (column is not None or len(names) != 1):
        raise file.error(f"needs --label-column, with one of its node attributes: {', '.join(names) or '(none)'}.")
    return parsed.attributes[names[at or 0]]


def _label_columns(table: Table, position: dict[str, int], column: str | int | None) -> tuple[list[str], list[str]]:
    head = table.head
    if (width := usual_width([row.cells for row in head])) < 2:
        raise table.file.error("has one column. Give each row a node's id and its community.")
    first = next(at for at, row in enumerate(head) if len(row.cells) >= width)
    cells, below = head[first].cells, head[first + 1 :]
    # A first row that names no node is a header; if it is a node that the graph lacks, nothing is lost.
    known = [len({identity(cell) for cell in column_of(below, at)} & position.keys()) for at in range(len(cells))]
    spelled = [set(words(cell)) for cell in cells]
    node = max(
        range(len(cells)),
        key=lambda at: (known[at] >= max(known) / 2, spelled[at] <= _NODE_WORDS and bool(spelled[at]), known[at]),
    )
    headed = identity(cells[node]) not in position and bool(below)
    layout = Layout(cells if headed else None, below if headed else head[first:], [])

    others = [at for at in range(layout.width) if at != node and not (headed and not cells[at])]
    if column is not None:
        label = chosen_column(table, layout, column, "--label-column")
    elif len(others) == 1:
        label = others[0]
    elif (named := _community_name([cells[at] for at in others] if headed else [])) is not None:
        label = others[named]
    else:
        raise table.file.error(
            f"should have a row for each node, and does not show which column is its community. {layout.listing()} "
            "Choose it with --label-column."
        )
    body = table.read(layout.rows, layout.width, [node, label])
    columns = (distinct(body.cells[at]) for at in (node, label))
    ids, labels = ([texts[code] for code in codes.tolist()] for codes, texts in columns)
    log.info(f"Read {table.file.name}: nodes from {layout.label(node)}, communities from {layout.label(label)}.")
    return table.unescaped(layout.names, ids), labels
