"""Pajek's .net files.

They are split here because the libraries lose edges without a word: igraph stops at an empty line and gives listed
arcs weight 0 beside weighted ones, and NetworkX reads only one section of edges.
"""

import re
from collections.abc import Iterator

from lpcd.data.readers.cells import is_number
from lpcd.data.readers.file import File
from lpcd.data.readers.networks import Network, as_parsed
from lpcd.data.readers.parsed import Parsed, ReadOptions

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_TOKEN = re.compile(r'"([^"]*)"|(\S+)')

Lines = list[tuple[int, list[str]]]


def read_pajek(file: File, options: ReadOptions) -> Parsed:
    labels: dict[str, str] = {}
    edges: list[tuple[str, str, str]] = []
    directed, relations = False, set()
    for line, (keyword, *counts), rows in _sections(file):
        if keyword == "*vertices":
            size = int(counts[0][:30]) if counts and counts[0].isdecimal() else 0
            file.check_declared(size, line)
            labels = {tokens[0]: tokens[len(tokens) > 1] or tokens[0] for _, tokens in rows}
            # A node without a label need not be listed. Some programs count from 0.
            numbers = (str(number + ("0" not in labels)) for number in range(size if len(labels) < size else 0))
            labels = {number: number for number in numbers} | labels
            continue
        directed |= keyword.startswith("*arcs") and bool(rows)
        relations |= {count for count in counts[:1] if count.startswith(":")}
        for line, *edge in _edges(file, keyword, rows):
            if labels and (strangers := [end for end in edge[:2] if end not in labels]):
                raise file.error(f"vertex {strangers[0]} is not among the *Vertices. Correct one of the two.", line)
            edges.append((edge[0], edge[1], edge[2]))

    labels = labels or {end: end for edge in edges for end in edge[:2]}
    position = {number: at for at, number in enumerate(labels)}
    ends = [(position[source], position[target]) for source, target, _ in edges]
    nodes, weights = {"label": list(labels.values())}, {"weight": [weight for *_, weight in edges]}
    notes = [f"Merged the file's {len(relations)} relations into one."] if len(relations) > 1 else []
    return as_parsed(file, Network("Pajek", list(labels), ends, nodes, weights, directed), options, notes)


def _sections(file: File) -> Iterator[tuple[int, list[str], Lines]]:
    """Cut out the network's sections: the line and words of each heading, and the rows below it."""
    if len(networks := re.findall(rb"(?im)^[ \t]*\*network\b", file.data)) > 1:
        raise file.error(f"is a Pajek project of {len(networks)} networks. Save the one you want as a .net file.")
    sections: list[tuple[int, list[str], Lines]] = []
    for line, text in enumerate(map(str.strip, file.data.decode().split("\n")), 1):
        if text.startswith("*"):
            sections.append((line, text.lower().split(), []))
        elif sections and text and not text.startswith(("%", "#")):
            sections[-1][2].append((line, [quoted or bare for quoted, bare in _TOKEN.findall(text)]))
    # In a project, partitions and vectors have *Vertices of their own.
    within = True
    for section in sections:
        if (keyword := section[1][0]) in ("*network", "*partition", "*vector", "*permutation", "*cluster"):
            within = keyword == "*network"
        elif within and keyword in ("*vertices", *_EDGE_SECTIONS):
            yield section
        elif within and section[2]:
            raise file.error(f"{keyword} is not a section that lpcd reads. Use *Vertices, *Edges or *Arcs.", section[0])


def _edges(file: File, keyword: str, rows: Lines) -> Iterator[tuple[int, str, str, str]]:
    """List a section's edges: line, source, target and weight."""
    for number, (line, tokens) in enumerate(rows, 1):
        if keyword == "*matrix":
            if len(tokens) != len(rows):
                raise file.error("a *Matrix must be square, with one row to a line. Save the network as *Edges.", line)
            yield from ((line, str(number), str(at), cell) for at, cell in enumerate(tokens, 1) if cell.strip("0."))
        elif keyword.endswith("list"):
            yield from ((line, tokens[0], target, "") for target in tokens[1:])
        elif len(tokens) < 2:
            raise file.error("an edge needs two ends. Add the other, or delete the line.", line)
        else:
            yield line, tokens[0], tokens[1], tokens[2] if len(tokens) > 2 and is_number(tokens[2]) else ""
