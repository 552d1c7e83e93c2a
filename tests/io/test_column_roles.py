"""A column is taken by its position only where its cells do not speak against that."""

import networkx as nx
import numpy as np
import pytest

from neotag import read_clusters, read_graph, read_table, read_tags, read_vectors
from tests.io.files import edges_of, noted, refusal, write

GRAPHS = [nx.karate_club_graph(), nx.gnm_random_graph(40, 45, seed=1), nx.barbell_graph(3, 0)]


def edge_file(folder, graph, row, header=""):
    lines = (
        row.format(a=a, b=b, n=n, w=1 + n % 3, kind=("pp", "pd")[n % 2])
        for n, (a, b) in enumerate(graph.edges)
    )
    return write(folder, "edges.txt", header + "\n".join(lines))


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize(
    ("row", "header", "ends"),
    [
        ("n{a}\t{kind}\tn{b}", "", ("1", "3")),
        ("{a} {kind} {b}", "", ("1", "3")),
        ("e {a} {b}", "", ("2", "3")),
        ("{n},{a},{b}", "", ("2", "3")),
        ("e{n},n{a},n{b}", "", ("2", "3")),
        ("{n},{a},{b}", "link,one,other\n", ("one", "other")),
        ("{n},{kind},{a},{b}", "link,type,one,other\n", ("one", "other")),
        ("drug{a},{kind},illness{b}", "", ("1", "3")),
    ],
)
def test_a_relation_or_a_row_id_is_no_node(tmp_path, graph, row, header, ends):
    path = edge_file(tmp_path, graph, row, header)
    assert "--edge-columns" in refusal(read_graph, path)
    assert len(edges_of(read_graph(path, edge_columns=ends))) == len(graph.edges)


@pytest.mark.parametrize("graph", [*GRAPHS, nx.star_graph(40), nx.path_graph(30), nx.balanced_tree(2, 4)])
@pytest.mark.parametrize(
    ("row", "header"),
    [
        ("{a} {b} {w}", ""),
        ("{b} {a} {w}", ""),
        ("n{a},n{b},{kind}", ""),
        ("u{a},film{b},{w},{w}", "who,what,stars,likes\n"),
        ("{a},{b},{w},{kind}", "one,other,stars,type\n"),
        ("{n}\t{a}\t{b}", "#Interaction ID\tInteractor A\tInteractor B\n"),
        ("n{a},{kind},n{b}", "subject,predicate,object\n"),
    ],
)
def test_plausible_edges_are_read(tmp_path, graph, row, header):
    assert len(edges_of(read_graph(edge_file(tmp_path, graph, row, header)))) == len(graph.edges)


@pytest.mark.parametrize("row", ["17000000{w}{w} {a} {b}", "2020-01-{n},p{a},p{b}", "{a},N{a},{b},N{b}"])
def test_a_time_or_a_second_name_is_no_node(tmp_path, row):
    assert "--edge-columns" in refusal(read_graph, edge_file(tmp_path, GRAPHS[0], row))


def test_a_line_of_counts_is_no_edge(tmp_path):
    path = edge_file(tmp_path, GRAPHS[0], "{a} {b}", "34 78\n")
    assert "--header" in refusal(read_graph, path)
    assert len(read_graph(path, header=True).ids) == 34


@pytest.mark.parametrize("options", [{"index": False}, {"header": False}, {"index_label": "who"}])
def test_matrices_as_pandas_writes_them(tmp_path, options):
    for graph in (GRAPHS[0], nx.relabel_nodes(GRAPHS[0], "p {}".format)):
        nx.to_pandas_adjacency(graph).to_csv(path := tmp_path / "a.csv", **options)
        read = read_graph(path)
        assert (read.ids, read.adjacency.sum()) == (tuple(map(str, graph)), 2 * graph.size("weight"))


def test_an_items_other_ids_are_no_rivals(tmp_path):
    for header in ("id,owner_id,tags", "movieId,imdbId,genres"):
        assert read_tags(write(tmp_path, "a.csv", header + "\n1,77,x|y\n2,88,x\n")).items == ("1", "2")


