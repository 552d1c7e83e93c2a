"""The methods that know an objective by its weights on pairs alone."""

from dataclasses import replace

import numpy as np

from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.errors import InputError, TooLargeError, named
from neotag.models.clustering.pair_objectives import is_on_pairs, weights_of
from neotag.notes import Detail
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.results import SolverChoice
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering import sdp
from neotag.solvers.clustering.finishing import is_proven
from neotag.solvers.clustering.formulation_base import FormulationMethod, NoAnswer, membership_of_labels
from neotag.solvers.clustering.pairs import relaxations
from neotag.solvers.clustering.pairs.certificate import proof_level, rounded_down, sign_bound
from neotag.solvers.clustering.pairs.search import Effort
from neotag.solvers.clustering.pairs.task import (
    RELAXED_KINDS,
    SEARCHED_KINDS,
    PairTask,
    constraints_beyond,
    model_of,
)
from neotag.solvers.clustering.task import Draft, Relaxed

_SEARCH_SETTINGS = frozenset({"restarts", "warm_start"})


class PairMethod(FormulationMethod):
    """`kinds` are the kinds of constraint that it honours."""

    kinds: tuple[str, ...] = RELAXED_KINDS

    def understands(self, problem: ClusteringProblem) -> bool:
        return is_on_pairs(problem)

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        if others := constraints_beyond(problem, self.kinds):
            able = "exact does" if constraints_beyond(problem, SEARCHED_KINDS) else "multilevel and exact do"
            raise InputError(
                f"Under this objective the method {self.name} cannot ensure that {others[0]}; {able}."
            )
        return super().accept(problem, options, reason)


class Multilevel(PairMethod):
    name = "multilevel"
    takes = "modularity and correlation, at any size"
    settings = _SEARCH_SETTINGS
    kinds = SEARCHED_KINDS

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        task = PairTask.of(problem, options, run)
        with run.stage(self.name), run.share(run.policy.method_share if options.bound else 1):
            labels = task.searched()
        return _draft(task, labels, {})


class RelaxingPairMethod(PairMethod):
    def relax(self, task: PairTask) -> Relaxed:
        """The relaxation's point, with a row for each item. Its values have their sign reversed."""
        raise NotImplementedError


class LowRank(RelaxingPairMethod):
    name = "lowrank"
    takes = "modularity and correlation; the low-rank model, rounded"
    settings = _SEARCH_SETTINGS | {"rank", "tolerance", "max_iterations"}

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        if options.rank is not None and not problem.free_k and options.rank != problem.k:
            raise InputError(
                f"With {problem.k} clusters the rank is {problem.k} too; leave k open to set it."
            )
        return super().accept(problem, options, reason)

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        task = PairTask.of(problem, options, run)
        with run.stage("multilevel"), run.share(run.policy.method_share):
            searched = task.searched()
        with run.stage("relax"), run.share(run.policy.method_share):
            point = relaxations.low_rank(task, searched)
        with run.stage("round"):
            rounded = relaxations.rounded_factor(task, point.factor)
        return finished(task, point.value, rounded, searched)

    def relax(self, task: PairTask) -> Relaxed:
        run = task.run
        with run.stage("relax"), run.share(run.policy.method_share if task.options.bound else 1):
            with run.share(run.policy.method_share):
                searched = task.searched()
            point = relaxations.low_rank(task, searched)
        if task.problem.n * point.factor.shape[1] > MAX_ASSIGNMENT_CELLS:
            raise TooLargeError(
                f"A factor of {task.problem.n:,} x {point.factor.shape[1]:,} is past the limit of "
                f"{MAX_ASSIGNMENT_CELLS:,} entries; set a lower {named('rank')}."
            )
        factor = point.factor[task.model.nodes].toarray()
        relaxed = Relaxed(factor, -point.value, point.sweeps, point.stop_reason, _reversed(point.history))
        if not task.options.bound:
            return relaxed
        with run.stage("bound"):
            return replace(relaxed, bound=-relaxations.sdp_bound(task.model, point.value, run))


