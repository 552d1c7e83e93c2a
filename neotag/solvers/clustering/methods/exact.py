"""Branch and cut as a method: a cover with a proof of how close it is to the best."""

import math

from neotag.errors import InputError, named
from neotag.notes import Detail
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice, StopReason
from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.bounds import eigenvalue_bound
from neotag.solvers.clustering.certifying import sum_of_blocks
from neotag.solvers.clustering.finishing import is_proven
from neotag.solvers.clustering.methods.sdp import low_rank_cover
from neotag.solvers.clustering.sdp.admm_solver import AdmmSolver, program_of
from neotag.solvers.clustering.sdp.incumbent import Incumbent
from neotag.solvers.clustering.sdp.tree import Tree
from neotag.solvers.clustering.task import Draft, Task

# The relative gap that counts as closed, as in MILP solvers.
TOLERANCE = 1e-4
# How far rounding may put a cover outside an inequality.
_SLACK = 1e-7


class Exact(ClusteringMethod):
    name, takes = "exact", "up to several hundred items; branch and cut, to a proven gap"
    settings = frozenset({"tolerance", "max_iterations", "restarts", "warm_start"})

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        if options.model != "tight":
            raise InputError("The method exact needs the tight model; the published one bounds no cover.")
        choice = super().accept(problem, options, f"branch and cut on the tight SDP, {reason}")
        AdmmSolver().accept(problem.n, options)
        return choice

    def draft(self, task: Task) -> Draft:
        run, options = task.run, task.options
        assert isinstance(options, ClusterOptions)
        with run.stage("lowrank"):
            start = low_rank_cover(task)
        with run.stage("prove"):
            incumbent = Incumbent(task, start, not options.allow_duplicates, options.tolerance or TOLERANCE)
            bound = eigenvalue_bound(task)
            blocks = None
            if bound < incumbent.cutoff:
                blocks = sum_of_blocks(task, incumbent.best.membership, incumbent.objective)
            if blocks is not None:
                bound = max(bound, blocks.bound)
            reason = run.cut_short
            if reason is None and bound < incumbent.cutoff:
                bound, reason = _search(task, incumbent, bound)
        closed = StopReason.FINISHED if is_proven(incumbent.objective, bound) else StopReason.GAP_LIMIT
        origin = blocks.origin if blocks is not None and bound == blocks.bound else ""
        return Draft(
            incumbent.best.membership, bound=bound, bound_origin=origin, stop_reason=reason or closed
        )


def _search(task: Task, incumbent: Incumbent, known: float) -> tuple[float, StopReason | None]:
    """The bound, and why the gap is still open, if it is."""
    run, program = task.run, program_of(task)
    factor = task.model.factor(incumbent.best.membership)
    if program.inequalities.excess(factor @ factor.T).max(initial=0) > _SLACK:
        raise InputError("A constraint's matrix_rows exclude a cover that its rows allow, so no proof holds.")
    tree = Tree(program, incumbent, run, task.options.max_iterations or math.inf, known)
    tree.search()
    work = f"nodes: {tree.nodes:,}; steps: {tree.steps:,}"
    run.note(Detail(f"Branch and cut ended with {incumbent.describe_gap(tree.bound)} ({work})."))
    if tree.bound >= incumbent.cutoff:
        return tree.bound, None
    if not tree.must_stop:
        run.note(f"The gap cannot be closed: {_obstacle(task, incumbent)}.")
        return tree.bound, StopReason.STALLED
    return tree.bound, run.cut_short or StopReason.ITERATION_LIMIT


def _obstacle(task: Task, incumbent: Incumbent) -> str:
    model, causes = task.model, []
    if incumbent.distinct and model.assignments > model.min_covered:
        causes.append(f"near-duplicate clusters (see {named('allow_duplicates')})")
    if model.constraints is not None:
        causes.append("covers that break a constraint which its matrix_rows state only in part")
    return f"the bound also holds for {' and for '.join(causes)}" if causes else "the SDP has too few digits"


method = Exact()
