"""Descriptions that tell clusters apart: each is an OR of rules, and a rule is an AND of conditions."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.labels import Label, counted, preview
from neotag.models.description import values
from neotag.models.description.base import Goal
from neotag.models.description.candidates import Candidates, matching, rules_of, tag_of
from neotag.models.description.components import Model, total
from neotag.models.description.constraints import ALWAYS, ON_REQUEST
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.formulation import Formulation
from neotag.models.description.goals import Tags
from neotag.models.description.outsider_weights import USUAL_WEIGHT, checked_weight, default_weights
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification
from neotag.notes import Detail
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Errors(Goal):
    """For each cluster, its missed members plus the weight of its matched outsiders, over its size."""

    name = "errors"
    keywords: ClassVar = {
        "outsider_weight": values.optional(partial(values.one_or_each, check=checked_weight)),
        "max_rules": RuleLimit.keywords["max_rules"],
    }

    weights: np.ndarray
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        if (given := keywords["outsider_weight"]) is None:
            weights = default_weights(problem, keywords["max_rules"])
        else:
            weights = values.Names(problem.cluster_names, "cluster").spread(
                "outsider_weight", given, USUAL_WEIGHT
            )
        return cls(np.array(weights, float), tuple(map(len, problem.members)))

    @classmethod
    def rows(cls, model: Model) -> None:
        """z_ci + sum of u_cr over the rules that match i >= 1, for a member i of cluster c.

        y_ci >= u_cr, for an outsider i and each rule that matches it.
        total_errors = sum_c (sum_i z_ci + w_c sum_i y_ci) / |C|. Items that are alike share a variable.
        """

        def found_or_missed(m: Model, g: int) -> Any:
            m.checkpoint()
            return total(m, [m.missed[g], *_matching(m, g)]) >= 1

        def wrongly_matched(m: Model, g: int, r: int) -> Any:
            m.checkpoint()
            return m.matched[g] >= m.used[m.group_cluster[g], r]

        def errors(m: Model, g: int) -> Any:
            c = m.group_cluster[g]
            share = m.group_size[g] / m.cluster_size[c]
            if g in m.inside:
                return share * m.missed[g]
            return m.outsider_weight[c] * share * m.matched[g]

        model.outsider_weight = pyo.Param(model.clusters)
        model.cluster_size = pyo.Param(model.clusters)
        model.groups = pyo.Set(dimen=1, doc="items that the same candidates of one cluster match")
        model.inside = pyo.Set(dimen=1, doc="the groups of members")
        model.outside = pyo.Set(dimen=1, initialize=lambda m: [g for g in m.groups if g not in m.inside])
        model.group_cluster = pyo.Param(model.groups, within=pyo.Any)
        model.group_size = pyo.Param(model.groups)
        model.group_rules = pyo.Set(model.groups, dimen=1)
        model.matches = pyo.Set(
            dimen=2, initialize=lambda m: [(g, r) for g in m.outside for r in m.group_rules[g]]
        )
        model.missed = pyo.Var(model.inside, within=pyo.Binary)
        model.matched = pyo.Var(model.outside, within=pyo.Binary)
        model.found_or_missed = pyo.Constraint(model.inside, rule=found_or_missed)
        model.wrongly_matched = pyo.Constraint(model.matches, rule=wrongly_matched)
        model.total_errors = pyo.Expression(rule=lambda m: total(m, (errors(m, g) for g in m.groups)))

    def data(self, scope: Scope) -> dict[str, Any]:
        return {
            "outsider_weight": dict(enumerate(self.weights.tolist())),
            "cluster_size": dict(enumerate(self.sizes)),
        }

    def fill(self, instance: Model) -> None:
        for variables, when_matched in ((instance.missed, 0), (instance.matched, 1)):
            for group, variable in variables.items():
                matched = any(u.value for u in _matching(instance, group))
                variable.set_value(when_matched if matched else 1 - when_matched, skip_validation=True)

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        chosen = rules_of(selection)
        errors = []
        matches = matching(problem, [rule for rules in chosen for rule in rules])
        for rules, members, weight in zip(chosen, problem.members, self.weights, strict=True):
            matched = np.zeros(len(problem.items), bool)
            for _ in rules:
                matched |= next(matches)
            found = np.count_nonzero(matched[members])
            errors.append(
                (len(members) - found + weight * (np.count_nonzero(matched) - found)) / len(members)
            )
        return math.fsum(errors)


def _matching(model: Model, group: int) -> list[Any]:
    return [model.used[model.group_cluster[group], r] for r in model.group_rules[group]]


@dataclass(frozen=True, eq=False)
class Conditions(Goal):
    """The conditions of all rules, each at the cost of its tag."""

    name = "conditions"
    keywords: ClassVar = Tags.keywords

    costs: np.ndarray

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        return cls(Tags.of(problem, **keywords).costs)

    @classmethod
    def rows(cls, model: Model) -> None:
        """total_conditions = sum of cost_j u_cr, over each tag j of each rule r."""
        model.total_conditions = pyo.Expression(
            rule=lambda m: total(m, (m.cost[j] * m.used[c, r] for c, j, r in m.mentions))
        )

    def data(self, scope: Scope) -> dict[str, Any]:
        return {}

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        return math.fsum(
            self.costs[tag_of(j)] for rules in rules_of(selection) for rule in rules for j in rule
        )


UNDERSTOOD = frozenset((RuleLimit, Candidates, Errors, Conditions, Tags, *ALWAYS, *ON_REQUEST.values()))
"""The parts that the search for rules knows."""


def has_usual_goals(spec: Specification) -> bool:
    """Whether it minimises errors and then conditions. The search and its proofs are about nothing else."""
    return spec.own_model is None and spec.goals in (("errors", "conditions"), ("errors",))


@dataclass(frozen=True, repr=False)
class Distinctive(Formulation):
    """Rules that match a cluster's members and few others: the fewest errors, then the fewest conditions.

    An error is a member that no rule of its cluster matches, or an outsider that one does. A tag may serve
    any number of clusters unless `max_uses` is given, but a whole rule describes only one.

    Parameters
    ----------
    max_rules : the most rules in one descriptor. An item matches if it meets any of them.
    max_conditions : the most conditions in one rule. An item must meet all of them.
    outsider_weight : what a matched outsider costs, where a missed member costs 1. Give a number, or
        ``{cluster: number}``. By default 0.5, and less for a cluster that tags hardly set apart.
    negations : whether a rule may ask for a tag to be absent.
    confirm : keep only rules that also hold on items which they were not fitted to.

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["jazz"], "bob": ["jazz", "chess"], "cat": ["chess"], "dan": []}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann"], "B": ["bob", "cat", "dan"]})
    >>> neotag.describe(problem, Distinctive(max_rules=2, max_conditions=2)).descriptors["A"]
    ('jazz and not chess',)
    """

    name = "distinctive"
    blocks = (RuleLimit, Errors, Conditions)
    goals = ("errors", "conditions")

    max_rules: int = 5
    max_conditions: int = 2
    _: KW_ONLY
    outsider_weight: float | Mapping[Label, float] | None = None
    negations: bool = True
    confirm: bool = False

    def specify(self, problem: DescriptionProblem) -> Specification:
        spec = super().specify(problem)
        weights = dict(zip(problem.cluster_names, spec[Errors].weights.tolist(), strict=True))
        lowered = [name for name, weight in weights.items() if weight != USUAL_WEIGHT]
        if self.outsider_weight is not None or not lowered:
            return spec
        low, high = (bound(weights[name] for name in lowered) for bound in (min, max))
        note = Detail(
            f"Rules hardly set {counted(len(lowered), 'cluster')} apart ({preview(lowered)}), so an outsider "
            f"costs {low:g}{f' to {high:g}' if high > low else ''} there instead of {USUAL_WEIGHT}."
        )
        return spec.having(notes=(*spec.notes, note))
