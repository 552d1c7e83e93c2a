import pytest

import neotag
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Guidance
from neotag.solvers.description.twosat import TwoSat
from tests.brute_force import assert_agrees, random_case


@pytest.mark.long
def test_it_agrees_with_brute_force():
    for seed in range(100):
        case = random_case(seed, "feasibility", clusters=2, most_tags=2)
        assert_agrees(case, neotag.describe(case.problem(), case.formulation(), solver="twosat"))


@pytest.mark.parametrize(("length", "status"), [(20_000, "optimal"), (20_001, "infeasible")])
@pytest.mark.long
def test_a_long_cycle_is_feasible_when_it_is_even(length, status):
    # Each cluster has an item for each edge, so a description is a two-colouring of the cycle.
    tags = {item: [item % length, (item + 1) % length] for item in range(2 * length)}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": range(length), "B": range(length, 2 * length)})
    assert TwoSat().solve(neotag.Feasibility().specify(problem), Settings(), Guidance()).status == status


@pytest.mark.parametrize(
    ("clusters", "formulation", "message"),
    [
        ({"A": "p", "B": "q", "C": "r"}, "feasibility", "exactly two clusters, and there are 3"),
        ({"A": "p", "B": "qr"}, "feasibility", "at most two tags an item, and 'r' has 3"),
        ({"A": "p", "B": "q"}, "basic", "needs the formulation feasibility"),
    ],
)
def test_it_says_why_it_refuses(clusters, formulation, message):
    tags = {"p": ["a"], "q": ["a", "b"], "r": ["a", "b", "c"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {name: list(ids) for name, ids in clusters.items()})
    with pytest.raises(neotag.InputError, match=message):
        neotag.describe(problem, formulation, solver="twosat")
