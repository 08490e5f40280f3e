"""Writing tables and graphs. A file appears whole or not at all, and users' ids stay text."""

import csv
import io
import logging
import math
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from lpcd.core import Graph, InputError
from lpcd.data.escape import escape_all

MAX_SHEET_ROWS = 1_048_575
GRAPHML_ID = "lpcd-1"

_GRAPHML_KEYS = {
    "label": ("node", "string"),
    "community": ("node", "int"),
    "confidence": ("node", "double"),
    "status": ("edge", "string"),
    "score": ("edge", "double"),
    "weight": ("edge", "double"),
}
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
# XML has no way to write the other control characters, so their visible symbols stand in.
_XML_STAND_INS = {chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in _XML_ESCAPES}
_XML_STAND_INS |= {"\ufffe": "\ufffd", "\uffff": "\ufffd"}

log = logging.getLogger(__name__)


@contextmanager
def whole_file(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes ``path`` only if the block ends well."""
    target = Path(path).expanduser()
    check_free(target, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".lpcd-{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        check_free(target, overwrite)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, so a file cannot be saved under that name. Move it, or save elsewhere.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists. Save elsewhere, or replace it with --force (in Python, overwrite=True).")


def write_csv(stream: BinaryIO, table: pd.DataFrame) -> None:
    """Write UTF-8 CSV in which no text is a formula."""
    texts = {name: escape_all(list(map(str, table[name].tolist()))) for name in _text_columns(table)}
    # Quotation marks keep a spreadsheet that splits at semicolons from finding a formula inside an id.
    quoted = any(re.search("[;\t#%]", "".join(column)) for column in texts.values())
    stream.write(",".join(table.columns).encode() + b"\n")
    table.assign(**texts).to_csv(
        stream, header=False, index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if quoted else 0
    )


def write_xlsx(stream: BinaryIO, sheets: Mapping[str, pd.DataFrame]) -> None:
    """Write a sheet for each table. Text goes into text cells, so it needs no escape."""
    from xlsxwriter import Workbook

    with Workbook(stream, {"in_memory": True}) as book:
        bold, as_text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        for name, table in sheets.items():
            sheet, texts = book.add_worksheet(name), _text_columns(table)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
            for at, (heading, column) in enumerate(table.items()):
                longest = max(len(str(cell)) for cell in [heading, *column.head(200)])
                sheet.set_column(at, at, min(longest + 4, 120 if heading in texts else 16))
                sheet.write_string(0, at, heading, bold)
                for row, cell in enumerate(column.tolist(), 1):
                    if heading in texts:
                        sheet.write_string(row, at, str(cell), as_text)
                    elif math.isfinite(cell):
                        sheet.write_number(row, at, cell)


def write_graphml(
    stream: BinaryIO, graph: Graph, nodes: pd.DataFrame, missing: pd.DataFrame, spurious: pd.DataFrame
) -> None:
    """Write the graph for Gephi and Cytoscape, with each edge's ``status``: observed, suspect or predicted.

    Args:
        nodes: The columns community and confidence, in the order of ``graph.nodes``.
        missing, spurious: The columns source, target and score, under the graph's ids.
    """
    ids = _xml_ids(graph)
    text = io.TextIOWrapper(stream, "utf-8", newline="\n")
    text.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for name, (owner, kind) in _GRAPHML_KEYS.items():
        text.write(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
    text.write(f'<graph id="{GRAPHML_ID}" edgedefault="undirected">\n')
    for node, community, confidence in zip(ids, nodes.community.tolist(), nodes.confidence.tolist(), strict=True):
        known = "" if math.isnan(confidence) else _data("confidence", confidence)
        text.write(f'<node id="{node}">{_data("label", node)}{_data("community", community)}{known}</node>\n')

    def write_edge(source: int, target: int, values: str) -> None:
        text.write(f'<edge source="{ids[source]}" target="{ids[target]}">{values}</edge>\n')

    suspects, observed = _marks(graph, spurious, "suspect"), _data("status", "observed")
    weights = [1] * graph.num_edges if graph.edge_weight is None else graph.edge_weight.tolist()
    for source, target, weight in zip(*graph.edges.tolist(), weights, strict=True):
        write_edge(source, target, suspects.get((source, target), observed) + _data("weight", weight))
    for (source, target), values in _marks(graph, missing, "predicted").items():
        write_edge(source, target, values)
    text.write("</graph>\n</graphml>\n")
    text.detach()


def positions_of(graph: Graph, pairs: pd.DataFrame) -> np.ndarray:
    """Look the columns source and target up in ``graph.nodes``, ``(2, P)``."""
    # Indexing the pairs' few ids is much quicker than indexing all of the graph's.
    codes, ids = pd.factorize(pd.concat([pairs["source"], pairs["target"]]), use_na_sentinel=False)
    among = ids.get_indexer(graph.nodes)
    positions = np.full(len(ids), -1)
    positions[among[among >= 0]] = np.flatnonzero(among >= 0)
    return positions[codes].reshape(2, -1)


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, column in table.items() if not pd.api.types.is_numeric_dtype(column)]


def _marks(graph: Graph, pairs: pd.DataFrame, status: str) -> dict[tuple[int, int], str]:
    """Give the status and the score of each pair as GraphML, by its ends in ascending order."""
    low, high = np.sort(positions_of(graph, pairs), axis=0).tolist()
    marks = (_data("status", status) + _data("score", score) for score in pairs.score.tolist())
    return dict(zip(zip(low, high, strict=True), marks, strict=True))


def _data(key: str, value: object) -> str:
    return f'<data key="{key}">{value}</data>'


def _xml_ids(graph: Graph) -> list[str]:
    ids, table = list(map(str, graph.nodes.tolist())), str.maketrans(_XML_ESCAPES | _XML_STAND_INS)
    if not _XML_STAND_INS.keys().isdisjoint("".join(ids)):
        log.warning("Some ids hold control characters, which GraphML cannot. It shows them as symbols such as ␛.")
    return [node.translate(table) for node in ids]
