"""From a method's draft to a finished cover: refine it, and keep the best of what is at hand."""

from dataclasses import replace

from scipy import sparse

from neotag.notes import Detail
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.solvers.clustering.refinement import polish, refine
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.task import Draft, Task

PROOF_TOLERANCE = 1e-7


def is_proven(objective: float, bound: float | None) -> bool:
    return bound is not None and objective - bound <= PROOF_TOLERANCE * abs(objective)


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
                    Detail("The method lowrank gave a better cover than the SDP did, and that one is kept.")
                )
            best = incumbent if incumbent.beats(best, 0) else best
    if refined:
        stages["refined"] = best.objective
    return replace(
        draft, membership=best.membership, objective=best.objective, stages=stages, duplicates=best.excess > 0
    )


def finish(task: Task, draft: Draft, distinct: bool, refined: bool) -> Draft:
    model, run = task.model, task.run
    separable = draft.duplicates and model.n * model.k <= MAX_ASSIGNMENT_CELLS and not run.should_stop
    if not sparse.issparse(draft.membership) or model.constraints is not None or separable:
        draft = _refined(task, draft, distinct, refined)
    return draft
