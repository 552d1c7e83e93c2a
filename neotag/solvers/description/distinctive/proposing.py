"""Finding each cluster's candidates: every rule where those are few, and otherwise the promising ones."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import accumulate, combinations, takewhile

import numpy as np

from neotag.labels import Label, counted, preview
from neotag.models.description.candidates import Candidates, Ideal, Literals, tag_of
from neotag.models.description.constraints import Implies
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.distinctive import Conditions, Errors, has_usual_goals
from neotag.models.description.specification import Specification
from neotag.solvers.base import Settings
from neotag.solvers.description.base import CUT_SHORT
from neotag.solvers.description.distinctive import confirmation, growth
from neotag.solvers.description.distinctive.all_rules import AllRules
from neotag.solvers.description.distinctive.matches import Matches, Target, size
from neotag.solvers.description.distinctive.pool import Pool
from neotag.solvers.description.distinctive.vocabulary import Vocabulary, families


class Proposer:
    """Each cluster's pool of candidates and its best choice from them, as if it were the only cluster.

    The answer is whole after every step, so that the work can end at any point.
    """

    def __init__(self, spec: Specification, matches: Matches, settings: Settings, effort: float) -> None:
        self.effort = effort
        self.spec = spec
        self.matches = matches
        self.run = settings.run
        self.seed = settings.seed
        self.limit = spec[RuleLimit]
        self.policy = settings.run.policy
        problem = spec.problem
        self.words = partial(Vocabulary.of, spec, family=families(problem.tags))
        self.forced = spec.forced
        self.pools = [
            Pool(matches, matches.target(members, weight), spec[Conditions].costs)
            for members, weight in zip(problem.members, spec[Errors].weights.tolist(), strict=True)
        ]
        self.choices: list[list[int]] = [[] for _ in self.pools]
        self.most = [min(self.limit.max_rules, len(problem.items) + len(problem.tags))] * len(self.pools)
        self.fitting = self.policy.candidate_words // (matches.words * len(self.pools))
        self.unconfirmed: list[Label] = []

    def candidates(self, max_entries: float, prunes: bool) -> Candidates:
        """All rules are listed only if they match at most `max_entries` items in all.

        With `prunes`, that leaves out those that no best description under neotag's own constraints has.
        """
        complete = False
        ideal = Ideal()
        if self.limit.confirm:
            self._confirm_all()
        else:
            self._choose_tags()
            complete = self._list_all(max_entries, prunes)
            for cluster in self._turns():
                self._report()
                with self._share(cluster):
                    if not complete:
                        self._grow(cluster)
                    self._choose(cluster)
            # For many rules that are all listed, the search makes the same proof with more work allowed.
            if has_usual_goals(self.spec) and (not complete or self.limit.max_rules <= 2):
                ideal = AllRules(self.spec, self.pools, self.choices, self.run, self.effort).ideal()
        if len(self.forced) or len(self.spec[Implies].links):
            for cluster, pool in enumerate(self.pools):
                pool.extend(self._for_tied_tags(cluster))
        return Candidates(
            self.spec.problem,
            rules=tuple(tuple(pool.rules) for pool in self.pools),
            most=tuple(self.most),
            start=tuple(map(Pool.named, self.pools, self.choices)),
            entries=sum(size(pool.sets) for pool in self.pools),
            complete=complete,
            ideal=ideal,
        )

    def _choose_tags(self) -> None:
        """Each cluster gets its best tag even if the time is up."""
        for cluster, pool in enumerate(self.pools):
            with self._share(cluster):
                words = self.words(cluster)
                self.choices[cluster] = growth.first_choice(pool, words, self.most[cluster], self._must_stop)

    def _confirm_all(self) -> None:
        untested = list(self.spec.problem.cluster_names)
        for cluster in self._turns():
            self._report()
            with self._share(cluster):
                self._confirm(cluster)
                if not self.run.should_stop:
                    untested.remove(self.spec.problem.cluster_names[cluster])
                self._choose(cluster)
        if untested:
            self.run.note(
                f"The search for the rules of {counted(len(untested), 'cluster')} ({preview(untested)}) "
                f"ended early, because {CUT_SHORT[self.run.stop_reason()]}. More time may confirm rules."
            )
        if self.unconfirmed:
            self.run.note(
                f"{counted(len(self.unconfirmed), 'cluster')} left too few items to hold any out, so the "
                f"rules there are not confirmed: {preview(self.unconfirmed)}."
            )

    def _must_stop(self) -> bool:
        return self.run.should_stop

    def _turns(self) -> Iterator[int]:
        """The clusters, until the run must stop."""
        return takewhile(lambda _: not self.run.should_stop, range(len(self.pools)))

    def _share(self, cluster: int) -> AbstractContextManager[None]:
        """No cluster takes more than twice its part of the time left."""
        return self.run.share(min(1, 2 / (len(self.pools) - cluster)))

    def _report(self) -> None:
        errors = sum(map(Pool.errors, self.pools, self.choices))
        self.run.report(f"best {errors:.5g}; Ctrl-C keeps the best")

    def _list_all(self, max_entries: float, prunes: bool) -> bool:
        listed = []
        entries = 0
        for cluster in self._turns():
            if (rules := self._every_rule(cluster, prunes)) is None:
                return False
            listed.append(list(rules))
            if (entries := entries + sum(rules.values())) > max_entries:
                return False
        for cluster in self._turns():
            self.pools[cluster].extend(listed[cluster])
        return not self.run.should_stop

    def _every_rule(self, cluster: int, prunes: bool) -> dict[Literals, int] | None:
        """Each rule that could be of use, with the number of items that it matches; None if too many."""
        words = self.words(cluster)
        target = self.pools[cluster].target
        matches = self.matches
        # A rule that matches no member can only serve to mention a tag that a constraint asks for.
        wanted = np.full(len(words.usable), not prunes)
        wanted[self.spec[Implies].links[:, 1]] = wanted[self.forced.tags_of(cluster)] = True
        counts = matches.counts(target)
        # Beside a wanted tag, any other literal may serve to make a rule that no other cluster has.
        serves = wanted if words.max_conditions == 1 else wanted.any()
        literals = sorted(words.literals((counts[0] > 0) | serves).tolist())
        lengths = range(1, min(words.max_conditions, len(literals)) + 1)
        most = self.fitting if words.max_conditions == 1 else min(self.fitting, self.policy.listed_rules)
        if any(count > most for count in accumulate(math.comb(len(literals), n) for n in lengths)):
            return None
        rules = [
            rule
            for length in lengths
            for rule in combinations(literals, length)
            if len(set(map(tag_of, rule))) == length
        ]
        if words.max_conditions == 1:
            members, outsiders = counts[:, literals]
        else:
            members, outsiders = target.counts(matches.of_each(rules), np.arange(len(rules)))
        useful = (members > 0) | np.array([wanted[list(rule)].any() for rule in rules], bool)
        if prunes and not len(self.forced.tags_of(cluster)):
            # With so many outsiders, any descriptor that has the rule is worse than an empty one.
            useful &= target.weight * outsiders < target.sizes[0]
        return {rules[at]: int(members[at] + outsiders[at]) for at in np.flatnonzero(useful)}

    def _sample(self, cluster: int) -> tuple[Matches, Target]:
        """What rules are grown on: of a large problem a sample, in which outsiders keep their weight."""
        matches = self.matches
        target = self.pools[cluster].target
        most = self.policy.proposing_items
        if matches.items <= 2 * most:
            return matches, target
        generator = np.random.default_rng(self.seed)
        members = self.spec.problem.members[cluster]
        sides = members, np.delete(np.arange(matches.items), members)
        inside, outside = (generator.choice(side, min(len(side), most), replace=False) for side in sides)
        weight = target.weight * len(sides[1]) / max(len(outside), 1) * len(inside) / len(members)
        sample = Matches(matches.incidence[np.append(inside, outside)])
        return sample, sample.target(np.arange(len(inside)), weight)

    def _fitter(
        self, cluster: int, matches: Matches, effort: growth.Effort
    ) -> Callable[[Target], tuple[Pool, list[int]]]:
        words = self.words(cluster)

        def fit(target: Target) -> tuple[Pool, list[int]]:
            pool = Pool(matches, target, self.spec[Conditions].costs)
            return pool, growth.grow(pool, words, self.most[cluster], effort, self.seed, self._must_stop)

        return fit

    def _grow(self, cluster: int) -> None:
        matches, target = self._sample(cluster)
        (grown, choice) = self._fitter(cluster, matches, growth.THOROUGH)(target)
        pool = self.pools[cluster]
        pool.extend([*grown.named(choice), *grown.rules[: self.fitting]])
        found = [pool.position[rule] for rule in grown.named(choice)]
        self.choices[cluster] = max(self.choices[cluster], found, key=pool.value)

    def _confirm(self, cluster: int) -> None:
        matches, target = self._sample(cluster)
        if min(target.sizes) < confirmation.FEWEST_ITEMS:
            rules = growth.proposals(matches, target, replace(self.words(cluster), most_luck=math.inf))
            most = 1
            if rules:
                self.unconfirmed.append(self.spec.problem.cluster_names[cluster])
        else:
            rules, most = confirmation.confirmed(
                target, self._fitter(cluster, matches, growth.QUICK), self.seed
            )
        self.pools[cluster].extend(rules if most else ())
        self.most[cluster] = min(self.most[cluster], most + len(self.forced.tags_of(cluster)))

    def _choose(self, cluster: int) -> None:
        pool = self.pools[cluster]
        generator = np.random.default_rng(self.seed)
        self.choices[cluster] = pool.improved(
            self.choices[cluster], self.most[cluster], growth.THOROUGH.shakes, generator, self._must_stop
        )

    def _for_tied_tags(self, cluster: int) -> Iterator[Literals]:
        """Rules that mention the tags that are required, or that those of the candidates imply."""
        pool = self.pools[cluster]
        words = self.words(cluster)
        links = self.spec[Implies].links
        forced = self.forced.tags_of(cluster).tolist()
        links = links[np.isin(links[:, 0], [j for rule in pool.rules for j in rule])][: growth.THOROUGH.rules]
        rules = [(tag,) for tag in (*forced, *links[:, 1].tolist())]
        rules += [
            tuple(forced[at : at + words.max_conditions])
            for at in range(0, len(forced), words.max_conditions)
        ]
        if words.max_conditions > 1:
            rules += map(tuple, np.sort(links, axis=1).tolist())
            for tag in forced:
                # One for each cluster, which may all need the tag and cannot share a rule.
                counts = self.matches.counts(pool.target.within(self.matches.of((tag,))))
                gains = counts[0] - pool.target.weight * counts[1]
                partners = words.best(gains - gains.min() + 1, len(self.pools) + 2).tolist()
                rules += [tuple(sorted((tag, other))) for other in partners if tag_of(other) != tag]
        return (rule for rule in rules if words.usable[list(rule)].all())
