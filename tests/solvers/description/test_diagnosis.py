import itertools
import json
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

import neotag
from neotag.policy import Policy
from neotag.results import result_from_dict
from tests.brute_force import FORMULATIONS, random_case
from tests.generated import contested_problem


def satisfiable(case, members, constraints):
    """Whether any descriptors meet just these members and constraints, by trying all of them."""
    words = case.vocabulary()
    subsets = [set(each) for n in range(len(words) + 1) for each in itertools.combinations(words, n)]
    costs = {tag: Fraction(str(case.options.get("costs", {}).get(tag, 1))) for tag in words}

    def fits(name, chosen):
        missed = sum(not chosen & set(case.tags[item]) for cluster, item in members if cluster == name)
        own = [rule for rule in constraints if rule.cluster in (None, name)]
        broken = {
            "apart": lambda rule: set(rule.tags) <= chosen,
            "implies": lambda rule: rule.tags[0] in chosen and rule.tags[1] not in chosen,
            "required": lambda rule: rule.tags[0] not in chosen,
            "banned": lambda rule: rule.tags[0] in chosen,
            "max_tags": lambda rule: len(chosen) > rule.limit,
        }
        allowance = sum(rule.limit for rule in own if rule.kind == "forget")
        return missed <= allowance and not any(broken[rule.kind](rule) for rule in own if rule.kind in broken)

    def fit_together(descriptors):
        uses = Counter(itertools.chain(*descriptors))
        amounts = {
            "max_uses": lambda rule: uses[rule.tags[0]],
            "max_shared": lambda _: max(len(a & b) for a, b in itertools.combinations(descriptors, 2)),
            "budget": lambda _: sum(count * costs[tag] for tag, count in uses.items()),
        }
        return all(amounts[rule.kind](rule) <= rule.limit for rule in constraints if rule.kind in amounts)

    choices = [[chosen for chosen in subsets if fits(name, chosen)] for name in case.clusters]
    return any(map(fit_together, itertools.product(*choices)))


def infeasible_cases(name, wanted=6):
    cases = (random_case(seed, name, most_tags=2) for seed in range(100))
    return list(itertools.islice((case for case in cases if case.optimum() is None), wanted))


@pytest.mark.parametrize("name", [name for name in FORMULATIONS if name != "min-forget"])
def test_a_conflict_is_infeasible_and_needs_each_of_its_parts(name):
    cases = infeasible_cases(name)
    assert cases
    for case in cases:
        result = neotag.describe(case.problem(), case.formulation())
        conflict = result.conflict
        members = [(cluster, item) for cluster, items in conflict.members.items() for item in items]
        assert not satisfiable(case, members, conflict.constraints), case
        assert conflict.minimal
        for member in members:
            assert satisfiable(case, [each for each in members if each != member], conflict.constraints), case
        for rule in (rule for rule in conflict.constraints if rule.kind != "forget"):
            assert satisfiable(case, members, [each for each in conflict.constraints if each != rule]), case
        assert result_from_dict(json.loads(json.dumps(result.to_dict()))).conflict == conflict


@pytest.mark.parametrize("name", ["basic", "cover-or-forget"])
def test_the_forget_budgets_work_and_are_the_fewest_in_all(name):
    for case in infeasible_cases(name):
        budgets = neotag.describe(case.problem(), case.formulation()).forget_budgets
        shared = {keyword: value for keyword, value in case.options.items() if keyword != "forget"}
        fewest = replace(case, name="min-forget", options=shared).optimum()
        assert sum(budgets.values()) == fewest[0], case
        assert replace(case, name="cover-or-forget", options=shared | {"forget": budgets}).optimum(), case


def test_members_without_tags_are_all_listed_with_their_own_ids():
    problem = neotag.DescriptionProblem.from_tags({1: [], 2: [7], 3: [], 4: [8]}, {0: [1, 2, 3], 1: [4]})
    result = neotag.describe(problem, neotag.Basic(banned=[8]))
    saved = result_from_dict(json.loads(json.dumps(result.to_dict())))
    assert saved.conflict.untagged == {0: (1, 3), 1: (4,)}
    assert (saved.conflict.members, saved.conflict.constraints) == ({0: (1,)}, ())
    assert saved.forget_budgets == {0: 2, 1: 1}


@pytest.mark.long
def test_out_of_work_the_conflict_is_large_but_still_true():
    problem = contested_problem(items=200, tags=12, clusters=8)
    conflict = neotag.describe(problem, neotag.Basic(), policy=Policy(conflict_work=0)).conflict
    held = {item: problem.incidence[[at]].indices.tolist() for at, item in enumerate(problem.items)}
    assert not conflict.minimal
    assert (
        neotag.describe(neotag.DescriptionProblem.from_tags(held, conflict.members), "basic").status
        == "infeasible"
    )
