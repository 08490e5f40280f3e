"""The formats of network tools, packed files and the limits."""

import bz2
import csv
import gzip
import lzma

import igraph
import networkx as nx
import pytest
import scipy.io

import lpcd
from lpcd.data.bipartite import is_bipartite
from lpcd.data.readers import file
from tests.data.readers.conftest import edges_of

MTX = "%%MatrixMarket matrix coordinate real general\n"


def awkward():
    graph = nx.Graph()
    graph.add_weighted_edges_from([("007", "NA", 0.5), ("NA", "Zoë & <b>", 1e-05), ("007", "1234567890123456789", 3)])
    graph.add_node("lone")
    return graph


@pytest.mark.parametrize(
    ("write", "name"),
    [(nx.write_graphml, "g.GraphML"), (nx.write_gexf, "g.xml"), (nx.write_gml, "g.gml.gz"), (nx.write_pajek, "g.txt")],
)
def test_what_networkx_writes(tmp_path, write, name):
    write(awkward(), tmp_path / name)
    graph = lpcd.read_graph(tmp_path / name)
    assert (list(graph.nodes), edges_of(graph)) == (list(awkward()), edges_of(awkward()))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["graphml", "gml", "pajek"])
def test_what_igraph_writes(tmp_path, format):
    written = igraph.Graph.TupleList(awkward().edges(data="weight"), weights=True)
    written.write(str(tmp_path / "graph"), format)
    found = edges_of(lpcd.read_graph(tmp_path / "graph"))
    assert list(found.values()) == pytest.approx(list(edges_of(written).values()))
    assert ("007", "NA") in found


def test_networkx_lists(tmp_path):
    club = nx.karate_club_graph()
    nx.write_edgelist(club, tmp_path / "g.edgelist")
    nx.write_adjlist(club, tmp_path / "g.adjlist")
    assert edges_of(lpcd.read_graph(tmp_path / "g.edgelist")) == edges_of(club)
    assert edges_of(lpcd.read_graph(tmp_path / "g.adjlist")) == dict.fromkeys(edges_of(club), 1)


@pytest.mark.parametrize("dense", [False, True])
def test_what_scipy_writes(tmp_path, dense):
    matrix = nx.to_scipy_sparse_array(nx.karate_club_graph())
    scipy.io.mmwrite(tmp_path / "g.mtx", matrix.toarray() if dense else matrix)
    assert (lpcd.read_graph(tmp_path / "g.mtx").to_scipy() != matrix).nnz == 0


