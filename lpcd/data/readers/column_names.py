"""What the names of columns mean."""

import re
from collections.abc import Sequence
from typing import Any

# The words that set the two ends' names apart, as in source_id and target_id; likeliest first.
_END_WORDS = [
    tuple(pair.split("/"))
    for pair in """source/target src/dst src/dest src/tgt src/trg src/target source/destination source/dest from/to
    sender/receiver sender/recipient ego/alter origin/destination origin/dest head/tail bait/prey citing/cited
    caller/callee follower/followee follower/followed parent/child 1/2 a/b u/v i/j 0/1 one/two first/second left/right
    start/end quelle/ziel von/nach absender/empfänger origen/destino origem/destino origine/destination source/cible
    bron/doel x/y""".split()  # noqa: SIM905
]
_ID_WORDS = {"id", "name", "node", "vertex", "label"}
_HEADER_WORDS = {word for pair in _END_WORDS for word in pair} | _ID_WORDS
_HEADER_WORDS |= set(
    """account actor agent airport ally application arr arrival article artist attacker author away bank book
    borrower boss brand buyer category character city class client club cluster coauthor col colleague column
    community company compound concept contact count country customer date defender dep departure disease
    district doctor document domain donor drug edge employee employer end endpoint entity enzyme event
    exporter field firm friend gene group hero home hospital host importer index interaction interactor item
    keyword knoten kunde lender ligand link location loser manager member mentee mentor metabolite module
    movie neighbor neighbour neuron nodo noeud nominator nominee object office opponent organisation
    organization owner package page paper participant partner party patient payee payer peer person place
    player port predator product project protein receptor region regulator relation relationship respondent
    rival router school score seller site species state station stop student subject supervisor supplier
    symbol tag teacher team term tf time timestamp topic town type url user value var weight who whom winner
    word worker""".split()  # noqa: SIM905
)
_NOT_END_WORDS = {"date", "time", "timestamp", "year", "lat", "lon", "lng", "latitude", "longitude"}
_NOT_END_WORDS |= {"type", "weight", "score", "count", "value", "degree", "size", "age"}
_THIRD = {"1": "2", "2": "3", "b": "c"}
_WEIGHT_NAMES = ["weight", "weights", "edge weight", "link weight", "edgeweight", "wt", "w", "combined score"]


def words(name: str) -> tuple[str, ...]:
    """Cut a name such as FromNodeId, protein_1 or "Weight (kg)" into lower-case words, without any unit."""
    bare = re.sub(r"(?<=\S)\s*[(\[].*[)\]]$", "", name)
    return tuple(word.lower() for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", bare))


def _spelled(name: str) -> tuple[str, ...]:
    """As ``words``, but also cut names whose letter case hides the joints, such as FROMNODEID."""
    joined = re.compile(r"(source|target|from|to|src|dst)?(node|vertex|user|gene|protein)?([ab])?(id|name)?")
    parts = [(word, joined.fullmatch(word)) for word in words(name)]
    return tuple(part for word, match in parts for part in (match.groups() if match else [word]) if part)


def named_ends(names: Sequence[str]) -> list[tuple[int, int]]:
    """Find the pairs of columns whose names best say that they are the two ends. Several are a tie."""
    position: dict[tuple[Any, ...], int] = {}
    for at, spelling in enumerate(map(_spelled, names)):
        position.setdefault(spelling, at)
    ranked: dict[tuple[int, int, int], list[tuple[int, int]]] = {}
    for name, at in position.items():
        for rank, (first, second) in enumerate(_END_WORDS):
            other = position.get(tuple(second if word == first else word for word in name), at)
            # friend1, friend2 and friend3 are a list.
            listed = tuple(_THIRD.get(second) if word == first else word for word in name) in position
            if other != at and not listed and not _NOT_END_WORDS.intersection(name):
                stem = set(name) - {first}
                # source_id and source_name name the same node, so the leftmost of those serves.
                key = (0, rank, len(stem) * len(names) + at) if stem <= _ID_WORDS and first != "x" else (1, rank, 0)
                ranked.setdefault(key, []).append((at, other))
    return ranked[min(ranked)] if ranked else []


def named_weight(names: Sequence[str]) -> int | None:
    spelled = [" ".join(words(name)) for name in names]
    return next((spelled.index(name) for name in _WEIGHT_NAMES if name in spelled), None)


def states_ends(cells: list[str]) -> bool:
    """Tell whether these cells name two ends in words that headers use and ids seldom do."""
    return any(all(is_header_word(cells[at]) for at in pair) for pair in named_ends(cells)[:1])


def is_header_word(cell: str) -> bool:
    return any(len(word) > 1 and word in _HEADER_WORDS for word in _spelled(cell))
