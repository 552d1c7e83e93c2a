"""Each cluster takes one of some whole descriptors. In a model, this stands in for the demands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from neotag.models.description.base import Part
from neotag.models.description.components import Model, total
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope


@dataclass(frozen=True, eq=False)
class DescriptorChoice(Part):
    """For each descriptor its cluster, its tags in rising order, and how many members it forgets."""

    cluster: Sequence[int]
    tags: Sequence[Sequence[int]]
    forgotten: Sequence[int]

    @classmethod
    def rows(cls, model: Model) -> None:
        """y_d = 1 when descriptor d is taken; sum_d y_d = 1, over those of each cluster c.

        x_cj = sum_d y_d, over those of c that have tag j; total_forgotten = sum_d forgotten_d y_d.
        """

        def one_each(m: Model, c: int) -> Any:
            return total(m, (m.taken[d] for d in m.descriptors_of[c])) == 1

        def has_tag(m: Model, c: int, j: int) -> Any:
            m.checkpoint()
            return m.chosen[c, j] == total(m, (m.taken[d] for d in m.descriptors_with[c, j]))

        model.descriptors = pyo.Set(dimen=1)
        model.descriptors_of = pyo.Set(model.clusters, dimen=1)
        model.descriptors_with = pyo.Set(model.pairs, dimen=1)
        model.forgets = pyo.Param(model.descriptors)
        model.taken = pyo.Var(model.descriptors, within=pyo.Binary)
        model.one_each = pyo.Constraint(model.clusters, rule=one_each)
        model.has_tag = pyo.Constraint(model.pairs, rule=has_tag)
        model.total_forgotten = pyo.Expression(
            rule=lambda m: total(m, (m.forgets[d] * m.taken[d] for d in m.descriptors))
        )

    def scope(self, required: Pairs) -> Scope:
        """A variable for each tag that is required or in a descriptor, and no demands."""
        clusters = np.repeat(self.cluster, list(map(len, self.tags)))
        return Scope.of_pairs(required.plus(clusters, [tag for tags in self.tags for tag in tags]))

    def data(self, scope: Scope) -> dict[str, Any]:
        of_cluster: dict[int, list[int]] = {c: [] for c in range(scope.pairs.shape[0])}
        with_tag: dict[tuple[int, int], list[int]] = {pair: [] for pair in scope.pairs}
        for descriptor, (cluster, tags) in enumerate(zip(self.cluster, self.tags, strict=True)):
            of_cluster[cluster].append(descriptor)
            for tag in tags:
                with_tag[cluster, tag].append(descriptor)
        return {
            "descriptors": list(range(len(self.cluster))),
            "descriptors_of": of_cluster,
            "descriptors_with": with_tag,
            "forgets": dict(enumerate(self.forgotten)),
        }

    def fill(self, instance: Model) -> None:
        chosen = {
            c: [j for j in instance.candidates[c] if instance.chosen[c, j].value] for c in instance.clusters
        }
        for descriptor, variable in instance.taken.items():
            variable.set_value(int(list(self.tags[descriptor]) == chosen[self.cluster[descriptor]]))
