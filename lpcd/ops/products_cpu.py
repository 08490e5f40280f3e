"""The compiled twin of the search for a product's best entries.

A row is summed over its ordinary neighbours (Gustavson's algorithm). A hub's neighbours are listed from the best factor
to the worst, so the most that a new partner could score only falls along the list, and the walk stops as soon as that
bound loses to the worst entry kept. The result is exact.
"""

import numpy as np

from lpcd.ops.common import bisect
from lpcd.ops.compiled import kernel

# Marks a partner that is barred or already settled; adding to it changes nothing.
_CLOSED = -np.inf


@kernel
def select_best(
    start: int,
    stop: int,
    rowptr: np.ndarray,
    col: np.ndarray,
    middle: np.ndarray,
    factors: np.ndarray,
    hub_ptr: np.ndarray,
    hubs: np.ndarray,
    fan_ptr: np.ndarray,
    fan_places: np.ndarray,
    node_at: np.ndarray,
    group: np.ndarray,
    top: np.ndarray,
    place: np.ndarray,
    by_row: bool,
    skip_edges: bool,
    averaged: bool,
) -> tuple:
    """Return source, target and score of the best entries among rows ``start`` to ``stop``, by group and best first."""
    size = len(place)
    sums, hub_share, touched = np.zeros(size), np.zeros(size), np.empty(size + 1, np.int64)
    # The current group's entries form a heap from `base` on, with the worst at its root.
    scores, entries = np.empty(1024), np.empty((1024, 2), np.int64)
    base = held = 0
    best_factor = 1.0
    for node in range(size):
        if node == 0 or (factors[node] < best_factor) == averaged:
            best_factor = factors[node]

    for i in range(start, stop):
        room, first_hub, last_hub = top[group[i]], hub_ptr[i], hub_ptr[i + 1]
        # A pair belongs to an end that has hubs, the one placed first if both do; if neither, to the lower index.
        lowest = 0 if by_row or first_hub < last_hub else i + 1
        sums[i] = _CLOSED
        count = budget = 0
        rest = 0.0
        for arc in range(rowptr[i], rowptr[i + 1] if skip_edges else 0):
            sums[col[arc]] = _CLOSED
        for at in range(first_hub, last_hub):
            hub_share[hubs[at]] = middle[hubs[at]]
            rest += middle[hubs[at]]
            budget += fan_ptr[hubs[at] + 1] - fan_ptr[hubs[at]]
        for arc in range(rowptr[i], rowptr[i + 1] if room else 0):
            z = col[arc]
            if middle[z] > 0 and hub_share[z] == 0:
                count = _spread(col, rowptr[z], rowptr[z + 1], lowest, middle[z], sums, touched, count)

        settled, next_hub, step, last_step, walked = 0, first_hub if room else last_hub, 0, 0, 0.0
        while True:
            floor = scores[base] if held == room else 0.0
            # Most partners fail this cheap test.
            needed = floor / _scaled(1.0, factors[i], best_factor, averaged) * (1 - 1e-9) - rest
            while settled < count and sums[touched[settled]] < needed:
                sums[touched[settled]] = _CLOSED
                settled += 1

            if settled < count:
                j = touched[settled]
                settled += 1
            elif step < last_step:
                j = node_at[fan_places[step]]
                step += 1
                bound = _scaled(rest, factors[i], factors[j], averaged)
                if held == room and _worse(bound, _tie(i, j, place, by_row), floor, entries[base, 0]):
                    step = last_step
                    continue
                if sums[j] != 0:
                    continue
                touched[count] = j
                settled = count = count + 1
            elif next_hub < last_hub:
                rest -= walked
                z, walked = hubs[next_hub], middle[hubs[next_hub]]
                next_hub += 1
                step, last_step = fan_ptr[z], fan_ptr[z + 1]
                if not by_row:
                    step = bisect(fan_places, step, last_step, place[i])
                if budget < 0:
                    # Pruning has cost more than it could save, so the remaining hubs are summed like any neighbour.
                    for at in range(next_hub - 1, last_hub):
                        z = hubs[at]
                        count = _spread(col, rowptr[z], rowptr[z + 1], 0, middle[z], sums, touched, count)
                    next_hub, step, rest = last_hub, last_step, 0.0
                continue
            else:
                break

            total, sums[j] = sums[j], _CLOSED
            if not by_row and hub_ptr[j] < hub_ptr[j + 1] and (first_hub == last_hub or place[j] < place[i]):
                continue
            if rest > 0:
                for at in range(hub_ptr[j], hub_ptr[j + 1]):
                    total += hub_share[hubs[at]]
                budget -= hub_ptr[j + 1] - hub_ptr[j]
            score, tie = _scaled(total, factors[i], factors[j], averaged), _tie(i, j, place, by_row)
            if held < room and score > 0:
                if base + held == len(scores):
                    scores, entries = _doubled(scores, entries)
                scores[base + held], entries[base + held, 0], entries[base + held, 1] = score, tie, i * size + j
                held += 1
                if held == room:
                    _heapify(scores, entries, base, held)
            elif held == room and _worse(floor, entries[base, 0], score, tie):
                _sift(scores, entries, base, held, 0, score, tie, i * size + j)

        sums[i] = 0
        for at in range(count):
            sums[touched[at]] = 0
        for arc in range(rowptr[i], rowptr[i + 1]):
            sums[col[arc]] = hub_share[col[arc]] = 0
        if i + 1 == stop or group[i + 1] != group[i]:
            _sort(scores, entries, base, held)
            base, held = base + held, 0

    source, target = np.empty(base, np.int64), np.empty(base, np.int64)
    for at in range(base):
        source[at], target[at] = divmod(entries[at, 1], size)
    return source, target, scores[:base]


