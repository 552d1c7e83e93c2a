"""The iterative NEO-K-Means algorithm alone, as a baseline."""

import numpy as np

from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.rounding import clear_members
from neotag.solvers.clustering.starts import first_guess
from neotag.solvers.clustering.task import Task


class Iterative(ClusteringMethod):
    name, takes = "iterative", "any clustering problem; no relaxation"
    settings, refined = frozenset({"restarts", "warm_start"}), False

    def cover(self, task: Task) -> np.ndarray:
        best, lowest = np.empty(0), np.inf
        for attempt in task.attempts(task.options.restarts or 1):
            if attempt == 0 and task.start is not None:
                start = clear_members(task.model.soft_membership(task.start[:, : task.model.k]))
            else:
                start = first_guess(task, attempt)
            membership, objective = iterate(task.model, task.product, start, task.run)
            if objective < lowest:
                best, lowest = membership, objective
        return best


method = Iterative()