def test_names_with_spaces_need_quotes(tmp_path):
    for text in ("New York Los Angeles {}\nLos Angeles San Jose {}\n", "Ann Lee Bob\nBob Cy\nCy Ann Lee\n"):
        assert "ids hold spaces" in refusal(read_graph, write(tmp_path, "a.txt", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "userId,movieId\n1,1\n1,2\n2,2\n3,2\n3,3\n3,4\n"),
        ("a.csv", ",e1,e2,e3,e4\nann,1,1,0,0\nbob,0,1,0,0\ncat,0,1,1,1\n"),
        ("a.txt", "1 1 0 0\n0 1 0 0\n0 1 1 1\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 4 6\n1 1\n1 2\n2 2\n3 2\n3 3\n3 4\n"),
    ],
)
def test_two_modes_are_never_merged(tmp_path, name, text):
    path = write(tmp_path, name, text)
    assert "--two-mode" in refusal(read_graph, path)
    graph = read_graph(path, two_mode=True).to_networkx()
    assert (len(graph), len(graph.edges), nx.is_tree(graph)) == (7, 6, True)


def test_a_file_may_say_that_it_has_two_modes(tmp_path):
    assert len(read_graph(write(tmp_path, "out.a", "% bip unweighted\n1 1\n1 2\n")).ids) == 3
    pajek = read_graph(write(tmp_path, "a.net", "*Vertices 3 1\n*Matrix\n1 2\n"))
    assert edges_of(pajek) == {("1", "2"): 1, ("1", "3"): 2}
    assert len(read_graph(write(tmp_path, "a.csv", "user_id,friend_id\n1,2\n2,3\n")).ids) == 3


@pytest.mark.parametrize("first", ["userId", "user_id", "user"])
def test_of_two_id_columns_none_is_guessed(tmp_path, first):
    for reader, last in ((read_tags, "tag"), (read_clusters, "cluster")):
        path = write(tmp_path, "a.csv", f"{first},movieId,{last}\n3,1,x\n3,2,x\n1,3,y\n")
        assert "--id-column" in refusal(reader, path)
    assert read_clusters(path, id_column="movieId") == {"x": ("1", "2"), "y": ("3",)}


@pytest.mark.parametrize("gap", ["\t", " "])
def test_lfr_lists_each_nodes_communities(tmp_path, gap):
    text = "".join(f"{node}{gap}{held} \n" for node, held in enumerate(["1", "1", "1 2", "2", "2"], 1))
    assert read_clusters(write(tmp_path, "community.dat", text)) == {
        "1": ("1", "2", "3"),
        "2": ("3", "4", "5"),
    }


def test_gene_sets_and_pajek_partitions(tmp_path):
    path = write(tmp_path, "a.gmt", "Set A\tany words, 1\tG1\tG2\nB\t\tG2\t\n")
    assert read_clusters(path) == {"Set A": ("G1", "G2"), "B": ("G2",)}
    assert read_tags(path).to_dict() == {"G1": ("Set A",), "G2": ("B", "Set A")}
    path = write(tmp_path, "a.clu", "*Vertices 3\n 7\n 7\n 8\n")
    assert read_clusters(path) == {"7": ("1", "2"), "8": ("3",)}
    assert read_clusters(path, items=["x", "y", "z"]) == {"7": ("x", "y"), "8": ("z",)}


def test_baskets_and_categories(tmp_path):
    path = write(tmp_path, "a.csv", "tea,jam\ntea\njam,egg,tea\n")
    assert "--id-column none" in refusal(read_tags, path)
    baskets = {"0": ("jam", "tea"), "1": ("tea",), "2": ("egg", "jam", "tea")}
    assert read_tags(path, id_column="none").to_dict() == baskets
    assert read_tags(path, id_column="none", form="lines", first_id=1).items == ("1", "2", "3")
    path = write(tmp_path, "a.csv", "id,cap,smell\na,red,foul\nb,red,?\nc,grey,foul\nd,grey,foul\n")
    assert read_tags(path).to_dict()["a"] == ("cap=red", "smell=foul")
    assert read_tags(path, form="categories").to_dict()["b"] == ("cap=red",)


