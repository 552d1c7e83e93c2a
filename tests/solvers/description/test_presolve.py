import itertools

import numpy as np
import pytest

import neotag
from neotag.control import Run
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description import presolve as reductions
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.driver import solve_model
from tests.backends import full_solve
from tests.brute_force import FORMULATIONS, assert_agrees, random_case
from tests.generated import SEEDS, medium_case


def reduce(tags, clusters, formulation, **options):
    problem = neotag.DescriptionProblem.from_tags(tags, clusters)
    return reductions.presolve(Covering.of(formulation.specify(problem)), Run(), **options)


def optimum_after_presolve(case):
    """The reduced model's answer, valued on the user's problem by the oracle."""
    problem, formulation = case.problem(), case.formulation()
    reduced = reductions.presolve(Covering.of(formulation.specify(problem)), Run())
    if reduced is None:
        return None
    highs, settings = registry.find("highs"), Settings(Run())
    answer = solve_model(reduced, highs, settings)
    if answer.selection is None:
        return None
    tags = [[problem.tags[at] for at in answer.selection.tags_of(c)] for c in range(len(case.clusters))]
    value = tuple(map(float, case.value(dict(zip(problem.cluster_names, tags, strict=True)))))
    assert reduced.values(reduced.columns.among(answer.selection)) == pytest.approx(value)
    return value


@pytest.mark.parametrize("name", FORMULATIONS)
def test_keeps_the_optimum_of_brute_force(name):
    for seed in SEEDS:
        case = random_case(seed, name)
        assert optimum_after_presolve(case) == pytest.approx(case.optimum()), case


@pytest.mark.parametrize("name", FORMULATIONS)
def test_keeps_the_optimum_of_the_full_model_where_many_tags_are_rare(name):
    for seed in SEEDS[:4]:
        case = medium_case(seed, name, items=16, tags=60)
        full = full_solve(case.problem(), case.formulation(), "highs")
        expected = None if full.objective is None else tuple(full.objectives.values())
        assert optimum_after_presolve(case) == pytest.approx(expected), case


def test_equal_members_become_one_row_that_counts_for_all():
    tags = {1: "ab", 2: "ab", 3: "ab", 4: "bc", 5: "abc"}
    reduced = reduce({i: list(t) for i, t in tags.items()}, {"A": [1, 2, 3, 4], "B": [5]}, neotag.MinForget())
    assert sorted(reduced.count.tolist()) == [1, 1, 3]


def test_a_row_is_implied_only_by_one_that_cannot_be_forgotten():
    tags, clusters = {1: ["a", "b"], 2: ["a", "b", "c"], 3: ["a", "b", "c"]}, {"A": [1, 2], "B": [3]}
    assert reduce(tags, clusters, neotag.Basic(), keep_ties=True).sizes.tolist() == [1, 1]
    assert reduce(tags, clusters, neotag.CoverOrForget(1), keep_ties=True).sizes.tolist() == [2, 1]


def test_a_tag_is_dominated_only_by_one_that_no_other_cluster_wants():
    tags = {1: ["big", "small"], 2: ["big", "other"], 3: ["big"], 4: ["own", "spare"]}
    contested = reduce(tags, {"A": [1, 2], "B": [3]}, neotag.MinForget())
    alone = reduce(tags, {"A": [1, 2], "B": [4]}, neotag.MinForget())
    assert contested.columns.lengths[0] == 3
    assert alone.columns.lengths.tolist() == [1, 1]


def test_a_partner_that_no_member_has_survives():
    tags = {1: ["a"], 2: ["b", "partner"]}
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": [1], "B": [2]})
    result = neotag.describe(problem, neotag.Basic(together=[("a", "partner")]))
    assert result.descriptors == {"A": ("a", "partner"), "B": ("b",)}


def test_thinning_a_together_group_keeps_the_optimum(monkeypatch):
    monkeypatch.setattr("neotag.solvers.description.covering._LARGE_GROUP", 2)
    for seed in SEEDS:
        case = random_case(seed, "min-forget", clusters=2)
        a, b, c, d, *_ = case.vocabulary()
        case.options = {"together": list(itertools.combinations((b, c, d), 2)), "implies": [(a, d)]}
        assert optimum_after_presolve(case) == pytest.approx(case.optimum()), case
        assert_agrees(case, neotag.describe(case.problem(), case.formulation()))


def test_rows_that_only_hash_alike_are_not_merged(monkeypatch):
    monkeypatch.setattr(reductions, "_random_words", lambda length: np.zeros(length, np.uint64))
    for seed in SEEDS:
        case = random_case(seed, "min-forget")
        assert optimum_after_presolve(case) == pytest.approx(case.optimum()), case
