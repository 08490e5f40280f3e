"""The compiled twin of ``encoding.encode_with_tensors``. A subgraph is held as local CSR arrays ``(ptr, near)``."""

import numpy as np

from lpcd.ops.compiled import kernel

Array = np.ndarray
# A sort key packs a colour, a sum of logarithms and a position into 10 + 43 + 10 bits.
SUM_BITS = 43
_POSITION_BITS = 10


@kernel
def encode_range(
    rowptr: Array,
    col: Array,
    pairs: Array,
    prime_logs: Array,
    codes: Array,
    size: int,
    max_ring: int,
    start: int,
    stop: int,
) -> None:
    """Write the codes of pairs ``start`` to ``stop`` into their zeroed rows of ``codes``."""
    most = size + max_ring
    place = np.full(len(rowptr) - 1, -1, np.int32)
    nodes, near = np.empty(most * (size + 1), np.int64), np.empty(most * most + 1, np.int32)
    work = np.empty((6, most + 1), np.int64)
    hops, ptr, order, colour, key, spare = work[0], work[1], work[2], work[3], work[4], work[5]
    for pair in range(start, stop):
        nodes[0], nodes[1] = pairs[0, pair], pairs[1, pair]
        count = _grow(rowptr, col, nodes, hops, place, size, max_ring)
        _induce(rowptr, col, nodes, count, place, ptr, near)
        for at in range(count):
            place[nodes[at]] = -1
        for _ in range(2):
            _palette_order(ptr, near, count, size, prime_logs, order, colour, key, spare)
            if count <= size:
                break
            _keep_first(ptr, near, hops, count, size, order, spare)
            count = size

        for rank in range(count):
            spare[order[rank]] = rank
        for node in range(count):
            for arc in range(ptr[node], ptr[node + 1]):
                earlier, later = spare[node], spare[near[arc]]
                if earlier < later:
                    codes[pair, later * (later - 1) // 2 + earlier] = 1 / (1 + min(hops[node], hops[near[arc]]))


@kernel
def _grow(rowptr: Array, col: Array, nodes: Array, hops: Array, place: Array, size: int, max_ring: int) -> int:
    place[nodes[0]], place[nodes[1]] = 0, 1
    hops[0] = hops[1] = 0
    first, count = 0, 2
    while first < count < size:
        found = count
        for at in range(first, count):
            begin, ring_size = rowptr[nodes[at]], found
            for arc in range(begin, min(rowptr[nodes[at] + 1], begin + max_ring + size)):
                if place[col[arc]] < 0:
                    place[col[arc]] = 0
                    found += 1
            # Neighbours ascend, so merging them in from the back keeps the ring sorted.
            old, slot = ring_size - 1, found - 1
            for arc in range(min(rowptr[nodes[at] + 1], begin + max_ring + size) - 1, begin - 1, -1):
                if place[col[arc]] == 0 and col[arc] != nodes[0]:
                    place[col[arc]] = 1
                    while old >= count and nodes[old] > col[arc]:
                        nodes[slot] = nodes[old]
                        old, slot = old - 1, slot - 1
                    nodes[slot] = col[arc]
                    slot -= 1
        kept = min(found, count + max_ring)
        for at in range(count, kept):
            place[nodes[at]], hops[at] = at, hops[count - 1] + 1
        for at in range(kept, found):
            place[nodes[at]] = -1
        first, count = count, kept
    return count


@kernel
def _induce(rowptr: Array, col: Array, nodes: Array, count: int, place: Array, ptr: Array, near: Array) -> None:
    arcs = 0
    for at in range(count):
        ptr[at] = arcs
        begin, end = rowptr[nodes[at]], rowptr[nodes[at] + 1]
        # The two ends never list each other.
        lowest = 2 if at < 2 else 0
        if end - begin <= 32 * count:
            for arc in range(begin, end):
                near[arcs] = other = place[col[arc]]
                arcs += other >= lowest
        else:
            for other in range(lowest, count):
                low, high = begin, end - 1
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if col[middle] < nodes[other] else (low, middle)
                near[arcs] = other
                arcs += col[low] == nodes[other]
    ptr[count] = arcs


@kernel
def _keep_first(ptr: Array, near: Array, hops: Array, count: int, size: int, order: Array, renumber: Array) -> None:
    """Shrink the subgraph, in place, to the first ``size`` nodes of ``order``; they keep their grown order."""
    for rank in range(count):
        renumber[order[rank]] = 0 if rank < size else -1
    kept = 0
    for node in range(count):
        if renumber[node] == 0:
            renumber[node] = kept
            kept += 1
    arcs = 0
    for node in range(count):
        if renumber[node] >= 0:
            begin, end = ptr[node], ptr[node + 1]
            ptr[renumber[node]], hops[renumber[node]] = arcs, hops[node]
            for arc in range(begin, end):
                near[arcs] = other = renumber[near[arc]]
                arcs += other >= 0
    ptr[size] = arcs


@kernel
def _palette_order(
    ptr: Array, near: Array, count: int, size: int, logs: Array, order: Array, colour: Array, key: Array, spare: Array
) -> None:
    """Sort ``order`` by stable colour, or only until the first ``size`` nodes are told from the rest."""
    for end in range(2):
        distance = key if end else spare
        for node in range(count):
            distance[node] = 2 * count
        distance[end], order[0] = 0, end
        head, tail = 0, 1
        while head < tail < count:
            node = order[head]
            head += 1
            for arc in range(ptr[node], ptr[node + 1]):
                if distance[near[arc]] == 2 * count:
                    distance[near[arc]], order[tail] = distance[node] + 1, near[arc]
                    tail += 1
    for node in range(count):
        key[node] = (key[node] * spare[node]) << _POSITION_BITS | node

    colours = 0
    while True:
        # Counting vectorises, so at these sizes it is as fast as a sort.
        for node in range(count):
            own, rank = key[node], 0
            for other in range(count):
                rank += key[other] < own
            order[rank] = node
        before, colours, last = colours, 0, -1
        for rank in range(count):
            node = order[rank]
            colours += key[node] >> _POSITION_BITS != last
            colour[node], spare[node], last = colours - 1, logs[colours - 1], key[node] >> _POSITION_BITS
        if colours in (before, count) or (count > size and colour[order[size - 1]] != colour[order[size]]):
            return
        for node in range(count):
            total = colour[node] << SUM_BITS
            for arc in range(ptr[node], ptr[node + 1]):
                total += spare[near[arc]]
            key[node] = total << _POSITION_BITS | node
