"""Updating the nodes of a graph in a few phases, each of which runs in parallel."""

from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.core.graph import offsets

PHASES = 16
"""Totals over communities are updated between phases. With too few, the nodes of a dense graph all swing together."""


class Phase(NamedTuple):
    """Nodes that are updated at once, the boundaries of their arcs when laid end to end, and how many those are."""

    nodes: Tensor
    bounds: Tensor
    size: int

    def arcs(self, rowptr: Tensor) -> tuple[Tensor, Tensor]:
        """List the nodes' arcs, and the place of each one's source in ``nodes``, with no wait for the device."""
        source = torch.repeat_interleave(self.bounds.diff(), output_size=self.size)
        return (rowptr[self.nodes] - self.bounds[:-1])[source] + torch.arange(self.size, device=source.device), source


def phases_of(degree: Tensor, phase: Tensor, active: Tensor) -> list[Phase]:
    """Group the ``active`` nodes that have an edge by their ``phase``, a number below 255. All are ``(N,)``."""
    phase, nodes = phase.byte().masked_fill(~active | (degree == 0), 255).sort(stable=True)
    firsts = torch.searchsorted(phase, torch.arange(256, device=phase.device).byte())
    bounds = offsets(degree.index_select(0, nodes))
    starts, arcs = torch.stack([firsts, bounds[firsts]]).tolist()
    return [
        Phase(nodes[start:stop], bounds[start : stop + 1] - first, last - first)
        for start, stop, first, last in zip(starts, starts[1:], arcs, arcs[1:], strict=False)
        if start < stop
    ]
