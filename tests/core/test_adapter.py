import networkx as nx
import pytest
import torch

import lpcd
from lpcd.core import Partition

TWO_TRIANGLES = nx.Graph(["ab", "bc", "ac", "cx", "xy", "yz", "xz"])


@pytest.mark.parametrize(
    "method",
    [
        lambda graph: [node in "xyz" for node in graph.nodes],
        lambda graph: ["left"] * 3 + ["right"] * 3,
        lambda graph: {node: node < "d" for node in graph.nodes},
        lambda graph, seed: nx.community.louvain_communities(graph.to_networkx(), seed=seed),
        lambda graphs, seed: Partition(labels=graphs.local // 3),
    ],
)
def test_a_function_may_answer_in_any_usual_form(method):
    assert lpcd.detect(TWO_TRIANGLES, method).labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_function_gets_the_arguments_that_it_names():
    calls = []

    def method(graph, seed, n_communities=5, scale=1):
        calls.append((seed, n_communities, scale))
        return torch.zeros(graph.num_nodes)

    lpcd.detect(TWO_TRIANGLES, method, n_communities=2, seed=7, scale=3)
    lpcd.detect(TWO_TRIANGLES, method)
    assert calls == [(7, 2, 3), (0, 5, 1)]
    with pytest.raises(lpcd.InputError, match="Did you mean 'scale'"):
        lpcd.detect(TWO_TRIANGLES, method, scales=3)


@pytest.mark.parametrize("answer", [None, [0, 1], [{"a", "b"}], [0, 0, 0, 1, 1, float("nan")], [[0, 1, 2], [3]]])
def test_an_incomplete_answer_is_refused(answer):
    with pytest.raises(lpcd.InputError, match="each of the 6 nodes"):
        lpcd.detect(TWO_TRIANGLES, lambda graph: answer)


def test_a_function_can_score_links():
    scores = lpcd.score_links(TWO_TRIANGLES, [[0, 2], [4, 3]], lambda graph, pairs: graph.degree[pairs].prod(0))
    assert scores.tolist() == [4, 9]
    with pytest.raises(lpcd.InputError, match="one number for each"):
        lpcd.score_links(TWO_TRIANGLES, [[0, 2], [4, 3]], lambda graph, pairs: [1])


def test_a_scorer_may_have_an_option_named_like_the_count():
    def scorer(graph, pairs, n_communities):
        return [n_communities]

    assert lpcd.score_links(TWO_TRIANGLES, [[0], [4]], scorer, n_communities=3).tolist() == [3]
