"""From several runs on one graph to one set of probabilities."""

from typing import NamedTuple

import torch
from torch import Tensor

from lpcd.methods.joint.inference import Runs, noise
from lpcd.ops.segments import best_per_group, expand, group_sum
from lpcd.ops.sweep import WIDTH


class Pooled(NamedTuple):
    """Each node's likeliest communities, padded with -1, their probabilities, and its copy in the best run."""

    likeliest: Tensor
    probabilities: Tensor
    best_copy: Tensor


def pool(runs: Runs, copy_region: Tensor, original: Tensor, region: Tensor, temperature: float) -> Pooled:
    """Average the runs' beliefs, in the communities of each region's best run, with weights that follow the evidence.

    Args:
        copy_region: The region of each node of the runs, numbered across them, ``(M,)``.
        original: The node that each of those copies, ``(M,)``.
        region: The region of each original node, ``(N,)``.
        temperature: The shortfall in evidence, in units of its noise, that divides a run's weight by e.
    """
    size, evidence = torch.bincount(copy_region), group_sum(runs.evidence, copy_region, 0)
    home = torch.zeros_like(size).scatter_(0, copy_region, region[original])
    best = best_per_group(evidence, home, 1)
    weight = ((evidence - evidence[best][home]) / (temperature * noise(size) + 1e-9)).exp()
    # The weights add up to less than 1, by the part of the best evidence that a random graph could have given.
    most = evidence[best].clamp(min=1e-3)
    weight = weight * (most / (most + noise(size[best]) / 2) / group_sum(weight, home, 0))[home]
    copies = (best[home[copy_region]] == copy_region).nonzero().squeeze(1)
    best_copy = torch.zeros_like(region).scatter_(0, original[copies], copies)

    labels = runs.labels[:, 0]
    members = torch.bincount(labels, minlength=int(runs.labels.max()) + 1)
    rest = (1 - runs.excess.sum(1, keepdim=True)).clamp(min=0) / size[copy_region, None]
    listed = runs.excess > 0
    listed[:, 0] = True
    copy, slot = listed.nonzero().T
    chance = (runs.excess + rest * members[runs.labels])[copy, slot] * weight[copy_region[copy]]
    community = _matched(labels, labels[best_copy][original], copy_region, len(members))[runs.labels[copy, slot]]
    matched = community >= 0
    cells, cell = (original[copy] * len(members) + community)[matched].unique(return_inverse=True)
    sums, node = group_sum(chance[matched], cell, 0).float().clamp(max=1), cells // len(members)
    kept = best_per_group(sums, node, WIDTH)
    at = expand(torch.bincount(node[kept]))
    likeliest, probabilities = region.new_full((len(region), WIDTH), -1), sums.new_zeros(len(region), WIDTH)
    likeliest[at], probabilities[at] = cells[kept] % len(members), sums[kept]
    return Pooled(likeliest, probabilities, best_copy)


def _matched(labels: Tensor, reference: Tensor, run: Tensor, count: int) -> Tensor:
    """Pair each label with the reference label that it overlaps most, or with -1 if another of its run overlaps more.

    So a run that splits a community, like one that merges two, lowers the confidence in it.
    """
    pairs, overlap = (labels * count + reference).unique(return_counts=True)
    nearest = best_per_group(overlap, pairs // count, 1)
    label, partner, overlap = pairs[nearest] // count, pairs[nearest] % count, overlap[nearest]
    run_of = run.new_zeros(count).scatter_(0, labels, run)
    winners = best_per_group(overlap, (run_of[label] * count + partner).unique(return_inverse=True)[1], 1)
    return labels.new_full((count,), -1).index_copy(0, label[winners], partner[winners])
