"""Objectives, ``k="auto"`` and the diagnostics of a cover."""

import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import neotag
from neotag import ClusteringProblem, InputError, plot
from neotag.discovery.silhouettes import silhouette

QUICK = {"method": "iterative", "bound": False}


def sets(cover):
    return sorted(map(sorted, cover.clusters))


def cliques_with_hub():
    """Cliques of 12, 8 and 4 in a chain. Node 0 also has five edges into the second."""
    graph = nx.disjoint_union_all(map(nx.complete_graph, (12, 8, 4)))
    graph.add_edges_from([*((0, node) for node in range(12, 17)), (19, 20)])
    return graph


class RatioAssociation(neotag.Objective):
    def kernel(self, network, k):
        return network.adjacency


def test_an_own_objective_is_solved_bounded_and_verified(tmp_path):
    graph = nx.gnm_random_graph(9, 16, seed=3)
    problem = ClusteringProblem.from_graph(graph, 2, objective=RatioAssociation)
    cover = neotag.cluster(problem)
    halves = (set(half) for size in range(1, 5) for half in itertools.combinations(graph, size))
    best = min(
        -sum(2 * graph.subgraph(s).size() / len(s) for s in (half, graph.nodes - half)) for half in halves
    )
    assert cover.bound - 1e-6 <= best == pytest.approx(cover.objective)
    assert cover.parameters["objective"].endswith(":RatioAssociation")
    neotag.save(cover, tmp_path / "cover.json")
    assert neotag.verify(problem, tmp_path / "cover.json") == cover
    with pytest.raises(InputError, match="has the objective"):
        neotag.verify(ClusteringProblem.from_graph(graph, 2), cover)


@pytest.mark.parametrize("method", ["lowrank", "iterative", "louvain", "sdp", "sampled"])
def test_overlap_goes_to_the_node_with_ties_under_every_method(method):
    problem = ClusteringProblem.from_graph(cliques_with_hub(), 3, 1 / 24, objective="communities")
    cover = neotag.cluster(problem, method=method, bound=False)
    assert sets(cover) == [[*range(12)], [0, *range(12, 20)], [*range(20, 24)]]
    assert cover.bridges == (0,)


def test_much_overlap_does_not_trade_a_small_community_for_a_copy_of_a_large_one():
    problem = ClusteringProblem.from_graph(cliques_with_hub(), 3, 0.4, objective="communities")
    cover = neotag.cluster(problem, method="lowrank", bound=False)
    homes = [
        np.argmax([len(set(own) & set(each)) / len(each) for each in cover.clusters])
        for own in (range(12), range(12, 20), range(20, 24))
    ]
    assert len(set(homes)) == 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"objective": "tightness"}, "ncut, communities"),
        ({"objective": object()}, "is no objective"),
        ({"tags": {0: ["a"]}}, "makes no use of tags"),
        ({"objective": "communities", "tags": {"x": ["a"]}}, "id"),
    ],
)
def test_bad_objectives_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        ClusteringProblem.from_graph(nx.path_graph(4), 2, **keywords)


def test_auto_sees_communities_below_the_resolution_of_modularity():
    """The best modularity of this ring joins its cliques in pairs (Fortunato and Barthelemy, 2007)."""
    problem = ClusteringProblem.from_graph(nx.ring_of_cliques(30, 5), "auto", objective="communities")
    cover = neotag.cluster(problem, **QUICK)
    assert sets(cover) == [[*range(at, at + 5)] for at in range(0, 150, 5)]
    assert cover.k_evidence.k == cover.parameters["k"] == 30
    assert neotag.verify(problem, cover) == neotag.Cover.from_dict(cover.to_dict())
    assert "chosen: 30" in [text.get_text() for text in plot.k_evidence(cover).get_legend().get_texts()]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_auto_counts_blobs(form):
    rng = np.random.default_rng(0)
    points = 8 * np.eye(5)[rng.integers(5, size=100)] + rng.standard_normal((100, 5))
    assert neotag.estimate_parameters(ClusteringProblem.from_vectors(form(points), "auto")).k == 5
    limited = ClusteringProblem.from_vectors(form(points), "auto", constraints=[neotag.Size(min=30)])
    assert neotag.estimate_parameters(limited).k == 3


