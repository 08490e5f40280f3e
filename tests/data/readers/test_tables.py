"""Edge lists and matrices, as programs and people save them."""

import random

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import lpcd
from lpcd.data.readers.cells import distinct
from tests.data.readers.conftest import edges_of
from tests.helpers import karate

TRIANGLE = {("ann", "bob"): 1.5, ("bob", "cy"): 2.0, ("ann", "cy"): 1200.25}
PLAIN = dict.fromkeys(TRIANGLE, 1.0)
ROWS = "ann,bob,1.5\nbob,cy,2\ncy,ann,1200.25\n"
CLEAN = "source,target,weight\n" + ROWS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,,\n\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1\u202f200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace("bob,cy", "\n  \n,,\n# checked, twice, by hand, today\nbob,cy"),
        CLEAN.replace("bob,cy", "source,target,weight\nbob,cy"),
        "sep=,\nContacts of 2024,,\nExported,today,by me\n\nSOURCE ,Target,Weight (kg)\n" + ROWS,
        "# FromNodeId\tToNodeId\tWeight\n" + ROWS.replace(",", "\t"),
        "#node1,node2,combined_score\n" + ROWS,
        "protein1,protein2,combined_score\n" + ROWS,
        "People,,Values\nhero,rival,weight\n" + ROWS,
        "hero,sidekick,weight\n" + ROWS,
        "Weight,Target,Source\n1.5,bob,ann\n2,cy,bob\n1200.25,ann,cy\n",
        ",p,q,weight\n0,ann,bob,1.5\n1,bob,cy,2\n2,cy,ann,1200.25\n",
        '"from" "to" "weight"\n"1" "ann" "bob" 1.5\n"2" "bob" "cy" 2\n"3" "cy" "ann" 1200.25\n',
        "% sym posweighted\n% 3 3 3\nann bob 1.5 1247658439\nbob cy 2 1247658440\ncy ann 1200.25 1247658441\n",
        ",ann,bob,cy\nann,0,1.5,1200.25\nbob,1.5,0,2\ncy,1200.25,2,0\n",
        "Ties\nname;cy;bob;ann\nann;1200,25;1,5;-\nbob;2;-;\ncy;-;;\n",
        "ann bob cy\nann NA 1.5 1200.25\nbob 1.5 NA 2\ncy 1200.25 2 NA\n",
        "ann,bob,cy\n0,1.5,1200.25\n1.5,0,2\n1200.25,2,0\n",
        ",V1,V2,V3\nann,0,1.5,1200.25\nbob,1.5,0,2\ncy,1200.25,2,0\n",
    ],
)
def test_spellings_of_one_weighted_graph(read, text):
    assert edges_of(read(text)) == TRIANGLE


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "source,target,timestamp\n" + ROWS,
        "person,friend\nann,bob\nbob,cy\ncy,ann\n",
        "u,v\nann,bob\nbob,cy\ncy,ann\n",
        "home,away,score1,score2\nann,bob,1,2\nbob,cy,2,0\ncy,ann,0,1\n",
        "V1,V2,V3\nann,bob,1\nbob,cy,2\ncy,ann,7\n",
        "ann -> bob\nbob -> cy\ncy -> ann\n",
        "0,1\nann,bob\nbob,cy\ncy,ann\n",
        "1,ann,bob\n2,bob,cy\n3,cy,ann\n",
        "id,who,whom\n1,ann,bob\n2,bob,cy\n3,cy,ann\n",
        "31220 ann bob 1A 1A\n31220 bob cy 1A 2B\n31240 cy ann 2B 1A\n",
        "1385982020,ann,bob\n1385981020,bob,cy\n1385983020,cy,ann\n",
        "2024-01-02,ann,bob\n2024-01-01,bob,cy\n2024-01-03,cy,ann\n",
        "from,to,user_a,user_b\n1/2/2024,2/2/2024,ann,bob\n1/2/2024,3/2/2024,bob,cy\n1/2/2024,4/2/2024,cy,ann\n",
        "ann\tknows\tbob\nbob\tlikes\tcy\ncy\tknows\tann\n",
        "source,target,weight\nann,bob,\nbob,cy,\ncy,ann,\n",
        'source,target,note\nann,bob,"two\nlines"\nbob,cy,\ncy,ann,x\n',
    ],
)
def test_times_and_row_numbers_are_neither_ends_nor_weights(read, text):
    assert edges_of(read(text)) == PLAIN


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "7.0"],
        ["NA", "null", "nan"],
        ["p#1", "#tag", "50%"],
        ["#python", "#numpy", "#torch"],
        ["Zoë", "Zoe\u0308y", "钾架"],
        ["1234567890123456789", "1234567890123456788", "5"],
        ["user1", "user2", "user3"],
        ["source", "target", "sink"],
        ["=1+1", "'=2", "<script>"],
        ['Li, "Wei"', "a;b", "x" * 300],
    ],
)
@pytest.mark.parametrize("header", [False, ["From", "To"]])
def test_ids_come_back_exactly(read, ids, header):
    graph = read(pd.DataFrame([ids[:2], ids[1:], ids[::-2]]).to_csv(index=False, header=header))
    assert (list(graph.nodes), graph.num_edges) == (ids, 3)


