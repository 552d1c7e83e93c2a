import math

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.contrib.solver.common.factory import SolverFactory

import neotag
from neotag.solvers.description import bounds
from neotag.solvers.description.covering import Covering
from tests.backends import full_solve
from tests.brute_force import FORMULATIONS, random_case
from tests.generated import SEEDS, contested_problem, medium_case


def every_bound(covering, most_nonzeros):
    relaxation = bounds.LinearRelaxation(covering, most_nonzeros)
    early = [relaxation.improve(steps, lambda: False) for steps in (1, 7, 200)]
    return [bounds.counting_bound(covering), *early]


def assert_bounds_hold(case, optimum, most_nonzeros=math.inf):
    covering = Covering.of(case.formulation().specify(case.problem()))
    assert max(every_bound(covering, most_nonzeros)) <= (optimum[0] if optimum else 0) + 1e-12, case
    if len(optimum) > 1:
        assert (
            max(every_bound(bounds.tie_break(covering, optimum[0]), most_nonzeros)) <= optimum[1] + 1e-12
        ), case


@pytest.mark.parametrize("name", FORMULATIONS)
def test_no_bound_exceeds_the_optimum_of_brute_force(name):
    for seed in SEEDS:
        case = random_case(seed, name)
        if (optimum := case.optimum()) is not None:
            assert_bounds_hold(case, optimum)


@pytest.mark.parametrize("name", ["basic", "cover-or-forget", "min-forget", "budgeted"])
def test_a_bound_from_the_hardest_rows_holds_for_all(name):
    for seed in SEEDS[:3]:
        case = medium_case(seed, name)
        if (exact := full_solve(case.problem(), case.formulation(), "highs")).objective is not None:
            assert_bounds_hold(case, tuple(exact.objectives.values()), most_nonzeros=150)


@pytest.mark.parametrize("formulation", [neotag.CoverOrForget("30%"), neotag.Budgeted(20)])
def test_the_bound_reaches_the_linear_relaxation_of_the_pyomo_model(formulation):
    problem = contested_problem(items=300)
    instance = neotag.build(problem, formulation)
    pyo.TransformationFactory("core.relax_integer_vars").apply_to(instance)
    relaxed = SolverFactory("highs").solve(instance).incumbent_objective
    covering = Covering.of(formulation.specify(problem))
    found = bounds.LinearRelaxation(covering).improve(3000, lambda: False)
    assert found == math.ceil(relaxed - 1e-6) > bounds.counting_bound(covering)


def test_the_relaxation_proves_that_three_clusters_cannot_share_two_tags():
    problem = neotag.DescriptionProblem.from_tags(np.ones((3, 2)), {c: [c] for c in range(3)})
    covering = Covering.of(neotag.Basic().specify(problem))
    assert bounds.LinearRelaxation(covering).improve(200, lambda: False) == math.inf