def test_the_silhouette_is_scikit_learns():
    from sklearn.metrics import pairwise_distances, silhouette_score

    points, labels = np.random.default_rng(0).random((20, 2)), np.array([0] * 9 + [2] * 10 + [5])
    assert silhouette(pairwise_distances(points), labels) == pytest.approx(silhouette_score(points, labels))


def test_only_data_without_structure_gets_the_note():
    def is_noted(problem):
        return any("shows no" in note for note in neotag.cluster(problem, **QUICK).notes)

    assert is_noted(ClusteringProblem.from_graph(nx.gnm_random_graph(200, 900, seed=0), "auto"))
    assert is_noted(ClusteringProblem.from_vectors(np.random.default_rng(0).normal(size=(150, 4)), "auto"))
    assert not is_noted(ClusteringProblem.from_graph(nx.karate_club_graph(), "auto"))


@pytest.mark.parametrize("seed", range(4))
def test_diagnostics_agree_with_their_definitions(seed):
    graph = nx.les_miserables_graph()
    cover = neotag.cluster(
        ClusteringProblem.from_graph(graph, 6, 0.3 * seed, 0.05 * seed), seed=seed, **QUICK
    )
    adjacency, member = nx.to_numpy_array(graph), cover.memberships()
    degrees, shares = adjacency.sum(axis=1), member / np.maximum(member.sum(axis=1, keepdims=True), 1)
    shares = np.hstack([shares, np.diag(~member.any(axis=1))])
    surplus = adjacency - np.outer(degrees, degrees) / degrees.sum()
    assert cover.metrics["overlapping_modularity"] == pytest.approx(
        np.trace(shares.T @ surplus @ shares) / degrees.sum()
    )

    table = cover.belonging()
    strengths = (adjacency @ member / degrees[:, None]).T[member.T]
    assert table["strength"].to_numpy() == pytest.approx(strengths, abs=1e-4)
    strongest = table.loc[table.groupby("item")["strength"].idxmax()].groupby("cluster")["item"].agg(set)
    parts = [*strongest, *({item} for item in cover.unassigned)]
    assert cover.metrics["modularity"] == pytest.approx(nx.community.modularity(graph, parts))
    assert set(cover.bridges) == set(table["item"][table["bridge"]])

    assert cover.pieces == tuple(nx.number_connected_components(graph.subgraph(c)) for c in cover.clusters)
    pairs = itertools.combinations(enumerate(map(set, cover.clusters)), 2)
    assert {inner for inner, _ in cover.nested} == {
        at for (_, a), (at, b) in pairs if len(a & b) >= 0.9 * len(b)
    }


def test_strength_among_vectors_falls_with_the_distance_from_the_mean():
    points = np.array([[-1.0], [0], [1], [99], [100], [101]])
    for problem in (
        ClusteringProblem.from_vectors(points, 2),
        ClusteringProblem.from_kernel(points @ points.T, 2),
    ):
        assert neotag.cluster(problem, **QUICK).strengths == ((0.4, 1.0, 0.4),) * 2


def test_the_note_on_a_giant_names_the_cure():
    graph = nx.disjoint_union_all([nx.ring_of_cliques(3, 12), nx.path_graph(2), nx.path_graph(2)])
    cut = neotag.cluster(ClusteringProblem.from_graph(graph, 3), **QUICK)
    assert cut.metrics["largest_share"] == 0.9
    assert any("objective='communities'" in note for note in cut.notes)
    cured = neotag.cluster(
        ClusteringProblem.from_graph(graph, 3, "auto", "auto", objective="communities"), **QUICK
    )
    assert sets(cured) == [[*range(at, at + 12)] for at in (0, 12, 24)]
