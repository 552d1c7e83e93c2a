import numpy as np
import pytest
from scipy.optimize import linprog

import neotag
from neotag.evaluation.cover import measure_relaxation
from neotag.models.clustering.model import CoverModel, Totals
from neotag.models.clustering.sdp import build_sdp
from tests.covers import KINDS, all_covers, les_miserables, objective_of, random_problem


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_cover_is_a_point_of_both_tight_models_with_its_own_value(seed):
    problem = random_problem(seed, n=4)
    model, sdp = CoverModel.of(problem), build_sdp(problem, "tight")
    variables = {variable.name(): variable for variable in sdp.problem.variables()}
    covers = all_covers(problem)
    assert len(covers) > 10
    for membership, value in zip(covers, objective_of(problem, covers), strict=True):
        factor, counts = model.factor(membership), membership.sum(axis=1).astype(float)
        for name, point in (
            ("cooccurrence", factor @ factor.T),
            ("counts", counts),
            ("covered", counts.clip(0, 1)),
        ):
            variables[name].save_value(point)
        assert max(np.max(constraint.violation()) for constraint in sdp.problem.constraints) < 1e-9
        assert sdp.problem.objective.value == pytest.approx(value, abs=1e-9)
        np.testing.assert_allclose(model.soft_membership(factor), membership, atol=1e-12)
        unscaled = factor * np.sqrt(problem.weights)[:, None]
        assert measure_relaxation(problem, "tight", unscaled, None) == pytest.approx((value, 0), abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_the_operator_is_its_dense_matrix(kind):
    kernel = CoverModel.of(random_problem(1, kind, n=12)).kernel
    np.testing.assert_allclose(kernel.apply(np.eye(12)), kernel.dense(), atol=1e-10)
    np.testing.assert_allclose(kernel.diagonal, kernel.dense().diagonal(), atol=1e-10)
    np.testing.assert_allclose(
        kernel.dense() @ kernel.root_weights, kernel.is_graph * kernel.root_weights, atol=1e-9
    )


@pytest.mark.parametrize("seed", range(20))
def test_cheapest_counts_match_a_linear_programme(seed):
    rng, n, most = np.random.default_rng(seed), 6, [2, 3, np.inf][seed % 3]
    covered = rng.uniform(1, n)
    prices, totals = rng.normal(size=n), Totals(rng.uniform(covered, 2 * n), covered)
    solved = linprog(
        np.r_[prices, np.zeros(n)],
        A_ub=np.vstack([np.hstack([-np.eye(n), np.eye(n)]), np.r_[np.zeros(n), -np.ones(n)]]),
        b_ub=np.r_[np.zeros(n), -covered],
        A_eq=[np.r_[np.ones(n), np.zeros(n)]],
        b_eq=[totals.assignments],
        bounds=[(0, most)] * n + [(0, 1)] * n,
    )
    assert totals.cheapest(prices, most) == pytest.approx(solved.fun)


def test_the_built_model_can_be_solved_by_its_user():
    problem = neotag.build(les_miserables(), "published")
    assert problem.solve("SCS", eps=1e-6) == pytest.approx(-2.845720, abs=2e-5)
