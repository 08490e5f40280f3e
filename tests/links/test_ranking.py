import networkx as nx
import pytest
import torch

import lpcd
from lpcd.links.candidates import candidate_pairs
from lpcd.links.evidence import PartitionEvidence
from lpcd.links.indices import ResourceAllocation
from lpcd.links.ranking import best_non_edges
from tests.helpers import ODD_GRAPHS, batch_of, karate


def degree_product(graphs, pairs, seed):
    return graphs.degree[pairs].prod(0).float()


def test_candidates_are_all_non_edges_of_small_members_and_near_ones_of_large():
    pairs = candidate_pairs(batch_of(nx.path_graph(4), nx.path_graph(5)), per_node=2, all_pairs_below=5)
    assert pairs.T.tolist() == [[0, 2], [0, 3], [1, 3], [4, 6], [5, 7], [6, 8]]


@pytest.mark.parametrize("scorer", [degree_product, ResourceAllocation()])
def test_a_member_is_ranked_as_it_would_be_alone(scorer):
    batch = batch_of(karate(), *ODD_GRAPHS.values(), nx.gnm_random_graph(80, 200, seed=0))
    top = torch.arange(len(batch)) + 3
    with torch.device("meta"):
        together = best_non_edges(batch, scorer, top, 1, all_pairs_below=50)
    alone = [best_non_edges(graph, scorer, 3 + at, 1, all_pairs_below=50) for at, graph in enumerate(batch)]
    assert torch.equal(batch.local[together.pairs], torch.cat([found.pairs for found in alone], dim=1))
    assert not batch.has_edges(together.pairs).any()


def test_a_users_scorer_is_called_once_and_sees_distant_pairs_of_a_small_graph():
    calls = []

    def distance(graph, pairs):
        calls.append(pairs)
        return pairs[1] - pairs[0]

    assert lpcd.predict_links(nx.path_graph(20), top=1, method=distance).to_numpy().tolist() == [[0, 19, 19]]
    assert len(calls) == 1


def test_partition_evidence_finds_the_gap_and_the_bridge():
    graph = nx.barbell_graph(5, 0)
    graph.remove_edge(0, 1)
    evidence = PartitionEvidence(lpcd.as_graph(graph), torch.arange(10) // 5)
    assert evidence.missing(10).pairs.T.tolist() == [[0, 1]]
    assert evidence.spurious(1).pairs.T.tolist() == [[4, 5]]


@pytest.mark.parametrize("method", ["jaccard", "stacked"])
def test_a_ranking_too_long_for_memory_is_refused(method):
    with pytest.raises(lpcd.InputError, match="Lower top"):
        lpcd.predict_links(nx.star_graph(20_000), top=10**9, method=method)