@pytest.mark.parametrize(
    ("name", "text", "nodes", "edges"),
    [
        ("g.mtx", "%MatrixMarket matrix coordinate integer symmetric \r\n3 3 1\r\n2 1 1.5", "123", {("1", "2"): 1.5}),
        ("g.sif", "a pp\xa0b\u3000c\nd\nb pd a\n", "abcd", {("a", "b"): 1, ("a", "c"): 1}),
        ("g.sif", "source\ttype\ttarget\na b\tbinds to\tc\n", ["a b", "c"], {("a b", "c"): 1}),
        (
            "g.net",
            '*Network x\n*Vertices 4\n1 "a" 0.1 0.2 box club "x"\n2 b\n\n*Arcs :1 "r"\n1 2 3 c Red\n\n'
            "*Edgeslist\n3 1 2\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
            "ab34",
            {("a", "b"): 3, ("3", "a"): 1, ("3", "b"): 1},
        ),
        ("g.net", '*Vertices 2\n1 "x"\n2 "x"\n*Matrix\n0 2\n2 0\n', "12", {("1", "2"): 2}),
        (
            "g.gml",
            'graph [ node [ id "a" ] node [ id 007 ] edge [ source "a" target 007 value 4 ] '
            'edge [ source 007 target "a" ] ]',
            ["a", "007"],
            {("007", "a"): 1},
        ),
        (
            "g.gexf",
            '<gexf xmlns="http://gexf.net/1.3"><graph><nodes><node id="0" label="a"/><node id="1" label="b"/></nodes>'
            '<edges><edge source="0" target="1" weight="2.5"/></edges></graph></gexf>',
            "ab",
            {("a", "b"): 2.5},
        ),
        (
            "g.graphml",
            '<graphml><key id="w" for="edge" attr.name="Weight"><default>2</default></key>'
            '<graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
            "ab",
            {("a", "b"): 2},
        ),
        (
            "g.sif",
            "# made by hand\n#a\tpp\t b \t \t\n \t\nb\tpp\tc\n",
            ["#a", "b", "c"],
            {("#a", "b"): 1, ("b", "c"): 1},
        ),
        (
            "g.sif",
            f"a pp b\n{'x' * 500} pp a\n" + "a pp b\n" * 50,
            ["a", "b", "x" * 500],
            {("a", "b"): 1, ("a", "x" * 500): 1},
        ),
        ("g.sif", "node1 pp node2\nnode3\n", ["node1", "node2", "node3"], {("node1", "node2"): 1}),
        ("g.sif", "geneA pp geneB\nx pp y\n", ["geneA", "geneB", "x", "y"], {("geneA", "geneB"): 1, ("x", "y"): 1}),
        ("g.adjlist", "% who\na: b c\nd:\n", "abcd", {("a", "b"): 1, ("a", "c"): 1}),
        (
            "g.net",
            '% c\n*Vertices 3\n1 "" 0.1\n2 "b 5\\ c"\n% c\n3 d"e\n*Edges\n*Edges\n1 2 l "x 7"\n"2" "3" .5\n',
            ["1", "b 5\\ c", 'd"e'],
            {("1", "b 5\\ c"): 1, ("b 5\\ c", 'd"e'): 0.5},
        ),
        (
            "g.gml",
            '# a 5" disk\ngraph [ node [ id -1 ] node [ id "7" ] node [ id 12345678901 ] '
            'edge [ source 7 target -1 weight 1.E-1 note "id 07 1." ] ]',
            ["-1", "7", "12345678901"],
            {("-1", "7"): 0.1},
        ),
        (
            "g.graphml",
            '<g:graphml xmlns:g="g" xmlns:y="y"><g:key id="w" attr.name="weight"/><g:graph><g:node id="n0"><g:graph>'
            '<g:node id="n1"><g:data key="d"><y:Shape><y:NodeLabel>b<y:M/></y:NodeLabel></y:Shape></g:data></g:node>'
            '</g:graph><g:data key="d"><y:NodeLabel>a &amp; z</y:NodeLabel></g:data></g:node>'
            '<g:edge source="n0" target="n1"/><g:data key="w">9</g:data></g:graph></g:graphml>',
            ["a & z", "b"],
            {("a & z", "b"): 1},
        ),
    ],
)
def test_dialects(read, name, text, nodes, edges):
    graph = read(text, name)
    assert (list(graph.nodes), edges_of(graph)) == (list(nodes), edges)


def test_attributes_can_be_chosen(read):
    text = 'graph [ directed 1 node [ id 5 label "a" ] node [ id 9 label "b" ] edge [ source 5 target 9 value 4 ] ]'
    assert edges_of(read(text, "g.gml", weight="value", names="id")) == {("5", "9"): 4}
    notes = " ".join(read(text, "g.gml").notes)
    assert "unused: 'value'" in notes
    assert "Direction was ignored" in notes


