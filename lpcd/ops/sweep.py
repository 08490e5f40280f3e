"""One sweep of belief propagation for a planted partition, in time and memory linear in the edges.

An edge with prior chance p of being a community edge weighs the labels r and s of its ends by

    1 - p + p · [r = s] · G_r,    G_r = (volume of the region) / (volume of r).

A belief is held as an *excess* on a few labels; what is left of its mass follows the prior π. Excesses are fixed-point
integers, so the totals over communities add up exactly on any device and in any order.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.core.graph import offsets
from lpcd.ops.compiled import in_parallel, kernel
from lpcd.ops.segments import segment_sum

WIDTH = 4
"""How many labels a belief or a message holds."""
ONE = 2**24
"""The integer that stands for probability 1."""

_NEGLIGIBLE = 1e-4
_HUGE = 1e150
_LOG_UNIT = 2**34
_LAST_LABEL = 2**31 - 1
_ARCS_PER_TASK = 20_000


class Phase(NamedTuple):
    """Nodes that are updated at once, the boundaries of their arcs when laid end to end, and how many those are."""

    nodes: Tensor
    bounds: Tensor
    size: int


@dataclass(eq=False, kw_only=True)
class Field:
    """The state of belief propagation, which a sweep updates in place.

    Attributes:
        rowptr: Where each node's arcs start, ``(N + 1,)``.
        reverse: Each arc's opposite, ``(2E,)``.
        region: Each node's row of ``totals`` for the whole region that its communities divide, ``(N,)``.
        prior: Each arc's prior chance of being a community edge, float32 ``(2E,)``.
        beliefs: Each node's labels and their excesses, largest first, int32 ``(N, 2, WIDTH)``.
        messages: The same for each arc's source, had that edge been absent, ``(2E, 2, WIDTH)``.
        totals: The sums of excess, and of excess × degree, for each community and region, int64 ``(rows, 2)``.
        posterior: Each arc's posterior chance of being a community edge, float32 ``(2E,)``.
        evidence: Each node's term of the Bethe log-evidence against a graph with no communities, float64 ``(N,)``.
    """

    rowptr: Tensor
    reverse: Tensor
    region: Tensor
    prior: Tensor
    beliefs: Tensor
    messages: Tensor
    totals: Tensor
    posterior: Tensor
    evidence: Tensor

    def tally(self, nodes: Tensor, beliefs: Tensor, sign: int) -> None:
        """Add these nodes' beliefs to the totals, or take them away."""
        labels, excess = beliefs.long().unbind(1)
        degree = self.rowptr[nodes + 1] - self.rowptr[nodes]
        amounts = sign * torch.stack([excess, excess * degree[:, None]], dim=2)
        self.totals.index_add_(0, labels.flatten(), amounts.flatten(0, 1))
        self.totals.index_add_(0, self.region[nodes], amounts.sum(1))


def first_messages(beliefs: Tensor, source: Tensor) -> Tensor:
    """Give each arc the belief of its ``source``. NumPy asks for huge pages, which speed up a sweep's random reads."""
    if beliefs.device.type == "cpu":
        return torch.from_numpy(beliefs.numpy().take(source.numpy(), axis=0))
    return beliefs.index_select(0, source)


def phases_of(degree: Tensor, phase: Tensor, active: Tensor) -> list[Phase]:
    """Group the ``active`` nodes that have an edge by their ``phase``, a number below 256. All are ``(N,)``."""
    nodes = (active & (degree > 0)).nonzero().squeeze(1)
    groups = nodes[phase[nodes].byte().argsort(stable=True)].split(torch.bincount(phase[nodes]).tolist())
    sizes = degree.new_zeros(len(groups)).index_add_(0, phase[nodes], degree[nodes]).tolist() if len(nodes) else []
    return [Phase(group, offsets(degree[group]), size) for group, size in zip(groups, sizes, strict=False) if size]


def sweep(field: Field, phases: list[Phase]) -> None:
    """Update every node once. The nodes of a phase all see the state that the phase before left."""
    (sweep_compiled if field.rowptr.device.type == "cpu" else sweep_tensors)(field, phases)


def sweep_tensors(field: Field, phases: list[Phase]) -> None:
    for phase in phases:
        _update_tensors(field, *phase)


