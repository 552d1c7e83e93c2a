"""Turning what the clustering solvers found into verified results."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from neotag.api.diagnostics import diagnose
from neotag.control import Run
from neotag.errors import VerificationError
from neotag.evaluation import cover as checks
from neotag.evaluation.pairs import pair_costs
from neotag.labels import Label
from neotag.models.clustering.formulation import formulation_of
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.notes import Detail
from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import Cover, Relaxation, SolverChoice, Status, StopReason
from neotag.solvers.clustering.constrained.feasibility import NoCover
from neotag.solvers.clustering.finishing import is_proven
from neotag.solvers.clustering.formulation_base import NoAnswer
from neotag.solvers.clustering.rounding import k_columns
from neotag.solvers.clustering.task import Draft, Relaxed, Task

_SMALL_BESIDE_ERROR = 0.1


def problem_parameters(problem: ClusteringProblem) -> dict[str, Any]:
    """Enough to make the problem again from its data."""
    own: dict[str, Any] = {"data": problem.source, "k": problem.k}
    own |= {"overlap": problem.overlap, "outliers": problem.outliers}
    if problem.free_k:
        own["free_k"] = True
    if is_on_pairs(problem):
        own["maximised"] = True
    if problem.constraints:
        own["constraints"] = [each.record() for each in problem.constraints]
    return {**own, **problem.preparation}


def parameters(problem: ClusteringProblem, options: RelaxOptions) -> dict[str, Any]:
    """What a result records; enough to repeat the call. The seed and the solver have fields of their own."""
    left_out = ("seed", "solver", "scheduler")  # where the work ran does not change its result
    chosen = {name: value for name, value in options.recorded().items() if name not in left_out}
    return problem_parameters(problem) | chosen


def checked_cover(
    problem: ClusteringProblem, draft: Draft, choice: SolverChoice, options: RelaxOptions, run: Run
) -> Cover:
    membership = draft.membership
    with run.stage("verify"):
        columns = sparse.csc_array(membership)
        members = np.split(columns.indices, columns.indptr[1:-1])
        # A user's own constraint may name a cluster by its number, which must then stay.
        if all(each.kind != "own" for each in problem.constraints):
            members.sort(key=_largest_first)
        left_out = checks.check_memberships(problem, members)
        costs, objective, error = _measured(problem, members, draft)
        checks.check_value(draft.objective, objective, error)
        bound = draft.bound
        if bound is not None and bound > objective + error:
            raise VerificationError(f"The bound {bound:.12g} is above the objective {objective:.12g}.")
        if formulation_of(problem) is not None:
            # Its sums lose no digits, so a bound this near is the same number. That matters at a value of 0.
            if bound is not None and bound >= objective - error:
                bound = objective
        elif _digits_are_lost(objective, error, run) and bound is not None and bound > objective:
            bound = None  # it is only rounding that lifts it there, so it proves nothing
        _note_oddities(problem, draft.duplicates, run)
        is_optimal = _may_be_optimal(problem, bound, run, is_cover=True) and is_proven(objective, bound)
        recorded = parameters(problem, options) | {"k": len(members)}
        if draft.maximised:
            recorded["maximised"] = True
        cover = Cover(
            status=Status.OPTIMAL if is_optimal else Status.FEASIBLE,
            objective=objective,
            bound=None if bound is None else min(bound, objective),
            bound_origin="" if bound is None else draft.bound_origin,
            stop_reason=run.stop_reason(draft.stop_reason),
            clusters=tuple(_ids_at(problem, each) for each in members),
            items=problem.ids,
            unassigned=_ids_at(problem, left_out),
            isolated=problem.isolated,
            cluster_costs=costs,
            stages=draft.stages,
            **diagnose(problem, members, run),
            history=() if draft.relaxed is None else draft.relaxed.history,
            input_hash=problem.input_hash,
            notes=(*problem.notes, *run.notes),
            seed=options.seed,
            solver=choice,
            parameters=recorded,
            solution=draft.solution,
        )
    return replace(cover, seconds=run.seconds())


def measured_costs(
    problem: ClusteringProblem, clusters: list[np.ndarray]
) -> tuple[list[float], float] | None:
    """Each cluster's cost, and how far rounding can move a solver's figure for their sum.

    None under a user's formulation, whose objective is known only from its variables.
    """
    if is_on_pairs(problem):
        return pair_costs(problem, clusters)
    if formulation_of(problem) is not None:
        return None
    return [checks.cluster_cost(problem, each) for each in clusters], checks.solver_error(problem)


def _measured(
    problem: ClusteringProblem, clusters: list[np.ndarray], draft: Draft
) -> tuple[tuple[float, ...], float, float]:
    """Each cluster's cost, the objective, and the rounding error."""
    measured = measured_costs(problem, clusters)
    if measured is None:
        return (), draft.objective, 0.0  # the model's own value, at a point that was checked against it
    costs, error = measured
    return tuple(costs), sum(costs), error


