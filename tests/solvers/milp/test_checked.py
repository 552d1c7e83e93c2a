"""A solver's proof counts only as far as its own point bears it out."""

import pyomo.environ as pyo
import pytest

import neotag
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.milp import checked
from neotag.solvers.milp.highs import Highs
from neotag.solvers.milp.pyomo_solvers import PyomoSolver
from tests.backends import hard_problem, needs, on_each_backend


def two_of_three(costs=(1, 2, 4), sense=pyo.minimize):
    model = pyo.ConcreteModel()
    model.take = pyo.Var(range(3), domain=pyo.Binary)
    model.two = pyo.Constraint(expr=pyo.sum_product(model.take) == 2)
    model.cost = pyo.Objective(expr=pyo.sum_product(costs, model.take), sense=sense)
    return model


class Says(neotag.MilpSolver):
    name = "says"

    def __init__(self, point, *outcome):
        self.point, self.outcome = point, neotag.Outcome(*outcome)

    def solve(self, instance, settings):
        instance.take.set_values(dict(enumerate(self.point)), skip_validation=True)
        return self.outcome


@pytest.mark.parametrize(
    ("solver", "status", "bound", "kept"),
    [
        (Says((1, 1, 0), "optimal", 3), "optimal", 3, [1, 1, 0]),
        (Says((1, 1, 0), "feasible", 2.1), "optimal", 3, [1, 1, 0]),  # the objective is whole
        (Says((1, 0, 1), "optimal", 3), "feasible", 3, [1, 0, 1]),  # the point is not the one reported
        (Says((1, 1, 0), "optimal", 5), "feasible", None, [1, 1, 0]),  # it is below its own bound
        (Says((0, 1, 1), "optimal"), "feasible", None, [1, 0, 1]),  # the start is better
        (Says((1, 0, 0), "optimal", 1), "feasible", None, [1, 0, 1]),  # it breaks the equation
        (Says((2, 0, 0), "optimal", 2), "feasible", None, [1, 0, 1]),  # it breaks a variable's bounds
        (Says((1, 0.5, 0.5), "optimal", 4), "feasible", None, [1, 0, 1]),
        (Says((0, 0, 0), "infeasible"), "feasible", None, [1, 0, 1]),
    ],
)
def test_a_claim_is_tested_against_its_point_and_the_start(solver, status, bound, kept):
    model = two_of_three()
    model.take.set_values({0: 1, 1: 0, 2: 1})
    outcome = checked.solve(solver, model, Settings(warm_start=True))
    assert (outcome.status, outcome.bound) == (status, bound)
    assert [variable.value for variable in model.take.values()] == kept


@on_each_backend
def test_tiny_and_maximised_objectives_are_solved_exactly(backend):
    model = two_of_three((1e-9, 3.14159265358e-9, 2.71828182845e-9), pyo.maximize)
    outcome = checked.solve(registry.find(backend), model, Settings())
    assert (outcome.status, outcome.bound) == ("optimal", pytest.approx(-5.85987448203e-9, rel=1e-9, abs=0))
    assert model.cost.active


@needs("glpsol")
def test_glpks_presolver_gives_the_same_optimum():
    for seed in range(4):
        problem = hard_problem(40, 30, seed)
        right = neotag.describe(problem, solver="highs")
        found = neotag.describe(problem, solver="glpk", solver_options={"intopt": True})
        assert (found.status, found.objectives) == ("optimal", right.objectives)


def test_a_proof_is_dropped_if_the_greedy_answer_beats_it():
    class Lazy(Highs):
        def solve(self, instance, settings):
            instance.more = pyo.Constraint(expr=instance.chosen[0, 0] == 0)
            return super().solve(instance, settings)

    tags = {1: ["all", "odd"], 2: ["all", "even"], 3: ["x", "y"], 4: ["y", "z"], 5: ["x", "z"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": [1, 2], "B": [3, 4, 5]})
    policy = neotag.policy.Policy(untimed_bound_nonzeros=0, bound_steps=(0, 0))
    found = neotag.describe(problem, neotag.Basic(), solver=Lazy(), presolve=False, policy=policy)
    assert found.objective == 3
    assert found.bound <= 3


def test_a_solver_whose_gap_cannot_be_set_proves_nothing():
    solver = PyomoSolver("appsi_highs")
    solver._option_names = None
    outcome = checked.solve(solver, two_of_three(), settings := Settings())
    assert (outcome.status, outcome.bound) == ("feasible", None)
    assert "cannot set its gap" in settings.run.notes[0]
