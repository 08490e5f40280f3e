"""Running every method on the same copies, and saving each batch as it finishes."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from tqdm import tqdm

from lpcd.api.devices import resolve_device
from lpcd.api.registry import Method, settings_of
from lpcd.core.monitor import listening
from lpcd.data.damage import Missing
from lpcd.data.generators import GirvanNewman
from lpcd.evaluation.copies import Condition, Copies, Copy, DamagedCopies
from lpcd.evaluation.fingerprint import code_digest, module_digest, versions
from lpcd.evaluation.statistics import ORACLE
from lpcd.evaluation.store import Store
from lpcd.evaluation.task import Contender, Outcome, Task

log = logging.getLogger(__name__)

# What stands between every method and its scores.
_SHARED_CODE = ("lpcd.api.detection", "lpcd.api.links", "lpcd.links.ranking", "lpcd.metrics")


class _Answer(NamedTuple):
    """What a method returned for one copy, or what it raised."""

    value: Any
    seconds: float


class _Solved(NamedTuple):
    answers: list[_Answer]
    traces: dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Finished:
    """One method's work on one batch.

    Attributes:
        rows: The lines of ``results.csv``.
        outcomes: Each copy's outcome.
        traces: Losses and EM parameters by step, averaged over the batch, with all rounds end to end.
        reused: Whether it came from the store.
    """

    contender: Contender
    batch: Copies
    rows: list[dict[str, Any]]
    outcomes: list[Outcome]
    traces: dict[str, list[float]]
    reused: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment:
    """Methods, the copies that they all see, and the task that scores them.

    Attributes:
        resume: Whether batches that are in the store are reused.
        warm_up: Whether each method first runs on a small graph, so that loading and compiling are not timed.
    """

    data: DamagedCopies
    contenders: Sequence[Contender]
    task: Task
    device: str
    store: Store
    resume: bool
    warm_up: bool

    def prepare(self) -> None:
        """Fetch the data, and raise any ``InputError`` that can be foreseen."""
        resolve_device(self.device)
        self.data.prepare_data()
        for sample in self.data.samples:
            for contender in self.contenders:
                self.task.check(contender, sample)

    @property
    def columns(self) -> list[str]:
        """The columns of the results. Those before ``method`` name the condition; up to ``instance``, the method."""
        settings = dict.fromkeys(name for condition in self.data.conditions for name in condition.columns)
        grid = dict.fromkeys(name for contender in self.contenders for name in contender.grid)
        condition = sorted(settings, key=lambda name: {"dataset": 0, "damage": 2, "rate": 3}.get(name, 1))
        facts = ["seconds", "isolated", "measured_mixing", "told_count", "code", "error"]
        return [*condition, "method", *grid, "instance", *self.task.columns, *facts]

    def run(self) -> Iterator[Finished]:
        """Go through the batches. A method that fails on a copy leaves its error there, and the rest go on."""
        total = len(self.data.conditions) * self.data.copies * len(self.contenders)
        cold = set(self.contenders if self.warm_up else ())
        with tqdm(total=total, unit="copy", leave=False, disable=None) as bar:
            for batch in self.data.test_dataloader():
                # A method and its oracle choose from one run.
                solved: dict[str, _Solved] = {}
                for contender in self.contenders:
                    bar.set_description(f"{batch.condition.columns['dataset']}: {contender.name}")
                    run = self._recipes[contender]
                    key = run | self._setting | {"copies": batch.digest, "oracle": contender.oracle}
                    entry = stored = self.store.load(key) if self.resume else None
                    if entry is None:
                        if contender in cold:
                            cold.remove(contender)
                            self._warm_up(contender)
                        if repr(run) not in solved:
                            solved[repr(run)] = self._solve(contender, batch.members)
                        entry = self._score(contender, batch, solved[repr(run)])
                        # A failure may have been bad luck, such as a full GPU, so the next run tries again.
                        if not any("error" in outcome["scores"] for outcome in entry["outcomes"]):
                            self.store.save(key, entry)
                    rows = self._rows(contender, batch, entry["outcomes"])
                    yield Finished(contender, batch, rows, entry["outcomes"], entry["traces"], stored is not None)
                    bar.update(len(rows))

    @cached_property
    def _recipes(self) -> dict[Contender, dict[str, Any]]:
        return {
            each: {
                "method": settings_of(each.procedure),
                "count": each.n_communities,
                "code": code_digest(each.procedure, each.path),
                "name": each.name.removesuffix(ORACLE),
            }
            for each in self.contenders
        }

    @cached_property
    def _setting(self) -> dict[str, Any]:
        gpu = resolve_device(self.device)
        return {
            "task": settings_of(self.task),
            "seed": self.data.seed,
            "device": [self.device.partition(":")[0], torch.cuda.get_device_name(gpu)] if gpu.type == "cuda" else "cpu",
            "threads": torch.get_num_threads(),
            "shared code": module_digest(*_SHARED_CODE, type(self.task).__module__),
            "versions": [versions()[name] for name in ("torch", "numpy", "scikit-learn")],
        }

    def _warm_up(self, contender: Contender) -> None:
        small = Condition({}, GirvanNewman(z_out=1, groups=2, group_size=12, mean_degree=7), Missing()).copy(0, 0)
        told = replace(contender, n_communities=contender.n_communities and 2)
        with suppress(Exception):
            posed = self.task.pose(told, small, self.data.seed)
            self.task.solve(cast(Method, told.procedure), [posed], self.data.seed, self.device)

    def _solve(self, contender: Contender, copies: Sequence[Copy]) -> _Solved:
        traces: dict[str, list[float]] = {}

        def listen(name: str, trace: Tensor) -> None:
            means = trace.double().nanmean(dim=1)
            traces.setdefault(name, []).extend(means[means.isfinite()].tolist())

        posed = [self.task.pose(contender, copy, self.data.seed) for copy in copies]
        start = time.perf_counter()
        try:
            with listening(listen):
                values = self.task.solve(cast(Method, contender.procedure), posed, self.data.seed, self.device)
        except Exception as error:
            log.debug("%s failed.", contender.name, exc_info=True)
            if len(copies) == 1:
                return _Solved([_Answer(error.with_traceback(None), float("nan"))], {})
        else:
            seconds = (time.perf_counter() - start) / len(copies)
            return _Solved([_Answer(value, seconds) for value in values], traces)
        return _Solved([self._solve(contender, [copy]).answers[0] for copy in copies], {})

    def _score(self, contender: Contender, batch: Copies, solved: _Solved) -> dict[str, Any]:
        outcomes, errors = [], []
        for copy, (value, seconds) in zip(batch.members, solved.answers, strict=True):
            try:
                if isinstance(value, Exception):
                    raise value
                outcomes.append(self.task.score(contender, copy, value))
                outcomes[-1]["scores"]["seconds"] = seconds
            except Exception as error:
                errors.append(f"{type(error).__name__}: {' '.join(str(error).split())}")
                outcomes.append({"scores": {"error": errors[-1]}})
        if errors:
            failed = f"{len(errors)} of {len(outcomes)} copies"
            log.warning("%s failed on %s of %s. %s", contender.name, failed, batch.condition, errors[0])
        return {"outcomes": outcomes, "traces": solved.traces}

    def _rows(self, contender: Contender, batch: Copies, outcomes: list[Outcome]) -> list[dict[str, Any]]:
        shared = {"method": contender.name, "code": self._recipes[contender]["code"]}
        return [
            batch.condition.columns
            | contender.grid
            | shared
            | {"instance": copy.instance, "isolated": (~copy.connected).sum(), "measured_mixing": copy.truth.mixing}
            | outcome["scores"]
            for copy, outcome in zip(batch.members, outcomes, strict=True)
        ]
