"""`Distinctive` against a brute force that is written from the model's definition alone."""

import json
import subprocess
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import neotag
from neotag import DescriptionProblem, Distinctive, InputError
from neotag.policy import Policy
from tests.backends import needs, on_each_backend

GROWN = Policy(listed_rules=0)


def small(seed, items=14, tags="abcd", clusters="XY"):
    """Overlapping clusters, each with a third of the items or more."""
    generator = np.random.default_rng(seed)
    held = {item: {tag for tag in tags if generator.random() < 0.45} for item in range(items)}
    held |= {item: held[item] | {tag} for item, tag in enumerate(tags)}
    members = {
        name: {item for item in held if item % len(clusters) == at or generator.random() < 0.15}
        for at, name in enumerate(clusters)
    }
    return held, members


def every_description(held, members, rules, conditions, allowed=lambda mentioned: True, never_absent=()):
    """(errors, conditions, the tags that each cluster mentions) of all valid descriptions, best first."""
    literals = list(product(sorted(set().union(*held.values())), (True, False)))
    every_rule = [
        rule
        for length in range(1, conditions + 1)
        for rule in combinations(literals, length)
        if len(dict(rule)) == length
    ]

    def descriptors(name):
        usable = [rule for rule in every_rule if all(on or (name, t) not in never_absent for t, on in rule)]
        for chosen in (each for count in range(rules + 1) for each in combinations(usable, count)):
            matched = {i for i in held if any(all((t in held[i]) == on for t, on in rule) for rule in chosen)}
            errors = len(members[name] - matched) + len(matched - members[name]) / 2
            yield errors / len(members[name]), chosen, {tag for rule in chosen for tag, _ in rule}

    found = []
    for each in product(*map(list, map(descriptors, members))):
        used = [rule for _, chosen, _ in each for rule in chosen]
        if len(set(used)) == len(used) and allowed(mentioned := [tags for _, _, tags in each]):
            found.append((round(sum(errors for errors, _, _ in each), 9), sum(map(len, used)), mentioned))
    return sorted(found, key=lambda each: each[:2])


def goals(result):
    return pytest.approx((result.objectives["errors"], result.objectives["conditions"]))


@pytest.mark.parametrize(("rules", "conditions", "clusters"), [(3, 1, "XY"), (1, 1, "XYZ"), (1, 3, "XY")])
@pytest.mark.parametrize("seed", range(3))
def test_small_problems_end_proven_and_agree_with_brute_force(seed, rules, conditions, clusters):
    data = small(seed, clusters=clusters)
    result = neotag.describe(
        DescriptionProblem.from_tags(*data), Distinctive(rules, conditions, outsider_weight=0.5)
    )
    assert result.status == "optimal"
    assert every_description(*data, rules, conditions)[0][:2] == goals(result)


TIED = set(product("XY", "ab"))
CONSTRAINTS = {
    "max_uses": (1, lambda m: not m[0] & m[1], ()),
    "max_shared": (1, lambda m: len(m[0] & m[1]) <= 1, ()),
    "max_tags": (1, lambda m: max(map(len, m)) <= 1, ()),
    "budget": (2, lambda m: sum(map(len, m)) <= 2, ()),
    "banned": (["a"], lambda m: "a" not in m[0] | m[1], ()),
    "apart": (["ab", "cd"], lambda m: not any(set(p) <= of for of in m for p in ("ab", "cd")), ()),
    "together": (["ab"], lambda m: all(("a" in of) == ("b" in of) for of in m), TIED),
    "implies": (["ab"], lambda m: all("b" in of for of in m if "a" in of), TIED),
    "required": ({"X": ["c", "d"]}, lambda m: {"c", "d"} <= m[0], set(product("X", "cd"))),
}


