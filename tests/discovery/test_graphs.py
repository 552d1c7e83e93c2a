"""The model and the k that graphs get, with tags and without, and the verdict on noise."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, mutual_info_score

import neotag
from neotag import ClusteringProblem
from neotag.discovery import planning, resolving
from neotag.discovery.information import mutual_information
from neotag.problems.graph import as_graph
from neotag.problems.objectives import Context
from neotag.problems.tags import as_tag_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def planned(graph, tags=None, k="auto", overlap=0):
    wishes = planning.Wishes(k, overlap, "auto", "auto", None, ())
    problem, choices = planning.plan_graph(as_graph(graph), tags and as_tag_table(tags), wishes, Context())
    return problem, {choice.name: choice.value for choice in choices}


def topical_tags(topics, rng):
    """For each node, eight of its topic's twelve tags."""
    return {node: [f"{topic}-{at}" for at in rng.permutation(12)[:8]] for node, topic in enumerate(topics)}


def test_the_information_is_scikit_learns(rng):
    counts = rng.poisson(1, (5, 9))
    unsorted = sparse.csc_array(counts.astype(float))
    assert mutual_information(unsorted) == pytest.approx(
        counts.sum() * mutual_info_score(None, None, contingency=counts)
    )


@pytest.mark.parametrize("kind", ["three random tags", "topics across the communities"])
def test_unrelated_tags_do_not_wreck_the_communities(rng, kind):
    graph = nx.planted_partition_graph(4, 30, 0.3, 0.02, seed=0)
    topics = rng.integers(3, size=120)
    tags = {node: [str(topics[node])] for node in graph} if "random" in kind else topical_tags(topics, rng)
    problem, chosen = planned(graph, tags)
    assert (chosen["tags"], problem.k) == ("only describe the clusters", 4)
    assert adjusted_rand_score(np.arange(120) // 30, problem.start) > 0.95


def test_three_tags_do_not_take_over_a_graph_with_weak_communities(rng):
    graph = nx.gnm_random_graph(120, 340, seed=0)
    problem, _ = planned(graph, {node: [str(rng.integers(3))] for node in graph})
    assert problem.start.tolist() == planned(graph)[0].start.tolist()


def test_tags_decide_where_the_edges_say_little(rng):
    topics = np.arange(150) // 50
    graph = nx.planted_partition_graph(3, 50, 0.09, 0.05, seed=0)
    problem, chosen = planned(graph, topical_tags(topics, rng))
    assert (chosen["objective"], chosen["tags"], problem.k) == ("smoothed", "shape the clusters", 3)
    assert adjusted_rand_score(topics[list(problem.ids)], problem.start) == 1


def test_clear_groups_with_heavy_tailed_weights_get_no_verdict_of_noise(rng):
    def is_called_noise(graph):
        nx.set_edge_attributes(graph, {edge: rng.lognormal(0, 3) for edge in graph.edges}, "weight")
        return any("shows no community structure" in note for note in planned(graph)[0].notes)

    assert not is_called_noise(nx.planted_partition_graph(3, 20, 0.5, 0, seed=0))
    assert is_called_noise(nx.gnm_random_graph(150, 1500, seed=0))


def test_a_large_k_does_not_switch_to_a_huge_overlap():
    graph = nx.planted_partition_graph(3, 40, 0.5, 0.05, seed=0)
    by_cut = neotag.estimate_parameters(ClusteringProblem.from_graph(graph, 36, "auto"))
    problem, chosen = planned(graph, k=36, overlap="auto")
    assert by_cut.overlap > 3 > problem.overlap
    assert chosen["objective"] != "ncut"


def test_k_past_the_limit_is_cut_to_it_and_said(monkeypatch):
    monkeypatch.setattr(resolving, "MAX_CLUSTERS", 5)
    problem, _ = planned(nx.disjoint_union_all([nx.complete_graph(4)] * 8))
    assert problem.k == 5
    assert any("8 clusters, which is past the limit of 5" in note for note in problem.notes)


@pytest.mark.parametrize(("strays", "is_warned"), [(0.0, False), (0.25, True)])
def test_tags_that_lead_away_from_clear_communities_get_a_warning(rng, strays, is_warned):
    graph = nx.planted_partition_graph(4, 50, 0.2, 0.01, seed=0)
    topics = np.where(rng.random(200) < strays, rng.integers(4, size=200), np.arange(200) // 50)
    problem, _ = planned(graph, topical_tags(topics, rng), k=4)
    assert any("follow the tags more than the edges" in note for note in problem.notes) == is_warned
