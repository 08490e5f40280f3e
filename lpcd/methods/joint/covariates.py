"""What an edge's degrees and weight say about whether it is a community edge."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.ops.common import blocks
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.segments import segment_sum

# Three coefficients need no more arcs than this.
_SAMPLE = 8192
# No edge is ever certain to lie inside a community, which bounds the pull of any one edge.
_MOST = 0.995
_NEWTON_STEPS = 2


def heaviness(graphs: GraphBatch) -> Tensor | None:
    """Standardise each arc's log-weight, less what is usual for its two ends; free of the weights' scale, ``(2E,)``."""
    if graphs.weight is None:
        return None
    owner, bounds = graphs.member[graphs.row], graphs.rowptr[graphs.ptr]
    logs = graphs.weight.log()
    logs = logs - (segment_sum(logs, bounds) / bounds.diff())[owner]
    spread = (segment_sum(logs.square(), bounds) / bounds.diff()).sqrt()
    # A node of few edges keeps most of its weights' level, which may be all that there is to know about them.
    usual = segment_sum(logs, graphs.rowptr) / (graphs.degree + 4)
    logs = logs - (usual[graphs.row] + usual[graphs.col])
    # Rounding removes the last digits, which alone depend on the scale.
    return (logs / spread.clamp(min=1e-6)[owner]).clamp(-4, 4).mul(256).round().div(256).float()


@dataclass(frozen=True, eq=False)
class EdgePrior:
    """p_ij = sigmoid(a + b (x_i + x_j) + c z_ij), with coefficients ``(B, 3)`` for each member.

    Attributes:
        popularity: x, each node's log-degree less its mean over the ends of edges, ``(N,)``.
        heaviness: z, or None if there are no weights, ``(2E,)``.
    """

    graphs: GraphBatch
    popularity: Tensor
    heaviness: Tensor | None

    @classmethod
    def of(cls, graphs: GraphBatch, degree_effect: bool) -> "EdgePrior":
        degree = graphs.degree.double()
        logs = degree.clamp(min=1).log()
        mean = segment_sum(logs * degree, graphs.ptr) / (2 * graphs.edge_counts).clamp(min=1)
        return cls(graphs, ((logs - mean[graphs.member]) * degree_effect).float(), heaviness(graphs))

    def chances(self, coefficients: Tensor) -> Tensor:
        """Give each arc's p, ``(2E,)``."""
        graphs = self.graphs
        level, degree_slope, weight_slope = coefficients.float()[graphs.member].unbind(1)
        half = level / 2 + degree_slope * self.popularity
        logits = half.new_empty(len(graphs.col))
        for start, stop in blocks(graphs.degree, cells_at_once(graphs.device)):
            first, last = graphs.rowptr[[start, stop]].tolist()
            row = torch.repeat_interleave(graphs.degree[start:stop], output_size=last - first)
            logit = torch.index_select(half, 0, graphs.col[first:last], out=logits[first:last])
            logit.add_(half[start:stop].index_select(0, row))
            if self.heaviness is not None:
                logit.add_(weight_slope[start:stop].index_select(0, row) * self.heaviness[first:last])
        return logits.sigmoid_().clamp_(1 - _MOST, _MOST)

    def initial(self, inside: Tensor) -> Tensor:
        """Give the coefficients for a share ``(B,)`` of community edges, with heavier edges likelier among them."""
        level = inside.logit()
        return torch.stack([level, torch.zeros_like(level), torch.full_like(level, self.heaviness is not None)], dim=1)

    def refitted(self, coefficients: Tensor, posterior: Tensor) -> Tensor:
        """The M step: regress the arcs' posteriors on their covariates, under a standard normal prior."""
        arcs, features = self._sample
        target, ridge = posterior[arcs].double(), torch.eye(3, device=arcs.device)
        for _ in range(_NEWTON_STEPS):
            chance = (features @ coefficients[..., None]).squeeze(2).sigmoid()
            gradient = ((target - chance)[:, None] @ features).squeeze(1) - coefficients
            curvature = features.mT @ (features * (chance * (1 - chance))[..., None]) + ridge
            coefficients = coefficients + torch.linalg.solve_ex(curvature, gradient).result.clamp(-1, 1)
        return coefficients

    @cached_property
    def _sample(self) -> tuple[Tensor, Tensor]:
        """Evenly spaced arcs ``(B, S)`` and their covariates ``(B, S, 3)``, which are 0 past a member's last arc."""
        graphs = self.graphs
        first, count = graphs.rowptr[graphs.ptr[:-1], None], 2 * graphs.edge_counts[:, None]
        step = torch.arange(min(_SAMPLE, int(count.max())), device=graphs.device)
        arcs = (first + step * count.clamp(min=_SAMPLE) // _SAMPLE) * (step < count)
        popularity = self.popularity[graphs.sources_of(arcs)] + self.popularity[graphs.col[arcs]]
        weight = torch.zeros_like(popularity) if self.heaviness is None else self.heaviness[arcs]
        features = torch.stack([torch.ones_like(weight), popularity, weight], dim=2)
        return arcs, features.double() * (step < count)[..., None]
