import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from neotag import ClusteringProblem, read_graph
from tests.io.files import edges_of, noted, refusal, write

PATH = {("1", "2"): 1, ("2", "3"): 1}
WEIGHTED = {("1", "2"): 0.5, ("2", "3"): 2}
NAMES = {("ann", "bob"): 1, ("bob", "cat"): 1}


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("1,2\n2,3\n", PATH),
        ("1 2", {("1", "2"): 1}),
        ("1\t2\n2 3\n", PATH),
        ("# A graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", PATH),
        ("#source target\n1 2\n#4 5\n2 3 # why\n", PATH),
        ("% sym unweighted\n% 2 3 3\n1 2\n2 3\n", PATH),
        ("My graph of friends\n1 2\n2 3\n", PATH),
        ("Network 2024\nsource target\n1 2\n2 3\n", PATH),
        ("2024\nsource,target\n1,2\n2,3\n", PATH),
        ("My friends\nann,bob\nbob,cat\n", NAMES),
        ('"from" "to"\n"1" 1 2\n"2" 2 3\n"3" 1 2\n', PATH),
        ("art,music\nname,user\nuser,art\n", {("art", "music"): 1, ("name", "user"): 1, ("art", "user"): 1}),
        ("node_1,node_2\n1,2\n2,3\n", PATH),
        (",source,target\n0,1,2\n1,2,3\n", PATH),
        (",0,1\n0,1,2\n1,2,3\n2,1,2\n", PATH),
        ("Id,Target,Type,Source\n0,2,x,1\n1,3,x,2\n", PATH),
        ("source,target,time\n1,2,5\n2,3,6\n", PATH),
        ("1 2 {}\n2 3 {}\n", PATH),
        ("1 2 0.5\n2 3 2\n", WEIGHTED),
        ("1 2 0,5\n2 3 2,0\n", WEIGHTED),
        ("1;2;0,5\n2;3;2,0\n", WEIGHTED),
        ("1, 2, 0.5\n2, 3, 2\n", WEIGHTED),
        ("1 2 {'weight': 0.5, 'kind': 'a b'}\n2 3 {'weight': 2}\n", WEIGHTED),
        ("Weight,from,to\n0.5,1,2\n2,2,3\n", WEIGHTED),
        ("a,b,value\n1,2,0.5\n2,3,2\n", WEIGHTED),
        (",1,2,3\n1,0,0.5,0\n2,0.5,0,2\n3,0,2,0\n", WEIGHTED),
        ("0,1,0\n1,0,2\n0,2,0\n", {("0", "1"): 1, ("1", "2"): 2}),
        ("0,1,1\n1,2,1\n2,0,1\n", {("0", "1"): 1, ("1", "2"): 1, ("0", "2"): 1}),
        ("ann,bob\nbob,cat\n", NAMES),
        ("u,v\nann,bob\nbob,cat\n", NAMES),
        ("Gene A,Gene B\nann,bob\nbob,cat\n", NAMES),
        ("u,v\nv,w\n", {("u", "v"): 1, ("v", "w"): 1}),
        ("node1,node2\nnode3,node4\n", {("node1", "node2"): 1, ("node3", "node4"): 1}),
        (
            "hub,1\n1,2\n2,hub\n3,4\n4,5\n",
            {("1", "hub"): 1, ("1", "2"): 1, ("2", "hub"): 1, ("3", "4"): 1, ("4", "5"): 1},
        ),
        ("#a,#b\n#b,#c\n", {("#a", "#b"): 1, ("#b", "#c"): 1}),
        (
            "New York\tSan Jose\nSan Jose\tEl Paso\n",
            {("New York", "San Jose"): 1, ("El Paso", "San Jose"): 1},
        ),
        ('"Lee, A" "Kim, B"\n"Kim, B" Poe\n', {("Kim, B", "Lee, A"): 1, ("Kim, B", "Poe"): 1}),
        ("007,7\n7,7.0\n", {("007", "7"): 1, ("7", "7.0"): 1}),
        ("9007199254740993,9007199254740992\n", {("9007199254740992", "9007199254740993"): 1}),
    ],
)
def test_edge_lists(tmp_path, text, edges):
    assert edges_of(read_graph(write(tmp_path, "edges.txt", text))) == edges


def test_each_guess_is_noted(tmp_path):
    def read(text):
        return read_graph(write(tmp_path, "edges.csv", text))

    assert read("source,target,weight\n1,2,3\n").notes == ()
    assert read("1,2\n2,3\n").notes == ()
    assert noted(read("1,2,3\n"), "edges.csv: Read column 3 as weights")
    assert noted(read("source,target,score\n1,2,3\n"), "--weight-column")
    assert noted(read("ann,bob\nbob,cat\n"), "as data; see --header")
    assert noted(read("Title\nsource,target\n1,2\n"), "Skipped 1 row")
    assert noted(read("".join(f"{n},{n + 1}\n" for n in range(30)) + "3,NaN\n"), "except 'NaN'")
    assert noted(read("source,target\ncaf\u00e9,cafe\u0301\n"), "look alike")


