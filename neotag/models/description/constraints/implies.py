"""Pairs (a, b) of tags: a descriptor with a has b. Together is two such pairs."""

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


class Implies(LinkConstraint):
    keywords: ClassVar = {"implies": values.tag_pairs, "together": values.tag_pairs}
    sentence = "a descriptor with {0} must have {1}"

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        together, implies = (cls.find(problem, what, keywords[what]) for what in ("together", "implies"))
        return cls(np.unique(np.vstack([together, together[:, ::-1], implies]), axis=0))

    @classmethod
    def rows(cls, model: Model) -> None:
        """x_ca <= x_cb, for each pair in which a implies b and each cluster c."""

        def rule(m: Model, c: int, a: int, b: int) -> Any:
            m.checkpoint()
            if (c, a) not in m.chosen:
                return pyo.Constraint.Skip
            return m.chosen[c, a] <= (m.chosen[c, b] if (c, b) in m.chosen else 0)  # noqa: SIM401

        model.implied_pairs = pyo.Set(dimen=2)
        model.implies = pyo.Constraint(model.clusters, model.implied_pairs, rule=rule)

    def data(self, scope: Scope) -> dict[str, Any]:
        return {"implied_pairs": list(map(tuple, self.links.tolist()))}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        at, other = selection.partners(self.links)
        triples = np.column_stack((selection.clusters[at], selection.tags[at], other))
        for c, a, b in triples[~selection.has(triples[:, 0], other)]:
            yield f"{cluster_name(problem, c)} has {tag_name(problem, a)} without {tag_name(problem, b)}"
