import itertools
from dataclasses import replace

import pytest

import neotag
from tests.brute_force import random_case
from tests.generated import TREATED_AS_HARD, contested_problem


def lean_values(case):
    """The objectives of every valid description from which no tags can go without losing a member."""
    words = case.vocabulary()
    subsets = [frozenset(each) for n in range(len(words) + 1) for each in itertools.combinations(words, n)]
    choices = [[tags for tags in subsets if case.fits(name, tags)] for name in case.clusters]
    valid = {
        each: case.value(dict(zip(case.clusters, each, strict=True))) for each in itertools.product(*choices)
    }
    valid = {each: value for each, value in valid.items() if value is not None}
    return sorted(
        tuple(map(float, value))
        for each, value in valid.items()
        if not any(other != each and all(map(frozenset.issubset, other, each)) for other in valid)
    )


@pytest.mark.parametrize("name", ["basic", "cover-or-forget", "min-overlap", "bounded"])
def test_alternatives_are_the_best_few_of_brute_force(name):
    for seed in range(4):
        case = random_case(seed, name, clusters=3)
        expected = lean_values(case)[:4]
        found = neotag.alternatives(case.problem(), case.formulation(), count=4)
        if not expected:
            assert (found.status, len(found)) == ("infeasible", 1)
            assert found[0].conflict is not None
            continue
        assert [tuple(map(float, case.value(each.descriptors))) for each in found] == expected, case
        assert [each.status == "optimal" for each in found] == [value == expected[0] for value in expected]
        assert len({str(each.descriptors) for each in found}) == len(found)


def test_alternatives_say_when_there_are_no_more():
    problem = neotag.DescriptionProblem.from_tags({1: ["a", "b"]}, {"A": [1]})
    found = neotag.alternatives(problem, "basic", count=5)
    assert sorted(each.descriptors["A"] for each in found) == [("a",), ("b",)]
    assert any("no other" in note for note in found.notes)


def test_alternatives_from_the_search_differ_and_claim_no_order():
    found = neotag.alternatives(contested_problem(), solver="search", policy=TREATED_AS_HARD)
    assert len({str(each.descriptors) for each in found}) == 3
    assert [each.objective for each in found] == sorted(each.objective for each in found)
    assert {each.status for each in found} == {"feasible"}
    assert any("not proven" in note for note in found.notes)


def test_each_point_of_the_curve_is_the_optimum_of_brute_force():
    for seed in range(6):
        case = random_case(seed, "min-forget")
        curve = neotag.tradeoff(case.problem(), case.formulation(), budgets=[3, 0, 1.5])
        for budget, point in zip([0, 1.5, 3], curve, strict=True):
            best = replace(case, name="budgeted", options=case.options | {"budget": budget}).optimum()
            assert point.objective == (best and best[0]), case


def test_the_curve_of_a_hard_problem_never_falls_and_stays_under_its_bound():
    table = neotag.tradeoff(contested_problem(), solver="search", policy=TREATED_AS_HARD).to_frame()
    assert (len(table), table["budget"].min()) == (12, 1)
    assert table["coverage"].is_monotonic_increasing
    assert (table["coverage"] <= table["coverage_bound"]).all()
    assert (table["tags"] <= table["budget"]).all()


@pytest.mark.parametrize("function", [neotag.tradeoff, neotag.alternatives])
def test_a_series_loads_back_equal(function, tmp_path):
    result = function(neotag.DescriptionProblem.from_tags({1: ["a", "b"], 2: ["c"]}, {"A": [1, 2]}))
    neotag.save(result, tmp_path / "series.json")
    loaded = neotag.load(tmp_path / "series.json")
    assert loaded == result
    assert loaded.to_frame().equals(result.to_frame())


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (neotag.tradeoff, {"budgets": []}, "from 1 to"),
        (neotag.tradeoff, {"budgets": itertools.count()}, "from 1 to"),
        (neotag.tradeoff, {"budgets": 3}, "list of numbers"),
        (neotag.tradeoff, {"budgets": [-1]}, "budget"),
        (neotag.alternatives, {"count": 0}, "count"),
        (neotag.alternatives, {"formulation": neotag.Bounded(2), "solver": "enumerate"}, "alternatives"),
    ],
)
def test_bad_arguments_are_named(function, arguments, message):
    with pytest.raises(neotag.InputError, match=message):
        function(neotag.DescriptionProblem.from_tags({1: ["a"]}, {"A": [1]}), **arguments)
