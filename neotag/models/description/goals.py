"""The totals that the built-in formulations minimise."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.models.description import values
from neotag.models.description.base import Goal, tag_name
from neotag.models.description.components import Model, covering, forgotten_among, total, uses
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope, unmatched
from neotag.problems import DescriptionProblem

# Solvers work to about seven digits, so past this ratio they cannot see the cheapest tag.
MAX_COST_RATIO = 1e6


@dataclass(frozen=True, eq=False)
class Tags(Goal):
    """The summed cost of the chosen tags. Every model has it, as ``total_tags``."""

    name = "tags"
    keywords: ClassVar = {"costs": values.costs}

    costs: np.ndarray

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        costs = np.array(values.Names(problem.tags, "tag").spread("costs", keywords["costs"], 1.0), float)
        if costs.max() > MAX_COST_RATIO * costs.min():
            raise InputError(
                f"The tag {tag_name(problem, costs.argmax())} costs more than {MAX_COST_RATIO:,.0f} times as "
                f"much as {tag_name(problem, costs.argmin())}, which solvers cannot resolve; narrow the "
                "range, or ban it."
            )
        return cls(costs)

    def data(self, scope: Scope) -> dict[str, Any]:
        tags = np.flatnonzero((scope.pairs.uses > 0) & (self.costs != 1))
        return {"cost": dict(zip(tags.tolist(), self.costs[tags].tolist(), strict=True))}

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        return math.fsum(self.costs[selection.tags])


class Forgotten(Goal):
    """The members that no tag of their cluster matches, once for each cluster that they are in."""

    name = "forgotten"

    @classmethod
    def rows(cls, model: Model) -> None:
        """z_ci + sum of x_cj over the tags j of i >= 1; total_forgotten = sum z_ci."""
        model.forgotten = pyo.Var(model.rows, within=pyo.Binary)
        model.cover = pyo.Constraint(
            model.rows, rule=lambda m, demand: total(m, [m.forgotten[demand], *covering(m, demand)]) >= 1
        )
        model.total_forgotten = pyo.Expression(rule=lambda m: forgotten_among(m, m.rows))

    def fill(self, instance: Model) -> None:
        for demand, variable in getattr(instance, "forgotten", {}).items():
            variable.set_value(
                int(not any(x.value for x in covering(instance, demand))), skip_validation=True
            )

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        return float(sum(map(len, unmatched(problem, selection))))


@dataclass(frozen=True, eq=False)
class Overlap(Goal):
    """The uses of each tag beyond its first, plus `size_weight` times the cost of the tags."""

    name = "overlap"
    keywords: ClassVar = {"size_weight": values.optional(values.real), **Tags.keywords}

    size_weight: float
    tags: Tags

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        return cls(keywords["size_weight"] or 0.0, Tags.of(problem, **keywords))

    @classmethod
    def rows(cls, model: Model) -> None:
        """sum_c x_cj <= 1 + extra_uses_j; total_overlap = sum extra_uses_j + size_weight total_tags."""

        def objective(m: Model) -> Any:
            extra = total(m, m.extra_uses.values())
            weight = pyo.value(m.size_weight)
            return extra + weight * m.total_tags if weight else extra

        model.size_weight = pyo.Param(default=0)
        model.contested = pyo.Set(dimen=1, initialize=lambda m: [j for j in m.tags if len(uses(m, j)) > 1])
        model.extra_uses = pyo.Var(
            model.contested, within=pyo.Integers, bounds=lambda m, j: (0, len(m.clusters) - 1)
        )
        model.overlap = pyo.Constraint(
            model.contested, rule=lambda m, j: total(m, uses(m, j)) <= 1 + m.extra_uses[j]
        )
        model.total_overlap = pyo.Expression(rule=objective)

    def fill(self, instance: Model) -> None:
        for tag, variable in getattr(instance, "extra_uses", {}).items():
            variable.set_value(max(0, sum(x.value for x in uses(instance, tag)) - 1), skip_validation=True)

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        reuses = np.maximum(selection.uses - 1, 0).sum()
        return float(reuses + self.size_weight * self.tags.value(problem, selection))
