"""Graph files as igraph, NetworkX, R, Gephi and pandas write them."""

import bz2
import gzip
import lzma
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from neotag import read_clusters, read_graph, read_tags, read_vectors
from tests.io.files import edges_of, noted, refusal, write

EDGES = {
    ("ann", "bob"): 0.5,
    ("ann", "cat"): 2.0,
    ("bob", "cat"): 1e20,
    ("cat", "dan"): 9e-05,
    ("dan", "eve"): 1.0,
    ("dan", "fay"): 3.0,
    ("eve", "fay"): 1.0,
}
PLAIN = dict.fromkeys(EDGES, 1)
SIDES = {"left": ("ann", "bob", "cat"), "right": ("dan", "eve", "fay")}
NUMBERS = {("1", "2"): 1, ("1", "3"): 1, ("2", "3"): 1, ("3", "4"): 1}


def friends():
    graph = nx.Graph()
    graph.add_nodes_from((node, {"side": side}) for side, nodes in SIDES.items() for node in nodes)
    graph.add_weighted_edges_from((*ends, weight) for ends, weight in EDGES.items())
    return graph


@pytest.mark.parametrize("name", ["a.gml", "a.graphml", "a.gexf", "a.net"])
def test_networkx_files_give_edges_and_attributes(tmp_path, name):
    writer = {"gml": nx.write_gml, "graphml": nx.write_graphml, "gexf": nx.write_gexf, "net": nx.write_pajek}
    writer[name[2:]](friends(), path := tmp_path / name)
    assert edges_of(read_graph(path)) == EDGES
    assert read_clusters(path) == read_clusters(path, cluster_column="side") == SIDES
    assert read_tags(path).to_dict()["dan"] == ("side=right",)
    assert read_tags(path, tag_column="side").to_dict()["dan"] == ("right",)


@pytest.mark.parametrize("suffix", ["gml", "graphml", "net", "ncol", "lgl"])
def test_igraph_files(tmp_path, suffix):
    graph = pytest.importorskip("igraph").Graph.TupleList([(*e, w) for e, w in EDGES.items()], weights=True)
    graph.write(str(path := tmp_path / f"a.{suffix}"))
    assert edges_of(read_graph(path)) == EDGES


def test_other_files_of_networkx_and_pandas(tmp_path):
    graph = friends()
    nx.write_adjlist(graph, tmp_path / "a.adjlist")
    assert edges_of(read_graph(tmp_path / "a.adjlist")) == PLAIN
    graph["ann"]["bob"].update(weight=np.float64(0.5), seen={1, 2})
    nx.write_edgelist(graph, tmp_path / "a.txt")
    edges, matrix = nx.to_pandas_edgelist(friends()), nx.to_pandas_adjacency(graph)
    edges.to_parquet(tmp_path / "a.parquet")
    edges.to_feather(tmp_path / "a.feather")
    matrix.to_parquet(tmp_path / "matrix.parquet")
    matrix.iloc[:, ::-1].to_csv(tmp_path / "shuffled.csv")
    for name in ("a.txt", "a.parquet", "a.feather", "matrix.parquet", "shuffled.csv"):
        assert edges_of(read_graph(tmp_path / name)) == EDGES, name


