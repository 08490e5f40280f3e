"""Greedy modularity moves and contraction (Blondel et al.), on the host. Each move depends on the one before."""

from typing import NamedTuple

import numpy as np

from lpcd.ops.compiled import kernel

# Moves beyond this many passes change little, and belief propagation follows anyway.
_PASSES = 6


class Groups(NamedTuple):
    """A weighted graph whose vertices are groups of nodes.

    Attributes:
        rowptr: Where each group's arcs start; there is no arc from a group to itself.
        col: Each arc's target, int32.
        weight: Each arc's weight, float32.
        totals: Each group's number of nodes, its volume, and the part of that volume inside it, ``(Q, 3)``.
        region: The region that each group lies in. No arc joins two regions.
    """

    rowptr: np.ndarray
    col: np.ndarray
    weight: np.ndarray
    totals: np.ndarray
    region: np.ndarray

    def moved(self, resolution: float, order: np.ndarray) -> np.ndarray:
        """Label the groups by local moves, in this order, that raise the modularity of each region."""
        volume = np.ascontiguousarray(self.totals[:, 1])
        cost = resolution * volume / np.maximum(np.bincount(self.region, volume), 1e-300)[self.region]
        labels = _move(self.rowptr, self.col, self.weight, volume, cost, order)
        return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]

    def contracted(self, labels: np.ndarray) -> "Groups":
        """Join the groups that share a label. Labels count from 0 without gaps."""
        order, count = np.argsort(labels, kind="stable"), int(labels.max()) + 1
        rowptr, col, weight, inside = _contract(self.rowptr, self.col, self.weight, labels, order, count)
        totals = np.column_stack([np.bincount(labels, column) for column in self.totals.T])
        totals[:, 2] += inside
        region = np.empty(count, self.region.dtype)
        region[labels] = self.region
        return Groups(rowptr, col, weight, totals, region)


@kernel
def _move(
    rowptr: np.ndarray, col: np.ndarray, weight: np.ndarray, volume: np.ndarray, cost: np.ndarray, order: np.ndarray
) -> np.ndarray:
    size = len(volume)
    labels, heard, waiting = np.zeros(size, np.int32), np.zeros(len(col) + 1, np.int32), np.zeros(size, np.int8)
    # Each label's volume, beside the weight from the node at hand: one cache line serves both.
    table = np.zeros((size, 2))
    for node in range(size):
        labels[node], table[node, 0], waiting[node] = node, volume[node], 1
    for _ in range(_PASSES):
        for node in order:
            if not waiting[node]:
                continue
            waiting[node], first, degree = 0, rowptr[node], rowptr[node + 1] - rowptr[node]
            for step in range(degree):
                heard[step] = labels[col[first + step]]
            for step in range(degree):
                table[heard[step], 1] += weight[first + step]
            own = best = labels[node]
            table[own, 0] -= volume[node]
            most = table[own, 1] - cost[node] * table[own, 0]
            for step in range(degree):
                label = heard[step]
                gain = table[label, 1] - cost[node] * table[label, 0]
                table[label, 1] = 0
                if gain > most + 1e-9:
                    best, most = label, gain
            labels[node] = best
            table[best, 0] += volume[node]
            if best != own:
                for step in range(degree):
                    waiting[col[first + step]] |= heard[step] != best
    return labels


@kernel
def _contract(
    rowptr: np.ndarray, col: np.ndarray, weight: np.ndarray, labels: np.ndarray, order: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    bounds, inside, place = np.zeros(count + 1, np.int64), np.zeros(count), np.zeros(count, np.int64)
    targets, sums, filled = np.zeros(len(col), np.int32), np.zeros(len(col), np.float32), 0
    for node in order:
        own = labels[node]
        for arc in range(rowptr[node], rowptr[node + 1]):
            other = labels[col[arc]]
            if other == own:
                inside[own] += weight[arc]
                continue
            if place[other] <= bounds[own]:
                targets[filled] = other
                filled += 1
                place[other] = filled
            sums[place[other] - 1] += weight[arc]
        bounds[own + 1] = filled
    return bounds, targets[:filled], sums[:filled], inside
