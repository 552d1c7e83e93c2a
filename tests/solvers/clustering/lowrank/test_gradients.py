import numpy as np
import pytest

from neotag.solvers.clustering.lowrank.descent import evaluate
from neotag.solvers.clustering.lowrank.workspace import allocate
from neotag.solvers.clustering.methods.alm import AugmentedLagrangian
from tests.covers import KINDS, random_problem, task_for

STEP = 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("model", "spare"), [("published", 0), ("tight", 0), ("tight", 2)])
def test_the_fast_solver_descends_its_own_value(kind, model, spare, workers):
    task = task_for(random_problem(2, kind, n=15), workers, model)
    rng, rank = task.rng, task.model.k + spare
    work = allocate(task.model, task.totals, task.tight, rank)
    state = work.scalars[0]
    state["count_penalty"], work.cap_penalty[:] = 0.7, rng.uniform(0.5, 2, rank)
    work.count_multipliers[:], work.cap_multipliers[:] = (
        rng.normal(size=15),
        rng.random(work.cap_multipliers.shape),
    )

    def value_at(factor):
        work.factors[state["current"]], state["in_place"] = factor, True
        evaluate(work, task.product)
        return float(state["value"])

    value_at(rng.uniform(0.1, 1, (15, rank)))
    point, gradient = work.factors[state["current"]].copy(), work.gradients[state["current"]].copy()
    assert state["objective"] * task.model.kernel.scale == pytest.approx(task.model.relaxed_objective(point))
    for direction in rng.normal(size=(5, 15, rank)):
        slope = (value_at(point + STEP * direction) - value_at(point - STEP * direction)) / (2 * STEP)
        assert slope == pytest.approx(np.vdot(gradient, direction), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["published", "tight"])
def test_the_published_method_has_the_right_gradient(kind, model, workers):
    task = task_for(random_problem(2, kind, n=9), workers, model)
    function = AugmentedLagrangian(task, task.model.k)
    point = function.pack(task.rng.random((9, task.model.k)))
    function.update(point * 1.1)
    gradient = function(point)[1]
    for direction in task.rng.normal(size=(5, len(point))):
        slope = (function(point + STEP * direction)[0] - function(point - STEP * direction)[0]) / (2 * STEP)
        assert slope == pytest.approx(gradient @ direction, rel=1e-5)
