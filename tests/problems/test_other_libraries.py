"""Objects of igraph, Polars and Arrow give what the same data gives in NetworkX and pandas."""

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

from neotag import ClusteringProblem, DescriptionProblem, InputError, node_attributes
from neotag.problems.clusters import as_clusters
from neotag.problems.graph import as_graph
from neotag.problems.tags import as_tag_table
from neotag.problems.vectors import as_vectors

LIBRARIES = {
    "polars": lambda data: pytest.importorskip("polars").DataFrame(data),
    "lazy polars": lambda data: pytest.importorskip("polars").LazyFrame(data),
    "arrow": pa.table,
    "arrow in pandas": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_frames(library):
    frame = LIBRARIES[library]
    graph = as_graph(frame({"source": ["a", "b"], "target": ["b", "c"], "weight": [0.5, 2]}))
    assert (graph.ids, graph.adjacency.sum()) == (("a", "b", "c"), 5)
    vectors = as_vectors(frame({"who": ["a", "b"], "x": [1, 2], "y": [0.5, 1.5]}))
    assert (vectors.ids, vectors.values.tolist()) == (("a", "b"), [[1, 0.5], [2, 1.5]])
    for tags in (
        {"item": ["a", "a", "b"], "tag": ["x", "y", None]},
        {"item": ["a", "b"], "tags": [["x", "y"], None]},
        {"who": ["a", "b"], "x": [True, False], "y": [1, 0]},
    ):
        assert as_tag_table(frame(tags)).to_dict() == {"a": ("x", "y"), "b": ()}
    clusters = as_clusters(frame({"item": [2**53 + 1, 7], "cluster": [1, None]}))
    assert [(str(name), ids) for name, ids in clusters.items()] == [("1", (2**53 + 1,))]
    table = {"id": ["a", "b", "c", "d"], "mass": [1.5, 2.5, None, 9], "hue": ["red", "red", "blue", None]}
    sides = {"p": ["a", "b"], "q": ["c", "d"]}
    expected = DescriptionProblem.from_table(pd.DataFrame(table), sides).input_hash
    assert DescriptionProblem.from_table(frame(table), sides).input_hash == expected


def test_igraph():
    igraph = pytest.importorskip("igraph")
    graph = nx.les_miserables_graph()
    converted = igraph.Graph.from_networkx(graph)
    hashes = {ClusteringProblem.from_graph(each, 2).input_hash for each in (graph, converted)}
    assert len(hashes) == 1
    halves = igraph.VertexClustering(converted, [at % 2 for at in range(len(graph))])
    assert as_clusters(halves)["1"] == tuple(graph)[1::2]
    assert as_graph(igraph.Graph([(0, 1)], directed=True)).ids == (0, 1)


def test_node_attributes_as_tags_and_clusters():
    graph = nx.path_graph("abcd")
    for node, side, hobbies in zip(graph, (0, 0, 1, None), (["tea"], [], ["tea", "go"], None), strict=True):
        graph.nodes[node].update(
            side=side, hobbies=hobbies, name=node.upper(), mass=ord(node) / 7, tall=node == "a"
        )
    tags = as_tag_table(graph)
    assert tags.to_dict() == {
        "a": ("side=0", "tall", "tea"),
        "b": ("side=0",),
        "c": ("go", "side=1", "tea"),
        "d": (),
    }
    assert "'name', 'mass'" in tags.notes[0]
    assert as_clusters(node_attributes(graph)["side"]) == {0: ("a", "b"), 1: ("c",)}
    with pytest.raises(InputError, match="node_attributes"):
        as_clusters(graph)
    assert list(as_clusters(nx.karate_club_graph())) == ["Mr. Hi", "Officer"]