@pytest.mark.parametrize("keyword", CONSTRAINTS)
@pytest.mark.parametrize(("rules", "conditions"), [(2, 1), (1, 2)])
def test_each_side_constraint(keyword, rules, conditions):
    value, allowed, never_absent = CONSTRAINTS[keyword]
    value = list(map(tuple, value)) if keyword in ("apart", "together", "implies") else value
    data, formulation = small(len(keyword)), Distinctive(rules, conditions, **{keyword: value})
    best = every_description(*data, rules, conditions, allowed, never_absent)[0]
    problem = DescriptionProblem.from_tags(*data)
    proven, searched = (neotag.describe(problem, formulation, solver=name) for name in ("auto", "search"))
    assert (proven.status, best[:2]) == ("optimal", goals(proven))
    assert searched.bound - 1e-9 <= best[0] <= searched.objective + 1e-9
    assert searched.status == "feasible" or best[:2] == goals(searched)


@on_each_backend
def test_every_milp_solver_finds_the_optimum(backend):
    data = small(5)
    result = neotag.describe(DescriptionProblem.from_tags(*data), Distinctive(3, 1), solver=backend)
    assert (result.status, result.solver.name) == ("optimal", backend)
    assert every_description(*data, 3, 1)[0][:2] == goals(result)


def test_costs_break_ties():
    problem = DescriptionProblem.from_tags({1: ["a", "b"], 2: ["c"]}, {"X": [1], "Y": [2]})
    for dear, cheap in ("ab", "ba"):
        result = neotag.describe(problem, Distinctive(negations=False, costs={dear: 3}))
        assert (result.status, result.descriptors["X"]) == ("optimal", (cheap,))


@pytest.mark.parametrize("seed", range(3))
def test_a_proof_among_grown_candidates_is_not_called_optimal(seed):
    data = small(seed, items=24)
    result = neotag.describe(DescriptionProblem.from_tags(*data), Distinctive(1, 3), policy=GROWN)
    assert result.status == "feasible"
    assert result.bound - 1e-9 <= every_description(*data, 1, 3)[0][0] <= result.objective + 1e-9
    assert any("this is the best choice among the" in note for note in result.notes)


@pytest.mark.parametrize("policy", [Policy(proof_work=0), Policy(candidate_words=0)])
@pytest.mark.parametrize("seed", range(2))
def test_the_bound_holds_without_a_proof(seed, policy):
    data = small(seed)
    result = neotag.describe(
        DescriptionProblem.from_tags(*data), Distinctive(2, 1), solver="search", policy=policy
    )
    assert 0 < result.bound <= every_description(*data, 2, 1)[0][0] + 1e-9


def test_requirements_that_no_rules_can_meet():
    problem = DescriptionProblem.from_tags(*small(0))
    assert neotag.describe(problem, Distinctive(1, 1, required={"X": ["a", "b"]})).status == "infeasible"
    shared = neotag.describe(problem, Distinctive(1, 2, required={"*": ["a"]}), solver="search", policy=GROWN)
    assert all("a" in rule.all for (rule,) in shared.rules.values())


def test_tradeoff_and_alternatives():
    data = small(7)
    problem, every = DescriptionProblem.from_tags(*data), every_description(*data, 2, 1)
    curve = neotag.tradeoff(problem, Distinctive(2, 1))
    for budget, errors in curve.to_frame()[["budget", "errors"]].to_numpy():
        assert errors == pytest.approx(min(e for e, _, m in every if sum(map(len, m)) <= budget))
    assert errors == pytest.approx(every[0][0])
    for point in (found := neotag.alternatives(problem, Distinctive(2, 1))):
        assert every[0][:2] == goals(point)
        had = [{tag for rule in rules for tag in rule.tags} for rules in point.rules.values()]
        every = [each for each in every if not all(map(set.issubset, had, each[2]))]
    neotag.verify(problem, found)
    neotag.verify(problem, curve)


