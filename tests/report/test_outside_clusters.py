"""Clusters that were found elsewhere are described, drawn and reported."""

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.cluster import KMeans

import neotag

GRAPH = nx.barbell_graph(4, 1)
TAGS = {node: ["left" if node < 4 else "right"] for node in GRAPH}


def legend(plot, *arguments, **options):
    return [
        text.get_text()
        for text in plot(*arguments, ax=Figure().subplots(), **options).get_legend().get_texts()
    ]


def test_named_clusters_are_drawn_with_what_is_left_out():
    clusters = {"west": [0, 1, 2, 3, "absent"], "east": [5, 6, 7, 8]}
    assert legend(neotag.plot.graph, clusters, GRAPH, highlight="east") == [
        *("east (4)", "1 other cluster", "in no cluster (1)", "not drawn: 1 member")
    ]
    with pytest.raises(neotag.InputError, match="No id is in both"):
        neotag.plot.graph({"A": ["x"]}, GRAPH)


def test_a_fitted_estimator_is_described_and_drawn():
    points = np.array([[0, 0], [0, 1], [9, 9], [9, 8]])
    fitted = KMeans(2, init=points[::2], n_init=1).fit(points)
    found = neotag.describe(
        neotag.DescriptionProblem.from_tags([["near"], ["near"], ["far"], ["far"]], fitted)
    )
    assert legend(neotag.plot.scatter, found, points) == ["0 (2): near", "1 (2): far"]
    assert legend(neotag.plot.scatter, fitted.labels_, points) == ["0 (2)", "1 (2)"]


def test_the_report_of_a_saved_description_leads_with_its_rules_and_draws_the_graph(cli, tmp_path):
    problem = neotag.DescriptionProblem.from_tags(TAGS, [set(range(4)), set(range(4, 9))])
    neotag.save(neotag.describe(problem), tmp_path / "r.json")
    nx.write_edgelist(GRAPH, tmp_path / "edges.txt", data=False)
    assert cli("report", str(tmp_path / "r.json"), "--graph", str(tmp_path / "edges.txt")).code == 0
    first = (tmp_path / "r.html").read_text().split("<section")[1]
    assert all(part in first for part in (">left</td>", ">1.00</td>", "The clusters on the graph"))
