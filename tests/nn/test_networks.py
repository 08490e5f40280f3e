import signal

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric.nn import GCNConv

from lpcd.nn.gcn import BatchedGCN
from lpcd.nn.mlp import BatchedMLP, Minibatches, Samples
from lpcd.nn.training import fit
from tests.helpers import batch_of, dense, karate

CPU = torch.device("cpu")


def samples(counts, seed):
    features = torch.randn(len(counts), max(counts), 5, generator=torch.Generator().manual_seed(seed))
    return Samples(features, (features[..., 0] > features[..., 1]).float(), torch.tensor(counts))


def single_steps(stretches):
    """Each step's features, targets and shares."""
    return [step for stretch in stretches for step in zip(*stretch[:3], strict=True)]


def test_each_epoch_shows_each_sample_once():
    data = Samples(torch.arange(10.0).repeat(2, 1)[..., None], torch.zeros(2, 10), torch.tensor([10, 7]))
    steps = single_steps(Minibatches(data, batch_size=4, epochs=2, seed=0))
    for member, count in enumerate((10, 7)):
        seen = torch.cat([features[member, share[member] > 0, 0] for features, _, share in steps]).tolist()
        assert sorted(seen[:count]) == sorted(seen[count : 2 * count]) == list(range(count))
        assert seen[:count] != seen[count : 2 * count]


def test_a_member_trains_as_a_plain_torch_network_does():
    held_out, steps = samples([9, 20], 1), Minibatches(samples([70, 40], 0), batch_size=16, epochs=6, seed=0)
    network = BatchedMLP((8,), held_out, epochs=6, lr=0.01, weight_decay=1e-3, streams=torch.arange(2), seed=0)
    plain = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 2))
    for parameter, initial in zip(plain.parameters(), network.layers, strict=True):
        parameter.data = initial[1].detach().T.squeeze(1).clone()
    optimizer, history = torch.optim.Adam(plain.parameters(), 0.01, weight_decay=1e-3), []
    for done, (features, targets, share) in enumerate(single_steps(steps)[:18], 1):
        real = share[1] > 0
        optimizer.zero_grad()
        nn.functional.cross_entropy(plain(features[1, real]), targets[1, real].long()).backward()
        optimizer.step()
        if done % 3 == 0:
            history.append(plain(held_out.features[1]).detach().softmax(1)[:, 1])

    fit(network, steps, len(steps), CPU, "test")
    best = max(history, key=lambda chances: ((chances > 0.5) == held_out.targets[1]).sum())
    torch.testing.assert_close(network(held_out.features)[1], best, atol=1e-4, rtol=0)


def gcn(graphs, labels, layers=2):
    settings = {"hidden": 6, "activation": "relu", "dropout": 0.5, "lr": 0.01, "weight_decay": 5e-4, "seed": 0}
    return BatchedGCN(graphs, labels, graphs.local % 3 > 0, layers=layers, **settings)


def test_the_gcn_trains_as_pygs_own_layers_do():
    graph, labels = batch_of(karate()), torch.arange(34) // 17
    network, convs = gcn(graph, labels), nn.ModuleList([GCNConv(34, 6), GCNConv(6, 2)])
    for conv, weight in zip(convs, network.weights, strict=True):
        conv.lin.weight.data = weight.detach().squeeze(0).T.clone()

    def plain(keep=1):
        hidden = convs[0](dense(graph).float(), graph.edge_index).relu()
        return hidden, convs[1](hidden * keep, graph.edge_index)

    optimizer, trusted = torch.optim.Adam(convs.parameters(), 0.01, weight_decay=5e-4), graph.local % 3 > 0
    for keep in network.dropout_masks(10):
        optimizer.zero_grad()
        nn.functional.cross_entropy(plain(keep[0])[1][trusted], labels[trusted]).backward()
        optimizer.step()

    fit(network, network.dropout_masks(10), 10, CPU, "test")
    torch.testing.assert_close(network.embeddings()[0], list(plain()), atol=1e-4, rtol=0)


def test_members_of_a_gcn_share_nothing():
    batch = batch_of(nx.cycle_graph(9), karate())
    labels = torch.cat([torch.arange(9) // 5, torch.arange(34) // 9])
    together, alone = gcn(batch, labels, layers=3), gcn(batch[0], labels[:9], layers=3)
    for network in (together, alone):
        fit(network, network.dropout_masks(20), 20, CPU, "test")
    for ours, expected in zip(together.embeddings()[0], alone.embeddings()[0], strict=True):
        torch.testing.assert_close(ours[:9, : expected.shape[1]], expected, atol=1e-4, rtol=0)


def test_training_leaves_signals_to_the_caller():
    network, before = gcn(batch_of(karate()), torch.arange(34) // 17), signal.getsignal(signal.SIGTERM)
    interrupt_handler, during = signal.getsignal(signal.SIGINT), []

    def interrupted():
        yield from network.dropout_masks(3)
        during.append(signal.getsignal(signal.SIGTERM))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(network, interrupted(), 4, CPU, "test")
    assert during == [before]
    assert signal.getsignal(signal.SIGINT) == interrupt_handler
