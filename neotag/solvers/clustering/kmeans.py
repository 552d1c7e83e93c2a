"""A quick k-means on dense points, for starts and for guesses rather than for results."""

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.solvers.clustering.lloyd import settle

# The starts are tried on a sample of this many points, or of so many for each cluster if that is more.
_SAMPLE = 3000
_SAMPLE_A_CLUSTER = 20
# There are as many starts as fit in this many pairs of a sampled point and a cluster.
_PAIRS_FOR_STARTS = 500_000
_MOST_STARTS = 24
# The means of the sample are nearly right for all points, which so need fewer steps.
_STEPS_ON_SAMPLE = 15
_STEPS_ON_ALL = 5
# Points are compared with the means so many at a time, which bounds the memory.
_POINTS_AT_ONCE = 20_000


def quick_labels(
    points: np.ndarray, k: int, run: Run | None = None, seed: int = 0, most_starts: int = _MOST_STARTS
) -> np.ndarray:
    """Each point's cluster: the best of a few starts on a sample, then a few steps on all points.

    A cluster can stay empty, as it must where fewer than k points differ.
    """
    from sklearn.cluster import kmeans_plusplus

    run, rng = run or Run(), np.random.default_rng(seed)
    sample = points[rng.permutation(len(points))[: max(_SAMPLE, _SAMPLE_A_CLUSTER * k)]]
    starts = int(np.clip(_PAIRS_FOR_STARTS // (len(sample) * k), 1, most_starts))
    centred = sample - np.median(sample, axis=0)  # the seeding loses its digits far from the origin
    tries = []
    for start in range(starts):
        seeds = kmeans_plusplus(centred, k, random_state=(seed * _MOST_STARTS + start) % 2**32)[1]
        tries.append(settled_means(sample, sample[seeds], _STEPS_ON_SAMPLE, run))
        if run.should_stop:
            break
    best = min(tries, key=lambda means: _cost(sample, means))
    return nearest_means(points, settled_means(points, best, _STEPS_ON_ALL, run))


def settled_means(points: np.ndarray, means: np.ndarray, steps: int, run: Run) -> np.ndarray:
    """The means after at most so many of Lloyd's steps. One that no point is nearest to stays put."""

    def step(means: np.ndarray) -> np.ndarray:
        members = indicator(nearest_means(points, means), len(means))
        sizes = members.sum(axis=0)[:, None]
        return np.where(sizes > 0, members.T @ points / np.maximum(sizes, 1), means)

    def movement(after: np.ndarray, before: np.ndarray) -> float:
        return float(np.abs(after - before).max())  # every step that moves a mean lowers the cost

    return settle(means, step, movement, run, limit=steps)


def nearest_means(points: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each point, the number of its nearest mean."""
    # Each squared distance is compared with that to a central point o, so that no large number is squared:
    # |x - m|^2 - |x - o|^2 = 2 (m - o)'((m + o) / 2 - x).
    central = np.median(means, axis=0)
    directions = means - central
    halfway = np.einsum("cj,cj->c", directions, means + central) / 2
    labels = np.empty(len(points), np.int64)
    for start in range(0, len(points), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        labels[part] = (points[part] @ directions.T - halfway).argmax(axis=1)
    return labels


def _cost(points: np.ndarray, means: np.ndarray) -> float:
    return float(((points - means[nearest_means(points, means)]) ** 2).sum())


def indicator(labels: np.ndarray, count: int) -> sparse.csr_array:
    """Items x groups, with a 1 for each item's group."""
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_array((ones, labels, np.arange(len(labels) + 1)), (len(labels), count))
