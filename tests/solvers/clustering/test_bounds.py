import numpy as np
import pytest

import neotag
from neotag.policy import Policy
from neotag.solvers.clustering import bounds, sdp
from tests.covers import KINDS, optimum, random_problem, task_for


@pytest.mark.parametrize("seed", range(15))
def test_the_dual_bound_holds_however_early_scs_stops(seed, workers):
    problem = random_problem(seed)
    found = [sdp.solve(task_for(problem, workers, max_iterations=limit)) for limit in (3, 30, 20_000)]
    assert all(each.bound is None or each.bound <= optimum(problem) for each in found)
    assert found[-1].bound == pytest.approx(found[-1].objective, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("seed", range(60))
def test_the_eigenvalue_bound_holds(seed, workers, monkeypatch):
    problem = random_problem(seed)
    best, task = optimum(problem), task_for(problem, workers)
    assert bounds.eigenvalue_bound(task) <= best
    if seed < 10:
        monkeypatch.setattr(bounds, "_DENSE_LIMIT", 0)
        assert bounds.eigenvalue_bound(task) <= best


@pytest.mark.parametrize("seed", range(5))
def test_the_eigenvalue_bound_holds_for_the_published_sdp(seed, workers):
    task = task_for(random_problem(seed), workers, "published")
    assert bounds.eigenvalue_bound(task, covers=False) <= sdp.solve(task).objective + 1e-4


@pytest.mark.parametrize("kind", KINDS)
def test_the_chebyshev_ceiling_is_just_above_the_eigenvalue(kind, workers):
    task = task_for(random_problem(0, kind, n=80), workers)
    values = np.linalg.eigvalsh(task.model.kernel.dense())
    largest = values[-2] if kind == "graph" else values[-1]
    assert largest <= bounds._ceiling(task) <= 1.01 * largest


def test_a_bound_on_request_at_any_size():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(600, 10)) + np.repeat(4 * rng.normal(size=(3, 10)), 200, axis=0)
    problem = neotag.ClusteringProblem.from_vectors(points, 3)
    assert neotag.cluster(problem, method="iterative").bound is None
    cover = neotag.cluster(problem, method="iterative", bound=True)
    assert cover.status == "optimal"
    weak = neotag.cluster(problem, method="iterative", bound=True, policy=Policy(sdp_on_request_items=500))
    assert 0.7 * weak.objective < weak.bound < weak.objective
    assert weak.status == "feasible"
