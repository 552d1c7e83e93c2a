"""A quick k-means, for groups that the solvers start from and not for results."""

import numpy as np
from scipy import sparse

_SAMPLE, _SAMPLE_A_CLUSTER = 3000, 20
# Starts: as many as fit in this many (sampled rows x clusters).
_MOST_STARTS, _PAIRS_FOR_STARTS = 24, 500_000
_STEPS, _LAST_STEPS = 15, 5
_BLOCK_ROWS = 20_000


def quick_labels(rows: np.ndarray, k: int) -> np.ndarray:
    """The best of a few starts on a sample, then a few steps on all rows."""
    from sklearn.cluster import kmeans_plusplus

    sample = rows[np.random.default_rng(0).permutation(len(rows))[: max(_SAMPLE, _SAMPLE_A_CLUSTER * k)]]
    starts = int(np.clip(_PAIRS_FOR_STARTS // (len(sample) * k), 1, _MOST_STARTS))
    tries = (
        _lloyd(sample, kmeans_plusplus(sample, k, random_state=seed)[0], _STEPS) for seed in range(starts)
    )
    means = min(tries, key=lambda means: ((sample - means[_nearest(sample, means)]) ** 2).sum())
    return _nearest(rows, _lloyd(rows, means, _LAST_STEPS))


def _nearest(rows: np.ndarray, means: np.ndarray) -> np.ndarray:
    halves, blocks = (means**2).sum(axis=1) / 2, range(0, len(rows), _BLOCK_ROWS)
    return np.concatenate([(rows[at : at + _BLOCK_ROWS] @ means.T - halves).argmax(axis=1) for at in blocks])


def _lloyd(rows: np.ndarray, means: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        members = indicator(_nearest(rows, means), len(means))
        sizes = members.sum(axis=0)[:, None]
        means, before = np.where(sizes > 0, members.T @ rows / np.maximum(sizes, 1), means), means
        if np.array_equal(means, before):
            break
    return means


def indicator(labels: np.ndarray, count: int) -> sparse.csr_array:
    """Rows x groups, with a 1 for each row's group."""
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_array((ones, labels, np.arange(len(labels) + 1)), (len(labels), count))
