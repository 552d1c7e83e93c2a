import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans

from neotag import ClusteringProblem
from neotag.solvers.clustering import moves
from neotag.solvers.clustering.assignment import assign
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.move_search import MoveSearch
from neotag.solvers.clustering.refinement import refine
from neotag.solvers.clustering.rounding import completed
from neotag.solvers.clustering.starts import leading_subspace, partition
from tests.covers import KINDS, all_covers, is_valid, les_miserables, objective_of, random_problem, task_for


@pytest.mark.parametrize("seed", range(15))
def test_assignment_is_the_cheapest_cover(seed, workers):
    problem = random_problem(seed)
    task = task_for(problem, workers)
    costs = task.rng.random((problem.n, problem.k))
    costs[np.arange(problem.k), np.arange(problem.k)] = -1  # so that no cluster is empty by choice
    membership = assign(task.model, costs.copy())
    assert (costs * membership).sum() == pytest.approx((all_covers(problem) * costs).sum(axis=(1, 2)).min())
    assert is_valid(problem, assign(task.model, np.zeros_like(costs)))


def test_without_overlap_the_iterative_algorithm_is_k_means(workers):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(200, 3)), rng.integers(4, size=200)
    task = task_for(ClusteringProblem.from_vectors(points, 4), workers)
    membership, objective = iterate(task.model, task.product, partition(labels, 4), task.run)
    centres = np.array([points[labels == each].mean(axis=0) for each in range(4)])
    reference = KMeans(4, init=centres, n_init=1, tol=0).fit(points)
    assert (membership.argmax(axis=1) == reference.labels_).all()
    assert objective == pytest.approx(reference.inertia_)


@pytest.mark.parametrize("kind", KINDS)
def test_moves_are_priced_exactly(kind, workers):
    problem = random_problem(3, kind, n=20)
    task = task_for(problem, workers)
    search = MoveSearch(task.model, task.product, task.rng.random((20, problem.k)) < 0.5, distinct=False)
    for item, cluster in zip(
        task.rng.integers(20, size=30), task.rng.integers(problem.k, size=30), strict=True
    ):
        expected = objective_of(problem, search.membership) + moves.cost_change(search.ledger, item, cluster)
        moves.toggle(search.ledger, item, cluster)
        assert objective_of(problem, search.membership) == pytest.approx(expected) == search.objective


@pytest.mark.parametrize("seed", range(10))
def test_refinement_ends_where_no_add_with_a_drop_helps(seed, workers):
    problem = random_problem(seed, n=14)
    task = task_for(problem, workers, seed=seed)
    start = assign(task.model, task.rng.random((14, problem.k)))
    best = refine(task, start, distinct=False)
    assert is_valid(problem, best.membership)
    assert best.objective <= objective_of(problem, start)
    for added, dropped in itertools.product(np.argwhere(~best.membership), np.argwhere(best.membership)):
        neighbour = best.membership.copy()
        neighbour[tuple(added)], neighbour[tuple(dropped)] = True, False
        assert not is_valid(problem, neighbour) or objective_of(problem, neighbour) >= best.objective - 1e-9


@pytest.mark.parametrize("seed", range(100))
def test_any_clusters_can_be_completed(seed, workers):
    rng, n = np.random.default_rng(seed), 6
    k, covered = int(rng.integers(1, n + 1)), int(rng.integers(1, n + 1))
    total = int(rng.choice([max(k, covered), rng.integers(max(k, covered), n * k + 1)]))
    problem = ClusteringProblem.from_vectors(
        rng.normal(size=(n, 2)), k, total / n - 1, 1 - covered / n + 1e-9
    )
    start = rng.random((n, k)) < rng.choice([0, 0.3, 0.9])
    start[rng.integers(2, size=k), np.arange(k)] = True
    assert is_valid(problem, completed(task_for(problem, workers), start))


def test_the_subspace_iteration_finds_repeated_eigenvalues(workers):
    graph = nx.disjoint_union_all([nx.les_miserables_graph(), nx.path_graph(9), nx.star_graph(4)])
    task = task_for(ClusteringProblem.from_graph(graph, 5), workers)
    matrix, basis = task.model.kernel.dense(), leading_subspace(task, 9, 40, 1e-9)
    np.testing.assert_allclose(
        (basis.T @ matrix @ basis).diagonal()[-5:], np.linalg.eigvalsh(matrix)[-5:], atol=1e-6
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_products_over_many_blocks(form, workers):
    rng = np.random.default_rng(0)
    task = task_for(ClusteringProblem.from_vectors(form(rng.normal(size=(9000, 4))), 3), workers)
    block = rng.random((9000, 3))
    np.testing.assert_allclose(task.product(block), task.model.kernel.apply(block), atol=1e-8)


def test_effort_falls_with_size(workers):
    task = task_for(les_miserables(), workers)
    larger = task.on(replace(task.model, k=30))
    assert task.affordable(1e5, 100) > larger.affordable(1e5, 100)


def test_a_block_larger_than_the_cache(workers):
    task = task_for(ClusteringProblem.from_graph(nx.cycle_graph(9000), 2), workers)
    block = task.rng.random((9000, 61))
    np.testing.assert_allclose(task.product(block), task.model.kernel.apply(block))
