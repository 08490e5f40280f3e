import random

import networkx as nx
import numpy as np
import partition_igraph  # noqa: F401  (adds Graph.community_ecg)
import pytest
import torch
from sklearn.cluster import SpectralClustering

import lpcd
from lpcd.community.node2vec import Node2Vec
from lpcd.community.pic import PIC
from lpcd.metrics import ami, ari
from tests.helpers import batch_of, karate, planted


def test_fast_greedy_agrees_with_networkx():
    expected = lpcd.detect(karate(), lambda graph: nx.community.greedy_modularity_communities(graph.to_networkx()))
    assert torch.equal(lpcd.detect(karate(), "fast_greedy").labels, expected.labels)


def test_fast_greedy_refuses_the_ties_that_would_take_it_hours(monkeypatch):
    monkeypatch.setattr("lpcd.community.classic._MOST_TWINS", 50)
    for graph in (nx.star_graph(60), nx.disjoint_union_all([nx.complete_bipartite_graph(2, 45)] * 2)):
        with pytest.raises(lpcd.InputError, match=r"same neighbours.* up to (60|45)\. Use joint"):
            lpcd.detect(graph, "fast_greedy")
    weighted = nx.Graph((0, leaf, {"weight": leaf}) for leaf in range(1, 61))
    assert lpcd.detect(weighted, "fast_greedy").n_communities == 1


def test_leiden_reaches_karates_known_best_modularity():
    labels = lpcd.detect(karate(), "leiden", iterations=10).labels.numpy()
    groups = [np.flatnonzero(labels == label) for label in set(labels)]
    assert nx.community.modularity(karate(), groups) == pytest.approx(0.4198, abs=1e-4)


def test_spectral_sklearn_is_scikit_learns():
    expected = SpectralClustering(2, affinity="precomputed", random_state=0).fit_predict(nx.to_numpy_array(karate()))
    assert ari(expected, lpcd.detect(karate(), "spectral_sklearn", 2).labels) == 1


def test_ecg_agrees_with_its_authors_package():
    ours, theirs = [], []
    for seed in range(6):
        graph, truth = planted(10, 20, 0.35, 0.035, seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002  (the package draws from the global generator)
        theirs.append(ami(truth, lpcd.as_graph(graph).to_igraph().community_ecg(final="leiden").membership))
        ours.append(ami(truth, lpcd.detect(graph, "ecg", seed=seed).labels))
    assert 0.6 < np.mean(theirs) < 0.98
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.03)


def test_pic_agrees_with_the_dense_iteration():
    graphs = [nx.karate_club_graph(), planted()[0]]
    for graph, found in zip(graphs, PIC().embedding(batch_of(*graphs)).split([34, 36]), strict=True):
        adjacency = nx.to_numpy_array(graph)
        vector, steps = adjacency.sum(1) / adjacency.sum(), [np.inf, -np.inf]
        while abs(steps[-1] - steps[-2]) > 1e-5 / len(graph):
            moved = adjacency @ vector / adjacency.sum(1)
            steps.append(np.abs(moved / moved.sum() - vector).sum())
            vector = moved / moved.sum()
        np.testing.assert_allclose(found, vector, rtol=1e-10)


@pytest.mark.parametrize(("p", "q", "attempts"), [(1, 1, 64), (0.5, 4, 64), (0.5, 4, 1), (1e9, 1, 2)])
def test_node2vec_steps_follow_the_papers_probabilities(p, q, attempts, monkeypatch):
    monkeypatch.setattr("lpcd.community.node2vec._ATTEMPTS", attempts)
    graph = nx.Graph([(0, 1), (0, 2), (1, 2, {"weight": 2}), (1, 3, {"weight": 3})])
    walks = Node2Vec(p=p, q=q, walks_per_node=400, walk_length=40).walks(lpcd.as_graph(graph), seed=0).long()
    after = walks[:, 2:][(walks[:, :-2] == 0) & (walks[:, 1:-1] == 1)]
    expected = torch.tensor([1 / p, 0, 2, 3 / q])
    torch.testing.assert_close(after.bincount() / len(after), expected / expected.sum(), atol=0.02, rtol=0)
