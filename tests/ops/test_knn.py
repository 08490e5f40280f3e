import networkx as nx
import pytest
import torch

from lpcd.ops import pacing
from lpcd.ops.knn import cosine_neighbors
from lpcd.ops.random import uniform_grid
from tests.helpers import batch_of


@pytest.mark.parametrize(
    ("sizes", "distinct", "k"), [((30, 1, 12), 9, 1), ((30, 1, 12), 9, 4), ((30, 1, 12), 9, 50), ((700, 90), 500, 3)]
)
def test_neighbours_agree_with_a_stable_sort(sizes, distinct, k, monkeypatch):
    monkeypatch.setattr(pacing, "_CPU_BLOCK", 2**17)
    batch = batch_of(*map(nx.empty_graph, sizes))
    features = (uniform_grid(1, distinct, 4, device=batch.device) - 0.4)[torch.arange(sum(sizes)) % distinct]
    expected = set()
    for start, own in zip(batch.ptr.tolist(), features.split(sizes), strict=False):
        similarity = torch.cosine_similarity(own[:, None], own, dim=2).round(decimals=12).fill_diagonal_(-2)
        for node, row in enumerate(similarity):
            nearest = row.argsort(descending=True, stable=True)[:k].tolist()
            expected |= {(start + node, start + other) for other in nearest if row[other] > 0}
    assert set(map(tuple, cosine_neighbors(batch, features, k).T.tolist())) == expected
