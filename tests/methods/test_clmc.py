import networkx as nx
import numpy as np
import pytest

import lpcd
from lpcd.methods.clmc import CLMC
from tests.helpers import batch_of, karate, planted


def plain_admm(adjacency, count, steps):
    matrix, dual = adjacency.copy(), np.zeros_like(adjacency)
    for step in range(steps):
        if step % 10 == 0:
            lowest = np.linalg.eigh(np.diag(matrix.sum(1)) - matrix)[1][:, :count]
            separation = ((lowest[:, None] - lowest) ** 2).sum(2)
        left, singular, right = np.linalg.svd(matrix + dual)
        low_rank = left * np.maximum(singular - 1, 0) @ right
        target = low_rank - dual - separation / 2
        matrix = np.where(adjacency > 0, target + 1, target / 1.3)
        np.fill_diagonal(matrix, target.diagonal())
        matrix = matrix.clip(0, 1)
        dual += matrix - low_rank
    return matrix


def test_the_batched_solver_agrees_with_a_plain_one():
    graphs = [karate(), planted(2, 10, 0.6, 0.1)[0]]
    for graph, found in zip(graphs, CLMC(steps=25).complete(batch_of(*graphs), 2), strict=True):
        expected = plain_admm(nx.to_numpy_array(graph), 2, 25)
        np.testing.assert_allclose(found[: len(graph), : len(graph)], expected, atol=1e-8)


def test_it_finds_the_hole_in_a_clique_and_the_bridge_between_two():
    graph = nx.barbell_graph(8, 0)
    graph.remove_edge(1, 2)
    result = lpcd.detect(graph, "clmc", 2)
    assert result.missing_edges(1).loc[0, ["source", "target"]].tolist() == [1, 2]
    assert result.spurious_edges(1).loc[0, ["source", "target"]].tolist() == [7, 8]


def test_a_large_graph_is_refused_at_once():
    with pytest.raises(lpcd.InputError, match=r"at most 3,000 nodes.*joint"):
        lpcd.detect(nx.path_graph(3001), "clmc")
