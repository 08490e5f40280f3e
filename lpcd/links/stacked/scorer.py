"""Hide some edges, learn to tell them from non-edges, and apply that to the whole graph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil, log
from typing import ClassVar

import torch
from torch import Tensor

from lpcd.community.classic import Leiden
from lpcd.core import Detector, GraphBatch, Procedure, ScoredPairs
from lpcd.core.limits import refuse_above
from lpcd.core.monitor import track
from lpcd.core.procedure import Count, OpenShare
from lpcd.links.ranking import counts_per_member
from lpcd.links.stacked.classifier import Classifier
from lpcd.links.stacked.features import pair_features, with_tamed_weights
from lpcd.links.stacked.proposals import candidates, draw_pairs
from lpcd.ops.random import derive, random_bits

MAX_EDGES = 20_000_000

# A fold hides one of this many parts of the edges.
_PARTS = 10
# Proposals drawn for each hidden edge, and at least in each fold.
_DRAWS_PER_EDGE, _FEWEST_DRAWS = 3, 1000
# Communities and sketches are random, so a graph that can afford several folds is scored this many times.
_VIEWS = 3
_SCALE_DRAWS = 4000
_PAIRS_AT_ONCE = 2**20


@dataclass(frozen=True, kw_only=True)
class Stacked(Procedure):
    """Score a pair by its chance of being a missing edge. Each member trains its own classifier.

    Attributes:
        missing_rate: The share of the true edges that is taken to be missing. It scales scores and keeps their order.
        examples: The most hidden edges to learn from.
        detector: Finds the communities that serve as features.
    """

    missing_rate: OpenShare = 0.1
    examples: Count = 12_000
    detector: Detector = field(default_factory=lambda: Leiden(iterations=1))

    uses_weights: ClassVar[bool] = True
    bytes_per_edge: ClassVar[int] = 200

    def __call__(self, graphs: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        """Score pairs: an edge as if it were missing, and a node with itself as 0."""
        scores = torch.zeros(pairs.shape[1], dtype=torch.float32, device=graphs.device)
        owner = graphs.member[pairs[0]].where(pairs[0] != pairs[1], -1)
        for index, graph in self._members(graphs):
            if len(own := (owner == index).nonzero().squeeze(1)):
                ends, classifier = graphs.local[pairs[:, own]].sort(0).values, self._train(graph, seed)
                scores[own] = _chances(self._held_out_log_ratios(classifier, graph, ends, seed))
        return scores

    def best_non_edges(self, graphs: GraphBatch, top: int | Tensor, seed: int) -> ScoredPairs:
        """Rank each member's ``top`` non-edges, by member and then best first."""
        counts, found = counts_per_member(graphs, top).tolist(), []
        for index, graph in self._members(graphs):
            pairs = candidates(graph, counts[index], seed)
            # The stable sort below then leaves ties in a random order.
            pairs = pairs[:, random_bits(derive(seed, "ties"), *pairs).argsort()]
            log_ratios = self._log_ratios(self._train(graph, seed), graph, pairs, seed)
            found.append(ScoredPairs(pairs + graphs.ptr[index], log_ratios).best(counts[index]))
        pairs, log_ratios = (torch.cat(parts, dim=-1) for parts in zip(*found, strict=True))
        return ScoredPairs(pairs, _chances(log_ratios))

    def _members(self, graphs: GraphBatch) -> Iterator[tuple[int, GraphBatch]]:
        refuse_above(int(graphs.edge_counts.max()), MAX_EDGES, "edges", "stacked", instead="resource_allocation")
        return enumerate(map(with_tamed_weights, track(graphs, "Stacked")))

    def _folds(self, graph: GraphBatch) -> int:
        return min(_PARTS, ceil(self.examples * _PARTS / max(graph.num_edges, 1)))

    def _train(self, graph: GraphBatch, seed: int) -> Classifier | None:
        """Fit the correction that turns the proposals' density into that of hidden edges; None for a few edges."""
        hidden = graph.num_edges // _PARTS
        if not hidden:
            return None
        kept = min(hidden, self.examples)
        draws = max(_DRAWS_PER_EDGE * kept, _FEWEST_DRAWS)
        order = random_bits(derive(seed, "folds"), *graph.edges).argsort()
        emphasis = _emphasis(graph)
        features, targets, counts = [], [], []
        for fold, part in enumerate(track(order.split(hidden)[: self._folds(graph)], "Stacked folds")):
            rest = graph.remove_edges(graph.edges[:, part])
            drawn = _drawn_non_edges(graph, rest, draws, derive(seed, fold))
            pairs = torch.cat([graph.edges[:, part[:kept]], drawn], dim=1)
            features.append(pair_features(rest, pairs, self.detector, derive(seed, fold))[0])
            targets.append((torch.arange(pairs.shape[1], device=graph.device) < kept).float())
            counts += [emphasis[part[:kept]], torch.ones_like(targets[-1][kept:])]
        return Classifier.fit(torch.cat(features), torch.cat(targets), torch.cat(counts), log(kept / draws), seed)

    def _log_ratios(self, classifier: Classifier | None, graph: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        """Give the log of the expected number of missing edges per non-edge like each pair.

        The classifier saw sparser graphs than this one, so it sets only the proportions. The scale is the one at which
        the chances of all non-edges, estimated from a sample, add up to the edges that ``missing_rate`` implies.
        """
        drawn = _drawn_non_edges(graph, graph, _SCALE_DRAWS if graph.num_edges else 0, derive(seed, "scale"))
        chunks = torch.cat([drawn, pairs], dim=1).split(_PAIRS_AT_ONCE, dim=1)
        log_chance, correction = torch.cat([self._assess(classifier, graph, some, seed) for some in chunks], dim=1)
        relative, sampled = log_chance + correction, drawn.shape[1]
        missing = graph.num_edges * self.missing_rate / (1 - self.missing_rate)
        stands_for = (-log_chance[:sampled]).exp() / _SCALE_DRAWS
        return relative[sampled:] + _shift_to_total(relative[:sampled], stands_for, missing)

    def _assess(self, classifier: Classifier | None, graph: GraphBatch, pairs: Tensor, seed: int) -> Tensor:
        """Give the log of each pair's chance as a proposal, and the classifier's correction to it, ``(2, P)``."""
        views = []
        for view in range(min(_VIEWS, self._folds(graph))):
            features, log_chance = pair_features(graph, pairs, self.detector, derive(seed, "view", view))
            views.append(torch.stack([log_chance, classifier(features) if classifier else 0 * log_chance]))
        return torch.stack(views).mean(0)

    def _held_out_log_ratios(
        self, classifier: Classifier | None, graph: GraphBatch, pairs: Tensor, seed: int
    ) -> Tensor:
        """Score the pairs that are edges a part at a time, with that part hidden."""
        log_ratios = torch.empty_like(pairs[0], dtype=torch.float32)
        parts = (random_bits(derive(seed, "parts"), *pairs) % _PARTS).where(graph.has_edges(pairs), -1)
        for part in parts.unique().tolist():
            chosen = pairs[:, parts == part]
            log_ratios[parts == part] = self._log_ratios(classifier, graph.remove_edges(chosen), chosen, seed)
        return log_ratios


def _drawn_non_edges(graph: GraphBatch, rest: GraphBatch, draws: int, seed: int) -> Tensor:
    drawn = draw_pairs(rest, draws, seed)
    return drawn[:, ~graph.has_edges(drawn)].sort(0).values


def _chances(log_ratios: Tensor) -> Tensor:
    """A ratio x estimates a chance, so it is capped smoothly: x / ⁴√(1 + x⁴)."""
    return (torch.nn.functional.logsigmoid(4 * log_ratios.double()) / 4).exp().float()


def _shift_to_total(log_ratios: Tensor, stands_for: Tensor, total: float) -> Tensor:
    """Bisect for the shift at which the chances, each counted ``stands_for`` times, add up to ``total``."""
    shift = log_ratios.new_zeros(())
    for halving in range(20):
        shift = shift + 2 ** (5 - halving) * (2 * (stands_for @ _chances(log_ratios + shift) < total) - 1)
    return shift


def _emphasis(graph: GraphBatch) -> Tensor:
    """What each edge counts for as an example, 1 on average: a strong tie for more than a weak one."""
    weight = graph.edge_weight
    if weight is None:
        return torch.ones_like(graph.edges[0], dtype=torch.float32)
    return (weight.sqrt() / weight.sqrt().mean()).float()
