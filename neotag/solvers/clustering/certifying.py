"""Which bound a result gets: from eigenvalues, from the full SDP, or from blocks."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.errors import named
from neotag.models.clustering.memory import ADMM_BYTES_AN_ENTRY, fits
from neotag.notes import Detail
from neotag.solvers.clustering.blocks.curvature import kernel_margin
from neotag.solvers.clustering.blocks.summing import BlockSum
from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.finishing import PROOF_TOLERANCE, is_proven
from neotag.solvers.clustering.sdp.admm_solver import bound_below
from neotag.solvers.clustering.sdp.conic import scs_bound
from neotag.solvers.clustering.task import Draft, Task

# Within this share of the objective, or of the kernel's norm, a gap may be only the solver's tolerance.
_NEARLY_CLOSED = 1e-3
# As accurate as SCS gets.
_FINEST_TOLERANCE = 1e-11
# The full SDP loses nothing to a deal, but has no cuts. It is tried if the deal lost this share of the gap.
# On six tables it won only at a share of a third.
_TELLING_LOSS = 0.25
# It is also tried above this gap, which may be due to poor prices.
_WIDE_GAP = 0.05


def relaxation_bound(task: Task, objective: float) -> float:
    """A lower bound on the SDP of the task's model, and so on its low-rank form at any rank."""
    bound = eigenvalue_bound(task, covers=False)
    if _sdp_fits(task):
        return max(bound, _sdp_bound(task, objective))
    _note_weak_bound(task)
    if suits_blocks(task):
        task.run.note(Detail("That is a bound on the relaxation. A cover gets a better one, from blocks."))
    return bound


def with_bound(task: Task, draft: Draft) -> Draft:
    """The draft with a lower bound on every cover. Its own is one from the tight SDP, if that was solved."""
    objective, run = draft.objective, task.run
    bound = max(eigenvalue_bound(task), -np.inf if draft.bound is None else draft.bound)
    # An objective that was made from an answer says little, however tight its bound.
    is_circular = task.problem.objective is not None and task.problem.objective.circular
    if is_proven(objective, bound) or is_circular:
        return replace(draft, bound=bound)
    blocks = sum_of_blocks(task, draft.membership, objective)
    if _sdp_fits(task) and (blocks is None or _full_sdp_may_win(blocks)):
        bound = _with_full_sdp(task, draft, bound)
    has_time_limit = math.isfinite(run.remaining)
    if blocks is not None and has_time_limit and objective - bound > run.policy.block_gap * objective:
        blocks.use_the_time()
    if blocks is None or blocks.bound <= bound:
        if not _sdp_fits(task) and (blocks is None or run.was_stopped):
            _note_weak_bound(task)
        return replace(draft, bound=bound)
    advice = ""
    if not has_time_limit and not blocks.is_close and not run.interrupted:
        advice = f" With {named('time_limit')}, the time is spent on a better one."
    run.note(Detail(f"The bound is {blocks.origin}.{advice}"))
    return replace(draft, bound=blocks.bound, bound_origin=blocks.origin)


def suits_blocks(task: Task) -> bool:
    """A graph does not: a block would keep few of its edges."""
    return not task.model.kernel.is_graph and task.model.n > task.run.policy.block_items


def sum_of_blocks(task: Task, membership: np.ndarray | sparse.sparray, objective: float) -> BlockSum | None:
    """The bound from blocks after its usual effort, where there is one."""
    if not suits_blocks(task) or task.run.should_stop:
        return None
    margin = kernel_margin(task, objective)
    if math.isinf(margin):
        task.run.note("There is no bound from blocks: the kernel was not proven positive semidefinite.")
        return None
    blocks = BlockSum(task, sparse.csr_array(membership, dtype=bool), objective, margin)
    blocks.tighten()
    return blocks


def _full_sdp_may_win(blocks: BlockSum) -> bool:
    """Only it knows the constraints, and only it can close a small gap altogether."""
    if blocks.task.run.should_stop:
        return False
    if blocks.task.model.constraints is not None or blocks.is_close:
        return True
    gap = blocks.objective - blocks.bound
    return gap > _WIDE_GAP * blocks.objective or blocks.lost_to_the_deal() > _TELLING_LOSS * gap


def _sdp_fits(task: Task) -> bool:
    n, policy = task.model.n, task.run.policy
    return n <= policy.scs_items or (n <= policy.sdp_on_request_items and fits(ADMM_BYTES_AN_ENTRY * n**2))


def _sdp_bound(task: Task, objective: float) -> float:
    """A lower bound on the task's SDP, by the solver for its size."""
    if task.model.n <= task.run.policy.scs_items:
        return scs_bound(task)
    return bound_below(task, objective, objective - PROOF_TOLERANCE / 2 * abs(objective))


def _with_full_sdp(task: Task, draft: Draft, bound: float) -> float:
    model, objective = task.model, draft.objective
    tight = replace(task, tight=True, totals=model.totals)
    if draft.bound is None:
        bound = max(bound, _sdp_bound(tight, objective))
    if is_proven(objective, bound) or objective - bound >= _NEARLY_CLOSED * model.kernel.scale:
        return bound
    if model.n <= task.run.policy.scs_items:
        return max(bound, scs_bound(tight, _FINEST_TOLERANCE))
    if draft.bound is not None and objective - bound < _NEARLY_CLOSED * abs(objective):
        return max(bound, _sdp_bound(tight, objective))
    return bound


def _note_weak_bound(task: Task) -> None:
    if task.run.was_stopped and suits_blocks(task):
        task.run.note("The run was stopped early, so the bound is a weak one, from eigenvalues.")
    else:
        items = f"{task.model.n:,} items"
        task.run.note(
            Detail(f"{items} are too many for the SDP, so the bound is a weak one, from eigenvalues.")
        )
