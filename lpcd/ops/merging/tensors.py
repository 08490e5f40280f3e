"""The moves and the contraction in tensor operations."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.ops.phases import Phase

LEAST_GAIN = 1e-9


class Moves(NamedTuple):
    """The state of the moves on Q vertices.

    Attributes:
        volume: Each vertex's volume, float64.
        price: What each loses, per unit of volume in the community that it joins, float64.
        labels: Each one's community, int32.
        totals: Each community's volume, float64.
        waiting: Whether a vertex or a neighbour has moved since its last turn.
    """

    rowptr: Tensor
    col: Tensor
    weight: Tensor
    volume: Tensor
    price: Tensor
    labels: Tensor
    totals: Tensor
    waiting: Tensor


def move(moves: Moves, phases: list[Phase]) -> None:
    """Give each vertex the best label among its neighbours', or among equals the first. The host never waits."""
    rowptr, col, weight, volume, price, labels, totals, waiting = moves
    for phase in phases:
        nodes, (arcs, source) = phase.nodes, phase.arcs(rowptr)
        target, own = col[arcs].long(), labels[nodes]
        heard = labels[target]
        keys, order = (source * len(labels) + heard).sort()
        cell = torch.empty_like(order).scatter_(0, order, torch.searchsorted(keys, keys))
        amounts = weight[arcs].double()
        gain = torch.zeros_like(amounts).index_add_(0, cell, amounts)[cell] - price[nodes][source] * totals[heard]
        staying = gain.new_zeros(len(nodes)).index_add_(0, source, amounts * (heard == own[source]))
        staying -= price[nodes] * (totals[own] - volume[nodes])

        most = staying.scatter_reduce(0, source, gain, "amax")
        slot = torch.arange(phase.size, device=col.device).masked_fill_(gain < most[source], phase.size - 1)
        first = torch.full_like(nodes, phase.size - 1).scatter_reduce_(0, source, slot, "amin")
        best = torch.where(most > staying + LEAST_GAIN, heard[first], own)

        woken = torch.where(heard == best[source], nodes[source], target)
        waiting.index_fill_(0, nodes, False)
        waiting.view(torch.uint8).scatter_reduce_(0, woken, (best != own)[source].byte(), "amax")
        totals.index_add_(0, own, -volume[nodes]).index_add_(0, best, volume[nodes])
        labels[nodes] = best


def contract(
    rowptr: Tensor, col: Tensor, weight: Tensor, labels: np.ndarray, count: int
) -> tuple[Tensor, Tensor, Tensor, np.ndarray]:
    """Give the arcs between ``count`` labels, and the weight inside each."""
    label = torch.from_numpy(labels).to(col.device)
    keys = (label.long() * count).repeat_interleave(rowptr.diff(), output_size=len(col))
    keys, cell = keys.add_(label.index_select(0, col)).unique(return_inverse=True)
    sums = torch.zeros_like(keys, dtype=torch.float64).index_add_(0, cell, weight.double())
    source, target = keys // count, keys % count
    inside = sums.new_zeros(count).index_add_(0, source, sums * (source == target))
    between = (source != target).nonzero().squeeze(1)
    bounds = torch.searchsorted(source[between], torch.arange(count + 1, device=col.device))
    return bounds, target[between].int(), sums[between].float(), inside.cpu().numpy()
