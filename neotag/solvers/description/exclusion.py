"""Keeping a MILP solver from the answers that are known already."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo

from neotag.models.description.blocks import total
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import MilpSolver, Outcome


class _Excluding(MilpSolver):
    def __init__(self, solver: MilpSolver, excluded: Sequence[np.ndarray]) -> None:
        self.name, self._solver, self._excluded = solver.name, solver, excluded

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        if instance.component("excluded") is None:
            instance.excluded = pyo.ConstraintList()
            for selection in self._excluded:
                pairs = [tuple(pair) for pair in np.argwhere(selection).tolist()]
                variables = (instance.chosen[pair] for pair in pairs if pair in instance.chosen)
                instance.excluded.add(total(instance, variables) <= len(pairs) - 1)
        return self._solver.solve(instance, settings)


def excluding(solver: MilpSolver, excluded: Sequence[np.ndarray]) -> MilpSolver:
    """The solver, adding for each excluded selection S the row: sum of x over S <= |S| - 1."""
    return _Excluding(solver, excluded) if excluded else solver
