import os
import signal
import tracemalloc
import warnings

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import neotag
from benchmarks.planted import planted_graph, planted_vectors
from neotag import ClusteringProblem
from neotag.api.clustering import cover_from
from tests.covers import (
    all_covers,
    is_distinct,
    is_valid,
    les_miserables,
    objective_of,
    optimum,
    random_problem,
)

METHODS = ["sdp", "lowrank", "alm", "iterative", "sampled", "two-level", "louvain", "spectral"]
POINTS = np.random.default_rng(0).normal(size=(12, 2))


def assert_sound(problem, cover):
    assert is_valid(problem, cover.memberships())
    expected = objective_of(problem, cover.memberships())
    assert cover.objective == pytest.approx(expected, rel=1e-9, abs=1e-12 * abs(problem.data).max() ** 2)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.long
def test_tiny_problems_reach_the_brute_force_optimum(seed):
    problem, distinct = random_problem(seed), seed % 2 == 0
    cover = neotag.cluster(problem, method=METHODS[seed // 15], allow_duplicates=not distinct)
    assert_sound(problem, cover)
    assert cover.objective == pytest.approx(optimum(problem, distinct), abs=1e-9)
    assert cover.bound <= optimum(problem) + 1e-12


def test_optimal_needs_a_bound_that_meets_the_objective():
    cliques = nx.disjoint_union_all([nx.complete_graph(size) for size in (3, 4, 5)])
    assert neotag.cluster(ClusteringProblem.from_graph(cliques, 3)).status == "optimal"
    assert (
        neotag.cluster(ClusteringProblem.from_graph(cliques, 3), method="lowrank", bound=False).status
        == "feasible"
    )
    separated = POINTS + np.repeat([[0, 0], [30, 0], [0, 30]], 4, axis=0)
    assert neotag.cluster(ClusteringProblem.from_vectors(separated, 3)).status == "optimal"


AWKWARD = {
    "disconnected": lambda: ClusteringProblem.from_graph(
        nx.disjoint_union_all([nx.path_graph(3)] * 5), 3, 0.2, 0.1
    ),
    "star": lambda: ClusteringProblem.from_graph(nx.star_graph(11), 4, 0.25),
    "one edge": lambda: ClusteringProblem.from_graph(nx.path_graph(2), 2),
    "k = 1": lambda: ClusteringProblem.from_graph(nx.cycle_graph(8), 1, -0.25, 0.25),
    "k = n": lambda: ClusteringProblem.from_graph(nx.cycle_graph(6), 6),
    "everything everywhere": lambda: ClusteringProblem.from_graph(nx.cycle_graph(6), 3, 2),
    "faint edges": lambda: ClusteringProblem.from_graph(nx.to_numpy_array(nx.cycle_graph(9)) * 1e-8, 3, 0.2),
    "identical points": lambda: ClusteringProblem.from_vectors(np.full((9, 2), 0.1), 3, 0.2, 0.2),
    "identical sparse": lambda: ClusteringProblem.from_vectors(
        sparse.csr_array(np.full((9, 2), 0.1)), 3, 0.2
    ),
    "zeros": lambda: ClusteringProblem.from_vectors(sparse.csr_array((9, 2)), 3, 0.2),
    "constant kernel": lambda: ClusteringProblem.from_kernel(np.ones((7, 7)), 2, 0.3),
    "one point": lambda: ClusteringProblem.from_vectors([[1.0]], 1),
    "points, k = n": lambda: ClusteringProblem.from_vectors(POINTS[:5], 5, 0, 0.4),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_problems_give_valid_covers_by_every_method(case):
    problem = AWKWARD[case]()
    for method in METHODS if problem.kind == "graph" else METHODS[:-2]:
        limits = {"max_iterations": 200} if method == "alm" else {}
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", neotag.NeotagWarning)
            cover = neotag.cluster(problem, method=method, bound=method == "sdp", **limits)
        assert is_valid(problem, cover.memberships())
        assert cover.objective == pytest.approx(objective_of(problem, cover.memberships()), abs=1e-9)


@pytest.mark.parametrize("method", ["sdp", "lowrank"])
def test_scale_and_offset_change_nothing(method):
    def solve(points):
        return neotag.cluster(ClusteringProblem.from_vectors(points, 3, 0.25, 0.1), method=method)

    plain = solve(POINTS)
    for factor, offset in ((1e-8, 0), (1e8, 0), (1, 1e8)):
        moved = solve(POINTS * factor + offset)
        assert moved.clusters == plain.clusters
        assert moved.objective == pytest.approx(plain.objective * factor**2, rel=1e-6)


@pytest.mark.parametrize("method", ["lowrank", "sampled", "two-level", "iterative"])
@pytest.mark.parametrize("kind", ["graph", "vectors"])
def test_planted_clusters_are_found(method, kind):
    data, truth = planted_graph(600, 9000, 5) if kind == "graph" else planted_vectors(600, 40, 5)
    problem = getattr(ClusteringProblem, f"from_{kind}")(data, 5, truth.sum() / 600 - 1, 0.05)
    cover = neotag.cluster(problem, method=method, truth=truth)
    assert_sound(problem, cover)
    assert cover.metrics["f1"] > 0.9


def test_dense_sparse_and_kernel_input_are_one_problem():
    forms = [
        ClusteringProblem.from_vectors(POINTS, 3, 0.25),
        ClusteringProblem.from_vectors(sparse.csr_array(POINTS), 3, 0.25),
        ClusteringProblem.from_kernel(POINTS @ POINTS.T, 3, 0.25),
    ]
    assert len({neotag.cluster(problem, method="lowrank", bound=False).clusters for problem in forms}) == 1


def test_the_rbf_kernel_separates_rings():
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    problem = ClusteringProblem.from_vectors(np.vstack([ring, 6 * ring]), 2, kernel="rbf", gamma=0.3)
    assert neotag.cluster(problem).clusters == (tuple(range(60)), tuple(range(60, 120)))


@pytest.mark.parametrize("method", ["lowrank", "iterative"])
def test_clusters_are_distinct_unless_duplicates_are_allowed(method):
    points = np.random.default_rng(0).normal(size=(150, 30))
    problem = ClusteringProblem.from_vectors(points, 4, 2.7)
    assert is_distinct(neotag.cluster(problem, method=method).memberships())
    assert not is_distinct(neotag.cluster(problem, method=method, allow_duplicates=True).memberships())


@pytest.mark.parametrize("total", range(10, 16))
def test_duplicates_are_warned_of_exactly_when_forced(total):
    problem = ClusteringProblem.from_vectors(POINTS[:5], 3, total / 5 - 1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cover = neotag.cluster(problem, method="iterative", bound=False)
    possible = is_distinct(all_covers(problem)).any()
    assert is_distinct(cover.memberships()) == possible
    assert any("forces" in str(warning.message) for warning in caught) != possible


def test_louvain_keeps_the_largest_communities_and_merges_the_rest():
    graph = nx.disjoint_union_all([nx.complete_graph(size) for size in (9, 8, 3, 4)])
    cover = neotag.cluster(ClusteringProblem.from_graph(graph, 3), method="louvain", bound=False)
    assert cover.clusters == (tuple(range(9)), tuple(range(9, 17)), tuple(range(17, 24)))


def test_spectral_finds_a_ring_of_cliques():
    cover = neotag.cluster(
        ClusteringProblem.from_graph(nx.ring_of_cliques(5, 6), 5), method="spectral", bound=False
    )
    assert cover.clusters == tuple(tuple(range(start, start + 6)) for start in range(0, 30, 6))


def test_a_warm_start_is_never_made_worse():
    problem = les_miserables(5)
    best = neotag.cluster(problem, method="lowrank", bound=False)
    for method in ("lowrank", "iterative"):
        again = neotag.cluster(problem, method=method, warm_start=best, bound=False, seed=9)
        assert again.objective <= best.objective + 1e-12


def test_a_saved_relaxation_can_be_rounded():
    problem = les_miserables()
    relaxation = neotag.relax(problem, model="published", rank=4)
    cover = cover_from(problem, relaxation)
    assert_sound(problem, cover)
    assert cover.stages["relaxed"] < cover.stages["refined"] <= cover.stages["rounded"]


@pytest.mark.parametrize("kind", ["graph", "vectors"])
def test_estimates_follow_the_planted_amounts(kind):
    def estimate(overlap, outliers):
        data = (
            planted_graph(1500, 20000, 5, overlap, outliers)
            if kind == "graph"
            else planted_vectors(1500, 60, 5, overlap, outliers)
        )
        return neotag.estimate_parameters(
            getattr(ClusteringProblem, f"from_{kind}")(data[0], 5, "auto", "auto")
        )

    none, some = estimate(0, 0), estimate(0.3, 0.03)
    assert abs(none.overlap) < 0.03
    assert none.outliers < 0.01
    assert 0.1 < some.overlap < 0.5
    assert kind == "graph" or 0.02 < some.outliers < 0.04


def test_auto_amounts_are_recorded_as_numbers():
    cover = neotag.cluster(les_miserables(3, "auto", 0.05), method="lowrank", bound=False)
    assert cover.parameters["outliers"] == 0.05
    assert sum(map(len, cover.clusters)) == 77 + round(77 * cover.parameters["overlap"])
    assert any(note.startswith("Estimated overlap") for note in cover.notes)


@pytest.mark.filterwarnings("ignore::neotag.NeotagWarning")
@pytest.mark.parametrize("method", METHODS)
def test_a_time_limit_or_ctrl_c_still_gives_a_valid_cover(method):
    problem, sent = les_miserables(), []

    def press_ctrl_c_once(stage, detail):
        if not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))

    for stop, reason in (
        ({"time_limit": 1e-6}, "time_limit"),
        ({"progress": press_ctrl_c_once}, "interrupted"),
    ):
        cover = neotag.cluster(problem, method=method, **stop)
        assert_sound(problem, cover)
        assert (cover.status, cover.stop_reason) == ("feasible", reason)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_seed_repeats_without_touching_global_state():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (
        neotag.cluster(les_miserables(6), method="lowrank", bound=False, seed=3) for _ in range(2)
    )
    assert (first.clusters, first.objective, first.history) == (
        second.clusters,
        second.objective,
        second.history,
    )
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_the_low_rank_path_holds_no_square_array():
    n = 8000
    problem = ClusteringProblem.from_graph(planted_graph(n, 5 * n, 4)[0], 4, 0.15, 0.05)
    neotag.relax(problem, max_iterations=2)  # compiling takes memory too
    tracemalloc.start()
    neotag.relax(problem, max_iterations=30, bound=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 4


@pytest.mark.long
def test_hepph(data):
    graph = neotag.read_graph(data / "hepph" / "largest-component.csv")
    cover = neotag.cluster(ClusteringProblem.from_graph(graph, 16, 0.2, 0.05))
    assert cover.solver.name == "multilevel"
    assert is_distinct(cover.memberships())
    network = graph.to_networkx()
    cut = sum(
        nx.cut_size(network, members) / nx.volume(network, members) for members in map(set, cover.clusters)
    )
    assert cover.normalized_cut == pytest.approx(cut)
    assert cut < 0.6062  # what the low-rank path gives


@pytest.mark.parametrize("seed", range(4))
def test_weights_a_million_times_apart_leave_no_rounding_in_the_objective(seed):
    rng = np.random.default_rng(seed)
    corners, weights = rng.integers(2, size=(70, 2)), 10 ** rng.uniform(-3, 3, 70)
    problem = ClusteringProblem.from_vectors(corners, 6, 0, 0.5, weights=weights)
    cover = neotag.cluster(problem, method="lowrank", bound=False)
    assert cover.objective == 0
    assert cover.stages["refined"] == pytest.approx(0, abs=1e-9)
