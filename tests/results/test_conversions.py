import networkx as nx
import pytest

import neotag

GRAPH = nx.barbell_graph(4, 1)
TAGS = {node: ["<b>left</b>"] * (node <= 4) + ["$right$"] * (node >= 4) for node in GRAPH}


@pytest.fixture(scope="module")
def explanation():
    problem = neotag.ClusteringProblem.from_graph(GRAPH, 2, 0.1)
    return neotag.explain(problem, TAGS, cluster_options={"method": "lowrank", "bound": False})


def test_frames(explanation):
    table = explanation.to_frame()
    assert len(table) == 10
    assert table.loc[table["item"] == 4, "tags"].tolist() == [("<b>left</b>",), ("$right$",)]
    assert explanation.summary()[["size", "shared", "forgotten"]].to_numpy().tolist() == [[5, 1, 0]] * 2


def test_networkx_attributes_survive_graphml(explanation, tmp_path):
    assert explanation.clustering.to_networkx(GRAPH).nodes[4] == {"clusters": ["0", "1"]}
    nx.write_graphml(explanation.to_networkx(GRAPH, separator=";"), tmp_path / "marked.graphml")
    saved = nx.read_graphml(tmp_path / "marked.graphml")
    assert saved.nodes["4"] == {"clusters": "0;1", "descriptors": "<b>left</b>;$right$"}
    assert GRAPH.nodes[4] == {}


def test_jupyter_shows_tags_as_text(explanation):
    assert "&lt;b&gt;left&lt;/b&gt;" in explanation._repr_html_()


def test_jupyter_shows_why_there_is_no_description():
    problem = neotag.DescriptionProblem.from_tags({"a": ["only"], "b": ["only"]}, {"A": ["a"], "B": ["b"]})
    assert "'only' may describe at most 1" in neotag.describe(problem, neotag.Basic())._repr_html_()