def _update_tensors(field: Field, nodes: Tensor, bounds: Tensor, size: int) -> None:
    """Every shape is known beforehand, so the host never waits for the device."""
    degree, slots = bounds.diff(), torch.arange(size, device=nodes.device)
    source = torch.repeat_interleave(degree, output_size=size)
    arcs = (field.rowptr[nodes] - bounds[:-1])[source] + slots
    labels, excess = field.messages[field.reverse[arcs]].unbind(1)
    prior, old, whole = field.prior[arcs].double(), field.beliefs[nodes], field.totals[field.region[nodes]]

    # What each entry of each message says about its label.
    units, own = (degree * ONE)[source, None], field.totals[labels]
    mine = (old[source, 1, None] * (old[source, 0, None] == labels[..., None])).sum(2) * degree[source, None]
    gain = (whole[:, 1] - degree * old[:, 1].sum(1))[source, None].maximum(units).double()
    gain = gain / (own[..., 1] - mine).maximum(units)
    share = own[..., 0].double() / whole[source, :1].clamp(min=1)
    base = 1 - prior * excess.sum(1) / ONE
    factor = 1 + (prior / base / ONE)[:, None] * excess * gain

    # The entries that tell one node of one label form a cell, for which the first of them stands.
    keys, order = (source[:, None] * len(field.totals) + labels).flatten().sort(stable=True)
    first = torch.empty_like(order).scatter_(0, order, order[torch.searchsorted(keys, keys)])
    logs = torch.zeros_like(first).index_add_(0, first, (factor.log().flatten() * _LOG_UNIT).round().long())
    log_weight = logs[first].view_as(factor).double() / _LOG_UNIT
    top = base.new_zeros(len(nodes)).scatter_reduce_(0, source, log_weight.amax(1), "amax")
    flat = (-top).exp()
    weight, floor = share * (log_weight - top[source, None]).exp(), share * flat[source, None]
    surplus = (weight - floor) * (logs > 0).view_as(weight)
    total = flat + segment_sum(surplus.sum(1), bounds)

    # Cells rank by excess and then by the lower label, in one integer.
    rank = (surplus / total[source, None] * ONE).long() << 32 | (_LAST_LABEL - labels)
    new, held = torch.zeros_like(old), base.new_zeros(len(nodes), 2, WIDTH)
    for k in range(WIDTH):
        best = torch.zeros_like(nodes).scatter_reduce_(0, source, rank.amax(1), "amax")
        kept = best >> 32 > _NEGLIGIBLE * ONE
        new[:, 0, k], new[:, 1, k] = (_LAST_LABEL - (best & _LAST_LABEL)) * kept, (best >> 32) * kept
        chosen = (rank == best[source, None]) & kept[source, None]
        held[:, :, k] = segment_sum((torch.stack([weight, floor], dim=1) * chosen[:, None]).sum(2), bounds)
        rank = rank * ~chosen

    # Each neighbour is told the belief with its own message divided out.
    cavity = (total[source] - (weight * (1 - 1 / factor)).sum(1)).maximum(flat[source])
    divisor = torch.where(new[source, 0, :, None] == labels[:, None], factor[:, None], 1).amax(2)
    told = (held[source, 0] / divisor - held[source, 1]) / cavity[:, None]
    field.messages[arcs] = torch.stack([new[source, 0], (told.clamp(0, 1) * ONE).int()], dim=1)
    edge_weight = base * total[source] / cavity
    field.posterior[arcs] = (1 - (1 - prior) / edge_weight).float()
    field.evidence[nodes] = total.log() + top + segment_sum(base.log() - edge_weight.log() / 2, bounds)
    field.beliefs[nodes] = new
    field.tally(nodes, old, -1)
    field.tally(nodes, new, 1)


def sweep_compiled(field: Field, phases: list[Phase]) -> None:
    """The CPU twin of ``sweep_tensors``."""
    state = {name: tensor.numpy() for name, tensor in vars(field).items()}
    for phase in phases:
        _update_compiled(state, phase.nodes.numpy(), phase.bounds.numpy())


