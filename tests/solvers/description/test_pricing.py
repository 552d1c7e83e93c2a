"""Column generation over whole descriptors, against brute force and the plain MILP."""

import math
import signal
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import neotag
from neotag.policy import Policy
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.pricing.descriptors import ClusterDescriptors
from tests.backends import full_solve
from tests.brute_force import FORMULATIONS, assert_agrees, random_case
from tests.generated import contested_problem, medium_case

# Without the linear relaxation, every bound is from counting or from the prices.
PRICES_ONLY = Policy(untimed_bound_nonzeros=0, bound_steps=(0, 0))
SHORT_LISTINGS = replace(PRICES_ONLY, first_listing=1)


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 24), marks=pytest.mark.long)])
def test_it_agrees_with_brute_force(name, seeds):
    for seed in seeds:
        case = random_case(seed, name)
        if seed % 3 == 0 and name != "bounded":
            case.options["max_tags"] = 2
        try:
            result = neotag.describe(
                case.problem(), case.formulation(), solver="pricing", presolve=seed % 2, policy=SHORT_LISTINGS
            )
        except neotag.InputError:  # the required tags do not fit into max_tags
            assert case.optimum() is None
        else:
            assert_agrees(case, result)


@pytest.mark.long
@pytest.mark.parametrize("name", FORMULATIONS)
def test_it_agrees_with_the_plain_milp(name):
    case = medium_case(1, name)
    right = full_solve(case.problem(), case.formulation(), "highs")
    found = neotag.describe(case.problem(), case.formulation(), solver="pricing", policy=PRICES_ONLY)
    assert (found.status, found.objectives) == (right.status, pytest.approx(right.objectives))


@pytest.mark.parametrize(("forget", "per_forgotten"), [(0, 0), (9, 0), (9, 1), (70, 1), (70, 0.05)])
@pytest.mark.parametrize("work", [1, 300, 3000, math.inf])
def test_no_descriptor_below_the_floor_is_missed(forget, per_forgotten, work):
    generator = np.random.default_rng(forget)
    tags = generator.random((70, 10)) < 0.5
    tags[:, 0] |= ~tags.any(axis=1)
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": range(70)})
    formulation = neotag.CoverOrForget(forget, max_tags=7, apart=[(1, 2)], implies=[(3, 4)])
    prices = generator.uniform(0, 3, 10)
    values = {}
    for chosen in (each for length in range(8) for each in combinations(range(10), length)):
        forgotten = int((~tags[:, chosen].any(axis=1)).sum())
        if forgotten <= forget and not {1, 2} <= set(chosen) and (4 in chosen or 3 not in chosen):
            values[chosen] = prices[list(chosen)].sum() + per_forgotten * forgotten

    def has_a_spare_tag(chosen):
        others = (tuple(tag for tag in chosen if tag != spare) for spare in chosen)
        matched = tags[:, chosen].any(axis=1).sum()
        return any(each in values and tags[:, each].any(axis=1).sum() == matched for each in others)

    descriptors = ClusterDescriptors(Covering.of(formulation.specify(problem)), 0, extends=True)
    found = descriptors.cheapest(prices, per_forgotten, below=math.inf, count=12, work=work, should_stop=bool)
    listed = [each.columns for each in found.descriptors]
    assert found.values == pytest.approx([values[each] for each in listed])
    assert all(
        each in listed or has_a_spare_tag(each) for each in values if values[each] < found.floor - 1e-9
    )
    assert found.least <= min(values.values()) + 1e-9
    assert work < math.inf or found.least == pytest.approx(min(values.values()))


@pytest.mark.long
def test_auto_proves_short_descriptors_where_the_relaxation_is_weak():
    problem = contested_problem()
    formulation = neotag.MinForget(max_tags=2)
    searched = neotag.describe(problem, formulation, solver="search", policy=Policy(patience_per_nonzero=200))
    priced = neotag.describe(problem, formulation, policy=Policy(easy_nonzeros=0))
    assert (priced.status, priced.solver.name) == ("optimal", "pricing")
    assert searched.bound < priced.objective <= searched.objective


@pytest.mark.long
def test_a_listing_that_is_too_short_proves_nothing():
    problem = contested_problem()
    formulation = neotag.MinForget(max_tags=2)
    best = neotag.describe(problem, formulation, solver="pricing")
    short = neotag.describe(problem, formulation, solver="pricing", policy=Policy(longest_listing=1))
    assert (short.status, short.stop_reason) == ("feasible", "iteration_limit")
    assert short.bound <= best.objective <= short.objective


@pytest.mark.long
def test_a_priced_bound_does_not_set_a_milp_solver_loose_on_the_plain_model():
    policy = Policy(easy_nonzeros=-1, patience_per_nonzero=500, tried_listing=1)
    result = neotag.describe(contested_problem(), policy=policy)
    assert result.status == "feasible"
    assert any("out of reach" in note for note in result.notes)


def test_alternatives_are_those_of_a_milp_solver():
    case = random_case(2, "min-forget")
    found = [
        [
            each.objectives
            for each in neotag.alternatives(case.problem(), case.formulation(), solver=name, count=2)
        ]
        for name in ("pricing", "highs")
    ]
    assert found[0] == found[1]


def test_ctrl_c_keeps_the_answer_and_a_bound():
    pending = [signal.SIGINT]

    def progress(stage, detail):
        if stage == "price" and detail.startswith("bound") and pending:
            signal.raise_signal(pending.pop())

    result = neotag.describe(contested_problem(), solver="pricing", progress=progress)
    assert (result.status, result.stop_reason) == ("feasible", "interrupted")
    assert result.bound < result.objective


def test_too_many_members_and_tags_are_refused():
    with pytest.raises(neotag.TooLargeError, match="use auto"):
        neotag.describe(contested_problem(), solver="pricing", policy=Policy(pricing_words=10))
