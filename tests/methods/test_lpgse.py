import networkx as nx
import numpy as np
import pytest
import torch

import lpcd
from lpcd.core.monitor import listening
from lpcd.methods.lpgse.estimator import fit_posterior
from lpcd.methods.lpgse.observations import knn_of_adjacency, matched
from lpcd.metrics import ari
from tests.helpers import batch_of, dense, karate, planted

QUICK = {"epochs": 20, "scorer": {"name": "wlnm", "epochs": 5}}


def dense_em(seen, total, blocks, tolerance):
    """Eqs. 12 to 16 as printed, on the N × N matrix of counts."""
    upper, count = np.triu_indices(len(seen), 1), blocks.max() + 1
    q, history = seen / total, [(np.inf, np.inf)]
    while len(history) == 1 or np.abs(np.subtract(history[-1], history[-2])).max() > tolerance:
        alpha = (q * seen)[upper].sum() / (total * q[upper].sum())
        beta = ((1 - q) * seen)[upper].sum() / (total * (1 - q)[upper].sum())
        omega = np.zeros((count, count))
        for r, s in np.ndindex(count, count):
            cell = q[np.ix_(blocks == r, blocks == s)]
            omega[r, s] = cell[np.triu_indices(len(cell), 1)].mean() if r == s else cell.mean()
        prior = omega[np.ix_(blocks, blocks)]
        edge = prior * alpha**seen * (1 - alpha) ** (total - seen)
        q = edge / (edge + (1 - prior) * beta**seen * (1 - beta) ** (total - seen))
        history.append((alpha, beta))
    return q * (1 - np.eye(len(q))), omega, np.array(history[1:])


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4])
def test_em_agrees_with_the_papers_equations(tolerance):
    shapes = [(3, 8, 0.6, 0.15), (2, 15, 0.9, 0.1)]
    observations = [batch_of(*(planted(*shape, seed)[0] for shape in shapes)) for seed in (0, 0, 1, 2)]
    blocks = torch.cat([torch.arange(24) // 8, torch.arange(30) // 15])
    posterior = fit_posterior(observations, blocks, tolerance, 1000)
    for at, (start, size) in enumerate([(0, 24), (24, 30)]):
        seen = sum(dense(graphs[at]) for graphs in observations).numpy()
        q, omega, history = dense_em(seen, 4, blocks[start : start + size].numpy(), tolerance)
        upper = torch.triu_indices(size, size, 1)
        np.testing.assert_allclose(posterior.probability(upper + start), q[*upper], atol=1e-7)
        np.testing.assert_allclose(posterior.omega[at, : len(omega), : len(omega)], omega, atol=1e-7)
        traces = torch.stack([posterior.alpha[:, at], posterior.beta[:, at]], dim=1)
        np.testing.assert_allclose(traces[~traces[:, 0].isnan()], history, atol=1e-7)
        # The lowest threshold lets pairs that were never observed fill their block.
        for threshold in (0.5, 0.999 * q[(seen == 0) & (q > 0)].max()):
            kept = observations[0].with_edges(posterior.pairs_above(threshold))[at]
            assert np.array_equal(dense(kept), q > threshold)


def test_the_first_knn_graph_agrees_with_dense_cosines():
    graph = batch_of(karate())
    similarity = torch.cosine_similarity(dense(graph)[:, None], dense(graph), dim=2).fill_diagonal_(0)
    kth = similarity.topk(5).values[:, -1:]
    found = dense(knn_of_adjacency(graph, 5)).bool()
    surely, perhaps = similarity > kth + 1e-9, (similarity > kth - 1e-9) & (similarity > 0)
    assert (found >= (surely | surely.T)).all()
    assert (found <= (perhaps | perhaps.T)).all()


def test_partitions_are_matched_within_each_member():
    batch = batch_of(nx.path_graph(5), nx.path_graph(4))
    labels, reference = torch.tensor([1, 1, 0, 0, 2, 0, 0, 0, 1]), torch.tensor([0, 0, 1, 1, 1, 0, 0, 1, 1])
    assert matched(batch, labels, reference).tolist() == [0, 0, 1, 1, -1, 0, 0, 0, 1]


def test_each_stage_of_a_batch_agrees_with_a_single_call():
    graphs = [planted(3, size, 0.5, 0.08, seed=size)[0] for size in (10, 14, 25)]
    for graph, together in zip(graphs, lpcd.detect_many(graphs, "lpgse", 3, seed=2, rounds=1, **QUICK), strict=True):
        alone = lpcd.detect(graph, "lpgse", 3, seed=2, rounds=1, **QUICK)
        ours, expected = together.details.rounds[0], alone.details.rounds[0]
        assert all(torch.equal(a.edges, b.edges) for a, b in zip(ours.observations, expected.observations, strict=True))
        assert torch.equal(ours.partitions, expected.partitions)
        for name in ("alpha", "beta", "omega", "Q"):
            torch.testing.assert_close(getattr(ours, name), getattr(expected, name))
        assert torch.equal(together.labels, alone.labels)


def test_the_working_can_be_inspected():
    traces = []
    with listening(lambda name, trace: traces.append(name)):
        result = lpcd.detect(karate(), "lpgse", 2, rounds=2, **QUICK)
    first, last = result.details.rounds
    assert traces == ["wlnm/loss", "gcn/loss", "em/alpha", "em/beta"] * 2
    assert (first.completed.num_edges, len(first.observations)) == (78 + 8, 4)
    assert last.completed.num_edges == first.estimate.num_edges + 8
    assert (last.alpha > last.beta).all()
    assert torch.equal(dense(result.repaired()).bool(), (last.Q > 0.5) | dense(result.graph).bool())
    best = result.missing_edges(5)
    assert best.score.tolist() == last.Q[best.source.tolist(), best.target.tolist()].tolist()


def test_observed_edges_can_be_dropped():
    graph, _ = planted(2, 15, 0.8, 0)
    graph.add_edge(0, 29)
    result = lpcd.detect(graph, "lpgse", 2, rounds=1, keep_observed=False, **QUICK)
    assert not result.repaired().to_networkx().has_edge(0, 29)
    assert result.spurious_edges(1).loc[0, ["source", "target"]].tolist() == [0, 29]


@pytest.mark.parametrize(
    "options",
    [
        {"added_share": 0},
        {"layers": 0},
        {"layers": 1},
        {"layers": 3, "activation": "tanh"},
        {"epochs": 0},
        {"em_steps": 0},
        {"scorer": "jaccard", "detector": "leiden"},
    ],
)
def test_every_part_can_be_changed_or_left_out(options):
    graph, truth = planted()
    assert ari(truth, lpcd.detect(graph, "lpgse", rounds=1, **QUICK | options).labels) > 0.9


def test_a_detector_that_finds_too_many_communities_is_refused_before_the_gcn():
    with pytest.raises(
        lpcd.InputError, match="at most 3,333 communities among 30,000 nodes, and this input has 15,000"
    ):
        lpcd.detect(nx.Graph((2 * at, 2 * at + 1) for at in range(15_000)), "lpgse", detector="leiden", added_share=0)