class FullSdp(RelaxingPairMethod):
    name = "sdp"
    takes = "modularity and correlation, up to several thousand nodes; the SDP, with a certified bound"
    settings = _SEARCH_SETTINGS | {"tolerance", "max_iterations", "solver", "solver_options"}

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        super().accept(problem, options, reason)
        solver = sdp.solver_for(problem.n, _for_rounding(options))
        solver.accept(problem.n, options)
        return SolverChoice(solver.name, f"the full SDP, {reason}")

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        task = PairTask.of(problem, _for_rounding(options), run)
        with run.stage("multilevel"), run.share(run.policy.method_share):
            searched = task.searched()
        with run.stage("relax"), run.share(run.policy.method_share), one_blas_thread():
            point = relaxations.full_sdp(task, incumbent=task.model.value(searched))
        with run.stage("round"):
            rounded = None if point.matrix is None else relaxations.nearest_division(task, point.matrix)
        draft = finished(task, point.value, rounded, searched)
        return replace(draft, bound=-rounded_down(task.model, point.bound))

    def relax(self, task: PairTask) -> Relaxed:
        run, nodes = task.run, task.model.nodes
        with run.stage("relax"):
            point = relaxations.full_sdp(task)
        if point.matrix is None or point.value is None:
            nothing = np.zeros((len(nodes), 1))
            return Relaxed(nothing, None, point.steps, point.stop_reason, bound=-point.bound)
        with run.stage("factor"):
            factor = relaxations.leanings(task, point.matrix)[nodes]
        matrix = point.matrix[np.ix_(nodes, nodes)]
        # Not the point's own value, which takes the entries of must-linked items to be exactly 1.
        value = float(np.vdot(weights_of(task.problem).dense(), matrix))
        history = _reversed(point.history)
        return Relaxed(factor, -value, point.steps, point.stop_reason, history, matrix, -point.bound)


def _reversed(history: tuple[Checkpoint, ...]) -> tuple[Checkpoint, ...]:
    return tuple(each._replace(objective=-each.objective) for each in history)


def _for_rounding(options: RelaxOptions) -> RelaxOptions:
    """A cover needs few of the SDP's digits, and admm has those before CVXPY has even loaded."""
    is_open = options.solver in (None, "auto") and not options.solver_options
    return replace(options, solver="admm") if is_open and isinstance(options, ClusterOptions) else options


def finished(
    task: PairTask, relaxed: float | None, rounded: np.ndarray | None, searched: np.ndarray | None = None
) -> Draft:
    """The rounding of a relaxation, refined; or the search's own division, if that is better."""
    model = task.model
    stages = {} if relaxed is None else {"relaxed": -relaxed}
    if rounded is None:
        return _draft(task, task.searched() if searched is None else searched, stages)
    stages["rounded"] = -model.value(rounded)
    is_left_as_it_is = isinstance(task.options, ClusterOptions) and task.options.refine is False
    if not is_left_as_it_is:
        with task.run.stage("refine"):
            rounded = task.divided(model.weights, Effort(starts=0), rounded)
        assert rounded is not None  # no step loses value, and a broken constraint would
        stages["refined"] = -model.value(rounded)
    if searched is None or model.value(searched) <= model.value(rounded):
        return _draft(task, rounded, stages)
    if model.value(searched) > proof_level(model, model.value(rounded)):
        task.run.note(Detail("The method multilevel gave a better division than rounding, and that is kept."))
    return _draft(task, searched, stages)


def _draft(task: PairTask, labels: np.ndarray, stages: dict[str, float]) -> Draft:
    membership = membership_of_labels(labels[task.model.nodes])
    return Draft(membership, objective=-task.model.value(labels), stages=stages)


def incumbent(problem: ClusteringProblem, options: RelaxOptions, run: Run) -> np.ndarray | None:
    """Each item's cluster in the search's division, or None if that misses a constraint."""
    try:
        task = PairTask.of(problem, options, run)
        labels = task.searched()[task.model.nodes]
    except NoAnswer:
        return None
    if others := constraints_beyond(problem, SEARCHED_KINDS):
        membership = membership_of_labels(labels).toarray()
        if not all(constraint.holds(problem, membership) for constraint in others):
            return None
    return labels


def with_bound(problem: ClusteringProblem, draft: Draft, options: ClusterOptions, run: Run) -> Draft:
    """The draft with the SDP's bound, if one is wanted and its own is no proof."""
    is_wanted = problem.n <= run.policy.sdp_items if options.bound is None else options.bound
    has_sdp_bound = options.method == FullSdp.name
    if options.bound is False or has_sdp_bound or is_proven(draft.objective, draft.bound):
        return draft
    model, value = model_of(problem), -draft.objective
    # Where no edge is at odds with the division, the proof costs nothing, even in a large graph.
    if not is_wanted and sign_bound(model) > proof_level(model, value):
        return draft
    with run.stage("bound"), one_blas_thread():
        bound = -rounded_down(model, relaxations.sdp_bound(model, value, run, is_asked=bool(options.bound)))
    return replace(draft, bound=bound if draft.bound is None else max(bound, draft.bound))
