"""Work on contiguous segments of a flat tensor. Sums run in a fixed order, so they repeat exactly on CUDA too."""

import torch
from torch import Tensor

from lpcd.core.graph import offsets


def segment_sum(values: Tensor, bounds: Tensor) -> Tensor:
    """Sum floating-point ``values`` ``(M, ...)`` between consecutive ``bounds`` ``(S + 1,)``."""
    return torch.segment_reduce(values, "sum", offsets=bounds, unsafe=True)


def group_sum(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """Sum floating-point ``values`` ``(M, ...)`` by unsorted ``groups`` ``(M,)`` below ``count``."""
    return segment_sum(values[groups.argsort(stable=True)], offsets(torch.bincount(groups, minlength=count)))


def expand(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Enumerate segments of these lengths: each element's segment, and its place within it."""
    segment = torch.repeat_interleave(lengths)
    return segment, torch.arange(len(segment), device=lengths.device) - offsets(lengths)[segment]


def lexsort(*keys: Tensor) -> Tensor:
    """Return the stable order that sorts by the first key, then the second, and so on."""
    order = keys[-1].argsort(stable=True)
    for key in reversed(keys[:-1]):
        order = order[key[order].argsort(stable=True)]
    return order


def best_per_group(scores: Tensor, groups: Tensor, top: Tensor | int, ties: Tensor | None = None) -> Tensor:
    """Index the ``top`` highest scores of each group, by group and then best first.

    Args:
        top: One count for all groups, or a count for each.
        ties: Among equal scores, the lowest of these wins; by default the earliest.
    """
    order = lexsort(groups, -scores) if ties is None else lexsort(groups, -scores, ties)
    group, rank = expand(torch.bincount(groups))
    return order[rank < (top[group] if isinstance(top, Tensor) else top)]
