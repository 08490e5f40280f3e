"""A small ensemble of networks that corrects a prior's log-odds.

It trains in a plain loop: importing Lightning, or even ``torch.optim``, would take longer than the training does.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from lpcd.ops.random import derive, uniform_grid

_NETWORKS, _HIDDEN, _BATCH = 2, (64, 32), 256
_RATE, _WARM_UP, _DECAY = 0.01, 10, 0.1
# Times the root of the number of positives. With more steps, the networks learn a small graph's edges by heart.
_STEPS = 6
_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True)
class Classifier:
    """Fitted weights, with the mean, spread and range ``(d,)`` of the features that they were fitted on."""

    weights: Tensor
    mean: Tensor
    spread: Tensor
    low: Tensor
    high: Tensor

    @classmethod
    def fit(cls, features: Tensor, targets: Tensor, emphasis: Tensor, prior: float, seed: int) -> Self:
        """Minimise the cross-entropy of ``prior + network(features)`` by AdamW.

        Args:
            features: Samples, ``(S, d)``.
            targets: 0 or 1, ``(S,)``.
            emphasis: What each sample counts for, ``(S,)``.
        """
        (count, inputs), device = features.shape, features.device
        mean, spread = features.mean(0), features.std(0, correction=0).clamp(min=1e-3)
        scaled, steps = (features - mean) / spread, int(_STEPS * targets.sum() ** 0.5)
        batches = (uniform_grid(derive(seed, "batches"), steps, _NETWORKS * _BATCH, device=device) * count).long()
        weights = _initial_weights(inputs, seed, device)
        drift, power = torch.zeros_like(weights), torch.zeros_like(weights)
        for step, rows in enumerate(batches, 1):
            with torch.inference_mode(False), torch.enable_grad():
                live = weights.clone().requires_grad_()
                log_odds = prior + _forward(live, scaled.index_select(0, rows).view(_NETWORKS, _BATCH, inputs))
                loss = binary_cross_entropy_with_logits(log_odds.flatten(), targets[rows], emphasis[rows])
                (gradient,) = torch.autograd.grad(loss, live)
            rate = _RATE * min(step / _WARM_UP, 1 - (step - 1) / steps)
            drift.lerp_(gradient, 0.1 / (1 - 0.9**step))
            power.lerp_(gradient.square(), 0.001 / (1 - 0.999**step))
            weights.mul_(1 - rate * _DECAY).addcdiv_(drift, power.sqrt() + 1e-8, value=-rate)
        return cls(weights, mean, spread, features.amin(0), features.amax(0))

    def __call__(self, features: Tensor) -> Tensor:
        """Give the mean correction, ``(S,)``. Features are clipped, because a network extrapolates without bound."""
        scaled = (features.clamp(self.low, self.high) - self.mean) / self.spread
        parts = (rows.expand(_NETWORKS, -1, -1) for rows in scaled.split(_ROWS_AT_ONCE))
        return torch.cat([_forward(self.weights, part).mean(0) for part in parts])


def _shapes(inputs: int) -> list[tuple[int, int, int]]:
    """Each layer's matrix and then its bias, for all networks at once."""
    return [(_NETWORKS, rows, width) for fan_in, width in pairwise([inputs, *_HIDDEN, 1]) for rows in (fan_in, 1)]


def _initial_weights(inputs: int, seed: int, device: torch.device) -> Tensor:
    """Biases and the last layer start at 0, so that training starts from the prior."""
    layers = [
        (2 * uniform_grid(derive(seed, at), prod(shape), device=device) - 1) * (min(shape[1:]) > 1) / shape[1] ** 0.5
        for at, shape in enumerate(_shapes(inputs))
    ]
    return torch.cat(layers).float()


def _forward(weights: Tensor, values: Tensor) -> Tensor:
    shapes = _shapes(values.shape[2])
    *hidden, matrix, bias = map(Tensor.view, weights.split([prod(shape) for shape in shapes]), shapes)
    for layer, offset in zip(hidden[0::2], hidden[1::2], strict=True):
        values = silu(torch.baddbmm(offset, values, layer))
    return (values * matrix.mT).sum(2) + bias.squeeze(2)
