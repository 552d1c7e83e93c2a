import json
import subprocess
import sys

import networkx as nx
import pytest


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two cliques joined through node 4, with a tag for each side."""
    monkeypatch.chdir(tmp_path)
    edges = "".join(f"n{one},n{other}\n" for one, other in nx.barbell_graph(4, 1).edges)
    (tmp_path / "edges.csv").write_text(f"source,target\n{edges}alone,alone\n")
    tags = [f"n{node},[left]\n" for node in range(5)] + [f"n{node},right\n" for node in range(4, 9)]
    (tmp_path / "tags.csv").write_text("item,tag\n" + "".join(tags))
    (tmp_path / "points.csv").write_text("x,y\n0,0\n0,1\n9,9\n9,8\n50,-50\n")
    return tmp_path


GRAPH = ("--graph", "edges.csv", "-k", 2, "--overlap", 0.1)
SIDES = [[f"n{node}" for node in side] for side in (range(5), range(4, 9))]


def test_cluster_json(cli, files):
    done = cli("cluster", *GRAPH, "--truth", "tags.csv", "--json", "-o", "cover.json")
    result = done.json
    assert done.code == 0
    assert (result["clusters"], result["unassigned"], result["isolated"]) == (SIDES, [], ["alone"])
    assert result["objective"] == pytest.approx(-2 * 14 / 15)
    assert result["bound"] <= result["objective"]
    assert result["metrics"]["f1"] == 1
    assert {"total", "relax", "refine"} <= set(result["seconds"])
    assert "9 items" in result["solver"]["reason"]
    assert json.loads((files / "cover.json").read_text()) == result
    again = cli("cluster", *GRAPH, "--warm-start", "cover.json", "--json").json
    assert (again["clusters"], again["solver"]["name"]) == (SIDES, "lowrank")


def test_rows_without_ids_are_numbered(cli, files):
    result = cli(
        "cluster", "--vectors", "points.csv", "-k", 2, "--overlap", -0.2, "--outliers", "20%", "--json"
    ).json
    assert (result["clusters"], result["unassigned"], result["objective"]) == (
        [["0", "1"], ["2", "3"]],
        ["4"],
        1,
    )


def test_relax_reports_its_violation(cli, files):
    done = cli("relax", *GRAPH, "--method", "lowrank", "--model", "published")
    assert done.code == 0
    assert "Largest violation" in done.out
    stopped = cli("relax", *GRAPH, "--solver", "scs", "--solver-option", "max_iters=3", "--json")
    assert (stopped.code, stopped.json["status"]) == (4, "unknown")


def test_explain(cli, files):
    result = cli("explain", *GRAPH, "--tags", "tags.csv", "--json").json
    assert result["clustering"]["clusters"] == SIDES
    assert result["description"]["descriptors"] == {"0": ["[left]"], "1": ["right"]}
    assert "[left]" in cli("explain", *GRAPH, "--tags", "tags.csv").out


def test_explain_keeps_the_clusters_when_no_description_exists(cli, files):
    (files / "tags.csv").write_text("item,tag\n" + "".join(f"n{node},same\n" for node in range(9)))
    done = cli("explain", *GRAPH, "--tags", "tags.csv", "--formulation", "basic", "--json")
    assert (done.code, done.json["status"], done.json["clustering"]["clusters"]) == (3, "infeasible", SIDES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--graph", "edges.csv"], "-k"),
        (["--graph", "missing.csv", "-k", 2], "missing.csv"),
        ([*GRAPH, "--outliers", "few"], "--outliers"),
        ([*GRAPH, "--method", "magic"], "two-level"),
        ([*GRAPH, "--standardize"], "--vectors"),
        ([*GRAPH, "-o", "nowhere/cover.json"], "nowhere"),
        (["--vectors", "points.csv", "-k", 2, "--method", "louvain"], "only takes graphs"),
        (["--vectors", "points.csv", "-k", 9], "from 1 to 5"),
    ],
)
def test_bad_input_gets_one_sentence(cli, files, arguments, message):
    done = cli("cluster", *arguments)
    assert (done.code, done.out, done.err.count("\n") - done.err.startswith("Read ")) == (2, "", 1)
    assert message in done.err


def test_demo(cli):
    done = cli("demo")
    assert done.code == 0
    assert "Most strongly shared: Valjean" in done.out
    assert "3 clusters of 178 items" in done.out.partition("Wine")[2]


def test_demo_of_the_papers(cli):
    done = cli("demo", "--papers")
    assert done.code == 0
    assert "Ruth DeSand" in done.out
    assert done.out.count("-2.8457") == 2


def test_explain_an_ego_network(cli, data):
    ego = data / "ego"
    shape = ("-k", 4, "--overlap", 0.2, "--outliers", 0.05)
    result = cli(
        "explain", "--graph", ego / "348-edges.csv", "--tags", ego / "348-tags.csv", *shape, "--json"
    ).json
    assert sum(map(len, result["clustering"]["clusters"])) == 269
    assert list(result["description"]["descriptors"]) == ["0", "1", "2", "3"]


@pytest.mark.long
def test_clustering_does_not_wait_for_pyomo_to_be_imported(tmp_path):
    (tmp_path / "edges.csv").write_text("a,b\nb,c\na,c\nc,d\nd,e\ne,f\nd,f\n")
    command = "-X importtime -m neotag cluster --graph edges.csv -k 2 --method iterative --no-bound"
    ran = subprocess.run([sys.executable, *command.split()], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, "neotag.api.clustering_results" in ran.stderr) == (0, True)
    assert "pyomo.environ" not in ran.stderr
