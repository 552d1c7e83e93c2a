"""Cutting a cluster down lowers its cost only if the kernel is positive semidefinite. So prove that."""

import math

from neotag.models.clustering.memory import fits
from neotag.solvers.clustering.sdp.spectrum import eigenvalue_floor
from neotag.solvers.clustering.task import Task

# The entries of an RBF kernel are right to this much; see `squared_distances`.
_RBF_ERROR = 1e-11
# The proof is a Cholesky factorisation, which takes about ten seconds at this size, and three copies.
_MOST_ITEMS = 10_000
_BYTES_AN_ENTRY = 24
# The first margin that is tried, and the largest that is of any use, as shares of the objective.
_FIRST_MARGIN = 1e-6
_USELESS_MARGIN = 1e-2


def kernel_margin(task: Task, objective: float) -> float:
    """What the sum of the blocks' bounds must be lowered by; infinite if it is no bound at all.

    Adding t to the kernel's diagonal adds t to a cluster's cost for each member but one. So if that makes
    the kernel positive semidefinite, the sum is too high by at most t for each assignment.
    """
    model, kernel = task.model, task.model.kernel
    if kernel.factored:
        return 0.0
    if task.problem.preparation.get("kernel") == "rbf":
        return _RBF_ERROR * float(kernel.weights.sum()) * model.assignments
    if model.n > _MOST_ITEMS or not fits(_BYTES_AN_ENTRY * model.n**2):
        return math.inf
    slack = _FIRST_MARGIN * abs(objective) / model.assignments
    lowest = task.run.watch(lambda _: eigenvalue_floor(kernel.dense(), 0.0, slack))
    if lowest is None:
        return math.inf
    margin = (max(-lowest, 0.0) + kernel.noise) * model.assignments
    return margin if margin < _USELESS_MARGIN * objective else math.inf