@kernel
def _spread(
    col: np.ndarray, first: int, last: int, lowest: int, share: float, sums: np.ndarray, touched: np.ndarray, count: int
) -> int:
    """Add a share to the sums of a sorted list's nodes from ``lowest`` up, and note those that are new."""
    for arc in range(last - 1, first - 1, -1):
        j = col[arc]
        if j < lowest:
            break
        touched[count] = j
        count += sums[j] == 0
        sums[j] += share
    return count


@kernel
def _scaled(total: float, first: float, second: float, averaged: bool) -> float:
    return 2 * total / (first + second) if averaged else total * (first * second)


@kernel
def _tie(i: int, j: int, place: np.ndarray, by_row: bool) -> int:
    return j if by_row else abs(place[i] - place[j]) * len(place) + min(place[i], place[j])


@kernel
def _worse(score: float, tie: int, other_score: float, other_tie: int) -> bool:
    return score < other_score or (score == other_score and tie > other_tie)


@kernel
def _sift(
    scores: np.ndarray, entries: np.ndarray, base: int, held: int, at: int, score: float, tie: int, key: int
) -> None:
    """Put an entry at place ``at`` of the heap, and let it sink below all that are worse."""
    while 2 * at + 1 < held:
        child = base + 2 * at + 1
        if 2 * at + 2 < held and _worse(scores[child + 1], entries[child + 1, 0], scores[child], entries[child, 0]):
            child += 1
        if not _worse(scores[child], entries[child, 0], score, tie):
            break
        scores[base + at], entries[base + at, 0], entries[base + at, 1] = (
            scores[child],
            entries[child, 0],
            entries[child, 1],
        )
        at = child - base
    scores[base + at], entries[base + at, 0], entries[base + at, 1] = score, tie, key


@kernel
def _heapify(scores: np.ndarray, entries: np.ndarray, base: int, held: int) -> None:
    for at in range(held // 2 - 1, -1, -1):
        _sift(scores, entries, base, held, at, scores[base + at], entries[base + at, 0], entries[base + at, 1])


@kernel
def _sort(scores: np.ndarray, entries: np.ndarray, base: int, held: int) -> None:
    _heapify(scores, entries, base, held)
    for last in range(base + held - 1, base, -1):
        score, tie, key = scores[last], entries[last, 0], entries[last, 1]
        scores[last], entries[last, 0], entries[last, 1] = scores[base], entries[base, 0], entries[base, 1]
        _sift(scores, entries, base, last - base, 0, score, tie, key)


@kernel
def _doubled(scores: np.ndarray, entries: np.ndarray) -> tuple:
    more_scores, more_entries = np.empty(2 * len(scores)), np.empty((2 * len(scores), 2), np.int64)
    for at in range(len(scores)):
        more_scores[at], more_entries[at, 0], more_entries[at, 1] = scores[at], entries[at, 0], entries[at, 1]
    return more_scores, more_entries
