"""The CPU twins of the moves and the contraction. Unsigned indices spare a test for negative ones."""

from functools import cache
from threading import get_ident

import numpy as np
import torch
from torch import Tensor

from lpcd.ops.compiled import kernel, over_segments, prefetch
from lpcd.ops.merging.tensors import LEAST_GAIN, Moves
from lpcd.ops.phases import Phase

Arrays = tuple[np.ndarray, ...]

_ARCS_PER_TASK = 25_000
# How many vertices ahead their arcs are fetched.
_AHEAD = 8


def move_in_turn(state: Arrays, order: np.ndarray, passes: int) -> np.ndarray:
    """Move as if each vertex were a phase of its own, and give the labels. ``state`` is laid out as ``Moves``."""
    _in_turn(order, passes, np.empty(len(order), np.int32), *_scratch(len(order)), state)
    return state[Moves._fields.index("labels")]


def move(moves: Moves, phases: list[Phase]) -> None:
    state = tuple(tensor.numpy() for tensor in moves)
    scratch_of = cache(lambda thread: _scratch(len(moves.labels)))

    def move_phase(nodes: np.ndarray, bounds: np.ndarray) -> None:
        chosen = np.empty(len(nodes), np.int32)
        moves.waiting.numpy()[nodes] = False
        over_segments(
            lambda *span: _choose(nodes, *span, chosen, *scratch_of(get_ident()), state), bounds, _ARCS_PER_TASK
        )
        _commit(nodes, 0, len(nodes), chosen, state)

    for phase in phases:
        move_phase(phase.nodes.numpy(), phase.bounds.numpy())


def _scratch(size: int) -> Arrays:
    return np.zeros(size, np.float32), np.empty(size, np.uint32)


@kernel
def _in_turn(
    order: np.ndarray, passes: int, chosen: np.ndarray, pull: np.ndarray, heard: np.ndarray, state: Arrays
) -> None:
    waiting = state[-1]
    for _ in range(passes):
        for at in range(len(order)):
            if waiting[order[at]]:
                waiting[order[at]] = False
                _choose(order, at, at + 1, chosen, pull, heard, state)
                _commit(order, at, at + 1, chosen, state)
                # It chose with full knowledge, so it need not wait.
                waiting[order[at]] = False


@kernel
def _choose(
    nodes: np.ndarray, start: int, stop: int, chosen: np.ndarray, pull: np.ndarray, heard: np.ndarray, state: Arrays
) -> None:
    """``pull`` holds the weight from the vertex at hand to each label, and is left all 0."""
    rowptr, col, weight, volume, price, labels, totals, waiting = state
    for at in range(start, stop):
        if at + 2 * _AHEAD < len(nodes):
            far, arc = nodes[at + 2 * _AHEAD], rowptr[nodes[at + _AHEAD]]
            prefetch(rowptr, far), prefetch(volume, far), prefetch(price, far), prefetch(labels, far)
            prefetch(col, arc), prefetch(col, arc + 16), prefetch(weight, arc), prefetch(weight, arc + 16)
        node = nodes[at]
        first, degree = np.uint64(rowptr[node]), np.uint64(rowptr[node + 1] - rowptr[node])
        own, cost = labels[node], price[node]
        for step in range(degree):
            heard[step] = labels[np.uint32(col[first + step])]
        for step in range(degree):
            pull[heard[step]] += weight[first + step]
        best, most = np.uint32(own), pull[own] - cost * (totals[own] - volume[node]) + LEAST_GAIN
        for step in range(degree):
            label = heard[step]
            gain, pull[label] = pull[label] - cost * totals[label], 0
            best, most = label if gain > most else best, max(most, gain)
        chosen[at] = best
        if best != own:
            for step in range(degree):
                woken = np.uint32(node if heard[step] == best else col[first + step])
                # A needless write would take the cache line from the other threads.
                if not waiting[woken]:
                    waiting[woken] = True