def checked_relaxation(task: Task, relaxed: Relaxed, choice: SolverChoice) -> Relaxation:
    problem, run, roots = task.problem, task.run, task.model.kernel.root_weights
    factor, matrix, bound = relaxed.factor, relaxed.matrix, relaxed.bound
    if matrix is not None:
        with run.stage("factor"):
            factor, matrix = k_columns(task, relaxed), matrix * np.outer(roots, roots)
    factor, status, violation = factor * roots[:, None], Status.UNKNOWN, None
    may_be_optimal = _may_be_optimal(problem, bound, run, is_cover=False)
    if relaxed.objective is not None:
        with run.stage("verify"):
            objective, violation = checks.measure_relaxation(problem, task.options.model, factor, matrix)
            error = checks.solver_error(problem)
            checks.check_value(relaxed.objective, objective, error)
        if violation > checks.FEASIBLE_VIOLATION:
            run.note(f"The point violates a constraint by {violation:.2g}, so its value may be far off.")
        else:
            has_digits = not _digits_are_lost(objective, error, run)
            optimal = has_digits and is_solved(relaxed, violation, task.model.kernel.scale)
            status = Status.OPTIMAL if optimal and may_be_optimal else Status.FEASIBLE
    unscaled = replace(relaxed, factor=factor, matrix=matrix)
    return relaxation_of(problem, unscaled, status, violation, choice, task.options, run)


def relaxation_of(
    problem: ClusteringProblem,
    relaxed: Relaxed,
    status: Status,
    violation: float | None,
    choice: SolverChoice,
    options: RelaxOptions,
    run: Run,
) -> Relaxation:
    """The result for a point that has been checked, and is in the problem's own units."""
    factor, matrix, bound = relaxed.factor, relaxed.matrix, relaxed.bound
    if status is not Status.UNKNOWN and bound is not None and relaxed.objective is not None:
        # Within its violation, a point can lie a hair below the optimum.
        bound = min(bound, relaxed.objective)
    return Relaxation(
        status=status,
        objective=relaxed.objective,
        bound=bound,
        stop_reason=run.stop_reason(relaxed.stop_reason),
        max_violation=violation,
        iterations=relaxed.iterations,
        factor=_in_input_order(problem, factor),
        matrix=None if matrix is None else _in_input_order(problem, _in_input_order(problem, matrix).T),
        items=problem.input_ids,
        isolated=problem.isolated,
        history=relaxed.history,
        input_hash=problem.input_hash,
        notes=(*problem.notes, *run.notes),
        seconds=run.seconds(),
        seed=options.seed,
        solver=choice,
        parameters=parameters(problem, options),
    )


def no_cover(
    problem: ClusteringProblem,
    failure: NoCover | NoAnswer,
    solver: SolverChoice,
    options: RelaxOptions,
    run: Run,
) -> Cover:
    return Cover(clusters=(), items=problem.ids, **_without_answer(problem, failure, solver, options, run))


