import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from lpcd.ops.kmeans import kmeans


def inertia(points, labels):
    return sum(float((points[labels == c] - points[labels == c].mean(0)).square().sum()) for c in labels.unique())


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_as_tight_as_scikit_learns(seed):
    points = torch.from_numpy(make_blobs(300, 4, centers=8, cluster_std=2.5, random_state=seed)[0]).float()
    labels = kmeans(points[None], torch.ones(1, 300, dtype=torch.bool), 8, seed)[0]
    assert inertia(points, labels) <= 1.01 * KMeans(8, n_init=10, random_state=seed).fit(points).inertia_


def test_padding_and_other_members_change_nothing():
    points = torch.randn(2, 60, 3, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    counted = torch.arange(60) < torch.tensor([[60], [35]])
    alone = kmeans(points[1:, :35], counted[1:, :35], 4, seed=1)
    assert torch.equal(kmeans(points, counted, 4, seed=1)[1, :35], alone[0])


def test_fewer_distinct_points_than_clusters():
    labels = kmeans(torch.tensor([[[0.0], [0], [1], [1]]]), torch.ones(1, 4, dtype=torch.bool), 3, seed=0)[0]
    assert labels[0] == labels[1] != labels[2] == labels[3]
