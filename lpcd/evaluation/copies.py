"""The damaged copies that every method of an experiment sees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from lpcd.core import Graph, InputError
from lpcd.core.procedure import Count, Seed, checked
from lpcd.data.damage import Damage
from lpcd.data.network import UNKNOWN, Network, Source
from lpcd.ops.random import derive

# Batches of large graphs are cut short, which bounds both memory and the work lost to a kill.
_BATCH_EDGES = 500_000


@dataclass(frozen=True, eq=False)
class Copy:
    """A true network with shuffled ids, and the graph that was observed of it."""

    instance: int
    truth: Network
    observed: Graph

    @property
    def connected(self) -> np.ndarray:
        """Which nodes still have an edge, ``(N,)``."""
        return self.observed.degree.numpy() > 0

    @property
    def scored(self) -> np.ndarray:
        """Which nodes have both an edge and a true label, ``(N,)``."""
        return self.connected & (self.truth.labels != UNKNOWN)


@dataclass(frozen=True, eq=False)
class Condition:
    """One dataset under one damage. ``columns`` names it in the results."""

    columns: dict[str, Any]
    source: Source
    damage: Damage

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.columns.items())

    def copy(self, instance: int, seed: int) -> Copy:
        """Draw one copy. It depends on nothing else in the experiment."""
        truth = self.source(derive(seed, "network", instance)).shuffled(derive(seed, "ids", instance))
        observed = self.damage(truth, derive(seed, "damage", instance)) if truth.graph.num_edges else truth.graph
        if not observed.num_edges:
            raise InputError(f"With {self}, a copy has no edges. Check the dataset, or lower the rate.")
        return Copy(instance, truth, observed)


@dataclass(frozen=True, eq=False)
class Copies:
    """A batch of copies of one condition."""

    condition: Condition
    members: Sequence[Copy]

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a method sees or is scored against."""
        digest = sha256()
        for copy in self.members:
            digest.update(f"{copy.instance}".encode() + copy.truth.labels.tobytes())
            for graph in (copy.truth.graph, copy.observed):
                for tensor in (graph.rowptr, graph.col, graph.weight):
                    digest.update(b"" if tensor is None else tensor.numpy().tobytes())
        return digest.hexdigest()


class DamagedCopies(pl.LightningDataModule):
    """Yields ``copies`` damaged copies of each condition, in batches that are the same on every run.

    Attributes:
        samples: The first copy of each condition, once ``prepare_data`` has run.
    """

    def __init__(self, conditions: Sequence[Condition], copies: int, batch_size: int, seed: int) -> None:
        super().__init__()
        self.conditions = conditions
        self.copies = checked("copies", copies, Count)
        self.batch_size = checked("batch_size", batch_size, Count)
        self.seed = checked("seed", seed, Seed)
        self.samples: list[Copy] = []

    def prepare_data(self) -> None:
        """Download what is needed and draw a copy of each condition, so that bad input shows before any work."""
        self.samples = [condition.copy(0, self.seed) for condition in self.conditions]

    def test_dataloader(self) -> DataLoader:
        plan: Any = list(self._plan())
        # Without a generator of its own, the loader would advance torch's global one.
        return DataLoader(plan, batch_size=None, collate_fn=self._draw, generator=torch.Generator())

    def _plan(self) -> Iterator[tuple[Condition, Copy, range]]:
        for condition, sample in zip(self.conditions, self.samples, strict=True):
            size = max(1, min(self.batch_size, _BATCH_EDGES // sample.truth.graph.num_edges))
            for start in range(0, self.copies, size):
                yield condition, sample, range(start, min(start + size, self.copies))

    def _draw(self, planned: Any) -> Copies:
        condition, sample, instances = planned
        return Copies(condition, [condition.copy(at, self.seed) if at else sample for at in instances])
