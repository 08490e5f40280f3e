"""Formats that list nodes and edges with attributes: GraphML, GEXF and GML."""

import html
import re
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from lpcd.data.edges import counted
from lpcd.data.readers.cells import as_cells, as_weights, is_number, mostly
from lpcd.data.readers.column_names import named_weight
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import DIRECTED, Parsed, ReadOptions, unused_numbers
from lpcd.data.writers import GRAPHML_ID

# Parsers of these formats hold many times a file's size in memory.
MAX_MARKUP_BYTES = 2**30

_GML_PARTS = re.compile(r'"[^"]*"|(?<=\d)\.(?!\d)|(?P<key>\b(?:id|source|target)\s+)(?P<id>"[^"]*"|[^\s\[\]]+)')

Attributes = dict[str, list[str]]


@dataclass(frozen=True)
class Network:
    """A file's nodes and edges. An attribute has a text for each, which is empty where the file gives none."""

    format: str
    ids: list[str]
    ends: list[tuple[int, int]]
    nodes: Attributes
    edges: Attributes
    directed: bool


def read_xml(file: File, options: ReadOptions) -> Parsed:
    """Read GraphML or GEXF. They share node and edge elements, and differ in how those carry attributes."""
    _check_size(file)
    if (entity := file.data.find(b"<!ENTITY")) >= 0:
        raise file.error("XML entities can expand without end, so they are refused. Remove it.", file.line_at(entity))
    # An XML file declares its own encoding.
    content = file.data.lstrip() if options.encoding == "utf-8" else file.decoded(options.encoding).data.decode()
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise file.library_error("XML", error, "Correct it, or pass --encoding if it is not as declared.") from None
    format = {"graphml": "GraphML", "gexf": "GEXF"}.get(root.tag.rpartition("}")[2].lower())
    if format is None or len(graphs := root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise file.error("is not GraphML or GEXF with one graph of plain edges. Export one network in either format.")
    nodes, edges = graphs[0].findall(".//{*}node"), graphs[0].findall(".//{*}edge")

    notes = []
    if graphs[0].get("id") == GRAPHML_ID:
        observed = [edge for edge in edges if edge.findtext("{*}data[@key='status']") != "predicted"]
        notes.append(f"Left out the {counted(len(edges) - len(observed), 'edge')} that lpcd predicted.")
        edges = observed
    by_id = {node.get("id", ""): node for node in nodes}
    nodes, position = list(by_id.values()), {node: at for at, node in enumerate(by_id)}
    if "" in position:
        raise file.error("has a node with no id. Give it one.")
    ends = [(edge.get("source", ""), edge.get("target", "")) for edge in edges]
    if not all(source and target for source, target in ends):
        raise file.error("has an edge that lacks its source or its target. Complete it, or delete it.")
    pairs = [(position.setdefault(s, len(position)), position.setdefault(t, len(position))) for s, t in ends]
    nodes += [ElementTree.Element("node")] * (len(position) - len(nodes))
    directed = "directed" in (graphs[0].get("edgedefault"), graphs[0].get("defaultedgetype"))
    directed |= any(edge.get("type") == "directed" or edge.get("directed") == "true" for edge in edges)
    attributes = (_xml_attributes(root, "node", nodes), _xml_attributes(root, "edge", edges))
    return as_parsed(file, Network(format, list(position), pairs, *attributes, directed), options, notes)


def _xml_attributes(root: ElementTree.Element, kind: str, elements: list[ElementTree.Element]) -> Attributes:
    declared = [key for key in root.findall("{*}key") if key.get("for", "all") in (kind, "all")]
    declared += root.findall(f".//{{*}}attributes[@class='{kind}']/{{*}}attribute")
    name_of = {key.get("id"): key.get("attr.name") or key.get("title") or key.get("id", "") for key in declared}
    found = {name_of[key.get("id")]: [key.findtext("{*}default", "")] * len(elements) for key in declared}
    for at, element in enumerate(elements):
        values: dict[str, str] = {name: element.attrib[name] for name in ("label", "weight") if name in element.attrib}
        for child in element:
            if key := child.get("key"):
                # yEd keeps a node's label among its graphics.
                label = child.findtext(".//{*}NodeLabel") if len(child) else None
                values |= {name_of.get(key, key): child.text or ""} if label is None else {"label": label}
            for value in child.iterfind("{*}attvalue") if len(child) else ():
                key = value.get("for") or value.get("id", "")
                values[name_of.get(key, key)] = value.get("value", "")
        for name, text in values.items():
            if name not in found:
                found[name] = [""] * len(elements)
            found[name][at] = text
    return found


def read_gml(file: File, options: ReadOptions) -> Parsed:
    import igraph

    _check_size(file)
    numbers: dict[str, int] = {}

    def for_igraph(match: re.Match[str]) -> str:
        """igraph takes only integer ids, so each stands in as its number. It also trips on 1.E-05 and entities."""
        if match["key"]:
            return match["key"] + str(numbers.setdefault(match["id"].strip('"'), len(numbers)))
        return ".0" if match[0] == "." else match[0].replace("&", "&amp;")

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        (path := Path(folder, "graph.gml")).write_bytes(_GML_PARTS.sub(for_igraph, file.data.decode()).encode())
        try:
            graph, texts = igraph.Graph.Read_GML(str(path)), list(numbers)
        except igraph.InternalError as error:
            raise file.library_error("GML", error, "Correct it, or export the network again.") from None
    nodes, edges = _igraph_attributes(graph.vs), _igraph_attributes(graph.es)
    if not all(ids := nodes.pop("id", [""])):
        raise file.error("has no nodes, or a node with no id. Give each node one.")
    edges.pop("id", None)
    ids = [html.unescape(texts[int(number)]) for number in ids]
    return as_parsed(file, Network("GML", ids, graph.get_edgelist(), nodes, edges, graph.is_directed()), options, [])


def _check_size(file: File) -> None:
    if len(file.data) > MAX_MARKUP_BYTES:
        raise file.error(f"is past the limit of {MAX_MARKUP_BYTES // 2**30} GiB for its format. Save an edge list.")


def _igraph_attributes(items: Any) -> Attributes:
    def text(value: str | float) -> str:
        return (
            html.unescape(value) if isinstance(value, str) else "" if value != value else repr(value).removesuffix(".0")
        )

    return {name: [text(value) for value in items[name]] for name in items.attributes()}


def as_parsed(file: File, network: Network, options: ReadOptions, said: list[str]) -> Parsed:
    """Name the nodes and choose the weights. ``said`` holds the notes that the format's reader has made."""
    notes = [*said, DIRECTED] if network.directed else list(said)
    ids, naming = _node_names(file, network, options.names, notes)
    names = [name for name, values in network.edges.items() if any(values)]
    chosen = None
    if options.weighted and options.weight:
        chosen = _attribute(file, network.edges, str(options.weight), "edge", "--weight")
    elif options.weighted and (at := named_weight(names)) is not None:
        chosen = names[at]

    weight = None
    if chosen:
        values = network.edges[chosen]
        if absent := values.count(""):
            notes.append(f"Gave weight 1 to the {counted(absent, 'edge')} that had none.")
        weight = as_weights(
            as_cells(value or "1" for value in values),
            options.decimal,
            lambda problem, at: file.error(
                f"has an edge from {' to '.join(ids[n] for n in network.ends[at])} where {problem}"
            ),
        )
    numeric = [repr(name) for name in names if name != chosen and mostly(is_number, network.edges[name][:500])]
    return Parsed(
        how=f"{network.format}: nodes named by {naming!r}, {f'weights from {chosen!r}' if chosen else 'no weights'}",
        ids=ids,
        ends=np.array(network.ends, dtype=np.int64).reshape(-1, 2).T,
        weight=weight,
        notes=notes + unused_numbers("edge attribute", numeric),
        attributes=network.nodes,
    )


def _attribute(file: File, attributes: Attributes, wanted: str, kind: str, flag: str) -> str:
    for name in attributes:
        if name.casefold() == wanted.casefold():
            return name
    raise file.error(f"has no {kind} attribute {wanted!r}. Give {flag} one of: {', '.join(attributes) or '(none)'}.")


def _node_names(file: File, network: Network, wanted: str | None, notes: list[str]) -> tuple[list[str], str]:
    """Keep the file's ids, unless they only count the nodes and each node has a name of its own."""
    ids = network.ids
    if wanted == "id":
        return ids, "id"
    usable = {name for name, values in network.nodes.items() if len(set(values) - {""}) == len(ids)}
    if wanted is not None:
        if (name := _attribute(file, network.nodes, wanted, "node", "--names")) not in usable:
            raise file.error(f"does not give every node a {name!r} of its own. Pass another attribute to --names.")
        return network.nodes[name], name

    labels = [name for kind in ("name", "label") for name in network.nodes if name.lower() == kind]
    labels = [name for name in labels if any(network.nodes[name]) and network.nodes[name] != ids]
    numbers = {node.removeprefix("n").removesuffix(".0") for node in ids}
    serial = any(numbers == set(map(str, range(start, start + len(ids)))) for start in (0, 1))
    for name in labels:
        if name in usable and (serial or network.format in ("GML", "Pajek")):
            return network.nodes[name], name
    for name in labels[:1]:
        cure = f"--names {name} names them by that" if name in usable else "some nodes share theirs or have none"
        notes.append(f"Named the nodes by their id and not their {name!r}: {cure}.")
    return ids, "id"
