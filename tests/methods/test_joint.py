import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.sparse import coo_array

import lpcd
from lpcd.core import InputError
from lpcd.data.generators import LFR
from lpcd.methods.joint import Joint, covariates, detector, search, starts
from lpcd.metrics import ami, ari, auc
from lpcd.ops import merging, sweep
from tests.helpers import ODD_GRAPHS, batch_of, karate, planted


def detect(graph, count=None, **options):
    return lpcd.detect(graph, "joint", count, device="cpu", **options)


def with_strays(graph):
    return nx.disjoint_union_all([graph, *[nx.complete_graph(size) for size in (2, 3, 4, 2, 3)]])


def damaged(graph, missing, spurious, seed=0):
    """The damaged graph, the edges that it lost and those that it gained."""
    rng, edges, absent = np.random.default_rng(seed), list(graph.edges), list(nx.non_edges(graph))
    lost = [edges[at] for at in rng.permutation(len(edges))[: round(missing * len(edges))]]
    gained = [absent[at] for at in rng.permutation(len(absent))[: round(spurious * len(edges))]]
    result = graph.copy()
    result.remove_edges_from(lost)
    result.add_edges_from(gained)
    return result, set(map(frozenset, lost)), set(map(frozenset, gained))


def among(frame, pairs):
    return np.array([frozenset(pair) in pairs for pair in zip(frame.source, frame.target, strict=True)])


def test_karate_splits_into_its_two_factions():
    clubs = [club == "Officer" for _, club in nx.karate_club_graph().nodes(data="club")]
    result = detect(karate())
    assert result.n_communities == 2
    assert ari(clubs, result.labels) > 0.75
    assert result.details.has_structure
    assert not result.notes


def test_it_has_no_resolution_limit():
    assert ari(np.arange(1500) // 5, detect(nx.ring_of_cliques(300, 5)).labels) == 1


def test_it_beats_leiden_on_faint_communities_and_knows_which_nodes_are_doubtful():
    network = LFR(mixing=0.7, nodes=1000)(0)
    result = detect(network.graph)
    assert ami(network.labels, result.labels) > ami(network.labels, lpcd.detect(network.graph, "leiden").labels) + 0.05

    graph, truth = planted(4, 250, 0.028, 0.004)
    result, truth = detect(graph), torch.tensor(truth)
    meant = torch.stack([truth[result.labels == label].mode().values for label in result.labels.unique()])
    right = meant[result.labels] == truth
    assert auc(right, result.confidence) > 0.8
    assert abs(result.confidence.mean() - right.float().mean()) < 0.06


def test_eigenvectors_rescue_two_large_faint_communities():
    graph, truth = planted(2, 500, 0.145, 0.105)
    assert not detect(graph, starts=1, spectral=False).details.has_structure
    assert ami(truth, detect(graph, starts=1).labels) > 0.4


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnm_random_graph(1000, 5000, seed=1),
        nx.gnm_random_graph(600, 900, seed=2),
        nx.gnm_random_graph(80, 300, seed=3),
        nx.barabasi_albert_graph(500, 3, seed=4),
        nx.complete_graph(20),
    ],
)
@pytest.mark.parametrize("count", [None, 3])
def test_a_graph_with_no_structure_gets_a_note_and_no_confidence(graph, count):
    result = detect(graph, count)
    assert not result.details.has_structure
    assert any("no community structure" in note for note in result.notes)
    assert result.confidence.max() <= 0.25
    if count is None and len(graph) > 200:
        assert len(result.labels[list(max(nx.connected_components(graph), key=len))].unique()) == 1


@pytest.mark.parametrize("resolution", [0.1, 1, 2])
def test_with_no_count_no_community_spans_two_components(resolution):
    graph = with_strays(nx.disjoint_union(planted(seed=1)[0], planted(seed=2)[0]))
    labels = detect(graph, resolution=resolution).labels
    used = [set(labels[list(nodes)].tolist()) for nodes in nx.connected_components(graph)]
    assert not any(first & second for first, second in itertools.combinations(used, 2))


def test_each_of_many_components_is_judged_by_itself():
    parts = [nx.complete_graph(6), nx.barbell_graph(7, 0), nx.path_graph(5)] * 100
    result = detect(nx.disjoint_union_all(parts))
    assert result.n_communities == 400
    assert result.confidence[:20].min() > 0.9
    assert result.confidence[20:25].max() == 0


