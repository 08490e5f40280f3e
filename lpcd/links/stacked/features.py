"""What the scorer sees of a pair (a, b), where a is the end of lower degree. Each family yields columns ``(P,)``."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from lpcd.core import Detector, Graph, GraphBatch
from lpcd.core.graph import offsets
from lpcd.links.stacked.proposals import HUB_DEGREE, chance_of_drawing
from lpcd.ops.common import blocks, sum_over_common
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.products import Product
from lpcd.ops.random import derive, random_bits, uniform_grid
from lpcd.ops.segments import expand, segment_sum
from lpcd.ops.spmm import spmm

# An end's neighbours are thinned to this many before each is compared with the other end.
_NEIGHBOURS = 128
# Columns of the sketch of the walk matrix: the first while nodes plus arcs stay below the limit, else the second.
_WIDE, _NARROW, _WIDE_LIMIT = 128, 32, 2**22
_WALK_STEPS = (2, 3, 4, 8, 16)


def pair_features(graph: GraphBatch, pairs: Tensor, detector: Detector, seed: int) -> tuple[Tensor, Tensor]:
    """Describe non-edges ``(2, P)`` of one graph.

    Returns:
        Float32 features ``(P, d)``, and the log of each pair's chance of being drawn as a proposal ``(P,)``.
    """
    pairs = pairs.where(graph.degree[pairs[0]] <= graph.degree[pairs[1]], pairs.flip(0))
    plain = graph.unweighted()
    triangles = Product(plain, graph.degree <= HUB_DEGREE).along_rows(graph.row, graph.col).float()
    two_steps, shared = _shared_neighbours(plain, pairs, triangles)
    (forward, from_a), (backward, from_b) = (_similar_neighbours(plain, *ends) for ends in (pairs, pairs.flip(0)))
    log_chance = chance_of_drawing(graph, pairs, two_steps, (forward + backward) / 2).log()

    columns = [log_chance, *shared, *from_a, *from_b, *_ends(plain, pairs, triangles)]
    for view in [plain] if graph.weight is None else [plain, graph]:
        columns += _communities(view, pairs, detector(view, seed).labels)
        columns += _long_walks(view, pairs, seed)
    if graph.weight is not None:
        columns += _strengths(graph, pairs, graph.weight.float())
    return torch.stack([column.float() for column in columns], dim=1), log_chance


def _log(values: Tensor, floor: float) -> Tensor:
    return (values + floor).log()


def _ends(graph: Graph, pairs: Tensor, triangles: Tensor) -> Iterator[Tensor]:
    """Each end's degree and clustering, and the means of such values around it."""
    degree = graph.degree.clamp(min=1).float()

    def around(values: Tensor) -> Tensor:
        return spmm(graph.rowptr, graph.col, None, values) / degree[:, None]

    clustering = segment_sum(triangles, graph.rowptr) / (degree * (degree - 1)).clamp(min=1)
    near = around(torch.stack([degree.log(), clustering, 1 / degree], dim=1))
    for values in (_log(graph.degree, 0.5), clustering, *near.T[:2], _log(near[:, 2], 1e-3), *around(near).T[:2]):
        yield from values[pairs]


