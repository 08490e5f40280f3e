"""Tables with one edge to a row: CSV and its kin, SNAP, KONECT, Network Repository, STRING and Gephi."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lpcd.data.edges import counted
from lpcd.data.readers.cells import as_weights, distinct, is_number, mostly
from lpcd.data.readers.column_names import named_weight, states_ends
from lpcd.data.readers.ends import chosen_column, find_ends
from lpcd.data.readers.headers import Layout, find_layout
from lpcd.data.readers.parsed import DIRECTED, Parsed, ReadOptions, unused_numbers
from lpcd.data.readers.rows import column_of
from lpcd.data.readers.table import Body, Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)")


def read_edge_list(table: Table, options: ReadOptions) -> Parsed:
    konect = _KONECT.match(table.comments[0]) if table.comments else None
    layout = _checked_layout(table, options)
    if konect and options.source is None:
        options = replace(options, source=1, target=2)
    source, target = find_ends(table, layout, options)
    weight = _weight_column(table, layout, options, defined=konect is not None and konect[2] != "unweighted")
    if weight in (source, target):
        raise table.file.error(f"cannot have {layout.label(weight)} as both an end and the weight. Check the flags.")

    used = [source, target, *([] if weight is None else [weight])]
    body, notes = table.read(layout.rows, layout.width, used), table.notes + layout.notes
    if layout.names and states_ends(layout.names):
        body = _without_repeated_headers(body, layout.names, source, target, notes)
    ids, ends = _number_ends(body, source, target)
    _refuse_spreadsheet_traces(body, ids, ends)
    ids = table.unescaped(layout.names, ids)
    if konect and konect[1] == "bip":
        ids, ends = _two_sides(ids, ends)
        notes.append("The file numbers its two kinds of node apart, so their ids now start with left: and right:.")
    if (konect and konect[1] == "asym") or _says_directed(table, layout):
        notes.append(DIRECTED)

    weights = None
    if weight is not None and options.weight is None and (body.cells[weight] == b"").all():
        notes.append(f"Ignored {layout.label(weight)}, which is empty.")
    elif weight is not None:
        weights = as_weights(body.cells[weight], options.decimal, body.error)
    numeric = [at for at in range(layout.width) if at not in used and mostly(is_number, column_of(layout.rows, at))]
    kind = "a KONECT" if konect else f"a {table.kind}"
    weighing = "no weights" if weight is None or weights is None else f"weights from {layout.label(weight)}"
    return Parsed(
        how=f"{kind} edge list: ends from {layout.label(source)} and {layout.label(target)}, {weighing}",
        ids=ids,
        ends=ends,
        weight=weights,
        notes=notes + unused_numbers("column", [layout.label(at) for at in numeric]),
    )


def _checked_layout(table: Table, options: ReadOptions) -> Layout:
    sized = options.header is None and _starts_with_sizes(table)
    if sized:
        note = f"Skipped line {table.head[0].line}, which gives the numbers of nodes and edges."
        layout = Layout(None, table.head[1:], [note])
    else:
        layout = find_layout(table, options.header, [options.source, options.target, options.weight or None])
    if not layout.rows:
        raise table.file.error("has a header but no edges. Check that it was saved in full.")
    if layout.width < 2:
        raise table.file.error(
            "found one column, but an edge has two ends. If there are more, pass --separator.", layout.rows[0].line
        )
    # Without a header, rows of several lengths may be lists of neighbours, and reading two cells would lose edges.
    if layout.names is None and options.source is None:
        for line, cells in layout.rows:
            if 1 < len(cells) != layout.width:
                raise table.file.error(
                    f"this row has {len(cells)} cells, but most have {layout.width}. Correct it, or choose the ends "
                    "with --source and --target. If each row lists neighbours, pass --format adjlist.",
                    line,
                )
    return layout


def _starts_with_sizes(table: Table) -> bool:
    """Many programs write the numbers of nodes and edges first, and that line looks just like an edge."""
    (line, sizes), *rows = table.head
    if len(rows) < 8 or len(sizes) not in (2, 3) or not all(re.fullmatch(r"\d{1,12}", size) for size in sizes):
        return False
    ends = column_of(rows, 0) + column_of(rows, 1)
    if len(set(sizes[:-1])) > 1 or not all(
        re.fullmatch(r"\d{1,12}", end) and int(end) <= int(sizes[0]) for end in ends
    ):
        return False
    edges = int(sizes[-1])
    return table.file.data.rstrip().count(b"\n") + 1 - line in (edges, 2 * edges)


def _says_directed(table: Table, layout: Layout) -> bool:
    """SNAP says so in a comment, and Gephi in the column Type."""
    kinds = [] if (at := layout.find("type")) is None else column_of(layout.rows, at)
    return any(re.match(r"(?i)[#%\s]*directed\b", text) for text in table.comments + kinds)


def _weight_column(table: Table, layout: Layout, options: ReadOptions, defined: bool) -> int | None:
    if not options.weighted:
        return None
    if options.weight:
        return chosen_column(table, layout, options.weight, "--weight")
    if defined and layout.width > 2:
        return 2
    return named_weight(layout.names or [])


def _without_repeated_headers(body: Body, names: list[str], source: int, target: int, notes: list[str]) -> Body:
    """Files that were joined end to end repeat their header."""
    repeated = body.cells[source] == names[source].encode()
    if repeated.any():
        repeated &= body.cells[target] == names[target].encode()
    if not repeated.any():
        return body
    notes.append(f"Skipped {counted(int(repeated.sum()), 'repeat')} of the header.")
    return body.select(~repeated)


def _number_ends(body: Body, source: int, target: int) -> tuple[list[str], np.ndarray]:
    codes, ids = distinct(np.stack([body.cells[source], body.cells[target]], axis=1).ravel())
    if "" in ids:
        raise body.error(
            "an edge needs two ends, but one is empty. Fill it in, or delete the row.",
            int(np.argmax(codes == ids.index(""))) // 2,
        )
    return ids, codes.reshape(-1, 2).T


def _refuse_spreadsheet_traces(body: Body, ids: list[str], ends: np.ndarray) -> None:
    """Ids are taken as they stand, so those that a program has added or rewritten would pass for new nodes."""
    source, target = (ids[end] for end in ends[:, -1])
    if source.casefold() in ("total", "grand total", "sum") and is_number(target) and (ends == ends[0, -1]).sum() == 1:
        raise body.error("this looks like a row of totals and not an edge. Delete it.", -1)
    if rounded := next((node for node in ids if "E+" in node and re.fullmatch(r"\d\.\d+E\+\d\d", node)), None):
        raise body.error(
            f"a spreadsheet has rewritten the id {rounded} as a rounded number. Format the ids as text, enter them "
            "again and save the file.",
            int(np.argmax((ends == ids.index(rounded)).any(axis=0))),
        )
    sample = [[ids[end] for end in side[:100]] for side in ends]
    for whole, pointed in (sample, sample[::-1]):
        if len(whole) > 2 and all(map(str.isdecimal, whole)) and all(re.fullmatch(r"\d+\.0", n) for n in pointed):
            raise body.error(
                f"one column writes its ids as {whole[0]} and the other as {pointed[0]}, so no id would match. "
                "Save both as whole numbers.",
                0,
            )


def _two_sides(ids: list[str], ends: np.ndarray) -> tuple[list[str], np.ndarray]:
    codes, sided = pd.factorize((2 * ends + [[0], [1]]).T.ravel())
    return [f"{('left', 'right')[key % 2]}:{ids[key // 2]}" for key in sided.tolist()], codes.reshape(-1, 2).T
