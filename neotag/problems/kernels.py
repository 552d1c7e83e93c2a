"""Preparing vectors and kernel matrices for clustering."""

import math
from typing import TypeAlias

import numpy as np
import psutil
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.errors import InputError, TooLargeError

Matrix: TypeAlias = np.ndarray | sparse.csr_array

# Squaring a number this many standard deviations from zero costs four of its sixteen digits.
_FAR_FROM_ZERO = 100
# BLAS is the faster once this share of the entries is not zero.
_DENSE_ENOUGH = 1 / 8


def as_dense(values: Matrix) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def offsets(values: sparse.csr_array) -> np.ndarray:
    """The mean of each column that lies far from zero, such as a timestamp; 0 for the other columns."""
    means = values.mean(axis=0)
    return np.where(means**2 > _FAR_FROM_ZERO**2 * (values.power(2).mean(axis=0) - means**2), means, 0)


def shifted(values: sparse.csr_array, by: np.ndarray) -> sparse.csr_array:
    """The rows minus `by`. A column with an offset has hardly any zero, so the matrix stays as sparse."""
    if not by.any():
        return values
    return sparse.csr_array(values - sparse.csr_array(np.ones((values.shape[0], 1))) @ sparse.csr_array([by]))


def best_storage(values: Matrix) -> Matrix:
    """The columns in use, dense or sparse by their content alone, so that storage cannot change a result."""
    if isinstance(values, np.ndarray):
        counts = np.count_nonzero(values, axis=0)
        used, filled = np.flatnonzero(counts), counts.sum()
    else:
        used, filled = np.unique(values.indices[values.data != 0]), np.count_nonzero(values.data)
    if len(used) < values.shape[1]:
        values = values[:, used if len(used) else [0]]  # hashed features can be mostly empty columns
    if filled >= _DENSE_ENOUGH * values.shape[0] * len(used):
        return as_dense(values)
    values = sparse.csr_array(values, copy=True)
    values.eliminate_zeros()
    values.sort_indices()
    return shifted(values, offsets(values))


def standardized(values: Matrix) -> Matrix:
    """Columns at unit variance. They are not centred: that changes no distance, and fills sparse data."""
    from sklearn.preprocessing import StandardScaler

    scaled = StandardScaler(with_mean=False).fit_transform(values)
    return sparse.csr_array(scaled) if sparse.issparse(scaled) else scaled


def default_gamma(values: Matrix) -> float:
    """1 over the summed variance of the columns, so that the kernel ignores the data's scale."""
    if isinstance(values, np.ndarray):
        spread = values.var(axis=0).sum()
    else:
        values = shifted(values, offsets(values))
        spread = (values.power(2).mean(axis=0) - values.mean(axis=0) ** 2).sum()
    return float(1 / spread) if spread > 0 else 1.0


def rbf_kernel(values: Matrix, gamma: float) -> np.ndarray:
    from sklearn.metrics import pairwise

    if not (math.isfinite(gamma) and gamma > 0):
        raise InputError(f"gamma must be a positive number, not {gamma!r}.")
    needed = 3 * 8 * values.shape[0] ** 2
    if needed > psutil.virtual_memory().available:
        raise TooLargeError(
            f"An RBF kernel of {values.shape[0]:,} items needs about {needed / 1e9:,.0f} GB; "
            "use the linear kernel, or cluster a nearest-neighbour graph."
        )
    # Distances lose their digits far from the origin.
    values = (
        values - values.mean(axis=0) if isinstance(values, np.ndarray) else shifted(values, offsets(values))
    )
    with one_blas_thread():
        matrix = pairwise.rbf_kernel(values, gamma=gamma)
    return check_kernel(matrix)


def check_kernel(matrix: Matrix) -> Matrix:
    """The matrix made exactly symmetric, if it is so up to rounding."""
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A kernel matrix must be square, not {matrix.shape[0]} x {matrix.shape[1]}.")
    asymmetry = abs(matrix - matrix.T).max()
    if asymmetry > 1e-6 * abs(matrix).max():
        raise InputError(f"A kernel matrix must be symmetric; K and K' differ by up to {asymmetry:g}.")
    if asymmetry == 0:
        return matrix
    mean = (matrix + matrix.T) / 2
    return sparse.csr_array(mean) if sparse.issparse(mean) else np.ascontiguousarray(mean)
