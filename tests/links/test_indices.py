import networkx as nx
import pytest
import torch

import lpcd
from lpcd.links.indices import a_index, d_index
from tests.helpers import batch_of, dense

NETWORKX = {
    "common_neighbors": lambda graph, pairs: [(a, b, len(nx.common_neighbors(graph, a, b))) for a, b in pairs],
    "jaccard": nx.jaccard_coefficient,
    "adamic_adar": nx.adamic_adar_index,
    "resource_allocation": nx.resource_allocation_index,
}


@pytest.mark.parametrize("name", NETWORKX)
@pytest.mark.parametrize("edges", [30, 150, 600])
def test_scores_and_rankings_match_networkx(name, edges):
    graph = nx.gnm_random_graph(50, edges, seed=edges)
    pairs = [sorted(pair) for pair in nx.non_edges(graph)]
    expected = {(a, b): score for a, b, score in NETWORKX[name](graph, pairs)}
    assert lpcd.score_links(graph, torch.tensor(pairs).T, name).tolist() == pytest.approx(list(expected.values()))
    best = lpcd.predict_links(graph, top=12, method=name)
    assert best.score.tolist() == pytest.approx(sorted(expected.values(), reverse=True)[:12])
    assert best.score.tolist() == pytest.approx([expected[pair] for pair in zip(best.source, best.target, strict=True)])


@pytest.mark.parametrize("seed", range(3))
def test_a_and_d_match_dense_formulas(seed):
    graph = batch_of(nx.gnm_random_graph(40, 200, seed=seed))
    labels = torch.arange(40) % 3
    adjacency, same = dense(graph), labels[:, None] == labels
    with_row = (adjacency * same) @ adjacency
    a = 2 * with_row * same / (graph.degree[:, None] + graph.degree)
    d = (with_row.maximum(with_row.T) / (adjacency @ adjacency)).nan_to_num(0)
    pairs = torch.triu_indices(40, 40, 1)
    assert torch.allclose(a_index(graph, labels).at(pairs), a[*pairs])
    assert torch.allclose(d_index(graph, pairs, labels), d[*pairs])
