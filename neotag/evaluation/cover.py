"""Checking covers and relaxations against the problem's own data. No solver code is shared."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from neotag.errors import VerificationError
from neotag.labels import Label, spell
from neotag.problems import ClusteringProblem
from neotag.results import Cover, Relaxation, Status

# A relaxation's point counts as feasible up to this violation, and as optimal up to these.
FEASIBLE_VIOLATION = 1e-3
OPTIMAL_GAP, OPTIMAL_VIOLATION = 2e-5, 1e-4


def cluster_cost(problem: ClusteringProblem, members: np.ndarray) -> float:
    """One cluster's term of the objective, from its definition."""
    weights, rows = problem.weights[members], problem.data[members]
    volume = weights.sum()
    if problem.kind == "graph":
        return float(-rows[:, members].sum() / volume)
    if problem.kind == "kernel":
        inside = rows[:, members]
        return float(weights @ inside.diagonal() - weights @ (inside @ weights) / volume)
    if isinstance(rows, np.ndarray):
        rows = rows - rows[0]
        rows -= weights @ rows / volume
        return float(weights @ np.einsum("ij,ij->i", rows, rows))
    total = weights @ rows
    return max(0.0, float(weights @ rows.power(2).sum(axis=1) - total @ total / volume))


def rounding_error(problem: ClusteringProblem) -> float:
    """How far two ways of computing an objective may differ, beyond a relative 1e-9."""
    data, weights = problem.data, problem.weights
    if problem.kind == "graph":
        size = 1.0
    elif problem.kind == "kernel":
        size = weights.sum() * abs(data).max()
    elif isinstance(data, np.ndarray):
        size = weights.sum() * (np.ptp(data, axis=0) ** 2).sum()
    else:
        size = weights @ data.power(2).sum(axis=1)
    return float(1e-11 * problem.k * size)


def check_value(problem: ClusteringProblem, claimed: float, actual: float) -> None:
    if not abs(claimed - actual) <= 1e-9 * abs(actual) + rounding_error(problem):
        raise VerificationError(f"The objective is given as {claimed:.12g}, but is {actual:.12g}.")


def _require(condition: bool | np.bool_, failure: str) -> None:
    if not condition:
        raise VerificationError(failure)


def _positions(index: dict[str, int], ids: Iterable[Label]) -> np.ndarray:
    try:
        return np.array([index[item] for item in spell(ids)], dtype=np.int64)
    except KeyError as error:
        raise VerificationError(f"The item {error} is not in the data.") from None


def _same_ids(first: Sequence[Label], second: Sequence[Label]) -> bool:
    return sorted(spell(first)) == sorted(spell(second))


def verify_cover(problem: ClusteringProblem, cover: Cover) -> None:
    """Raise `VerificationError` unless `cover` is a valid cover with the objective that it states."""
    index = dict(zip(spell(problem.ids), range(problem.n), strict=True))
    clusters = [_positions(index, members) for members in cover.clusters]
    _require(len(clusters) == problem.k, f"There are {len(clusters)} clusters instead of {problem.k}.")
    counts = np.zeros(problem.n, dtype=np.int64)
    for name, members in enumerate(clusters):
        _require(len(members) > 0, f"Cluster {name} is empty.")
        times = np.bincount(members, minlength=problem.n)
        _require(times.max() == 1, f"Cluster {name} lists an item twice.")
        counts += times
    total, covered = counts.sum(), np.count_nonzero(counts)
    _require(total == problem.assignments, f"There are {total} assignments instead of {problem.assignments}.")
    _require(covered >= problem.min_covered, f"Only {covered} items are covered, not {problem.min_covered}.")
    left_out = [problem.ids[at] for at in np.flatnonzero(counts == 0)]
    _require(_same_ids(left_out, cover.unassigned), "The unassigned items are not those in no cluster.")
    _require(_same_ids(problem.isolated, cover.isolated), "The isolated nodes are not those of the graph.")
    check_value(problem, cover.objective, sum(cluster_cost(problem, members) for members in clusters))
    _require(cover.bound is None or cover.bound <= cover.objective, "The bound is above the objective.")
    if cover.status == Status.OPTIMAL:
        allowed = 1e-6 * abs(cover.objective) + 100 * rounding_error(problem)
        _require(
            cover.gap is not None and cover.gap <= allowed, "It is called optimal, but its bound is lower."
        )


