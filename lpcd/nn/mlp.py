"""One small binary classifier per member of a batch, all trained in the same steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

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


class Stretch(NamedTuple):
    """The T steps up to the next end of an epoch, each with a minibatch per member.

    Attributes:
        features: ``(T, B, batch size, d)``.
        share: Averages each minibatch's loss, and is 0 on padding, ``(T, B, batch size)`` like ``targets``.
        ending: The members whose epoch ends with the last step.
        epochs: Which epoch that is for each of them.
        periods: The steps in that epoch.
    """

    features: Tensor
    targets: Tensor
    share: Tensor
    ending: Tensor
    epochs: Tensor
    periods: Tensor


class Minibatches:
    """Every member goes through its own epochs at its own pace, so it takes exactly the steps it would take alone.

    They come a stretch at a time, because a pass through Lightning's loop costs as much as a step itself.
    """

    def __init__(self, samples: Samples, batch_size: int, epochs: int, seed: int) -> None:
        self.samples, self.batch_size, self.epochs, self.seed = samples, batch_size, epochs, seed
        self.periods = [max(1, -(-count // batch_size)) for count in samples.counts.tolist()]
        self.stops = sorted({period * epoch for period in set(self.periods) for epoch in range(1, epochs + 1)})

    def __len__(self) -> int:
        return len(self.stops)

    def __iter__(self) -> Iterator[Stretch]:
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
        for start, stop in pairwise([0, *self.stops]):
            place = torch.arange(start, stop, device=device)[:, None] % periods
            rows = order[everyone, place]
            ending = frozenset(own for own in set(self.periods) if stop % own == 0 and stop <= own * self.epochs)
            who = members_with(ending)
            finished = stop // periods[who]
            # Members that are all at one epoch need only one row of draws.
            shuffle(who, finished[: 1 if len(ending) == 1 else None])
            chosen = features.index_select(0, rows.flatten()).unflatten(0, rows.shape)
            yield Stretch(chosen, targets[rows], shares[everyone, place], who, finished - 1, periods[who])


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
        self.automatic_optimization = False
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

    def transfer_batch_to_device(self, batch: Stretch, device: torch.device, dataloader_idx: int) -> Stretch:
        return batch

    def training_step(self, stretch: Stretch) -> None:
        (optimizer,) = self.trainer.optimizers
        for features, targets, share in zip(stretch.features, stretch.targets, stretch.share, strict=True):
            losses = binary_cross_entropy_with_logits(_log_odds(self.live, features), targets, share, reduction="none")
            losses.sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            self.epoch_loss += losses.detach().sum(1)

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, stretch: Stretch, batch_idx: int) -> None:
        who = stretch.ending
        self.losses[stretch.epochs, who] = self.epoch_loss[who] / stretch.periods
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
