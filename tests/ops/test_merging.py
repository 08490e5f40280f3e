import networkx as nx
import numpy as np
import pytest

from lpcd.ops.merging import Groups
from tests.helpers import batch_of, planted


def groups_of(*graphs):
    batch = batch_of(*graphs)
    totals = np.column_stack([np.ones(batch.num_nodes), batch.degree, np.zeros(batch.num_nodes)])
    arrays = batch.rowptr.numpy(), batch.col.int().numpy(), np.ones(len(batch.col), np.float32)
    return Groups(*arrays, totals, batch.member.numpy())


def test_contraction_is_the_dense_product():
    graph = nx.gnm_random_graph(30, 90, seed=0)
    labels = np.arange(30, dtype=np.int32) % 5
    groups = groups_of(graph).contracted(labels)
    found = np.diag(groups.totals[:, 2])
    found[np.repeat(np.arange(5), np.diff(groups.rowptr)), groups.col] = groups.weight
    indicator = np.eye(5)[labels]
    np.testing.assert_array_equal(found, indicator.T @ nx.to_numpy_array(graph) @ indicator)
    np.testing.assert_array_equal(groups.totals[:, :2], np.column_stack([[6] * 5, found.sum(1)]))


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_moves_reach_the_modularity_of_the_planted_groups(resolution):
    graph, truth = planted(4, 12, 0.8, 0.03)
    labels = groups_of(graph).moved(resolution, np.random.default_rng(0).permutation(48))

    def modularity(labels):
        groups = [np.flatnonzero(np.equal(labels, label)) for label in set(labels)]
        return nx.community.modularity(graph, groups, resolution=resolution)

    assert modularity(labels) >= modularity(truth) - 1e-9


def test_a_region_is_divided_as_it_would_be_alone():
    graph = planted(3, 10, 0.5, 0.1)[0]
    beside = groups_of(graph, nx.complete_graph(60)).moved(1, np.arange(90))
    np.testing.assert_array_equal(beside[:30], groups_of(graph).moved(1, np.arange(30)))
