"""Power iteration clustering (Lin and Cohen, 2010)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from lpcd.community.count import detect_with_count
from lpcd.core import GraphBatch, Partition, Procedure
from lpcd.core.procedure import Count
from lpcd.ops.components import canonical_labels
from lpcd.ops.kmeans import kmeans
from lpcd.ops.pacing import all_stopped
from lpcd.ops.segments import segment_sum


@dataclass(frozen=True, kw_only=True)
class PIC(Procedure):
    """K-means on one coordinate: a power iteration of D⁻¹A from the degrees, stopped before it converges."""

    n_communities: Count | None = None
    max_steps: Count = 1000
    restarts: Count = 10

    uses_weights: ClassVar[bool] = True

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        return detect_with_count(self._cluster, graphs, self.n_communities, seed, "pic", eigensolves=0)

    def _cluster(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        labels = kmeans(graphs.pad(self.embedding(graphs)[:, None]), graphs.mask, count, seed, self.restarts)
        return Partition(labels=canonical_labels(graphs, graphs.unpad(labels)))

    def embedding(self, graphs: GraphBatch) -> Tensor:
        """Iterate v ← D⁻¹Av / ‖D⁻¹Av‖₁. Each member stops once the size of its step stops changing, as in Spark."""

        def normalized(vector: Tensor) -> Tensor:
            return (vector / segment_sum(vector, graphs.ptr)[graphs.member]).nan_to_num(0)

        strength = segment_sum(graphs.arc_weight, graphs.rowptr)
        transition, vector = graphs.arc_weight / strength[graphs.row], normalized(strength)
        tolerance = (1e-5 / graphs.node_counts.double()).clamp(min=1e-8)
        last_step, running = torch.full_like(tolerance, torch.inf), torch.ones_like(tolerance, dtype=torch.bool)
        for number in range(self.max_steps):
            moved = normalized(segment_sum(transition * vector[graphs.col], graphs.rowptr))
            step = segment_sum((moved - vector).abs(), graphs.ptr)
            vector = torch.where(running[graphs.member], moved, vector)
            running, last_step = running & ((step - last_step).abs() > tolerance), step
            if all_stopped(running, number):
                break
        return vector
