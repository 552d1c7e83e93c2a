"""From a method to a finished cover: relax, round, refine, bound."""

from dataclasses import dataclass, replace

import numpy as np

from neotag.results import StopReason
from neotag.solvers import sdp, thresholds
from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.methods import FullSdp, Iterative, Method, RelaxingMethod
from neotag.solvers.clustering.plan import Plan, Relaxed
from neotag.solvers.clustering.refinement import Scored, polish, refine
from neotag.solvers.clustering.rounding import non_negative_factor, round_factor

# Rounding and a bound need less of the SDP than six decimals do, and the last digits take the longest.
_QUICK_TOLERANCE, _QUICK_ITERATIONS = 1e-5, 2000
_RELAXING_SHARE = 0.7
PROOF_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Found:
    """A cover, and what was learnt on the way to it."""

    best: Scored
    stages: dict[str, float]
    relaxed: Relaxed | None
    bound: float | None


def is_proven(objective: float, bound: float | None) -> bool:
    return bound is not None and objective - bound <= PROOF_TOLERANCE * abs(objective)


def k_columns(plan: Plan, relaxed: Relaxed) -> np.ndarray:
    """A non-negative factor with k columns, for any relaxation."""
    if relaxed.matrix is None and relaxed.factor.shape[1] == plan.model.k:
        return relaxed.factor
    return non_negative_factor(plan, relaxed.factor)


def _quick_sdp(plan: Plan) -> Plan:
    if plan.sdp_solver is not None and not isinstance(plan.sdp_solver, sdp.Scs):
        return plan
    return replace(
        plan,
        tolerance=plan.tolerance or _QUICK_TOLERANCE,
        max_iterations=plan.max_iterations or (None if plan.tolerance else _QUICK_ITERATIONS),
    )


def _sdp_bound(plan: Plan, tolerance: float = _QUICK_TOLERANCE) -> float:
    if plan.run.should_stop:
        return -np.inf
    limits = replace(
        plan, tolerance=tolerance, max_iterations=_QUICK_ITERATIONS, sdp_solver=None, solver_options={}
    )
    bound = sdp.solve(limits).bound
    return -np.inf if bound is None else bound


def relaxation_bound(plan: Plan) -> float:
    """A lower bound on the SDP of the plan's model, and so on its low-rank form at any rank."""
    weak = eigenvalue_bound(plan, covers=False)
    return max(weak, _sdp_bound(plan)) if plan.model.n <= thresholds.SDP_ITEMS else weak


def _cover_bound(plan: Plan, objective: float, known: float | None) -> float:
    """A lower bound on every cover. `known` is one from the tight SDP, if that has been solved."""
    model = plan.model
    bound = max(eigenvalue_bound(plan), -np.inf if known is None else known)
    if model.n > thresholds.SDP_ITEMS or is_proven(objective, bound):
        return bound
    tight = replace(plan, tight=True, totals=model.totals)
    if known is None:
        bound = max(bound, _sdp_bound(tight))
    if objective - bound < 1e-3 * model.kernel.scale and not is_proven(objective, bound):
        bound = max(bound, _sdp_bound(tight, 1e-11))  # so close that the rest may be only SCS's tolerance
    return bound


def _first_cover(plan: Plan, method: Method) -> tuple[np.ndarray, Relaxed | None]:
    run = plan.run
    if not isinstance(method, RelaxingMethod):
        with run.stage(method.name), run.share(_RELAXING_SHARE):
            return method.cover(plan), None
    with run.stage("relax"), run.share(_RELAXING_SHARE):
        # Ctrl-C leaves SCS without a point, and no time to find clusters another way: do that first.
        fallback = Iterative().cover(plan) if isinstance(method, FullSdp) else None
        relaxed = method.relax(_quick_sdp(plan) if isinstance(method, FullSdp) else plan)
    with run.stage("round"):
        if relaxed.objective is None:
            run.note("The SDP was stopped too early to round, so the iterative algorithm gave the clusters.")
            return Iterative().cover(plan) if fallback is None else fallback, relaxed
        return round_factor(plan, k_columns(plan, relaxed)), relaxed


def find_cover(plan: Plan, method: Method, distinct: bool, refined: bool, bounded: bool) -> Found:
    model, run = plan.model, plan.run
    membership, relaxed = _first_cover(plan, method)
    stages = {} if relaxed is None or relaxed.objective is None else {"relaxed": relaxed.objective}
    stages["rounded"] = plan.cost(membership)
    if relaxed is not None and relaxed.stop_reason == StopReason.ITERATION_LIMIT and relaxed.matrix is None:
        run.note(f"The relaxation was rounded at its limit of {relaxed.iterations:,} steps.")
    with run.stage("refine"):
        best = refine(plan, membership, distinct) if refined else polish(plan, membership, distinct, passes=0)
        if plan.start is not None and plan.start.shape[1] == model.k:
            start = polish(plan, round_factor(plan, plan.start), distinct, passes=None if refined else 0)
            best = start if start.beats(best, 0) else best
    if refined:
        stages["refined"] = best.objective
    bound = relaxed.bound if relaxed is not None and plan.tight else None
    if bounded:
        with run.stage("bound"):
            bound = _cover_bound(plan, best.objective, bound)
    return Found(best, stages, relaxed, bound)
