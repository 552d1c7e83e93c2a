import pytest

import neotag
from neotag.control import Run
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Guidance
from neotag.solvers.description.enumeration import Enumerate
from tests.backends import full_solve, hard_problem
from tests.brute_force import assert_agrees, random_case


@pytest.mark.long
def test_it_agrees_with_brute_force():
    for seed in range(100):
        case = random_case(seed, "bounded")
        assert_agrees(case, neotag.describe(case.problem(), case.formulation(), solver="enumerate"))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("max_shared", [0, 1])
def test_it_agrees_with_highs_on_four_clusters(seed, max_shared):
    tags = {item: [(item * step + seed) % 13 for step in (1, 3, 4, 6, 11)] for item in range(1, 25)}
    problem = neotag.DescriptionProblem.from_tags(tags, {c: range(1 + c, 25, 4) for c in range(4)})
    formulation = neotag.Bounded(3, max_shared, costs={seed: 0.4, 7: 1.5}, apart=[(1, 2)], together=[(3, 4)])
    ours, theirs = (
        neotag.describe(problem, formulation, solver="enumerate"),
        full_solve(problem, formulation, "highs"),
    )
    assert (ours.status, ours.objective) == (theirs.status, pytest.approx(theirs.objective))


@pytest.mark.parametrize(("steps", "status"), [(1, "unknown"), (3000, "feasible"), (25_000, "feasible")])
def test_stopping_it_early_proves_nothing(steps, status):
    class StepLimit(Run):
        left = steps

        @property
        def should_stop(self):
            self.left -= 1
            return self.left < 0

    problem = hard_problem(100, 60)
    spec = neotag.Bounded(30, 30).specify(problem)
    answer = Enumerate().solve(spec, Settings(StepLimit()), Guidance())
    assert answer.status == status
    assert answer.selection is None or not any(spec.faults(answer.selection))


def test_it_refuses_other_formulations():
    with pytest.raises(neotag.InputError, match="needs the formulation bounded"):
        neotag.describe(hard_problem(4, 9), "basic", solver="enumerate")
