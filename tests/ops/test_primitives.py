import networkx as nx
import pytest
import torch
from scipy.stats import chisquare, kstest

from lpcd.ops.components import canonical_labels, compact_labels, connected_components, split_by_component
from lpcd.ops.random import uniform_grid
from lpcd.ops.sampling import sample_edges, sample_non_edges
from lpcd.ops.segments import best_per_group, group_sum
from lpcd.ops.spmm import symmetric_spmm
from tests.helpers import batch_of, dense, karate

CPU = torch.device("cpu")


def test_draws_are_uniform_independent_and_extend():
    draws = uniform_grid(3, 4, 5000, device=CPU)
    assert kstest(draws.flatten(), "uniform").pvalue > 0.01
    both = torch.cat([draws, uniform_grid(4, 4, 5000, device=CPU)])
    assert (both.corrcoef() - torch.eye(8)).abs().max() < 0.05
    assert torch.equal(uniform_grid(3, 2, 7, device=CPU), draws[:2, :7])


def test_segments_on_paper():
    groups, scores = torch.tensor([2, 0, 2, 0, 2]), torch.tensor([1.0, 5, 3, 5, 2])
    assert group_sum(scores, groups, 4).tolist() == [10, 0, 6, 0]
    assert best_per_group(scores, groups, 2).tolist() == [1, 3, 2, 4]
    assert best_per_group(scores, groups, torch.tensor([1, 0, 1]), ties=-torch.arange(5)).tolist() == [3, 2]


@pytest.mark.parametrize("seed", range(5))
def test_components_agree_with_networkx(seed):
    graph = nx.gnm_random_graph(200, 60 + 30 * seed, seed=seed)
    expected = {node: at for at, part in enumerate(sorted(nx.connected_components(graph), key=min)) for node in part}
    assert connected_components(batch_of(graph)).tolist() == [expected[node] for node in graph]


def test_labels_are_renumbered_within_members():
    batch, labels = batch_of(nx.path_graph(3), nx.Graph([(0, 1), (2, 3)])), torch.tensor([7, 2, 7, 4, 9, 9, 9])
    assert compact_labels(batch, labels).tolist() == [1, 0, 1, 0, 1, 1, 1]
    assert canonical_labels(batch, labels).tolist() == [0, 1, 0, 0, 1, 1, 1]
    assert split_by_component(batch, labels).tolist() == [0, 1, 0, 0, 1, 2, 2]


def test_the_sparse_product_and_its_gradient_agree_with_the_dense_ones():
    graph = batch_of(nx.karate_club_graph())
    x = uniform_grid(0, 34, 3, device=CPU).requires_grad_()
    ours, theirs = symmetric_spmm(graph.rowptr, graph.col, graph.weight, x), dense(graph) @ x
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (ours, theirs)))


@pytest.mark.parametrize(("sample", "are_edges"), [(sample_edges, True), (sample_non_edges, False)])
def test_samples_are_distinct_and_ignore_the_rest_of_the_batch(sample, are_edges):
    batch = batch_of(nx.complete_graph(5), nx.cycle_graph(6), karate())
    pairs = sample(batch, 40, 0)
    assert batch.member[pairs[0]].bincount().tolist() == ([10, 6, 40] if are_edges else [0, 9, 40])
    assert (batch.has_edges(pairs) == are_edges).all()
    assert (pairs[0] < pairs[1]).all()
    assert pairs.unique(dim=1).shape == pairs.shape
    assert torch.equal(pairs[:, -40:] - 11, sample(batch[2], 40, 0))


def test_non_edges_are_drawn_uniformly():
    batch = batch_of(nx.star_graph(5))
    drawn = torch.cat([sample_non_edges(batch, 3, seed) for seed in range(200)], dim=1)
    counts = drawn.unique(dim=1, return_counts=True)[1]
    assert len(counts) == 10
    assert chisquare(counts).pvalue > 0.01
