from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
import torch

import lpcd
from lpcd.core.adapter import PerGraph
from lpcd.links.indices import a_index, d_index
from lpcd.metrics import nmi
from tests.helpers import ODD_GRAPHS, karate, planted

METHODS = ["cdlp", "cn_rewiring"]


def figure_1():
    """The paper's example, on nodes 1 to 7."""
    graph = nx.empty_graph(range(1, 8))
    graph.add_edges_from([(1, 2), (1, 3), (2, 4), (2, 5), (3, 4), (5, 6), (5, 7), (2, 7), (6, 7)])
    return graph, torch.tensor([0, 0, 0, 0, 0, 1, 1])


def edge_set(pairs):
    return set(map(tuple, pairs.T.tolist()))


def test_figure_1_indices():
    graph, labels = figure_1()
    graph = lpcd.as_graph(graph)
    inside = torch.tensor([(1, 4), (1, 5), (2, 3), (3, 5), (4, 5)]).T - 1
    assert a_index(graph, labels).at(inside).tolist() == pytest.approx([1, 2 / 5, 2 / 3, 0, 2 / 5])
    assert d_index(graph, torch.tensor([(5, 7), (5, 6), (2, 7)]).T - 1, labels).tolist() == [0.5, 1, 1]


def test_figure_1_removes_5_7_first_and_then_adds_1_4():
    graph, labels = figure_1()
    removed, added, _ = lpcd.detect(graph, "cdlp", detector=lambda _: labels).details.edits
    assert (removed.pairs + 1).T.tolist() == [[5, 7]]
    assert (added.pairs + 1).T.tolist() == [[1, 4]]


@pytest.mark.parametrize("method", METHODS)
def test_the_edits_lead_from_graph_to_graph(method):
    details = lpcd.detect(planted(4, 20, 0.4, 0.1)[0], method, p_add=0.2, p_remove=0.05).details
    before, first, second, third = (edge_set(graph.edges) for graph in (details.graph, *details.graphs))
    removed, added, removed_again = (edge_set(edit.pairs) for edit in details.edits)
    assert (first, second, third) == (before - removed, first | added, second - removed_again)
    assert len(before) - len(first) == round(0.05 * len(before))
    assert len(second) - len(first) == round(0.2 * len(first))
    assert len(second) - len(third) == round(0.05 * len(second))


@pytest.mark.parametrize("modularity_on", ["edited", "input"])
def test_lists_are_chosen_among_by_modularity(modularity_on):
    result = lpcd.detect(karate(), "cdlp", p_add=[0.05, 0.15], p_remove=[0.05, 0.1], modularity_on=modularity_on)
    candidates, chosen = result.details.candidates, result.details.chosen
    assert len({candidate[:3] for candidate in candidates}) == 12
    assert chosen.modularity == pytest.approx(max(candidate.modularity for candidate in candidates))
    judged = result.repaired().to_networkx() if modularity_on == "edited" else karate()
    groups = result.to_frame().groupby("community").node.agg(set)
    assert nx.community.modularity(judged, groups) == pytest.approx(chosen.modularity)
    alone = lpcd.detect(karate(), "cdlp", p_add=chosen.p_add, p_remove=chosen.p_remove, modularity_on=modularity_on)
    assert torch.equal(alone.labels, result.labels)


def test_cdlp_improves_on_fast_greedy():
    graphs, truths = zip(*(planted(4, 32, 9 / 31, 7 / 96, seed) for seed in range(12)), strict=True)

    def quality(method):
        found = lpcd.detect_many(graphs, method)
        return np.mean([nmi(truth, result.labels) for truth, result in zip(truths, found, strict=True)])

    assert quality("cdlp") > quality("fast_greedy") + 0.02


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_a_batch_gives_what_single_calls_give(method, share):
    graphs = [karate(), *ODD_GRAPHS.values()]
    with torch.device("meta"):
        results = lpcd.detect_many(graphs, method, seed=3, p_add=share, p_remove=share)
    for graph, together in zip(graphs, results, strict=True):
        alone = lpcd.detect(graph, method, seed=3, p_add=share, p_remove=share)
        assert torch.equal(together.labels, alone.labels)
        assert together.repaired().to_frame().equals(alone.repaired().to_frame())
        assert not any(graph.has_edge(a, b) for a, b, _ in together.missing_edges().itertuples(index=False))
        assert all(graph.has_edge(a, b) for a, b, _ in together.spurious_edges().itertuples(index=False))


def test_the_count_reaches_a_detector_that_takes_one():
    @dataclass(frozen=True, kw_only=True)
    class Stripes(PerGraph):
        n_communities: int | None = None

        def communities(self, graph, seed):
            return np.arange(graph.num_nodes) % self.n_communities

    assert lpcd.detect(karate(), "cdlp", 5, detector=Stripes()).n_communities == 5
    assert lpcd.detect(karate(), "cdlp", detector=Stripes(n_communities=6)).n_communities == 6
    assert "ignored" in lpcd.detect(karate(), "cdlp", 5).notes[-1]


@pytest.mark.parametrize("value", [-0.1, 1.5, [], [0.1, 2], "many"])
def test_bad_shares_are_refused(value):
    with pytest.raises(lpcd.InputError, match="p_add"):
        lpcd.detect(karate(), "cdlp", p_add=value)
