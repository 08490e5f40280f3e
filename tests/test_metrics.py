from math import log, sqrt

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_mutual_info_score

from lpcd import metrics
from tests.helpers import batch_of


@pytest.mark.parametrize("resolution", [1, 2.5])
def test_modularity_agrees_with_networkx(resolution):
    graphs = [nx.karate_club_graph(), nx.gnm_random_graph(20, 40, seed=0)]
    labels = torch.cat([torch.arange(34) // 9, torch.arange(20) % 2, torch.zeros(2).long()])
    groups = [[range(at, min(at + 9, 34)) for at in range(0, 34, 9)], [range(0, 20, 2), range(1, 20, 2)]]
    expected = [nx.community.modularity(*case, resolution=resolution) for case in zip(graphs, groups, strict=True)]
    found = metrics.modularity(batch_of(*graphs, nx.empty_graph(2)), labels, resolution)
    assert found.tolist() == pytest.approx([*expected, 0])


def test_one_wrong_node_in_karate_gives_the_papers_headline():
    truth, found = [0] * 17 + [1] * 17, [0] * 16 + [1] * 18
    assert (metrics.nmi(truth, found), metrics.ari(truth, found)) == pytest.approx((0.8372, 0.8823), abs=1e-4)


def test_scores_on_paper():
    assert metrics.nmi([0, 0, 1, 1], [0, 1, 2, 3], "geometric") == pytest.approx(log(2) / sqrt(log(2) * log(4)))
    assert metrics.ami([0, 0, 1, 1], [0, 1, 2, 3]) == pytest.approx(0, abs=1e-9)
    assert metrics.nmi([0, 0], [1, 1]) == 1
    assert metrics.auc([1, 1, 0, 0], [3, 1, 1, 0]) == 3.5 / 4


def random_labellings(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 60)
    truth = rng.integers(rng.integers(1, size + 1), size=size)
    found = np.where(rng.random(size) < 0.6, truth, rng.integers(5, size=size))
    return [np.unique(labels, return_inverse=True)[1] for labels in (truth, found)]


def test_ami_agrees_with_scikit_learn():
    for case in [*map(random_labellings, range(40)), ([0, 0], [1, 1]), ([0, 0], [0, 1]), ([0, 1, 2], [2, 1, 0])]:
        assert metrics.ami(*case) == pytest.approx(adjusted_mutual_info_score(*case), abs=1e-10)


def test_the_sparse_matching_is_as_good_as_the_dense_one(monkeypatch):
    def agreeing(labels, reference):
        partners = metrics.best_partners(labels, reference)
        assert len(set(partners[partners >= 0])) == (partners >= 0).sum()
        return (partners[labels] == reference).sum()

    expected = [agreeing(*random_labellings(seed)) for seed in range(40)]
    monkeypatch.setattr(metrics, "_DENSE_CELLS", 0)
    assert [agreeing(*random_labellings(seed)) for seed in range(40)] == expected
