import itertools

import networkx as nx
import numpy as np
import pytest
import torch

import lpcd
from lpcd.links.stacked import Stacked, proposals, scorer
from lpcd.links.stacked.classifier import Classifier
from lpcd.links.stacked.features import pair_features
from lpcd.metrics import auc
from tests.helpers import ODD_GRAPHS, batch_of, karate, planted
from tests.test_host_waits import Waits

QUICK = {"method": "stacked", "examples": 600}


def hide(graph, share=0.1):
    edges = list(graph.edges)
    hidden = [edges[at] for at in np.random.default_rng(0).permutation(len(edges))[: int(share * len(edges))]]
    seen = graph.copy()
    seen.remove_edges_from(hidden)
    return seen, hidden


def hits(graph, ranking):
    return np.array([graph.has_edge(a, b) for a, b in zip(ranking.source, ranking.target, strict=True)])


def separation(graph, likely, unlikely):
    scores = lpcd.score_links(graph, torch.tensor([*likely, *unlikely]).T, **QUICK)
    return auc(np.arange(len(scores)) < len(likely), scores)


def test_finds_the_missing_edges_of_a_two_mode_graph_where_common_neighbours_find_none():
    graph = nx.disjoint_union_all([nx.bipartite.random_graph(8, 10, 0.9, seed=seed) for seed in range(15)])
    seen, _ = hide(graph)
    assert hits(graph, lpcd.predict_links(seen, 50, "resource_allocation")).mean() == 0
    assert hits(graph, lpcd.predict_links(seen, 50, **QUICK)).mean() > 0.3


@pytest.mark.parametrize("rate", [0.1, 0.25])
def test_scores_add_up_to_the_missing_edges_and_are_calibrated(rate):
    graph, labels = planted(4, 40, 0.5, 0.02)
    seen, hidden = hide(graph, rate)
    ranking = lpcd.predict_links(seen, 10**6, "stacked", missing_rate=rate)
    assert len(ranking) == len(list(nx.non_edges(seen)))
    assert ranking.score.is_monotonic_decreasing
    assert ranking.score.sum() == pytest.approx(len(hidden), rel=0.15)
    inside = ranking[np.take(labels, ranking.source) == np.take(labels, ranking.target)]
    assert inside.score.mean() == pytest.approx(hits(graph, inside).mean(), rel=0.2)


def test_only_the_weights_reveal_the_answer():
    """The edges are uniformly random; those within a group are heavy."""
    graph = nx.gnp_random_graph(150, 0.15, seed=0)
    groups = np.random.default_rng(0).integers(3, size=150)
    within, across = [], []
    for a, b in nx.non_edges(graph):
        (within if groups[a] == groups[b] else across).append((a, b))
    assert separation(graph, within, across) < 0.55
    nx.set_edge_attributes(graph, {(a, b): 10 if groups[a] == groups[b] else 1 for a, b in graph.edges}, "weight")
    assert separation(graph, within, across) > 0.8


@pytest.mark.parametrize("factor", [1e-200, 3.7, 1e200])
def test_rescaling_the_weights_changes_nothing(factor):
    matrix = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)
    assert lpcd.predict_links(matrix * factor, **QUICK).equals(lpcd.predict_links(matrix, **QUICK))


def test_an_edge_is_scored_as_if_it_were_missing():
    graph, _ = planted(4, 20, 0.7, 0.02)
    inside = [(a, b) for a, b in graph.edges if a // 20 == b // 20]
    assert separation(graph, inside, list(graph.edges - set(inside))) > 0.95


def test_the_ends_order_and_the_other_pairs_do_not_matter():
    graph = karate()
    best = lpcd.predict_links(graph, 5, **QUICK)
    pairs = torch.tensor([[*best.target, 3], [*best.source, 3]])
    assert lpcd.score_links(graph, pairs, **QUICK).tolist() == pytest.approx([*best.score, 0], rel=1e-4)


def test_each_member_of_a_batch_gets_what_it_would_alone():
    batch = batch_of(karate(), nx.karate_club_graph(), *ODD_GRAPHS.values(), nx.empty_graph(3), nx.empty_graph(250))
    method = Stacked(examples=20)
    with torch.device("meta"), torch.inference_mode():
        together = method.best_non_edges(batch, 7, seed=2)
        edge_scores = method(batch, batch.edges, seed=2)
    alone = [method.best_non_edges(graph, 7, seed=2) for graph in batch]
    assert torch.equal(batch.local[together.pairs], torch.cat([found.pairs for found in alone], dim=1))
    assert torch.equal(together.scores, torch.cat([found.scores for found in alone]))
    assert not batch.has_edges(together.pairs).any()
    for scores in (together.scores, edge_scores):
        assert ((scores >= 0) & (scores <= 1)).all()


def test_proposals_are_drawn_as_often_as_their_stated_chance(monkeypatch):
    for module in ("proposals", "features"):
        monkeypatch.setattr(f"lpcd.links.stacked.{module}.HUB_DEGREE", 12)
    graph, draws = batch_of(karate()), 400_000
    pairs = torch.tensor([pair for pair in itertools.combinations(range(34), 2) if not karate().has_edge(*pair)]).T
    low, high = proposals.draw_pairs(graph, draws, seed=0).sort(0).values
    drawn = torch.bincount(low * 34 + high, minlength=34**2)[pairs[0] * 34 + pairs[1]]
    expected = draws * pair_features(graph, pairs, Stacked().detector, seed=0)[1].exp()
    assert ((drawn - expected).abs() / expected.sqrt()).max() < 4.5


def test_the_classifier_recovers_known_log_odds():
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(20_000, 2, generator=generator)
    log_odds = features[:, 0] * features[:, 1]
    targets = torch.bernoulli((log_odds - 1).sigmoid(), generator=generator)
    fitted = Classifier.fit(features, targets, torch.ones(20_000), prior=-1, seed=0)
    assert (fitted(features) - log_odds).abs().mean() < 0.15


def test_training_never_makes_the_host_wait():
    def waits(positives):
        samples = torch.arange(400.0)
        with Waits() as seen:
            Classifier.fit(samples[:, None], (samples < positives).float(), torch.ones(400), prior=0, seed=0)
        return seen.count

    assert waits(100) == waits(1)


def test_a_graph_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(scorer, "MAX_EDGES", 50)
    with pytest.raises(lpcd.InputError, match="resource_allocation"):
        lpcd.predict_links(karate(), method="stacked")


@pytest.mark.cuda
def test_cuda_ranks_as_well_as_cpu():
    graph, _ = planted(6, 40, 0.7, 0.01)
    seen, _ = hide(graph)
    here, there = (lpcd.predict_links(seen, 2000, device=device, **QUICK) for device in ("cpu", "cuda"))
    assert hits(graph, there).mean() == pytest.approx(hits(graph, here).mean(), abs=0.02)
