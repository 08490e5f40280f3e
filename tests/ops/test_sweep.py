import itertools
import math
from dataclasses import replace

import networkx as nx
import pytest
import torch

from lpcd.methods.joint.inference import first_field
from lpcd.ops.components import connected_components
from lpcd.ops.phases import phases_of
from lpcd.ops.random import random_bits, uniform
from lpcd.ops.sweep import ONE, compiled, sweep, tensors
from tests.helpers import ODD_GRAPHS, batch_of, planted
from tests.test_host_waits import Waits


def field_on(graphs, labels=7, phases=3):
    """A field with random starts and priors, on a batch whose components are its regions."""
    region = connected_components(graphs)
    field = first_field(graphs, region, region * labels + random_bits(1, graphs.local) % labels)
    field.prior = (0.3 + 0.6 * uniform(2, graphs.row + graphs.col)).float()
    return field, phases_of(graphs.degree, random_bits(3, graphs.local) % phases, graphs.degree >= 0)


def copy_of(field, device="cpu"):
    return replace(field, **{name: tensor.to(device, copy=True) for name, tensor in vars(field).items()})


def by_label(table, rows):
    return torch.zeros(len(table), rows).scatter_add_(1, table[:, 0].long(), table[:, 1] / ONE)


def assert_agree(first, second):
    for name in ("beliefs", "messages"):
        tables = (by_label(getattr(field, name), len(field.totals)) for field in (first, second))
        torch.testing.assert_close(*tables, atol=2e-4, rtol=0)
    torch.testing.assert_close(first.posterior, second.posterior, atol=1e-4, rtol=0)
    torch.testing.assert_close(first.evidence, second.evidence, atol=1e-3, rtol=1e-6)


CASES = {
    "more labels than a message holds": [planted(4, 15, 0.4, 0.08)[0], nx.gnm_random_graph(50, 200, seed=1)],
    "odd graphs": list(ODD_GRAPHS.values()),
    "a hub whose product overflows": [nx.wheel_graph(4000)],
}


@pytest.mark.parametrize("case", CASES)
def test_the_tensor_sweep_and_its_twin_agree(case):
    field, phases = field_on(batch_of(*CASES[case]))
    for _ in range(4):
        twin = copy_of(field)
        with torch.device("meta"):
            tensors.sweep(twin, phases)
        compiled.sweep(field, phases)
        assert_agree(field, twin)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("twin", [tensors, compiled])
def test_each_arc_starts_with_its_sources_belief_and_knows_its_opposite(case, twin):
    graphs = batch_of(*CASES[case])
    beliefs = torch.arange(8 * graphs.num_nodes, dtype=torch.int32).view(-1, 2, 4)
    reverse, messages = twin.first_arcs(graphs.rowptr, graphs.col, beliefs)
    assert torch.equal(graphs.edge_index[:, reverse], graphs.edge_index.flip(0))
    assert torch.equal(messages, beliefs[graphs.row])


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu():
    field, phases = field_on(batch_of(planted(4, 15, 0.4, 0.08)[0]))
    twin = copy_of(field, "cuda")
    sweep(twin, [phase._replace(nodes=phase.nodes.cuda(), bounds=phase.bounds.cuda()) for phase in phases])
    sweep(field, phases)
    assert_agree(field, copy_of(twin))


def test_the_tensor_sweep_never_waits_for_the_device():
    field, phases = field_on(batch_of(planted()[0]))
    with Waits() as seen:
        tensors.sweep(field, phases)
    assert seen.count == 0


def test_on_a_tree_with_two_known_labels_the_beliefs_are_exact():
    graph = nx.balanced_tree(2, 2)
    graphs = batch_of(graph)
    field = first_field(graphs, graphs.member, graphs.local % 3)
    field.prior = torch.full_like(field.prior, 0.75)
    # Totals so large that seven nodes cannot move them hold the parameters still.
    shares = torch.tensor([0.5, 0.3, 0.2], dtype=torch.float64)
    field.totals[:] = (2**55 * torch.cat([shares, shares.sum(0, keepdim=True)])).long()[:, None]
    field.messages[graphs.row == 3] = torch.tensor([[2, 0, 0, 0], [ONE, 0, 0, 0]], dtype=torch.int32)
    field.messages[graphs.row == 6] = torch.tensor([[1, 0, 0, 0], [ONE, 0, 0, 0]], dtype=torch.int32)
    free = (graphs.local != 3) & (graphs.local != 6)
    for _ in range(5):
        sweep(field, phases_of(graphs.degree, graphs.local, free))

    exact = torch.zeros(7, 3, dtype=torch.float64)
    for labels in itertools.product(range(3), repeat=7):
        if (labels[3], labels[6]) == (2, 1):
            edges = math.prod(0.25 + 0.75 * (labels[u] == labels[v]) / shares[labels[u]] for u, v in graph.edges)
            exact[range(7), labels] += edges * shares[list(labels)].prod()
    excess = by_label(field.beliefs, 3).double()
    found = excess + (1 - excess.sum(1, keepdim=True)) * shares
    torch.testing.assert_close(found[free], (exact / exact.sum(1, keepdim=True))[free], atol=1e-4, rtol=0)


def test_the_totals_stay_exact_and_threads_change_nothing(monkeypatch):
    graphs = batch_of(planted(4, 15, 0.4, 0.08)[0])
    field, phases = field_on(graphs)
    threaded = copy_of(field)
    sweep(field, phases)
    monkeypatch.setattr(compiled, "_ARCS_PER_TASK", 5)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    sweep(threaded, phases)
    assert all(torch.equal(tensor, getattr(threaded, name)) for name, tensor in vars(field).items())

    field.tally(graphs.local, field.beliefs, -1)
    assert not field.totals.any()
