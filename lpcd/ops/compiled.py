"""Running compiled CPU kernels on the threads that torch is allowed.

Kernels release the GIL and run in plain threads. Numba's own parallel loops would compile several times slower and
keep a second thread count beside torch's.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

T = TypeVar("T")


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile a function on its first call, and keep the result on disk."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def _typed_prefetch(typing: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        index = context.cast(builder, arguments[1], row, numba.intp)
        offset = builder.mul(index, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        # For reading, into every level, as data.
        options = map(cgutils.int32_t, (0, 3, 1))
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return numba.void(array, row), generate


prefetch: Any = intrinsic(_typed_prefetch)
"""In a kernel, ``prefetch(array, row)`` starts loading that row into the cache. A row out of range does no harm."""


def in_parallel(work: Callable[[int, int], T], count: int, grain: int) -> list[T]:
    """Call ``work(start, stop)`` on consecutive ranges that cover ``count`` items, about ``grain`` or more in each.

    The ranges vary with the number of threads, so the combined result must not depend on them.
    """
    threads = torch.get_num_threads()
    parts = min(count // grain, 4 * threads)
    if threads == 1 or parts < 2:
        return [work(0, count)]
    spans = pairwise(count * part // parts for part in range(parts + 1))
    tasks = {_workers(threads - 1, os.getpid()).submit(work, *span): span for span in spans}
    # The caller works too, from the far end, on whatever no worker has begun.
    own = {task: work(*span) for task, span in reversed(tasks.items()) if task.cancel()}
    return [own[task] if task in own else task.result() for task in tasks]


def over_segments(work: Callable[[int, int], T], bounds: np.ndarray, grain: int) -> list[T]:
    """``in_parallel`` over the segments between ``bounds``, shared out by length. Empty ones may be skipped."""
    if (length := int(bounds[-1])) < 2 * grain:
        return [work(0, len(bounds) - 1)]
    return in_parallel(lambda first, last: work(*bounds.searchsorted((first, last))), length, grain)


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """Starting threads can take milliseconds, so they are kept. A forked process needs its own."""
    return ThreadPoolExecutor(count, "lpcd")
