import pandas as pd
import pytest

import lpcd
from lpcd.data.readers import read_labels, read_pairs

NODES = pd.Index(["1", "007", "=x", "2"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "2 red\n1 red\n007 blue\n9 blue\n"),
        ("l.txt", "# who is where\n1\t1\n2\t1\n007\t2\n"),
        ("l.csv", "Teams\nTeam;Who\nred;1\nred;2\nblue;007\n;=x\n"),
        ("l.csv", "Id,Label,modularity_class\n1,Ann,4\n2,Bob,4\n007,Cy,1\n"),
        ("l.gml", "graph [ node [ id 1 value 3 ] node [ id 2 value 3 ] node [ id 007 value 5 ] ]"),
    ],
)
def test_labels_follow_the_graphs_nodes(save, name, text):
    assert read_labels(save(text, name), NODES).tolist() == [0, 1, -1, 0]


def test_labels_match_a_graph_of_numbers_and_take_a_column(save):
    path = save("id,age,club\n1,30,a\n0,30,b\n")
    assert read_labels(path, pd.RangeIndex(3), column="Club").tolist() == [1, 0, -1]


def test_only_lpcds_own_files_are_unescaped(save):
    assert read_labels(save("node,community,confidence\n'=x,5,\n1,6,\n"), NODES).tolist() == [1, -1, 0, -1]
    assert read_labels(save("node,group\n'=x,5\n1,6\n"), NODES).tolist() == [0, -1, -1, -1]
    assert read_pairs(save("source,target,score\n'=x,1,0.5\n"), NODES).tolist() == [[2], [0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,a\n2,a\n1,b\n", "'1' in both 'a' and 'b'"),
        ("p,a\nq,b\n", "no community to any node"),
        ("id,age,club\n1,30,a\n", "--label-column"),
        ("0\n1\n1\n", "one column"),
    ],
)
def test_bad_labels(save, text, message):
    with pytest.raises(lpcd.InputError, match=message):
        read_labels(save(text), NODES)


@pytest.mark.parametrize("text", ["007,1\n2,=x\n", "sire,dam\n007,1\n2,=x\n", "why,to,from\nhunch,1,007\n,=x,2\n"])
def test_pairs_keep_their_order(save, text):
    assert sorted(map(sorted, read_pairs(save(text), NODES).T.tolist())) == [[0, 1], [2, 3]]


def test_a_pair_must_be_in_the_graph(save):
    with pytest.raises(lpcd.InputError, match="1 id that the graph lacks: '7'"):
        read_pairs(save("1,7\n1,2\n"), NODES)
