"""WLNM's encoding of node pairs, in tensor operations on any device.

Grow an enclosing subgraph ring by ring, order it by Palette-WL, keep the first K nodes, order those afresh, and
flatten the adjacency. Ties and samples go to the lower node index, so callers number the nodes at random.
"""

from functools import cache
from importlib.util import find_spec
from math import log

import torch
from torch import Tensor

from lpcd.core import Graph
from lpcd.links.wlnm.encoding_cpu import SUM_BITS, encode_range
from lpcd.ops.compiled import in_parallel
from lpcd.ops.pacing import cells_at_once
from lpcd.ops.segments import expand

_LOG_SCALE = 2**29
MAX_SUBGRAPH = 1024


def encode_pairs(graph: Graph, pairs: Tensor, size: int, max_ring: int) -> Tensor:
    """Encode pairs ``(2, P)`` of distinct nodes as ``(P, size * (size - 1) / 2)``.

    Args:
        size: K, the number of nodes kept.
        max_ring: A larger ring is cut to its lowest nodes.
    """
    if graph.device.type != "cpu":
        step = cells_at_once(graph.device) // (size * (size + max_ring))
        return torch.cat([encode_with_tensors(graph, some, size, max_ring) for some in pairs.split(step, dim=1)])
    codes = torch.zeros(pairs.shape[1], size * (size - 1) // 2, dtype=torch.float32, device=graph.device)
    tensors = (graph.rowptr, graph.col, pairs, prime_logs(graph.device), codes)
    arrays = [tensor.contiguous().numpy() for tensor in tensors]
    in_parallel(lambda start, stop: encode_range(*arrays, size, max_ring, start, stop), len(codes), grain=500)
    return codes


def encode_with_tensors(graph: Graph, pairs: Tensor, size: int, max_ring: int) -> Tensor:
    """``encode_pairs`` without the compiled kernel. Subgraphs of like size are ordered together as dense blocks."""
    nodes, hops = _grow(graph, pairs, size, max_ring)
    kept = torch.arange(size, device=graph.device).repeat(len(nodes), 1)
    counts, lower = (nodes >= 0).sum(1), size
    while lower < nodes.shape[1]:
        width = min(2 ** lower.bit_length(), nodes.shape[1])
        alike = ((counts > lower) & (counts <= width)).nonzero().squeeze(1)
        for rows in alike.split(max(1, cells_at_once(graph.device) // width**2)):
            kept[rows] = _palette_order(graph, nodes[rows, :width])[:, :size].sort(1).values
        lower = width
    nodes, hops = nodes.gather(1, kept), hops.gather(1, kept)

    order = _palette_order(graph, nodes)
    nodes, hops = nodes.gather(1, order), hops.gather(1, order)
    later, earlier = torch.tril_indices(size, size, -1, device=graph.device)
    # Padding comes last, and the ends first: the pair's own edge is entry 0.
    linked = graph.has_edges(torch.stack([nodes[:, earlier], nodes[:, later]])) & (nodes[:, later] >= 0)
    linked[:, 0] = False
    return (linked / (1 + torch.minimum(hops[:, earlier], hops[:, later]))).float()


@cache
def prime_logs(device: torch.device) -> Tensor:
    """ln P(c) for each colour c from 0, in fixed point: integer sums are exact, so equal hashes need no tolerance."""
    primes: list[int] = []
    candidate = 2
    while len(primes) < MAX_SUBGRAPH:
        if all(candidate % prime for prime in primes[:30]):
            primes.append(candidate)
        candidate += 1
    return torch.tensor([round(log(prime) * _LOG_SCALE) for prime in primes], device=device)


def _grow(graph: Graph, pairs: Tensor, size: int, max_ring: int) -> tuple[Tensor, Tensor]:
    """List each pair's ends and then its rings, padded with -1, and each node's hop, both ``(P, S)``."""
    count, device = pairs.shape[1], graph.device
    nodes = torch.full((count, size - 1 + max_ring), -1, device=device)
    nodes[:, :2] = pairs.T
    hops, filled = torch.zeros_like(nodes), torch.full((count,), 2, device=device)
    owner, ring = torch.arange(count, device=device).repeat_interleave(2), pairs.T.flatten()
    for hop in range(1, size - 1):
        growing = filled[owner] < size
        owner, ring = owner[growing], ring[growing]
        if not len(ring):
            break
        # The lowest nodes of the next ring are among the first few neighbours of each node in this one.
        source, place = expand(graph.degree[ring].clamp(max=max_ring + size))
        keys = (owner[source] * graph.num_nodes + graph.col[graph.rowptr[ring[source]] + place]).unique()
        owner, ring = keys // graph.num_nodes, keys % graph.num_nodes
        new = (nodes[owner, :size] != ring[:, None]).all(1)
        owner, ring = owner[new], ring[new]
        found = torch.bincount(owner, minlength=count)
        place = expand(found)[1]
        owner, ring, place = (part[place < max_ring] for part in (owner, ring, place))
        nodes[owner, filled[owner] + place], hops[owner, filled[owner] + place] = ring, hop
        filled += found.clamp(max=max_ring)
    return nodes, hops


def _induce(graph: Graph, nodes: Tensor) -> Tensor:
    """The adjacency among each row's nodes, without the edge between its first two, ``(P, S, S)``."""
    present = nodes >= 0
    adjacency = graph.has_edges(torch.stack(torch.broadcast_tensors(nodes[:, :, None], nodes[:, None])))
    adjacency &= present[:, :, None] & present[:, None]
    adjacency[:, :2, :2] = False
    return adjacency


def _palette_order(graph: Graph, nodes: Tensor) -> Tensor:
    # PyTorch's CUDA builds bring Triton on Linux only.
    if nodes.is_cuda and len(nodes) and find_spec("triton"):
        from lpcd.links.wlnm.ordering_cuda import MAX_WIDTH, order_with_triton

        if nodes.shape[1] <= MAX_WIDTH:
            return order_with_triton(graph, nodes, prime_logs(graph.device))
    return order_with_tensors(graph, nodes)


def order_with_tensors(graph: Graph, nodes: Tensor) -> Tensor:
    """Order each subgraph by its stable Palette-WL colours, then by position, with padding last, ``(P, S)``.

    The paper's hash is the colour plus a fraction that grows with Σ ln P(neighbour's colour), so it ranks as the
    pair (colour, sum) does.
    """
    adjacency, present, logs = _induce(graph, nodes), nodes >= 0, prime_logs(graph.device)
    colours = _dense_rank(_distances(adjacency, present).prod(1).masked_fill(~present, 2**40))
    while True:
        refined = _dense_rank((colours << SUM_BITS) + (adjacency * logs[colours][:, None]).sum(2))
        if torch.equal(refined, colours):
            return colours.argsort(dim=1, stable=True)
        colours = refined


def _distances(adjacency: Tensor, present: Tensor) -> Tensor:
    """Hops from each end within the subgraph, or twice its size where there is no path, ``(P, 2, S)``."""
    count, size = present.shape
    steps = adjacency.float()
    reached = frontier = torch.eye(2, size, dtype=torch.bool, device=adjacency.device).expand(count, 2, size)
    distances, hop = 2 * present.sum(1)[:, None, None] * ~reached, 0
    while (frontier := (frontier.float() @ steps > 0) & ~reached).any():
        hop += 1
        distances, reached = distances.masked_fill(frontier, hop), reached | frontier
    return distances


def _dense_rank(keys: Tensor) -> Tensor:
    ascending, order = keys.sort(dim=1)
    ranks = ascending.diff(dim=1, prepend=ascending[:, :1]).bool().cumsum(1)
    return torch.empty_like(ranks).scatter_(1, order, ranks)
