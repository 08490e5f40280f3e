"""An immutable, undirected, simple graph in compressed sparse rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

if TYPE_CHECKING:
    import igraph
    import networkx
    import scipy.sparse


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graph:
    """A graph whose tensors index ``nodes``. Build one with ``lpcd.as_graph`` or ``lpcd.read_graph``.

    Each of the E edges is stored as two arcs, sorted by source and then by target.

    Attributes:
        nodes: The user's ids, ``(N,)``.
        rowptr: Where each node's arcs start, ``(N + 1,)``.
        col: Each arc's target, ``(2E,)``.
        weight: Each arc's positive float64 weight, ``(2E,)``, or None if the graph has none.
        notes: What was merged, dropped or ignored on the way in.
    """

    nodes: pd.Index
    rowptr: Tensor
    col: Tensor
    weight: Tensor | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        weighted = "" if self.weight is None else ", weighted"
        return f"{type(self).__name__}({self.num_nodes:,} nodes, {self.num_edges:,} edges{weighted})"

    @property
    def num_nodes(self) -> int:
        return len(self.rowptr) - 1

    @property
    def num_edges(self) -> int:
        return len(self.col) // 2

    @property
    def device(self) -> torch.device:
        return self.col.device

    @cached_property
    def degree(self) -> Tensor:
        """Each node's number of neighbours, ``(N,)``."""
        return self.rowptr.diff()

    @cached_property
    def row(self) -> Tensor:
        """Each arc's source, ``(2E,)``."""
        return torch.repeat_interleave(self.degree, output_size=len(self.col))

    def sources_of(self, arcs: Tensor) -> Tensor:
        """Look up a few entries of ``row`` without building it."""
        return torch.searchsorted(self.rowptr, arcs, right=True) - 1

    @property
    def edge_index(self) -> Tensor:
        """All arcs, as PyG holds them, ``(2, 2E)``."""
        return torch.stack([self.row, self.col])

    @cached_property
    def edges(self) -> Tensor:
        """Each edge once, lower index first, ``(2, E)``."""
        forward = (self.row < self.col).nonzero().squeeze(1)
        return torch.stack([self.row.index_select(0, forward), self.col.index_select(0, forward)])

    @property
    def edge_weight(self) -> Tensor | None:
        """The weights in the order of ``edges``, ``(E,)``."""
        return None if self.weight is None else self.weight[self.row < self.col]

    @property
    def arc_weight(self) -> Tensor:
        """``weight``, or ones if the graph has none, ``(2E,)``."""
        return torch.ones_like(self.col, dtype=torch.float64) if self.weight is None else self.weight

    @cached_property
    def arc_keys(self) -> Tensor:
        """One ascending integer per arc, ``source * N + target``, ``(2E,)``."""
        return self.row * self.num_nodes + self.col

    def has_edges(self, pairs: Tensor) -> Tensor:
        """Tell which of the pairs ``(2, ...)`` are edges."""
        keys = pairs[0] * self.num_nodes + pairs[1]
        if not self.num_edges:
            return torch.zeros_like(keys, dtype=torch.bool)
        return self.arc_keys[torch.searchsorted(self.arc_keys, keys).clamp(max=len(self.col) - 1)] == keys

    def to(self, device: torch.device | str) -> Self:
        weight = None if self.weight is None else self.weight.to(device)
        return replace(self, rowptr=self.rowptr.to(device), col=self.col.to(device), weight=weight)

    def unweighted(self) -> Self:
        return self if self.weight is None else replace(self, weight=None)

    def keep_edges(self, arcs: Tensor) -> Self:
        """Keep the arcs of a mask ``(2E,)`` that treats both directions alike."""
        rowptr = offsets(arcs)[self.rowptr]
        return replace(
            self, rowptr=rowptr, col=self.col[arcs], weight=None if self.weight is None else self.weight[arcs]
        )

    def with_edges(self, pairs: Tensor) -> Self:
        """Return the unweighted graph on the same nodes whose edges are ``pairs``; repeats count once."""
        source, target = pairs[:, pairs[0] != pairs[1]]
        return self.with_arcs(torch.cat([source * self.num_nodes + target, target * self.num_nodes + source]).unique())

    def with_arcs(self, keys: Tensor, weight: Tensor | None = None) -> Self:
        """Return the graph on the same nodes with these ``arc_keys``, which must hold both directions."""
        rowptr = torch.searchsorted(keys, torch.arange(self.num_nodes + 1, device=self.device) * self.num_nodes)
        return replace(self, rowptr=rowptr, col=keys % max(self.num_nodes, 1), weight=weight)

    def add_edges(self, pairs: Tensor) -> Self:
        """Return the unweighted graph with ``pairs`` added."""
        return self.with_edges(torch.cat([self.edges, pairs], dim=1))

    def remove_edges(self, pairs: Tensor) -> Self:
        return self.keep_edges(~self.with_edges(pairs).has_edges(self.edge_index))

    def subgraph(self, order: Tensor) -> "Graph":
        """Induce the graph on distinct nodes, numbered as they come in ``order``."""
        count, ascending = len(order), bool((order.diff() > 0).all())
        if ascending and count == self.num_nodes:
            return self
        position = torch.full_like(self.degree, -1, dtype=torch.int32)
        position[order] = torch.arange(count, dtype=torch.int32, device=self.device)
        degree, nodes = self.degree[order], self.nodes[order.cpu().numpy()]
        rowptr = offsets(degree)
        arcs = torch.arange(int(rowptr[-1]), device=self.device)
        arcs += (self.rowptr[order] - rowptr[:-1]).repeat_interleave(degree, output_size=len(arcs))
        col = position.index_select(0, self.col.index_select(0, arcs))
        if not (inside := col >= 0).all():
            rowptr, col, arcs = offsets(inside)[rowptr], col[inside], arcs[inside]
        weight = None if self.weight is None else self.weight.index_select(0, arcs)
        if not ascending:
            # The matrix is symmetric, so sorting by target transposes it into itself with every row in order.
            by_target = col.argsort(stable=True)
            col = torch.repeat_interleave(rowptr.diff(), output_size=len(col)).index_select(0, by_target)
            weight = None if weight is None else weight.index_select(0, by_target)
        return Graph(nodes=nodes, rowptr=rowptr, col=col.long(), weight=weight, notes=self.notes)

    @cached_property
    def canonical_order(self) -> Tensor:
        """The nodes sorted by id, so that the order of the input's rows cannot change a result, ``(N,)``.

        Shorter ids come first, which sorts the text "2" before "10" just as it sorts the numbers.
        """
        if pd.api.types.is_integer_dtype(self.nodes) and (self.nodes >= 0).all():
            order = self.nodes.argsort()
        else:
            ids = self.nodes.tolist()
            texts = list(map(str, ids))
            # Only ids of mixed types, such as 1 and "1", can share a text.
            mixed = self.nodes.dtype == object
            start = sorted(range(len(ids)), key=lambda at: type(ids[at]).__name__) if mixed else range(len(ids))
            order = np.array(sorted(start, key=texts.__getitem__), dtype=np.int64)
            order = order[np.fromiter(map(len, texts), np.int64)[order].argsort(kind="stable")]
        return torch.as_tensor(order, device=self.device)

    def pair_frame(self, pairs: Tensor, **columns: Tensor) -> pd.DataFrame:
        """Write pairs ``(2, P)`` under the user's ids, beside any further columns."""
        source, target = pairs.cpu().numpy()
        values = {name: column.cpu().numpy() for name, column in columns.items()}
        return pd.DataFrame({"source": self.nodes[source], "target": self.nodes[target], **values})

    def to_frame(self) -> pd.DataFrame:
        """List the edges: source, target and, if there is one, weight."""
        weight = self.edge_weight
        return self.pair_frame(self.edges, **({} if weight is None else {"weight": weight}))

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """Return the symmetric float64 adjacency matrix."""
        from scipy.sparse import csr_array

        values = self.arc_weight.cpu().numpy()
        arrays = (values, self.col.cpu().numpy(), self.rowptr.cpu().numpy())
        return csr_array(arrays, shape=(self.num_nodes, self.num_nodes), copy=True)

    def to_igraph(self) -> "igraph.Graph":
        """Return an igraph graph whose vertices follow ``nodes``, with any weights as ``weight``."""
        import igraph

        weight = self.edge_weight
        attributes = {} if weight is None else {"weight": weight.tolist()}
        return igraph.Graph(self.num_nodes, zip(*self.edges.tolist(), strict=True), edge_attrs=attributes)

    def to_networkx(self) -> "networkx.Graph":
        """Return a NetworkX graph under the user's ids, with any weights as ``weight``."""
        import networkx

        graph = networkx.from_scipy_sparse_array(self.to_scipy())
        if self.weight is None:
            for *_, attributes in graph.edges(data=True):
                attributes.clear()
        return networkx.relabel_nodes(graph, dict(enumerate(self.nodes)))


def offsets(counts: Tensor) -> Tensor:
    """Turn segment lengths ``(S,)`` into their boundaries ``(S + 1,)``."""
    return torch.nn.functional.pad(counts.cumsum(0), (1, 0))
