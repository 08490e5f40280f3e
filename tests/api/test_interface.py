import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import torch

import lpcd
from tests.helpers import karate, planted


def never_runs(graph, n_communities=None):
    pytest.fail("work started before the input was checked")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "lpgs"}, "Unknown method 'lpgs'. Did you mean 'lpgse'?"),
        ({"method": 3}, "a name or a function"),
        ({"method": "lpgse", "round": 2}, "Unknown lpgse option 'round'. Did you mean 'rounds'?"),
        ({"method": "lpgse", "threshold": 1.5}, "threshold=1.5 is not allowed: it should be less than 1"),
        ({"method": "lpgse", "lr": float("nan")}, "lr=nan is not allowed"),
        ({"method": "lpgse", "k": 2.5}, "k=2.5 is not allowed"),
        ({"method": "lpgse", "scorer": "louvain"}, "Unknown link scorer 'louvain'"),
        ({"method": "lpgse", "scorer": {"name": "wlnm", "epochs": 0}}, "epochs=0 is not allowed"),
        ({"n_communities": 35}, "more than the 34 nodes"),
        ({"n_communities": 0}, "n_communities=0 is not allowed"),
        ({"n_communities": True}, "n_communities=True is not allowed"),
        ({"seed": -1}, "seed=-1 is not allowed"),
        ({"device": "gpu"}, "Unknown device 'gpu'"),
        ({"device": "cuda:99"}, "Use device=auto or device=cpu"),
        ({"graph": nx.empty_graph(3)}, "has no edges"),
        ({"graph": nx.Graph()}, "has no edges"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(arguments, message):
    with pytest.raises(lpcd.InputError) as caught:
        lpcd.detect(**{"graph": karate(), "method": never_runs} | arguments)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "pairs", [[0, 1], [[0, 1], [2, 3], [4, 5]], [[0], [34]], [[-1], [2]], [[0.5], [1]], [["a"], ["b"]]]
)
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(lpcd.InputError, match=r"shape \(2, P\)"):
        lpcd.score_links(karate(), pairs)


def test_pairs_index_the_inputs_own_order():
    graph = nx.Graph(["zy", "yx", "xa"])
    assert lpcd.score_links(graph, [[0, 0], [2, 3]], "common_neighbors").tolist() == [1, 0]
    assert lpcd.score_links(graph, np.empty((2, 0), int)).shape == (0,)


def test_each_graph_may_have_its_own_count():
    graphs = [planted(groups)[0] for groups in (2, 4, 2)]
    results = lpcd.detect_many(graphs, "spectral", [np.int64(2), 4, None])
    assert [result.n_communities for result in results] == [2, 4, 2]
    assert lpcd.detect_many([], "spectral") == []
    with pytest.raises(lpcd.InputError, match="2 counts for 3 graphs"):
        lpcd.detect_many(graphs, "spectral", [2, 4])
    with pytest.raises(lpcd.InputError, match="list of graphs"):
        lpcd.detect_many(graphs[0])


def test_a_configured_detector_keeps_its_count():
    assert lpcd.detect(karate(), lpcd.make_detector("spectral", n_communities=5)).n_communities == 5
    assert (
        lpcd.detect(karate(), "edgeboost", rounds=3, detector={"name": "spectral", "n_communities": 1}).n_communities
        == 1
    )


def test_an_ignored_count_is_reported(caplog):
    assert "n_communities was ignored" in lpcd.detect(karate(), "louvain", 2).notes[0]
    assert "n_communities was ignored" in caplog.text


def test_communities_are_numbered_from_the_largest():
    graph = nx.disjoint_union_all(map(nx.complete_graph, (2, 1, 4, 3)))
    assert lpcd.detect(graph, "louvain").labels.tolist() == [2, 2, 3, 0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_training_works_where_the_caller_has_turned_gradients_off(context):
    options = {"method": "lpgse", "n_communities": 2, "rounds": 1, "epochs": 5, "scorer": {"name": "wlnm", "epochs": 2}}
    with context():
        found = lpcd.detect(karate(), **options)
    assert torch.equal(found.details.rounds[0].Q, lpcd.detect(karate(), **options).details.rounds[0].Q)


def test_importing_lpcd_loads_no_heavy_library():
    heavy = {"pytorch_lightning", "torch_geometric", "hydra", "wandb", "matplotlib", "sklearn", "numba"}
    script = f"import sys, lpcd; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
