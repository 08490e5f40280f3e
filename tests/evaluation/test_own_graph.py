"""The checks that a user runs on their own graph."""

import networkx as nx
import numpy as np
import pytest
import torch

import lpcd
from lpcd.api.context import with_context
from lpcd.evaluation.agreement import compare_methods
from lpcd.evaluation.holdout import check_links
from tests.helpers import karate, planted


def test_in_cliques_every_pair_with_a_common_neighbour_is_a_hidden_edge():
    check = check_links(nx.caveman_graph(5, 9), top=100, method="common_neighbors", auc=True)
    assert (check.rounds, check.hidden, check.top, check.precision, check.auc) == (5, 18, 18, 1, 1)
    assert check.chance == 18 / (45 * 44 // 2 - 162)


def test_a_scorer_sees_no_hidden_edge_and_does_no_better_than_chance_without_skill():
    sizes = []

    def guess(graph, pairs, seed):
        sizes.append(graph.num_edges)
        return torch.rand(pairs.shape[1], generator=torch.Generator().manual_seed(seed))

    check = check_links(nx.gnm_random_graph(60, 600, seed=0), method=guess, hidden=0.25, auc=True)
    assert set(sizes) == {450}
    assert check.precision == pytest.approx(check.chance, abs=0.05)
    assert check.auc == pytest.approx(0.5, abs=0.06)


def test_the_order_of_the_nodes_changes_no_figure():
    backwards = nx.Graph(reversed(list(karate().edges)))
    assert check_links(backwards, method="jaccard") == check_links(karate(), method="jaccard")
    one, other = (compare_methods(graph, ["louvain"], copies=2) for graph in (backwards, karate()))
    assert one.summary.equals(other.summary)
    assert one.communities.sort_values("node", ignore_index=True).equals(other.communities)


def test_a_comparison_tells_a_good_method_from_a_blind_one():
    def by_parity(graph):
        return np.arange(graph.num_nodes) % 2

    def refuses(graph):
        raise lpcd.InputError("too large")

    graph, labels = planted()
    labels[0] = -1
    found = compare_methods(graph, ["leiden", "louvain", by_parity, refuses], labels, copies=2)
    assert list(found.summary.index) == ["leiden", "louvain", "by_parity"]
    assert list(found.summary.loc["leiden", ["communities", "stability", "ami"]]) == pytest.approx([3, 1, 1])
    assert found.summary.modularity["leiden"] == pytest.approx(nx.community.modularity(graph, graph.graph["partition"]))
    assert found.summary.ami["by_parity"] < 0.05
    assert found.agreement.loc["leiden", "louvain"] == pytest.approx(1)
    assert found.agreement.loc["by_parity", "leiden"] < 0.05


@pytest.mark.parametrize("options", [{"labels": [0, 1]}, {"methods": ["leiden", "leiden"]}, {"hidden": 1}])
def test_a_comparison_refuses_bad_input(options):
    with pytest.raises(lpcd.InputError):
        compare_methods(karate(), **{"methods": ["leiden"]} | options)


def test_a_pairs_context_agrees_with_networkx():
    graph = karate()
    result = lpcd.detect(graph, "leiden")
    for pair in with_context(lpcd.predict_links(graph, 50, "jaccard"), result).itertuples():
        shared = set(nx.common_neighbors(graph, pair.source, pair.target))
        assert pair.shared_neighbors == len(shared)
        assert set(map(int, pair.shared_examples.split(" | "))) <= shared
        assert pair.target_community == result.labels[pair.target]
