"""The best descriptors over all rules of one or two conditions, where those are too many to be candidates.

No rule describes two clusters, but the side constraints, such as `apart` and `budget`, are left out. That
gives a bound for any description, and is the optimum whenever it keeps those constraints after all.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from neotag.control import Run
from neotag.models.description.candidates import Ideal, Literals
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.distinctive import Conditions
from neotag.models.description.specification import Specification
from neotag.solvers.description.distinctive import kernels, proof
from neotag.solvers.description.distinctive.pool import ERROR_DECIMALS, Choices, Pool
from neotag.solvers.description.distinctive.short_rules import (
    Cooccurrence,
    ShortRules,
    product_work,
    rules_of_two,
)
from neotag.solvers.description.distinctive.vocabulary import Vocabulary
from neotag.solvers.description.search.compiling import abandoned_on_stop

# The best rules of a cluster that become candidates, so that side constraints have some to choose from.
_SHORTLIST = 30
# Gains are compared to this many decimals, which is below any weight and above the rounding of a count.
_GAIN_DECIMALS = 8
# What the dearest condition counts for beside the errors, where rules are dealt out to clusters.
_CONDITION_WEIGHT = 1e-11


class _Case(NamedTuple):
    """The best choices when each cluster must do without the rules that are `barred` to it."""

    goals: tuple[float, float]
    choices: Choices
    barred: list[tuple[Literals, ...]]


class AllRules:
    """It adds the best rules that it finds to `pools`, and puts their positions in `choices`."""

    def __init__(
        self, spec: Specification, pools: list[Pool], choices: Choices, run: Run, effort: float
    ) -> None:
        self.spec = spec
        self.pools = pools
        self.choices = choices
        self.run = run
        self.policy = run.policy
        self.effort = effort
        self.limit = spec[RuleLimit]
        self.costs = spec[Conditions].costs
        self.has_equal_costs = self.costs.min() == self.costs.max()
        self._among_items: Cooccurrence | None = None

    def ideal(self) -> Ideal:
        """What holds for all rules. It says nothing where they are too long or too many, or time ran out."""
        found = Ideal()
        if self._is_affordable():
            with abandoned_on_stop(self.run):
                found = self._one_rule_each() if self.limit.max_rules == 1 else self._several_rules_each()
        return found

    def _is_affordable(self) -> bool:
        incidence = self.spec.problem.incidence
        tags = incidence.shape[1]
        if self.limit.max_conditions == 1:
            return True
        if self.limit.max_conditions > 2 or tags > self.policy.paired_tags:
            return False
        if self.limit.max_rules == 1:
            return product_work(incidence) <= self.effort * self.policy.rule_product_work
        return tags**2 * self.pools[0].matches.words * len(self.pools) <= self._work

    @property
    def _work(self) -> float:
        """For descriptors of several rules. A proof is likely with two, and a matter of luck with more."""
        likely = self.limit.max_rules == 2
        return self.effort * (self.policy.two_rules_work if likely else self.policy.more_rules_work)

    def _rules(self, cluster: int, fewest_members: Callable[[], float]) -> Iterator[ShortRules]:
        """Batches of the rules that the cluster may use. They are all there unless the run must stop."""
        problem = self.spec.problem
        pool = self.pools[cluster]
        counts = pool.matches.counts(pool.target)
        literals = Vocabulary.of(self.spec, cluster, None).literals(counts[0] > 0)
        singles = ShortRules(literals, literals, counts[0, literals], counts[1, literals])
        yield singles
        if self.limit.max_conditions == 1:
            return
        self._among_items = self._among_items or Cooccurrence.of(problem.incidence, self._must_stop)
        among_members = Cooccurrence.of(problem.incidence[problem.members[cluster]], self._must_stop)
        if among_members is None or self._among_items is None:
            return
        for batch in rules_of_two(singles, among_members, self._among_items, fewest_members):
            if self._must_stop():
                return
            yield batch

    def _must_stop(self) -> bool:
        self.run.report("trying all rules; Ctrl-C keeps the best")
        return self.run.should_stop

    def _one_rule_each(self) -> Ideal:
        margins = []
        for cluster, pool in enumerate(self.pools):
            rules, most_left_out = self._shortlist(cluster)
            pool.extend(rules)
            best = [pool.position[rule] for rule in rules[:1]]
            self.choices[cluster] = min(self.choices[cluster], best, key=pool.goals)
            if self.run.should_stop:
                return Ideal(errors=sum(map(Pool.errors, self.pools[:cluster], self.choices)))
            margins.append(1 - most_left_out / pool.target.sizes[0] - pool.errors(self.choices[cluster]))
        with_another_rule = self._ideal_of_choices().errors + min(margins)
        is_contested = self._contested(self.choices) is not None
        if is_contested:
            self._deal_out()
        found = replace(self._ideal_of_choices(), errors_with_another_rule=with_another_rule)
        return replace(found, conditions=None) if is_contested and not self.has_equal_costs else found

    def _contested(self, choices: Choices) -> tuple[Literals, int, int] | None:
        """A rule that two clusters have, and those two."""
        owner: dict[Literals, int] = {}
        for cluster, rules in enumerate(map(Pool.named, self.pools, choices)):
            for rule in rules:
                if owner.setdefault(rule, cluster) != cluster:
                    return rule, owner[rule], cluster
        return None

    def _shortlist(self, cluster: int) -> tuple[list[Literals], float]:
        """The rules that gain most, best first, and the most that any other gains.

        There are as many as clusters at least, so one of them is left whatever the others take.
        """
        length = max(_SHORTLIST, len(self.pools))
        weight = self.pools[cluster].target.weight
        best = ShortRules.joined([])
        to_enter = 0.0
        for batch in self._rules(cluster, lambda: max(to_enter, 1)):  # noqa: B023
            gains = batch.gains(weight).round(_GAIN_DECIMALS)
            if len(gains) > length:
                to_enter = max(to_enter, np.partition(gains, -length)[-length])
            best = ShortRules.joined([best, batch.only((gains >= to_enter) & (gains > 0))])
            gains = best.gains(weight).round(_GAIN_DECIMALS)
            negations = np.add(best.first < 0, best.second < 0, dtype=int)
            order = np.lexsort((negations, best.costs(self.costs), -gains))[:length]
            best = best.only(order)
            if len(order) == length:
                to_enter = gains[order[-1]]
        return best.literals(), float(to_enter)

    def _deal_out(self) -> None:
        """Give each cluster a rule of its own, or none, with the fewest errors in all."""
        rules = list(dict.fromkeys(chain(*(pool.rules for pool in self.pools))))
        place = {rule: at for at, rule in enumerate(rules)}
        # The further columns stand for an empty descriptor, which has 1 error.
        errors = np.ones((len(self.pools), len(rules) + len(self.pools)))
        errors[:, : len(rules)] = np.inf
        for cluster, pool in enumerate(self.pools):
            for at, rule in enumerate(pool.rules):
                tie_break = _CONDITION_WEIGHT * pool.cost([at]) / self.costs.max()
                errors[cluster, place[rule]] = pool.errors([at]) + tie_break
        for cluster, at in zip(*linear_sum_assignment(errors), strict=True):
            self.choices[cluster] = [self.pools[cluster].position[rules[at]]] if at < len(rules) else []

    def _ideal_of_choices(self) -> Ideal:
        errors = math.fsum(map(Pool.errors, self.pools, self.choices))
        return Ideal(errors, conditions=math.fsum(map(Pool.cost, self.pools, self.choices)))

    def _several_rules_each(self) -> Ideal:
        errors = 0.0
        all_proven = True
        # Few errors make a quick proof, which leaves its share of the work and time to the others.
        order = sorted(range(len(self.pools)), key=lambda c: self.pools[c].items_wrong(self.choices[c]))
        work = self._work
        if self.limit.max_rules == 2 and self.effort >= 1 and self.run.time_limit is not None:
            work = math.inf  # time that the user grants is used, as it can end in a proof
        for done, cluster in enumerate(order):
            share = 1 / (len(order) - done)
            with self.run.share(share):
                found = self._best_alone(cluster, self.choices[cluster], share * work)
            self.choices[cluster] = found.choice
            work -= found.work
            errors += found.least_errors
            all_proven &= found.is_proven
        return self._without_contests(min(work, self._work)) if all_proven else Ideal(errors)

    def _without_contests(self, work: float) -> Ideal:
        """Where two clusters have the same rule, try each without it, the most promising case first.

        Every case spends work, so this ends.
        """
        cases = [self._case(list(self.choices), [()] * len(self.pools))]
        while contest := self._contested(cases[0].choices):
            case = heapq.heappop(cases)
            rule, *clusters = contest
            for cluster in clusters:
                choices = list(case.choices)
                barred = list(case.barred)
                barred[cluster] += (rule,)
                rest = [at for at in choices[cluster] if self.pools[cluster].rules[at] != rule]
                found = self._best_alone(cluster, rest, work, barred[cluster])
                if not found.is_proven:
                    return Ideal(case.goals[0])
                work -= found.work
                choices[cluster] = found.choice
                heapq.heappush(cases, self._case(choices, barred))
        self.choices[:] = cases[0].choices
        # Unequal costs break ties too finely for the branch and bound to see them all.
        return self._ideal_of_choices() if self.has_equal_costs else Ideal(cases[0].goals[0])

    def _case(self, choices: Choices, barred: list[tuple[Literals, ...]]) -> _Case:
        errors = math.fsum(map(Pool.errors, self.pools, choices))
        cost = math.fsum(map(Pool.cost, self.pools, choices))
        return _Case((round(errors, ERROR_DECIMALS), cost), choices, barred)

    def _best_alone(
        self, cluster: int, choice: list[int], work: float, barred: tuple[Literals, ...] = ()
    ) -> proof.Proof:
        """The best of all rules for one cluster, starting from a `choice` that has none of those `barred`."""
        pool = self.pools[cluster]
        rules = self._promising(cluster, choice, work)
        if rules is None:
            return proof.Proof(choice, least_errors=0.0, is_proven=False, work=0)
        rules = rules.without(barred)
        incumbent = pool.named(choice)
        literals, at = np.unique([rules.first, rules.second], return_inverse=True)
        meeting = pool.matches.of_each([(literal,) for literal in literals.tolist()])
        first, second = at.reshape(2, -1)
        sets = meeting[first] & meeting[second]
        kept, spent = proof.undominated(sets, rules.costs(self.costs), pool.target, work / 2, self._must_stop)

        every = Pool(pool.matches, pool.target, self.costs)
        every.extend(incumbent)
        every.extend(rules.only(kept).literals())
        start = list(range(len(incumbent)))
        found = proof.prove(every, start, self.limit.max_rules, work - spent, self._must_stop)
        pool.extend(every.named(found.choice))
        choice = [pool.position[rule] for rule in every.named(found.choice)]
        return found._replace(choice=choice, work=found.work + spent + len(sets) * self.policy.work_of_a_rule)

    def _promising(self, cluster: int, choice: list[int], work: float) -> ShortRules | None:
        """The rules whose outsiders alone are no worse than `choice`; None if they are too many.

        A rule that gains nothing alone stays, because another may match its outsiders already.
        """
        pool = self.pools[cluster]
        most_outsiders = (pool.items_wrong(choice) + kernels.TIE) / pool.target.weight
        room = min(self.policy.candidate_words / (pool.matches.words + 4), work / self.policy.work_of_a_rule)
        batches = []
        for batch in self._rules(cluster, lambda: 1):
            batches.append(batch.only(batch.outsiders <= most_outsiders))
            room -= len(batches[-1].first)
            if room < 0:
                return None
        return None if self.run.should_stop else ShortRules.joined(batches)