def ring(ids, more=""):
    return "".join(f"{a},{b}{more}\n" for a, b in zip(ids, ids[1:] + ids[:1], strict=True))


NUMBERS = [str(7 * number % 31) for number in range(31)]
CODES = [f"n{number}" for number in NUMBERS]
PEOPLE = [f"{first} {last}" for first in ("Ann", "Bo", "Cy", "Di", "Ed") for last in ("Li", "Wu", "Ng", "Oz", "Ma")]
GENES = ["TP53", "MDM2", "EGFR", "KRAS", "AKT1"]
TEAMS = [f"Team {letter}" for letter in "CDEFGH"]


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Madonna,Cher", ring(PEOPLE)),
        ("admin,root", ring(PEOPLE)),
        ("CDK1,CDK2", ring(GENES)),
        ("ann@x.org,bo@y.org", ring(PEOPLE)),
        ("ZX-81,QL-9", ring(CODES)),
        ("ZX-81,QL-9", ring(NUMBERS[:5])),
        ("Zoë Li,Åke Berg", ring(NUMBERS)),
        ("ann,bob,knows", ring(CODES, ",knows")),
        ("Madonna,Cher,NA", ring(PEOPLE, ",1.5")),
        ("Team Red,Team Blue", ring(["Team Gold", "Team Pink", "Team Grey"])),
    ],
)
def test_an_odd_first_edge_is_not_taken_for_a_header(read, first, rest):
    with pytest.raises(lpcd.InputError, match=r"line 1: .*--header or --no-header"):
        read(f"{first}\n{rest}")
    assert list(read(f"{first}\n{rest}", header=False).nodes[:2]) == first.split(",")[:2]


@pytest.mark.parametrize(("first", "ids"), [("Team A,Team B", TEAMS), ("n77,n78", CODES), ("7,8", PEOPLE)])
def test_a_first_edge_on_its_own_is_kept(read, first, ids):
    assert read(f"{first}\n{ring(ids)}").num_edges == len(ids) + 1


@pytest.mark.parametrize(
    ("names", "ids", "more"),
    [
        ("sire,dam", NUMBERS, ""),
        ("sire,dam", CODES, ""),
        ("Kunde,Lieferant", CODES, ""),
        ("V1,V2", NUMBERS, ""),
        ("V1,V2", GENES, ""),
        ("drug,disease", GENES, ""),
        ("Paper ID,Cited Work", NUMBERS, ""),
        ("sire,dam,foals", PEOPLE, ",3"),
        ("sire,dam,relation", PEOPLE, ",bred"),
        ("trustor,trustee", PEOPLE, ""),
        ("home side,away side", PEOPLE, ""),
        ("Von,Nach", PEOPLE, ""),
        ("who,whom", PEOPLE, ""),
        ("Team,Opponent", TEAMS, ""),
    ],
)
def test_unusual_column_names_are_a_header(read, names, ids, more):
    assert list(read(f"{names}\n{ring(ids, more)}").nodes) == ids


def test_quotation_marks_within_an_unquoted_id_stay(read):
    assert list(read('from\tto\n"Weird Al" Y\t"b"\nb\t5" disk\n').nodes) == ['"Weird Al" Y', "b", '5" disk']


def test_a_long_id_far_down_is_not_cut(read):
    graph = read("source,target\n" + "a,b\n" * 2000 + f"a,{'x' * 20}\na,{'x' * 21}\n")
    assert list(graph.nodes) == ["a", "b", "x" * 20, "x" * 21]


def test_one_name_with_two_encodings_of_its_accent_is_one_node(read):
    assert list(read("source,target\nZoë,a\nZoe\u0308,b\n").nodes) == ["Zoë", "a", "b"]


def test_a_no_break_space_does_not_make_another_node(read):
    assert list(read("source,target\nAnn Lee,a\nAnn\xa0Lee,b\n").nodes) == ["Ann Lee", "a", "b"]


def test_distinct_agrees_with_pandas():
    draw = random.Random(0)
    texts = ["".join(draw.choices("abé", k=draw.randint(1, 11))) for _ in range(5000)]
    codes, values = distinct(np.array([text.encode() for text in texts], dtype="S24"))
    expected = pd.factorize(np.array(texts, dtype=object))
    assert (codes.tolist(), values) == (expected[0].tolist(), list(expected[1]))


