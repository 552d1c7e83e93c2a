"""Estimating overlap and outliers from a disjoint clustering."""

import numpy as np

from neotag.solvers.clustering.iterative import distances, iterate
from neotag.solvers.clustering.plan import Plan
from neotag.solvers.clustering.starts import first_guess

_OUTLIER_DEVIATIONS = 3
_OVERLAP_DEVIATIONS = 1
_TRIES, _TRY_BUDGET = 5, 2e7


def _from_distances(plan: Plan, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rules of Whang, Dhillon and Gleich (2015), on distances to the cluster means."""
    kernel = plan.model.kernel
    squared = distances(plan.model, plan.product, own)[0]
    squared[squared < 1e-12 * kernel.scale] = 0
    table = np.sqrt(squared / kernel.weights[:, None])
    to_own = table[own]
    outlying = to_own > to_own.mean() + _OUTLIER_DEVIATIONS * to_own.std() + 1e-9 * to_own.max()
    reach = table.mean(axis=0, where=own) + _OVERLAP_DEVIATIONS * table.std(axis=0, where=own)
    # In many dimensions all distances are alike, and being within reach means little alone:
    # the item must also be nearer to that cluster than to the others on average.
    nearer = table * (plan.model.k + 1) < table.sum(axis=1, keepdims=True)
    return outlying, (table < reach) & (nearer | (plan.model.k == 2))


def _from_links(plan: Plan, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For graphs, the share of a node's edge weight that goes to each cluster stands in for distance."""
    kernel = plan.model.kernel
    roots = kernel.root_weights[:, None]
    shares = plan.product(own * roots) / roots
    to_own = shares[own]
    outlying = to_own < min(to_own.mean() - _OUTLIER_DEVIATIONS * to_own.std(), 0.5)
    return outlying, shares >= 0.5 * to_own[:, None] + 1e-12


def estimate_amounts(plan: Plan) -> tuple[float, float]:
    """The extra assignments and the outliers, each as a share of the items.

    The plan's model must be the one without overlap or outliers.
    """
    model = plan.model
    tries = [
        iterate(model, plan.product, first_guess(plan, attempt), plan.run)
        for attempt in range(max(1, plan.affordable(_TRY_BUDGET, _TRIES)))
    ]
    own = min(tries, key=lambda found: found[1])[0]
    outlying, close = (_from_links if model.kernel.is_graph else _from_distances)(plan, own)
    return float((close & ~own)[~outlying].sum() / model.n), float(outlying.mean())
