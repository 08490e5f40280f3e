"""GraphML and GEXF. They share node and edge elements, and differ in how those carry attributes."""

from collections import defaultdict
from itertools import chain, repeat
from xml.parsers import expat

import numpy as np
import pandas as pd

from lpcd.data.edges import counted
from lpcd.data.readers.attributed import Attributed, as_parsed, check_markup_size
from lpcd.data.readers.cells import as_cells
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import Parsed, ReadOptions
from lpcd.data.writers import GRAPHML_ID

_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}
_KEPT = {"node", "edge", "key", "hyperedge"}
# An element's text, and the values that its children hold, go among its attributes under names that XML forbids.
_TEXT, _CHILD = "#", "/"

Element = dict[str, str]


def read_xml(file: File, options: ReadOptions) -> Parsed:
    check_markup_size(file)
    root, found = _elements(file, options.encoding)
    if root.lower() not in _FORMATS or len(found["graph"]) != 1 or found["hyperedge"]:
        raise file.error("is not GraphML or GEXF with one graph of plain edges. Export one network in either format.")
    (graph,), edges, notes = found["graph"], found["edge"], []
    if graph.get("id") == GRAPHML_ID:
        edges = [edge for edge in edges if edge.get(_CHILD + "status") != "predicted"]
        notes.append(f"Left out the {counted(len(found['edge']) - len(edges), 'edge')} that lpcd predicted.")

    nodes = {node.get("id", ""): node for node in found["node"]}
    if "" in nodes:
        raise file.error("has a node with no id. Give it one.")
    ends = np.array([_values(edges, "source"), _values(edges, "target")], dtype=object)
    codes, ids = pd.factorize(np.concatenate([np.array(list(nodes), dtype=object), ends.T.ravel()]))
    if "" in ids:
        raise file.error("has an edge that lacks its source or its target. Complete it, or delete it.")
    kinds = [graph.get("edgedefault"), graph.get("defaultedgetype"), *_values(edges, "type")]
    network = Attributed(
        format=_FORMATS[root.lower()],
        ids=ids.tolist(),
        ends=codes[len(nodes) :].reshape(-1, 2).T,
        nodes=_attributes(found["key"], "node", [nodes.get(node, {}) for node in ids]),
        edges={name: as_cells(texts) for name, texts in _attributes(found["key"], "edge", edges).items()},
        directed="directed" in kinds or "true" in _values(edges, "directed"),
        notes=notes,
    )
    return as_parsed(file, network, options)


def _elements(file: File, encoding: str) -> tuple[str, dict[str, list[Element]]]:
    """Give the root's tag, and by tag the elements that matter. A whole tree would take several times as long."""
    found: dict[str, list[Element]] = defaultdict(list)
    roots: list[str] = []
    path: list[Element] = []
    texts: list[str] = []

    def start(tag: str, element: Element) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if not path:
            roots.append(tag)
        elif tag in _KEPT or (tag == "graph" and len(path) == 1):
            found[tag].append(element)
        elif tag == "attribute" and "class" in path[-1]:
            element["for"] = path[-1]["class"]
            found["key"].append(element)
        elif tag == "attvalue" and len(path) > 1:
            path[-2][_CHILD + (element.get("for") or element.get("id", ""))] = element.get("value", "")
        elif tag != "data":
            # An element's own text is what comes before its first child.
            path[-1].setdefault(_TEXT, "".join(texts))
        path.append(element)
        texts.clear()

    def end(tag: str) -> None:
        element = path.pop()
        if tag in _KEPT or not path:
            return
        text = element.get(_TEXT, "".join(texts))
        if "key" in element:
            path[-1][_CHILD + element["key"]] = text
        elif tag.endswith("default"):
            path[-1]["default"] = text
        elif tag.endswith("NodeLabel") and (holders := [at for at, outer in enumerate(path) if "key" in outer]):
            # yEd keeps a node's label among its graphics.
            path[holders[-1] - 1].setdefault("label", text)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, texts.append
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    # An XML file declares its own encoding.
    content = file.data.lstrip() if encoding == "utf-8" else file.decoded(encoding).data.decode()
    try:
        parser.Parse(content, True)
    except _EntityError:
        problem = "XML entities can expand without end, so they are refused. Remove this one."
        raise file.error(problem, parser.CurrentLineNumber) from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise file.library_error("XML", error, "Correct it, or pass --encoding if it is not as declared.") from None
    return roots[0], found


class _EntityError(Exception):
    pass


def _refuse_entity(*_: object) -> None:
    raise _EntityError


def _attributes(keys: list[Element], kind: str, elements: list[Element]) -> dict[str, list[str]]:
    """List by name each element's values, which the ``keys`` declare and give defaults."""
    names, found = {"label": "label", "weight": "weight"}, {}
    for key in keys:
        if key.get("for", "all") in (kind, "all"):
            name = names[_CHILD + key.get("id", "")] = key.get("attr.name") or key.get("title") or key.get("id", "")
            found[name] = [key.get("default", "")] * len(elements)
    for field in dict.fromkeys(chain.from_iterable(elements)):
        if field in names or field.startswith(_CHILD):
            name = names.get(field, field[1:])
            found[name] = _values(elements, field, found.get(name))
    return found


def _values(elements: list[Element], field: str, defaults: list[str] | None = None) -> list[str]:
    return [element.get(field, default) for element, default in zip(elements, defaults or repeat(""), strict=False)]
