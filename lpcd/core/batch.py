"""Many graphs as one disjoint union."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from lpcd.core.graph import Graph, offsets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphBatch(Graph):
    """The disjoint union of B member graphs, so that any sparse formula on a graph runs on all at once.

    Node tensors are flat, ``(N, ...)``, and pairs index the union. Dense work goes through ``pad``.

    Attributes:
        sizes: Each member's number of nodes, held on the host.
    """

    sizes: tuple[int, ...]

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> Self:
        """Join graphs. Beside a weighted member, the edges of an unweighted one weigh 1."""
        first, *others = graphs
        sizes = tuple(graph.num_nodes for graph in graphs)
        if not others:
            return cls(nodes=first.nodes, rowptr=first.rowptr, col=first.col, weight=first.weight, sizes=sizes)
        starts = offsets(torch.tensor(sizes, device="cpu")).tolist()
        weight = None
        if any(graph.weight is not None for graph in graphs):
            weight = torch.cat([graph.arc_weight for graph in graphs])
        return cls(
            nodes=first.nodes.append([graph.nodes for graph in others]),
            rowptr=offsets(torch.cat([graph.degree for graph in graphs])),
            col=torch.cat([graph.col + start for graph, start in zip(graphs, starts, strict=False)]),
            weight=weight,
            sizes=sizes,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> "GraphBatch":
        """Return one member, as a batch of one."""
        index = range(len(self))[index]
        if len(self) == 1:
            return self
        (start, first_arc), (stop, last_arc) = self._bounds[index : index + 2]
        return replace(
            self,
            nodes=self.nodes[start:stop],
            rowptr=self.rowptr[start : stop + 1] - first_arc,
            col=self.col[first_arc:last_arc] - start,
            weight=None if self.weight is None else self.weight[first_arc:last_arc],
            sizes=(stop - start,),
        )

    def __iter__(self) -> Iterator["GraphBatch"]:
        return (self[index] for index in range(len(self)))

    def reordered(self, order: Tensor) -> Self:
        """Renumber the nodes by a permutation that keeps each within its member."""
        graph = self.subgraph(order)
        return replace(self, nodes=graph.nodes, rowptr=graph.rowptr, col=graph.col, weight=graph.weight)

    @cached_property
    def _bounds(self) -> list[list[int]]:
        return torch.stack([self.ptr, self.rowptr[self.ptr]], dim=1).tolist()

    @cached_property
    def node_counts(self) -> Tensor:
        """``sizes`` on the device, ``(B,)``."""
        return torch.tensor(self.sizes, device=self.device)

    @property
    def edge_counts(self) -> Tensor:
        """Each member's number of edges, ``(B,)``."""
        return self.rowptr[self.ptr].diff() // 2

    @cached_property
    def ptr(self) -> Tensor:
        """Where each member's nodes start, ``(B + 1,)``."""
        return offsets(self.node_counts)

    @cached_property
    def member(self) -> Tensor:
        """The member that each node belongs to, ``(N,)``."""
        return torch.repeat_interleave(self.node_counts, output_size=self.num_nodes)

    @cached_property
    def local(self) -> Tensor:
        """Each node's index within its member, ``(N,)``. Random draws keyed by it ignore the rest of the batch."""
        return torch.arange(self.num_nodes, device=self.device) - self.ptr[self.member]

    @cached_property
    def mask(self) -> Tensor:
        """Which rows of a padded tensor are nodes, ``(B, n)`` for the largest size n."""
        return torch.arange(max(self.sizes), device=self.device) < self.node_counts[:, None]

    @cached_property
    def _slot(self) -> Tensor:
        return self.member * max(self.sizes) + self.local

    def pad(self, values: Tensor, fill: float = 0) -> Tensor:
        """Lay node values ``(N, ...)`` out by member, ``(B, n, ...)``."""
        slots = len(self) * max(self.sizes)
        if slots != self.num_nodes:
            values = values.new_full((slots, *values.shape[1:]), fill).index_copy(0, self._slot, values)
        return values.unflatten(0, (len(self), max(self.sizes)))

    def unpad(self, values: Tensor) -> Tensor:
        """Undo ``pad``."""
        flat = values.flatten(0, 1)
        return flat if len(flat) == self.num_nodes else flat.index_select(0, self._slot)

    def split_on_host(self, values: Tensor) -> list[np.ndarray]:
        """Cut node values ``(N, ...)`` into an array for each member, with one copy from the device."""
        return [own.numpy() for own in values.cpu().split(self.sizes)]

    def to_dense(self, values: Tensor) -> Tensor:
        """Lay arc values ``(2E,)`` out as one matrix per member, ``(B, n, n)``. For small members only."""
        size = max(self.sizes)
        dense = values.new_zeros(len(self), size, size)
        dense[self.member[self.row], self.local[self.row], self.local[self.col]] = values
        return dense
