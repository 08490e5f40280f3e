"""Training a Lightning module as one step of a method: no files, no banners, no cluster handling."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from lpcd.core.monitor import track
from lpcd.ops.random import uniform_grid


def fit(module: LightningModule, batches: Iterable[Any], steps: int, device: torch.device, description: str) -> None:
    """Take one optimiser step per batch, and leave the module on ``device``. Batches are already there."""
    with _quiet(), torch.enable_grad():
        Trainer(
            accelerator=device.type,
            devices=1 if device.type == "cpu" else [device.index or 0],
            max_epochs=1,
            barebones=True,
            # Under Slurm, Lightning would otherwise take over signals and ranks from the launcher.
            plugins=[LightningEnvironment()],
        ).fit(module, iter(track(batches, description, steps)))
    module.to(device).eval()


def initial_weights(seed: int, *shape: int, bound: float, members: int, device: torch.device) -> Tensor:
    """Draw weights uniformly within ±``bound``, and give each member its own copy, ``(members, *shape)``."""
    return (bound * (2 * uniform_grid(seed, *shape, device=device).float() - 1)).expand(members, *shape).clone()


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(f"{name}.utilities.rank_zero") for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
