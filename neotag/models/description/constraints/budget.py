"""The most that the tags of all descriptors may cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.labels import preview
from neotag.models.description import values
from neotag.models.description.base import DescriptionConstraint
from neotag.models.description.components import Model
from neotag.models.description.goals import Tags
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem

# 0.1 + 0.2 is within a budget of 0.3.
BUDGET_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Budget(DescriptionConstraint):
    keywords: ClassVar = {"budget": values.real, **Tags.keywords}
    sentence = "the tags may cost at most {limit}"
    is_ceiling = True

    budget: float
    tags: Tags

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        return cls(keywords["budget"], Tags.of(problem, **keywords))

    @classmethod
    def rows(cls, model: Model) -> None:
        """sum cost_j x_cj <= budget."""

        def rule(m: Model) -> Any:
            # In units of the cheapest tag, because a solver's tolerance is absolute.
            unit = min((m.cost[j] for j in m.tags), default=1)
            return m.total_tags / unit <= m.budget / unit

        model.budget = pyo.Param()
        model.budget_limit = pyo.Constraint(rule=rule)

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        if (cost := self.tags.value(problem, selection)) > self.budget * (1 + BUDGET_TOLERANCE):
            tags = preview([problem.tags[j] for j in np.unique(selection.tags)])
            yield f"the tags {tags} cost {cost:.12g}, but the budget is {self.budget:.12g}"
