from math import ceil, log

import networkx as nx
import pytest
import torch
from sympy import prime

import lpcd
from lpcd.links.wlnm import WLNM
from lpcd.links.wlnm.encoding import encode_pairs, encode_with_tensors
from lpcd.metrics import auc
from lpcd.ops.sampling import sample_edges, sample_non_edges
from tests.helpers import batch_of, karate

BOTH = pytest.mark.parametrize("encode", [encode_pairs, encode_with_tensors])
PRIMES = [prime(at) for at in range(1, 80)]


def code(encode, edges, size):
    graph = nx.empty_graph(1 + max(map(max, edges)))
    graph.add_edges_from(edges)
    return encode(lpcd.as_graph(graph), torch.tensor([[0], [1]]), size, 100)[0].tolist()


@BOTH
def test_a_common_neighbour_comes_first_and_the_pairs_own_edge_is_erased(encode):
    # d_x·d_y is 1 for node 3 and 3 for node 2. Node 0's neighbours sum higher than 1's, so the order is 1, 0, 3, 2.
    assert code(encode, [(0, 1), (0, 2), (0, 3), (1, 3)], 4) == [0, 1, 1, 0, 1, 0]


@BOTH
def test_outer_rings_weigh_less_and_a_small_subgraph_is_padded(encode):
    # The path 0-2-3-4 beside a lone node 1 is ordered 1, 0, 2, 3, 4, with hops 0, 0, 1, 2, 3.
    expected = [0, 0, 1, 0, 0, 1 / 2, 0, 0, 0, 1 / 3, 0, 0, 0, 0, 0]
    assert code(encode, [(0, 2), (2, 3), (3, 4)], 6) == pytest.approx(expected)


@BOTH
def test_a_large_ring_is_ordered_before_it_is_cut(encode):
    # Of the ring 2 to 6, the common neighbour 6 and its neighbour 5 stay. The order is then 1, 0, 6, 5.
    edges = [(0, 2), (0, 3), (1, 4), (0, 5), (0, 6), (1, 6), (5, 6)]
    assert code(encode, edges, 4) == [0, 1, 1, 0, 1, 1 / 2]


def by_the_book(graph, x, y, size, max_ring):
    """The published steps, one pair at a time, with NetworkX and the floating-point hash."""

    def ranks(values):
        levels = sorted(set(values.values()))
        return {node: levels.index(value) + 1 for node, value in values.items()}

    def ordered(nodes):
        sub = graph.subgraph(nodes).copy()
        sub.remove_edges_from([(x, y)])
        to_x, to_y = (nx.shortest_path_length(sub, end) for end in (x, y))
        colours, last = ranks({v: to_x.get(v, 2 * len(sub)) * to_y.get(v, 2 * len(sub)) for v in nodes}), None
        while colours != last:
            logs, last = {v: log(PRIMES[colours[v] - 1]) for v in nodes}, colours
            total = ceil(sum(logs.values()))
            colours = ranks({v: round(last[v] + sum(sorted(logs[u] for u in sub[v])) / total, 11) for v in nodes})
        return sub, sorted(nodes, key=colours.get)

    hop, ring = {x: 0, y: 0}, [x, y]
    while ring and len(hop) < size:
        depth, ring = hop[ring[0]] + 1, sorted({u for v in ring for u in graph[v]} - set(hop))[:max_ring]
        hop |= dict.fromkeys(ring, depth)
    kept = ordered(list(hop))[1][:size]
    sub, order = ordered([v for v in hop if v in kept])
    entries = [sub.has_edge(u, v) / (1 + min(hop[u], hop[v])) for at, v in enumerate(order) for u in order[:at]]
    return entries + [0] * (size * (size - 1) // 2 - len(entries))


@BOTH
@pytest.mark.parametrize(
    ("graph", "size", "max_ring"),
    [
        (karate(), 10, 100),
        (nx.gnm_random_graph(60, 55, seed=0), 10, 100),
        (nx.barabasi_albert_graph(80, 4, seed=1), 6, 9),
        (nx.grid_2d_graph(6, 6), 10, 3),
        (nx.wheel_graph(700), 5, 8),
    ],
)
def test_encodings_agree_with_the_published_steps(encode, graph, size, max_ring):
    graph = nx.convert_node_labels_to_integers(graph)
    batch = batch_of(graph)
    pairs = torch.cat([sample_edges(batch, 25, 0), sample_non_edges(batch, 25, 0)], dim=1)
    expected = torch.tensor([by_the_book(graph, x, y, size, max_ring) for x, y in pairs.T.tolist()])
    torch.testing.assert_close(encode(batch, pairs, size, max_ring), expected)


def test_it_learns_a_grid_where_common_neighbours_mislead():
    whole = batch_of(nx.grid_2d_graph(16, 16))
    hidden = sample_edges(whole, 48, seed=0)
    pairs, seen = torch.cat([hidden, sample_non_edges(whole, 48, 1)], dim=1), whole.remove_edges(hidden)
    assert auc(torch.arange(96) < 48, lpcd.score_links(seen, pairs, "wlnm", epochs=20)) > 0.9
    assert auc(torch.arange(96) < 48, lpcd.score_links(seen, pairs, "common_neighbors")) <= 0.5


def test_a_batch_agrees_with_single_calls():
    # One, two and four steps an epoch, so the members' schedules differ.
    batch = batch_of(karate(), nx.cycle_graph(12), nx.path_graph(3), nx.gnm_random_graph(50, 160, seed=0))
    pairs, scorer = sample_non_edges(batch, 30, seed=5), WLNM(epochs=8)
    alone = [scorer(graph, batch.local[pairs[:, batch.member[pairs[0]] == at]], 3) for at, graph in enumerate(batch)]
    torch.testing.assert_close(scorer(batch, pairs, 3), torch.cat(alone), atol=1e-4, rtol=0)


@pytest.mark.cuda
def test_cuda_encodes_as_the_cpu_does():
    batch = batch_of(nx.barabasi_albert_graph(500, 5, seed=0))
    pairs = sample_non_edges(batch, 2000, 0)
    torch.testing.assert_close(
        encode_pairs(batch.to("cuda"), pairs.cuda(), 10, 50).cpu(), encode_pairs(batch, pairs, 10, 50)
    )
