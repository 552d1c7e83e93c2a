"""The most tags that any two descriptors have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyomo.environ as pyo

from neotag.labels import counted
from neotag.models.description import values
from neotag.models.description.base import DescriptionConstraint, cluster_name
from neotag.models.description.components import Model, total, uses
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True)
class SharedLimit(DescriptionConstraint):
    keywords: ClassVar = {"max_shared": values.whole}
    sentence = "two descriptors may share at most {limit} of the tags"
    is_ceiling = True

    max_shared: int

    @classmethod
    def rows(cls, model: Model) -> None:
        """shared_cdj >= x_cj + x_dj - 1 and sum_j shared_cdj <= max_shared, for each two clusters c < d.

        With max_shared = 0, sum_c x_cj <= 1 says the same in far fewer inequalities.
        """

        def unshared(m: Model, j: int) -> Any:
            needed = m.max_shared == 0 and m.max_uses[j] > 1 and len(uses(m, j)) > 1
            return total(m, uses(m, j)) <= 1 if needed else pyo.Constraint.Skip

        def cluster_pairs(m: Model) -> list[tuple[int, int]]:
            return [] if m.max_shared == 0 else [(c, d) for c in m.clusters for d in m.clusters if c < d]

        def common(m: Model, c: int, d: int) -> list[int]:
            m.checkpoint()
            # Where a tag has one use, the use limit already keeps it from being shared.
            return [j for j in m.candidates[c] if j in m.candidates[d] and m.max_uses[j] > 1]

        def both(m: Model, c: int, d: int, j: int) -> Any:
            m.checkpoint()
            return m.chosen[c, j] + m.chosen[d, j] - m.shared[c, d, j] <= 1

        def limit(m: Model, c: int, d: int) -> Any:
            return total(m, (m.shared[c, d, j] for j in common(m, c, d))) <= m.max_shared

        model.max_shared = pyo.Param()
        model.unshared = pyo.Constraint(model.tags, rule=unshared)
        model.cluster_pairs = pyo.Set(dimen=2, initialize=cluster_pairs)
        model.shareable = pyo.Set(
            dimen=3, initialize=lambda m: [(c, d, j) for c, d in m.cluster_pairs for j in common(m, c, d)]
        )
        model.shared = pyo.Var(model.shareable, bounds=(0, 1))
        model.sharing = pyo.Constraint(model.shareable, rule=both)
        model.shared_limit = pyo.Constraint(model.cluster_pairs, rule=limit)

    def size(self, scope: Scope) -> int:
        return int(scope.pairs.uses @ (scope.pairs.uses - 1)) if self.max_shared else 0

    def fill(self, instance: Model) -> None:
        for (c, d, j), variable in getattr(instance, "shared", {}).items():
            variable.set_value(instance.chosen[c, j].value * instance.chosen[d, j].value)

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        shared = selection.shared()
        for c, d, common in np.column_stack((*shared.coords, shared.data))[shared.data > self.max_shared]:
            both = f"{cluster_name(problem, c)} and {cluster_name(problem, d)}"
            yield f"{both} share {counted(common, 'tag')}, but max_shared is {self.max_shared}"
