import networkx as nx
import pytest
import torch

import lpcd
from tests.helpers import batch_of, dense


def weighted(seed):
    graph = nx.gnm_random_graph(15, 30, seed=seed)
    nx.set_edge_attributes(graph, {edge: 1.5 + sum(edge) for edge in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize("seed", range(3))
def test_edits_agree_with_the_dense_matrix(seed):
    graph = lpcd.as_graph(weighted(seed))
    matrix, generator = dense(graph), torch.Generator().manual_seed(seed)
    pairs = torch.randint(15, (2, 40), generator=generator)
    listed = torch.zeros(15, 15, dtype=torch.bool).index_put_(tuple(pairs), torch.tensor(True))
    listed = (listed | listed.T).fill_diagonal_(False)
    order = torch.randperm(15, generator=generator)[:9]

    assert torch.equal(graph.has_edges(pairs), matrix[*pairs] > 0)
    assert torch.equal(dense(graph.add_edges(pairs)).bool(), listed | (matrix > 0))
    assert torch.equal(dense(graph.remove_edges(pairs)), matrix * ~listed)
    for nodes in (order, order.sort().values):
        assert torch.equal(dense(graph.subgraph(nodes)), matrix[nodes][:, nodes])
        assert list(graph.subgraph(nodes).nodes) == nodes.tolist()


def test_exports_keep_ids_and_weights():
    original = nx.relabel_nodes(weighted(0), lambda node: f"n{node}")
    graph = lpcd.as_graph(original)
    assert nx.utils.graphs_equal(graph.to_networkx(), original)
    assert nx.utils.edges_equal(
        nx.from_pandas_edgelist(graph.to_frame(), edge_attr=True).edges(data=True), original.edges(data=True)
    )
    assert graph.to_igraph().strength(weights="weight") == [total for _, total in original.degree(weight="weight")]


def test_canonical_order_sorts_text_as_it_sorts_numbers():
    for ids in ([10, 2, 33, 1], ["10", "2", "33", "1"]):
        assert lpcd.as_graph(nx.path_graph(ids)).canonical_order.tolist() == [3, 1, 0, 2]


def test_canonical_order_copes_with_mixed_ids():
    ids = [1, "1", (0, 1), -2.5, "b"]
    first, second = (lpcd.as_graph(nx.path_graph(listed)) for listed in (ids, ids[::-1]))
    assert list(first.nodes[first.canonical_order.numpy()]) == list(second.nodes[second.canonical_order.numpy()])


def test_a_batch_gives_its_members_back():
    graphs = [nx.path_graph("abc"), weighted(1), nx.empty_graph(2)]
    batch = batch_of(*graphs)
    padded = batch.to_dense(batch.arc_weight)
    assert batch.edge_counts.tolist() == [2, 30, 0]
    for member, original, matrix in zip(batch, graphs, padded, strict=True):
        expected = torch.from_numpy(nx.to_numpy_array(original))
        assert list(member.nodes) == list(original)
        assert torch.equal(dense(member), expected)
        assert torch.equal(matrix[: len(original), : len(original)], expected)


def test_padding_round_trips():
    batch = batch_of(nx.path_graph(2), nx.path_graph(3))
    assert batch.pad(torch.arange(5), fill=-1).tolist() == [[0, 1, -1], [2, 3, 4]]
    assert batch.unpad(batch.pad(torch.arange(5))).tolist() == [0, 1, 2, 3, 4]
