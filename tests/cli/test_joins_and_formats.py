"""What the commands say about their files, how they join them, and the files of other programs."""

import networkx as nx
import pytest

import neotag
from tests.io.files import write

EDGES = "1 2\n1 3\n2 3\n3 4\n4 5\n4 6\n5 6\n"
FROM_0 = "0 1\n0 2\n1 2\n2 3\n3 4\n3 5\n4 5\n"
MATRIX = "%%MatrixMarket matrix coordinate pattern general\n6 6 7\n" + EDGES
PAJEK = (
    "*Vertices 6\n" + "".join(f'{at} "{name}"\n' for at, name in enumerate("623451", 1)) + "*Edges\n" + EDGES
)
PARTITION = "*Vertices 6\n1\n1\n1\n2\n2\n2\n"
PAIRS = "1 a\n2 a\n3 a\n4 b\n5 b\n6 b\n"
QUICK = ("-k", 2, "--method", "iterative", "--no-bound", "--json")


@pytest.fixture
def file(tmp_path):
    return lambda name, text: write(tmp_path, name, text)


@pytest.fixture
def friends(tmp_path):
    graph = nx.barbell_graph(3, 0)
    for node in graph:
        graph.nodes[node].update(side=node // 3, drink=("tea", "beer")[node // 3])
    nx.write_gml(graph, tmp_path / "friends.gml")
    return tmp_path / "friends.gml"


def test_one_line_says_what_was_read(cli, file):
    graph, tags = file("g.txt", EDGES), file("t.csv", "item,tag\n" + PAIRS.replace(" ", ","))
    assert cli("explain", "--graph", graph, "--tags", tags, *QUICK).err.splitlines()[0] == (
        "Read 6 nodes and 7 edges from g.txt (edges: columns 1 and 2), "
        "and 6 items and 2 tags from t.csv (ids: column 'item'; tags: column 'tag')."
    )


@pytest.mark.parametrize(
    ("graph", "truth"),
    [
        (MATRIX, PAIRS),
        (MATRIX, PARTITION),
        (EDGES, PARTITION),
        (FROM_0, PARTITION),
        (PAJEK, PARTITION),
        (EDGES, "7\n7\n7\n8\n8\n8\n"),
    ],
)
def test_rows_are_numbered_as_the_other_file_needs(cli, file, graph, truth):
    run = cli("cluster", "--graph", file("g.txt", graph), "--truth", file("t.txt", truth), *QUICK)
    assert run.json["metrics"]["f1"] == 1


def test_a_stated_numbering_stands(cli, file):
    run = cli(
        "cluster", "--graph", file("g.mtx", MATRIX), "--truth", file("t.txt", PAIRS), *QUICK, "--first-id", 0
    )
    assert run.json["items"] == list("012345")


def test_the_other_file_shows_that_the_ids_are_elsewhere(cli, file):
    tags = file("t.csv", "user,film,tag\n3,1,funny\n4,2,funny\n1,3,grim\n2,4,grim\n")
    files = ("describe", "--tags", tags, "--clusters", file("c.csv", "film,cluster\n1,a\n2,a\n3,b\n4,b\n"))
    assert "--id-column" in cli(*files).err
    assert cli(*files, "--id-column", "film", "--json").json["descriptors"] == {"a": ["funny"], "b": ["grim"]}


def test_baskets(cli, file):
    files = (
        "--tags",
        file("b.csv", "tea,jam\ntea\noil\n"),
        "--clusters",
        file("c.csv", "id,cluster\n0,a\n1,a\n2,b\n"),
    )
    assert cli("describe", *files, "--id-column", "none", "--json").json["descriptors"] == {
        "a": ["tea"],
        "b": ["oil"],
    }


def test_the_attribute_that_is_the_truth_is_no_tag(cli, friends):
    run = cli("explain", "--graph", friends, "--tags", friends, "--truth-column", "side", *QUICK)
    assert run.json["clustering"]["metrics"]["f1"] == 1
    assert sorted(run.json["description"]["descriptors"].values()) == [["drink=beer"], ["drink=tea"]]
    assert "6 items and 2 tags" in run.err


@pytest.mark.parametrize(("name", "read"), [("a.graphml", nx.read_graphml), ("a.gexf", nx.read_gexf)])
def test_a_cover_saves_for_gephi(cli, friends, tmp_path, name, read):
    inputs = ("--graph", friends, "--tags", friends, "--tag-column", "drink")
    found = cli("explain", *inputs, *QUICK, "--overlap", 0.34, "-o", tmp_path / name).json["clustering"][
        "clusters"
    ]
    graph = read(tmp_path / name)
    assert nx.is_isomorphic(graph, nx.barbell_graph(3, 0))
    assert [graph.nodes["0"][key] for key in ("descriptors", "drink", "memberships")] == ["tea", "tea", 1]
    assert sum(memberships for _, memberships in graph.nodes(data="memberships")) == 8
    assert list(map(list, neotag.read_clusters(tmp_path / name).values())) == found


def test_more_clusters_than_distinct_points(cli, file):
    points = file("v.csv", "x,y\n" + "0.5,0.5\n4.5,4.5\n" * 3)
    assert "only 2 distinct points" in cli("cluster", "--vectors", points, *QUICK, "-k", 3).err
    assert "distinct" not in cli("cluster", "--vectors", points, *QUICK).err


@pytest.mark.parametrize(
    ("solution", "code"),
    [
        (
            "solution status: time limit reached\nobjective value: 2\nchosen(0_0) 1\t(obj:1)\nchosen(1_1) 1",
            0,
        ),
        ("solution status: infeasible\nno solution available\n", 4),
        ("objective value: 1\nchosen(0_0) 1\nchosen(1_1) 1\n", 1),
        ("# Objective value = 2\r\nchosen(0_0) 1\r\nchosen(0_1) -0\r\nchosen(1_1) 9.9999999e-01\r\n", 0),
        ("chosen(0_0) 1\nchosen(1_1) 1", 0),
        ("chosen(0_0) 1\n", 1),
        ("chosen(0_0) 1\nchosen(1_1) one\n", 2),
    ],
)
def test_solutions_of_scip_and_of_names_with_values(cli, file, tmp_path, solution, code):
    files = (
        "--tags",
        file("t.csv", "item,tag\na,x\nb,y\n"),
        "--clusters",
        file("c.csv", "item,cluster\na,A\nb,B\n"),
    )
    assert cli("export", *files, "--formulation", "basic", "-o", tmp_path / "m.lp").code == 0
    assert cli("verify", file("m.sol", solution), *files).code == code
