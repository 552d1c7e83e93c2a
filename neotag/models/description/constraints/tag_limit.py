"""The most tags in one descriptor."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyomo.environ as pyo

from neotag.labels import preview
from neotag.models.description import values
from neotag.models.description.base import DescriptionConstraint, cluster_name
from neotag.models.description.components import Model, descriptor, total
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem


@dataclass(frozen=True)
class TagLimit(DescriptionConstraint):
    keywords: ClassVar = {"max_tags": values.whole}
    sentence = "a descriptor may have at most {limit} of the tags"
    is_ceiling = True

    max_tags: int

    @classmethod
    def rows(cls, model: Model) -> None:
        """sum_j x_cj <= max_tags, for each cluster c."""
        model.max_tags = pyo.Param()
        model.tag_limit = pyo.Constraint(
            model.clusters, rule=lambda m, c: total(m, descriptor(m, c)) <= m.max_tags
        )

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        for c in np.flatnonzero(selection.lengths > self.max_tags).tolist():
            tags = preview([problem.tags[j] for j in selection.tags_of(c)])
            yield f"{cluster_name(problem, c)} has {tags}, but max_tags is {self.max_tags}"
