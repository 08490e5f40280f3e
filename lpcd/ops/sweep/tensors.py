"""The sweep in tensor operations."""

import torch
from torch import Tensor

from lpcd.ops.phases import Phase
from lpcd.ops.segments import segment_sum
from lpcd.ops.sweep.field import NEGLIGIBLE, ONE, WIDTH, Field

_LOG_UNIT = 2**34
_LAST_LABEL = 2**31 - 1


def first_arcs(rowptr: Tensor, col: Tensor, beliefs: Tensor) -> tuple[Tensor, Tensor]:
    return col.int().argsort(stable=True).int(), beliefs.repeat_interleave(rowptr.diff(), 0, output_size=len(col))


def sweep(field: Field, phases: list[Phase]) -> None:
    for phase in phases:
        _update(field, phase)


def _update(field: Field, phase: Phase) -> None:
    """Every shape is known beforehand, so the host never waits for the device."""
    nodes, bounds, degree, (arcs, source) = phase.nodes, phase.bounds, phase.bounds.diff(), phase.arcs(field.rowptr)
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
        kept = best >> 32 > NEGLIGIBLE * ONE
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