def test_tags_without_a_header_say_how_they_are_named(tmp_path):
    path = write(tmp_path, "ego.feat", "11 1 0\n12 0 1\n")
    assert noted(read_tags(path), "column's number")
    write(tmp_path, "ego.featnames", "0 chess club\n1 golf\n")
    assert read_tags(path).to_dict() == {"11": ("chess club",), "12": ("golf",)}


def test_tags_that_differ_in_case(tmp_path):
    assert noted(read_tags(write(tmp_path, "a.csv", "item,tag\na,Jazz\nb,jazz\n")), "only in letter case")


def test_a_class_or_id_among_the_features_is_pointed_out(tmp_path):
    generator = np.random.default_rng(0)
    classes, ids = generator.integers(3, size=40), generator.integers(10**6, 10**7, size=40)
    for features in (generator.normal(size=(40, 3)), generator.integers(10, size=(40, 3))):

        def read(*parts):
            np.savetxt(tmp_path / "a.data", np.column_stack(parts), "%.9g", ",")
            return read_vectors(tmp_path / "a.data")

        assert noted(read(features, classes), "--truth-column 4")
        assert noted(read(classes, features), "--truth-column 1")
        assert noted(read(ids, features), "--id-column 1")
        assert noted(read(features, ids), "--id-column 4")
    assert read(generator.normal(size=(40, 3))).notes == ()
    first = read_vectors(write(tmp_path, "a.csv", "class,x,y\n1,0.5,0.1\n1,0.7,0.2\n2,1.5,0.3\n"))
    assert first.truth == {"1": ("0", "1"), "2": ("2",)}


def test_a_table_of_numbers_and_categories(tmp_path):
    frame = read_table(write(tmp_path, "a.csv", ";name;mass;zip;pain\n0;a;1,5;007;None\n1;b;NA;12;?\n"))
    assert list(frame.index) == ["a", "b"]
    assert frame.isna().sum().to_dict() == {"mass": 1, "zip": 0, "pain": 1}
    assert {name: list(column.dropna()) for name, column in frame.items()} == {
        "mass": [1.5],
        "zip": ["007", "12"],
        "pain": ["None"],
    }


ARFF = """@relation genes
@attribute protein {P1,P2,P3}
@attribute 'it\\'s on' {YES, NO}
@attribute never {NO}
@attribute "Ann's Wren" {0,1}
@attribute crow {0,1}
@data
P1 YES NO 1 0
P2\tNO\tNO\t0\t1
P3, YES, NO, 1, 1
"""


def test_mulans_arff_as_vectors_tags_and_truth(tmp_path):
    path = write(tmp_path, "genes-sparse-train.arff", ARFF)
    write(tmp_path, "genes.xml", """<labels><label name="Ann's Wren"/><label name="crow"/></labels>""")
    labels = {"Ann's Wren": ("P1", "P3"), "crow": ("P2", "P3")}
    vectors, tags = read_vectors(path), read_tags(path)
    assert vectors.values.tolist() == [[1, 0], [0, 0], [1, 0]]
    assert tags.to_dict() == {"P1": ("it's on",), "P2": (), "P3": ("it's on",)}
    assert vectors.truth == tags.clusters == read_clusters(path) == labels


def test_an_arff_class_may_come_first_and_is_no_tag(tmp_path):
    header = "@relation r\n@attribute class {1,2}\n@attribute x real\n@attribute hue {red,blue}\n@data\n"
    path = write(tmp_path, "a.arff", header + "1,0.5,red\n2,0.7,?\n")
    assert read_vectors(path, ignore_columns="hue").truth == {"1": ("0",), "2": ("1",)}
    assert read_tags(path).to_dict() == {"0": ("hue=red",), "1": ()}
