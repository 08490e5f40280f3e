"""What every registered method promises. A new name in the registry is tested here without further work."""

import pickle
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import lpcd
from lpcd.api.names import DETECTORS, SCORERS
from lpcd.api.registry import settings_of
from lpcd.metrics import ari, auc
from tests.helpers import ODD_GRAPHS, planted

QUICK = {
    "lpgse": {"epochs": 50, "rounds": 1, "scorer": {"name": "wlnm", "epochs": 3}},
    "wlnm": {"epochs": 15},
    "edgeboost": {"rounds": 5},
    "clmc": {"steps": 20},
    "node2vec": {"dimensions": 16, "walk_length": 60, "walks_per_node": 30},
}
CLEAR, TRUTH = planted(2, 14, 0.8, 0.02, seed=3)
# Weak structure, so that any dependence on order or on stray randomness shows.
MURKY = nx.to_pandas_edgelist(nx.relabel_nodes(planted(3, 12, 0.35, 0.15)[0], "n{}".format))
PAIRS = torch.triu_indices(28, 28, 1)

each_detector = pytest.mark.parametrize("name", DETECTORS)
each_scorer = pytest.mark.parametrize("name", SCORERS)


def detect(graph, name, count=None, **options):
    count = count if lpcd.make_detector(name).takes_count else None
    return lpcd.detect(graph, name, count, **{"device": "cpu"} | QUICK.get(name, {}) | options)


def score(graph, pairs, name, **options):
    return lpcd.score_links(graph, pairs, name, **{"device": "cpu"} | QUICK.get(name, {}) | options)


def shuffled_rows(edges):
    return edges.sample(frac=1, random_state=0).rename(columns={"source": "target", "target": "source"})


def global_state():
    legacy_numpy = np.random.get_state()  # noqa: NPY002
    generators = (random.getstate(), legacy_numpy, torch.get_rng_state().tolist())
    return pickle.dumps((*generators, torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()))


@each_detector
def test_a_detector_finds_clear_communities_and_keeps_isolated_nodes(name):
    graph = nx.union(nx.empty_graph(["alone", "too"]), CLEAR)
    result = detect(graph, name, 2)
    assert ari(TRUTH, result.labels[2:]) == 1
    assert result.labels[:2].tolist() == [3, 2]
    assert result.to_frame().node.tolist() == list(graph)

    missing, spurious = result.missing_edges(5), result.spurious_edges(5)
    assert len(missing) == 5
    assert not any(map(graph.has_edge, missing.source, missing.target))
    assert len(spurious) > 0
    assert all(map(graph.has_edge, spurious.source, spurious.target))
    assert missing.score.is_monotonic_decreasing
    assert spurious.score.is_monotonic_decreasing


@each_detector
def test_a_detector_repeats_whatever_the_row_order_and_leaves_global_state_alone(name):
    before = global_state()
    first = detect(MURKY, name, 3, seed=5)
    assert global_state() == before
    random.random(), np.random.random(), torch.rand(1)  # noqa: NPY002
    second = detect(shuffled_rows(MURKY), name, 3, seed=5)
    pd.testing.assert_frame_equal(*(r.to_frame().sort_values("node", ignore_index=True) for r in (first, second)))
    pd.testing.assert_frame_equal(first.missing_edges(), second.missing_edges())


@each_detector
def test_a_batch_of_unequal_graphs_agrees_with_single_calls(name):
    graphs = [planted(2, 9, 0.7, 0.1, seed=1)[0], CLEAR, planted(2, 20, 0.4, 0.08, seed=2)[0]]
    count = 2 if lpcd.make_detector(name).takes_count else None
    together = lpcd.detect_many(graphs, name, count, seed=1, device="cpu", **QUICK.get(name, {}))
    for graph, result in zip(graphs, together, strict=True):
        assert torch.equal(result.labels, detect(graph, name, 2, seed=1).labels)


@each_detector
@pytest.mark.parametrize("count", [None, 2])
def test_a_detector_copes_with_odd_graphs(name, count):
    for graph in ODD_GRAPHS.values():
        result = detect(graph, name, count)
        assert sorted(set(result.labels.tolist())) == list(range(int(result.labels.max()) + 1))
        assert len(result.labels) == len(graph)
        assert result.confidence is None or ((result.confidence >= 0) & (result.confidence <= 1)).all()
        assert np.isfinite([*result.missing_edges().score, *result.spurious_edges().score]).all()


@each_detector
def test_a_detector_uses_weights_at_any_scale_or_says_that_it_ignores_them(name):
    graph = nx.complete_graph(16)
    for scale in (1, 2**-20):
        weights = {(u, v): scale * (20 + (u + v) % 5 if u % 2 == v % 2 else 0.125) for u, v in graph.edges}
        nx.set_edge_attributes(graph, weights, "weight")
        result = detect(graph, name, 2)
        if result.detector.uses_weights:
            assert ari(np.arange(16) % 2, result.labels) == 1
        else:
            assert f"{name} ignores edge weights." in result.notes


@each_detector
def test_a_detector_makes_its_tensors_on_its_inputs_device(name):
    expected = detect(MURKY, name, 3)
    with torch.device("meta"):
        found = detect(MURKY, name, 3)
        edges = found.missing_edges(), found.spurious_edges()
    assert torch.equal(found.labels, expected.labels)
    pd.testing.assert_frame_equal(pd.concat(edges), pd.concat([expected.missing_edges(), expected.spurious_edges()]))


@each_detector
def test_a_detector_is_rebuilt_from_its_settings(name):
    detector = lpcd.make_detector(name, **QUICK.get(name, {}))
    assert lpcd.make_detector(settings_of(detector)) == detector


@pytest.mark.cuda
@each_detector
def test_a_detector_on_cuda_repeats_and_agrees_with_the_cpu(name):
    assert torch.equal(detect(CLEAR, name, 2, device="cuda").labels, detect(CLEAR, name, 2).labels)
    assert torch.equal(detect(MURKY, name, 3, device="cuda").labels, detect(MURKY, name, 3, device="cuda").labels)


@each_scorer
def test_a_scorer_prefers_pairs_within_communities_whichever_end_comes_first(name):
    pairs = PAIRS[:, ~lpcd.as_graph(CLEAR).has_edges(PAIRS)]
    before = global_state()
    forward, backward = score(CLEAR, torch.cat([pairs, pairs.flip(0)], dim=1), name).chunk(2)
    assert global_state() == before
    assert auc(pairs[0] // 14 == pairs[1] // 14, forward) > 0.9
    torch.testing.assert_close(forward, backward)


@each_scorer
def test_a_scorer_repeats_whatever_the_row_order_and_follows_its_inputs_device(name):
    expected = lpcd.predict_links(MURKY, 20, name, seed=2, device="cpu", **QUICK.get(name, {}))
    with torch.device("meta"):
        found = lpcd.predict_links(shuffled_rows(MURKY), 20, name, seed=2, device="cpu", **QUICK.get(name, {}))
    pd.testing.assert_frame_equal(found, expected)
    assert len(found) == 20


@each_scorer
def test_a_scorer_copes_with_odd_graphs(name):
    for graph in ODD_GRAPHS.values():
        pairs = torch.triu_indices(len(graph), len(graph))
        scores = score(graph, pairs, name)
        assert scores.shape == pairs.shape[1:]
        assert scores.isfinite().all()


@pytest.mark.cuda
@each_scorer
def test_a_scorer_on_cuda_agrees_with_the_cpu(name):
    assert torch.stack([score(CLEAR, PAIRS, name, device=device) for device in ("cuda", "cpu")]).corrcoef().min() > 0.98
