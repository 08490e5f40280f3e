"""The CPU twin of the sweep. Unsigned indices spare a test for negative ones."""

import math

import numpy as np
import torch
from torch import Tensor

from lpcd.ops.compiled import kernel, over_segments, prefetch
from lpcd.ops.phases import Phase
from lpcd.ops.sweep.field import NEGLIGIBLE, ONE, WIDTH, Field

_HUGE = 1e150
_ARCS_PER_TASK = 4000
# How many nodes ahead their messages are fetched.
_AHEAD = 3


def first_arcs(rowptr: Tensor, col: Tensor, beliefs: Tensor) -> tuple[Tensor, Tensor]:
    """NumPy asks for huge pages, which are quicker to fill and to read at random."""
    bounds = rowptr.numpy()
    reverse, messages = np.empty(len(col), np.int32), np.empty((len(col), 2, WIDTH), np.int32)
    _opposites(col.numpy(), bounds.astype(np.int32), reverse)
    over_segments(lambda start, stop: _spread(start, stop, bounds, beliefs.numpy(), messages), bounds, 2**18)
    return torch.from_numpy(reverse), torch.from_numpy(messages)


@kernel
def _opposites(col: np.ndarray, next_arc: np.ndarray, reverse: np.ndarray) -> None:
    """Arcs are sorted, so those into a node come in the order of those out of it."""
    for arc in range(len(col)):
        reverse[arc] = next_arc[np.uint64(col[arc])]
        next_arc[np.uint64(col[arc])] += 1


@kernel
def _spread(start: int, stop: int, rowptr: np.ndarray, beliefs: np.ndarray, messages: np.ndarray) -> None:
    for node in range(start, stop):
        for arc in range(rowptr[node], rowptr[node + 1]):
            _copy(beliefs, node, messages, arc)


def sweep(field: Field, phases: list[Phase]) -> None:
    state = {name: tensor.numpy() for name, tensor in vars(field).items()}
    staged = np.empty((max((phase.size for phase in phases), default=0), 2, WIDTH), np.int32)
    for phase in phases:
        _update_phase(state, phase.nodes.numpy(), phase.bounds.numpy(), staged)


def _update_phase(state: dict[str, np.ndarray], nodes: np.ndarray, bounds: np.ndarray, staged: np.ndarray) -> None:
    new, rowptr = np.zeros((len(nodes), 2, WIDTH), np.int32), state["rowptr"]

    def update(start: int, stop: int) -> None:
        _update(nodes[start:stop], bounds[start : stop + 1], staged, new[start:stop], *state.values())

    def send(start: int, stop: int) -> None:
        _send(nodes[start:stop], bounds[start : stop + 1], staged, rowptr, state["messages"])

    over_segments(update, bounds, _ARCS_PER_TASK)
    over_segments(send, bounds, 16 * _ARCS_PER_TASK)
    _believe(nodes, bounds, new, state["region"], state["beliefs"], state["totals"])


