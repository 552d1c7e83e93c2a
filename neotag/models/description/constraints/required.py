"""Tags that a descriptor must have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.models.description import values
from neotag.models.description.base import Clause, DescriptionConstraint, cluster_name, named_pairs, tag_name
from neotag.models.description.components import Model
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Required(DescriptionConstraint):
    keywords: ClassVar = {"required": values.required_tags}
    sentence = "cluster {cluster} must have {0}"

    pairs: Pairs

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        everywhere, pairs = values.find_marked(problem, "required", keywords["required"])
        return cls(pairs.plus(np.arange(pairs.shape[0])[:, None], everywhere))

    @classmethod
    def rows(cls, model: Model) -> None:
        """x_cj >= 1 where required: a row, because some readers of LP files reset a binary's bounds."""
        model.required_pairs = pyo.Set(dimen=2)
        model.required = pyo.Constraint(model.required_pairs, rule=lambda m, c, j: m.chosen[c, j] >= 1)

    def data(self, scope: Scope) -> dict[str, Any]:
        return {"required_pairs": list(self.pairs)}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        for c, j in self.pairs[~self.pairs.among(selection)]:
            yield f"{cluster_name(problem, c)} lacks the required tag {tag_name(problem, j)}"

    def clauses(self, near: Pairs) -> Iterator[Clause]:
        return (Clause(self, (tag,), cluster) for cluster, tag in self.pairs)

    def keeping(self, clauses: Sequence[Clause]) -> Self:
        return replace(self, pairs=named_pairs(self.pairs, clauses))
