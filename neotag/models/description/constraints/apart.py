"""Pairs of tags that no descriptor has both of."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.models.description import values
from neotag.models.description.base import cluster_name, tag_name
from neotag.models.description.components import Model
from neotag.models.description.constraints.links import LinkConstraint
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


class Apart(LinkConstraint):
    keywords: ClassVar = {"apart": values.tag_pairs}
    sentence = "{0} and {1} are Apart"
    is_ceiling = True

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        return cls(np.unique(np.sort(cls.find(problem, "apart", keywords["apart"]), axis=1), axis=0))

    @classmethod
    def rows(cls, model: Model) -> None:
        """x_ca + x_cb <= 1, for each Apart pair (a, b) and cluster c."""

        def rule(m: Model, c: int, a: int, b: int) -> Any:
            m.checkpoint()
            if (c, a) in m.chosen and (c, b) in m.chosen:
                return m.chosen[c, a] + m.chosen[c, b] <= 1
            return pyo.Constraint.Skip

        model.apart_pairs = pyo.Set(dimen=2)
        model.apart = pyo.Constraint(model.clusters, model.apart_pairs, rule=rule)

    def data(self, scope: Scope) -> dict[str, Any]:
        return {"apart_pairs": list(map(tuple, self.links.tolist()))}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        at, other = selection.partners(self.links)
        triples = np.column_stack((selection.clusters[at], selection.tags[at], other))
        for c, a, b in triples[selection.has(triples[:, 0], other)]:
            both = f"{tag_name(problem, a)} and {tag_name(problem, b)}"
            yield f"{cluster_name(problem, c)} has both {both}, which are Apart"