def no_relaxation(
    problem: ClusteringProblem,
    failure: NoCover | NoAnswer,
    solver: SolverChoice,
    options: RelaxOptions,
    run: Run,
) -> Relaxation:
    nothing = np.zeros((len(problem.input_ids), 1 if problem.free_k else problem.k))
    fields = _without_answer(problem, failure, solver, options, run)
    return Relaxation(max_violation=None, iterations=0, factor=nothing, items=problem.input_ids, **fields)


def _without_answer(
    problem: ClusteringProblem,
    failure: NoCover | NoAnswer,
    solver: SolverChoice,
    options: RelaxOptions,
    run: Run,
) -> dict[str, Any]:
    return {
        "status": failure.status,
        "objective": None,
        "conflict": failure.conflict,
        "solver": solver,
        "stop_reason": run.stop_reason(failure.reason if isinstance(failure, NoAnswer) else None),
        "isolated": problem.isolated,
        "parameters": parameters(problem, options),
        "input_hash": problem.input_hash,
        "notes": (*problem.notes, *run.notes, str(failure)),
        "seconds": run.seconds(),
        "seed": options.seed,
    }


def _may_be_optimal(problem: ClusteringProblem, bound: float | None, run: Run, is_cover: bool) -> bool:
    """Not under an objective that was made from an answer. The user is told what its bound is about."""
    if problem.objective is None or not problem.objective.circular:
        return True
    if bound is not None:
        note = (
            f"The objective {problem.objective.name} is measured on vectors made from neotag's own "
            "division of this graph. Its bound is about those vectors; it does not say that no other "
            "communities are better."
        )
        # A cover is printed with the bound on modularity instead.
        run.note(Detail(note) if is_cover else note)
    return False


def is_solved(relaxed: Relaxed, violation: float, scale: float) -> bool:
    """Only for the SDP, and only if its certified bound agrees: the solver's own word is not enough."""
    if relaxed.matrix is None or relaxed.bound is None or relaxed.objective is None:
        return False
    gap = abs(relaxed.objective - relaxed.bound) / max(abs(relaxed.objective), scale)
    # Where the solver did not converge, the point has to be all the more nearly feasible.
    allowed = checks.OPTIMAL_VIOLATION * (1 if relaxed.stop_reason == StopReason.FINISHED else 0.01)
    return gap <= checks.OPTIMAL_GAP and violation <= allowed


def _digits_are_lost(objective: float, error: float, run: Run) -> bool:
    """Whether the solver's rounding errors are as large as the objective itself. If so, the user is told."""
    if lost := 0 < abs(objective) < _SMALL_BESIDE_ERROR * error:
        run.note(
            "The clusters are so tight beside the spread of the data that the solver has lost most of its "
            "digits. If the data has columns on very different scales, standardize them."
        )
    return lost


def _largest_first(members: np.ndarray) -> tuple[int, list[int]]:
    return -len(members), members[:100].tolist()


def _ids_at(problem: ClusteringProblem, positions: np.ndarray) -> tuple[Label, ...]:
    return tuple(map(problem.ids.__getitem__, positions.tolist()))


def _in_input_order(problem: ClusteringProblem, rows: np.ndarray) -> np.ndarray:
    """With a row of zeros for each isolated node."""
    if not problem.isolated:
        return rows
    full = np.zeros((len(problem.input_ids), rows.shape[1]))
    full[problem.is_clustered] = rows
    return full


def _note_oddities(problem: ClusteringProblem, duplicates: bool, run: Run) -> None:
    if problem.assignments > (asked := problem.n + round(problem.overlap * problem.n)):
        run.note(
            Detail(
                f"The cover has {problem.assignments:,} assignments, not {asked:,}, since the outliers "
                f"may be at most {problem.n - problem.min_covered:,} items."
            )
        )
    if duplicates:
        cause = f"overlap {problem.overlap:g} forces that on {problem.k} clusters; lower it, or raise k"
        if problem.constraints:
            cause = f"no distinct ones were found under the constraints and overlap {problem.overlap:g}"
        if run.interrupted or run.timed_out:
            cause = "the run was stopped before they could be separated"
        run.warn(f"Some clusters are near-duplicates (Jaccard similarity above 0.9): {cause}.")
