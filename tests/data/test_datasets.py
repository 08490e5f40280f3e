import threading
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from lpcd import InputError
from lpcd.data import datasets
from lpcd.data.network import UNKNOWN

FILES = {
    "dolphins/dolphins.edges": "7\t3\n3\t7\n3\t3\n3\t12\n",
    "dolphins/dolphins.clusters": "12\t5\n3\t1\n7\t1\n9\t5",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve a tiny "dolphins" on loopback, and point the registry and the cache at it."""
    served = tmp_path / "served"
    (served / "dolphins").mkdir(parents=True)
    httpd = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    address = f"http://127.0.0.1:{httpd.server_port}"
    for name, text in FILES.items():
        (served / name).write_bytes(text.encode())
    registry = tmp_path / "downloads.toml"
    files = ", ".join(f'"{name}" = "{sha256(text.encode()).hexdigest()}"' for name, text in FILES.items())
    registry.write_text(f'[[source]]\naddress = "{address}/"\nfolder = ""\nfiles = {{{files}}}\n')
    monkeypatch.setattr(datasets, "REGISTRY", registry)
    monkeypatch.setenv("LPCD_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield served, address
    httpd.shutdown()
    httpd.server_close()


def test_karate_has_the_club_labels_and_no_weights():
    network = datasets.load("karate")
    assert (network.graph.num_nodes, network.graph.num_edges, network.graph.weight) == (34, 78, None)
    assert np.bincount(network.labels).tolist() == [17, 17]
    assert network.mixing == 11 / 78


def test_a_download_is_parsed_and_then_served_from_the_cache(server):
    served, _ = server
    network = datasets.load("dolphins")
    assert network.edges.T.tolist() == [[0, 1], [0, 3]]
    assert network.labels.tolist() == [0, 0, 1, 1]
    for name in FILES:
        (served / name).unlink()
    assert datasets.load("dolphins").graph.num_edges == 2


@pytest.mark.parametrize(
    ("spoil", "reason"), [(lambda f: f.unlink(), "HTTPError"), (lambda f: f.write_text("1"), "SHA")]
)
def test_a_failed_download_names_the_address_and_the_place(server, tmp_path, spoil, reason):
    served, address = server
    spoil(served / "dolphins/dolphins.edges")
    with pytest.raises(InputError, match=reason) as error:
        datasets.load("dolphins")
    place = tmp_path / "cache/dolphins/dolphins.edges"
    assert f"{address}/dolphins/dolphins.edges" in str(error.value)
    assert str(place) in str(error.value)
    assert not place.exists()


def test_the_registry_lists_exactly_the_files_of_the_names():
    wanted = [f"{stem}.{end}" for stem in datasets.LABELLED.values() for end in ("edges", "clusters")]
    wanted += [f"{stem}.mat" for stem in datasets.UNLABELLED.values()]
    assert sorted(datasets.downloads()) == sorted(wanted)


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "communities"),
    [
        ("dolphins", 62, 159, 2),
        ("polbooks", 105, 441, 3),
        ("football", 115, 613, 12),
        ("polblogs", 1224, 16715, 2),
        ("email_eu_core", 1005, 16064, 42),
        ("cora_full", 23166, 89157, 70),
        ("usair", 332, 2126, 0),
        ("ns", 1589, 2742, 0),
        ("router", 5022, 6258, 0),
    ],
)
def test_published_sizes(real_data, monkeypatch, name, nodes, edges, communities):
    monkeypatch.setenv("LPCD_DATA_DIR", str(real_data / "downloads"))
    network = datasets.load(name)
    assert (network.graph.num_nodes, network.graph.num_edges) == (nodes, edges)
    assert len(set(network.labels) - {UNKNOWN}) == communities


def test_an_unknown_name_gets_a_hint():
    with pytest.raises(InputError, match="Did you mean 'football'"):
        datasets.load("footbal")


def test_shuffling_keeps_the_network_and_hides_the_communities():
    network = datasets.load("karate")
    shuffled = [network.shuffled(seed) for seed in range(200)]
    assert {copy.mixing for copy in shuffled} == {network.mixing}
    assert all(copy.graph.nodes.tolist() == list(range(34)) for copy in shuffled)
    assert np.abs(np.mean([copy.labels for copy in shuffled], axis=0) - 0.5).max() < 0.15


def test_own_files_give_the_same_copies_whatever_the_order_of_their_rows(tmp_path):
    rows = ["a,b", "b,c", "c,a", "c,d"]
    (tmp_path / "labels.csv").write_text("node,community\na,x\nb,x\nc,y\n")
    copies = []
    for order in (rows, rows[::-1]):
        (tmp_path / "edges.csv").write_text("\n".join(["source,target", *order]))
        copies.append(
            datasets.Files(edges=str(tmp_path / "edges.csv"), labels=str(tmp_path / "labels.csv"))().shuffled(1)
        )
    assert copies[0].edges.tolist() == copies[1].edges.tolist()
    assert [copy.mixing for copy in copies] == [2 / 3, 2 / 3]
    assert (copies[0].labels == UNKNOWN).sum() == 1
