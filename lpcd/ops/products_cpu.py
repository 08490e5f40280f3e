"""The compiled twin of the search for a product's best entries.

A row is summed over its ordinary neighbours (Gustavson's algorithm). A hub's neighbours are listed from the best factor
to the worst, so the most that a new partner could score only falls along the list, and the walk stops as soon as that
bound loses to the worst entry kept. Once that one hub is too little, a bit mask passes over the neighbours that share
no other. The result is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from lpcd.ops.common import bisect
from lpcd.ops.compiled import kernel

# Marks a partner that is barred or already settled; adding to it changes nothing.
_CLOSED = -np.inf
# Numba would compile a function twice if it were called with the literal 0 and later with a variable.
_ZERO: Any = np.int64(0)
# A walk tests its bound once in this many steps.
_STRIDE = 32
# One step of a walk takes about as long as this many plain additions.
_STEP_COST = 8


class Problem(NamedTuple):
    """A product and a search as arrays.

    ``hubs`` lists each node's hubs, and ``fans`` each hub's neighbours' places. Each hub has one of the ``bits``, which
    is set in the ``fan_masks`` of its neighbours wherever they are listed.
    """

    rowptr: np.ndarray
    col: np.ndarray
    middle: np.ndarray
    factors: np.ndarray
    hub_ptr: np.ndarray
    hubs: np.ndarray
    fan_ptr: np.ndarray
    fans: np.ndarray
    bits: np.ndarray
    fan_masks: np.ndarray
    node_at: np.ndarray
    group: np.ndarray
    top: np.ndarray
    place: np.ndarray
    by_row: bool
    skip_edges: bool
    averaged: bool
    best_factor: float


@kernel
def select_best(p: Problem, start: int, stop: int) -> np.ndarray:
    """Return the best entries of a range of rows, by group and best first: score, two tie keys, source, target."""
    size = len(p.place)
    sums, shares, touched = np.zeros(size), np.zeros(size), np.empty(size + 1, np.uint32)
    # The current group's entries form a heap from `base` on, with the worst at its root.
    entries, base, held = np.empty((0, 5)), 0, _ZERO
    for i in range(start, stop):
        room = min(p.top[p.group[i]], held + size)
        if base + room > len(entries):
            old, entries = entries, np.empty((2 * (base + room), 5))
            for at in range(base + held):
                _put(entries, at, _get(old, at))
        if room:
            held = _search_row(p, i, sums, shares, touched, entries[base : base + room], held)
        if i + 1 == stop or p.group[i + 1] != p.group[i]:
            _sort(entries[base : base + held])
            base, held = base + held, _ZERO
    return entries[:base]


@kernel
def sums_along_rows(
    rowptr: np.ndarray, col: np.ndarray, middle: np.ndarray, rows: np.ndarray, cols: np.ndarray, start: int, stop: int
) -> np.ndarray:
    """Return Σ middle[z] for a range of pairs, summing each row once for its whole run of pairs."""
    sums, touched, count = np.zeros(len(middle)), np.empty(len(middle) + 1, np.uint32), _ZERO
    found = np.empty(stop - start)
    for at in range(start, stop):
        if at == start or rows[at] != rows[at - 1]:
            for j in touched[:count]:
                sums[j] = 0
            count = _ZERO
            for z in col[rowptr[rows[at]] : rowptr[rows[at] + 1]]:
                if middle[z] > 0:
                    count = _spread(col, rowptr[z], rowptr[z + 1], _ZERO, middle[z], sums, touched, count)
        found[at - start] = sums[cols[at]]
    return found


@kernel
def _search_row(
    p: Problem, i: int, sums: np.ndarray, shares: np.ndarray, touched: np.ndarray, heap: np.ndarray, held: int
) -> int:
    """Offer row i's entries to the heap, and return how many that now holds. The scratch arrays are left as found."""
    rowptr, col, middle = p.rowptr, p.col, p.middle
    neighbours, hubs = col[rowptr[i] : rowptr[i + 1]], p.hubs[p.hub_ptr[i] : p.hub_ptr[i + 1]]
    # A pair belongs to an end that has hubs, the one placed first if both do; if neither, to the lower index.
    lowest = 0 if p.by_row or len(hubs) else i + 1
    reach = 0.0
    for z in neighbours:
        reach += middle[z] * (col[rowptr[z + 1] - 1] >= lowest)
    if held == len(heap) and _scaled(reach, p.factors[i], p.best_factor, p.averaged) < heap[0, 0]:
        return held

    sums[i], count, rest, budget = _CLOSED, _ZERO, 0.0, 0
    for z in hubs:
        shares[z] = middle[z]
        rest += middle[z]
        budget += rowptr[z + 1] - rowptr[z]
    for z in neighbours:
        sums[z] = _CLOSED if p.skip_edges else 0
    for z in neighbours:
        if middle[z] > 0 and shares[z] == 0:
            count = _spread(col, rowptr[z], rowptr[z + 1], lowest, middle[z], sums, touched, count)
    held = _settle(p, i, touched[:count], rest, sums, shares, heap, held)

    for at, z in enumerate(hubs):
        step, last = p.fan_ptr[z], p.fan_ptr[z + 1]
        step = step if p.by_row else bisect(p.fans, step, last, p.place[i])
        later, wanted, stride = 0, -1, _STRIDE
        for hub in hubs[at + 1 :]:
            later |= p.bits[hub]
        while step < last and budget > 0:
            j, before = p.node_at[p.fans[step]], count
            if _loses(p, i, j, rest, heap, held):
                break
            if wanted != later and _loses(p, i, j, middle[z], heap, held):
                wanted, stride = later, _STRIDE * _STEP_COST
            for entry in range(step, min(step + stride, last)):
                if p.fan_masks[np.uint64(entry)] & wanted:
                    touched[count] = j = p.node_at[p.fans[entry]]
                    count += sums[j] == 0
                    budget -= _STEP_COST
            held = _settle(p, i, touched[before:count], rest, sums, shares, heap, held)
            step += stride
        if budget <= 0:
            # Pruning has cost all that it could save, so the remaining hubs are summed like any neighbour.
            before = count
            for hub in hubs[at:]:
                count = _spread(col, rowptr[hub], rowptr[hub + 1], lowest, middle[hub], sums, touched, count)
            held = _settle(p, i, touched[before:count], 0.0, sums, shares, heap, held)
            break
        rest -= middle[z]

    sums[i] = 0
    for j in touched[:count]:
        sums[j] = 0
    for z in neighbours:
        sums[z] = shares[z] = 0
    return held


