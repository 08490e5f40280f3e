import networkx as nx
import pytest
import torch

from lpcd.ops.eigen import top_eigenpairs
from tests.helpers import batch_of, dense, karate

GRAPHS = {
    "small": karate(),
    "large": nx.planted_partition_graph(4, 120, 0.1, 0.01, seed=0),
    "large and disconnected": nx.disjoint_union_all([nx.gnp_random_graph(110, 0.1, seed=s) for s in range(4)]),
    "one repeated eigenvalue": nx.disjoint_union_all([nx.complete_graph(3)] * 150),
    "star": nx.star_graph(400),
}


@pytest.mark.parametrize("names", [*([name] for name in GRAPHS), list(GRAPHS)[1:], list(GRAPHS)])
def test_eigenpairs_agree_with_a_dense_solver(names):
    batch = batch_of(*(GRAPHS[name] for name in names))
    scale = batch.degree.double().rsqrt()
    eigenvalues, vectors = top_eigenpairs(batch, scale[batch.row] * scale[batch.col], 6, seed=0)
    for graph, found, basis in zip(batch, eigenvalues, vectors.split(batch.sizes), strict=True):
        matrix = (dense(graph) / (graph.degree * graph.degree[:, None]).sqrt()).float()
        torch.testing.assert_close(found, torch.linalg.eigvalsh(matrix).flip(0)[:6], atol=1e-4, rtol=0)
        torch.testing.assert_close(matrix @ basis, basis * found, atol=2e-4, rtol=0)
        torch.testing.assert_close(basis.T @ basis, torch.eye(6), atol=1e-4, rtol=0)
