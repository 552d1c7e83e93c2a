"""Any recombination of the constraints and goals is solved like the built-in formulations."""

import dataclasses
import random

import pytest

import neotag
from neotag.models.description import blocks
from tests.brute_force import FORMULATIONS, assert_agrees, random_case

TAGS = {"ann": ["cats", "tea"], "bob": ["jam", "tea"], "cy": ["dogs", "tea"], "di": ["dogs", "rum"]}
PROBLEM = neotag.DescriptionProblem.from_tags(TAGS, {"A": ["ann", "bob"], "B": ["cy", "di"]})


class Mine(neotag.Basic):
    pass


class Recombined(neotag.Formulation):
    blocks = (blocks.use_limit, blocks.cover)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_each_limit_fits_each_formulation(name):
    for seed in range(3):
        case, draw = random_case(seed, name), random.Random(seed)
        limits = {
            "max_tags": draw.randint(1, 2),
            "max_shared": draw.randint(0, 1),
            "budget": draw.randint(3, 5),
        }
        case.options = dict(draw.sample(sorted(limits.items()), 2)) | case.options
        case.options.pop("required", None)
        solver = "search" if seed % 2 and case.optimum() else "auto"
        result = neotag.describe(case.problem(), case.formulation(), solver=solver)
        if solver == "auto":
            assert_agrees(case, result)
        else:
            assert tuple(map(float, case.value(result.descriptors))) == pytest.approx(case.optimum()), case
        assert neotag.verify(case.problem(), result) is result


@pytest.mark.parametrize("kind", [Mine, Recombined])
def test_a_subclass_loses_nothing(kind, tmp_path):
    assert neotag.describe(PROBLEM, kind(), solver="search").objective == 2
    assert neotag.describe(PROBLEM, kind(max_tags=1), solver="enumerate").objective == 2
    refused, expected = (
        neotag.describe(PROBLEM, each(banned=["tea"], max_tags=1)) for each in (kind, neotag.Basic)
    )
    assert (refused.conflict, refused.forget_budgets) == (expected.conflict, {"A": 1, "B": 0})
    assert str(refused.conflict.constraints[0]) == "a descriptor may have at most 1 of the tags"
    assert neotag.tradeoff(PROBLEM, kind()).to_frame()["coverage"].tolist() == [0.5, 1]
    assert [each.objective for each in neotag.alternatives(PROBLEM, kind(), count=2)] == [2, 3]
    assert neotag.export(PROBLEM, kind(), tmp_path / "m.lp", presolve=True)


def test_the_curve_keeps_the_limits_and_the_free_reuse_of_its_formulation():
    curve = neotag.tradeoff(PROBLEM, neotag.Bounded(1, 1, banned=["cats", "jam", "dogs"]), budgets=[9])
    assert (curve[0].objective, neotag.verify(PROBLEM, curve)) == (1, curve)


def test_a_limit_survives_copying_and_is_checked():
    limited = dataclasses.replace(neotag.MinForget(max_tags=3), max_uses=2)
    assert limited.parameters() == {"max_tags": 3, "max_uses": 2}
    assert limited != neotag.MinForget(max_uses=2)
    with pytest.raises(neotag.InputError, match="max_tags must be a whole number"):
        neotag.MinForget(max_tags=1.5)
