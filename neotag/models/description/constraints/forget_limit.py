"""The most members that each cluster may leave unmatched."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.labels import counted, preview
from neotag.models.description import statistics, values
from neotag.models.description.base import DescriptionConstraint, cluster_name
from neotag.models.description.components import Model, forgotten_among
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope, unmatched
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class ForgetLimit(DescriptionConstraint):
    keywords: ClassVar = dict.fromkeys(("forget", "min_coverage"), values.optional(values.amounts))
    sentence = "cluster {cluster} may forget at most {limit} of its members"

    max_forgotten: np.ndarray

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        clusters = values.Names(problem.cluster_names, "cluster")
        sizes = statistics.cluster_sizes(problem)
        forget = "100%" if keywords["forget"] is None else keywords["forget"]
        most = values.member_counts(clusters.spread("forget", forget), sizes, math.floor)
        coverage = clusters.spread("min_coverage", keywords["min_coverage"], 0)
        least = values.member_counts(coverage, sizes, math.ceil)
        for c in np.flatnonzero(least > sizes):
            raise InputError(
                f"min_coverage asks for {least[c]} members of {cluster_name(problem, c)}, "
                f"which has {sizes[c]}."
            )
        return cls(np.minimum(most, sizes - least))

    @classmethod
    def rows(cls, model: Model) -> None:
        """sum_i z_ci <= max_forgotten_c, for each cluster c."""
        model.max_forgotten = pyo.Param(model.clusters)
        model.forget_limit = pyo.Constraint(
            model.clusters, rule=lambda m, c: forgotten_among(m, m.rows_of[c]) <= m.max_forgotten[c]
        )

    def data(self, scope: Scope) -> dict[str, Any]:
        return {"max_forgotten": dict(enumerate(self.max_forgotten.tolist()))}

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        for c, forgotten in enumerate(unmatched(problem, selection)):
            if len(forgotten) > self.max_forgotten[c]:
                examples = preview([problem.items[at] for at in forgotten], 3)
                yield (
                    f"{cluster_name(problem, c)} leaves {counted(len(forgotten), 'member')} uncovered "
                    f"({examples}), and may leave {self.max_forgotten[c]}"
                )