@kernel
def _update(
    nodes: np.ndarray,
    bounds: np.ndarray,
    staged: np.ndarray,
    new: np.ndarray,
    rowptr: np.ndarray,
    reverse: np.ndarray,
    region: np.ndarray,
    prior: np.ndarray,
    beliefs: np.ndarray,
    messages: np.ndarray,
    totals: np.ndarray,
    posterior: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Write the nodes' new beliefs to ``new`` and their outgoing messages to ``staged``."""
    most = 0
    for at in range(len(nodes)):
        most = max(most, WIDTH * (bounds[at + 1] - bounds[at]))
    most = min(most, len(totals))
    # Cells count from 1, so that 0 marks a label that the node has not heard.
    cell_of = np.zeros(len(totals), np.uint32)
    label, units, kept = np.zeros(most + 1, np.uint32), np.zeros(most + 1, np.int32), np.zeros(WIDTH, np.uint32)
    share, gain, weight = np.zeros(most + 1), np.zeros(most + 1), np.zeros(most + 1)
    spilled, undo = np.zeros(most + 1), np.zeros(most + 1)
    for at in range(len(nodes)):
        if at + 3 * _AHEAD < len(nodes):
            far, arc, near = nodes[at + 3 * _AHEAD], rowptr[nodes[at + 2 * _AHEAD]], nodes[at + _AHEAD]
            prefetch(rowptr, far), prefetch(region, far), prefetch(beliefs, far), prefetch(evidence, far)
            for line in (arc, arc + 16):
                prefetch(reverse, line), prefetch(prior, line), prefetch(posterior, line)
            for arc in range(rowptr[near], rowptr[near + 1]):
                prefetch(messages, reverse[np.uint64(arc)])
        node, degree, cells = np.uint64(nodes[at]), bounds[at + 1] - bounds[at], np.uint32(0)
        slots = range(np.uint64(bounds[at]), np.uint64(bounds[at + 1]))
        shift, volume = np.uint64(rowptr[node] - bounds[at]), totals[region[node], 1]
        for slot in slots:
            _copy(messages, np.uint32(reverse[slot + shift]), staged, slot)
        for k in range(WIDTH):
            volume -= degree * beliefs[node, 1, k]
        volume, per_unit = max(volume, degree * ONE), 1 / max(totals[region[node], 0], 1)

        # Products stand in for sums of logarithms, and spill into a logarithm before they overflow.
        top = 0.0
        for slot in slots:
            scale = prior[slot + shift] / (ONE - np.float64(prior[slot + shift]) * _mass(staged, slot))
            for k in range(WIDTH):
                if staged[slot, 1, k]:
                    heard = np.uint32(staged[slot, 0, k])
                    cell = cell_of[heard]
                    if not cell:
                        cell = cells = cell_of[heard] = np.uint32(cells + 1)
                        others = totals[heard, 1]
                        for j in range(WIDTH):
                            others -= degree * beliefs[node, 1, j] * (beliefs[node, 0, j] == heard)
                        label[cell], share[cell] = heard, totals[heard, 0] * per_unit
                        gain[cell] = volume / max(others, degree * ONE)
                        weight[cell], spilled[cell], undo[cell] = 1, 0, 1
                    weight[cell] *= 1 + scale * staged[slot, 1, k] * gain[cell]
                    if weight[cell] > _HUGE:
                        spilled[cell] += math.log(weight[cell])
                        weight[cell], top = 1, max(top, spilled[cell])
        total = flat = math.exp(-top) if top else 1.0
        for cell in range(np.uint32(1), np.uint32(cells + 1)):
            weight[cell] *= share[cell] * (math.exp(spilled[cell] - top) if top else 1.0)
            total += weight[cell] - share[cell] * flat

        count, to_units = 0, ONE / total
        for cell in range(np.uint32(1), np.uint32(cells + 1)):
            units[cell] = (weight[cell] - share[cell] * flat) * to_units
            if units[cell] > NEGLIGIBLE * ONE:
                k, count = count, min(count + 1, WIDTH)
                while k and (units[cell], label[kept[k - 1]]) > (units[kept[k - 1]], label[cell]):
                    if k < WIDTH:
                        kept[k] = kept[k - 1]
                    k -= 1
                if k < WIDTH:
                    kept[k] = cell
        for k in range(count):
            new[at, 0, k], new[at, 1, k] = label[kept[k]], units[kept[k]]

        product, log_product = 1.0, 0.0
        for slot in slots:
            chance = np.float64(prior[slot + shift])
            base, cavity = 1 - chance * _mass(staged, slot) / ONE, total
            for k in range(WIDTH):
                if staged[slot, 1, k]:
                    cell = cell_of[np.uint32(staged[slot, 0, k])]
                    undo[cell] = base / (base + chance / ONE * staged[slot, 1, k] * gain[cell])
                    cavity -= weight[cell] * (1 - undo[cell])
            cavity = max(cavity, flat)
            to_units = ONE / cavity
            for k in range(WIDTH):
                staged[slot, 0, k], staged[slot, 1, k] = new[at, 0, k], 0
                if k < count:
                    cell = kept[k]
                    staged[slot, 1, k] = min(max((weight[cell] * undo[cell] - share[cell] * flat) * to_units, 0), ONE)
                    undo[cell] = 1
            posterior[slot + shift] = 1 - (1 - chance) * cavity / (base * total)
            product *= base * cavity / total
            if product < 1 / _HUGE:
                product, log_product = 1.0, log_product + math.log(product)
        evidence[node] = math.log(total) + top + (log_product + math.log(product)) / 2
        for cell in range(np.uint32(1), np.uint32(cells + 1)):
            cell_of[label[cell]] = 0


@kernel
def _mass(messages: np.ndarray, arc: int) -> int:
    mass = 0
    for k in range(WIDTH):
        mass += messages[arc, 1, k]
    return mass


@kernel
def _copy(source: np.ndarray, row: int, target: np.ndarray, to_row: int) -> None:
    for k in range(WIDTH):
        target[to_row, 0, k], target[to_row, 1, k] = source[row, 0, k], source[row, 1, k]


@kernel
def _send(nodes: np.ndarray, bounds: np.ndarray, staged: np.ndarray, rowptr: np.ndarray, messages: np.ndarray) -> None:
    for at in range(len(nodes)):
        if at + _AHEAD < len(nodes):
            for arc in range(rowptr[nodes[at + _AHEAD]], rowptr[nodes[at + _AHEAD] + 1], 2):
                prefetch(messages, arc)
        shift = np.uint64(rowptr[nodes[at]] - bounds[at])
        for slot in range(np.uint64(bounds[at]), np.uint64(bounds[at + 1])):
            _copy(staged, slot, messages, slot + shift)


@kernel
def _believe(
    nodes: np.ndarray, bounds: np.ndarray, new: np.ndarray, region: np.ndarray, beliefs: np.ndarray, totals: np.ndarray
) -> None:
    for at in range(len(nodes)):
        if at + 8 * _AHEAD < len(nodes):
            far, near = nodes[at + 8 * _AHEAD], nodes[at + 4 * _AHEAD]
            prefetch(beliefs, far), prefetch(region, far), prefetch(totals, region[near])
            for k in range(WIDTH):
                prefetch(totals, beliefs[near, 0, k])
        node, degree, change = nodes[at], bounds[at + 1] - bounds[at], 0
        for k in range(WIDTH):
            for table, row, sign in ((beliefs, node, -1), (new, at, 1)):
                if table[row, 1, k]:
                    totals[table[row, 0, k], 0] += sign * table[row, 1, k]
                    totals[table[row, 0, k], 1] += sign * table[row, 1, k] * degree
                    change += sign * table[row, 1, k]
        totals[region[node], 0] += change
        totals[region[node], 1] += change * degree
        _copy(new, at, beliefs, node)
