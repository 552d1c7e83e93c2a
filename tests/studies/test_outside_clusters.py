"""Other programs' clusters as rows of a comparison."""

import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import KMeans

import neotag
from neotag import ClusteringProblem

KARATE = nx.karate_club_graph()
CLUBS = {node: int(club == "Officer") for node, club in KARATE.nodes(data="club")}


def rows(problem, clusters, **keywords):
    return neotag.compare(problem, "iterative", clusters=clusters, **keywords).set_index("method")


def test_the_objective_of_k_means_is_its_inertia():
    points = np.random.default_rng(0).normal(size=(60, 3))
    fitted = KMeans(3, n_init=3, tol=0, random_state=0).fit(points)
    row = rows(ClusteringProblem.from_vectors(points, 3), {"sklearn": fitted}, truth=fitted.labels_).iloc[-1]
    assert (row.name, row["status"], row["k"], row["omega"]) == ("sklearn", "given", 3, 1)
    assert row["refined"] == pytest.approx(fitted.inertia_)


def test_clusters_with_another_k_get_their_figures_but_no_objective():
    igraph = pytest.importorskip("igraph")
    found = igraph.Graph.from_networkx(KARATE).community_fastgreedy().as_clustering()
    table = rows(ClusteringProblem.from_graph(KARATE, 2, weight=None), {"greedy": found, "clubs": CLUBS})
    assert table.loc["greedy", "modularity"] == pytest.approx(found.modularity)
    assert np.isnan(table.loc["greedy", "refined"])
    assert "3 clusters instead of 2" in table.loc["greedy", "note"]
    assert table.loc["greedy", "agreement"] < 1
    officers = [node for node in KARATE if CLUBS[node]]
    assert table.loc["clubs", "refined"] + 2 == pytest.approx(nx.normalized_cut_size(KARATE, officers))


@pytest.mark.parametrize(
    "clusters", [CLUBS, list(CLUBS.values()), nx.community.kernighan_lin_bisection(KARATE)]
)
def test_one_clustering_needs_no_label(clusters):
    assert rows(ClusteringProblem.from_graph(KARATE, 2), clusters).loc["outside", "largest"] == 17


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ({"other": [["ann", 0], [1]]}, "'other' do not fit: The data lacks 'ann'"),
        ({"iterative": CLUBS}, "label"),
    ],
)
def test_clusters_that_do_not_fit_are_refused(clusters, message):
    with pytest.raises(neotag.InputError, match=message):
        rows(ClusteringProblem.from_graph(KARATE, 2), clusters)


def test_no_other_program_is_judged_by_an_objective_made_from_our_own_answer():
    row = rows(ClusteringProblem.from_graph(KARATE, 2, objective="communities"), CLUBS).loc["outside"]
    assert np.isnan(row["refined"])
    assert row["modularity"] > 0.3
