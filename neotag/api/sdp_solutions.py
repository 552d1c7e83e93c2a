"""`round_solution`: from a solved SDP, which the user may have edited, to a cover."""

from typing import Any, NamedTuple

import numpy as np

from neotag.api.clustering import estimate_parameters
from neotag.api.clustering_results import checked_cover, no_cover
from neotag.errors import InputError
from neotag.labels import counted
from neotag.options import ClusterOptions
from neotag.problems import ClusteringProblem
from neotag.results import Cover, SolverChoice
from neotag.solvers.clustering.assignment import assign
from neotag.solvers.clustering.constrained.feasibility import NoCover
from neotag.solvers.clustering.refinement import RankedCover, polish, refine
from neotag.solvers.clustering.rounding import clear_members, non_negative_factor, round_factor, square_root
from neotag.solvers.clustering.solving import make_task
from neotag.solvers.clustering.task import Draft, Task
from neotag.solvers.clustering.threads import Workers

_TOLERANCE = 1e-7  # of an inequality at a cover, whose point is exact but for rounding
_TRACE_FACTOR = 1.5  # a matrix whose trace is further from k is not X, however roughly it was solved


class _Standing(NamedTuple):
    """What ranks the roundings, the most important first. Less is better."""

    broken: int  # constraints of the edited problem
    excess: int  # how far its clusters are from distinct
    value: float


def round_solution(
    problem: ClusteringProblem, solution: Any, *, allow_duplicates: bool = False, seed: int = 0
) -> Cover:
    """Round a solution of the SDP that `build` returns to a verified cover of `problem`.

    Of several roundings, refined and not, it returns the one that breaks the fewest constraints of the CVXPY
    problem and is then best by its objective. A warning says if one stays broken: only the constraints
    of `problem` itself are certain to hold. The cover's objective is that of `problem`, without a bound.

    Parameters
    ----------
    solution : the solved CVXPY problem, edited or not; or only the value of its variable ``cooccurrence``.

    Examples
    --------
    >>> import networkx as nx, neotag
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(4, 0), k=2)
    >>> sdp = neotag.build(problem)
    >>> _ = sdp.solve("SCS")
    >>> round_solution(problem, sdp).clusters
    ((0, 1, 2, 3), (4, 5, 6, 7))
    """
    if not isinstance(problem, ClusteringProblem):
        raise InputError("Give the ClusteringProblem that the SDP was built from, and then its solution.")
    edited = solution if hasattr(solution, "var_dict") else None
    problem = estimate_parameters(problem)
    matrix = _checked_matrix(problem, solution if edited is None else _solved_matrix(edited))
    options = ClusterOptions(method="sdp", allow_duplicates=allow_duplicates, seed=seed, bound=False)
    choice = SolverChoice("round_solution", "a solution of the SDP was given")
    with options.start() as run, Workers() as workers:
        try:
            task = make_task(problem, options, run, workers)
        except NoCover as failure:
            return no_cover(problem, failure, choice, options, run)
        with run.stage("round"):
            covers = _roundings(task, matrix, not allow_duplicates, refined=edited is not None)
            judged = [(_judged(task, edited, cover), cover) for cover in covers]
            standing, best = min(judged, key=lambda pair: pair[0])
        if standing.broken:
            run.warn(
                f"The cover breaks {counted(standing.broken, 'constraint')} of the CVXPY problem. "
                "For one to hold for certain, give it to the ClusteringProblem as a constraint."
            )
        stages = {"rounded": best.objective}
        draft = Draft(best.membership, objective=best.objective, stages=stages, duplicates=best.excess > 0)
        return checked_cover(task.problem, draft, choice, options, run)


def _solved_matrix(edited: Any) -> np.ndarray:
    if "cooccurrence" not in edited.var_dict:
        raise InputError("The CVXPY problem has no variable named 'cooccurrence'; start from neotag.build.")
    if (matrix := edited.var_dict["cooccurrence"].value) is None or edited.status is None:
        state = "has not been solved" if edited.status is None else f"is {edited.status}"
        raise InputError(f"The CVXPY problem {state}, so there is nothing to round.")
    return matrix


def _checked_matrix(problem: ClusteringProblem, given: Any) -> np.ndarray:
    matrix = np.asarray(getattr(given, "value", given))  # a CVXPY variable has its matrix in `value`
    n = problem.n
    if matrix.shape != (n, n) or matrix.dtype.kind not in "iuf" or not np.isfinite(matrix).all():
        raise InputError(f"The solution must be a solved CVXPY problem, or a finite {n} x {n} matrix.")
    if not problem.k / _TRACE_FACTOR < matrix.trace() < problem.k * _TRACE_FACTOR:
        raise InputError(
            f"The matrix has trace {matrix.trace():.4g}, but that of X is k = {problem.k}. "
            "To turn Z into X, divide each Z_ij by sqrt(w_i w_j)."
        )
    return (matrix + matrix.T) / 2


def _roundings(task: Task, matrix: np.ndarray, distinct: bool, refined: bool) -> list[RankedCover]:
    """The covers that follow the matrix most closely, and with `refined` those that may stray from it."""
    factor = non_negative_factor(task, square_root(matrix))
    soft = task.model.soft_membership(factor)
    closest = [assign(task.model, -soft), clear_members(soft)]
    covers = [polish(task, each, distinct, passes=0) for each in closest]
    if refined:
        cheapest = round_factor(task, factor)
        covers += [polish(task, cheapest, distinct, passes) for passes in (0, None)]
        covers.append(refine(task, cheapest, distinct))
    return covers


def _judged(task: Task, edited: Any, cover: RankedCover) -> _Standing:
    if edited is None:
        return _Standing(0, cover.excess, cover.objective)
    factor = task.model.factor(cover.membership)
    counts = cover.membership.sum(axis=1).astype(float)
    point = {"cooccurrence": factor @ factor.T, "counts": counts, "covered": np.minimum(counts, 1)}
    solved = [(each, each.value) for each in edited.variables() if each.name() in point]
    try:
        for variable, _ in solved:
            variable.save_value(point[variable.name()])
        broken = sum(np.max(each.violation()) > _allowance(each) for each in edited.constraints)
        sign = -1 if edited.objective.NAME == "maximize" else 1
        return _Standing(int(broken), cover.excess, sign * float(edited.objective.value))
    finally:
        for variable, value in solved:
            variable.save_value(value)


def _allowance(constraint: Any) -> float:
    """The published model asks for a fractional number of assignments, which a cover can only round."""
    is_one_equation = type(constraint).__name__ == "Equality" and constraint.size == 1
    is_on_counts = [each.name() for each in constraint.variables()] == ["counts"]
    return 1 - _TOLERANCE if is_one_equation and is_on_counts else _TOLERANCE
