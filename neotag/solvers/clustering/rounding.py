"""From a non-negative factor to a valid cover."""

from dataclasses import replace

import numpy as np

from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.assignment import assign
from neotag.solvers.clustering.exact import ExactSearch
from neotag.solvers.clustering.iterative import distances_to_means
from neotag.solvers.clustering.plan import Plan
from neotag.solvers.clustering.starts import kmeans_partition

_FACTOR_STEPS = 300


def completed(plan: Plan, membership: np.ndarray) -> np.ndarray:
    """Any non-empty clusters, made a valid cover by the cheapest adds and drops."""
    search = ExactSearch(plan.model, plan.product, membership, distinct=False)
    search.meet_totals()
    return search.membership


def clear_members(soft: np.ndarray) -> np.ndarray:
    """The soft memberships above one half, or above half the column's peak; no cluster is empty."""
    membership = soft > 0.5 * np.minimum(soft.max(axis=0), 1)
    membership[soft.argmax(axis=0), np.arange(soft.shape[1])] = True
    return membership


def round_factor(plan: Plan, factor: np.ndarray) -> np.ndarray:
    """The best of several roundings of an n x k factor.

    Taking the largest soft memberships is right near a cover. Far from one it spends the last
    assignments on faint tails that ruin small clusters, so the clear members are also tried alone,
    completed at exact prices. Points are also simply assigned to the soft clusters' means.
    """
    model = plan.model
    soft = model.soft_membership(factor)
    by_price = completed(plan, clear_members(soft))
    covers = [assign(model, np.negative(soft, out=soft)), by_price]
    if not model.kernel.is_graph:
        covers.append(assign(model, distances_to_means(plan.product, factor)))
    return min(covers, key=plan.cost)


def non_negative_factor(plan: Plan, root: np.ndarray) -> np.ndarray:
    """A non-negative V of k columns with VV' close to ``root @ root.T``, by projected gradient."""
    model = plan.model
    rows = Kernel(np.ascontiguousarray(root), True, model.kernel.root_weights).centred()
    factor = model.factor(kmeans_partition(plan.on(replace(model, kernel=rows))))
    step = 0.4 / max(1.0, np.linalg.eigvalsh(root.T @ root)[-1])
    for _ in range(_FACTOR_STEPS):
        if plan.run.should_stop:
            break
        factor = np.maximum(factor + step * (root @ (root.T @ factor) - factor @ (factor.T @ factor)), 0)
    return factor
