import numpy as np
import pytest

from lpcd import InputError
from lpcd.data.generators import LFR, GirvanNewman


@pytest.mark.parametrize("generator", [GirvanNewman(), LFR(nodes=300)])
def test_a_seed_repeats_and_another_differs(generator):
    first, other, again = generator(1), generator(2), generator(1)
    assert np.array_equal(first.edges, again.edges)
    assert np.array_equal(first.labels, again.labels)
    assert not np.array_equal(first.edges, other.edges)


def test_girvan_newman_gives_every_pair_its_chance():
    generator = GirvanNewman(z_out=2, groups=3, group_size=4, mean_degree=4)
    seen = np.mean([generator(seed).graph.to_scipy().toarray() for seed in range(600)], axis=0)
    together = np.equal.outer(*[generator(0).labels] * 2)
    assert np.abs(seen - np.where(together, 2 / 3, 2 / 8) * (1 - np.eye(12))).max() < 0.08


@pytest.mark.parametrize("mixing", [0.1, 0.5, 0.9])
def test_lfr_has_the_papers_shape_and_reports_its_real_mixing(mixing):
    network = LFR(mixing=mixing)(0)
    graph, sizes = network.graph.to_networkx(), np.bincount(network.labels)
    assert network.mixing == sum(network.labels[a] != network.labels[b] for a, b in graph.edges) / len(graph.edges)
    assert network.mixing == pytest.approx(mixing, abs=0.03)
    assert network.graph.degree.float().mean() == pytest.approx(20, abs=1)
    assert network.graph.degree.max() <= 50
    assert sizes.min() >= 20


@pytest.mark.parametrize(
    ("generator", "settings"),
    [
        (GirvanNewman, {"z_out": 17}),
        (GirvanNewman, {"group_size": 4}),
        (GirvanNewman, {"groups": 10**9}),
        (LFR, {"mixing": 1.1}),
        (LFR, {"mean_degree": 60}),
        (LFR, {"mean_degree": 1}),
        (LFR, {"mixing": 0.1, "max_community": 30}),
        (LFR, {"min_community": 600, "max_community": 700}),
        (LFR, {"nodes": 110}),
    ],
)
def test_impossible_parameters_are_refused(generator, settings):
    with pytest.raises(InputError):
        generator(**settings)(0)
