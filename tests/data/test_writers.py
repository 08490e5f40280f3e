import io
from itertools import pairwise

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import lpcd
from lpcd.data.escape import escape, unescape
from lpcd.data.writers import positions_of, whole_file, write_csv, write_graphml, write_xlsx

IDS = ["=1+1", "'=1+1", "-5", "@x", "+", "007", "NA", "'tis", 'a"b,c', "x;=1", "# 1", "<b>&amp;", "Zoë", "{=A1}"]


def written(write, *content):
    write(stream := io.BytesIO(), *content)
    return io.BytesIO(stream.getvalue())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half(path):
        with whole_file(path, overwrite=True) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    (path := tmp_path / "a.csv").write_text("old")
    for target in (path, tmp_path / "new.csv"):
        with pytest.raises(KeyboardInterrupt):
            write_half(target)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(lpcd.InputError, match="--force"), whole_file(tmp_path / "a.csv"):
        (tmp_path / "a.csv").write_text("theirs")
    assert (tmp_path / "a.csv").read_text() == "theirs"


@pytest.mark.parametrize("text", [*IDS, " =1", "\t1", "''+1", ""])
def test_the_escape_hides_formulas_and_can_be_undone(text):
    assert not escape(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unescape(escape(text)) == text


def test_lpcd_reads_its_own_csv_exactly(tmp_path):
    pairs = pd.DataFrame({"source": IDS[:-1], "target": IDS[1:], "score": 0.5})
    (tmp_path / "pairs.csv").write_bytes(written(write_csv, pairs).read())
    assert list(lpcd.read_graph(tmp_path / "pairs.csv").nodes) == IDS
    assert list(pd.read_csv(tmp_path / "pairs.csv").source[:3]) == ["'=1+1", "''=1+1", "'-5"]


@pytest.mark.parametrize("node", ["plain", "a,b", 'say "b"', "two\nlines"])
def test_csv_holds_what_pandas_would_write(node):
    table = pd.DataFrame({"node": [node, "b"], "community": [10**12, 0], "score": np.float32([0.1, np.nan])})
    pd.testing.assert_frame_equal(
        pd.read_csv(written(write_csv, table)), pd.read_csv(io.StringIO(table.to_csv(index=False)))
    )
    assert written(write_csv, table[:0]).read() == b"node,community,score\n"


@pytest.mark.parametrize("ids", [[5, 3, 9], ["5", 5, (1, 2)], [(0, 1), (1, 0), (1, 1)]])
def test_pairs_are_found_again_under_any_ids(ids):
    graph = lpcd.as_graph(nx.cycle_graph(ids))
    assert positions_of(graph, graph.to_frame()).tolist() == graph.edges.tolist()
    assert positions_of(graph, graph.to_frame()[:0]).shape == (2, 0)


def test_a_workbook_holds_ids_as_text_cells():
    table = pd.DataFrame({"node": IDS, "community": 3, "confidence": np.nan})
    rows = list(openpyxl.load_workbook(written(write_xlsx, {"communities": table}))["communities"].rows)[1:]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(node, "s") for node in IDS]
    assert [cell.value for cell in rows[0][1:]] == [3, None]


def test_graphml_keeps_ids_and_marks_each_edge(tmp_path):
    ids = [*IDS, " a\tb\n"]
    graph = lpcd.as_graph(nx.Graph((a, b, {"weight": 2.5}) for a, b in pairwise(ids)))
    nodes = pd.DataFrame({"community": range(len(ids)), "confidence": np.nan})
    missing = pd.DataFrame({"source": [ids[2]], "target": [ids[0]], "score": [0.75]})
    spurious = pd.DataFrame({"source": [ids[1]], "target": [ids[0]], "score": [0.25]})
    (path := tmp_path / "g.graphml").write_bytes(written(write_graphml, graph, nodes, missing, spurious).read())

    found = nx.read_graphml(path)
    assert list(found.nodes(data="community")) == list(zip(ids, range(len(ids)), strict=True))
    assert found.edges[ids[0], ids[1]] == {"status": "suspect", "score": 0.25, "weight": 2.5}
    assert found.edges[ids[0], ids[2]] == {"status": "predicted", "score": 0.75}
    assert found.edges[ids[1], ids[2]] == {"status": "observed", "weight": 2.5}
    again = lpcd.read_graph(path)
    assert (list(again.nodes), again.to_frame().equals(graph.to_frame())) == (ids, True)
