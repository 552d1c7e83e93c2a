"""Solving the CVXPY model, with SCS or another solver that CVXPY knows."""

import contextlib
import importlib.util
import io
import pickle
import sys
import threading
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from neotag.control import Run
from neotag.errors import InputError, SolverError, on_command_line
from neotag.models.clustering.memory import CONIC_BYTES_AN_ENTRY, check_memory
from neotag.options import RelaxOptions
from neotag.results import StopReason
from neotag.solvers.clustering.rounding import square_root
from neotag.solvers.clustering.sdp.base import SdpSolver
from neotag.solvers.clustering.task import Relaxed, Task
from neotag.solvers.milp.process import scratch

if TYPE_CHECKING:
    import cvxpy

# The tight model is degenerate: SCS takes up to 100 times the iterations for the same accuracy.
_PUBLISHED_TOLERANCE = 1e-8
_TIGHT_TOLERANCE = 1e-6
# Rounding and a bound need less of the SDP than six decimals do, and the last digits take the longest.
_QUICK_TOLERANCE = 1e-5
_QUICK_ITERATIONS = 2000
# Steps times entries of X that SCS gets through in about a second.
_BRIEF_WORK = 5_000_000


class ConicSolver(SdpSolver):
    """Any SDP solver that CVXPY knows, under CVXPY's name for it."""

    interior_point = True
    time_option: str | None = None

    def __init__(self, name: str | None = None) -> None:
        self.name = name or self.name
        self.install_hint = self.install_hint or "See the installation page of CVXPY."

    def available(self) -> bool:
        import cvxpy

        return self.name.upper() in cvxpy.installed_solvers()

    def limits(self, options: RelaxOptions, tight: bool) -> dict[str, Any]:
        """The solver's own names for the call's limits."""
        if options.tolerance or options.max_iterations:
            raise InputError(f"Give {self.name} its tolerance and iteration limit as solver options.")
        return {}

    def accept(self, n: int, options: RelaxOptions) -> None:
        needed = CONIC_BYTES_AN_ENTRY[options.model == "tight"] * n**2
        if self.interior_point:
            needed += 12 * n**4  # it factors a dense matrix with a row for each entry of X
        check_memory(n, needed)

    def solve(self, task: Task) -> Relaxed:
        return _solve(task, self)

    def run_model(
        self, problem: "cvxpy.Problem", n: int, options: RelaxOptions, run: Run, tight: bool
    ) -> tuple[int, StopReason]:
        """Solve a model on n x n entries. Returns the steps taken, and why they ended."""
        run.report(f"{self.name} on {n} x {n} entries")
        steps = _run(problem, n, self, self.limits(options, tight) | dict(options.solver_options or {}), run)
        if problem.status == "optimal":
            return steps, StopReason.FINISHED
        # Short of their tolerance, SCS has run out of iterations, and an interior-point solver out of digits.
        gave_up = StopReason.STALLED if self.interior_point else StopReason.ITERATION_LIMIT
        return steps, run.cut_short or gave_up


class Scs(ConicSolver):
    name, interior_point, time_option = "scs", False, "time_limit_secs"
    install_hint = "Install it with: pip install scs"

    def available(self) -> bool:
        return importlib.util.find_spec("scs") is not None

    def limits(self, options: RelaxOptions, tight: bool) -> dict[str, Any]:
        tolerance = options.tolerance or (_TIGHT_TOLERANCE if tight else _PUBLISHED_TOLERANCE)
        return {
            "eps_abs": tolerance,
            "eps_rel": tolerance,
            "max_iters": options.max_iterations or 100_000,
        }

    def for_rounding(self, task: Task) -> Task:
        if task.options.tolerance:
            return task
        steps = task.options.max_iterations or _QUICK_ITERATIONS
        return task.with_options(tolerance=_QUICK_TOLERANCE, max_iterations=steps)


class Clarabel(ConicSolver):
    name, time_option = "clarabel", "time_limit"
    takes = "the clustering SDP, up to about 100 items"
    install_hint = "Install it with: pip install clarabel"

    def available(self) -> bool:
        return importlib.util.find_spec("clarabel") is not None


