"""The best non-edges under any link scorer."""

from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from lpcd.core import GraphBatch, LinkScorer, ScoredPairs
from lpcd.links.candidates import candidate_pairs, distinct_pairs
from lpcd.links.indices import ResourceAllocation, check_top
from lpcd.ops.random import random_bits
from lpcd.ops.segments import best_per_group

# Missing edges crowd into dense parts, so the best pairs overall join each node's best: this many per pair asked for.
_OVERALL = 4
_MOST_RANKED = 10_000_000


@runtime_checkable
class Ranker(Protocol):
    """A link scorer that has its own way to search all non-edges."""

    def best_non_edges(self, graphs: GraphBatch, top: int | Tensor, seed: int) -> ScoredPairs: ...


def best_non_edges(
    graphs: GraphBatch,
    scorer: LinkScorer,
    top: int | Tensor,
    seed: int,
    *,
    per_node: int = 10,
    all_pairs_below: int = 500,
) -> ScoredPairs:
    """Rank up to ``top`` non-edges of each member, by member and then best first. The lower index comes first.

    A ``Ranker`` searches by itself. Any other scorer is called once, on ``candidate_pairs`` and on the best pairs
    overall by resource allocation.

    Args:
        top: One count, or a count for each member, ``(B,)``.
    """
    if isinstance(scorer, Ranker):
        return scorer.best_non_edges(graphs, top, seed)
    top = counts_per_member(graphs, top)
    pairs = candidate_pairs(graphs, per_node, all_pairs_below)
    if max(graphs.sizes) >= all_pairs_below:
        overall = ResourceAllocation().best_non_edges(graphs, _OVERALL * top.maximum(graphs.node_counts), seed)
        pairs = distinct_pairs(graphs, pairs, overall.pairs)
    scores = scorer(graphs, pairs, seed) if pairs.numel() else torch.zeros(0, device=graphs.device)
    return best_per_member(graphs, ScoredPairs(pairs, scores), top, seed)


def best_per_member(graphs: GraphBatch, found: ScoredPairs, top: int | Tensor, seed: int) -> ScoredPairs:
    """Keep each member's ``top`` pairs, by member and then best first. The seed breaks ties."""
    ties = random_bits(seed, *graphs.local[found.pairs])
    return found.select(best_per_group(found.scores, graphs.member[found.pairs[0]], top, ties))


def counts_per_member(graphs: GraphBatch, top: int | Tensor) -> Tensor:
    """Give each member its count of pairs, ``(B,)``, no more than it has."""
    pairs = graphs.node_counts * (graphs.node_counts - 1) // 2
    counts = pairs.clamp(max=top if isinstance(top, Tensor) else min(top, graphs.num_nodes**2))
    check_top(int(counts.max()), _MOST_RANKED)
    return counts
