"""GML, which igraph parses."""

import html
import re
import tempfile
import warnings
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lpcd.data.readers.attributed import Attributed, as_parsed, check_markup_size
from lpcd.data.readers.cells import as_cells
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import Parsed, ReadOptions

# What igraph trips on: a number such as 1.E-05, and any id but a plain small integer. Strings and comments are matched
# so as to pass over them. Each branch starts with a fixed character, which lets the search skip most of the file.
_PLAIN_ID = re.compile(rb"0|[1-9]\d{0,8}")
_ODD_ID = rb'\s++(?!(?:%b)[\s\]])(?:"[^"]*"|[^\s\[\]]+)' % _PLAIN_ID.pattern
_TROUBLE = re.compile(
    rb'"[^"]*"|#.*|\.(?<=\d\.)(?!\d)|'
    + b"|".join(rb"%b(?<!\w%b)%b" % (key, key, _ODD_ID) for key in (b"id", b"source", b"target"))
)


def read_gml(file: File, options: ReadOptions) -> Parsed:
    import igraph

    check_markup_size(file)
    data, odd_ids = _for_igraph(file.data)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        (path := Path(folder, "graph.gml")).write_bytes(data)
        try:
            graph = igraph.Graph.Read_GML(str(path))
        except igraph.InternalError as error:
            raise file.library_error("GML", error, "Correct it, or export the network again.") from None
    nodes, edges = _attributes(graph.vs), _attributes(graph.es)
    if not all(ids := nodes.pop("id", [""])):
        raise file.error("has no nodes, or a node with no id. Give each node one.")
    network = Attributed(
        format="GML",
        ids=[odd_ids.get(node, node) for node in ids],
        ends=np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64).reshape(-1, 2).T,
        nodes=nodes,
        edges={name: as_cells(texts) for name, texts in edges.items() if name != "id"},
        directed=graph.is_directed(),
    )
    return as_parsed(file, network, options)


def _for_igraph(data: bytes) -> tuple[bytes, dict[str, str]]:
    """Rewrite what igraph cannot read. A negative number stands in for each odd id, and maps back to it."""
    stand_ins: dict[bytes, bytes] = {}

    def rewritten(match: re.Match[bytes]) -> bytes:
        if (text := match[0]).startswith((b'"', b"#")):
            # igraph decodes only some entities, so all are left for html.unescape.
            return text.replace(b"&", b"&amp;")
        if text == b".":
            return b".0"
        value = text.split(maxsplit=1)[1]
        if not _PLAIN_ID.fullmatch(node := value.strip(b'"')):
            node = stand_ins.setdefault(node, b"%d" % ~len(stand_ins))
        return text.removesuffix(value) + node

    data = _TROUBLE.sub(rewritten, data)
    return data, {number.decode(): html.unescape(node.decode()) for node, number in stand_ins.items()}


def _attributes(items: Any) -> dict[str, list[str]]:
    return {name: list(map(_text, items[name])) for name in items.attributes()}


def _text(value: str | float) -> str:
    if isinstance(value, str):
        return html.unescape(value)
    return repr(value).removesuffix(".0") if value == value else ""
