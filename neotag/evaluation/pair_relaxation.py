"""The value and the violation of a point of the relaxations on pairs, from their definition."""

import numpy as np

from neotag.models.clustering.constraints.built_in import CannotLink, MustLink
from neotag.models.clustering.pair_objectives import weights_of
from neotag.problems import ClusteringProblem


def measure_on_pairs(
    problem: ClusteringProblem, factor: np.ndarray, matrix: np.ndarray | None
) -> tuple[float, float]:
    """The value with its sign reversed, and the largest violation, at X = `matrix` or else at X = VV'."""
    weights = weights_of(problem)
    least_share = 0.0 if problem.free_k else 1 / problem.k
    first, second, wanted = _links(problem)
    if matrix is None:
        value = np.vdot(weights.links @ factor, factor) - np.square(weights.masses @ factor).sum()
        diagonal = np.square(factor).sum(axis=1)
        linked = (factor[first] * factor[second]).sum(axis=1)
        violations = [-factor.min(), _indefiniteness_of_product(factor, least_share)]
    else:
        value = np.vdot(weights.dense(), matrix)
        diagonal = matrix.diagonal()
        linked = matrix[first, second]
        indefiniteness = -np.linalg.eigvalsh(matrix - least_share)[0]
        violations = [-matrix.min(), indefiniteness, np.abs(matrix - matrix.T).max()]
    violations += [np.abs(diagonal - 1).max(), np.abs(linked - wanted).max(initial=0)]
    return -float(value), float(max(violations))


def _links(problem: ClusteringProblem) -> np.ndarray:
    """Three rows: the two positions of each link, and its entry of X."""
    links = [
        (*constraint.positions(problem), isinstance(constraint, MustLink))
        for constraint in problem.constraints
        if isinstance(constraint, MustLink | CannotLink) and constraint.data(problem)
    ]
    return np.array(links, dtype=int).reshape(-1, 3).T


def _indefiniteness_of_product(factor: np.ndarray, share: float) -> float:
    """How far the smallest eigenvalue of ``VV' - share 11'`` is below zero, from a basis of its columns."""
    if share == 0:
        return 0.0
    small = np.linalg.qr(np.column_stack([factor, np.ones(len(factor))])).R
    signs = np.append(np.ones(factor.shape[1]), -share)
    return -float(np.linalg.eigvalsh(small * signs @ small.T)[0])
