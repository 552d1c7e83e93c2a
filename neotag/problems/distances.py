"""Squared distances that keep their digits.

The quick formula ``|x|^2 - 2 x'y + |y|^2`` fails for two points that are close to each other and far from
the origin. Moving the origin to the data's mean is not enough: one sentinel such as 1e8 drags the mean away.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

# Squaring a number this many standard deviations from zero costs four of its sixteen digits.
_FAR_FROM_ZERO = 100
# A distance below this share of the squares that it came from has lost three digits, and is measured again.
_DOUBTFUL_SHARE = 1e-3
# Temporary arrays hold about this many numbers.
_NUMBERS_AT_ONCE = 2_000_000


def offsets(values: sparse.csr_array) -> np.ndarray:
    """The mean of each column that lies far from zero, such as a timestamp; 0 for the other columns."""
    means = values.mean(axis=0)
    variances = values.power(2).mean(axis=0) - means**2  # inexact only where it is tiny beside the mean
    return np.where(means**2 > _FAR_FROM_ZERO**2 * variances, means, 0)


def shifted(values: Matrix, by: np.ndarray) -> Matrix:
    """The points minus `by`. A column with an offset has hardly any zero, so sparse points stay as sparse."""
    if isinstance(values, np.ndarray):
        return values - by
    if not by.any():
        return values
    ones = sparse.csr_array(np.ones((values.shape[0], 1)))
    return sparse.csr_array(values - ones @ sparse.csr_array([by]))


def squared_distances(points: Matrix, others: Matrix, negligible: float = 0.0) -> np.ndarray:
    """Points x others, each to about 13 digits of itself plus `negligible`."""
    from sklearn.metrics import euclidean_distances

    origin = points.mean(axis=0) if isinstance(points, np.ndarray) else offsets(points)
    moved = shifted(points, origin)
    moved_others = moved if others is points else shifted(others, origin)
    squared = euclidean_distances(moved, moved_others, squared=True)
    lengths, other_lengths = squared_lengths(moved), squared_lengths(moved_others)
    step = max(1, _NUMBERS_AT_ONCE // len(other_lengths))
    for start in range(0, len(lengths), step):
        part = slice(start, start + step)
        squares = lengths[part, None] + other_lengths
        first, second = np.nonzero(squared[part] + negligible < _DOUBTFUL_SHARE * squares)
        first += start
        squared[first, second] = _from_differences(points, others, first, second)
    return squared


def _from_differences(points: Matrix, others: Matrix, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The squared distance of each of the points `first` to the one of `others` in `second`."""
    stored_a_pair = 1 + points.size // points.shape[0] + others.size // others.shape[0]
    step = max(1, _NUMBERS_AT_ONCE // stored_a_pair)
    squared = np.empty(len(first))
    for start in range(0, len(first), step):
        part = slice(start, start + step)
        squared[part] = squared_lengths(points[first[part]] - others[second[part]])
    return squared


def squared_lengths(points: Matrix) -> np.ndarray:
    if isinstance(points, np.ndarray):
        return np.einsum("ij,ij->i", points, points)
    return points.power(2).sum(axis=1)
