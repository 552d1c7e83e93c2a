import numpy as np
import pytest

import neotag
from neotag.control import Run
from neotag.policy import Policy
from neotag.solvers.clustering.sdp import admm, spectrum
from neotag.solvers.clustering.sdp.admm_solver import program_of
from tests.covers import TABLE, les_miserables, optimum, random_problem, task_for
from tests.solvers.clustering.sdp.cases import allowed_optimum, constrained_problem

ADMM = {"method": "sdp", "solver": "admm"}


@pytest.mark.parametrize(("name", "k", "overlap", "outliers", "published", "_"), TABLE)
def test_the_published_table(name, k, overlap, outliers, published, _, request):
    problem = les_miserables(k, overlap, outliers)
    if name == "dolphins":
        graph = neotag.read_graph(request.getfixturevalue("data") / "dolphins/dolphins.gml")
        problem = neotag.ClusteringProblem.from_graph(graph, k, overlap, outliers)
    result = neotag.relax(problem, model="published", tolerance=1e-4, **ADMM)
    assert result.objective == pytest.approx(published, rel=1e-4)
    assert published * (1 + 2e-4) < result.bound < published + 5e-6
    assert result.gap <= 1e-4 * abs(result.objective)
    assert (result.stop_reason, result.solver.name) == ("finished", "admm")
    assert result.iterations <= 300


@pytest.mark.parametrize("seed", range(9))
def test_it_agrees_with_an_sdp_solved_by_cvxpy(seed):
    problem = constrained_problem(seed) if seed < 7 else random_problem(seed)
    model = "tight" if seed < 7 else "published"
    reference = neotag.build(problem, model).solve("CLARABEL")
    for solver in ("admm", "scs"):
        result = neotag.relax(problem, model=model, solver=solver, max_iterations=20_000)
        assert result.status == "optimal"
        assert result.bound == pytest.approx(reference, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("seed", range(14))
def test_the_bound_holds_however_early_it_stops(seed, workers):
    problem = constrained_problem(seed) if seed % 2 else random_problem(seed)
    program, best = program_of(task_for(problem, workers)), allowed_optimum(problem)
    for steps in (1, 2, 7, 40):
        assert admm.solve(program, 1e-9, steps, Run()).bound <= best
        assert admm.bound_below(program, best + 1, np.inf, steps, Run()) <= best


@pytest.mark.parametrize("error", [0, 1e-3, 10, 1e9])
def test_a_wrong_estimate_of_the_eigenvalue_is_not_believed(error):
    square = np.random.default_rng(0).standard_normal((260, 260))
    lowest = np.linalg.eigvalsh(matrix := square + square.T)[0]
    floor = spectrum.eigenvalue_floor(matrix, lowest + error, 1e-4)
    assert floor <= lowest
    assert error > 1 or floor > lowest - 0.01


def test_the_size_decides_the_solver_and_where_the_bound_comes_from():
    problem, policy = random_problem(1), Policy(scs_items=3)
    assert neotag.relax(problem).solver.name == "scs"
    assert neotag.relax(problem, policy=policy).solver.name == "admm"
    assert neotag.relax(problem, policy=policy, solver_options={"max_iters": 50}).solver.name == "scs"
    assert neotag.relax(problem, policy=Policy(sdp_items=3)).solver.name == "lowrank"
    strong, weak = (
        neotag.cluster(problem, method="lowrank", bound=True, policy=each)
        for each in (policy, Policy(scs_items=3, sdp_on_request_items=3))
    )
    assert weak.bound < strong.bound <= optimum(problem) + 1e-9
    assert "too many for the SDP" in weak.notes[-1]


def test_iris_gets_a_real_bound():
    from sklearn.datasets import load_iris

    cover = neotag.cluster(neotag.ClusteringProblem.from_vectors(load_iris().data, 3))
    assert cover.objective == pytest.approx(78.8514, abs=1e-4)
    assert 76.5 < cover.bound < cover.objective


@pytest.mark.parametrize("solver", ["admm", "scs"])
def test_an_sdp_stopped_early_is_no_worse_than_the_low_rank_path(solver):
    problem, settings = les_miserables(5, 0.1), {"seed": 3, "refine": False, "bound": False}
    low_rank = neotag.cluster(problem, method="lowrank", **settings)
    stopped = neotag.cluster(problem, solver=solver, max_iterations=2, **settings)
    assert stopped.objective <= low_rank.objective + 1e-12


def test_with_no_time_at_all_there_is_still_a_bound():
    result = neotag.relax(les_miserables(), model="published", time_limit=1e-6, **ADMM)
    assert (result.status, result.stop_reason) == ("unknown", "time_limit")
    assert -3 <= result.bound <= -2.845720


def test_solver_options_are_refused():
    with pytest.raises(neotag.InputError, match="admm has no solver options"):
        neotag.relax(random_problem(0), solver_options={"eps": 1}, **ADMM)