@pytest.mark.parametrize(
    "write",
    [
        lambda graph: nx.to_pandas_edgelist(graph).to_csv(),
        lambda graph: pd.DataFrame(graph.edges).to_csv(),
        lambda graph: "34 78\n" + "\n".join(nx.generate_edgelist(graph, data=False)),
        lambda graph: "34\n" + "\n".join(f"{a} {b}\t{(a + b) % 5}" for a, b in graph.edges),
        lambda graph: "#comment\n" + "\n#1 9\n".join(nx.generate_edgelist(graph, data=False)),
        lambda graph: nx.to_pandas_adjacency(graph).to_csv(),
        lambda graph: nx.to_pandas_adjacency(graph, dtype=int).to_csv(index=False),
        lambda graph: nx.to_pandas_adjacency(graph, dtype=int).to_csv(index_label="id"),
        lambda graph: nx.to_pandas_adjacency(graph).add_prefix("X").to_csv(sep=";", decimal=","),
    ],
)
def test_numbered_nodes(read, write):
    assert edges_of(read(write(karate()))) == edges_of(karate())


def test_a_bare_matrix_numbers_its_nodes_from_one(read):
    text = nx.to_pandas_adjacency(karate()).to_csv(header=False, index=False, sep=" ", float_format="%.3e")
    assert edges_of(read(text)) == edges_of(nx.relabel_nodes(karate(), lambda node: node + 1))


def test_konect_keeps_the_two_sides_of_a_bipartite_graph_apart(read):
    graph = read("% bip unweighted\n1 1\n1 2\n2 1\n", "out.shop")
    assert list(graph.nodes) == ["left:1", "right:1", "right:2", "left:2"]
    assert any("bipartite" in note for note in graph.notes)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (ROWS, {"weight": 3}, TRIANGLE),
        (
            "x,a,b,n\n" + "".join(f"q,{row}\n" for row in ROWS.split()),
            {"source": "A", "target": 3, "weight": "n"},
            TRIANGLE,
        ),
        (CLEAN.replace(",2", ",-2"), {"weight": False}, PLAIN),
        ("a,b\nb,a\na,b\n", {"repeats": "count"}, {("a", "b"): 3}),
        ("from,to,weight\na,b,2\nb,a,4\na,b,1\n", {}, {("a", "b"): 4}),
        ("from,to,weight\na,b,2\nb,a,4\na,b,1\n", {"repeats": "sum"}, {("a", "b"): 7}),
        ("from,to,weight\na,b,2\nb,a,4\na,b,1\n", {"repeats": "count"}, {("a", "b"): 3}),
        ("from;to;weight\na;b;1,234\n", {"decimal": ","}, {("a", "b"): 1.234}),
        ("from;to;weight\na;b;1,234\n", {"decimal": "."}, {("a", "b"): 1234}),
        ("sire,dam\nann,bob\nbob,cy\ncy,ann\n", {"header": True}, PLAIN),
        ("sire,dam\nann,bob\nbob,cy\ncy,ann\n", {"header": False}, PLAIN | {("dam", "sire"): 1}),
        ("ann:bob\nbob:cy\ncy:ann\n", {"separator": ":"}, PLAIN),
        ("ann bob cy\nbob cy\n", {"format": "adjlist"}, PLAIN),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, TRIANGLE),
    ],
)
def test_options(read, text, options, expected):
    assert edges_of(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "edges.csv is empty"),
        ("source,target\n", "no edges"),
        ("source,target\na,b\n\nc\n", "line 4: an edge needs two ends"),
        ('source,target,note\na,b,"x\ny"\nc,\n', "line 4: an edge needs two ends"),
        (CLEAN + "Total,,1203.75\n", "line 5: an edge needs two ends"),
        (CLEAN.replace(",2", ",-2"), "line 3: the weight '-2' is negative.*--unweighted"),
        (CLEAN.replace(",2", ",n/a"), "line 3: the weight 'n/a' is not a finite number"),
        (CLEAN.replace(",2", ",inf"), "line 3: the weight 'inf'"),
        (CLEAN.replace(",2", ","), "line 3: the weight is missing"),
        (CLEAN.replace(".", ","), "line 2: this row has more cells"),
        ("source,target\n" + "a,b\n" * 2000 + "Lee, Ann, Dr,b\n", "line 2002: this row has more cells"),
        ('source,target\na,b\n"c,d\ne,f\n', "line 3: a quotation mark"),
        ('source,target,note\na,b,"x\nc,d,\ne,f,"y"\n', "line 2: a quotation mark"),
        ("from;to;weight\na;b;2\nb;c;1,234\n", "line 3: .* could be 1234 or 1.234.*--decimal"),
        ("sire,dam\nann,bob\nbob,cy\ncy,ann\n", "line 1: .*--header or --no-header"),
        ("1 2 3 4\n2 3\n3 4\n", "line 1: .*--format adjlist"),
        ("ann\nbob\n", "one column"),
        ("1,ann\n2,bob\n3,cy\n", "row number.*--source and --target"),
        (nx.to_pandas_edgelist(karate()).to_csv(header=False), "row number.*--source and --target"),
        ("from,to\n1,2\n2,3\nTotal,5\n", "line 4: .*totals"),
        ("from,to\n1,2\n2,1.23457E+18\n", "line 3: a spreadsheet has rewritten"),
        ("from,to\n1,2.0\n2,3.0\n3,1.0\n", "line 2: .* as 1 and the other as 2.0"),
        (
            nx.to_pandas_adjacency(karate()).rename("n{}".format).reset_index().iloc[:, ::-1].to_csv(index=False),
            "line 1: the weight 'index'",
        ),
        ("name,friend1,friend2,friend3\na,b,c,d\nb,c,a,\nc,d,,\n", "three columns could hold ids"),
        ("a;b;c\nb;c;d\nc;d\n", "line 3: .*--format adjlist"),
        ("p1 binds g1\np2 binds g2\np1 blocks g3\n", "three columns could hold ids"),
        ("who,firm,from,to\nann,acme,1999,2001\nbob,acme,2001,2004\n", "'from' and 'to' could be measurements"),
        ("id,name,age\n4,ann,30\n9,bob,41\n7,cy,25\n", "--source and --target"),
        ("city_a,city_b,shop_a,shop_b\np,q,r,s\n", "several pairs.*--source and --target"),
        (",e1,e2,e3,e4\nann,1,0,1,0\nbob,0,1,1,0\ncy,1,1,0,1\n", "3 rows and 4 columns"),
        (",tea,gin,rum\nann,1,0,1\nbob,0,1,1\ncy,1,1,0\n", "rows and columns name different nodes"),
        (",a,b,c\na,0,1,1\nb,1,0,-1\nc,1,1,0\n", "line 3: the weight '-1' is negative"),
        ("source,target\nZoë,a\n".encode("cp1252"), "line 2: .*--encoding"),
        ("source,target\na\0b,c\n", "line 2: .*NUL"),
    ],
)
def test_a_broken_or_ambiguous_table_names_the_cause(read, text, message):
    with pytest.raises(lpcd.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "nope", "target": 2}, "no column 'nope'.*'source', 'target', 'weight'"),
        ({"source": 1}, "go together"),
        ({"source": 1, "target": "source"}, "both name"),
        ({"weight": "source"}, "both an end and the weight"),
        ({"wieght": 3}, "Did you mean 'weight'"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"names": "label"}, "--names has no meaning"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(lpcd.InputError, match=message):
        read(CLEAN, **options)


