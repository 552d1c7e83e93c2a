"""How many clusters may use each tag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.labels import preview
from neotag.models.description import values
from neotag.models.description.base import Clause, DescriptionConstraint, tag_name
from neotag.models.description.components import Model, total, uses
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class UseLimit(DescriptionConstraint):
    keywords: ClassVar = {"max_uses": values.optional(values.whole_for_each)}
    sentence = "{0} may describe at most {limit} of the clusters"
    is_ceiling = True

    max_uses: np.ndarray
    clusters: int  # as a limit, it means no limit

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        """A tag that `max_uses` does not name has one use, or any number if `unlimited` is given."""
        clusters = len(problem.cluster_names)
        tags = values.Names(problem.tags, "tag")
        given = tags.spread("max_uses", keywords["max_uses"], clusters if keywords.get("unlimited") else 1)
        return cls(np.minimum(given, clusters), clusters)

    @classmethod
    def rows(cls, model: Model) -> None:
        """sum_c x_cj <= max_uses_j, for each tag j."""

        def rule(m: Model, tag: int) -> Any:
            used = uses(m, tag)
            return total(m, used) <= m.max_uses[tag] if len(used) > m.max_uses[tag] else pyo.Constraint.Skip

        model.use_limit = pyo.Constraint(model.tags, rule=rule)

    def data(self, scope: Scope) -> dict[str, Any]:
        tags = np.flatnonzero(scope.pairs.uses)
        return {"max_uses": dict(zip(tags.tolist(), self.max_uses[tags].tolist(), strict=True))}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        for j in np.flatnonzero(selection.uses > self.max_uses):
            users = preview([problem.cluster_names[c] for c in selection.clusters[selection.tags == j]])
            yield f"{tag_name(problem, j)} describes {users}, but its max_uses is {self.max_uses[j]}"

    def clauses(self, near: Pairs) -> Iterator[Clause]:
        for tag in np.flatnonzero(near.uses > self.max_uses).tolist():
            yield Clause(self, (tag,), limit=int(self.max_uses[tag]))

    def keeping(self, clauses: Sequence[Clause]) -> Self:
        kept = [each.tags[0] for each in clauses]
        max_uses = np.full(len(self.max_uses), self.clusters)
        max_uses[kept] = self.max_uses[kept]
        return replace(self, max_uses=max_uses)
