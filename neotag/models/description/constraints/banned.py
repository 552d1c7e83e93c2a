"""Tags that a descriptor may not have: by name, or because their lift is too low."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.models.description import statistics, values
from neotag.models.description.base import Clause, DescriptionConstraint, cluster_name, named_pairs, tag_name
from neotag.models.description.components import Model
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Banned(DescriptionConstraint):
    keywords: ClassVar = {"banned": values.marked_tags, "min_lift": values.optional(values.real)}
    sentence = "cluster {cluster} may not have {0} (banned, or below the least lift)"
    is_ceiling = True

    pairs: Pairs
    everywhere: Any = ()  # the tags that are banned in all clusters
    lifted: Pairs | None = None  # under a least lift, the only pairs that reach it

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        everywhere, pairs = values.find_marked(problem, "banned", keywords["banned"])
        if not keywords["min_lift"]:
            return cls(pairs, everywhere)
        held, holders = statistics.held_pairs(problem)
        return cls(pairs, everywhere, held[statistics.lift(problem, held, holders) >= keywords["min_lift"]])

    def forbids(self, pairs: Pairs) -> np.ndarray:
        """For each pair, whether it is banned."""
        named = pairs.among(self.pairs) | np.isin(pairs.tags, self.everywhere)
        return named if self.lifted is None else named | ~pairs.among(self.lifted)

    @classmethod
    def rows(cls, model: Model) -> None:
        """x_cj <= 0 where banned: an inequality, as some readers of LP files reset a binary's bounds."""
        model.banned_pairs = pyo.Set(dimen=2)
        model.banned = pyo.Constraint(model.banned_pairs, rule=lambda m, c, j: m.chosen[c, j] <= 0)

    def data(self, scope: Scope) -> dict[str, Any]:
        return {"banned_pairs": list(scope.pairs[self.forbids(scope.pairs)])}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        for c, j in selection[self.forbids(selection)]:
            cluster = cluster_name(problem, c)
            tag = tag_name(problem, j)
            yield f"{cluster} has {tag}, which is banned there or below min_lift"

    def clauses(self, near: Pairs) -> Iterator[Clause]:
        return (Clause(self, (tag,), cluster) for cluster, tag in near[self.forbids(near)])

    def keeping(self, clauses: Sequence[Clause]) -> Self:
        return type(self)(named_pairs(self.pairs, clauses))