def _update_compiled(state: dict[str, np.ndarray], nodes: np.ndarray, bounds: np.ndarray) -> None:
    staged, new = np.empty((bounds[-1], 2, WIDTH), np.int32), np.zeros((len(nodes), 2, WIDTH), np.int32)

    def update(first_arc: int, last_arc: int) -> None:
        start, stop = bounds.searchsorted((first_arc, last_arc))
        _update(nodes[start:stop], bounds[start : stop + 1], staged, new[start:stop], *state.values())

    in_parallel(update, int(bounds[-1]), _ARCS_PER_TASK)
    _commit(
        nodes, bounds, staged, new, *(state[name] for name in ("rowptr", "region", "beliefs", "messages", "totals"))
    )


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
    # Fetching first, in a loop of its own, lets the cache misses overlap.
    most = 0
    for at in range(len(nodes)):
        shift = rowptr[nodes[at]] - bounds[at]
        most = max(most, WIDTH * (bounds[at + 1] - bounds[at]))
        for slot in range(bounds[at], bounds[at + 1]):
            arc = reverse[slot + shift]
            for k in range(WIDTH):
                staged[slot, 0, k], staged[slot, 1, k] = messages[arc, 0, k], messages[arc, 1, k]

    # Cells count from 1, so that 0 marks a label that the node has not heard.
    cell_of = np.zeros(len(totals), np.int32)
    label, units, kept = np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32), np.zeros(WIDTH, np.int32)
    share, gain, weight = np.zeros(most + 1), np.zeros(most + 1), np.zeros(most + 1)
    spilled, undo = np.zeros(most + 1), np.zeros(most + 1)
    for at in range(len(nodes)):
        node, degree, cells = nodes[at], bounds[at + 1] - bounds[at], 0
        shift, volume = rowptr[node] - bounds[at], totals[region[node], 1]
        for k in range(WIDTH):
            volume -= degree * beliefs[node, 1, k]
        volume, per_unit = max(volume, degree * ONE), 1 / max(totals[region[node], 0], 1)

        # Products stand in for sums of logarithms, and spill into a logarithm before they overflow.
        top = 0.0
        for slot in range(bounds[at], bounds[at + 1]):
            scale = prior[slot + shift] / (ONE - np.float64(prior[slot + shift]) * _mass(staged, slot))
            for k in range(WIDTH):
                if staged[slot, 1, k]:
                    heard = staged[slot, 0, k]
                    cell = cell_of[heard]
                    if not cell:
                        cells += 1
                        cell = cell_of[heard] = cells
                        others = totals[heard, 1]
                        for j in range(WIDTH):
                            others -= degree * beliefs[node, 1, j] * (beliefs[node, 0, j] == heard)
                        label[cell], share[cell] = heard, totals[heard, 0] * per_unit
                        gain[cell], weight[cell], spilled[cell], undo[cell] = (
                            volume / max(others, degree * ONE),
                            1,
                            0,
                            1,
                        )
                    weight[cell] *= 1 + scale * staged[slot, 1, k] * gain[cell]
                    if weight[cell] > _HUGE:
                        spilled[cell] += math.log(weight[cell])
                        weight[cell], top = 1, max(top, spilled[cell])
        total = flat = math.exp(-top) if top else 1.0
        for cell in range(1, cells + 1):
            weight[cell] *= share[cell] * (math.exp(spilled[cell] - top) if top else 1.0)
            total += weight[cell] - share[cell] * flat

        count, to_units = 0, ONE / total
        for cell in range(1, cells + 1):
            units[cell] = (weight[cell] - share[cell] * flat) * to_units
            if units[cell] > _NEGLIGIBLE * ONE:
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
        for slot in range(bounds[at], bounds[at + 1]):
            chance = np.float64(prior[slot + shift])
            base, cavity = 1 - chance * _mass(staged, slot) / ONE, total
            for k in range(WIDTH):
                if staged[slot, 1, k]:
                    cell = cell_of[staged[slot, 0, k]]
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
        for cell in range(1, cells + 1):
            cell_of[label[cell]] = 0


@kernel
def _mass(messages: np.ndarray, arc: int) -> int:
    mass = 0
    for k in range(WIDTH):
        mass += messages[arc, 1, k]
    return mass


@kernel
def _commit(
    nodes: np.ndarray,
    bounds: np.ndarray,
    staged: np.ndarray,
    new: np.ndarray,
    rowptr: np.ndarray,
    region: np.ndarray,
    beliefs: np.ndarray,
    messages: np.ndarray,
    totals: np.ndarray,
) -> None:
    for at in range(len(nodes)):
        node, degree = nodes[at], bounds[at + 1] - bounds[at]
        for k in range(WIDTH):
            before, after = beliefs[node, 1, k], new[at, 1, k]
            for column, amount in ((0, 1), (1, degree)):
                totals[beliefs[node, 0, k], column] -= amount * before
                totals[new[at, 0, k], column] += amount * after
                totals[region[node], column] += amount * (after - before)
            beliefs[node, 0, k], beliefs[node, 1, k] = new[at, 0, k], after
        for step in range(degree):
            arc, slot = rowptr[node] + step, bounds[at] + step
            for k in range(WIDTH):
                messages[arc, 0, k], messages[arc, 1, k] = staged[slot, 0, k], staged[slot, 1, k]
