"""Running one measurement through one interface, each in a fresh process with a time limit."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from experiments.benchmark.tools import TOOLS, TOP, Case, needs_count

_SECONDS_WORTH_REPEATING = 30


class Run(NamedTuple):
    """A tool on a case through "python", "lpcd" or "lpcd.train"."""

    tool: str
    case: str
    interface: str = "python"


class _Finished(NamedTuple):
    seconds: float
    peak_gb: float
    printed: str


class _FailedError(Exception):
    pass


@dataclass(frozen=True)
class Runner:
    """``graphs`` is where cases are kept between runs, and ``limit`` the seconds after which a process is stopped."""

    graphs: Path
    device: str
    limit: float

    def __call__(self, run: Run) -> dict[str, Any]:
        tool = TOOLS[run.tool]
        row = run._asdict() | {"job": tool.job, "peer": tool.peer, "device": self.device}
        try:
            folder = self._saved(run.case)
            row["edges"] = len(np.load(folder / "graph.npz")["edges"])
            if run.interface != "python":
                return row | self._time_command(run, Case(folder, self.device))
            finished = self._python("-m", "experiments.benchmark.worker", run.tool, folder, self.device)
            return row | json.loads(finished.printed.splitlines()[-1])
        except _FailedError as failure:
            return row | {"note": str(failure)}

    def _saved(self, case: str) -> Path:
        folder = self.graphs.resolve() / case.replace(":", "-")
        if not (folder / "graph.npz").exists():
            self._python("-m", "experiments.benchmark.cases", case, folder, limit=10 * self.limit)
        return folder

    def _time_command(self, run: Run, case: Case) -> dict[str, float]:
        """Cold is the very first run, which compiles the kernels, and warm the second. A long run is only made warm."""
        with tempfile.TemporaryDirectory() as scratch:
            warm = self._python(*_command(run, case, f"{scratch}/warm"))
            if warm.seconds > _SECONDS_WORTH_REPEATING:
                return {"warm": warm.seconds, "peak_gb": warm.peak_gb}
            cold = self._python(*_command(run, case, f"{scratch}/cold"), NUMBA_CACHE_DIR=f"{scratch}/kernels")
        return {"cold": cold.seconds, "warm": warm.seconds, "peak_gb": warm.peak_gb}

    def _python(self, *arguments: object, limit: float | None = None, **environment: str) -> _Finished:
        limit, start = limit or self.limit, time.perf_counter()
        with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=printed, stderr=errors, env=os.environ | environment)
            (timer := threading.Timer(limit, process.kill)).start()
            try:
                _, process.returncode, usage = os.wait4(process.pid, 0)
            finally:
                timer.cancel()
            seconds = time.perf_counter() - start
            printed.seek(0), errors.seek(0)
            if process.returncode:
                reason = ["killed", *errors.read().splitlines()][-1]
                raise _FailedError(
                    f"over {limit:g} s" if seconds >= limit else reason.removeprefix("lpcd.core.errors.InputError: ")
                )
            return _Finished(seconds, usage.ru_maxrss / 1e6, printed.read())


def _command(run: Run, case: Case, out: str) -> list[object]:
    edges, links, told = case.folder / "graph.csv", TOOLS[run.tool].job == "links", needs_count(run.tool)
    if run.interface == "lpcd":
        work = ["links", edges, "--top", TOP, "--no-check"] if links else ["detect", edges, *["-k", case.count] * told]
        return ["-m", "lpcd", *work, "--method", run.tool, "--device", case.device, "--out", out]
    settings = {
        "task": "links" if links else "communities",
        "dataset": "files",
        "dataset.files.edges": edges,
        "dataset.files.labels": case.folder / "labels.csv",
        "method": run.tool,
        "n_communities": "truth" if told else "null",
        "copies": 1,
        "device": case.device,
        "output_dir": out,
    }
    return ["-m", "lpcd.train", *(f"{name}={value}" for name, value in settings.items())]
