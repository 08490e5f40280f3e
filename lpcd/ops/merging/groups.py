"""Greedy modularity moves and contraction (Blondel et al.).

A small graph's vertices move one at a time, on the host. A large one's move in phases, on its device.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcd.ops.merging import compiled, tensors
from lpcd.ops.merging.tensors import Moves
from lpcd.ops.phases import PHASES, phases_of

WEIGHT_UNIT = 2**-8
"""Weights are multiples of this, so their sums are exact in any order."""

# Moves beyond this many passes change little, and belief propagation follows anyway.
_PASSES = 6
# On a large graph the same holds once a pass moves less than this share of the vertices.
_FEW = 0.02
# With fewer arcs, starting the phases costs more than running them in parallel saves.
_LARGE = 2**20


class Groups(NamedTuple):
    """A weighted graph whose vertices are groups of nodes.

    Attributes:
        rowptr: Where each group's arcs start; there is no arc from a group to itself.
        col: Each arc's target, int32.
        weight: Each arc's weight, float32.
        totals: Each group's number of nodes, its volume, and the part of that volume inside it, ``(Q, 3)``.
        region: The region that each group lies in. No arc joins two regions.
    """

    rowptr: Tensor
    col: Tensor
    weight: Tensor
    totals: np.ndarray
    region: np.ndarray

    def on_host(self) -> "Groups":
        return self._replace(rowptr=self.rowptr.cpu(), col=self.col.cpu(), weight=self.weight.cpu())

    def settled(self) -> "Groups":
        """Leave a device that the graph is too small to gain from."""
        return self.on_host() if self.col.is_cuda and len(self.col) < _LARGE else self

    def moved(self, resolution: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Label the groups by local moves, in a random order, that raise each region's modularity at its resolution."""
        size, volume = len(self.region), self.totals[:, 1].copy()
        price = resolution[self.region] * volume / np.maximum(np.bincount(self.region, volume), 1e-300)[self.region]
        state = volume, price, np.arange(size, dtype=np.int32), volume.copy(), np.ones(size, bool)
        if len(self.col) < _LARGE:
            # A few dozen ascending runs are random enough, and kind to the cache.
            order = np.argsort(rng.integers(64, size=size, dtype=np.uint8), kind="stable")
            labels = compiled.move_in_turn((*(arcs.numpy() for arcs in self[:3]), *state), order, _PASSES)
        else:
            labels = _move_in_phases(Moves(*self[:3], *(torch.from_numpy(a).to(self.col.device) for a in state)), rng)
        return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]

    def contracted(self, labels: np.ndarray) -> "Groups":
        """Join the groups that share a label. Labels count from 0 without gaps."""
        count = int(labels.max()) + 1
        rowptr, col, weight, inside = _twin(self.col).contract(*self[:3], labels, count)
        totals = np.column_stack([np.bincount(labels, column) for column in self.totals.T])
        totals[:, 2] += inside
        region = np.empty(count, self.region.dtype)
        region[labels] = self.region
        return Groups(rowptr, col, weight, totals, region).settled()


def _move_in_phases(moves: Moves, rng: np.random.Generator) -> np.ndarray:
    """Two neighbours in one phase may only swap places, so each pass draws its own phases."""
    degree, move = moves.rowptr.diff(), _twin(moves.col).move
    for _ in range(_PASSES):
        phase = torch.from_numpy(rng.integers(PHASES, size=len(degree), dtype=np.uint8)).to(degree.device)
        before = moves.labels.clone()
        move(moves, phases_of(degree, phase, moves.waiting))
        if (moves.labels != before).sum() < _FEW * len(before):
            break
    return moves.labels.cpu().numpy()


def _twin(col: Tensor) -> ModuleType:
    return tensors if col.is_cuda else compiled
