import json

import networkx as nx
import numpy as np
import openpyxl
import pytest

import neotag
from neotag import plot
from tests.drawing import drawn_texts, new_axes

TIES = nx.barbell_graph(4, 0)
TAGS = {node: ["left" if node < 4 else "right"] for node in TIES}
PROBLEM = neotag.ClusteringProblem.from_graph(TIES, 2)
QUICK = {"method": "iterative", "bound": False}
NAMES = ["=1+1", "<b>$x$ & 007"]


@pytest.fixture(scope="module")
def found():
    return neotag.explain(PROBLEM, TAGS, neotag.CoverOrForget({"0": 0, "1": 1}), cluster_options=QUICK)


@pytest.fixture(scope="module")
def named(found):
    return found.with_names(NAMES)


def test_names_reach_every_table(found, named):
    cover, description = named.clustering, named.description
    for table in (named.summary(), named.to_frame(), cover.belonging(), description.to_frame()):
        assert list(table["cluster"].unique()) == NAMES
    assert list(description.predict({"new": ["left"]}).columns) == NAMES
    assert all(name in str(named) for name in NAMES)
    assert "<b>" not in named._repr_html_()
    assert list(found.descriptors) == ["0", "1"]


@pytest.mark.parametrize("draw", [plot.members, plot.intersections, plot.tags])
def test_names_reach_the_plots_as_text(named, draw):
    assert {f"{name} (4)" for name in NAMES} <= set(drawn_texts(draw(named, ax=new_axes())))


@pytest.mark.parametrize("names", [NAMES, ["007", "7"], ["NA", "a; b, c"], ["1", "0"]])
@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
def test_names_are_read_back(found, names, suffix, tmp_path):
    neotag.save(found.with_names(names), tmp_path / f"a{suffix}")
    read = neotag.read_clusters(tmp_path / f"a{suffix}")
    assert {name: "".join(map(str, ids)) for name, ids in read.items()} == {
        names[0]: "0123",
        names[1]: "4567",
    }


def test_names_stay_text_in_files(named, tmp_path):
    for suffix in (".csv", ".xlsx", ".tex", ".md", ".gexf"):
        neotag.save(named, tmp_path / f"a{suffix}", graph=TIES)
    assert ",'=1+1," in (tmp_path / "a.csv").read_text()
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx")["result"]["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert r"\$x\$ \& 007" in (tmp_path / "a.tex").read_text()
    assert r"\<b\>\$x\$" in (tmp_path / "a.md").read_text()
    assert nx.read_gexf(tmp_path / "a.gexf").nodes["7"]["clusters"] == NAMES[1]


def test_a_named_result_loads_and_verifies(named, tmp_path):
    neotag.save(named, tmp_path / "a.json")
    assert neotag.verify(PROBLEM, tmp_path / "a.json", tags=TAGS) == named


def test_a_description_of_numbered_clusters_still_verifies():
    problem = neotag.DescriptionProblem.from_tags(TAGS, {10: range(4), 20: range(4, 8)})
    for result in (neotag.describe(problem, folds=2), neotag.tradeoff(problem, budgets=[1, 2])):
        named = result.with_names({20: "east"})
        assert named.names == {"10": "10", "20": "east"}
        assert neotag.verify(problem, named) is named


def test_a_cluster_is_named_again_by_its_name_or_its_number(named):
    again = named.with_names({"=1+1": "west", 1: "east"})
    assert again.names == again.description.names == {"0": "west", "1": "east"}
    assert again.descriptors == {"west": ("left",), "east": ("right",)}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({2: "x"}, "no cluster '2'"),
        ({0: "1"}, "more than once"),
        (["a"], "1 name for 2 clusters"),
        ("ab", "as a list"),
        ({0: " "}, "cannot be empty"),
    ],
)
def test_refusals(found, names, message):
    with pytest.raises(neotag.InputError, match=message):
        found.with_names(names)


def test_the_command_keeps_names_and_loses_nothing(found, cli, tmp_path):
    path = tmp_path / "a.json"
    neotag.save(found, path)
    for wrong in (["west"], ["5=west"], ["0=a", "0=b"]):
        assert cli("name", path, *wrong).code == 2
    assert cli("name", path, "1=a=b", "-o", tmp_path / "a.csv").code == 0
    assert neotag.load(path) == found
    assert "far west" in cli("name", path, "0=far west").out
    assert json.loads(path.read_text())["clustering"]["names"] == {"0": "far west", "1": "1"}


def test_typical_nodes_are_neither_leaves_nor_gateways():
    ties = nx.disjoint_union(nx.wheel_graph(8), nx.complete_graph(9))
    ties.add_edges_from((1, node) for node in (8, 9))
    ties.add_edge("leaf", 2)
    cover = neotag.cluster(neotag.ClusteringProblem.from_graph(ties, 2), **QUICK)
    wheel = next(members for members in cover.examples().values() if 0 in members)
    assert wheel[0] == 0
    assert not {1, "leaf"} & set(wheel)


def test_typical_points_are_nearest_to_the_mean():
    points = np.array([[0.0], [9], [4], [6], [2], [100], [101], [105]])
    cover = neotag.cluster(neotag.ClusteringProblem.from_vectors(points, 2), **QUICK)
    assert cover.examples() == {"0": (2, 3, 4, 0, 1), "1": (6, 5, 7)}
