import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import KMeans

import lpcd
from lpcd.community import count
from lpcd.community.count import bethe_hessian_count
from lpcd.metrics import ari
from tests.helpers import batch_of, karate, planted

BOTH = pytest.mark.parametrize("method", ["spectral", "regularized_spectral"])


@pytest.mark.parametrize(("method", "regularization"), [("spectral", 0), ("regularized_spectral", 1)])
@pytest.mark.parametrize("size", [20, 150])
def test_agrees_with_the_dense_formula(method, regularization, size):
    graph, _ = planted(3, size, 9 / size, 1 / size)
    adjacency = nx.to_numpy_array(graph)
    scale = (adjacency.sum(1) + regularization * adjacency.sum(1).mean()) ** -0.5
    vectors = np.linalg.eigh(scale[:, None] * adjacency * scale)[1][:, -3:]
    expected = KMeans(3, n_init=10, random_state=0).fit_predict(vectors / np.linalg.norm(vectors, axis=1)[:, None])
    assert ari(expected, lpcd.detect(graph, method, 3).labels) == 1


@BOTH
@pytest.mark.parametrize("sizes", [(5, 5), (50, 5), (3, 8, 20, 400)])
def test_separate_cliques_are_the_communities(method, sizes):
    graph = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    assert ari(np.repeat(range(len(sizes)), sizes), lpcd.detect(graph, method, len(sizes)).labels) == 1


@BOTH
def test_a_sparse_component_beside_a_dense_one_keeps_a_community(method):
    graph = nx.disjoint_union(planted(2, 30, 0.9, 0.1)[0], karate())
    assert ari([0] * 60 + [1] * 34, lpcd.detect(graph, method, 2).labels) == 1


@BOTH
@pytest.mark.parametrize("size", [15, 200])
def test_stray_components_use_up_no_community_and_stay_whole(method, size):
    graph, truth = planted(2, size, 12 / size, 0.5 / size)
    labels = lpcd.detect(nx.disjoint_union_all([graph, *[nx.path_graph(2)] * 5]), method, 2).labels
    assert ari(truth, labels[: 2 * size]) == 1
    assert labels[2 * size :: 2].tolist() == labels[2 * size + 1 :: 2].tolist()


def test_the_count_is_that_of_the_bethe_hessians_negative_eigenvalues():
    graphs = [karate(), planted(5, 20, 0.5, 0.02)[0], planted(20, 25, 0.6, 0.004)[0], nx.gnp_random_graph(90, 0.1, 1)]
    expected = []
    for adjacency in map(nx.to_numpy_array, graphs):
        degree = adjacency.sum(1)
        r = np.sqrt((degree**2).sum() / degree.sum() - 1)
        expected.append(int((np.linalg.eigvalsh(np.diag(r**2 - 1 + degree) - r * adjacency) < 0).sum()))
    assert bethe_hessian_count(batch_of(*graphs), seed=0).tolist() == expected == [2, 5, 20, 1]
    assert [found.n_communities for found in lpcd.detect_many(graphs, "regularized_spectral")] == expected


def test_the_count_stops_at_its_limit_and_dense_components_reach_it_without_eigenvectors(monkeypatch):
    assert bethe_hessian_count(batch_of(planted(20, 25, 0.6, 0.004)[0]), seed=0, limit=17).tolist() == [17]
    cliques = batch_of(nx.disjoint_union_all([nx.complete_graph(5)] * 20 + [nx.path_graph(4)] * 30))
    assert bethe_hessian_count(cliques, seed=0, limit=21).tolist() == [20]
    monkeypatch.delattr(count, "top_eigenpairs")
    assert bethe_hessian_count(cliques, seed=0, limit=20).tolist() == [20]


@pytest.mark.parametrize(("method", "most"), [("spectral", "1,581"), ("pic", "2,500"), ("lpgse", "438")])
def test_a_count_that_would_take_hours_is_refused(method, most):
    with pytest.raises(lpcd.InputError, match=f"at most {most} communities among 40,000 nodes, and 3,000 .* joint"):
        lpcd.detect(nx.path_graph(40_000), method, 3000)


def test_an_estimate_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(count, "_MAX_EMBEDDING_CELLS", 400)
    with pytest.raises(
        lpcd.InputError, match="at most 4 communities among 100 nodes, and this graph seems to have more"
    ):
        lpcd.detect(planted(5, 20, 0.5, 0.02)[0], "spectral")


def test_a_matching_has_no_communities_however_its_eigenvalues_are_rounded():
    assert bethe_hessian_count(batch_of(nx.Graph((2 * at, 2 * at + 1) for at in range(20_000))), seed=0).tolist() == [1]
