import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

import lpcd
from tests.helpers import dense

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")

# A repeat within one direction, a lighter opposite edge, a loop, and node 4 with no edge.
ROWS = [(0, 1, 1.0), (0, 1, 2.0), (1, 0, 2.5), (1, 2, 4.0), (3, 3, 1.0)]
SOURCE, TARGET, WEIGHT = map(list, zip(*ROWS, strict=True))
EXPECTED = torch.zeros(5, 5, dtype=torch.float64)
EXPECTED[[0, 1, 1, 2], [1, 0, 2, 1]] = torch.tensor([3.0, 3, 4, 4]).double()


def as_networkx():
    graph = nx.empty_graph(5, nx.MultiDiGraph)
    graph.add_weighted_edges_from(ROWS)
    return graph


def as_torch():
    return torch.sparse_coo_tensor([SOURCE, TARGET], WEIGHT, (5, 5))


def as_sparse_tensor():
    torch_sparse = pytest.importorskip("torch_sparse", reason="the extra `sparse` is not installed")
    row, col, value = map(torch.tensor, (SOURCE, TARGET, WEIGHT))
    return torch_sparse.SparseTensor(row=row, col=col, value=value, sparse_sizes=(5, 5))


FORMS = {
    "networkx": as_networkx,
    "igraph": lambda: igraph.Graph(5, [row[:2] for row in ROWS], directed=True, edge_attrs={"weight": WEIGHT}),
    "pyg": lambda: Data(edge_index=torch.tensor([SOURCE, TARGET]), edge_weight=torch.tensor(WEIGHT), num_nodes=5),
    "pyg adj_t": lambda: Data(adj_t=as_torch(), num_nodes=5),
    "scipy coo": lambda: sp.coo_matrix((WEIGHT, (SOURCE, TARGET)), shape=(5, 5)),
    "scipy csr": lambda: sp.csr_array((WEIGHT, (SOURCE, TARGET)), shape=(5, 5)),
    "scipy lil": lambda: sp.csr_array((WEIGHT, (SOURCE, TARGET)), shape=(5, 5)).tolil(),
    "torch coo": as_torch,
    "torch csr": lambda: as_torch().to_sparse_csr(),
    "SparseTensor": as_sparse_tensor,
    "DataFrame": lambda: pd.DataFrame([*ROWS, (4, 4, 1.0)], columns=["Source", "Target", "Weight"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    graph = lpcd.as_graph(FORMS[form]())
    assert torch.equal(dense(graph), EXPECTED)
    assert list(graph.nodes) == [0, 1, 2, 3, 4]
    assert any("self-loop" in note for note in graph.notes)
    assert any("direction" in note for note in graph.notes)


def test_unweighted_repeats_count_once_and_are_reported(caplog):
    graph = lpcd.as_graph(pd.DataFrame([("b", "a"), ("b", "a"), ("a", "c")]))
    assert (list(graph.nodes), graph.num_edges, graph.weight) == (["b", "a", "c"], 2, None)
    assert graph.notes == ("Merged 1 repeated edge.",)
    assert "Merged 1 repeated edge." in caplog.text


def test_a_symmetric_matrix_needs_no_note_and_is_left_alone():
    matrix = sp.csr_array(([1, 0, 1, 0], [2, 1, 0, 0], [0, 2, 3, 4]), shape=(3, 3))
    matrix.data[[2, 3]] = 0, 1
    graph = lpcd.as_graph(matrix)
    assert (graph.edges.tolist(), graph.notes) == ([[0], [2]], ())
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 0, 1], [2, 1, 0, 0])


def test_the_order_of_repeated_weights_does_not_show():
    rows = [("a", "b", weight) for weight in (0.1, 0.2, 0.3)]
    first, second = (lpcd.as_graph(pd.DataFrame(r, columns=["u", "v", "weight"])) for r in (rows, rows[::-1]))
    assert torch.equal(first.weight, second.weight)


def test_ids_come_back_exactly():
    ids = [2**53 + 1, 0.5, (1, 2), "007"]
    assert list(lpcd.as_graph(nx.path_graph(ids)).nodes) == ids
    assert list(lpcd.as_graph(nx.grid_2d_graph(1, 2)).nodes) == [(0, 0), (0, 1)]
    assert list(lpcd.as_graph(pd.DataFrame({"a": [2**53 + 1], "b": [0.5]})).nodes) == ids[:2]
    assert list(lpcd.as_graph(igraph.Graph.TupleList([("x", "y")])).nodes) == ["x", "y"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "b", {"weight": -1})]), "from a to b has weight -1"),
        (nx.Graph([("a", "b", {"weight": np.inf})]), "has weight inf"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), "has weight heavy"),
        (sp.csr_array([[0, np.nan], [0, 0]]), "has weight nan"),
        (sp.csr_array((2, 3)), "must be square"),
        (torch.eye(2), "to_sparse"),
        (Data(edge_index=torch.tensor([[0], [5]]), num_nodes=2), "from 0 to num_nodes"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "Row 1 has an empty end"),
        (pd.DataFrame({"time": [1], "i": [2], "j": [3]}), "Name them 'source' and 'target'"),
        (42, "as a graph"),
    ],
)
def test_bad_graphs_are_refused_with_the_cause(graph, message):
    with pytest.raises(lpcd.InputError, match=message):
        lpcd.as_graph(graph)