def adapt(name: str) -> ConicSolver | None:
    """The registry's way to any other solver that CVXPY knows."""
    import cvxpy

    return ConicSolver(name.lower()) if name.upper() in cvxpy.settings.SOLVERS else None


def _in_child(request: tuple[Any, ...], solver: ConicSolver, run: Run) -> tuple[dict[str, Any], str]:
    """The answer, which is empty if the child had to be stopped, and what the solver printed."""
    from neotag.solvers.clustering.sdp import conic_worker

    with scratch() as place:
        folder = place.folder
        (folder / "request.pickle").write_bytes(pickle.dumps((conic_worker.ID_COUNTER.count, request)))
        finished = place.run([sys.executable, "-P", conic_worker.__file__], run, solver.name)
        if (answer := folder / "answer.pickle").exists():
            return pickle.loads(answer.read_bytes()), finished.log
    if not finished.stopped:
        raise finished.failure(solver.name)
    return {}, finished.log


def _run(problem: "cvxpy.Problem", n: int, solver: ConicSolver, options: dict[str, Any], run: Run) -> int:
    """Solve in the time that is left, and count the steps. The values land in the model's variables.

    These solvers print to stdout, take over Ctrl-C and hold up other signals, so they run in a child
    process. Only a moment's work is done here, and only when there is no other thread to notice.
    """
    import cvxpy

    from neotag.solvers.clustering.sdp.conic_worker import run_conic

    if run.should_stop:
        return 0
    request = (problem, solver.name, options, solver.time_option, time.time() + run.remaining)
    steps = options.get("max_iters")
    brief = isinstance(solver, Scs) and isinstance(steps, int) and steps * n**2 <= _BRIEF_WORK
    # The command line's other thread only shows progress, on stderr.
    if brief and (threading.active_count() == 1 or on_command_line()):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            answer, log = run_conic(*request), printed.getvalue()
    else:
        answer, log = _in_child(request, solver, run)
    if options.get("verbose"):
        sys.stderr.write(log)
    if "refusal" in answer:
        raise InputError(answer["refusal"])
    run.interrupted |= answer.get("interrupted", False)
    run.timed_out |= answer.get("timed_out", False)
    if (solution := answer.get("solution")) is None or solution.status in cvxpy.settings.ERROR:
        if not (run.should_stop or run.timed_out):
            raise SolverError(f"{solver.name} failed on the SDP; try the method 'lowrank'.")
        return 0
    problem.unpack(solution)
    return int(solution.attr["num_iters"] or 0)


def _solve(task: Task, solver: ConicSolver) -> Relaxed:
    from neotag.models.clustering.sdp import formulate
    from neotag.solvers.clustering.sdp.duals import dual_bound

    model, kernel = task.model, task.model.kernel
    sdp = formulate(model, task.totals, task.tight, kernel.scale)
    steps, reason = solver.run_model(sdp.problem, model.n, task.options, task.run, task.tight)
    matrix = sdp.cooccurrence.value
    if not isinstance(matrix, np.ndarray) or not np.isfinite(matrix).all():
        return Relaxed(np.zeros((model.n, model.k)), None, 0, reason)
    counts = matrix @ kernel.root_weights / kernel.root_weights
    return Relaxed(
        square_root(matrix),
        float(kernel.diagonal @ counts - np.vdot(kernel.dense(), matrix)),
        steps,
        reason,
        matrix=matrix,
        bound=None if sdp.constraints["row_sums"].dual_value is None else dual_bound(sdp, task),
    )


def scs_bound(task: Task, tolerance: float = _QUICK_TOLERANCE) -> float:
    if task.run.should_stop:
        return -np.inf
    limits = {"tolerance": tolerance, "max_iterations": _QUICK_ITERATIONS}
    bound = Scs().solve(task.with_options(**limits, solver_options=None)).bound
    return -np.inf if bound is None else bound