def test_parquet_keeps_ids_lists_and_digits(tmp_path):
    frame = pd.DataFrame({"id": [2**53 + 1, 7], "tags": [["a b", "c,d"], []], "cluster": [1.0, None]})
    frame.to_parquet(path := tmp_path / "a.parquet")
    tags = read_tags(path, cluster_column="cluster")
    assert (tags.to_dict(), tags.clusters) == (
        {str(2**53 + 1): ("a b", "c,d"), "7": ()},
        {"1": (str(2**53 + 1),)},
    )
    points = pd.DataFrame({"x": [0.1 + 0.2, 1e-300], "y": [1.125, 2.0]}, index=["007", "b"])
    points.to_parquet(path)
    assert (read_vectors(path).ids, read_vectors(path).values.tolist()) == (
        ("007", "b"),
        points.values.tolist(),
    )
    assert "not a valid .parquet" in refusal(read_tags, write(tmp_path, "a.parquet", "id,tag\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", "*Vertices 4\n*Edges\n1 2\n1 3\n2 3\n3 4\n"),
        ("a.txt", "% made up\n*Network x\n*vertices 4\r\n*Arcs\n1 2 1 c Blue\n*Edgeslist\n3 1 2 4\n"),
        ("a.net", "*Vertices 4\n*Matrix\n0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n"),
        ("a.net", "1 2\n1 3\n2 3\n3 4\n"),
        ("a.sif", "1 pp 2 3\n2 pd 3\n3 pp 4\n4\n"),
        ("a.graph", "% made up\n4 4\n2 3\n1 3\n1 2 4\n3\n"),
        ("a.txt", "4 4 0\n2 3\n1 3\n1 2 4\n3\n"),
        ("a.metis", "4 4 11\n9 2 1 3 1\n9 1 1 3 1\n9 1 1 2 1 4 1\n9 3 1\n"),
        ("a.graph", "1 2\n1 3\n2 3\n3 4\n"),
        ("a.txt", "# 1\n2\n3\n# 2\n3\n# 3\n4\n"),
        ("a.txt", "# first\n1 2\n1 3\n# second\n2 3\n# third\n3 4\n"),
        ("a.txt", '"V1" "V2" "V3" "V4"\n"1" 0 1 1 0\n"2" 1 0 1 0\n"3" 1 1 0 1\n"4" 0 0 1 0\n'),
        ("a.txt", '"1" "2" "3" "4"\n"1" 0 1 1 0\n"2" 1 0 1 0\n"3" 1 1 0 1\n"4" 0 0 1 0\n'),
        ("a.csv", '"","X1","X2","X3","X4"\n"1",0,1,1,0\n"2",0,0,1,0\n"3",0,0,0,1\n"4",0,0,0,0\n'),
        ("a.csv", '"";"V1";"V2";"V3";"V4"\n"1";0;1;1;0\n"2";1;0;1;0\n"3";1;1;0;1\n"4";0;0;1;0\n'),
        ("a.csv", '"","V1","V2"\n"1",1,2\n"2",1,3\n"3",2,3\n"4",3,4\n'),
    ],
)
def test_formats_by_lines(tmp_path, name, text):
    assert edges_of(read_graph(write(tmp_path, name, text))) == NUMBERS


@pytest.mark.parametrize(
    "header",
    ['"","Ann.Lee","X2b","C.D","E"\n', '"Ann.Lee","X2b","C.D","E"\n', '"","V1","V2","V3","V4"\n', ""],
)
def test_a_matrix_goes_by_its_row_labels(tmp_path, header):
    rows = '"Ann Lee",0,1,0,0\n"2b",1,0,2,0\n"C-D",0,2,0,3\n"E",0,0,3,0\n'
    graph = read_graph(write(tmp_path, "a.csv", header + rows))
    assert edges_of(graph) == {("2b", "Ann Lee"): 1, ("2b", "C-D"): 2, ("C-D", "E"): 3}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "Row 3 has '3'"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 1,5\n", "'1,5', not a number"),
        ("a.net", "*Vertices 900000000\n", "past the limit"),
        ("a.graph", "4 9\n2 3\n1 3\n1 2 4\n3\n", "METIS"),
        ("a.sif", "a pp\n", "SIF"),
        ("a.lgl", "a 1\n", "LGL"),
        ("a.dl", "dl n=2\n", "save it as .graphml"),
        ("a.gexf", "<gexf><graph><edges><edge source='a'/></edges></graph></gexf>", "no target"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 1,5\n", "'1,5'"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1.5 1\n", "whole numbers"),
    ],
)
def test_faults(tmp_path, name, text, cause):
    assert cause in refusal(read_graph, write(tmp_path, name, text))


@pytest.mark.parametrize(
    ("field", "cell", "weight"), [("real", "1.5D-03", 0.0015), ("integer", "2.5e3", 2500)]
)
def test_matrix_market_numbers_and_numbering(tmp_path, field, cell, weight):
    path = write(
        tmp_path, "a.edges", f"%%MatrixMarket matrix coordinate {field} symmetric\n%\n2 2 1\n2 1 {cell}\n"
    )
    assert edges_of(read_graph(path)) == {("0", "1"): weight}
    assert edges_of(read_graph(path, first_id=1)) == {("1", "2"): weight}