def test_options_settle_what_a_file_leaves_open(tmp_path):
    path = write(tmp_path, "edges.csv", "who,friend\nann,bob\nbob,cat\n")
    assert "--header or --no-header" in refusal(read_graph, path)
    assert edges_of(read_graph(path, header=True)) == NAMES
    assert len(read_graph(path, header=False).ids) == 5

    path = write(tmp_path, "edges.txt", "1 2 1700000000\n2 3 1700000050\n")
    assert "looks like times" in refusal(read_graph, path)
    assert edges_of(read_graph(path, weight=None)) == PATH

    path = write(tmp_path, "edges.txt", "1 2 9 0.5\n2 3 9 2\n")
    assert "--weight-column 3" in refusal(read_graph, path)
    assert edges_of(read_graph(path, weight="4")) == WEIGHTED

    path = write(tmp_path, "edges.csv", "day,caller,called,minutes\n9,1,2,0.5\n9,2,3,2\n")
    assert edges_of(read_graph(path, edge_columns=("caller", "Called"), weight="minutes")) == WEIGHTED
    assert "no column 'hours'" in refusal(read_graph, path, weight="hours")


def test_a_first_row_is_data_if_it_recurs_anywhere(tmp_path):
    letters = "abcdefghijklmnopqrst"
    text = "ann,bob\n" + "".join(f"x{a},y{b}\n" for a in letters for b in letters) + "xa,bob\n"
    assert read_graph(write(tmp_path, "edges.csv", text)).ids[:2] == ("ann", "bob")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,3,inf", "row 4, column 'weight' is infinite"),
        ("2,3,NaN", "row 4, column 'weight' is missing"),
        ("2,3,", "row 4, column 'weight' is missing"),
        ("2,3,heavy", "row 4, column 'weight' is 'heavy'"),
        ("2,,1", "row 4, column 'target' is missing"),
        ("2,3,1,1", "Row 4 has more cells"),
    ],
)
def test_faults_name_their_row_and_column(tmp_path, row, cause):
    path = write(tmp_path, "edges.csv", f"source,target,weight\n1,2,1\n\n{row}\n3,4,1\n")
    assert cause in refusal(read_graph, path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a b\nb c 0.5\nc d 1\n", "row 1, column 3 is missing"),
        ("source,target,weight\na,b,1,5\nb,c,2,5\n", "Row 2 has more cells"),
        ("1,2,3,4\n2,3,1,5\n3,4,1,6\n4,1,1,7\n", "--weight-column"),
        ("1,2,nan\n2,3,nan\n", "row 1, column 3 is missing"),
    ],
)
def test_odd_rows_are_not_explained_away(tmp_path, text, cause):
    assert cause in refusal(read_graph, write(tmp_path, "edges.txt", text))


