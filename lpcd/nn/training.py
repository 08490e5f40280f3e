"""Training a Lightning module as one step of a method: no files, no banners, no cluster handling."""

import logging
import signal
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from lpcd.core.monitor import track
from lpcd.ops.random import axes, uniform


def fit(module: LightningModule, batches: Iterable[Any], steps: int, device: torch.device, description: str) -> None:
    """Train on each of the ``steps`` batches once, and leave the module on ``device``. Batches are already there."""
    with _quiet(), torch.enable_grad():
        trainer = Trainer(
            accelerator=device.type,
            devices=1 if device.type == "cpu" else [device.index or 0],
            max_epochs=1,
            barebones=True,
            # Under Slurm, Lightning would otherwise take over signals and ranks from the launcher.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(module, _with_handler(signal.getsignal(signal.SIGTERM), track(batches, description, steps)))
        except SystemExit as stop:
            # Lightning turns Ctrl-C into an exit, which is the caller's to decide on.
            raise stop.__context__ if isinstance(stop.__context__, KeyboardInterrupt) else stop from None
    module.to(device).eval()


def _with_handler(on_sigterm: Any, batches: Iterable[Any]) -> Iterator[Any]:
    """Take SIGTERM back as training starts. Lightning would answer it by exiting with status 0, as if all were done."""
    if on_sigterm is not None and signal.getsignal(signal.SIGTERM) != on_sigterm:
        signal.signal(signal.SIGTERM, on_sigterm)
    yield from batches


def initial_weights(seed: int, streams: Tensor, rows: int, columns: int) -> Tensor:
    """Draw weights uniformly within ±1 from each member's own stream ``(B,)``, as ``(B, rows, columns)``.

    With one start for all, a mean over fifty copies would still carry the luck of that one start.
    """
    return 2 * uniform(seed, streams[:, None, None], *axes(rows, columns, device=streams.device)).float() - 1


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
