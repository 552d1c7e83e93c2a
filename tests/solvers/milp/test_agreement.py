"""Every formulation on every backend, against brute force."""

from dataclasses import replace

import pytest

import neotag
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.driver import solve_model
from tests.backends import full_solve, on_each_backend
from tests.brute_force import FORMULATIONS, Case, assert_agrees, random_case

SEEDS = range(10)


@pytest.mark.parametrize("name", FORMULATIONS)
@on_each_backend
def test_the_full_model_agrees_with_brute_force(backend, name):
    for seed in SEEDS:
        case = random_case(seed, name)
        assert_agrees(case, full_solve(case.problem(), case.formulation(), backend))


@pytest.mark.parametrize("name", FORMULATIONS)
@on_each_backend
def test_describe_agrees_with_brute_force(backend, name):
    for seed in range(100, 104):
        case = random_case(seed, name)
        assert_agrees(case, neotag.describe(case.problem(), case.formulation(), solver=backend, seed=seed))


def test_the_random_cases_include_infeasible_and_overlapping_ones():
    cases = [random_case(seed, name) for name in ("basic", "bounded") for seed in SEEDS]
    infeasible = sum(case.optimum() is None for case in cases)
    overlapping = sum(sum(map(len, case.clusters.values())) > len(case.tags) for case in cases)
    assert 3 <= infeasible <= 17
    assert 3 <= overlapping <= 17


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@on_each_backend
def test_the_first_goal_outweighs_any_cost_and_a_tiny_saving_breaks_the_tie(backend, scale):
    tags = {"p": ["dear"], "q": ["x", "y"], "r": ["z"]}
    costs = {"dear": 9 * scale, "x": 0.0101 * scale, "y": 0.01 * scale, "z": 0.5 * scale}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["p", "q"], "B": ["r"]})
    result = full_solve(problem, neotag.MinForget(costs=costs), backend)
    assert (result.status, result.objective, result.bound) == ("optimal", 0, 0)
    assert result.descriptors == {"A": ("dear", "y"), "B": ("z",)}


@pytest.mark.parametrize("scale", [1e-9, 1])
@on_each_backend
def test_a_budget_is_met_exactly_by_fractional_costs(backend, scale):
    tags = {"p": ["a"], "q": ["b"], "r": ["c"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["p", "q"], "B": ["r"]})
    costs = {"a": 0.1 * scale, "b": 0.2 * scale, "c": 0.25 * scale}
    assert full_solve(problem, neotag.Budgeted(0.3 * scale, costs=costs), backend).objective == 1
    assert full_solve(problem, neotag.Budgeted(0.2999 * scale, costs=costs), backend).objective == 2


@pytest.mark.parametrize("name", FORMULATIONS)
@on_each_backend
def test_a_model_with_no_usable_tag_gets_a_status(backend, name):
    options = random_case(0, name).options
    own = {key: options[key] for key in options.keys() & {"budget", "max_tags"}}
    own |= {"forget": 1} if name == "cover-or-forget" else {}
    case = Case({"p": ["a"], "q": []}, {"A": ["p"], "B": ["q"]}, name, own | {"banned": ["a"]})
    assert_agrees(case, neotag.describe(case.problem(), case.formulation(), solver=backend))


@on_each_backend
def test_a_merged_row_weighs_as_much_as_its_members(backend):
    tags = {"a1": ["t"], "a2": ["t"], "a3": ["t"], "b1": ["t"], "b2": ["t"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["a1", "a2", "a3"], "B": ["b1", "b2"]})
    two_demands = Covering.of(neotag.MinForget().specify(problem)).only([0, 3])
    answer = solve_model(
        replace(two_demands, count=two_demands.count * [3, 2]), registry.find(backend), Settings()
    )
    assert (answer.status, answer.bound, list(answer.selection)) == ("optimal", 2, [(0, 0)])


@on_each_backend
def test_a_warm_start_is_improved_on(backend):
    for seed in SEEDS:
        case = random_case(seed, "min-overlap")
        if (best := case.optimum()) is None:
            continue
        problem, formulation = case.problem(), case.formulation()
        spec = formulation.specify(problem)
        solver = registry.find(backend)
        any_valid = solve_model(replace(spec, goals=()), solver, Settings()).selection
        answer = solve_model(spec, solver, Settings(), start=any_valid)
        assert answer.status == "optimal"
        assert tuple(spec.objectives(answer.selection).values()) == pytest.approx(best)


@on_each_backend
def test_a_cap_holds_another_goal_in_place(backend):
    tags = {"p": ["a"], "q": ["a"], "r": ["b"], "s": ["c"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["p", "q", "r"], "B": ["s"]})
    formulation = neotag.MinForget()
    spec = replace(formulation.specify(problem), goals=("tags",))
    solver = registry.find(backend)
    fewest = [solve_model(spec, solver, Settings(), caps={"forgotten": n}).bound for n in range(5)]
    assert fewest == [3, 2, 1, 1, 0]
