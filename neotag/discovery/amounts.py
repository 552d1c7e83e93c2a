"""Estimating overlap and outliers from a disjoint clustering."""

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

from neotag.blas import one_blas_thread
from neotag.solvers.clustering.communities.objective import Ties
from neotag.solvers.clustering.iterative import distances, iterate
from neotag.solvers.clustering.kmeans import indicator, quick_labels
from neotag.solvers.clustering.levels import renumbered
from neotag.solvers.clustering.multilevel import graphs
from neotag.solvers.clustering.starts import first_guess
from neotag.solvers.clustering.task import Task

_DEVIATIONS = 3  # from the mean distance, for an outlier; the lower of the two values in the paper
_SIGNIFICANCE = 0.01  # so that about one node in a hundred joins a second group by chance
_SAMPLED_POINTS = 3000  # a share is then known to a hundredth or two
_BORDERLINE = 0.75  # of the extra assignments: a clear majority must go to items between two clusters
_TRIES = 5  # one start of k-means often misses a cluster, and the best of five seldom does
_TRY_BUDGET = 2e7  # items x clusters for all tries together: about a second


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


def _good_division(task: Task) -> np.ndarray:
    if graphs.has_long_paths(task.problem):
        return graphs.solve(task, distinct=False)[-1].membership.astype(bool).toarray()
    tries = [
        iterate(task.model, task.product, first_guess(task, attempt), task.run)
        for attempt in range(max(1, task.affordable(_TRY_BUDGET, _TRIES)))
    ]
    return min(tries, key=lambda found: found[1])[0]


def estimate_amounts(task: Task) -> tuple[float, float]:
    """The extra assignments and the outliers, each as a share of the items.

    The task's model must be the one without overlap or outliers.
    """
    model = task.model
    own = _good_division(task)
    outlying, close = (_from_links if model.kernel.is_graph else _from_distances)(task, own)
    return float((close & ~own)[~outlying].sum() / model.n), float(outlying.mean())


def amounts_of_groups(adjacency: sparse.csr_array, labels: np.ndarray, k: int) -> tuple[float, float]:
    """For a division of a graph: the extra assignments and the outliers, as shares of the nodes.

    A node is in a second group if it has more edges there than chance explains, and half as many as is usual
    for a member. The labels from k up, which small components have, are the outliers.
    """
    ties = Ties.of(adjacency.astype(bool).astype(float), labels)
    likely = (ties.links > 1) & (2 * ties.links >= ties.usual)
    extra = (special.pdtrc(ties.links[likely] - 1, ties.strays[likely]) < _SIGNIFICANCE).sum()
    return float(extra / len(labels)), float((labels >= k).mean())


def overlap_marks_borders(points: np.ndarray, k: int, extra: float) -> bool:
    """Whether this many extra assignments would go to items between two clusters.

    They go where they are cheapest. That may be the very core of a tight cluster, or a copy of it for
    which two other clusters are joined.
    """
    sample = points[np.random.default_rng(0).permutation(len(points))[: max(_SAMPLED_POINTS, 10 * k)]]
    with one_blas_thread():
        labels = renumbered(quick_labels(sample, k))
    members, count = indicator(labels, labels.max() + 1), max(1, round(extra * len(sample)))
    sizes, own = members.sum(axis=0), members.toarray() > 0
    means = members.T @ sample / sizes[:, None]
    squared, apart = cdist(sample, means, "sqeuclidean"), cdist(means, means, "sqeuclidean")
    cheapest = np.argsort(np.where(own, np.inf, squared), axis=None)[:count]
    between = (squared - squared[own][:, None] < apart[labels] / 3).ravel()[cheapest]
    joining = (apart / np.add.outer(1 / sizes, 1 / sizes))[np.triu_indices(len(sizes), 1)].min(initial=np.inf)
    copying = joining + np.sort(squared[own])[:count].sum()
    return bool(between.mean() >= _BORDERLINE and squared.ravel()[cheapest].sum() < copying)
