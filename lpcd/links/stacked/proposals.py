"""Pairs worth a look: drawn as non-edges to train against, and searched as candidates to rank.

Uniform non-edges are too easy to tell from edges, and teach nothing about the top of a ranking. So equal shares of the
draws are uniform pairs, pairs by degree, and the ends of random walks of two and of three steps. The chance of drawing
each pair is known, which lets the scorer undo the bias.
"""

import torch
from torch import Tensor

from lpcd.core import Graph, GraphBatch
from lpcd.links.candidates import candidate_pairs, distinct_pairs
from lpcd.links.indices import Jaccard, ResourceAllocation
from lpcd.ops.random import derive, uniform, uniform_grid
from lpcd.ops.sampling import sample_non_edges

HUB_DEGREE = 1024
"""Triangles and walks of three steps do not pass a node above this degree: it says little, and costs much."""

_ALL_PAIRS_BELOW = 200
# The shortlist grows with the edges between these bounds, and is at least this many times the pairs asked for.
_SHORTEST, _LONGEST, _PER_PAIR = 12_000, 100_000, 4
_WALKS_PER_EDGE, _FEWEST_WALKS, _MOST_WALKS = 16, 2**17, 2**23


def draw_pairs(graph: Graph, count: int, seed: int) -> Tensor:
    """Make ``count`` draws from the mixture. Those that fail, such as a walk that returns, are left out."""
    luck = uniform_grid(derive(seed, "pairs"), 2, 2, count // 4, device=graph.device)
    parts = [(luck[0] * graph.num_nodes).long(), graph.col[(luck[1] * len(graph.col)).long()]]
    pairs = torch.cat([*parts, *(_walk_ends(graph, count // 4, steps, seed) for steps in (2, 3))], dim=1)
    return pairs[:, pairs[0] != pairs[1]]


def chance_of_drawing(graph: Graph, pairs: Tensor, two_steps: Tensor, three_steps: Tensor) -> Tensor:
    """Give the chance that one draw is this pair, in either order, ``(P,)``.

    Args:
        two_steps: Σ 1 / d(z) over the paths a, z, b.
        three_steps: Σ 1 / (d(u) d(v)) over the paths a, u, v, b, averaged over the two directions of the walk.
    """
    arcs = max(len(graph.col), 1)
    return (graph.num_nodes**-2 + (graph.degree[pairs] / arcs).prod(0) + (two_steps + three_steps) / arcs) / 2


def candidates(graph: GraphBatch, top: int, seed: int) -> Tensor:
    """List the non-edges among which the ``top`` best are sought: all in a small graph, else several times as many.

    Paths of three steps matter where like does not link to like, as in two-mode and protein networks.
    """
    if graph.num_nodes < _ALL_PAIRS_BELOW:
        return candidate_pairs(graph, 0, _ALL_PAIRS_BELOW)
    count = max(min(graph.num_edges // 4, _LONGEST), _SHORTEST, _PER_PAIR * top)
    return distinct_pairs(
        graph,
        ResourceAllocation().best_non_edges(graph, count // 2, seed).pairs,
        Jaccard().best_non_edges(graph, count // 8, seed).pairs,
        _most_walked(graph, count // 2, seed),
        sample_non_edges(graph, top, seed),
    )


def _most_walked(graph: Graph, count: int, seed: int) -> Tensor:
    walks = min(max(_WALKS_PER_EDGE * graph.num_edges, _FEWEST_WALKS), _MOST_WALKS)
    source, target = _walk_ends(graph, walks if graph.num_edges else 0, 3, derive(seed, "candidates"))
    keys, visits = (source.minimum(target) * graph.num_nodes + source.maximum(target)).unique(return_counts=True)
    # Most pairs are met once, and need no look if enough of the others are new.
    for fewest in (2, 1):
        often = (visits >= fewest).nonzero().squeeze(1)
        pairs = torch.stack([keys[often] // graph.num_nodes, keys[often] % graph.num_nodes])
        fresh = (pairs[0] != pairs[1]) & ~graph.has_edges(pairs)
        if fresh.sum() >= count:
            break
    pairs, merit = pairs[:, fresh], visits[often[fresh]] + uniform(seed, keys[often[fresh]])
    return pairs[:, merit.topk(min(count, len(merit))).indices]


def _walk_ends(graph: Graph, count: int, steps: int, seed: int) -> Tensor:
    # One number has bits enough for a whole walk: each choice takes its integer part, and hands on the fraction.
    luck = uniform_grid(derive(seed, "walks", steps), count, device=graph.device).mul_(len(graph.col))
    arcs = luck.long()
    last = here = graph.col.index_select(0, arcs)
    for _ in range(steps - 1):
        choice = luck.frac_().mul_(graph.degree.index_select(0, here)).long().add_(graph.rowptr.index_select(0, here))
        last, here = here, graph.col.index_select(0, choice)
    ends = torch.stack([graph.row.index_select(0, arcs), here])
    return ends if steps == 2 else ends[:, graph.degree[last] <= HUB_DEGREE]
