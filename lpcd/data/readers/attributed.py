"""What the formats with attributes share: choosing the nodes' names and the edges' weights among those."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from lpcd.data.edges import counted
from lpcd.data.readers.cells import as_weights, is_number, mostly
from lpcd.data.readers.column_names import named_weight
from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import DIRECTED, Parsed, ReadOptions, unused_numbers

# Parsers of GraphML, GEXF and GML hold several times a file's size in memory.
MAX_MARKUP_BYTES = 2**30


@dataclass(frozen=True, kw_only=True)
class Attributed:
    """A file's nodes and edges.

    Attributes:
        ends: Positions in ``ids``, ``(2, E)``.
        nodes, edges: Each attribute's values, as texts and as cells. A value is empty where the file gives none.
    """

    format: str
    ids: list[str]
    ends: np.ndarray
    nodes: dict[str, list[str]]
    edges: dict[str, np.ndarray]
    directed: bool
    notes: list[str] = field(default_factory=list)


def check_markup_size(file: File) -> None:
    if len(file.data) > MAX_MARKUP_BYTES:
        raise file.error(f"is past the limit of {MAX_MARKUP_BYTES // 2**30} GiB for its format. Save an edge list.")


def as_parsed(file: File, network: Attributed, options: ReadOptions) -> Parsed:
    notes = network.notes + [DIRECTED] * network.directed
    ids, naming = _node_names(file, network, options.names, notes)
    names = [name for name, cells in network.edges.items() if (cells != b"").any()]
    chosen = None
    if options.weighted and options.weight:
        chosen = _attribute(file, network.edges, str(options.weight), "edge", "--weight")
    elif options.weighted and (at := named_weight(names)) is not None:
        chosen = names[at]

    weight = None
    if chosen:
        if (absent := network.edges[chosen] == b"").any():
            notes.append(f"Gave weight 1 to the {counted(absent.sum(), 'edge')} that had none.")
        weight = as_weights(
            np.where(absent, b"1", network.edges[chosen]),
            options.decimal,
            lambda problem, at: file.error(
                f"has an edge from {' to '.join(ids[end] for end in network.ends[:, at])} where {problem}"
            ),
        )
    others = {name: map(bytes.decode, network.edges[name][:500]) for name in names if name != chosen}
    numeric = [repr(name) for name, sample in others.items() if mostly(is_number, sample)]
    return Parsed(
        how=f"{network.format}: nodes named by {naming!r}, {f'weights from {chosen!r}' if chosen else 'no weights'}",
        ids=ids,
        ends=network.ends,
        weight=weight,
        notes=notes + unused_numbers("edge attribute", numeric),
        attributes=network.nodes,
    )


def _attribute(file: File, attributes: Iterable[str], wanted: str, kind: str, flag: str) -> str:
    for name in attributes:
        if name.casefold() == wanted.casefold():
            return name
    raise file.error(f"has no {kind} attribute {wanted!r}. Give {flag} one of: {', '.join(attributes) or '(none)'}.")


def _node_names(file: File, network: Attributed, wanted: str | None, notes: list[str]) -> tuple[list[str], str]:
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
    if not labels:
        return ids, "id"
    numbers = {node.removeprefix("n").removesuffix(".0") for node in ids}
    serial = any(numbers == set(map(str, range(start, start + len(ids)))) for start in (0, 1))
    for name in labels:
        if name in usable and (serial or network.format in ("GML", "Pajek")):
            return network.nodes[name], name
    name = labels[0]
    cure = f"--names {name} names them by that" if name in usable else "some nodes share theirs or have none"
    notes.append(f"Named the nodes by their id and not their {name!r}: {cure}.")
    return ids, "id"
