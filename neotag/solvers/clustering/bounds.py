"""Certified lower bounds from the kernel's eigenvalues: weaker than the SDP's, but for any size."""

import math

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from neotag.models.clustering.kernel import Kernel
from neotag.problems.kernels import as_dense
from neotag.solvers.clustering.task import Task

# Up to this size, all eigenvalues of a matrix take about a second.
_DENSE_LIMIT = 1500
# The chance that a bound from a random vector is wrong; see `_ceiling`.
FAILURE_CHANCE = 1e-15
# A bound is lowered by this share of the sums that it is made from.
_ROUNDING = 1e-11


def cheap_spectrum(kernel: Kernel) -> np.ndarray | None:
    """The eigenvalues of N on the complement of s, falling, where that is cheap. Zeros may be missing."""
    unit = kernel.root_weights / np.linalg.norm(kernel.root_weights)
    if kernel.factored and kernel.matrix.shape[1] < min(kernel.n, _DENSE_LIMIT):
        gram = as_dense(kernel.matrix.T @ kernel.matrix)
        mean = kernel.matrix.T @ unit
        return np.linalg.eigvalsh(gram - np.outer(mean, mean))[::-1]
    if kernel.n > _DENSE_LIMIT:
        return None
    # s is an eigenvector; send it below all the others, and leave it out.
    matrix = kernel.dense()
    return np.linalg.eigvalsh(matrix - 3 * np.linalg.norm(matrix) * np.outer(unit, unit))[:0:-1]


def _ceiling(task: Task) -> float:
    """An upper bound on N's largest eigenvalue on the complement of s.

    Lanczos only approaches that eigenvalue from below. So its estimate is put to a test: a Chebyshev
    polynomial p stays within 1 up to the estimate and soars beyond it, and for a Gaussian vector g,
    ``p(largest) <= |p(N) g| / FAILURE_CHANCE`` except with that probability.
    """
    kernel, run = task.model.kernel, task.run
    unit = (kernel.root_weights / np.linalg.norm(kernel.root_weights))[:, None]

    def apply(vector: np.ndarray) -> np.ndarray:
        if run.should_stop:
            raise TimeoutError
        applied = task.product(np.ascontiguousarray(vector).reshape(-1, 1))
        return applied - unit * np.vdot(unit, applied)

    # No eigenvalue is farther from zero than the radius, or lower than the floor.
    radius = 1.0
    if not kernel.is_graph:
        squares = float((kernel.matrix**2).sum())
        radius = squares if kernel.factored else math.sqrt(squares)
    floor = 0.0 if kernel.factored else -radius
    steps = max(200, task.affordable(1e10 * task.model.k, 3000))
    gaussian = task.rng.standard_normal((kernel.n, 1))
    try:
        operator = LinearOperator((kernel.n, kernel.n), matvec=apply, dtype=float)
        estimate = eigsh(operator, 1, which="LA", v0=gaussian[:, 0], tol=1e-4, return_eigenvectors=False)[0]
        top = max(float(estimate), 0.0) + 1e-9 * radius
        centre, half = (top + floor) / 2, (top - floor) / 2
        previous = task.rng.standard_normal((kernel.n, 1))
        current = (apply(previous) - centre * previous) / half
        degree = 1
        while degree < steps and np.abs(current).max() < 1e50:
            previous, current = current, 2 * (apply(current) - centre * current) / half - previous
            degree += 1
    except (ArpackError, TimeoutError):
        return radius
    growth = max(1.0, float(np.linalg.norm(current)) / FAILURE_CHANCE)
    return min(radius, centre + half * math.cosh(math.acosh(growth) / degree))


def rounding_margin(kernel: Kernel, k: int) -> float:
    """The most that rounding can have added to a bound from k eigenvalues and the diagonal."""
    return float(_ROUNDING * (k * kernel.scale + np.abs(kernel.bare_diagonal).sum()))


def eigenvalue_bound(task: Task, covers: bool = True) -> float:
    """A lower bound on every cover or, without `covers`, on the task's SDP."""
    model, kernel, k = task.model, task.model.kernel, task.model.k
    totals, most = (model.totals, k) if covers else (task.totals, np.inf)
    spectrum = cheap_spectrum(kernel)
    largest = _ceiling(task) if spectrum is None else float(spectrum.max(initial=0))
    along_s = 1.0 if kernel.is_graph else 0.0  # the eigenvalue of s
    share = kernel.weights / kernel.weights.sum()
    # A cluster's v'Nv is at most `largest`, except for its part along s, whose square is its share of weight.
    bounds = [totals.cheapest(kernel.diagonal + (largest - along_s) * share, most) - k * largest]

    # Disjoint clusters are orthonormal (Ky Fan). For vectors, dropping the overlap only lowers the cost.
    if covers and spectrum is not None and (kernel.factored or model.assignments == model.min_covered):
        free = k - 1 if kernel.is_graph or model.min_covered == model.n else k  # if s is among them
        own = np.partition(kernel.diagonal, model.min_covered - 1)[: model.min_covered].sum()
        bounds.append(own - along_s - np.maximum(spectrum[:free], 0).sum())
    # No cluster of a graph costs less than -1, and none of vectors less than 0.
    bound = float(max(bounds) - rounding_margin(kernel, k))
    if kernel.is_graph:
        return max(bound, -k)
    return max(bound, 0.0) if kernel.factored else bound
