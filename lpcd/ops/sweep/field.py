"""The state of belief propagation."""

from dataclasses import dataclass

import torch
from torch import Tensor

WIDTH = 4
"""How many labels a belief or a message holds."""
ONE = 2**24
"""The integer that stands for probability 1."""
NEGLIGIBLE = 1e-4
"""The excess below which a label is dropped."""


@dataclass(eq=False, kw_only=True)
class Field:
    """The state of belief propagation, which a sweep updates in place.

    Attributes:
        rowptr: Where each node's arcs start, ``(N + 1,)``.
        reverse: Each arc's opposite, int32 ``(2E,)``.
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