@needs("glpsol")
@pytest.mark.parametrize(("suffix", "flag"), [("lp", "--lp"), ("mps", "--freemps")])
def test_an_outside_solver_solves_the_export(tmp_path, suffix, flag):
    data, solution = small(2), tmp_path / "model.sol"
    problem = DescriptionProblem.from_tags(*data)
    model, names = neotag.export(problem, Distinctive(1, 2), tmp_path / f"model.{suffix}")
    subprocess.run(["glpsol", flag, model, "-o", solution], check=True, capture_output=True)
    assert every_description(*data, 1, 2)[0][0] == pytest.approx(neotag.verify(problem, solution).objective)
    assert "a and not b" in [each.get("rule") for each in json.loads(names.read_text())["variables"].values()]


def planted(items=900, signal=True):
    """One cluster is "(0 and not 1) or 2", with one item in twenty misplaced. The other 37 tags are noise."""
    generator = np.random.default_rng(0)
    tags = generator.random((items, 40)) < [0.4, 0.4, 0.1, *[0.15] * 37]
    inside = (tags[:, 0] & ~tags[:, 1] | tags[:, 2]) ^ (generator.random(items) < 0.05)
    labels = np.where(inside if signal else generator.permutation(inside), "in", "out")
    return DescriptionProblem.from_tags(tags, labels)


@pytest.mark.parametrize("policy", [GROWN, Policy(listed_rules=0, proposing_items=250)])
def test_confirmed_rules_are_the_planted_ones(policy):
    first, again = (neotag.describe(planted(), Distinctive(confirm=True), policy=policy) for _ in range(2))
    assert set(map(str, first.rules["in"])) == {"0 and not 1", "2"}
    assert first.rules == again.rules


def test_no_rule_is_confirmed_for_shuffled_clusters():
    assert not any(neotag.describe(planted(signal=False), Distinctive(confirm=True)).rules.values())


def test_a_cluster_that_tags_hardly_set_apart_still_gets_its_tag():
    generator = np.random.default_rng(1)
    tags = generator.random((3000, 5)) < 0.2
    labels = np.where(generator.random(3000) < np.where(tags[:, 3], 0.25, 0.03), "rare", "rest")
    problem = DescriptionProblem.from_tags(tags, labels)
    result = neotag.describe(problem, Distinctive(2, 1))
    assert result.descriptors["rare"] == (3,)
    assert any("instead of 0.5" in note for note in result.notes)
    assert not neotag.describe(problem, Distinctive(2, 1, outsider_weight=0.5)).rules["rare"]


def test_a_rule_of_a_tiny_cluster_is_found_among_many_tags():
    tags = {item: [f"own {item} {at}" for at in range(8)] for item in range(12)}
    tags = {item: [*of, *"a" * (item < 7), *"b" * (item < 3 or item > 7)] for item, of in tags.items()}
    problem = DescriptionProblem.from_tags(tags, {"X": range(3), "Y": range(3, 12)})
    assert neotag.describe(problem, Distinctive(1, 2)).descriptors["X"] == ("a and b",)


def test_with_no_time_each_cluster_still_gets_its_best_tag():
    result = neotag.describe(planted(), Distinctive(), time_limit=1e-9)
    assert (result.status, result.stop_reason) == ("feasible", "time_limit")
    assert [len(rules) for rules in result.rules.values()] == [1, 1]


def test_a_table_gets_a_round_interval():
    size = np.random.default_rng(0).uniform(0, 100, 300)
    frame = pd.DataFrame({"size": size, "noise": size * 1e4 % 1})
    labels = np.where((size > 30) & (size <= 60), "middle", "ends")
    result = neotag.describe(DescriptionProblem.from_table(frame, labels), Distinctive(confirm=True))
    assert result.descriptors["middle"] == ("size > 30 and size <= 60",)
    assert set(result.descriptors["ends"]) == {"size <= 30", "size > 60"}


@pytest.mark.parametrize(
    "keywords", [{"max_rules": 0}, {"max_conditions": 1.5}, {"outsider_weight": 0}, {"confirm": "maybe"}]
)
def test_bad_keywords_are_refused(keywords):
    with pytest.raises(InputError, match=next(iter(keywords))):
        Distinctive(**keywords)
