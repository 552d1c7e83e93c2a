"""Proofs over all rules of two conditions, where the rules are not listed, against brute force."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import neotag
from neotag import DescriptionProblem, Distinctive
from neotag.policy import Policy
from neotag.solvers.description.distinctive import short_rules
from tests.solvers.description.test_distinctive import CONSTRAINTS, every_description, goals, small

UNLISTED = Policy(listed_rules=0)


def best_alone(tags, members, rules, weight, negations=True):
    """The least (errors, conditions) of one cluster, with sets of items as the bits of an integer."""

    def bits(flags):
        return sum(1 << at for at in np.flatnonzero(flags).tolist())

    literals = [bits(column) for column in (np.hstack([tags, ~tags]) if negations else tags).T]
    matched = {a & b: 2 for a, b in combinations(literals, 2)} | dict.fromkeys(literals, 1)
    inside = bits(members)
    best = (1, 0)
    for chosen in (each for count in range(1, rules + 1) for each in combinations(matched, count)):
        union = 0
        for rule in chosen:
            union |= rule
        errors = (inside & ~union).bit_count() + weight * (union & ~inside).bit_count()
        best = min(best, (round(errors / inside.bit_count(), 9), sum(map(matched.get, chosen))))
    return best


@pytest.mark.parametrize(("rules", "width"), [(1, 25), (2, 8), (3, 5)])
@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_of_brute_force_is_proven(seed, rules, width, monkeypatch):
    monkeypatch.setattr(short_rules, "_RULES_AT_ONCE", 100)
    generator = np.random.default_rng(seed)
    tags = generator.random((90, width)) < generator.uniform(0.2, 0.7, width)
    inside = (tags[:, 0] & tags[:, 1]) ^ (generator.random(90) < 0.3)
    weight = (0.5, 4 / 3, 2, 1)[seed]
    negations = seed != 2
    formulation = Distinctive(rules, 2, outsider_weight=weight, negations=negations)
    result = neotag.describe(DescriptionProblem.from_tags(tags, inside), formulation, policy=UNLISTED)
    best = np.sum([best_alone(tags, side, rules, weight, negations) for side in (inside, ~inside)], axis=0)
    assert (result.status, tuple(best)) == ("optimal", goals(result))


def test_a_rule_that_gains_nothing_alone_is_found():
    """Each of a and b matches three members, and the same four outsiders."""
    tags = {item: ["a"] for item in range(3)} | {item: ["b"] for item in range(3, 6)}
    tags |= {item: ["a", "b"] for item in range(6, 10)} | {item: ["c"] for item in range(10, 30)}
    problem = DescriptionProblem.from_tags(tags, {"X": range(6), "Y": range(6, 30)})
    result = neotag.describe(problem, Distinctive(2, 2, outsider_weight=1, negations=False), policy=UNLISTED)
    assert (result.status, set(result.descriptors["X"])) == ("optimal", {"a", "b"})


@pytest.mark.parametrize(("rules", "tags"), [(1, "abc"), (2, "ab")])
@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_want_the_same_rule_each_get_their_own(seed, rules, tags):
    held, members = small(seed, items=20, tags=tags)
    members = {"X": members["X"], "again": members["X"], "all": set(held)}
    formulation = Distinctive(rules, 2, outsider_weight=0.5)
    result = neotag.describe(
        DescriptionProblem.from_tags(held, members), formulation, solver="search", policy=UNLISTED
    )
    assert (result.status, every_description(held, members, rules, 2)[0][:2]) == ("optimal", goals(result))


@pytest.mark.parametrize("keyword", CONSTRAINTS)
def test_under_side_constraints_the_bound_holds_and_a_proof_is_true(keyword):
    value, allowed, never_absent = CONSTRAINTS[keyword]
    if keyword in ("apart", "together", "implies"):
        value = list(map(tuple, value))
    data = small(len(keyword), items=24)
    best = every_description(*data, 1, 2, allowed, never_absent)[0]
    formulation = Distinctive(1, 2, **{keyword: value})
    result = neotag.describe(DescriptionProblem.from_tags(*data), formulation, policy=UNLISTED)
    assert result.bound - 1e-9 <= best[0] <= result.objective + 1e-9
    assert result.status == "feasible" or best[:2] == goals(result)


@pytest.mark.parametrize("density", [0.01, 0.5])
def test_the_products_count_every_two_literals(density, monkeypatch):
    monkeypatch.setattr(short_rules, "_CELLS_AT_ONCE", 1000)
    monkeypatch.setattr(short_rules, "_SPARSE_WORK_AT_ONCE", 5000)
    tags = np.random.default_rng(0).random((300, 20)) < density
    literals = np.arange(-20, 20)
    counts = short_rules.Cooccurrence.of(sparse.csr_array(tags), bool).counts(literals, literals)
    meets = np.hstack([~tags[:, ::-1], tags])
    for a, b in product(range(40), repeat=2):
        assert counts[a, b] == (meets[:, a] & meets[:, b]).sum()


def table_problem():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(120, 4)), columns=list("abcd"))
    return DescriptionProblem.from_table(frame, (frame["a"] + generator.normal(size=120) > 0).tolist())


@pytest.mark.long
@pytest.mark.parametrize("work", [3e7, 1e8])
def test_a_proof_that_is_cut_short_leaves_a_true_bound(work):
    best = neotag.describe(table_problem(), Distinctive(2, 2))
    short = neotag.describe(table_problem(), Distinctive(2, 2), policy=Policy(two_rules_work=work))
    assert best.status == "optimal"
    assert (short.bound or 0) - 1e-9 <= best.objective <= short.objective + 1e-9


@pytest.mark.parametrize("formulation", [Distinctive(1, 3), Distinctive(1, 2, confirm=True)])
def test_without_a_proof_there_is_no_empty_bound_and_no_word_of_one(formulation):
    result = neotag.describe(table_problem(), formulation)
    assert (result.status, result.bound) == ("feasible", None)
    assert not any(note.startswith("Proven") for note in result.notes)


def test_other_goals_are_left_to_a_milp_solver():
    class Shortest(Distinctive):
        goals = ("conditions", "errors")

    result = neotag.describe(DescriptionProblem.from_tags(*small(0)), Shortest(1, 1))
    assert (result.status, result.objectives) == ("optimal", {"conditions": 0, "errors": 2})
