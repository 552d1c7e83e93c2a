"""Checking covers and relaxations against the problem's own data. No solver code is shared."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.errors import VerificationError
from neotag.evaluation.pair_relaxation import measure_on_pairs
from neotag.evaluation.pairs import pair_costs
from neotag.labels import Label, spell
from neotag.models.clustering.pair_objectives import is_on_pairs, weights_of
from neotag.problems import ClusteringProblem
from neotag.problems.distances import Matrix, offsets, shifted, squared_lengths
from neotag.results import Cover, Relaxation, Status

# A relaxation's point counts as feasible up to this violation, and as optimal up to these.
FEASIBLE_VIOLATION = 1e-3
OPTIMAL_GAP, OPTIMAL_VIOLATION = 2e-5, 1e-4
_GIANT_SHARE = 0.8


def cluster_cost(problem: ClusteringProblem, members: np.ndarray) -> float:
    """One cluster's term of the objective, from its definition.

    The solvers subtract one large sum from another. Here differences come first, and so no digit is lost.
    """
    weights, rows = problem.weights[members], problem.data[members]
    volume = weights.sum()
    if problem.kind == "graph":
        inside = np.zeros(problem.n, dtype=bool)
        inside[members] = True
        return float(-rows.data[inside[rows.indices]].sum() / volume)
    if problem.kind == "kernel":
        return _kernel_cost(rows[:, members], weights)
    if isinstance(rows, np.ndarray):
        rows -= rows[0].copy()
        rows -= weights @ rows / volume
        return float(weights @ np.einsum("ij,ij->i", rows, rows))
    return _sparse_cost(rows, weights)


def _kernel_cost(inside: Matrix, weights: np.ndarray) -> float:
    """The weighted sum over pairs of ``K_ii - K_ij``, which is half of their squared distances."""
    own = inside.diagonal()
    if isinstance(inside, np.ndarray):
        return float(weights @ (own[:, None] - inside) @ weights / weights.sum())
    return float(weights @ own - weights @ (inside @ weights) / weights.sum())


def _sparse_cost(rows: sparse.csr_array, weights: np.ndarray) -> float:
    """Each stored entry's distance from its column's mean, and the mean's from zero for the others."""
    _, first, columns = np.unique(rows.indices, return_index=True, return_inverse=True)
    entry_weights, volume = np.repeat(weights, np.diff(rows.indptr)), weights.sum()
    is_full = np.bincount(columns) == len(weights)
    values = rows.data - np.where(is_full, rows.data[first], 0)[columns]
    means = np.bincount(columns, entry_weights * values) / volume
    weight_of_zeros = np.where(is_full, 0, volume - np.bincount(columns, entry_weights))
    return float(entry_weights @ (values - means[columns]) ** 2 + weight_of_zeros @ means**2)


def solver_error(problem: ClusteringProblem) -> float:
    """How far rounding can move a solver's objective, which is a difference of sums over all the data."""
    data, weights = problem.data, problem.weights
    if is_on_pairs(problem):
        return 1e-11 * weights_of(problem).total
    if problem.kind == "graph":
        size = 1.0
    elif problem.kind == "kernel":
        size = weights.sum() * abs(data).max()
    elif isinstance(data, np.ndarray):
        size = weights.sum() * (np.ptp(data, axis=0) ** 2).sum()
    else:
        size = weights @ squared_lengths(shifted(data, offsets(data)))
    return float(1e-11 * problem.k * size)


def _checking_error(problem: ClusteringProblem, costs: Sequence[float]) -> float:
    """How far rounding can move `cluster_cost`. A kernel's own entries are only good to their last digit."""
    entries = problem.weights @ np.abs(problem.data.diagonal()) if problem.kind == "kernel" else 0
    # An objective may compute in 32 bits, whose last digits differ between processors.
    share = 1e-5 if problem.source != problem.kind else 1e-9
    return float(share * np.abs(costs).sum() + 8 * np.finfo(float).eps * entries)


def check_value(claimed: float, actual: float, error: float) -> None:
    if not abs(claimed - actual) <= 1e-9 * abs(actual) + error:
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


def verify_clusters(problem: ClusteringProblem, cover: Cover) -> list[np.ndarray]:
    """All of `verify_cover` but the objective. Returns the positions of each cluster's members."""
    index = dict(zip(spell(problem.ids), range(problem.n), strict=True))
    clusters = [_positions(index, members) for members in cover.clusters]
    left_out = [problem.ids[at] for at in check_memberships(problem, clusters)]
    _require(_same_ids(left_out, cover.unassigned), "The unassigned items are not those in no cluster.")
    _require(_same_ids(problem.isolated, cover.isolated), "The isolated nodes are not those of the graph.")
    return clusters


def verify_cover(problem: ClusteringProblem, cover: Cover) -> None:
    """Raise `VerificationError` unless `cover` is a valid cover with the objective that it states."""
    if cover.objective is None:
        _require(not cover.clusters, "There are clusters, but no objective.")
        return
    clusters = verify_clusters(problem, cover)
    if is_on_pairs(problem):
        costs, error = pair_costs(problem, clusters)
    else:
        costs = [cluster_cost(problem, members) for members in clusters]
        error = _checking_error(problem, costs)
    check_value(cover.objective, sum(costs), error)
    check_claims(cover, error)


