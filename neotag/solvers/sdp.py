"""Solving the CVXPY model, and turning its duals into a certified bound."""

import contextlib
import importlib.util
import io
import math
import sys
import warnings
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from neotag.errors import InputError, SolverError
from neotag.results import StopReason
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering.plan import Plan, Relaxed, reason_to_stop

if TYPE_CHECKING:
    from neotag.models.clustering.sdp import Sdp

# The tight model is degenerate: SCS takes up to 100 times the iterations for the same accuracy.
_PUBLISHED_TOLERANCE, _TIGHT_TOLERANCE = 1e-8, 1e-6
_SCS_INTERRUPTED = -5


class SdpSolver(Solver):
    """Any SDP solver that CVXPY knows, under CVXPY's name for it."""

    kind: ClassVar[ModelKind] = ModelKind.SDP
    takes = "the clustering SDP"
    interior_point = True
    time_option: str | None = None

    def __init__(self, name: str | None = None) -> None:
        self.name = name or self.name
        self.install_hint = self.install_hint or "See the installation page of CVXPY."

    def available(self) -> bool:
        import cvxpy

        return self.name.upper() in cvxpy.installed_solvers()

    def options(self, plan: Plan) -> dict[str, Any]:
        """The solver's own names for the plan's limits."""
        if plan.tolerance or plan.max_iterations:
            raise InputError(f"Give {self.name} its tolerance and iteration limit as solver options.")
        return {}


class Scs(SdpSolver):
    name, interior_point, time_option = "scs", False, "time_limit_secs"
    install_hint = "Install it with: pip install scs"

    def available(self) -> bool:
        return importlib.util.find_spec("scs") is not None

    def options(self, plan: Plan) -> dict[str, Any]:
        tolerance = plan.tolerance or (_TIGHT_TOLERANCE if plan.tight else _PUBLISHED_TOLERANCE)
        return {"eps_abs": tolerance, "eps_rel": tolerance, "max_iters": plan.max_iterations or 100_000}


class Clarabel(SdpSolver):
    name, time_option = "clarabel", "time_limit"
    takes = "the clustering SDP, up to about 100 items"
    install_hint = "Install it with: pip install clarabel"

    def available(self) -> bool:
        return importlib.util.find_spec("clarabel") is not None


def adapt(name: str) -> SdpSolver | None:
    """The registry's way to any other solver that CVXPY knows."""
    import cvxpy

    return SdpSolver(name.lower()) if name.upper() in cvxpy.settings.SOLVERS else None


def _run(sdp: "Sdp", solver: SdpSolver, plan: Plan) -> None:
    """Compile, then solve in the time that is left. The values land in the model's variables."""
    import cvxpy

    options = solver.options(plan)
    try:
        data, chain, inverse = sdp.problem.get_problem_data(solver.name.upper(), solver_opts={})
    except cvxpy.SolverError as error:
        raise InputError(f"{solver.name} cannot take this SDP: {error}") from error
    if plan.run.should_stop:
        return
    if math.isfinite(plan.run.remaining):
        if solver.time_option:
            options[solver.time_option] = max(plan.run.remaining, 1e-3)
        else:
            plan.run.warn(f"The time limit does not reach {solver.name}; set its own option for that.")
    options |= plan.solver_options
    verbose = bool(options.pop("verbose", False))
    # stdout is for results, and the status is reported by us.
    with contextlib.redirect_stdout(sys.stderr if verbose else io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            raw = chain.solve_via_data(sdp.problem, data, verbose=verbose, solver_opts=options)
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{solver.name} rejected its options: {error}") from error
        # SCS catches Ctrl-C itself.
        plan.run.interrupted |= isinstance(solver, Scs) and raw["info"]["status_val"] == _SCS_INTERRUPTED
        try:
            sdp.problem.unpack_results(raw, chain, inverse)
        except cvxpy.SolverError as error:
            if not plan.run.should_stop:
                raise SolverError(f"{solver.name} failed on the SDP; try the method 'lowrank'.") from error


def dual_bound(sdp: "Sdp", plan: Plan) -> float:
    """A lower bound on the SDP that holds for any duals, however early the solver stopped.

    The constraints that tie X's entries together move into the objective, with their multipliers clipped
    to the right sign. What is left splits into the minimum over ``X PSD, trace X = k``, which is k times
    an eigenvalue, and a minimum over f that sorting solves exactly.
    """
    from neotag.models.clustering.sdp import pairs, unit_roots

    model, kernel = plan.model, plan.model.kernel
    roots, n = unit_roots(model), model.n

    def dual(name: str) -> np.ndarray:
        return np.nan_to_num(np.ravel(sdp.constraints[name].dual_value), posinf=0, neginf=0)

    matrix = np.outer(dual("row_sums"), roots) - kernel.dense() / kernel.scale
    if "non_negative" in sdp.constraints:
        matrix[np.triu_indices(n, 1)] -= np.maximum(dual("non_negative"), 0)
    if "dominance" in sdp.constraints:
        (rows, columns), prices = pairs(n), np.maximum(dual("dominance"), 0)
        ratio = np.sqrt(roots[rows] / roots[columns])
        matrix[rows, columns] += prices * ratio
        matrix[np.diag_indices(n)] -= np.bincount(rows, prices / ratio, n)
    values = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    prices = kernel.diagonal / kernel.scale - dual("row_sums") * roots
    bound = model.k * values[0] + plan.totals.cheapest(prices, model.k if plan.tight else np.inf)
    rounding = 8 * n * np.finfo(float).eps * model.k * (np.abs(values).max() + np.abs(prices).sum())
    return float((bound - rounding) * kernel.scale)


def solve(plan: Plan) -> Relaxed:
    """Solve the SDP. The factor returned is any square root of X, of either sign."""
    from neotag.models.clustering.sdp import check_fits, formulate

    model, kernel, solver = plan.model, plan.model.kernel, plan.sdp_solver or Scs()
    check_fits(model.n, plan.tight, solver.interior_point)
    sdp = formulate(model, plan.totals, plan.tight, kernel.scale)
    plan.run.report(f"{solver.name} on {model.n} x {model.n} entries")
    _run(sdp, solver, plan)
    converged, matrix = sdp.problem.status == "optimal", sdp.cooccurrence.value
    # Short of their tolerance, SCS has run out of iterations, and an interior-point solver out of digits.
    gave_up = StopReason.STALLED if solver.interior_point else StopReason.ITERATION_LIMIT
    reason = StopReason.FINISHED if converged else reason_to_stop(plan.run) or gave_up
    if not isinstance(matrix, np.ndarray) or not np.isfinite(matrix).all():
        return Relaxed(np.zeros((model.n, model.k)), None, 0, reason)
    # Even an optimal X is slightly indefinite.
    values, vectors = np.linalg.eigh(matrix)
    kept = values >= min(1e-6, values[-1])
    counts = matrix @ kernel.root_weights / kernel.root_weights
    return Relaxed(
        vectors[:, kept] * np.sqrt(np.maximum(values[kept], 0)),
        float(kernel.diagonal @ counts - np.vdot(kernel.dense(), matrix)),
        int(sdp.problem.solver_stats.num_iters or 0),
        reason,
        matrix=matrix,
        bound=None if sdp.constraints["row_sums"].dual_value is None else dual_bound(sdp, plan),
    )
