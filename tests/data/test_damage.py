import networkx as nx
import numpy as np
import pytest

import lpcd
from lpcd.data import damage, datasets
from lpcd.data.network import UNKNOWN, Network
from tests.helpers import ODD_GRAPHS

KARATE = datasets.load("karate")


def network_of(graph):
    return Network(lpcd.as_graph(graph), np.arange(len(graph)) % 2)


def edits(network, observed):
    true, seen = ({*map(tuple, graph.edges.T.tolist())} for graph in (network.graph, observed))
    return true - seen, seen - true


@pytest.mark.parametrize(
    ("kind", "lost", "invented"),
    [
        ("missing", 31, 0),
        ("by_degree", 31, 0),
        ("between", 4, 0),
        ("crawl", 31, 0),
        ("spurious", 0, 31),
        ("triangles", 0, 31),
        ("mixed", 31, 16),
    ],
)
def test_each_kind_makes_the_stated_edits_and_repeats(kind, lost, invented):
    harm = damage.DAMAGES[kind](rate=0.4)
    first, again, other = (edits(KARATE, harm(KARATE, seed)) for seed in (0, 0, 1))
    assert (len(first[0]), len(first[1])) == (lost, invented)
    assert first == again != other
    assert harm(KARATE, 0).num_nodes == 34


def test_a_higher_rate_loses_the_same_edges_and_more():
    low, high = (edits(KARATE, damage.Missing(rate=rate)(KARATE, 0))[0] for rate in (0.1, 0.3))
    assert low < high


@pytest.mark.parametrize("exponent", [-1, 0, 1])
def test_loss_by_degree_follows_the_stated_chances(exponent):
    network = network_of(nx.Graph([(0, 1), (0, 2), (0, 3), (3, 4)]))
    harm = damage.MissingByDegree(rate=0.25, exponent=exponent)
    first = [harm.order(network, np.random.default_rng(seed))[0] for seed in range(3000)]
    chances = np.array([3.0, 3, 6, 2]) ** exponent
    assert np.bincount(first) / 3000 == pytest.approx(chances / chances.sum(), abs=0.03)


def test_loss_between_communities_spares_the_inside_and_needs_labels():
    lost, _ = edits(KARATE, damage.MissingBetween(rate=1)(KARATE, 0))
    assert lost == {*map(tuple, KARATE.edges[:, KARATE.between].T.tolist())}
    with pytest.raises(lpcd.InputError, match="true labels"):
        damage.MissingBetween()(Network(KARATE.graph, np.full(34, UNKNOWN)), 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_crawl_sees_one_connected_region_at_a_time(seed):
    rings = network_of(nx.disjoint_union(nx.cycle_graph(10), nx.cycle_graph(10)))
    seen = damage.Crawl(rate=0.25)(rings, seed).to_networkx()
    assert sorted(seen.subgraph(part).size() for part in nx.connected_components(seen) if len(part) > 1) == [5, 10]


def test_invented_triangles_have_a_common_neighbour():
    graph = nx.cycle_graph(50)
    _, invented = edits(network_of(graph), damage.SpuriousTriangles(rate=1)(network_of(graph), 0))
    assert len(invented) == 50
    assert all(nx.common_neighbors(graph, *pair) for pair in invented)


def test_a_mixture_never_invents_an_edge_that_it_lost():
    network = network_of(nx.complete_multipartite_graph(3, 3))
    harm = damage.Mixture(rate=1 / 3, parts={"missing": 1, "crawl": 1, "spurious": 1, "triangles": 1})
    assert [len(part) for part in edits(network, harm(network, 0))] == [6, 6]
    with pytest.raises(lpcd.InputError, match="Did you mean 'missing'"):
        damage.Mixture(parts={"mising": 1})


def test_kept_edges_keep_their_weights():
    graph = nx.karate_club_graph()
    seen = damage.Mixture(rate=0.3)(network_of(graph), 0).to_networkx()
    assert all(graph[a][b]["weight"] == weight for a, b, weight in seen.edges(data="weight") if graph.has_edge(a, b))
    assert {weight for *_, weight in seen.edges(data="weight")} <= set(range(1, 8))


@pytest.mark.parametrize(("kind", "graph"), [("spurious", "clique"), ("triangles", "matching")])
def test_too_few_non_edges_is_refused(kind, graph):
    with pytest.raises(lpcd.InputError, match="too few"):
        damage.DAMAGES[kind](rate=0.5)(network_of(ODD_GRAPHS[graph]), 0)


@pytest.mark.parametrize("graph", ODD_GRAPHS.values(), ids=ODD_GRAPHS)
def test_odd_graphs_lose_edges_and_list_their_non_edges(graph):
    network = network_of(graph)
    for kind in ("missing", "by_degree", "crawl"):
        assert len(edits(network, damage.DAMAGES[kind](rate=0.4)(network, 0))[0]) == round(0.4 * graph.size())
    assert {*map(tuple, damage.non_edges(network.graph, 1000, 0).T.tolist())} == {
        tuple(sorted(pair)) for pair in nx.non_edges(graph)
    }
