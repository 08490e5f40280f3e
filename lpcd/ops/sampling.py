"""Drawing edges and non-edges. A member of a batch gets the draws that it would get alone."""

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.ops.random import derive, random_bits, uniform_grid
from lpcd.ops.segments import best_per_group


def sample_edges(graphs: GraphBatch, counts: Tensor | int, seed: int) -> Tensor:
    """Draw up to ``counts`` distinct edges per member, ``(2, P)``, listed by member and in random order within it."""
    edges = graphs.edges
    luck = random_bits(derive(seed, "edges"), *graphs.local[edges])
    return edges[:, best_per_group(luck, graphs.member[edges[0]], counts)]


def sample_non_edges(graphs: GraphBatch, counts: Tensor | int, seed: int) -> Tensor:
    """Draw ``counts`` distinct uniform non-edges per member, or all that it has, listed as ``sample_edges`` does.

    Each member keeps the first good pairs of an endless stream, so the length that was drawn does not show.
    """
    sizes = graphs.node_counts
    wanted = (sizes * (sizes - 1) // 2 - graphs.edge_counts).clamp(max=counts)
    length = int(wanted.max()) * 5 // 4 + 64
    while True:
        draws = uniform_grid(derive(seed, "non-edges"), 2, 1, length, device=graphs.device)
        ends = ((draws * sizes[:, None]).long() + graphs.ptr[:-1, None]).flatten(1)
        pairs = torch.stack([ends.amin(0), ends.amax(0)])
        keys, order = (pairs[0] * graphs.num_nodes + pairs[1]).sort(stable=True)
        fresh = torch.empty_like(keys, dtype=torch.bool)
        fresh[order] = keys.diff(prepend=keys.new_full((1,), -1)).bool() & ~graphs.has_edges(pairs[:, order])
        good = (fresh & (pairs[0] != pairs[1])).view(len(graphs), length)
        if (good.sum(1) >= wanted).all():
            return pairs[:, (good & (good.cumsum(1) <= wanted[:, None])).flatten()]
        length *= 2
