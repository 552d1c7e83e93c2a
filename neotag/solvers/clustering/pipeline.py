"""From a method's draft to a finished cover: refine it, and bound it."""

from dataclasses import replace

import numpy as np

from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.refinement import polish, refine
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.task import Draft, Task
from neotag.solvers.sdp.conic import quick_bound

PROOF_TOLERANCE = 1e-7


def is_proven(objective: float, bound: float | None) -> bool:
    return bound is not None and objective - bound <= PROOF_TOLERANCE * abs(objective)


def relaxation_bound(task: Task) -> float:
    """A lower bound on the SDP of the task's model, and so on its low-rank form at any rank."""
    weak = eigenvalue_bound(task, covers=False)
    return max(weak, quick_bound(task)) if task.model.n <= task.run.policy.sdp_items else weak


def _cover_bound(task: Task, objective: float, known: float | None) -> float:
    """A lower bound on every cover. `known` is one from the tight SDP, if that has been solved."""
    model = task.model
    bound = max(eigenvalue_bound(task), -np.inf if known is None else known)
    if model.n > task.run.policy.sdp_items or is_proven(objective, bound):
        return bound
    tight = replace(task, tight=True, totals=model.totals)
    if known is None:
        bound = max(bound, quick_bound(tight))
    if objective - bound < 1e-3 * model.kernel.scale and not is_proven(objective, bound):
        bound = max(bound, quick_bound(tight, 1e-11))  # so close that the rest may be only SCS's tolerance
    return bound


def finish(task: Task, draft: Draft, distinct: bool, refined: bool, bounded: bool) -> Draft:
    run, relaxed, membership = task.run, draft.relaxed, draft.membership
    stages = {} if relaxed is None or relaxed.objective is None else {"relaxed": relaxed.objective}
    stages["rounded"] = task.cost(membership)
    with run.stage("refine"):
        best = refine(task, membership, distinct) if refined else polish(task, membership, distinct, passes=0)
        if task.start is not None and task.start.shape[1] == task.model.k:
            start = polish(task, round_factor(task, task.start), distinct, passes=None if refined else 0)
            best = start if start.beats(best, 0) else best
    if refined:
        stages["refined"] = best.objective
    bound = draft.bound
    if bounded:
        with run.stage("bound"):
            bound = _cover_bound(task, best.objective, bound)
    return Draft(best.membership, relaxed, bound, best.objective, stages, best.excess > 0)
