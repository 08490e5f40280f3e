"""Expectation-maximisation by belief propagation, for many starts at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.core import GraphBatch
from lpcd.core.graph import offsets
from lpcd.core.monitor import track
from lpcd.methods.joint.covariates import EdgePrior
from lpcd.ops.phases import PHASES, phases_of
from lpcd.ops.random import random_bits
from lpcd.ops.segments import expand, group_sum, segment_sum
from lpcd.ops.sweep import ONE, WIDTH, Field, first_arcs, sweep

_FIRST_BELIEF = 0.7
_SWEEPS_PER_ROUND = 2
# A run stops when a round changes its log-evidence by less than a share of it, plus a share of the noise in it.
_RELATIVE_CHANGE, _NOISE_SHARE = 2e-3, 0.01
# A large graph stops sooner if a sweep moves few of its nodes, and they are on average this sure.
LARGE, _FEW, _SURE = 100_000, 0.01, 0.9


class Runs(NamedTuple):
    """The outcome for a batch in which each member is one start on one graph.

    Attributes:
        labels: Each node's few likeliest communities, numbered across the batch, ``(N, WIDTH)``.
        excess: Their probabilities, less the part that only follows the communities' sizes, ``(N, WIDTH)``.
        evidence: Each node's term of the log-evidence for communities, ``(N,)``.
        coefficients: Those of the ``EdgePrior``, ``(B, 3)``.
        community_edges: The expected share of the edges that communities produced, ``(B,)``.
    """

    labels: Tensor
    excess: Tensor
    evidence: Tensor
    coefficients: Tensor
    community_edges: Tensor


def noise(size: Tensor) -> Tensor:
    """The log-evidence that runs can gather by chance on this many nodes; random graphs reach about half of it."""
    return 0.5 + size / 50


def infer(graphs: GraphBatch, region: Tensor, start: Tensor, rounds: int, degree_effect: bool, seed: int) -> Runs:
    """Refine the communities ``start`` ``(N,)``, which divide each ``region`` ``(N,)``. Both count across the batch."""
    prior = EdgePrior.of(graphs, degree_effect)
    coefficients = prior.initial(_community_edges(graphs, region, start))
    field = first_field(graphs, region, start)
    phase = random_bits(seed, graphs.local) % PHASES
    running = graphs.edge_counts > 0
    evidence = torch.full_like(running, -torch.inf, dtype=torch.float64)
    phases, active = [], None
    for _ in track(range(rounds), "Joint"):
        # A member that has stopped is left as it is, so the rest of the batch cannot change its result.
        if (count := int(running.sum())) != active:
            phases, active = phases_of(graphs.degree, phase, running[graphs.member]), count
        if not active:
            break
        field.prior = prior.chances(coefficients)
        for _ in range(_SWEEPS_PER_ROUND):
            labels = field.beliefs[:, 0, 0].clone()
            sweep(field, phases)
        coefficients = torch.where(running[:, None], prior.refitted(coefficients, field.posterior), coefficients)
        before, evidence = evidence, segment_sum(field.evidence, graphs.ptr)
        tolerance = _RELATIVE_CHANGE * evidence.abs() + _NOISE_SHARE * noise(graphs.node_counts)
        running &= ((evidence - before).abs() > tolerance) & ~_is_large_and_decided(graphs, field, labels)
    labels, excess = field.beliefs.unbind(1)
    inside = segment_sum(segment_sum(field.posterior, graphs.rowptr).double(), graphs.ptr)
    inside /= (2 * graphs.edge_counts).clamp(min=1)
    # A node that its neighbours tell nothing keeps its start.
    return Runs(torch.where(excess > 0, labels, start[:, None]), excess / ONE, field.evidence, coefficients, inside)


def _is_large_and_decided(graphs: GraphBatch, field: Field, labels_before: Tensor) -> Tensor:
    label, excess = field.beliefs[:, :, 0].unbind(1)
    # In a component that is one community there is no excess to gain, and nothing to be unsure of.
    whole = field.totals[label, 0] == field.totals[field.region, 0]
    sums = segment_sum(torch.stack([label != labels_before, (excess / ONE).maximum(whole)], dim=1).double(), graphs.ptr)
    moved, sure = (sums / graphs.node_counts[:, None]).unbind(1)
    return (graphs.edge_counts > LARGE) & (moved < _FEW) & (sure > _SURE)


def _community_edges(graphs: GraphBatch, region: Tensor, labels: Tensor) -> Tensor:
    """Estimate each member's share of community edges, as its inside edges beyond chance, ``(B,)``."""
    degree, count = graphs.degree.double(), 2 * graphs.edge_counts
    chance = group_sum(degree, labels, 0)[labels] / group_sum(degree, region, 0)[region].clamp(min=1)
    expected = segment_sum(degree * chance, graphs.ptr)
    # Evenly spaced arcs do for a large member.
    looked_at = count.clamp(max=2 * LARGE)
    member, step = expand(looked_at)
    arcs = graphs.rowptr[graphs.ptr][member] + step * count[member] // looked_at[member]
    inside = segment_sum((labels[graphs.sources_of(arcs)] == labels[graphs.col[arcs]]).double(), offsets(looked_at))
    inside *= count / looked_at.double().clamp(min=1)
    return ((inside - expected) / (count - expected).clamp(min=1)).clamp(0.2, 0.95)


def first_field(graphs: GraphBatch, region: Tensor, start: Tensor) -> Field:
    communities = int(start.max()) + 1
    beliefs = torch.zeros(graphs.num_nodes, 2, WIDTH, dtype=torch.int32, device=graphs.device)
    beliefs[:, 0, 0], beliefs[:, 1, 0] = start, int(_FIRST_BELIEF * ONE) * (graphs.degree > 0)
    reverse, messages = first_arcs(graphs.rowptr, graphs.col, beliefs)
    field = Field(
        rowptr=graphs.rowptr,
        reverse=reverse,
        region=communities + region,
        prior=torch.empty_like(graphs.col, dtype=torch.float32),
        beliefs=beliefs,
        messages=messages,
        totals=start.new_zeros(communities + int(region.max()) + 1, 2),
        posterior=torch.zeros_like(graphs.col, dtype=torch.float32),
        evidence=torch.zeros_like(start, dtype=torch.float64),
    )
    field.tally(torch.arange(graphs.num_nodes, device=graphs.device), beliefs[..., :1], 1)
    return field
