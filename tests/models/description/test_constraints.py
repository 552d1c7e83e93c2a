import itertools
import json
import pickle

import numpy as np
import pytest

import neotag
from neotag.evaluation import description as evaluation
from neotag.models.description.catalog import make_formulation
from neotag.models.description.constraints import Apart, Implies
from neotag.models.description.pairs import Pairs
from tests.backends import hard_problem
from tests.brute_force import FORMULATIONS, random_case

TAGS = {"p": ["cats", "tea"], "q": ["cats", "jam"], "r": ["dogs", "tea"], "s": ["dogs", "tea", "rum"]}
PROBLEM = neotag.DescriptionProblem.from_tags(TAGS, {"A": ["p", "q"], "B": ["r", "s"]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"together": [("cats", "tea")], "apart": [("tea", "cats")]}, "'cats' and 'tea' are Apart"),
        ({"together": [("cats", "jam"), ("jam", "tea")], "apart": [("cats", "tea")]}, "by way of 'jam'"),
        ({"implies": [("tea", "jam"), ("jam", "cats")], "apart": [("cats", "tea")]}, "by way of 'jam'"),
        ({"required": {"A": ["tea"]}, "banned": ["tea"]}, "required tags .* 'A' has 'tea', which is banned"),
        (
            {"required": {"A": "tea"}, "implies": [("tea", "jam")], "banned": {"A": "jam"}},
            "tied to them, cluster 'A' has 'jam'",
        ),
        ({"required": {"A": ["tea", "jam"]}, "apart": [("jam", "tea")]}, "has both 'jam' and 'tea'"),
        ({"required": {"A": ["tea"], "B": ["tea"]}}, "describes 'A', 'B', but its max_uses is 1"),
        ({"apart": [("cats", "cats")]}, "'cats' with itself"),
        ({"apart": ("cats", "tea")}, "takes pairs of tags"),
        ({"apart": [("cat", "tea")]}, "Unknown tag in apart: 'cat'; did you mean 'cats'"),
        ({"costs": {"x": 1, "y": 2}}, "Unknown tags in costs: 'x', 'y'"),
        ({"required": {"Z": ["tea"]}}, "Unknown cluster in required: 'Z'"),
        ({"required": ["tea"]}, "must be a mapping"),
        ({"costs": {"tea": 0}}, "cost for 'tea' must be a number above 0"),
        ({"costs": {"tea": float("nan")}}, "above 0"),
        ({"costs": {"tea": 1e9}}, "'tea' costs more than"),
        ({"max_uses": 1.5}, "max_uses must be a whole number"),
        ({"min_lift": -1}, "min_lift must be a number"),
        ({"cooccurrence": 0.02}, "percentage"),
        ({"forget": 3}, "forget does not fit the formulation basic; it is for cover-or-forget"),
    ],
)
def test_bad_constraints_are_named(options, message):
    with pytest.raises(neotag.InputError, match=message):
        make_formulation("basic", options).specify(PROBLEM)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bounded", {}, "needs max_tags"),
        ("bounded", {"max_tags": 1, "required": {"A": ["cats", "jam"]}}, "max_tags is 1"),
        ("budgeted", {"budget": 1, "required": {"A": ["cats", "jam"]}}, "cost 2, but the budget is 1"),
        ("budgeted", {"budget": 3, "min_coverage": 3}, "3 members of cluster 'A', which has 2"),
        ("cover-or-forget", {"forget": 0.05}, "percentage such as '5%'"),
        ("cover-or-forget", {"forget": "101%"}, "from '0%' to '100%'"),
        ("cover-or-forget", {"forget": -1}, "whole number"),
        ("cover-or-forget", {"forget": {"A": 1}}, "no value for the cluster 'B'"),
        ("cover-or-forget", {"forget": [1, 2, 3]}, "3 values for 2 clusters"),
        ("basics", {}, "Unknown formulation 'basics'"),
        ("os:path", {}, "not a subclass"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(neotag.InputError, match=message):
        make_formulation(name, options).specify(PROBLEM)


@pytest.mark.parametrize(
    ("forget", "limits"),
    [
        ("29%", [29, 29]),
        ("0.99%", [0, 0]),
        (7, [7, 7]),
        (500, [100, 100]),
        ([1, "57%"], [1, 57]),
        ({"B": 2, "*": "10%"}, [10, 2]),
    ],
)
def test_a_forget_budget_is_rounded_down_exactly(forget, limits):
    assert neotag.CoverOrForget(forget).specify(hard_problem(200)).max_forgotten.tolist() == limits


def test_a_least_coverage_is_rounded_up():
    spec = neotag.Budgeted(9, {"A": "7%", "B": "7.1%"}).specify(hard_problem(200))
    assert spec.max_forgotten.tolist() == [93, 92]


def test_cooccurrence_takes_the_most_and_least_frequent_pairs():
    problem = hard_problem(400, 25)
    holders = problem.incidence.toarray().T
    count = {
        pair: (holders[pair[0]] & holders[pair[1]]).sum() for pair in itertools.combinations(range(25), 2)
    }
    spec = neotag.Basic(cooccurrence=True).specify(problem)
    ranked = sorted(count.values())
    assert sorted(count[a, b] for a, b in spec[Implies].links.tolist() if a < b) == ranked[-6:]
    assert sorted(count[a, b] for a, b in spec[Apart].links.tolist()) == ranked[:6]
    assert spec.notes == ("Co-occurrence gave 6 Together pairs and 6 Apart pairs.",)


def test_a_derived_apart_pair_gives_way_to_a_chain_of_together_pairs():
    tags = {0: ["a", "b"], 1: ["b", "c"], 2: ["d"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": [0, 1], "B": [2]})
    result = neotag.describe(problem, neotag.Basic(cooccurrence=("33.33334%", "66.66666%")))
    assert result.descriptors == {"A": ("b", "a", "c"), "B": ("d",)}
    spec = neotag.Basic(together=[("c", "d")], cooccurrence=("34%", "50%")).specify(problem)
    assert len(spec[Apart].links) == 0
    assert "3 more Apart pairs were left out" in spec.notes[0]


def test_scores_and_min_lift():
    plain = neotag.describe(PROBLEM, neotag.Basic(banned=["dogs"]))
    assert plain.scores[1] == neotag.results.TagScore(
        "B", "tea", 1.0, pytest.approx(2 / 3), pytest.approx(4 / 3)
    )
    assert neotag.describe(PROBLEM, neotag.Basic(banned=["dogs"], min_lift=1.5)).status == "infeasible"
    assert neotag.describe(PROBLEM, neotag.Basic(min_lift=2)).descriptors == {"A": ("cats",), "B": ("dogs",)}


def test_a_together_partner_need_not_be_held_by_any_member():
    result = neotag.describe(PROBLEM, neotag.Basic(together=[("cats", "rum")], banned=["jam"]))
    assert result.descriptors["A"] == ("cats", "rum")


@pytest.mark.parametrize("name", FORMULATIONS)
def test_saved_options_make_the_same_rules(name):
    for seed in range(20):
        case = random_case(seed, name)
        problem, formulation = case.problem(), case.formulation()
        again = make_formulation(name, json.loads(json.dumps(formulation.parameters())))
        assert pickle.dumps(again.specify(problem).parts) == pickle.dumps(formulation.specify(problem).parts)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_the_checker_agrees_with_the_oracle_on_any_selection(name):
    rng, verdicts = np.random.default_rng(0), set()
    for seed in range(25):
        case = random_case(seed, name)
        problem = case.problem()
        spec, every = case.formulation().specify(problem), Pairs.every(problem)
        for chosen in rng.random((12, len(every))) < rng.uniform(0.1, 0.7, (12, 1)):
            expected = case.value(evaluation.report(problem, every[chosen])["descriptors"])
            verdicts.add(expected is not None)
            assert any(spec.faults(every[chosen])) == (expected is None)
            if expected is not None:
                assert tuple(spec.objectives(every[chosen]).values()) == pytest.approx(expected)
    assert verdicts == {True, False}
