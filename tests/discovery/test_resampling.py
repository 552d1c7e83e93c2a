"""Stability under resampling."""

from collections import Counter
from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import neotag
from neotag import ClusteringProblem
from neotag.discovery.resampling import agreement
from neotag.discovery.subsamples import subsamples


def blobs(centres, size=30, seed=0):
    rng = np.random.default_rng(seed)
    return np.vstack([rng.normal(centre, 1, (size, len(centre))) for centre in centres])


def matrix(clusters, items):
    return sparse.csr_array(np.array([[item in cluster for cluster in clusters] for item in items], float))


@pytest.mark.parametrize("seed", range(10))
def test_the_agreement_is_that_of_its_definition_on_sets(seed):
    rng = np.random.default_rng(seed)
    kept = sorted(rng.choice(40, 32, replace=False))
    clusters = [set(rng.choice(40, 14, replace=False)) for _ in range(3)]
    refit = [set(rng.choice(kept, 11, replace=False)) for _ in range(4)]
    found = agreement(matrix(clusters, range(40)), np.array(kept), matrix(refit, kept))

    matches = []
    for cluster, similarity in zip(clusters, found.clusters, strict=True):
        seen = cluster & set(kept)
        jaccards = [len(seen & other) / len(seen | other) for other in refit]
        assert similarity == pytest.approx(max(jaccards))
        matches.append(refit[jaccards.index(max(jaccards))])
    for item in range(40):
        stayed = [item in match for cluster, match in zip(clusters, matches, strict=True) if item in cluster]
        if item not in kept:
            assert np.isnan(found.items[item])
        elif stayed:
            assert found.items[item] == pytest.approx(np.mean(stayed))
        else:
            assert found.items[item] == (not any(item in other for other in refit))


def test_every_row_is_left_out_equally_often():
    problem = ClusteringProblem.from_vectors(blobs([(0, 0)], 23), 2)
    parts = list(islice(subsamples(problem, np.random.default_rng(0)), 10))
    assert set(Counter(item for part in parts for item in part.given.ids).values()) == {8}
    assert np.array_equal(parts[0].given.data, problem.data[list(parts[0].given.ids)])


def test_a_graph_loses_edges_and_tags_alike():
    graph = nx.complete_graph(10)
    tags = {node: ["a", "b", "c"] for node in graph}
    problem = ClusteringProblem.from_graph(graph, 2, objective="communities", tags=tags)
    part = next(subsamples(problem, np.random.default_rng(0))).given
    assert (part.network.adjacency.nnz, part.network.tags.nnz) == (2 * 36, 24)
    assert (part.network.adjacency != part.network.adjacency.T).nnz == 0


def test_only_the_halves_of_a_round_cloud_are_not_trusted():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(0, 1, (200, 12)), rng.normal(8, 0.1, (40, 12))])
    cover = neotag.cluster(ClusteringProblem.from_vectors(points, 3), resamples=10, method="multilevel")
    assert cover.clusters[2] == tuple(range(200, 240))
    assert cover.stability[2] == 1
    assert max(cover.stability[:2]) < 0.75
    assert set(cover.stays[200:]) == {1}
    assert np.mean(cover.stays[:200]) < 0.9
    assert any(note.startswith("Do not trust clusters '0', '1'") for note in cover.notes)


@pytest.mark.parametrize("objective", ["ncut", "communities"])
def test_cliques_are_stable_and_a_random_graph_is_not(objective):
    def stability(graph):
        problem = ClusteringProblem.from_graph(graph, 4, objective=objective)
        return neotag.cluster(problem, resamples=5, method="multilevel").stability

    assert min(stability(nx.ring_of_cliques(4, 8))) > 0.95
    assert max(stability(nx.gnp_random_graph(120, 0.1, seed=0))) < 0.6


@pytest.mark.long
def test_resampling_changes_no_cluster_and_is_saved(tmp_path):
    problem = ClusteringProblem.from_vectors(blobs([(0, 0), (3, 0)]), 2, 0.1, 0.05, kernel="rbf")
    cover = neotag.cluster(problem, resamples=3, method="iterative")
    assert cover.clusters == neotag.cluster(problem, method="iterative").clusters
    assert cover.stays == neotag.cluster(problem, resamples=3, method="iterative").stays
    neotag.save(cover, tmp_path / "cover.json")
    loaded = neotag.load(tmp_path / "cover.json")
    assert (loaded.stability, loaded.stays) == (cover.stability, cover.stays)
    assert loaded.summary()["stability"].tolist() == list(cover.stability)
    first = loaded.belonging().iloc[0]
    assert first["stays"] == cover.stays[first["item"]]


def test_constraints_are_restated_for_the_items_that_are_left():
    constraints = [neotag.Size(30, 30), neotag.MustLink(0, 1), neotag.CannotLink(2, 31)]
    problem = ClusteringProblem.from_vectors(blobs([(0, 0), (9, 9)]), 2, constraints=constraints)
    for part in islice(subsamples(problem, np.random.default_rng(0)), 5):
        assert part.constraints[0] == neotag.Size(24, 24)
        assert (neotag.MustLink(0, 1) in part.constraints) == ({0, 1} <= set(part.given.ids))


def test_a_constraint_of_ones_own_is_refused_before_solving():
    class FirstInZero(neotag.ClusterConstraint):
        def rows(self, model):
            yield model.member[0, 0] == 1

    problem = ClusteringProblem.from_vectors(blobs([(0, 0)]), 2, constraints=[FirstInZero()])
    with pytest.raises(neotag.InputError, match="constraint of your own"):
        neotag.cluster(problem, resamples=5)


def test_as_many_clusters_as_items():
    problem = ClusteringProblem.from_vectors(np.eye(3), 3)
    assert neotag.cluster(problem, resamples=5, method="iterative").stability == (1, 1, 1)


def test_refits_that_the_time_limit_prevents_do_not_count():
    problem = ClusteringProblem.from_vectors(blobs([(0, 0), (9, 9)]), 2)
    cover = neotag.cluster(problem, resamples=5, method="iterative", time_limit=1e-9)
    assert (cover.stability, cover.stop_reason) == ((), "time_limit")
    assert "Only 0 of 5 resamples count, since the run was stopped." in cover.notes


@pytest.mark.parametrize("resamples", [1, -3, 2.5, True, "many"])
def test_bad_numbers_of_resamples(resamples):
    with pytest.raises(neotag.InputError, match="resamples must be"):
        neotag.cluster(ClusteringProblem.from_vectors(np.eye(3), 2), resamples=resamples)


def test_discover_resamples_small_data_unless_told_not_to():
    table = pd.DataFrame(blobs([(0, 0), (9, 9)], 110), columns=["x", "y"])
    found = neotag.discover(table, k=2, overlap=0, outliers=0)
    assert found.clustering.stability == (1, 1)
    assert "--resamples 10" in found.command
    assert neotag.discover(table, k=2, resamples=0).clustering.stability == ()