@pytest.mark.parametrize(("pack", "suffix"), [(gzip, "GZ"), (bz2, "bz2"), (lzma, "xz")])
def test_packed_files(read, pack, suffix):
    packed = pack.compress(b"a pp b\nb pp c\n")
    assert read(packed, f"g.sif.{suffix}").num_edges == 2
    assert read(pack.decompress(packed), f"g.sif.{suffix}").num_edges == 2
    with pytest.raises(lpcd.InputError, match="cut short"):
        read(packed[:-9], f"g.sif.{suffix}")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.mtx", MTX + "4000000000 4000000000 1\n1 2 1\n", "line 2: .*4,000,000,000 nodes"),
        ("g.mtx", MTX + "3 3 4000000000\n1 2 1\n", "line 2: more entries"),
        ("g.mtx", MTX + "3 4 1\n1 2 1\n", "line 2: .*square"),
        ("g.mtx", MTX + "1 2\n2 3\n", "line 2: .*--format edges"),
        ("g.mtx", MTX + "3 3 1\n1 2 0,5\n", "line 3: .*decimal points"),
        ("g.mtx", MTX + "3 3 2\n1 2 1e-3\n2 3 -1\n", "line 4: the weight is negative"),
        ("g.mtx", MTX + "3 3 2\n1 2 1\n2 4 1\n", "line 4: this is not valid MatrixMarket"),
        ("g.net", "*Vertices 4000000000\n*Edges\n1 2\n", "line 1: .*4,000,000,000 nodes"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n1\n", "line 4: an edge needs two ends"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3: vertex 3"),
        ("g.net", "% c\n\n*Vertices 2\n1 a\n*Arcs\n1 2\n\n*Edgeslist\n% c\n1 2 3\n", "line 10: vertex 3"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n1\n", "line 4: .*square"),
        ("g.net", "*Vertices 2\n*Edges\n1 2 -1\n", "from 1 to 2 .*negative"),
        ("g.paj", "*Network a\n*Vertices 2\n*Network b\n*Vertices 2\n", "2 networks"),
        ("g.gml", "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 2: this is not valid GML"),
        ("g.graphml", "<graphml><graph>\n<node id='a'></graph>", "line 2: this is not valid XML"),
        ("g.graphml", '<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
        ("g.graphml", "<graphml><graph><node id='a'/></graph></graphml>", "no edges"),
        ("g.sif", "a pp b\nb c\n", "line 2: SIF needs"),
        ("g.txt", "1 2 {}\n2 3 {oops}\n", "line 2: expected two ids"),
        ("g.xlsx", "a,b\n", "not a sound .xlsx"),
        ("g.csv", "\n<!DOCTYPE html>\n<html lang='en'>", "web page"),
        ("g.dot", "digraph G {\na -> b\nb -> c\n}", "DOT"),
        ("g.json", '{"nodes": [1, 2],\n"links": [1, 2]}', "JSON"),
        ("g.dl", "dl\nn=2\nformat=edgelist1\ndata:\n1 2\n", "UCINET"),
    ],
)
def test_a_broken_file_names_the_cause(read, name, text, message):
    with pytest.raises(lpcd.InputError, match=f"{name}.*{message}"):
        read(text, name)


def test_a_file_that_unpacks_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(file, "ALWAYS_UNPACKED", 1000)
    with pytest.raises(lpcd.InputError, match="200 times its size"):
        read(gzip.compress(b"a b\n" * 10**6), "g.txt.gz")


def test_a_path_must_be_a_file(tmp_path):
    with pytest.raises(lpcd.InputError, match="does not exist"):
        lpcd.read_graph(tmp_path / "absent.csv")
    with pytest.raises(lpcd.InputError, match="not a regular file"):
        lpcd.read_graph(tmp_path)


def test_is_bipartite_agrees_with_networkx():
    for seed in range(30):
        graph = nx.gnm_random_graph(12, 9, seed=seed)
        assert is_bipartite(lpcd.as_graph(graph)) == nx.is_bipartite(graph)


def test_published_files(real_data):
    folder = real_data / "files"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        try:
            graph = lpcd.read_graph(folder / row["file"])
        except lpcd.InputError:
            assert row["expect"] != "read", row["file"]
        else:
            assert (graph.num_nodes, graph.num_edges) == (int(row["nodes"]), int(row["edges"])), row["file"]