def check_claims(cover: Cover, error: float) -> None:
    """Raise `VerificationError` unless the cover's bound and status agree with its objective."""
    assert cover.objective is not None
    _require(cover.bound is None or cover.bound <= cover.objective, "The bound is above the objective.")
    if cover.status == Status.OPTIMAL:
        allowed = 1e-6 * abs(cover.objective) + error
        _require(
            cover.gap is not None and cover.gap <= allowed, "It is called optimal, but its bound is lower."
        )


def check_memberships(problem: ClusteringProblem, clusters: Sequence[np.ndarray]) -> np.ndarray:
    """Raise `VerificationError` unless these positions of items are a valid cover. Returns those left out."""
    _require(len(clusters) > 0, "There are no clusters.")
    if not problem.free_k:
        _require(len(clusters) == problem.k, f"There are {len(clusters)} clusters instead of {problem.k}.")
    for name, members in enumerate(clusters):
        _require(len(members) > 0, f"Cluster {name} is empty.")
        _require(np.diff(np.sort(members)).all(), f"Cluster {name} lists an item twice.")
    counts = np.bincount(np.concatenate(clusters), minlength=problem.n)
    total, covered = counts.sum(), np.count_nonzero(counts)
    _require(total == problem.assignments, f"There are {total} assignments instead of {problem.assignments}.")
    _require(covered >= problem.min_covered, f"Only {covered} items are covered, not {problem.min_covered}.")
    if problem.constraints:
        membership = np.zeros((problem.n, len(clusters)), dtype=bool)
        for column, members in enumerate(clusters):
            membership[members, column] = True
        for constraint in problem.constraints:
            if not constraint.holds(problem, membership):
                raise VerificationError(f"The cover breaks a constraint: {constraint}.")
    return np.flatnonzero(counts == 0)


def with_total_of(problem: ClusteringProblem, assignments: int) -> ClusteringProblem:
    """The problem for segments with so many assignments. To them its own number is only a floor."""
    if assignments <= problem.assignments:
        return problem
    return replace(problem, overlap=assignments / problem.n - 1)


def has_giant(problem: ClusteringProblem, largest: int) -> bool:
    """With two clusters or much overlap, even clusters are large too."""
    return largest > max(_GIANT_SHARE * problem.n, 1.8 * problem.assignments / problem.k)


def _trace_terms(problem: ClusteringProblem, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, float]:
    """The diagonal of K, and ``trace(K Z)`` for ``Z = left @ right.T``."""
    data, weights = problem.data, problem.weights[:, None]
    if problem.kind == "graph":
        return np.zeros(problem.n), float(np.vdot(left / weights, data @ (right / weights)))
    if problem.kind == "kernel":
        return data.diagonal(), float(np.vdot(left, data @ right))
    data = data - data[0] if isinstance(data, np.ndarray) else shifted(data, offsets(data))
    return (data * data).sum(axis=1), float(np.vdot(data.T @ left, data.T @ right))


def _indefiniteness(matrix: np.ndarray) -> float:
    """How far the smallest eigenvalue is below 0. Where that is under 1e-10, a quicker test shows it."""
    try:
        np.linalg.cholesky(matrix + 1e-10 * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return float(-np.linalg.eigvalsh(matrix)[0])
    return 0.0


def measure_relaxation(
    problem: ClusteringProblem, model: str, factor: np.ndarray, matrix: np.ndarray | None
) -> tuple[float, float]:
    """The objective and the largest violation at Z = `matrix`, or else at Z = YY'.

    The numbers of clusters f are read off ``Z e = W f``. The two constraints on their sums are
    measured per item, and entries of Z relative to the weights, so no violation grows with n.
    """
    if is_on_pairs(problem):
        return measure_on_pairs(problem, factor, matrix)
    n, k, weights, tight = problem.n, problem.k, problem.weights, model == "tight"
    if matrix is None:
        soft = factor * factor.sum(axis=0) / weights[:, None]
        counts, trace = soft.sum(axis=1), (factor**2).sum(axis=1) @ (1 / weights)
        violations = [-soft.min(), counts.max() - k, soft.max() - 1 if tight else 0]
        if problem.constraints:  # under these, a low-rank point is a cover
            members = soft > 0.5
            violations += [np.abs(soft - members).max()]
            violations += [not each.holds(problem, members) for each in problem.constraints]
        diagonal, cohesion = _trace_terms(problem, factor, factor)
    else:
        roots = np.sqrt(weights)
        scaled = matrix / np.outer(roots, roots)
        counts, trace = matrix.sum(axis=1) / weights, scaled.trace()
        violations = [-scaled.min(), _indefiniteness(scaled), np.abs(scaled - scaled.T).max()]
        if tight:
            ratio = np.sqrt(roots[:, None] / roots)
            violations += [counts.max() - k, (scaled * ratio - scaled.diagonal()[:, None] / ratio).max()]
        if problem.constraints:
            from neotag.models.clustering.constraints.matrix import largest_violation

            violations += [largest_violation(problem, scaled, counts)]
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
    check_value(relaxation.objective, objective, solver_error(problem))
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
