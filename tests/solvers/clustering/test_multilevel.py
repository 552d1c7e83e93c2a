import threading
import warnings

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import neotag
from neotag import ClusteringProblem
from neotag.control import Run
from neotag.errors import TooLargeError
from neotag.policy import Policy
from neotag.solvers.clustering.levels import Level, coarsen
from neotag.solvers.clustering.methods import iterative
from neotag.solvers.clustering.methods.louvain import louvain
from neotag.solvers.clustering.multilevel.merge_tree import MergeTree


def labels_of(cover):
    return cover.memberships().argmax(axis=1)


def planted(n, k, seed):
    """Ten edges a node, and so almost no triangle: three in four stay inside a cluster."""
    rng = np.random.default_rng(seed)
    first = rng.integers(n, size=10 * n)
    second = np.where(
        rng.random(10 * n) < 0.75, rng.integers(n // k, size=10 * n) * k + first % k, first[::-1]
    )
    edges = sparse.csr_array((np.ones(10 * n), (first, second)), shape=(n, n))
    return edges + edges.T, np.arange(n) % k


def test_every_level_and_every_group_of_the_tree_has_the_cut_of_its_nodes():
    graph = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    graph.add_edge(77, 78)
    fine = Level.of(nx.to_scipy_sparse_array(graph, dtype=float))
    labels, level = next(coarsen(fine, np.random.default_rng(0), Run(), largest_share=0.1))
    tree = MergeTree.of(level)
    for group in range(2 * level.n - 1):
        nodes = np.flatnonzero(np.isin(labels, tree.nodes(group))).tolist()
        cut = nx.cut_size(graph, nodes, weight="weight") / nx.volume(graph, nodes, weight="weight")
        assert (tree.sizes[group], tree.conductances[group]) == (len(nodes), pytest.approx(cut))
    assert all(len(set(tree.labels(tree.partition(count)))) == count for count in range(1, level.n + 1))


def test_louvain_is_as_good_as_that_of_networkx():
    graph = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    labels = louvain(Level.of(nx.to_scipy_sparse_array(graph, dtype=float)), np.random.default_rng(0), Run())
    ours = nx.community.modularity(graph, [np.flatnonzero(labels == each) for each in set(labels)])
    assert ours > nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0)) - 0.01


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(4, 40))
    if seed % 2:
        edges = sparse.random_array((n, n), density=rng.uniform(0.03, 0.4), rng=rng) + sparse.eye_array(
            n, k=2
        )
        problem = ClusteringProblem.from_graph(edges + edges.T, 1)
    else:
        points = rng.integers(3, size=(n, 3)).astype(float)  # with many equal ones
        points = sparse.csr_array(points) if seed % 4 else points
        problem = ClusteringProblem.from_vectors(points, 1, weights=rng.uniform(0.1, 10, n))
    k = int(rng.choice([1, 2, 3, n // 2, n]))
    outliers = rng.choice([0, 0.2])
    overlap = min(k - 1, rng.choice([0, 0.1, 1, k - 1, -outliers * (k < n)]))
    return problem.with_parameters(k=k, overlap=overlap, outliers=outliers)


@pytest.mark.parametrize("seed", range(32))
def test_any_amounts_give_a_valid_cover(seed):
    problem = random_problem(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", neotag.NeotagWarning)
        for time_limit in (None, 1e-9):
            cover = neotag.cluster(
                problem, method="multilevel", bound=False, restarts=1, time_limit=time_limit
            )
            assert cover.memberships().sum() == problem.assignments
            neotag.verify(problem, cover)


@pytest.mark.parametrize(("k", "overlap", "outliers"), [(6, 0, 0), (10, 0.2, 0.05)])
def test_the_cut_is_about_as_low_as_that_of_the_low_rank_method(k, overlap, outliers):
    graph = nx.powerlaw_cluster_graph(500, 2, 0.8, seed=0)
    problem = ClusteringProblem.from_graph(graph, k, overlap, outliers)
    ours, other = (neotag.cluster(problem, method=name) for name in ("multilevel", "lowrank"))
    assert ours.normalized_cut <= 1.05 * other.normalized_cut


def test_it_is_the_default_for_a_large_graph_and_finds_planted_clusters_on_any_number_of_threads(monkeypatch):
    adjacency, truth = planted(12_000, 8, seed=1)
    problem = ClusteringProblem.from_graph(adjacency, 8)
    cover = neotag.cluster(problem)
    assert cover.solver.name == "multilevel"
    assert list(cover.stages) == ["relaxed", "rounded", "refined"]
    assert adjusted_rand_score(truth, labels_of(cover)) > 0.99
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert neotag.cluster(problem).clusters == cover.clusters


def test_vectors_end_no_worse_than_k_means_from_the_true_centres(monkeypatch):
    points, _, centres = make_blobs(
        12_000, 30, centers=16, cluster_std=6, random_state=3, return_centers=True
    )
    problem = ClusteringProblem.from_vectors(points, 16)
    cover = neotag.cluster(problem)
    assert cover.solver.name == "multilevel"
    assert cover.objective <= 1.0001 * KMeans(16, init=centres, n_init=1).fit(points).inertia_
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert neotag.cluster(problem).clusters == cover.clusters


def test_a_far_group_that_no_sample_would_hold_gets_its_own_cluster():
    points = np.random.default_rng(0).standard_normal((60_000, 2))
    points[:2] += 1e4
    assert neotag.cluster(ClusteringProblem.from_vectors(points, 3)).clusters[-1] == (0, 1)


def test_only_dense_methods_refuse_many_items_x_clusters():
    problem = ClusteringProblem.from_graph(
        sparse.eye_array(60_000, k=1) + sparse.eye_array(60_000, k=-1), 10_000
    )
    with pytest.raises(TooLargeError, match="for the method lowrank"):
        neotag.cluster(problem, method="lowrank")
    with pytest.raises(TooLargeError, match="estimating"):
        neotag.cluster(problem.with_parameters(overlap="auto"))


@pytest.mark.parametrize("kind", ["graph", "linear", "rbf", "constrained"])
def test_a_method_that_is_stuck_in_one_step_is_left_behind(kind, monkeypatch):
    points, released = make_blobs(50, random_state=0)[0], threading.Event()
    problem = {
        "graph": lambda: ClusteringProblem.from_graph(nx.karate_club_graph(), 3, 0.1),
        "constrained": lambda: ClusteringProblem.from_vectors(points, 3, constraints=[neotag.Size(min=15)]),
    }.get(kind, lambda: ClusteringProblem.from_vectors(points, 3, 0.1, kernel=kind))()
    monkeypatch.setattr(iterative.method, "cover", lambda _: released.wait())
    try:
        policy = Policy(watched_cells=0, grace_seconds=0.05)
        cover = neotag.cluster(problem, method="iterative", refine=True, time_limit=0.05, policy=policy)
    finally:
        released.set()
    assert cover.stop_reason == "time_limit"
    assert cover.solver.name != "iterative"
    assert any("iterative had no cover" in note for note in cover.notes)
    neotag.verify(problem, cover)


def test_a_watched_method_gives_the_same_cover():
    problem = ClusteringProblem.from_graph(nx.karate_club_graph(), 3, "auto")
    plain, watched = (
        neotag.cluster(problem, method="iterative", bound=False, policy=policy)
        for policy in (Policy(), Policy(watched_cells=0))
    )
    assert (watched.clusters, watched.notes) == (plain.clusters, plain.notes)
    assert watched.seconds.keys() == plain.seconds.keys()