def _shared_neighbours(graph: Graph, pairs: Tensor, triangles: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Paths a, z, b: counted, and weighed by z's degree and by the triangles on their edges. Also returns Σ 1/d(z)."""

    def terms(from_a: Tensor, from_b: Tensor) -> Tensor:
        degree, first, second = graph.degree[graph.col[from_a]].float(), triangles[from_a], triangles[from_b]
        closure, unshared = (first + 1) * (second + 1) / degree, degree - first.minimum(second)
        return torch.stack([degree**0, 1 / degree, degree**-2, closure / degree, 1 / unshared], dim=1)

    count, allocation, *others = sum_over_common(graph, pairs, terms).T
    low, high = graph.degree[pairs].clamp(min=1)
    shares = [count / low, count / high, count / (low + high - count)]
    return allocation, [_log(count, 0.3), _log(allocation, 3e-3), *(_log(sums, 1e-3) for sums in others), *shares]


def _similar_neighbours(graph: Graph, source: Tensor, target: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Paths source, u, v, target: how like the target each neighbour u is. Also returns Σ 1/(d(u) d(v))."""
    degree = graph.degree.clamp(min=1).float()
    ordinary = graph.degree <= HUB_DEGREE
    counting, allocating = Product(graph, ordinary), Product(graph, ordinary / degree)
    order = target.argsort(stable=True)
    source, target = source[order], target[order]
    taken, parts = graph.degree[source].clamp(max=_NEIGHBOURS), []
    for start, stop in blocks(taken, cells_at_once(graph.device) // 8):
        pair, step = expand(taken[start:stop])
        a, b, bounds = source[start:stop][pair], target[start:stop][pair], offsets(taken[start:stop])
        u = graph.col[graph.rowptr[a] + step * graph.degree[a] // taken[start:stop][pair]]
        shared, allocation = (product.along_rows(b, u).float() for product in (counting, allocating))
        own, other = degree[u], degree[b]
        jaccard, lift = shared / (own + other - shared), _log(shared * graph.num_nodes / (own * other), 0.15)
        terms = torch.stack([allocation / own, jaccard, jaccard**2, shared**2 / own, shared.sign(), lift], dim=1)
        closest = torch.segment_reduce(jaccard, "max", offsets=bounds, unsafe=True, initial=0)
        parts.append(torch.column_stack([segment_sum(terms, bounds) / taken[start:stop, None].clamp(min=1), closest]))
    means = torch.empty_like(joined := torch.cat(parts)).index_copy_(0, order, joined).T
    sums = means[:4] * torch.empty_like(source).index_copy_(0, order, graph.degree[source])
    return sums[0], [*map(_log, sums, (1e-4, 1e-2, 1e-3, 1e-2)), *means[4:]]


def _communities(graph: Graph, pairs: Tensor, labels: Tensor) -> Iterator[Tensor]:
    """The ends' communities: their sizes, how tied they are, and the share of each end's edges that goes to each."""
    size, own, arrival = graph.num_nodes, labels[pairs], labels[graph.col]
    degree, volume = graph.degree[pairs].clamp(min=1), torch.bincount(arrival, minlength=size)[own].float()
    yield own[0] == own[1]
    yield from _log(volume, 1)
    between = _occurrences(labels[graph.row] * size + arrival, own[0] * size + own[1])
    yield _log(between, 0.5) - _log(volume.prod(0) / max(len(graph.col), 1), 0.5)
    towards = _occurrences(graph.row * size + arrival, pairs * size + torch.stack([own, own.flip(0)])) / degree
    yield from towards.flatten(0, 1)


def _occurrences(values: Tensor, wanted: Tensor) -> Tensor:
    values, wanted = values.sort().values, wanted.contiguous()
    return torch.searchsorted(values, wanted, right=True) - torch.searchsorted(values, wanted)


def _long_walks(graph: Graph, pairs: Tensor, seed: int) -> Iterator[Tensor]:
    """Walks of 3 to 32 steps, from the rows of SᵏR for the normalised adjacency S and random signs R.

    The product of two such rows estimates an entry of S²ᵏ, in memory linear in the nodes.
    """
    weight = torch.ones_like(graph.col, dtype=torch.float32) if graph.weight is None else graph.weight.float()
    root = segment_sum(weight, graph.rowptr).sqrt()
    values, steady = weight / (root[graph.row] * root[graph.col]), root / root.norm().clamp(min=1e-9)
    current = _random_signs(graph, _WIDE if graph.num_nodes + len(graph.col) < _WIDE_LIMIT else _NARROW, seed)
    # Without the steady state, what is left of a long walk shows where it began.
    current -= torch.outer(steady, steady @ current)
    expected = steady[pairs].prod(0) + 1e-9
    for step in range(1, _WALK_STEPS[-1] + 1):
        previous, current = current, spmm(graph.rowptr, graph.col, values, current)
        if step > _WALK_STEPS[-2]:
            current.lerp_(previous, 0.25)
        if step in _WALK_STEPS:
            now, before = (rows.norm(dim=1)[pairs] + 1e-6 for rows in (current, previous))
            even, odd = _row_products(current, previous, pairs)
            yield from (torch.asinh(even / expected), torch.asinh(odd / expected), *now.log())
            yield torch.atanh(0.99 * (even / now.prod(0)).clamp(-1, 1))
            yield odd / (now * before.flip(0)).mean(0)


def _random_signs(graph: Graph, width: int, seed: int) -> Tensor:
    """Give each node a unit vector of signs: the product of two rows of a table, which spares a hash per entry."""
    table = (uniform_grid(derive(seed, "signs"), 1024, width, device=graph.device) < 0.5).float() * 2 - 1
    bits = random_bits(derive(seed, "rows"), torch.arange(graph.num_nodes, device=graph.device))
    return table.index_select(0, bits % 512).mul_((table / width**0.5).index_select(0, 512 + bits // 512 % 512))


def _row_products(current: Tensor, previous: Tensor, pairs: Tensor) -> Tensor:
    parts = []
    for a, b in pairs.split(cells_at_once(pairs.device) // 32 // current.shape[1], dim=1):
        first, second = current.index_select(0, a), current.index_select(0, b)
        odd = (previous.index_select(0, a) * second).addcmul_(first, previous.index_select(0, b))
        parts.append(torch.stack([(first * second).sum(1), odd.sum(1) / 2]))
    return torch.cat(parts, dim=1)


def _strengths(graph: Graph, pairs: Tensor, weight: Tensor) -> Iterator[Tensor]:
    """Each end's mean weight, and the paths a, z, b weighed by their two weights."""
    strength = segment_sum(weight, graph.rowptr)
    yield from _log(strength / graph.degree.clamp(min=1), 0.01)[pairs]

    def terms(from_a: Tensor, from_b: Tensor) -> Tensor:
        first, second, middle = weight[from_a], weight[from_b], strength[graph.col[from_a]]
        both = first * second
        return torch.stack([both / middle, (both / middle) ** 2, both, first.minimum(second), first, second], dim=1)

    yield from _log(sum_over_common(graph, pairs, terms).T, 0.01)


def with_tamed_weights(graph: GraphBatch) -> GraphBatch:
    """Replace each weight w by ln(1 + w/g) for their geometric mean g, which is free of their unit and heavy tail."""
    if graph.weight is None or len(graph.weight.unique()) < 2:
        return graph.unweighted()
    tamed = torch.nn.functional.softplus(graph.weight.log() - graph.weight.log().mean())
    # Rounding to float32 removes the last trace of the unit.
    return replace(graph, weight=tamed.clamp(min=1e-3).float().double())
