"""The assignment step: the cheapest valid cover for given (item, cluster) costs."""

import numpy as np

from neotag.models.clustering.model import CoverModel


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """A mask of the `count` smallest values. Ties go to the first, on every processor alike."""
    if count == 0:
        return np.zeros(len(values), dtype=bool)
    threshold = np.partition(values, count - 1)[count - 1]
    chosen = values < threshold
    chosen[np.flatnonzero(values == threshold)[: count - np.count_nonzero(chosen)]] = True
    return chosen


def cheapest_pairs(model: CoverModel, costs: np.ndarray) -> np.ndarray:
    """Give the items that must be covered their nearest column, then take the cheapest other pairs."""
    nearest = costs.argmin(axis=1)
    covered = np.flatnonzero(_smallest(costs[np.arange(model.n), nearest], model.min_covered))
    first = covered, nearest[covered]
    first_costs = costs[first]
    costs[first] = np.inf  # for a moment, which saves a copy of the table
    membership = _smallest(costs.ravel(), model.assignments - model.min_covered).reshape(costs.shape)
    membership[first] = True
    costs[first] = first_costs
    return membership


def assign(model: CoverModel, costs: np.ndarray) -> np.ndarray:
    """The cheapest valid cover."""
    membership = cheapest_pairs(model, costs)
    if not membership.any(axis=0).all():
        _fill_empty_clusters(membership, costs)
    return membership


def _fill_empty_clusters(membership: np.ndarray, costs: np.ndarray) -> None:
    """Hand each the assignment that costs least extra there."""
    items, clusters = np.nonzero(membership)
    sizes = membership.sum(axis=0)
    for empty in np.flatnonzero(sizes == 0):
        extra = np.where(sizes[clusters] > 1, costs[items, empty] - costs[items, clusters], np.inf)
        at = extra.argmin()
        membership[items[at], clusters[at]] = False
        membership[items[at], empty] = True
        sizes[clusters[at]] -= 1
        sizes[empty] = 1
        clusters[at] = empty