@kernel
def _commit(nodes: np.ndarray, start: int, stop: int, chosen: np.ndarray, state: Arrays) -> None:
    volume, _, labels, totals = state[3:7]
    for at in range(start, stop):
        totals[labels[nodes[at]]] -= volume[nodes[at]]
        totals[chosen[at]] += volume[nodes[at]]
        labels[nodes[at]] = chosen[at]


def contract(
    rowptr: Tensor, col: Tensor, weight: Tensor, labels: np.ndarray, count: int
) -> tuple[Tensor, Tensor, Tensor, np.ndarray]:
    arcs = rowptr.numpy(), col.numpy(), weight.numpy()
    members, firsts, bounds = _by_label(labels, arcs[0], count)
    degree, inside = np.zeros(count + 1, np.int64), np.zeros(count)

    targets, sums = np.empty(len(col) + count, np.int32), np.empty(len(col) + count, np.float32)

    def join(start: int, stop: int) -> slice:
        first = bounds[start] + start
        filled = _join(start, stop, members, firsts, labels, *arcs, targets[first:], sums[first:], degree[1:], inside)
        return slice(first + 1, first + filled)

    # Each task had room for all its arcs, so the gaps are closed afterwards.
    end = 0
    for part in over_segments(join, bounds, 8 * _ARCS_PER_TASK):
        place = slice(end, end := end + part.stop - part.start)
        targets[place], sums[place] = targets[part], sums[part]
    return torch.from_numpy(degree.cumsum()), torch.from_numpy(targets[:end]), torch.from_numpy(sums[:end]), inside


@kernel
def _by_label(labels: np.ndarray, rowptr: np.ndarray, count: int) -> Arrays:
    """Sort the vertices by label, and give where each label's vertices and their arcs then start."""
    members, firsts, bounds = (
        np.zeros(len(labels), np.int64),
        np.zeros(count + 2, np.int64),
        np.zeros(count + 1, np.int64),
    )
    for node in range(len(labels)):
        firsts[labels[node] + 2] += 1
        bounds[labels[node] + 1] += rowptr[node + 1] - rowptr[node]
    for label in range(count):
        firsts[label + 2] += firsts[label + 1]
        bounds[label + 1] += bounds[label]
    for node in range(len(labels)):
        members[firsts[labels[node] + 1]] = node
        firsts[labels[node] + 1] += 1
    return members, firsts, bounds


@kernel
def _join(
    start: int,
    stop: int,
    members: np.ndarray,
    firsts: np.ndarray,
    labels: np.ndarray,
    rowptr: np.ndarray,
    col: np.ndarray,
    weight: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
    degree: np.ndarray,
    inside: np.ndarray,
) -> int:
    """Sum the arcs of some labels by target, from slot 1. Slot 0 takes those inside, which spares a branch."""
    slot_of, filled = np.zeros(len(degree), np.uint32), 1
    for own in range(start, stop):
        row, within, slot_of[own] = filled, 0.0, 0
        for at in range(firsts[own], firsts[own + 1]):
            if at + 2 * _AHEAD < len(members):
                arc = rowptr[members[at + _AHEAD]]
                prefetch(rowptr, members[at + 2 * _AHEAD])
                prefetch(col, arc), prefetch(col, arc + 16), prefetch(weight, arc), prefetch(weight, arc + 16)
            for arc in range(np.uint64(rowptr[members[at]]), np.uint64(rowptr[members[at] + 1])):
                other = np.uint32(labels[np.uint32(col[arc])])
                new = (slot_of[other] < row) & (other != own)
                slot = slot_of[other] = np.uint32(filled) if new else slot_of[other]
                targets[slot], sums[slot] = other, weight[arc] + (np.float32(0) if new else sums[slot])
                within += weight[arc] * (other == own)
                filled += new
        degree[own], inside[own] = filled - row, within
    return filled