def test_the_notes_say_what_was_read(read):
    notes = " ".join(read("Source,Target,Year\na,b,1999\nb,a,2001\na,b,2002\nb,c,2002\nc,a,2003\nA,A,2004\n").notes)
    for said in ("'Source' and 'Target', no weights", "unused: 'Year'", "1 self-loop", "1 repeated edge", "direction"):
        assert said in notes
    assert "'a' and 'A'" in notes
    assert "4 nodes (1 with no edge) and 3 undirected edges" in notes
    assert "bipartite" not in notes
    assert any("both directions" in note for note in read("a b\nb a\nb c\nc b\n").notes)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_gives_its_one_sheet_of_edges(tmp_path):
    rows = [["Contacts"], [], ["Vertex 1", "Vertex 2", "Weight"], [7, "007", 0.5], ["007", 8.0, "2"], [9, 8, 1]]
    book = save_workbook(path := tmp_path / "book.XLSX", People=[["Id", "Age"], [7, 30]], Ties=rows)
    book["Ties"]["A6"].number_format = "000"
    book.save(path)
    assert edges_of(lpcd.read_graph(path)) == {("007", "7"): 0.5, ("007", "8"): 2, ("009", "8"): 1}


def test_a_workbook_names_the_sheet_and_the_row(tmp_path):
    rows = [["from", "to"], ["a", "b"]]
    save_workbook(path := tmp_path / "book.xlsx", May=rows, June=[*rows, [], ["c"]])
    assert lpcd.read_graph(path, sheet="may").num_edges == 1
    with pytest.raises(lpcd.InputError, match="--sheet one of: 'May', 'June'"):
        lpcd.read_graph(path)
    with pytest.raises(lpcd.InputError, match=r"\(sheet 'June'\), row 4: an edge needs two ends"):
        lpcd.read_graph(path, sheet="June")
