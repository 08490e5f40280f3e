"""Running compiled CPU kernels on the threads that torch is allowed.

Kernels release the GIL and run in plain threads. Numba's own parallel loops would compile several times slower and
keep a second thread count beside torch's.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numba
import torch

T = TypeVar("T")


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile a function on its first call, and keep the result on disk."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def in_parallel(work: Callable[[int, int], T], count: int, grain: int) -> list[T]:
    """Call ``work(start, stop)`` on consecutive ranges that cover ``count`` items, about ``grain`` or more in each.

    The ranges vary with the number of threads, so the combined result must not depend on them.
    """
    threads = torch.get_num_threads()
    parts = min(count // grain, 4 * threads)
    if threads == 1 or parts < 2:
        return [work(0, count)]
    bounds = pairwise(count * part // parts for part in range(parts + 1))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda span: work(*span), bounds))