def test_every_format_gives_the_same_problem(tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    matrix = nx.to_scipy_sparse_array(graph)
    nx.write_gml(graph, tmp_path / "a.gml")
    nx.write_gml(graph, tmp_path / "a.gml.gz")
    nx.write_graphml(graph, tmp_path / "a.graphml")
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
    sparse.save_npz(tmp_path / "a.npz", matrix)
    np.save(tmp_path / "a.npy", matrix.toarray())
    np.savetxt(tmp_path / "a.txt", matrix.toarray())
    nx.to_pandas_adjacency(graph).to_csv(tmp_path / "a.csv")
    expected = ClusteringProblem.from_graph(graph, 2).input_hash
    for path in tmp_path.iterdir():
        assert ClusteringProblem.from_graph(read_graph(path), 2).input_hash == expected, path.name


def test_gml_without_labels_and_with_repeats(tmp_path):
    text = """Creator "a graph [ tool" # a comment
    graph [ node [ id 007 ] node [ id 7 ] node [ id 9 ] node [ id 10 ]
      edge [ source 007 target 7 value 1 ] edge [ source 007 target 7 value 2 ]
      edge [ source 7 target 9 value 4 ] edge [ source 9 target 7 value 4 ] ]"""
    graph = read_graph(write(tmp_path, "a.gml", text))
    assert graph.ids == ("007", "7", "9", "10")
    assert edges_of(graph) == {("007", "7"): 3, ("7", "9"): 4}
    assert noted(graph, "'value' as weights")
    assert not noted(graph, "directed")


def test_gml_labels(tmp_path):
    text = (
        'graph [ directed 1 node [ id 0 label "Zoë" ] node [ id 1 label "{}" ] edge [ source 0 target 1 ] ]'
    )
    graph = read_graph(write(tmp_path, "a.gml", text.format("id 5 #1 &amp; co")))
    assert graph.ids == ("Zoë", "id 5 #1 & co")
    assert noted(graph, "directed")
    graph = read_graph(write(tmp_path, "a.gml", text.format("Zoë")))
    assert graph.ids == ("0", "1")
    assert noted(graph, "share one")
    assert "not a valid GML" in refusal(read_graph, write(tmp_path, "a.gml", text[:-3]))


def test_graphml_from_other_tools(tmp_path):
    text = """<graphml><key id="n" for="node" attr.name="name" attr.type="string"/>
    <key id="w" for="edge" attr.name="Weight" attr.type="double"><default>2</default></key>
    <graph edgedefault="undirected">
    <node id="n0"><data key="n">007</data></node><node id="n1"><data key="n">NA</data></node>
    <edge id="e" source="n0" target="n1" directed="true"/><edge id="e" source="n0" target="n1">
    <data key="w">0.5</data></edge></graph></graphml>"""
    assert edges_of(read_graph(write(tmp_path, "a.graphml", text))) == {("007", "NA"): 2.5}
    assert "not valid XML" in refusal(read_graph, write(tmp_path, "a.graphml", text[:-3]))
    declared = '<!DOCTYPE graphml [<!ENTITY who "ann">]>' + text.replace("007", "&who;")
    assert "entities" in refusal(read_graph, write(tmp_path, "a.graphml", declared))


def saved(save, *arguments, **arrays):
    save(content := io.BytesIO(), *arguments, **arrays)
    return content.getvalue()


BANNER = "%%MatrixMarket matrix coordinate real general\n"
CSR = {"format": b"csr", "data": [1.0], "indptr": [0, 1, 1]}
CLAIM = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mtx", BANNER + "3 3 9000000000\n1 2 1\n", "claims 9,000,000,000 entries"),
        ("a.mtx", BANNER + "4000000000 4000000000 1\n1 2 1\n", "past the limit"),
        ("a.mtx", BANNER + "40000000 40000000 1\n1 2 1\n", "claims 40,000,000 rows"),
        ("a.mtx", BANNER.replace("coordinate", "array") + "90000 90000\n1\n", "claims"),
        ("a.mtx", BANNER + "3 3 2\n1 2 1\n", "cut short"),
        ("a.mtx", BANNER + "3 3 1\n1 2 inf\n", "Row 0, column 1 of the adjacency matrix is infinite"),
        ("a.mtx", BANNER + "3 2 1\n1 2 1\n", "square"),
        ("a.npy", saved(np.lib.format.write_array_header_1_0, CLAIM), "claims the shape"),
        ("a.npy", saved(np.save, np.array([{}], dtype=object)), "pickled"),
        ("a.npz", saved(np.savez, a=np.array([{}], dtype=object)), "pickled"),
        ("a.npz", saved(np.savez, a=[1], b=[2]), "save_npz"),
        ("a.npz", saved(np.savez, **CSR, shape=[10**11, 10**11], indices=[1]), "past the limit"),
        ("a.npz", saved(np.savez, **CSR, shape=[2, 2], indices=[10**6]), "not a valid .npz"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_matrix_files_are_checked_before_they_are_loaded(tmp_path, name, content, cause):
    assert cause in refusal(read_graph, write(tmp_path, name, content))


@pytest.mark.long
def test_hepph_as_a_user_saved_it(data):
    graph = read_graph(data / "hepph/CA-HepPh.txt")
    reference = nx.from_pandas_edgelist(
        pd.read_csv(data / "hepph/CA-HepPh.txt", sep="\t", comment="#", dtype=str), "FromNodeId", "ToNodeId"
    )
    reference.remove_edges_from(nx.selfloop_edges(reference))
    assert graph.ids == tuple(reference)
    assert (graph.adjacency != nx.to_scipy_sparse_array(reference)).nnz == 0
    assert noted(graph, "32 self-loops")
    assert noted(graph, "118,489 edges listed both ways")


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("dolphins/dolphins.gml", 62, 159),
        ("hepph/largest-component.csv", 11_204, 117_619),
        ("pages/edges.csv", 22_470, 170_823),
        ("twitch/edges.csv", 7_126, 35_324),
    ],
)
def test_public_graphs(data, name, nodes, edges):
    graph = read_graph(data / name)
    assert (len(graph.ids), graph.adjacency.nnz) == (nodes, 2 * edges)
