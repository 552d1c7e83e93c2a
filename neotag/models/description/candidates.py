"""Rules by the positions of their tags: those that were chosen, and the candidates to choose among."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from neotag.labels import counted
from neotag.models.description.base import Part
from neotag.models.description.components import Model
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.models.description.values import Names
from neotag.problems import DescriptionProblem
from neotag.results.rules import Rule

Literals: TypeAlias = tuple[int, ...]
"""A rule's conditions in rising order: ``j`` asks for tag j, and ``~j`` (that is, -1 - j) for its absence."""

EachCluster: TypeAlias = tuple[tuple[Literals, ...], ...]


def tag_of(literal: int) -> int:
    return max(literal, ~literal)


def as_rule(problem: DescriptionProblem, literals: Literals) -> Rule:
    present = tuple(problem.tags[j] for j in literals if j >= 0)
    return Rule(present, tuple(problem.tags[~j] for j in reversed(literals) if j < 0))


def matching(problem: DescriptionProblem, rules: Sequence[Literals]) -> Iterator[np.ndarray]:
    """For each rule, whether it matches each item. Checks rely on this, so the search does not use it."""
    tags = sorted({tag_of(literal) for rule in rules for literal in rule})
    held = problem.incidence[:, tags].tocsc()
    holders = dict(zip(tags, np.split(held.indices, held.indptr[1:-1]), strict=False))
    for rule in rules:
        met = np.full(len(problem.items), sum(literal < 0 for literal in rule), np.int16)
        for literal in rule:
            met[holders[tag_of(literal)]] += 1 if literal >= 0 else -1
        yield met == len(rule)


@dataclass(frozen=True, eq=False)
class RuleSelection(Pairs):
    """Each cluster's rules. Its pairs are the tags that they mention, which the other constraints bind."""

    rules: EachCluster = ()

    @classmethod
    def of_rules(cls, problem: DescriptionProblem, rules: Iterable[Iterable[Literals]]) -> Self:
        listed = tuple(map(tuple, rules))
        pairs = [(c, tag_of(literal)) for c, of in enumerate(listed) for rule in of for literal in rule]
        mentioned = Pairs.of(problem, *zip(*pairs, strict=True))
        return cls(mentioned.keys, mentioned.shape, listed)

    @classmethod
    def of_named(cls, problem: DescriptionProblem, rules: Iterable[Iterable[Rule]]) -> Self:
        tags = Names(problem.tags, "tag")

        def literals(rule: Rule) -> Literals:
            found = [*tags.find("the description", rule.all), *~tags.find("the description", rule.none)]
            return tuple(sorted(map(int, found)))

        return cls.of_rules(problem, (map(literals, of) for of in rules))

    def named(self, problem: DescriptionProblem) -> tuple[tuple[Rule, ...], ...]:
        return tuple(tuple(as_rule(problem, rule) for rule in of) for of in self.rules)


def rules_of(selection: Pairs) -> EachCluster:
    """In a selection of plain tags, each is a rule by itself."""
    if isinstance(selection, RuleSelection):
        return selection.rules
    return tuple(tuple((j,) for j in selection.tags_of(c).tolist()) for c in range(selection.shape[0]))


@dataclass(frozen=True)
class Ideal:
    """What holds for descriptions made of any rules, candidates or not. By default it says nothing.

    Attributes
    ----------
    errors : none has fewer.
    conditions : none with that few errors has cheaper conditions; None if that is not known.
    errors_with_another_rule : none that has a rule which is no candidate has fewer.
    """

    errors: float = 0.0
    conditions: float | None = None
    errors_with_another_rule: float = 0.0


