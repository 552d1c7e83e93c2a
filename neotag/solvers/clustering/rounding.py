"""From a non-negative factor to a valid cover."""

from dataclasses import replace

import numpy as np

from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.assignment import assign
from neotag.solvers.clustering.constrained.search import repaired
from neotag.solvers.clustering.iterative import distances_to_means
from neotag.solvers.clustering.move_search import MoveSearch
from neotag.solvers.clustering.starts import kmeans_partition
from neotag.solvers.clustering.task import Relaxed, Task

# The factor only has to be near enough for rounding, so its steps are not tested for convergence.
_FACTOR_STEPS = 300


def completed(task: Task, membership: np.ndarray) -> np.ndarray:
    """Any non-empty clusters, made a valid cover by the cheapest adds and drops."""
    return _constrained(task, _with_totals_met(task, membership))


def _constrained(task: Task, cover: np.ndarray) -> np.ndarray:
    constraints = task.model.constraints
    return cover if constraints is None or constraints.holds(cover) else repaired(task, cover, False)


def _with_totals_met(task: Task, membership: np.ndarray) -> np.ndarray:
    search = MoveSearch(task.model, task.product, membership, distinct=False)
    search.meet_totals()
    return search.membership


def clear_members(soft: np.ndarray) -> np.ndarray:
    """The soft memberships above one half, or above half the column's peak; no cluster is empty."""
    membership = soft > 0.5 * np.minimum(soft.max(axis=0), 1)
    membership[soft.argmax(axis=0), np.arange(soft.shape[1])] = True
    return membership


def round_factor(task: Task, *factors: np.ndarray) -> np.ndarray:
    """The best rounding of any of these n x k factors, as a cover that meets the constraints."""
    return _constrained(task, min((_rounded(task, factor) for factor in factors), key=task.cost))


def _rounded(task: Task, factor: np.ndarray) -> np.ndarray:
    """The best of several roundings.

    Taking the largest soft memberships is right near a cover. Far from one it spends the last
    assignments on faint tails that ruin small clusters, so the clear members are also tried alone,
    completed at exact prices. Points are also simply assigned to the soft clusters' means.
    """
    model = task.model
    soft = model.soft_membership(factor)
    by_price = _with_totals_met(task, clear_members(soft))
    covers = [assign(model, np.negative(soft, out=soft)), by_price]
    if not model.kernel.is_graph:
        covers.append(assign(model, distances_to_means(task.product, factor)))
    return min(covers, key=task.cost)


def square_root(matrix: np.ndarray) -> np.ndarray:
    """R with ``RR'`` equal to an SDP's solution, which is slightly indefinite even when optimal."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values >= min(1e-6, values[-1])
    return vectors[:, kept] * np.sqrt(np.maximum(values[kept], 0))


def non_negative_factor(task: Task, root: np.ndarray) -> np.ndarray:
    """A non-negative V of k columns with VV' close to ``root @ root.T``, by projected gradient."""
    model = task.model
    points = Kernel(np.ascontiguousarray(root), True, model.kernel.root_weights).centred()
    factor = model.factor(kmeans_partition(task.on(replace(model, kernel=points))))
    step = 0.4 / max(1.0, np.linalg.eigvalsh(root.T @ root)[-1])
    for _ in range(_FACTOR_STEPS):
        if task.run.should_stop:
            break
        factor = np.maximum(factor + step * (root @ (root.T @ factor) - factor @ (factor.T @ factor)), 0)
    return factor


def k_columns(task: Task, relaxed: Relaxed) -> np.ndarray:
    """A non-negative factor with k columns, for any relaxation."""
    if relaxed.matrix is None and relaxed.factor.shape[1] == task.model.k:
        return relaxed.factor
    return non_negative_factor(task, relaxed.factor)
