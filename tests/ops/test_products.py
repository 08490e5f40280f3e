import networkx as nx
import pytest
import torch

from lpcd.ops import common, pacing, products
from lpcd.ops.products import Product
from tests.helpers import ODD_GRAPHS, batch_of, dense
from tests.test_host_waits import Waits

GRAPHS = {
    **ODD_GRAPHS,
    "no edges": nx.empty_graph(3),
    "sparse": nx.gnm_random_graph(60, 90, seed=1),
    "dense": nx.gnm_random_graph(40, 400, seed=2),
    "heavy tail": nx.barabasi_albert_graph(120, 3, seed=3),
    "bipartite": nx.complete_bipartite_graph(3, 30),
}
FORMS = {
    "count": lambda degree: {},
    "middle": lambda degree: {"middle": (degree % 4) / 3},
    "ends": lambda degree: {"middle": 1 / degree, "ends": degree.double().rsqrt()},
    "sizes": lambda degree: {"sizes": degree},
}


def product_of(graphs, form):
    return Product(graphs, **FORMS[form](graphs.degree.clamp(min=1)))


def dense_scores(product):
    adjacency = dense(product.graph)
    middle = 1 if product.middle is None else product.middle.double()
    scores = (adjacency * middle) @ adjacency
    if product.ends is not None:
        scores = scores * torch.outer(product.ends, product.ends)
    if product.sizes is not None:
        scores = 2 * scores / (product.sizes[:, None] + product.sizes)
    return scores.fill_diagonal_(0)


@pytest.fixture(params=["tensor", "tensor, some hubs", "compiled", "compiled, some hubs", "compiled, all hubs"])
def engine(request, monkeypatch):
    monkeypatch.setattr(pacing, "_CPU_BLOCK", 500)
    if "tensor" in request.param:
        monkeypatch.setattr(Product, "_compiled_best", Product._tensor_best)
        monkeypatch.setattr(common, "_compiled_wedges", common._tensor_wedges)
    if "hubs" in request.param:
        monkeypatch.setattr(products, "_HUB_DEGREE", 6 if "some" in request.param else 0)
        monkeypatch.setattr(products, "_HUB_RATIO", 0)


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("form", FORMS)
class TestAgainstDense:
    def test_given_pairs(self, form):
        for graph in GRAPHS.values():
            product = product_of(batch_of(graph), form)
            pairs = (1 - torch.eye(len(graph))).nonzero().T
            assert torch.equal(product.at(pairs), dense_scores(product)[*pairs])
            assert torch.equal(product.along_rows(*pairs), product.at(pairs))
            assert product.at(pairs[:, :0]).shape == (0,)

    @pytest.mark.parametrize("skip_edges", [True, False])
    def test_best_per_row(self, form, skip_edges):
        product = product_of(batch_of(*GRAPHS.values()), form)
        scores = dense_scores(product) * (1 - skip_edges * dense(product.graph))
        for k in (1, 4, 1000):
            values, partners = (part[:, :k] for part in scores.sort(dim=1, descending=True, stable=True))
            found = product.best_per_row(k, skip_edges)
            assert torch.equal(found.pairs, torch.stack([(values > 0).nonzero()[:, 0], partners[values > 0]]))
            assert torch.equal(found.scores, values[values > 0])

    def test_best_non_edges(self, form):
        for graph in GRAPHS.values():
            product = product_of(batch_of(graph), form)
            scores = (dense_scores(product) * (1 - dense(product.graph))).triu()
            for top in (0, 1, 25, 10**30):
                found = product.best_non_edges(top, seed=0)
                assert torch.equal(found.scores, scores[scores > 0].sort(descending=True).values[: min(top, 10**6)])
                assert torch.equal(found.scores, scores[*found.pairs])
                assert len(set(zip(*found.pairs.tolist(), strict=True))) == len(found.scores)


@pytest.mark.parametrize("form", FORMS)
def test_non_edges_lists_all(form, monkeypatch):
    monkeypatch.setattr(pacing, "_CPU_BLOCK", 500)
    product = product_of(batch_of(*GRAPHS.values()), form)
    scores = (dense_scores(product) * (1 - dense(product.graph))).triu()
    found = product.non_edges()
    assert torch.equal(found.pairs, scores.nonzero().T)
    assert torch.equal(found.scores, scores[scores > 0])


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("form", FORMS)
def test_twins_break_ties_alike_whatever_the_batch_and_the_threads(form, monkeypatch):
    batch, top = batch_of(*GRAPHS.values()), 3 * torch.arange(len(GRAPHS))
    monkeypatch.setattr(products, "in_parallel", lambda work, count, _: [work(0, 190), work(190, count)])
    together = product_of(batch, form).best_non_edges(top, seed=5)
    monkeypatch.setattr(Product, "_compiled_best", Product._tensor_best)
    alone = [product_of(graph, form).best_non_edges(top[at], 5).pairs + batch.ptr[at] for at, graph in enumerate(batch)]
    assert torch.equal(together.pairs, torch.cat(alone, dim=1))


