"""Reading a graph from a file, and saying what was read."""

import logging
import os
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lpcd.core import Graph, InputError
from lpcd.data.bipartite import BIPARTITE, is_bipartite
from lpcd.data.edges import counted, from_edges
from lpcd.data.readers.file import File, shown_name
from lpcd.data.readers.formats import parse
from lpcd.data.readers.parsed import ReadOptions

log = logging.getLogger(__name__)


def read_graph(path: str | os.PathLike[str], **options: Any) -> Graph:
    """Read an edge list, an adjacency matrix, xlsx, MatrixMarket, GML, GraphML, GEXF, Pajek or SIF, plain or packed.

    Ids are text, in order of first appearance. ``graph.notes`` says what was read, left unused, merged and dropped.
    Each keyword is also a flag of the ``lpcd`` command, and messages name it so: ``--source`` for ``source=``.

    Keyword Args:
        source, target: The columns of the two ends, each by name or by number from 1.
        weight: The column or edge attribute of the weights, or False to ignore them. By default there are weights
            only where the header or the format says so.
        repeats: With "merge", the rows of one pair are one edge: weights add within a direction, and the larger
            direction counts. With "sum" all of its weights add up, and with "count" it weighs its number of rows.
        header: Whether the table has a header, where the file leaves that open.
        separator: The character between cells. A space stands for any run of spaces and tabs.
        decimal: The decimal mark of the weights, "." or ",", where a value such as 1,234 leaves that open.
        encoding: The text's encoding, if it is not UTF-8.
        sheet: The sheet of a workbook.
        names: The node attribute that gives the ids in GML, GraphML, GEXF and Pajek; "id" keeps the file's own.
        format: "edges", "matrix", "adjlist", "sif", "mtx", "gml", "graphml", "gexf" or "pajek".

    Raises:
        InputError: If the file is broken, ambiguous or past a limit. The message names the line and the cure.
    """
    settings = ReadOptions.of(options)
    parsed = parse(File.load(path), settings)
    name, (source, target) = os.fspath(path), parsed.ends
    if not len(source):
        raise InputError(f"{name} holds no edges. Check that it was saved in full.")

    log.info(how := f"Read {shown_name(path)} as {parsed.how}.")
    try:
        graph = from_edges(
            pd.Index(parsed.ids, dtype=str),
            source,
            target,
            parsed.weight,
            repeats="merge" if settings.repeats == "merge" else "sum",
            notes=parsed.notes + _look_alikes(parsed.ids),
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None

    notes = []
    if settings.repeats == "merge" and _lists_both_ways(graph, source, target):
        notes.append("Every edge is listed in both directions, and counts once.")
    if graph.num_edges > 1 and is_bipartite(graph):
        notes.append(BIPARTITE)
    for note in notes:
        log.warning(note)
    isolated = int((graph.degree == 0).sum())
    nodes = counted(graph.num_nodes, "node") + (f" ({isolated:,} with no edge)" if isolated else "")
    log.info(size := f"It has {nodes} and {counted(graph.num_edges, 'undirected edge')}.")
    return replace(graph, notes=(how, *graph.notes, *notes, size))


def _lists_both_ways(graph: Graph, source: np.ndarray, target: np.ndarray) -> bool:
    forward, backward = int((source < target).sum()), int((source > target).sum())
    return 0 < graph.num_edges <= min(forward, backward) and not any("opposite" in note for note in graph.notes)


def _look_alikes(ids: list[str]) -> list[str]:
    """Ids are kept exactly, but Ann and ann, or 7 and 7.0, are often one node spelled twice."""
    joined = "\0".join([*ids, ""])
    folded = unicodedata.normalize("NFKC", joined).casefold()
    folded = folded.replace(".0\0", "\0").replace(".\0", "\0").replace("’", "'")
    if folded == joined:
        return []
    keys = pd.Index(folded.split("\0")[:-1], dtype=object)
    if not len(repeated := np.flatnonzero(keys.duplicated())):
        return []
    first, second = ids[int(np.argmax(keys == keys[repeated[0]]))], ids[repeated[0]]
    return [f"Kept {counted(len(repeated), 'id')} apart from a look-alike, such as {first!r} and {second!r}."]