def _trace_terms(problem: ClusteringProblem, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, float]:
    """The diagonal of K, and ``trace(K Z)`` for ``Z = left @ right.T``."""
    data, weights = problem.data, problem.weights[:, None]
    if problem.kind == "graph":
        return np.zeros(problem.n), float(np.vdot(left / weights, data @ (right / weights)))
    if problem.kind == "kernel":
        return data.diagonal(), float(np.vdot(left, data @ right))
    if not sparse.issparse(data):
        data = data - data[0]
    return (data * data).sum(axis=1), float(np.vdot(data.T @ left, data.T @ right))


def measure_relaxation(
    problem: ClusteringProblem, model: str, factor: np.ndarray, matrix: np.ndarray | None
) -> tuple[float, float]:
    """The objective and the largest violation at Z = `matrix`, or else at Z = YY'.

    The numbers of clusters f are read off ``Z e = W f``. The two constraints on their sums are
    measured per item, and entries of Z relative to the weights, so no violation grows with n.
    """
    n, k, weights, tight = problem.n, problem.k, problem.weights, model == "tight"
    if matrix is None:
        soft = factor * factor.sum(axis=0) / weights[:, None]
        counts, trace = soft.sum(axis=1), (factor**2).sum(axis=1) @ (1 / weights)
        violations = [-soft.min(), counts.max() - k, soft.max() - 1 if tight else 0]
        diagonal, cohesion = _trace_terms(problem, factor, factor)
    else:
        roots = np.sqrt(weights)
        scaled = matrix / np.outer(roots, roots)
        counts, trace = matrix.sum(axis=1) / weights, scaled.trace()
        violations = [-scaled.min(), -np.linalg.eigvalsh(scaled)[0], np.abs(scaled - scaled.T).max()]
        if tight:
            ratio = np.sqrt(roots[:, None] / roots)
            violations += [counts.max() - k, (scaled * ratio - scaled.diagonal()[:, None] / ratio).max()]
        diagonal, cohesion = _trace_terms(problem, matrix, np.eye(n))
    total = problem.assignments / n if tight else 1 + problem.overlap
    covered = problem.min_covered / n if tight else 1 - problem.outliers
    violations += [abs(trace - k), abs(counts.mean() - total), covered - np.minimum(counts, 1).mean()]
    return float((weights * diagonal) @ counts - cohesion), float(max(0.0, *violations))


def verify_relaxation(problem: ClusteringProblem, relaxation: Relaxation) -> None:
    """Raise `VerificationError` unless the relaxation's point has the value and violation that it states."""
    if relaxation.objective is None or relaxation.max_violation is None:
        _require(relaxation.status == Status.UNKNOWN, "There is no point, yet the status claims one.")
        return
    _require(len(relaxation.factor) == len(relaxation.items) == len(problem.input_ids), "The items differ.")
    rows = _positions({item: at for at, item in enumerate(spell(relaxation.items))}, problem.ids)
    matrix = None if relaxation.matrix is None else relaxation.matrix[np.ix_(rows, rows)]
    objective, violation = measure_relaxation(
        problem, relaxation.parameters["model"], relaxation.factor[rows], matrix
    )
    check_value(problem, relaxation.objective, objective)
    _require(
        violation <= relaxation.max_violation + 1e-9, f"The violation is {violation:.3g}, more than stated."
    )
    if relaxation.status != Status.UNKNOWN:
        _require(
            violation <= FEASIBLE_VIOLATION,
            f"It is called {relaxation.status}, with violation {violation:.3g}.",
        )
    if relaxation.status == Status.OPTIMAL:
        _require(matrix is not None and relaxation.bound is not None, "It is called optimal without a proof.")