@pytest.mark.parametrize("count", [1, 2, 3, 5, 12])
def test_a_count_is_met_and_stray_components_do_not_use_it_up(count):
    graph, truth = planted(3, 60, 0.3, 0.02)
    result = detect(with_strays(graph), count)
    assert result.n_communities == len(result.labels[:180].unique()) == count
    assert result.details.has_structure
    assert result.confidence[180:].max() == 0
    assert count != 3 or ari(truth, result.labels[:180]) == 1


@pytest.mark.parametrize("name", ODD_GRAPHS)
def test_any_count_up_to_the_number_of_nodes_is_met(name):
    size = sum(degree > 0 for _, degree in ODD_GRAPHS[name].degree)
    for count in {2, max(size // 2, 1), size}:
        assert detect(ODD_GRAPHS[name], count).n_communities == count


def test_resolution_scales_the_number_of_communities():
    graph = planted(8, 15, 0.7, 0.03)[0]
    assert [detect(graph, resolution=value).n_communities for value in (0.5, 0.99, 1, 1.01, 2)] == [4, 7, 8, 9, 16]
    with pytest.raises(InputError, match="Give only one"):
        detect(graph, 3, resolution=2)


@pytest.mark.parametrize("options", [{}, {"count": 9}, {"resolution": 0.5}])
def test_the_likeliest_communities_are_ordered_probabilities(options):
    result = detect(with_strays(planted(5, 30, 0.25, 0.04)[0]), **options)
    assert torch.equal(result.likeliest[:, 0], result.labels)
    assert torch.equal(result.probabilities[:, 0], result.confidence)
    assert (result.probabilities.diff(dim=1) <= 0).all()
    assert (result.probabilities.sum(1) <= 1 + 1e-6).all()
    assert (result.probabilities[:, 1] > 0.1).any()


@pytest.mark.parametrize("graph", [nx.complete_graph(60), nx.gnm_random_graph(120, 1500, seed=0)])
def test_weights_alone_reveal_communities_at_any_scale(graph):
    graph, rng = graph.copy(), np.random.default_rng(0)
    # Some nodes are heavy all round, which must not pass for a community.
    level = rng.lognormal(0, 0.3, len(graph))
    weights = {(u, v): level[u] * level[v] * rng.lognormal(u % 3 == v % 3, 0.3) for u, v in graph.edges}
    assert not detect(graph).details.has_structure
    results = []
    for scale in (1, 1e-200, 3.7e12):
        nx.set_edge_attributes(graph, {edge: scale * weight for edge, weight in weights.items()}, "weight")
        results.append(detect(graph))
        assert torch.equal(results[-1].probabilities, results[0].probabilities)
    assert ari(np.arange(len(graph)) % 3, results[0].labels) > 0.95
    assert results[0].details.weight_effect > 1


def test_weights_that_tell_nothing_do_no_harm():
    graph, truth = planted(4, 25, 0.4, 0.04)
    nx.set_edge_attributes(
        graph, dict(zip(graph.edges, np.random.default_rng(0).pareto(0.5, 999), strict=False)), "weight"
    )
    assert ari(truth, detect(graph).labels) == 1


def test_the_rankings_find_lost_and_invented_edges():
    graph, lost, gained = damaged(planted(6, 20, 0.7, 0.005)[0], 0.2, 0.1)
    result = detect(graph, missing_rate=0.2)
    assert among(result.missing_edges(50), lost).mean() > 0.3
    suspects = result.spurious_edges(graph.number_of_edges())
    assert auc(among(suspects, gained), suspects.score) > 0.9
    assert sum(result.details.sources) == pytest.approx(1)


def test_the_missing_rate_scales_the_missing_edges_and_leaves_the_communities():
    graph = planted(30, 20, 0.4, 0.002)[0]
    none, few, many = (detect(graph, missing_rate=rate) for rate in (0, 0.1, 0.5))
    assert torch.equal(few.labels, many.labels)
    assert (few.missing_edges().score < many.missing_edges().score).all()
    assert none.repaired().num_edges <= graph.number_of_edges()
    assert many.repaired().num_edges == 2 * none.repaired().num_edges


def test_a_nodes_only_edge_is_not_suspect():
    graph = with_strays(nx.les_miserables_graph())
    suspects = detect(graph).spurious_edges(20)
    assert min(graph.degree[node] for node in [*suspects.source, *suspects.target]) > 1


@pytest.mark.parametrize("options", [{}, {"n_communities": 3}, {"resolution": 2}])
@pytest.mark.parametrize("edges_at_once", [1000, 10**7])
def test_a_member_of_a_batch_gets_what_it_would_alone(options, edges_at_once, monkeypatch):
    monkeypatch.setattr(detector, "_EDGES_AT_ONCE", edges_at_once)
    graphs = [with_strays(karate()), nx.gnm_random_graph(40, 120, seed=1), planted(4, 20, 0.3, 0.06)[0]]
    for graph, result in zip(graphs, lpcd.detect_many(graphs, "joint", device="cpu", **options), strict=True):
        alone = lpcd.detect(graph, "joint", device="cpu", **options)
        assert torch.equal(result.labels, alone.labels)
        torch.testing.assert_close(result.confidence, alone.confidence, atol=1e-3, rtol=0)


@pytest.mark.parametrize("count", [None, 2])
def test_as_an_inner_detector_it_copes_with_isolated_nodes(count):
    graph, truth = planted(2, 12)
    graphs = batch_of(nx.disjoint_union(nx.empty_graph(3), graph), nx.empty_graph(4))
    found = Joint(n_communities=count)(graphs, 0)
    assert ari(truth, found.labels[3:27]) == 1
    assert found.probabilities.isfinite().all()


def test_the_tensor_path_finds_the_same_communities(monkeypatch):
    graph = planted(3, 20, 0.4, 0.06)[0]
    monkeypatch.setattr(merging.groups, "_LARGE", 200)
    expected = detect(graph, starts=2)
    monkeypatch.setattr(sweep, "compiled", sweep.tensors)
    monkeypatch.setattr(merging.groups, "_twin", lambda col: merging.tensors)
    with torch.device("meta"):
        found = detect(graph, starts=2)
    assert torch.equal(found.labels, expected.labels)
    torch.testing.assert_close(found.confidence, expected.confidence, atol=1e-2, rtol=0)


@pytest.mark.cuda
@pytest.mark.parametrize("options", [{}, {"n_communities": 3}, {"resolution": 2}])
def test_on_cuda_a_weighted_graph_finds_its_starts_there_and_repeats(options, monkeypatch):
    monkeypatch.setattr(merging.groups, "_LARGE", 100)
    graph, truth = planted(3, 40, 0.4, 0.03)
    nx.set_edge_attributes(graph, {(u, v): 1 + (u * v) % 7 for u, v in graph.edges}, "weight")
    first, again = (lpcd.detect(with_strays(graph), device="cuda", starts=2, rounds=2, **options) for _ in range(2))
    assert len(set(zip(truth, first.labels.tolist(), strict=False))) == 3 * options.get("resolution", 1)
    assert torch.equal(first.probabilities, again.probabilities)
    assert len(first.missing_edges(5)) == len(first.spurious_edges(5)) == 5
    assert first.repaired().device.type == "cpu"


@pytest.mark.parametrize("seed", [0, 1])
def test_a_large_sparse_graph_with_few_communities_ends_with_no_husk(seed):
    rng, size = np.random.default_rng(seed), 22_000
    source, target = rng.integers(size, size=(2, 5 * size))
    target = np.where(rng.random(len(source)) < 0.7, target - target % 2 + source % 2, target)
    result = detect(coo_array((np.ones(len(source)), (source, target)), shape=(size, size)))
    assert result.n_communities == 2
    assert ari(np.arange(size) % 2, result.labels) > 0.9


def test_a_large_tree_has_no_structure_and_needs_no_eigenvectors(monkeypatch):
    monkeypatch.delattr(search, "bethe_hessian_count")
    assert not detect(nx.barabasi_albert_graph(2000, 1, seed=0)).details.has_structure


def test_the_edges_priors_are_the_same_in_blocks(monkeypatch):
    graph = nx.les_miserables_graph()
    expected = detect(graph, starts=2)
    monkeypatch.setattr(covariates, "cells_at_once", lambda device: 20)
    assert torch.equal(detect(graph, starts=2).probabilities, expected.probabilities)


def test_long_strides_past_small_cliques_still_reach_the_better_blocks(monkeypatch):
    graph, truth = planted(4, 160, 0.3, 0.01)
    graph.add_edges_from(nx.caveman_graph(64, 10).edges)
    monkeypatch.setattr(starts, "_COSTLY_ARCS", 0)
    monkeypatch.setattr(starts, "_HOPELESS", 0)
    assert ari(truth, detect(graph, starts=1).labels) == 1


def test_a_short_list_of_suspects_is_the_head_of_the_full_one():
    result = lpcd.detect(nx.powerlaw_cluster_graph(300, 4, 0.6, seed=0))
    everything = result.spurious_edges(result.graph.num_edges)
    for top in (1, 7, 40):
        assert result.spurious_edges(top).equals(everything.head(top))