def test_attributes_that_are_not_used_do_not_matter(tmp_path):
    gml = """graph [ node [ id 1 my-key NA graphics [ x 1 ] ] node [ id 2 größe 1,5 self "a" ]
    edge [ source 1 target 2 key 0 weight 1E3 ] edge [ source 1 target 2 key 0 weight +.5 cost -Inf ] ]"""
    assert edges_of(read_graph(write(tmp_path, "a.gml", gml))) == {("1", "2"): 1000.5}
    graphml = """<graphml><key id="w" attr.name="weight"><default>7</default></key>
    <key id="k" for="node" attr.name="age" attr.type="int"/>
    <graph><node id="a"><data key="k">old</data></node>
    <node id="g"><data key="unknown"/><graph><node id="b"/><node id="c"/>
    <edge source="b" target="c"><data key="w"> 2e-1 </data></edge></graph></node>
    <edge source="a" target="b"/></graph></graphml>"""
    assert edges_of(read_graph(write(tmp_path, "a.graphml", graphml))) == {("a", "b"): 7, ("b", "c"): 0.2}


def test_gephis_gexf(tmp_path):
    text = """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">
    <graph defaultedgetype="directed"><attributes class="node">
    <attribute id="m" title="Modularity Class" type="integer"><default>0</default></attribute>
    <attribute id="h" title="hobbies" type="liststring"/>
    <attribute id="d" title="rank" type="double"/></attributes>
    <nodes><node id="0" label="Ann"><viz:size value="4"/><attvalues><attvalue for="h" value="[jazz, tea]"/>
    <attvalue for="d" value="0.25"/></attvalues></node>
    <node id="1" label="Bob"><attvalues><attvalue for="m" value="1"/></attvalues></node></nodes>
    <edges><edge source="0" target="1" weight="2.0E-4"/></edges></graph></gexf>"""
    path = write(tmp_path, "a.gexf", text)
    assert edges_of(read_graph(path)) == {("Ann", "Bob"): 0.0002}
    assert read_graph(path, node_ids="id").ids == ("0", "1")
    assert read_clusters(path) == {"0": ("Ann",), "1": ("Bob",)}
    tags = read_tags(path, cluster_column="modularity_class")
    assert (tags.to_dict(), noted(tags, "'rank'")) == ({"Ann": ("jazz", "tea"), "Bob": ()}, True)
    assert "no attribute 'name'" in refusal(read_graph, path, node_ids="name")


def test_packed_files(tmp_path):
    content = b"1 2\n1 3\n2 3\n3 4\n"
    for suffix, module in ((".gz", gzip), (".bz2", bz2), (".xz", lzma)):
        assert edges_of(read_graph(write(tmp_path, "a.txt" + suffix, module.compress(content)))) == NUMBERS
        assert "damaged" in refusal(read_graph, write(tmp_path, "a.txt" + suffix, content))
    with zipfile.ZipFile(path := tmp_path / "friends.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("friends.gml", "\n".join(nx.generate_gml(friends())))
        archive.writestr("friends.txt", "About these friends")
        archive.writestr("__MACOSX/._friends.gml", "")
    assert edges_of(read_graph(path)) == EDGES
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("others.csv", content)
    assert "unpack the one to read" in refusal(read_graph, path)


@pytest.mark.parametrize("names", [("adj_matrix.", "attr_matrix."), ("adj_", "attr_")])
def test_npz_with_named_parts(tmp_path, names):
    matrices = nx.to_scipy_sparse_array(nx.path_graph(3)), sparse.csr_array([[1, 0], [0, 1], [1, 1]])
    parts = {
        name + part: getattr(matrix, part)
        for name, matrix in zip(names, matrices, strict=True)
        for part in ("data", "indices", "indptr", "shape")
    }
    np.savez(path := tmp_path / "a.npz", **parts, labels=[5, 5, 6], attr_names=np.array([{}], dtype=object))
    assert edges_of(read_graph(path)) == {("0", "1"): 1, ("1", "2"): 1}
    assert read_tags(path).to_dict() == {"0": ("0",), "1": ("1",), "2": ("0", "1")}
    assert read_clusters(path) == {"5": ("0", "1"), "6": ("2",)}
