from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import lpcd
from lpcd.data.damage import Intact, Missing
from lpcd.data.datasets import Named
from lpcd.data.generators import GirvanNewman
from lpcd.evaluation.communities import FindCommunities, matched
from lpcd.evaluation.copies import Condition, DamagedCopies
from lpcd.evaluation.experiment import Experiment
from lpcd.evaluation.links import PredictLinks
from lpcd.evaluation.store import Store
from lpcd.evaluation.task import Contender

KARATE = Condition({"dataset": "karate"}, Named(name="karate"), Missing(rate=0.5))


def contender(name, method=None, n_communities=None, **options):
    return Contender(name, lpcd.make_detector(method or name, **options), n_communities)


@pytest.fixture
def experiment(tmp_path):
    return Experiment(
        data=DamagedCopies([KARATE], copies=5, batch_size=2, seed=0),
        contenders=[contender("louvain")],
        task=FindCommunities(),
        device="cpu",
        store=Store(tmp_path),
        resume=True,
        warm_up=False,
    )


def run(experiment, **changes):
    experiment = replace(experiment, **changes)
    experiment.prepare()
    finished = list(experiment.run())
    rows = [row | {"reused": batch.reused} for batch in finished for row in batch.rows]
    return pd.DataFrame(rows, columns=[*experiment.columns, "reused"])


def test_scores_are_those_of_a_direct_call_on_the_nodes_that_have_an_edge(experiment):
    results = run(experiment, task=FindCommunities(nmi_average="geometric"))
    assert results["isolated"].sum() > 0
    for row in results.itertuples():
        copy = KARATE.copy(row.instance, 0)
        labels, kept = lpcd.detect(copy.observed, "louvain").labels.numpy(), copy.observed.degree.numpy() > 0
        groups = [np.flatnonzero(labels == label) for label in set(labels)]
        assert row.nmi == normalized_mutual_info_score(
            copy.truth.labels[kept], labels[kept], average_method="geometric"
        )
        assert row.modularity == pytest.approx(nx.community.modularity(copy.truth.graph.to_networkx(), groups))
        assert (row.isolated, row.n_communities) == ((~kept).sum(), len(set(labels[kept])))


@pytest.mark.cuda
def test_both_tasks_score_on_cuda_as_on_the_cpu(experiment):
    scorer = Contender("jaccard", lpcd.make_scorer("jaccard"))
    for score, changes in [("nmi", {}), ("auc", {"task": PredictLinks(), "contenders": [scorer]})]:
        on_cpu, on_cuda = (run(experiment, device=device, **changes) for device in ("cpu", "cuda"))
        assert not on_cuda.reused.any()
        assert on_cuda[score].tolist() == pytest.approx(on_cpu[score].tolist())


def test_all_methods_see_the_same_copies_whatever_the_batch_size(experiment):
    seen = []

    def spy(graph, tag):
        seen.append((tag, graph.to_frame().to_numpy().tolist()))
        return [0] * graph.num_nodes

    run(experiment, contenders=[contender("a", spy, tag="a"), contender("b", spy, tag="b")])
    run(experiment, contenders=[contender("c", spy, tag="c")], data=DamagedCopies([KARATE], 5, 50, 0))
    first, second, third = ([edges for tag, edges in seen if tag == name] for name in "abc")
    assert first == second == third
    assert len(set(map(str, first))) == 5


def test_node_ids_do_not_reveal_the_communities(experiment):
    planted = Condition({"dataset": "gn"}, GirvanNewman(), Intact())
    cheat = contender("cheat", lambda graph: graph.nodes.to_numpy() // 32)
    assert run(experiment, contenders=[cheat], data=DamagedCopies([planted], 5, 5, 0))["ami"].abs().max() < 0.05


def test_the_true_count_reaches_only_a_method_that_is_told_it(experiment):
    results = run(experiment, contenders=[contender("spectral", n_communities="truth"), contender("louvain")])
    told = results.groupby("told_count")["n_communities"]
    assert told.max()["true count"] == 2
    assert told.min()["no"] > 2


def test_a_failure_costs_only_its_copy_and_is_tried_again(experiment):
    hard = KARATE.copy(1, 0).observed.to_frame()

    def fragile(graph):
        if graph.to_frame().to_numpy().tolist() == hard.to_numpy().tolist():
            raise MemoryError("too\nhard")
        return [0] * graph.num_nodes

    contenders = [contender("fragile", fragile), contender("louvain")]
    results = run(experiment, contenders=contenders)
    assert results.groupby("method")["nmi"].count().to_dict() == {"fragile": 4, "louvain": 5}
    assert results.dropna(subset="error")[["instance", "error"]].to_numpy().tolist() == [[1, "MemoryError: too hard"]]
    assert run(experiment, contenders=contenders).query("not reused")["instance"].tolist() == [0, 1]


def test_adding_or_changing_one_method_reruns_only_that(experiment):
    first = run(experiment)
    again = run(
        experiment, contenders=[contender("leiden"), contender("louvain"), contender("x", "louvain", resolution=2)]
    )
    assert again.groupby("method")["reused"].mean().to_dict() == {"leiden": 0, "louvain": 1, "x": 0}
    assert again.query("reused")["nmi"].tolist() == first["nmi"].tolist()


@pytest.mark.parametrize(
    "change",
    [
        {"resume": False},
        {"task": FindCommunities(nmi_average="geometric")},
        {"data": DamagedCopies([KARATE], 5, 2, seed=1)},
        {"data": DamagedCopies([KARATE], 5, batch_size=5, seed=0)},
        {"data": DamagedCopies([replace(KARATE, damage=Missing(rate=0.4))], 5, 2, 0)},
    ],
)
def test_results_are_not_reused_across_changes(experiment, change):
    run(experiment)
    assert not run(experiment, **change)["reused"].any()


def test_a_damaged_entry_is_computed_anew(experiment, tmp_path):
    first = run(experiment)
    for path in tmp_path.rglob("*.pt"):
        path.write_bytes(path.read_bytes()[:100])
    assert run(experiment)["nmi"].tolist() == first["nmi"].tolist()


def test_an_oracle_picks_the_best_candidate_of_the_same_run(experiment):
    contenders = [contender(name, "cdlp", p_add=[0.05, 0.3], p_remove=[0.05, 0.3]) for name in ("cdlp", "cdlp_oracle")]
    results = run(experiment, contenders=contenders).pivot(index="instance", columns="method")
    gain = results["nmi", "cdlp_oracle"] - results["nmi", "cdlp"]
    assert gain.min() > -1e-12
    assert gain.max() > 0
    assert results["seconds", "cdlp"].equals(results["seconds", "cdlp_oracle"])


def test_link_scores_of_a_perfect_and_of_a_blind_scorer(experiment):
    condition = replace(KARATE, damage=Missing(rate=0.1))
    truth = condition.copy(0, 0).truth.graph
    scorers = {"perfect": lambda graph, pairs: truth.has_edges(pairs), "blind": lambda graph, pairs: pairs[0] * 0}
    results = run(
        experiment,
        contenders=[Contender(name, lpcd.make_scorer(scorer)) for name, scorer in scorers.items()],
        task=PredictLinks(top=16),
        data=DamagedCopies([condition], 1, 1, 0),
    )
    assert results["auc"].tolist() == [1, 0.5]
    assert results["precision"][0] == 8 / 16


def test_communities_are_matched_one_to_one():
    truth, found = np.array([5, 5, 5, 7, 7]), np.array([2, 2, 0, 1, 1])
    assert (matched(truth, found) == truth).tolist() == [True, True, False, True, True]
