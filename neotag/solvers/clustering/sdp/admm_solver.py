"""`admm` as a solver of a task's SDP."""

import numpy as np

from neotag.errors import InputError, TooLargeError, named
from neotag.models.clustering.memory import ADMM_BYTES_AN_ENTRY, check_memory
from neotag.options import RelaxOptions
from neotag.results import StopReason
from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.sdp import admm
from neotag.solvers.clustering.sdp.base import SdpSolver
from neotag.solvers.clustering.sdp.constraints import constrained
from neotag.solvers.clustering.sdp.program import Program
from neotag.solvers.clustering.task import Relaxed, Task

# The default is accurate enough to be called optimal. Rounding needs less.
_TOLERANCE = 1e-5
_ROUNDING_TOLERANCE = 1e-4
_MAX_STEPS = 20_000
# At this size the matrices take 10 GB.
_MAX_ITEMS = 10_000


def program_of(task: Task) -> Program:
    return constrained(Program.of(task.model, task.totals, task.tight), task.model.constraints, task.run)


class AdmmSolver(SdpSolver):
    name, takes = "admm", "the clustering SDP, up to several thousand items"

    def accept(self, n: int, options: RelaxOptions) -> None:
        if options.solver_options:
            raise InputError(
                f"admm has no solver options; it takes {named('tolerance')} and {named('max_iterations')}."
            )
        check_memory(n, ADMM_BYTES_AN_ENTRY * n**2)
        if n > _MAX_ITEMS:
            raise TooLargeError(
                f"The SDP takes at most {_MAX_ITEMS:,} items; use the method 'lowrank' instead."
            )

    def solve(self, task: Task) -> Relaxed:
        options, run = task.options, task.run
        nothing = np.zeros((task.model.n, task.model.k))
        if reason := run.cut_short:
            return Relaxed(nothing, None, 0, reason, bound=eigenvalue_bound(task, covers=False))
        tolerance, max_steps = options.tolerance or _TOLERANCE, options.max_iterations or _MAX_STEPS
        found = admm.solve(program_of(task), tolerance, max_steps, run)
        bound = found.bound
        if np.isinf(bound):
            run.note("No point of this SDP meets its totals and the constraints.")
            return Relaxed(nothing, None, found.steps, StopReason.FINISHED)
        reason = StopReason.FINISHED if found.converged else run.stop_reason(StopReason.ITERATION_LIMIT)
        if not found.converged:
            bound = max(bound, eigenvalue_bound(task, covers=False))
        if reason == StopReason.TIME_LIMIT and found.steps < admm.STEPS_A_CHECK:
            # So early a point is of no use, and checking it would take longer than finding it did.
            return Relaxed(nothing, None, found.steps, reason, bound=bound)
        root = np.ascontiguousarray(found.factor.T)
        return Relaxed(root, found.objective, found.steps, reason, found.history, found.matrix, bound)

    def for_rounding(self, task: Task) -> Task:
        if task.options.tolerance:
            return task
        steps = task.options.max_iterations or task.run.policy.admm_steps(task.model.n)
        return task.with_options(tolerance=_ROUNDING_TOLERANCE, max_iterations=steps)


def bound_below(task: Task, objective: float, proof: float) -> float:
    """A lower bound on the task's SDP, for telling how good `objective` is. At `proof` it can stop."""
    if task.run.should_stop:
        return -np.inf
    steps = task.run.policy.admm_steps(task.model.n)
    return admm.bound_below(program_of(task), objective, proof, steps, task.run)
