import networkx as nx
import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import connected_components

import lpcd
from lpcd.core import ScoredPairs
from lpcd.methods.edgeboost.consensus import consensus
from lpcd.methods.edgeboost.method import completed
from lpcd.metrics import ari
from tests.helpers import batch_of, planted


def dense_consensus(votes):
    """The authors' rule, on the N × N matrix of co-occurrences."""
    (size, rounds), together = votes.shape, (votes[:, None] == votes).sum(2)

    def groups(threshold):
        count, labels = connected_components(together >= threshold)
        return [np.flatnonzero(labels == label) for label in range(count)]

    def score(parts):
        means = [together[np.ix_(c, c)][np.triu_indices(len(c), 1)].mean() if len(c) > 1 else 0 for c in parts]
        return sum(len(c) / size * mean / rounds for c, mean in zip(parts, means, strict=True))

    parts = max((parts for parts in map(groups, range(2, rounds)) if len(parts) > 1), key=score)
    cores = [c for c in parts if len(c) >= 3]
    labels = np.array([together[:, c].mean(1) for c in cores]).argmax(0)
    for label, core in enumerate(cores):
        labels[core] = label
    return labels


@pytest.mark.parametrize("seed", range(8))
def test_the_consensus_agrees_with_the_dense_rule(seed):
    rng = np.random.default_rng(seed)
    doubt = rng.random((40, 1)) ** 3
    votes = np.where(rng.random((40, 12)) < doubt, rng.integers(4, size=(40, 12)), np.arange(40)[:, None] // 10)
    assert ari(dense_consensus(votes), consensus(votes)) == 1


def test_the_consensus_on_paper():
    votes = np.array([[0, 0, 0]] * 3 + [[1, 1, 1]] * 3 + [[0, 1, 1]])
    assert consensus(votes, agreeing=3).tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert consensus(votes, agreeing=1).tolist() == [0] * 7
    assert consensus(np.zeros((4, 3), int)).tolist() == [0] * 4


def test_pairs_are_drawn_in_proportion_to_their_scores():
    graph = batch_of(nx.path_graph(4))
    candidates = ScoredPairs(torch.tensor([[0, 1], [2, 3]]), torch.tensor([3.0, 1]))
    added = torch.stack([completed(graph, candidates, seed).has_edges(candidates.pairs) for seed in range(400)])
    assert (added.sum(1) == 1).all()
    assert added[:, 0].float().mean() == pytest.approx(0.75, abs=0.06)


def test_any_scorer_combines_with_any_detector():
    graph, truth = planted()
    found = lpcd.detect(graph, "edgeboost", 3, scorer="adamic_adar", detector="spectral", rounds=5)
    assert ari(truth, found.labels) == 1
