import networkx as nx
import numpy as np
import pytest
import torch

from lpcd.ops.merging import WEIGHT_UNIT, Groups, compiled, groups, tensors
from lpcd.ops.random import random_bits
from tests.helpers import ODD_GRAPHS, batch_of, planted
from tests.test_host_waits import Waits


def groups_of(*graphs, weighted=False):
    batch = batch_of(*graphs)
    weight = 1 + weighted * WEIGHT_UNIT * (random_bits(0, batch.row + batch.col, batch.row * batch.col) % 999)
    totals = np.column_stack([np.ones(batch.num_nodes), np.bincount(batch.row, weight, batch.num_nodes)])
    return Groups(batch.rowptr, batch.col.int(), weight.float(), np.pad(totals, [(0, 0), (0, 1)]), batch.member.numpy())


def moved(start, resolution=1):
    return start.moved(np.full(start.region.max() + 1, resolution), np.random.default_rng(0))


@pytest.fixture(params=["in turn", "compiled phases", "tensor phases"])
def any_way(request, monkeypatch):
    if request.param != "in turn":
        monkeypatch.setattr(groups, "_LARGE", 0)
    if request.param == "tensor phases":
        monkeypatch.setattr(groups, "_twin", lambda col: tensors)


def test_contraction_is_the_dense_product(any_way):
    graph = nx.disjoint_union(nx.gnm_random_graph(30, 90, seed=0), nx.empty_graph(2))
    labels = np.concatenate([np.arange(30) % 5, [5, 6]]).astype(np.int32)
    joined = groups_of(graph).contracted(labels)
    found = np.diag(joined.totals[:, 2])
    found[np.repeat(np.arange(7), joined.rowptr.diff()), joined.col] = joined.weight
    indicator = np.eye(7)[labels]
    np.testing.assert_array_equal(found, indicator.T @ nx.to_numpy_array(graph) @ indicator)
    np.testing.assert_array_equal(joined.totals[:, :2], np.column_stack([indicator.sum(0), found.sum(1)]))


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_moves_reach_the_modularity_of_the_planted_groups(resolution, any_way):
    graph, truth = planted(4, 12, 0.8, 0.03)

    def modularity(labels):
        members = [np.flatnonzero(np.equal(labels, label)) for label in set(labels)]
        return nx.community.modularity(graph, members, resolution=resolution)

    assert modularity(moved(groups_of(graph), resolution)) >= modularity(truth) - 1e-9


def test_each_region_is_divided_by_its_own_volume_and_resolution(any_way):
    graph, truth = planted(3, 10, 0.9, 0.03)
    labels = groups_of(graph, nx.complete_graph(60)).moved(np.array([1, 2]), np.random.default_rng(0))
    assert len(set(labels[:30])) == len(set(zip(labels[:30], truth, strict=True))) == 3
    assert len(set(labels[30:])) == 60


@pytest.mark.parametrize("weighted", [False, True])
def test_the_tensor_moves_their_twin_and_any_threads_agree_exactly(weighted, monkeypatch):
    start = groups_of(planted(8, 25, 0.3, 0.03)[0], nx.wheel_graph(90), *ODD_GRAPHS.values(), weighted=weighted)
    monkeypatch.setattr(groups, "_LARGE", 0)
    expected = moved(start)
    joined = start.contracted(expected)

    monkeypatch.setattr(compiled, "_ARCS_PER_TASK", 3)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    np.testing.assert_array_equal(moved(start), expected)
    assert all(map(np.array_equal, start.contracted(expected), joined))

    monkeypatch.setattr(groups, "_twin", lambda col: tensors)
    with torch.device("meta"):
        np.testing.assert_array_equal(moved(start), expected)


def test_the_host_waits_once_a_pass_however_many_phases(monkeypatch):
    start = groups_of(planted(8, 25, 0.3, 0.03)[0])
    monkeypatch.setattr(groups, "_LARGE", 0)
    monkeypatch.setattr(groups, "_PASSES", 2)
    monkeypatch.setattr(groups, "_twin", lambda col: tensors)
    with Waits() as seen:
        moved(start)
    assert seen.count == 2


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(monkeypatch):
    monkeypatch.setattr(groups, "_LARGE", 0)
    start = groups_of(planted(8, 25, 0.3, 0.03)[0], weighted=True)
    on_card = Groups(*(arcs.cuda() for arcs in start[:3]), *start[3:])
    np.testing.assert_array_equal(moved(on_card), labels := moved(start))
    np.testing.assert_array_equal(on_card.contracted(labels).totals, start.contracted(labels).totals)