@dataclass(frozen=True, eq=False)
class Candidates(Part):
    """The rules that have a variable in the model of `Distinctive`. They are the data of its sets.

    Attributes
    ----------
    rules : those of each cluster.
    most : how many of them each cluster may have.
    start : a good choice for each cluster by itself, found on the way.
    entries : how often one of them matches an item, which is the size of the model.
    complete : whether no other rule can be in a best description, so that a proof holds for all rules.
    """

    problem: DescriptionProblem
    rules: EachCluster
    most: tuple[int, ...]
    start: EachCluster
    entries: int
    complete: bool
    ideal: Ideal = Ideal()

    @cached_property
    def numbers(self) -> dict[Literals, int]:
        """Each distinct rule with its number in the model."""
        distinct = dict.fromkeys(rule for of in self.rules for rule in of)
        return {rule: number for number, rule in enumerate(distinct)}

    @property
    def export_notes(self) -> tuple[str, ...]:
        count = counted(sum(map(len, self.rules)), "candidate rule")
        reach = "so a proof holds only among them"
        if self.complete:
            reach = "which include every rule that can help"
        return (f"The model minimises errors, with no tie-break, over {count}, {reach}.",)

    def scope(self, required: Pairs) -> Scope:
        """A variable for each tag that a candidate mentions or that is required, and no demands."""
        mentioned = RuleSelection.of_rules(self.problem, self.rules)
        return Scope.of_pairs(required.plus(mentioned.clusters, mentioned.tags))

    def size(self, scope: Scope) -> int:
        return self.entries

    def data(self, scope: Scope) -> dict[str, Any]:
        numbers = self.numbers
        groups = list(self._groups())
        mentioning: dict[tuple[int, int], list[int]] = {pair: [] for pair in scope.pairs}
        for cluster, rules in enumerate(self.rules):
            for rule in rules:
                for literal in rule:
                    mentioning[cluster, tag_of(literal)].append(numbers[rule])
        return {
            "rules": list(numbers.values()),
            "rules_of": {c: [numbers[rule] for rule in of] for c, of in enumerate(self.rules)},
            "max_rules": dict(enumerate(self.most)),
            "rules_with": mentioning,
            "groups": list(range(len(groups))),
            "inside": [at for at, (_, inside, _, _) in enumerate(groups) if inside],
            "group_cluster": {at: cluster for at, (cluster, _, _, _) in enumerate(groups)},
            "group_size": {at: size for at, (_, _, size, _) in enumerate(groups)},
            "group_rules": {at: rules for at, (_, _, _, rules) in enumerate(groups)},
        }

    def _groups(self) -> Iterator[tuple[int, bool, int, list[int]]]:
        """Each cluster's members, and outsiders, merged where the same candidates match them.

        A group is its cluster, whether its items are members, how many they are, and the rules' numbers.
        """
        for cluster, (rules, members) in enumerate(zip(self.rules, self.problem.members, strict=True)):
            columns = [members, *map(np.flatnonzero, matching(self.problem, rules))]
            starts = np.cumsum([0, *map(len, columns)])
            entries = (np.ones(starts[-1], bool), np.concatenate(columns), starts)
            rows = sparse.csc_array(entries, (len(self.problem.items), len(columns))).tocsr()
            alike = Counter(tuple(row.tolist()) for row in np.split(rows.indices, rows.indptr[1:-1]))
            del alike[()]
            numbers = [self.numbers[rule] for rule in rules]
            for row, count in alike.items():
                yield cluster, row[0] == 0, count, [numbers[at - 1] for at in row if at]

    def read(self, instance: Model) -> RuleSelection:
        chosen = (
            [rule for rule in rules if (instance.used[cluster, self.numbers[rule]].value or 0) > 0.5]
            for cluster, rules in enumerate(self.rules)
        )
        return RuleSelection.of_rules(self.problem, chosen)

    def write(self, instance: Model, selection: Pairs) -> None:
        used = {(c, self.numbers[rule]) for c, of in enumerate(rules_of(selection)) for rule in of}
        for pair, variable in instance.used.items():
            variable.set_value(int(pair in used), skip_validation=True)
