"""Every member is matched."""

from collections.abc import Iterator

import numpy as np
import pyomo.environ as pyo

from neotag.models.description.base import DescriptionConstraint
from neotag.models.description.components import Model, covering, total
from neotag.models.description.constraints.forget_limit import ForgetLimit
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem


class FullCover(DescriptionConstraint):
    @classmethod
    def rows(cls, model: Model) -> None:
        """sum of x_cj over the tags j of i >= 1, for each member i of each cluster c."""
        model.cover = pyo.Constraint(model.rows, rule=lambda m, demand: total(m, covering(m, demand)) >= 1)

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        return ForgetLimit(np.zeros(len(problem.members), int)).faults(problem, selection)
