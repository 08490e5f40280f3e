"""WLNM as a link scorer: learn which enclosing subgraphs surround an edge, then score pairs by theirs."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from lpcd.core import GraphBatch, Procedure
from lpcd.core.graph import offsets
from lpcd.core.monitor import record, track
from lpcd.core.procedure import Count, NonNegative, Positive, ShareBelowOne
from lpcd.links.wlnm.encoding import encode_pairs
from lpcd.nn.mlp import BatchedMLP, Minibatches, Samples
from lpcd.nn.training import fit
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.random import derive, member_keys, random_bits
from lpcd.ops.sampling import sample_edges, sample_non_edges
from lpcd.ops.segments import expand, lexsort


@dataclass(frozen=True, kw_only=True)
class WLNM(Procedure):
    """Score a pair by a network that reads its ordered enclosing subgraph. Each member trains its own.

    Attributes:
        subgraph_size: K, the nodes kept around a pair.
        max_ring: A larger ring of neighbours is sampled down to this.
        max_edges: The most edges to train on; a larger graph's are sampled.
        negatives: Non-edges per training edge.
        held_out: The share of samples that picks the best epoch.
        hidden: The widths of the hidden layers.
    """

    subgraph_size: Annotated[int, Field(ge=3, le=64)] = 10
    max_ring: Annotated[int, Field(ge=1, le=960)] = 100
    max_edges: Count = 10_000
    negatives: Count = 2
    held_out: ShareBelowOne = 0.1
    hidden: tuple[Count, ...] = (32, 32, 16)
    epochs: Count = 100
    batch_size: Count = 128
    lr: Positive = 1e-3
    weight_decay: NonNegative = 1e-3

    def __call__(self, graphs: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        """Return each pair's chance of being an edge rather than a sampled non-edge; 0 for a node with itself."""
        # Ids often follow the communities, so the encoding breaks its ties by a random ranking.
        order = lexsort(graphs.member, random_bits(derive(seed, "ranking"), graphs.local))
        ranked = graphs.reordered(order)
        ends = order.argsort()[pairs]
        network = self._train(ranked, seed)
        return self._score(network, ranked, torch.stack([ends.amin(0), ends.amax(0)]))

    def _train(self, graphs: GraphBatch, seed: int) -> BatchedMLP:
        edges = sample_edges(graphs, self.max_edges, seed)
        non_edges = sample_non_edges(graphs, self.negatives * graphs.edge_counts.clamp(max=self.max_edges), seed)
        pairs = torch.cat([edges, non_edges], dim=1)
        owner = graphs.member[pairs[0]]
        shuffled = lexsort(owner, random_bits(derive(seed, "split"), *graphs.local[pairs]))
        codes, targets = self._encode(graphs, pairs[:, shuffled]), (shuffled < edges.shape[1]).float()

        counts = torch.bincount(owner, minlength=len(graphs))
        starts, held = offsets(counts)[:-1], (counts.double() * self.held_out).long()
        held_out, training = (
            _samples(codes, targets, starts, held),
            _samples(codes, targets, starts + held, counts - held),
        )
        network = BatchedMLP(self.hidden, held_out, self.epochs, self.lr, self.weight_decay, member_keys(graphs), seed)
        steps = Minibatches(training, self.batch_size, self.epochs, derive(seed, "minibatches"))
        fit(network, steps, len(steps), graphs.device, "WLNM training")
        record("wlnm/loss", network.losses)
        return network

    def _score(self, network: BatchedMLP, graphs: GraphBatch, pairs: Tensor) -> Tensor:
        scores = torch.zeros(pairs.shape[1], dtype=torch.float32, device=graphs.device)
        waiting = (pairs[0] != pairs[1]).nonzero().squeeze(1)
        owner = graphs.member[pairs[0, waiting]]
        waiting, counts = waiting[owner.argsort(stable=True)], torch.bincount(owner, minlength=len(graphs))
        starts = offsets(counts)[:-1]
        step = max(1, 2 * cells_at_once(graphs.device) // (self.subgraph_size**2 * len(graphs)))
        for done in track(range(0, int(counts.max()), step), "WLNM scoring"):
            now = (counts - done).clamp(0, step)
            member, place = expand(now)
            chosen = waiting[starts[member] + done + place]
            codes = self._encode(graphs, pairs[:, chosen])
            scores[chosen] = network(_by_member(codes, member, place, now))[member, place]
        return scores

    def _encode(self, graphs: GraphBatch, pairs: Tensor) -> Tensor:
        return encode_pairs(graphs, pairs, self.subgraph_size, self.max_ring)


def _by_member(values: Tensor, member: Tensor, place: Tensor, counts: Tensor) -> Tensor:
    width = max(1, int(counts.max()))
    if len(values) != len(counts) * width:
        values = values.new_zeros(len(counts) * width, *values.shape[1:]).index_copy_(0, member * width + place, values)
    return values.unflatten(0, (len(counts), width))


def _samples(codes: Tensor, targets: Tensor, starts: Tensor, counts: Tensor) -> Samples:
    member, place = expand(counts)
    features, labels = (
        _by_member(values[starts[member] + place], member, place, counts) for values in (codes, targets)
    )
    return Samples(features, labels, counts)