@pytest.mark.parametrize("form", FORMS)
def test_pruned_walks_along_hubs_lose_nothing(form, monkeypatch):
    graph = nx.compose(nx.bipartite.gnmk_random_graph(4, 700, 1800, seed=4), nx.gnm_random_graph(704, 300, seed=4))
    product = product_of(batch_of(graph), form)
    pruned = product.best_non_edges(3000, 0), product.best_per_row(5, True)
    monkeypatch.setattr(Product, "_compiled_best", Product._tensor_best)
    monkeypatch.setattr(Product, "_is_hub", property(lambda self: self.graph.degree < 0))
    assert torch.equal(pruned[0].pairs, product.best_non_edges(3000, 0).pairs)
    assert torch.equal(pruned[1].pairs, product.best_per_row(5, True).pairs)


@pytest.mark.parametrize("form", FORMS)
def test_more_hubs_than_mask_bits_lose_nothing(form, monkeypatch):
    monkeypatch.setattr(products, "_HUB_DEGREE", 20)
    monkeypatch.setattr(products, "_HUB_RATIO", 0)
    product = product_of(batch_of(nx.expected_degree_graph([500 / (1 + at) ** 0.7 for at in range(1500)], 0)), form)
    assert product._is_hub.sum() > 63
    values, partners = (part[:, :3] for part in dense_scores(product).sort(dim=1, descending=True, stable=True))
    assert torch.equal(product.best_per_row(3, skip_edges=False).pairs[1], partners[values > 0])


def test_the_tensor_search_passes_hubs_by_unless_they_alone_make_winners(monkeypatch):
    graph = batch_of(nx.compose(nx.star_graph(4000), nx.gnm_random_graph(300, 900, seed=0)))
    allocation = Product(graph, 1 / graph.degree)
    expected = allocation.best_non_edges(500, seed=0)
    monkeypatch.setattr(Product, "_compiled_best", Product._tensor_best)
    assert torch.equal(allocation.best_non_edges(500, seed=0).pairs, expected.pairs)
    assert allocation.best_per_row(5, skip_edges=True) is None


def test_the_seed_spreads_ties_over_the_nodes():
    star = Product(batch_of(nx.star_graph(500)))
    first, second = (star.best_non_edges(50, seed).pairs for seed in (0, 1))
    assert not torch.equal(first, second)
    assert first.flatten().bincount().max() <= 2


def test_huge_hubs_with_massive_ties():
    graph = batch_of(nx.complete_bipartite_graph(2, 100_000))
    found = Product(graph).best_non_edges(10_000, seed=0)
    assert found.scores.tolist() == [100_000] + [2] * 9_999
    nearest = Product(graph, ends=graph.degree.double().rsqrt()).best_per_row(3, skip_edges=False)
    assert nearest.pairs[:, -3:].tolist() == [[100_001] * 3, [2, 3, 4]]


def test_the_tensor_search_waits_per_block_and_not_per_row(monkeypatch):
    def waits(nodes):
        product = Product(batch_of(nx.gnm_random_graph(nodes, 5 * nodes, seed=0)))
        with Waits() as seen:
            product.best_non_edges(nodes, seed=0)
        return seen.count

    monkeypatch.setattr(Product, "_compiled_best", Product._tensor_best)
    assert waits(2000) == waits(20)


@pytest.mark.cuda
@pytest.mark.parametrize("form", FORMS)
def test_cuda_agrees_with_cpu(form):
    batch = batch_of(*GRAPHS.values())
    here, there = product_of(batch, form), product_of(batch.to("cuda"), form)
    assert torch.allclose(there.at(batch.edges.cuda()).cpu(), here.at(batch.edges))
    assert torch.allclose(there.best_non_edges(20, 0).scores.cpu(), here.best_non_edges(20, 0).scores)
    assert torch.allclose(there.best_per_row(3, True).scores.cpu(), here.best_per_row(3, True).scores)


@pytest.mark.cuda
def test_cuda_agrees_with_cpu_at_hubs_whether_or_not_it_hands_the_search_back():
    graph = batch_of(nx.compose(nx.star_graph(4000), nx.gnm_random_graph(300, 900, seed=0)))
    here, there = (Product(own, 1 / own.degree) for own in (graph, graph.to("cuda")))
    assert torch.equal(there.best_non_edges(500, 0).pairs.cpu(), here.best_non_edges(500, 0).pairs)
    assert torch.equal(there.best_per_row(5, True).pairs.cpu(), here.best_per_row(5, True).pairs)
