"""One small binary classifier per member of a batch, all trained in the same steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from lpcd.nn.training import initial_weights
from lpcd.ops.random import derive, random_bits


@dataclass(frozen=True)
class Samples:
    """Each member's samples, padded: features ``(B, S, d)``, 0/1 targets ``(B, S)`` and their true numbers ``(B,)``."""

    features: Tensor
    targets: Tensor
    counts: Tensor

    @property
    def mask(self) -> Tensor:
        return torch.arange(self.targets.shape[1], device=self.targets.device) < self.counts[:, None]


class Step(NamedTuple):
    """A minibatch per member; ``share`` averages each member's loss and is 0 on padding."""

    features: Tensor
    targets: Tensor
    share: Tensor
    epoch_ends: "EpochEnds | None"


class EpochEnds(NamedTuple):
    """The members whose epoch ends with this step, and which epoch it is for each."""

    members: Tensor
    epochs: Tensor


class Minibatches:
    """Every member goes through its own epochs at its own pace, so it takes exactly the steps it would take alone."""

    def __init__(self, samples: Samples, batch_size: int, epochs: int, seed: int) -> None:
        self.samples, self.batch_size, self.epochs, self.seed = samples, batch_size, epochs, seed
        self.periods = [max(1, -(-count // batch_size)) for count in samples.counts.tolist()]

    def __len__(self) -> int:
        return self.epochs * max(self.periods)

    def __iter__(self) -> Iterator[Step]:
        samples, device = self.samples, self.samples.counts.device
        members, width = samples.targets.shape
        features, targets = samples.features.flatten(0, 1), samples.targets.flatten()
        periods, everyone = torch.tensor(self.periods, device=device), torch.arange(members, device=device)
        slots = torch.arange(max(self.periods) * self.batch_size, device=device)
        used = slots < samples.counts[:, None]
        shares = used.view(members, -1, self.batch_size).float()
        shares /= shares.sum(2, keepdim=True).clamp(min=1)
        order = torch.zeros_like(shares, dtype=torch.int64)

        def shuffle(who: Tensor, epochs: Tensor) -> None:
            luck = random_bits(self.seed, epochs[:, None], slots).masked_fill(~used[who], 2**62)
            rows = luck.argsort(dim=1, stable=True).clamp(max=width - 1) + width * who[:, None]
            order[who] = rows.view(len(who), -1, self.batch_size)

        @cache
        def members_with(own_periods: frozenset[int]) -> Tensor:
            return torch.tensor([at for at, own in enumerate(self.periods) if own in own_periods], device=device)

        shuffle(everyone, torch.zeros_like(everyone))
        for done in range(1, len(self) + 1):
            place = (done - 1) % periods
            rows, ends = order[everyone, place].flatten(), None
            if ending := frozenset(own for own in set(self.periods) if done % own == 0 and done <= own * self.epochs):
                who = members_with(ending)
                ends = EpochEnds(who, done // periods[who] - 1)
                # Members that are all at one epoch need only one row of draws.
                shuffle(who, ends.epochs[: 1 if len(ending) == 1 else None] + 1)
            chosen = features.index_select(0, rows).unflatten(0, (members, -1))
            yield Step(chosen, targets[rows].view(members, -1), shares[everyone, place], ends)


class BatchedMLP(LightningModule):
    """B independent ReLU networks with two outputs. Each keeps the weights of its best epoch on held-out samples.

    The loss is a sum over members and Adam works entry by entry, so no member's training affects another's.
    """

    def __init__(
        self,
        hidden: Sequence[int],
        held_out: Samples,
        epochs: int,
        lr: float,
        weight_decay: float,
        streams: Tensor,
        seed: int,
    ) -> None:
        super().__init__()
        members, _, inputs = held_out.features.shape
        device = held_out.features.device
        self.held_out, self.lr, self.weight_decay = held_out, lr, weight_decay
        self.layers = nn.ParameterList(
            initial_weights(derive(seed, at, part), streams, rows, width) / fan_in**0.5
            for at, (fan_in, width) in enumerate(pairwise([inputs, *hidden, 2]))
            for part, rows in (("weight", fan_in), ("bias", 1))
        )
        self.live = list(self.layers)
        self.best = [layer.detach().clone() for layer in self.layers]
        self.best_correct = torch.full((members,), -1, device=device)
        self.losses = held_out.features.new_zeros(epochs, members)
        self.epoch_loss = held_out.features.new_zeros(members)

    def forward(self, features: Tensor) -> Tensor:
        """Give the chance of class 1 under each member's best weights, ``(B, S)``."""
        return _log_odds(self.best, features).sigmoid()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.live, self.lr, weight_decay=self.weight_decay, fused=True)

    def transfer_batch_to_device(self, batch: Step, device: torch.device, dataloader_idx: int) -> Step:
        return batch

    def training_step(self, step: Step) -> Tensor:
        log_odds = _log_odds(self.live, step.features)
        losses = nn.functional.binary_cross_entropy_with_logits(log_odds, step.targets, step.share, reduction="none")
        self.epoch_loss += losses.detach().sum(1)
        return losses.sum()

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, step: Step, batch_idx: int) -> None:
        if step.epoch_ends is None:
            return
        who, epochs = step.epoch_ends
        self.losses[epochs, who] = self.epoch_loss[who] * (epochs + 1) / (batch_idx + 1)
        self.epoch_loss.index_fill_(0, who, 0)

        layers, held_out = [layer[who] for layer in self.live], self.held_out
        right = (_log_odds(layers, held_out.features[who]) > 0) == held_out.targets[who].bool()
        correct = (right & held_out.mask[who]).sum(1)
        # A member too small to hold anything out keeps its latest weights.
        better = (correct > self.best_correct[who]) | (held_out.counts[who] == 0)
        self.best_correct[who] = torch.maximum(correct, self.best_correct[who])
        for best, layer in zip(self.best, layers, strict=True):
            best[who] = torch.where(better[:, None, None], layer, best[who])


def _log_odds(layers: Sequence[Tensor], features: Tensor) -> Tensor:
    *hidden, (weight, bias) = zip(layers[0::2], layers[1::2], strict=True)
    for hidden_weight, hidden_bias in hidden:
        features = torch.baddbmm(hidden_bias, features, hidden_weight).relu_()
    # Softmax over two outputs depends only on their difference.
    return (features * weight.diff().mT).sum(2) + bias.diff().squeeze(2)
