"""Estimating the true graph from M noisy observations under a block model (LPGSE, Eqs. 12 to 16).

Q_ij depends only on the two blocks and on E_ij, the number of observations that hold the pair. So EM runs exactly on a
table of pair counts, ``(B, q, q, M + 1)``, and no N × N matrix is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from lpcd.core import GraphBatch, InputError
from lpcd.core.graph import offsets
from lpcd.core.limits import refuse_above
from lpcd.ops.pacing import all_stopped
from lpcd.ops.segments import expand

_EPSILON = 1e-9
_MAX_TABLE_CELLS = 10**8
_MAX_FILLED_PAIRS = 2 * 10**7


@dataclass(frozen=True, eq=False)
class EdgePosterior:
    """The fitted model of every member.

    Attributes:
        observed: The pairs that any observation holds; each arc's weight is E_ij.
        blocks: Each node's block c_i, ``(N,)``.
        table: Q by the two blocks and E_ij, ``(B, q, q, M + 1)``.
        omega: Ω, the chance of an edge between two blocks, ``(B, q, q)``.
        alpha: α, the chance that an observation holds a true edge, at each step, ``(steps, B)``; NaN once stopped.
        beta: β, the chance that it holds a false one, likewise.
    """

    observed: GraphBatch
    blocks: Tensor
    table: Tensor
    omega: Tensor
    alpha: Tensor
    beta: Tensor

    def probability(self, pairs: Tensor) -> Tensor:
        """Look up Q for pairs ``(2, P)`` of distinct nodes."""
        observed, times_seen = self.observed, torch.zeros_like(pairs[0])
        held = observed.has_edges(pairs)
        arcs = torch.searchsorted(observed.arc_keys, pairs[0, held] * observed.num_nodes + pairs[1, held])
        times_seen[held] = _times_seen(observed)[arcs]
        return self.table[observed.member[pairs[0]], self.blocks[pairs[0]], self.blocks[pairs[1]], times_seen]

    def pairs_above(self, threshold: float) -> Tensor:
        """List the pairs with Q above the threshold, perhaps more than once, ``(2, P)``."""
        pairs = torch.cat([self.observed.edges, self._all_pairs_between(self.table[..., 0] > threshold)], dim=1)
        return pairs[:, self.probability(pairs) > threshold]

    def _all_pairs_between(self, chosen: Tensor) -> Tensor:
        """Where even a pair that was never observed passes, a whole block fills in."""
        members, width, _ = chosen.shape
        block = self.observed.member * width + self.blocks
        sizes = torch.bincount(block, minlength=members * width)
        nodes, starts = block.argsort(stable=True), offsets(sizes)
        member, *ends = chosen.triu().nonzero().T
        first, second = (member * width + end for end in ends)
        if (total := int((sizes[first] * sizes[second]).sum())) > _MAX_FILLED_PAIRS:
            raise InputError(f"LPGSE's threshold is so low that it would join {total:,} unobserved pairs. Raise it.")
        cell, place = expand(sizes[first] * sizes[second])
        first, second = first[cell], second[cell]
        pairs = nodes[torch.stack([starts[first] + place // sizes[second], starts[second] + place % sizes[second]])]
        return pairs[:, pairs[0] != pairs[1]]


def fit_posterior(observations: Sequence[GraphBatch], blocks: Tensor, tolerance: float, steps: int) -> EdgePosterior:
    """Run EM from Q = E / M. Each member stops once neither α nor β moves by more than ``tolerance``."""
    observed, total = _overlay(observations), len(observations)
    counts = _pair_counts(observed, blocks, total)
    seen = torch.arange(total + 1, dtype=torch.float64, device=blocks.device)

    q = (seen / total).expand_as(counts)
    omega = _block_density(counts, q)
    alpha = beta = counts.new_full((len(counts),), torch.inf)
    running, history = torch.ones_like(alpha, dtype=torch.bool), [counts.new_empty(0, 2, len(counts))]
    for step in range(steps):
        last_alpha, last_beta = alpha, beta
        alpha, beta = _sighting_rate(counts * q, seen), _sighting_rate(counts * (1 - q), seen)  # Eqs. 12 and 13
        omega = torch.where(running[:, None, None], _block_density(counts, q), omega)  # Eqs. 14 and 15
        q = torch.where(running[:, None, None, None], _posterior(omega, alpha, beta, seen), q)  # Eq. 16
        history.append(torch.stack([alpha, beta]).masked_fill(~running, torch.nan)[None])
        running = running & (torch.maximum((alpha - last_alpha).abs(), (beta - last_beta).abs()) > tolerance)
        if all_stopped(running, step):
            break
    return EdgePosterior(observed, blocks, q, omega, *torch.cat(history).unbind(1))


def _overlay(observations: Sequence[GraphBatch]) -> GraphBatch:
    keys, times = torch.cat([graphs.arc_keys for graphs in observations]).unique(return_counts=True)
    return observations[0].with_arcs(keys, times.double())


def _times_seen(observed: GraphBatch) -> Tensor:
    assert observed.weight is not None
    return observed.weight.long()


def _pair_counts(observed: GraphBatch, blocks: Tensor, total: int) -> Tensor:
    """Count ordered pairs by their blocks and E_ij. Counting both orders doubles every sum, which the ratios cancel."""
    width = int(blocks.max()) + 1
    shape = torch.Size((len(observed), width, width, total + 1))
    refuse_above(shape.numel(), _MAX_TABLE_CELLS, "graphs × communities² × observations", "LPGSE")
    block = observed.member * width + blocks
    cell = (block[observed.row] * width + blocks[observed.col]) * (total + 1) + _times_seen(observed)
    counts = torch.bincount(cell, minlength=shape.numel()).view(shape)
    sizes = torch.bincount(block, minlength=len(observed) * width).view(-1, width)
    counts[..., 0] = sizes[:, :, None] * sizes[:, None] - torch.diag_embed(sizes) - counts.sum(3)
    return counts.double()


def _sighting_rate(mass: Tensor, seen: Tensor) -> Tensor:
    by_times_seen = mass.sum((1, 2))
    rate = (by_times_seen * seen).sum(1) / (seen[-1] * by_times_seen.sum(1)).clamp(min=_EPSILON)
    return rate.clamp(_EPSILON, 1 - _EPSILON)


def _block_density(counts: Tensor, q: Tensor) -> Tensor:
    return ((counts * q).sum(3) / counts.sum(3).clamp(min=1)).clamp(_EPSILON, 1 - _EPSILON)


def _posterior(omega: Tensor, alpha: Tensor, beta: Tensor, seen: Tensor) -> Tensor:
    evidence = seen * (alpha / beta).log()[:, None] + (seen[-1] - seen) * ((1 - alpha) / (1 - beta)).log()[:, None]
    return (omega.logit()[..., None] + evidence[:, None, None]).sigmoid()
