"""Estimating overlap and outliers from a disjoint clustering."""

import numpy as np

from neotag.solvers.clustering.iterative import distances, iterate
from neotag.solvers.clustering.starts import first_guess
from neotag.solvers.clustering.task import Task

_DEVIATIONS = 3
_TRIES, _TRY_BUDGET = 5, 2e7


def _from_distances(task: Task, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Outliers are far from their mean, as in Whang, Dhillon and Gleich (2015).

    Their rules for overlap compare whole distances, and in many dimensions those are all alike. So an item
    is close to another cluster if it is no outlier there and lies a third of the way to that mean, or more.
    """
    kernel = task.model.kernel
    squared = distances(task.model, task.product, own)[0]
    squared[squared < 1e-12 * kernel.scale] = 0
    mean_squared = own.T @ squared / (kernel.weights @ own)[:, None]
    between_means = (mean_squared - mean_squared.diagonal()[:, None])[own.argmax(axis=1)]
    squared /= kernel.weights[:, None]
    table = np.sqrt(squared)
    to_own = table[own]
    outlying = to_own > to_own.mean() + _DEVIATIONS * to_own.std() + 1e-9 * to_own.max()
    reach = table.mean(axis=0, where=own) + _DEVIATIONS * table.std(axis=0, where=own)
    return outlying, (table < reach) & (squared - squared[own][:, None] < between_means / 3)


def _from_links(task: Task, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For graphs, a node's edge weight towards each cluster stands in for distance.

    A node is close to a cluster if that weight is at least half of what it has towards its own cluster.
    A hub can miss that everywhere, so half of a typical member's weight also counts, if it is above chance.
    """
    kernel = task.model.kernel
    roots, degrees = kernel.root_weights[:, None], kernel.weights
    links = task.product(own * roots) * roots
    share = links[own] / degrees
    outlying = share < min(share.mean() - _DEVIATIONS * share.std(), 0.5)
    typical = np.array([np.median(column[members]) for column, members in zip(links.T, own.T, strict=True)])
    chance = np.outer(degrees, degrees @ own / degrees.sum())
    nudged = links * (1 + 1e-9)  # whole-number weights often tie
    return outlying, (2 * nudged >= links[own][:, None]) | (
        (2 * nudged >= typical) & (links > 1.001 * chance)
    )


def estimate_amounts(task: Task) -> tuple[float, float]:
    """The extra assignments and the outliers, each as a share of the items.

    The task's model must be the one without overlap or outliers.
    """
    model = task.model
    tries = [
        iterate(model, task.product, first_guess(task, attempt), task.run)
        for attempt in range(max(1, task.affordable(_TRY_BUDGET, _TRIES)))
    ]
    own = min(tries, key=lambda found: found[1])[0]
    outlying, close = (_from_links if model.kernel.is_graph else _from_distances)(task, own)
    return float((close & ~own)[~outlying].sum() / model.n), float(outlying.mean())