@kernel
def _loses(p: Problem, i: int, j: int, total: float, heap: np.ndarray, held: int) -> bool:
    """Tell whether the pair would stay out of the heap if its sum were ``total``."""
    entry = _entry(_scaled(total, p.factors[i], p.factors[j], p.averaged), i, j, p.place, p.by_row)
    return held == len(heap) and _worse(entry, _get(heap, 0))


@kernel
def _spread(
    col: np.ndarray, first: int, last: int, lowest: int, share: float, sums: np.ndarray, touched: np.ndarray, count: int
) -> int:
    """Add a share to the sums of a sorted list's nodes from ``lowest`` up, and note those that are new."""
    for arc in range(last - 1, first - 1, -1):
        j = col[np.uint64(arc)]
        if j < lowest:
            break
        touched[np.uint64(count)] = j
        count += sums[j] == 0
        sums[j] += share
    return count


@kernel
def _settle(
    p: Problem,
    i: int,
    partners: np.ndarray,
    rest: float,
    sums: np.ndarray,
    shares: np.ndarray,
    heap: np.ndarray,
    held: int,
) -> int:
    """Complete the partners' sums with the hubs' shares, at most ``rest``, and offer them to the heap."""
    hub_ptr, hubs, place, factors, room = p.hub_ptr, p.hubs, p.place, p.factors, len(heap)
    slack = (1 - 1e-9) / _scaled(1.0, factors[i], p.best_factor, p.averaged)
    floor = heap[0, 0] if held == room else 0.0
    for j in partners:
        total, sums[j] = sums[j], _CLOSED
        if total + rest < floor * slack or _scaled(total + rest, factors[i], factors[j], p.averaged) < floor:
            continue
        if not p.by_row and hub_ptr[j] < hub_ptr[j + 1] and (hub_ptr[i] == hub_ptr[i + 1] or place[j] < place[i]):
            continue
        for at in range(hub_ptr[j], hub_ptr[j + 1] if rest else 0):
            total += shares[hubs[at]]
        score = _scaled(total, factors[i], factors[j], p.averaged)
        if score < floor or score == 0:
            continue
        entry = _entry(score, i, np.int64(j), place, p.by_row)
        if held < room:
            _put(heap, held, entry)
            held += 1
            if held == room:
                _heapify(heap)
        elif _worse(_get(heap, 0), entry):
            _sink(heap, room, _ZERO, entry)
        floor = heap[0, 0] if held == room else 0.0
    return held


@kernel
def _scaled(total: float, first: float, second: float, averaged: bool) -> float:
    return 2 * total / (first + second) if averaged else total * (first * second)


@kernel
def _entry(score: float, i: int, j: int, place: np.ndarray, by_row: bool) -> tuple:
    tie = j if by_row else abs(place[i] - place[j])
    return score, float(tie), float(min(place[i], place[j])), float(i), float(j)


@kernel
def _worse(a: tuple, b: tuple) -> bool:
    return a[0] < b[0] or (a[0] == b[0] and (a[1] > b[1] or (a[1] == b[1] and a[2] > b[2])))


@kernel
def _get(heap: np.ndarray, at: int) -> tuple:
    return heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3], heap[at, 4]


@kernel
def _put(heap: np.ndarray, at: int, entry: tuple) -> None:
    heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3], heap[at, 4] = entry


@kernel
def _sink(heap: np.ndarray, held: int, at: int, entry: tuple) -> None:
    """Put an entry at place ``at`` among the first ``held``, and let it sink below all that are worse."""
    while 2 * at + 1 < held:
        child = 2 * at + 1
        if child + 1 < held and _worse(_get(heap, child + 1), _get(heap, child)):
            child += 1
        if not _worse(_get(heap, child), entry):
            break
        _put(heap, at, _get(heap, child))
        at = child
    _put(heap, at, entry)


@kernel
def _heapify(heap: np.ndarray) -> None:
    for at in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, len(heap), at, _get(heap, at))


@kernel
def _sort(heap: np.ndarray) -> None:
    _heapify(heap)
    for last in range(len(heap) - 1, 0, -1):
        entry = _get(heap, last)
        _put(heap, last, _get(heap, 0))
        _sink(heap, last, _ZERO, entry)
