"""Timing one tool on one case through Python, in a process of its own. It prints one line of JSON."""

import json
import logging
import resource
import statistics
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmark.tools import TOOLS, Case

_REPEATS = 5
_SECONDS_OF_REPEATS = 5
_SECONDS_WORTH_REPEATING = 12


def measure(name: str, case: Case) -> dict[str, Any]:
    """Cold is the set-up, with its imports, and the first call. Warm is the median of any later calls."""
    tool, start, calls = TOOLS[name], time.perf_counter(), list[float]()
    call = tool.set_up(case)
    set_up = time.perf_counter() - start
    while len(calls) <= _REPEATS and sum(calls) < (_SECONDS_OF_REPEATS if calls[1:] else _SECONDS_WORTH_REPEATING):
        answer, start = None, time.perf_counter()
        answer = call()
        calls.append(time.perf_counter() - start)
    return {
        "cold": set_up + tool.scale * calls[0],
        "warm": tool.scale * statistics.median(calls[1:] or calls),
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "accuracy": _accuracy(tool.job, answer, case),
    }


def _accuracy(job: str, answer: Any, case: Case) -> float | None:
    """NMI on the nodes that have an edge, or the share of the listed links that were hidden."""
    if job == "links":
        found, hidden = (np.sort(pairs, axis=1) @ [case.size, 1] for pairs in (answer, case.arrays["hidden"]))
        return float(np.isin(found[: len(hidden)], hidden).mean())
    if job != "communities":
        return None
    from sklearn.metrics import normalized_mutual_info_score

    connected = np.unique(case.edges)
    return normalized_mutual_info_score(case.arrays["labels"][connected], np.asarray(answer)[connected])


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    print(json.dumps(measure(sys.argv[1], Case(Path(sys.argv[2]), sys.argv[3]))))
