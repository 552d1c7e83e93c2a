"""A descriptor is a few short rules, and no rule describes two clusters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.labels import counted
from neotag.models.description import values
from neotag.models.description.base import DescriptionConstraint, cluster_name
from neotag.models.description.candidates import as_rule, rules_of
from neotag.models.description.components import Model, total
from neotag.models.description.constraints.banned import Banned
from neotag.models.description.constraints.implies import Implies
from neotag.models.description.constraints.required import Required
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem
from neotag.results.rules import Condition


@dataclass(frozen=True, eq=False)
class RuleLimit(DescriptionConstraint):
    """The other constraints bind the tags that a descriptor's rules mention, as present or as absent."""

    keywords: ClassVar = {
        **dict.fromkeys(("max_rules", "max_conditions"), partial(values.whole, least=1)),
        **dict.fromkeys(("negations", "confirm"), values.switch),
        "min_lift": Banned.keywords["min_lift"],
        **Required.keywords,
        **Implies.keywords,
    }
    sentence = "a descriptor may have at most {limit} rules"

    max_rules: int
    max_conditions: int
    negatable: np.ndarray  # for each tag, whether a rule may ask for its absence
    required: Pairs
    confirm: bool  # whether only rules that hold on other items are candidates

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        # In a table the opposite of a condition is a condition of its own. A least lift admits only tags
        # that are typical of the cluster, whose absence says nothing for it.
        allowed = keywords["negations"] and not (
            isinstance(problem.tags[0], Condition) or keywords["min_lift"]
        )
        negatable = np.full(len(problem.tags), allowed)
        # Whoever asks for a tag, or ties one to another, would not be content with "not" before it.
        negatable[Implies.of(problem, **keywords).links] = False
        required = Required.of(problem, **keywords).pairs
        longest = len(problem.tags)
        lengths = keywords["max_rules"], min(keywords["max_conditions"], longest)
        return cls(*lengths, negatable, required, keywords["confirm"])

    def negatable_in(self, cluster: int) -> np.ndarray:
        allowed = self.negatable.copy()
        allowed[self.required.tags_of(cluster)] = False
        return allowed

    @classmethod
    def rows(cls, model: Model) -> None:
        """u_cr = 1 when rule r describes cluster c; sum_r u_cr <= max_rules_c, and sum_c u_cr <= 1.

        x_cj = 1 exactly when a rule of c mentions tag j: u_cr <= x_cj <= sum_r u_cr, over the rules with j.
        """

        def limit(m: Model, c: int) -> Any:
            return total(m, (m.used[c, r] for r in m.rules_of[c])) <= m.max_rules[c]

        def once(m: Model, r: int) -> Any:
            m.checkpoint()
            users = [m.used[c, r] for c in m.clusters if (c, r) in m.used]
            return total(m, users) <= 1 if len(users) > 1 else pyo.Constraint.Skip

        def only_in_a_rule(m: Model, c: int, j: int) -> Any:
            return m.chosen[c, j] <= total(m, (m.used[c, r] for r in m.rules_with[c, j]))

        model.rules = pyo.Set(dimen=1)
        model.rules_of = pyo.Set(model.clusters, dimen=1, doc="the candidate rules of a cluster")
        model.rules_with = pyo.Set(model.pairs, dimen=1, doc="those of them that mention a tag")
        model.max_rules = pyo.Param(model.clusters)
        model.offers = pyo.Set(
            dimen=2, initialize=lambda m: [(c, r) for c in m.clusters for r in m.rules_of[c]]
        )
        model.mentions = pyo.Set(
            dimen=3, initialize=lambda m: [(c, j, r) for c, j in m.pairs for r in m.rules_with[c, j]]
        )
        model.used = pyo.Var(model.offers, within=pyo.Binary)
        model.rule_limit = pyo.Constraint(model.clusters, rule=limit)
        model.rule_once = pyo.Constraint(model.rules, rule=once)
        model.mentioned = pyo.Constraint(
            model.mentions, rule=lambda m, c, j, r: m.used[c, r] <= m.chosen[c, j]
        )
        model.only_in_a_rule = pyo.Constraint(model.pairs, rule=only_in_a_rule)

    def data(self, scope: Scope) -> dict[str, Any]:
        return {}  # `Candidates` has it

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        chosen = rules_of(selection)
        uses = Counter(rule for rules in chosen for rule in rules)
        for c, rules in enumerate(chosen):
            if len(rules) > self.max_rules:
                yield f"{cluster_name(problem, c)} has {len(rules)} rules, but max_rules is {self.max_rules}"
            for rule in rules:
                if not 0 < len(rule) <= self.max_conditions:
                    fault = f"has {counted(len(rule), 'condition')}; max_conditions is {self.max_conditions}"
                elif rule[0] < 0 and not self.negatable_in(c)[[~j for j in rule if j < 0]].all():
                    fault = "asks for the absence of a tag that may only be present"
                elif uses[rule] > 1:
                    fault = "is used more than once"
                else:
                    continue
                yield f"the rule {str(as_rule(problem, rule))!r} of {cluster_name(problem, c)} {fault}"
