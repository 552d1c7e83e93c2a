"""From a method's draft to a finished cover: refine it, and bound it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.models.clustering.memory import ADMM_BYTES_AN_ENTRY, fits
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.refinement import polish, refine
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.sdp.admm_solver import bound_below
from neotag.solvers.clustering.sdp.conic import scs_bound
from neotag.solvers.clustering.task import Draft, Task

PROOF_TOLERANCE = 1e-7


def is_proven(objective: float, bound: float | None) -> bool:
    return bound is not None and objective - bound <= PROOF_TOLERANCE * abs(objective)


def _sdp_bound(task: Task, objective: float) -> float:
    """A lower bound on the task's SDP, by the solver for its size; none if it is too large."""
    n, policy = task.model.n, task.run.policy
    if n <= policy.scs_items:
        return scs_bound(task)
    if n > policy.sdp_on_request_items or not fits(ADMM_BYTES_AN_ENTRY * n**2):
        task.run.note(f"{n:,} items are too many for the SDP, so the bound is a weak one, from eigenvalues.")
        return -np.inf
    return bound_below(task, objective, objective - PROOF_TOLERANCE / 2 * abs(objective))


def relaxation_bound(task: Task, objective: float) -> float:
    """A lower bound on the SDP of the task's model, and so on its low-rank form at any rank."""
    return max(eigenvalue_bound(task, covers=False), _sdp_bound(task, objective))


def _cover_bound(task: Task, objective: float, known: float | None) -> float:
    """A lower bound on every cover. `known` is one from the tight SDP, if that has been solved."""
    model = task.model
    bound = max(eigenvalue_bound(task), -np.inf if known is None else known)
    tight = replace(task, tight=True, totals=model.totals)
    if known is None and not is_proven(objective, bound):
        bound = max(bound, _sdp_bound(tight, objective))
    if is_proven(objective, bound) or objective - bound >= 1e-3 * model.kernel.scale:
        return bound
    # So close that the rest may be only the solver's tolerance.
    if model.n <= task.run.policy.scs_items:
        return max(bound, scs_bound(tight, 1e-11))
    if known is not None and objective - bound < 1e-3 * abs(objective):
        return max(bound, _sdp_bound(tight, objective))
    return bound


def _refined(task: Task, draft: Draft, distinct: bool, refined: bool) -> Draft:
    relaxed, membership = draft.relaxed, draft.membership
    membership = membership.astype(bool).toarray() if sparse.issparse(membership) else membership
    stages = {} if relaxed is None or relaxed.objective is None else {"relaxed": relaxed.objective}
    stages["rounded"] = task.cost(membership)
    with task.run.stage("refine"):
        best = refine(task, membership, distinct) if refined else polish(task, membership, distinct, passes=0)
        if task.start is not None and task.start.shape[1] == task.model.k:
            start = polish(task, round_factor(task, task.start), distinct, passes=None if refined else 0)
            best = start if start.beats(best, 0) else best
        if draft.incumbent is not None:
            incumbent = polish(task, draft.incumbent, distinct, passes=0)
            if incumbent.beats(best, PROOF_TOLERANCE * abs(best.objective)):
                task.run.note(
                    "The method lowrank gave a better cover than the SDP did, and that one is kept."
                )
            best = incumbent if incumbent.beats(best, 0) else best
    if refined:
        stages["refined"] = best.objective
    return replace(
        draft, membership=best.membership, objective=best.objective, stages=stages, duplicates=best.excess > 0
    )


def finish(task: Task, draft: Draft, distinct: bool, refined: bool, bounded: bool) -> Draft:
    model, run = task.model, task.run
    separable = draft.duplicates and model.n * model.k <= MAX_ASSIGNMENT_CELLS and not run.should_stop
    if not sparse.issparse(draft.membership) or model.constraints is not None or separable:
        draft = _refined(task, draft, distinct, refined)
    if bounded and draft.stop_reason is None:
        with run.stage("bound"):
            draft = replace(draft, bound=_cover_bound(task, draft.objective, draft.bound))
    return draft
