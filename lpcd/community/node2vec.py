"""K-means on node2vec embeddings (Grover and Leskovec, 2016)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from gensim.models import Word2Vec
from torch import Tensor

from lpcd.community.count import detect_with_count
from lpcd.core import Graph, GraphBatch, Partition, Procedure
from lpcd.core.adapter import per_member
from lpcd.core.graph import offsets
from lpcd.core.limits import refuse_above
from lpcd.core.procedure import Count, Positive
from lpcd.ops.common import blocks
from lpcd.ops.kmeans import kmeans
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.random import derive, random_bits, uniform
from lpcd.ops.segments import best_per_group, expand

MAX_WALK_STEPS = 10**8
# Under a strong bias nearly every proposal fails, such as the only step from a leaf when p is large.
_ATTEMPTS = 64


@dataclass(frozen=True, kw_only=True)
class Node2Vec(Procedure):
    """Biased random walks, skip-gram by gensim as in the authors' code and with its defaults, then k-means.

    Attributes:
        p: The higher, the less a walk steps straight back.
        q: The higher, the less a walk strays from the node that it just left.
    """

    n_communities: Count | None = None
    dimensions: Count = 128
    walks_per_node: Count = 10
    walk_length: Count = 80
    window: Count = 10
    p: Positive = 1.0
    q: Positive = 1.0
    epochs: Count = 1
    restarts: Count = 10

    uses_weights: ClassVar[bool] = True

    @property
    def on_host(self) -> bool:
        return True

    def __call__(self, graphs: GraphBatch, seed: int) -> Partition:
        steps = max(graphs.sizes) * self.walks_per_node * self.walk_length
        refuse_above(steps, MAX_WALK_STEPS, "walk steps", "node2vec")
        return detect_with_count(self._cluster, graphs, self.n_communities, seed, "node2vec", eigensolves=0)

    def _cluster(self, graphs: GraphBatch, count: int, seed: int) -> Partition:
        def communities(graph: GraphBatch) -> Tensor:
            return kmeans(self.embedding(graph, seed)[None], graph.mask, count, seed, self.restarts)[0]

        return per_member(communities, graphs, "node2vec")

    def embedding(self, graph: Graph, seed: int) -> Tensor:
        """Learn each node's vector from the walks, ``(N, dimensions)``."""
        # Several workers would race, and the result would not repeat.
        model = Word2Vec(
            _Sentences(self.walks(graph, seed).cpu().numpy()),
            vector_size=self.dimensions,
            window=self.window,
            min_count=0,
            sg=1,
            epochs=self.epochs,
            seed=derive(seed, "skip-gram"),
            workers=1,
        )
        rows = [model.wv.key_to_index[node] for node in range(graph.num_nodes)]
        return torch.as_tensor(model.wv.vectors[rows], device=graph.device)

    def walks(self, graph: Graph, seed: int) -> Tensor:
        """Walk from every node, in a new random order for each pass; a node with no edge stays put."""
        passes = torch.arange(self.walks_per_node, device=graph.device)[:, None]
        starts = random_bits(derive(seed, "starts"), passes, torch.arange(graph.num_nodes, device=graph.device))
        walks = starts.argsort(1).flatten().int().repeat(self.walk_length, 1)
        mass, moving = offsets(graph.arc_weight), (graph.degree[walks[0]] > 0).nonzero().squeeze(1)
        for step in range(1, self.walk_length):
            # Propose by weight and accept by the bias, which spares a table per edge.
            waiting = moving
            for attempt in range(_ATTEMPTS):
                here, draw = walks[step - 1, waiting], derive(seed, "walk", step, attempt)
                first, last = graph.rowptr[here], graph.rowptr[here + 1]
                point = torch.lerp(mass[first], mass[last], uniform(draw, waiting))
                there = graph.col[(torch.searchsorted(mass, point, right=True) - 1).clamp(first, last - 1)]
                walks[step, waiting] = there.int()
                if step == 1 or self.p == self.q == 1:
                    break
                chance = self._acceptance(graph, walks[step - 2, waiting].long(), there)
                if not len(waiting := waiting[uniform(draw + 1, waiting) >= chance]):
                    break
            else:
                for start, stop in blocks(graph.degree[walks[step - 1, waiting]], cells_at_once(graph.device)):
                    late = waiting[start:stop]
                    before, here = walks[step - 2 : step, late].long()
                    walks[step, late] = self._exact_step(graph, before, here, late, derive(seed, "late", step)).int()
        return walks.T

    def _exact_step(self, graph: Graph, before: Tensor, here: Tensor, walkers: Tensor, seed: int) -> Tensor:
        """Weigh every neighbour: the highest of chance / Exp(1) is a draw in proportion to the chances."""
        at, place = expand(graph.degree[here])
        arcs = graph.rowptr[here][at] + place
        chance = graph.arc_weight[arcs] * self._acceptance(graph, before[at], graph.col[arcs])
        return graph.col[arcs[best_per_group(chance / -uniform(seed, walkers[at], place).log(), at, 1)]]

    def _acceptance(self, graph: Graph, before: Tensor, there: Tensor) -> Tensor:
        bias = torch.where(graph.has_edges(torch.stack([before, there])), 1.0, 1 / self.q)
        return bias.masked_fill(there == before, 1 / self.p) / max(1, 1 / self.p, 1 / self.q)


@dataclass(frozen=True)
class _Sentences:
    """The walks as gensim reads them, once per pass, without holding them all as Python integers."""

    walks: np.ndarray

    def __iter__(self) -> Iterator[list[int]]:
        return (walk.tolist() for walk in self.walks)
