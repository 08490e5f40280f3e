"""Recognising a file's format by its content, and handing it to its reader."""

import re
from codecs import BOM_UTF8

from lpcd.data.readers import lists
from lpcd.data.readers.edge_list import read_edge_list
from lpcd.data.readers.file import File
from lpcd.data.readers.gml import read_gml
from lpcd.data.readers.markup import read_xml
from lpcd.data.readers.matrix import is_matrix, read_matrix
from lpcd.data.readers.matrix_market import read_matrix_market
from lpcd.data.readers.pajek import read_pajek
from lpcd.data.readers.parsed import Parsed, ReadOptions
from lpcd.data.readers.table import Table
from lpcd.data.readers.workbook import read_sheet

_TEXT_READERS = {
    "mtx": read_matrix_market,
    "gml": read_gml,
    "pajek": read_pajek,
    "sif": lists.read_sif,
    "adjlist": lists.read_adjacency_list,
    "networkx": lists.read_attributed_edges,
}
_COMMENTS = r"(?:\s*+[#%].*+)*+\s*+"
_SIGNATURES = {
    "mtx": r"\s*%+\s*MatrixMarket",
    "pajek": r"(?:.*+\n){0,200}?[ \t]*\*(?:network|vertices|arcs|edges)(?:\s|\Z)",
    "gml": _COMMENTS + r'(?:\w+\s+(?:"[^"]*+"|[\d.]++)\s+){0,9}graph\s*\[',
    "networkx": _COMMENTS + lists.ATTRIBUTED_EDGE.pattern + r" *(?:\n|\Z)",
}
_SUFFIXES = {".gml": "gml", ".sif": "sif", ".adjlist": "adjlist"}
_XML = rb"\s*<(?:\?xml|!--|!DOCTYPE g|graphml|gexf)"

# Text that would otherwise pass for an edge list, and what else people are likely to try.
_EXPORT = "Export the network as an edge list or as GraphML."
_OTHER_FORMATS = {
    rb"\s*<(?:!doctype html|html)": "a web page. Download the raw file, and not the page that shows it.",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull.",
    rb'\s*(?:\{\s*["}]|\[\s*[\[{"])': f"JSON. {_EXPORT}",
    rb"(?:\s*+(?://|/\*|#).*+)*+\s*(?:strict\s+)?(?:di)?graph\b[^{\n]*\s*\{": f"Graphviz DOT. {_EXPORT}",
    rb"\s*dl\b[\s,]+(?:n[rcm]?\s*=|format)": f"UCINET DL. {_EXPORT}",
    rb"\s*nodedef>": f"GUESS GDF. {_EXPORT}",
    rb"\s*\*node (?:data|properties)": f"NetDraw VNA. {_EXPORT}",
    rb"MATLAB \d|\x93NUMPY|PAR1|\x89HDF|\x80[\x02-\x05]": f"in a binary format. {_EXPORT}",
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as plain .xlsx or as CSV.",
    rb"(?s:PK\x03\x04|.{257}ustar)": "an archive, or a workbook that is not .xlsx. Unpack it, or save it as CSV.",
}


def parse(file: File, options: ReadOptions) -> Parsed:
    content = open_content(file, options, usual_sheet="edges")
    if isinstance(content, Parsed):
        return content
    if options.format == "matrix" or (options.format is None and is_matrix(content, options)):
        return _only_if_unused(file, read_matrix(content, options), options, "source", "weight", "names")
    return _only_if_unused(file, read_edge_list(content, options), options, "names")


def open_content(file: File, options: ReadOptions, usual_sheet: str) -> Table | Parsed:
    """Return a table, whose meaning is still open, or else the network of a format that has only one meaning."""
    if file.suffix in (".xlsx", ".xlsm"):
        return read_sheet(file, options.sheet, usual_sheet)
    start = file.data[: 2**16].removeprefix(BOM_UTF8)
    for signature, description in _OTHER_FORMATS.items():
        if options.format is None and re.match(signature, start, re.IGNORECASE):
            raise file.error(f"is {description}")
    format = options.format or file.suffix[1:]
    if format in ("graphml", "gexf") or (options.format is None and re.match(_XML, start)):
        return _only_if_unused(file, read_xml(file, options), options, "source", "sheet")

    file = file.decoded(options.encoding)
    text = file.data[: 2**16].decode(errors="ignore")
    signed = (name for name, signature in _SIGNATURES.items() if re.match(signature, text, re.IGNORECASE))
    format = options.format or next(signed, _SUFFIXES.get(file.suffix, "") if options.source is None else "")
    if format not in _TEXT_READERS:
        return Table.of(file, options.separator)
    unused = {"gml": (), "pajek": (), "networkx": ("names",)}.get(format, ("weight", "names"))
    return _only_if_unused(file, _TEXT_READERS[format](file, options), options, "source", "sheet", *unused)


def _only_if_unused(file: File, parsed: Parsed, options: ReadOptions, *names: str) -> Parsed:
    """Refuse a choice that the format has no use for, since the user expects it to change something."""
    for name in names:
        if getattr(options, name):
            raise file.error(f"is read as {parsed.how.split(':')[0]}, where --{name} has no meaning. Leave it out.")
    return parsed
