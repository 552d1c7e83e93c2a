"""Preparing vectors and kernel matrices for clustering."""

import math

import numpy as np
import psutil
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.errors import InputError, TooLargeError
from neotag.problems.distances import Matrix, offsets, shifted, squared_distances, squared_lengths

# BLAS is the faster once this share of the entries is not zero.
_DENSE_ENOUGH = 1 / 8


def as_dense(values: Matrix) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def best_storage(values: Matrix) -> Matrix:
    """The columns in use, dense or sparse by their content alone, so that storage cannot change a result."""
    if isinstance(values, np.ndarray):
        counts = np.count_nonzero(values, axis=0)
        used, filled = np.flatnonzero(counts), counts.sum()
    else:
        used = np.unique(values.indices[values.data != 0])
        filled = np.count_nonzero(values.data)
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


def deviations(values: Matrix) -> np.ndarray:
    """What `standardized` divides each column by."""
    from sklearn.preprocessing import StandardScaler

    return StandardScaler(with_mean=False).fit(values).scale_


def default_gamma(values: Matrix) -> float:
    """1 over the summed variance of the columns, so that the kernel ignores the data's scale."""
    if isinstance(values, np.ndarray):
        spread = values.var(axis=0).sum()
    else:
        values = shifted(values, offsets(values))
        spread = squared_lengths(values).mean() - (values.mean(axis=0) ** 2).sum()
    return float(1 / spread) if spread > 0 else 1.0


def rbf_kernel(values: Matrix, gamma: float) -> np.ndarray:
    """``exp(-gamma |x - y|^2)`` for each pair of the points."""
    if not (math.isfinite(gamma) and gamma > 0):
        raise InputError(f"gamma must be a positive number, not {gamma!r}.")
    needed = 3 * 8 * values.shape[0] ** 2  # the matrix and two temporary ones, in float64
    if needed > psutil.virtual_memory().available:
        raise TooLargeError(
            f"An RBF kernel of {values.shape[0]:,} items needs about {needed / 1e9:,.0f} GB; "
            "use the linear kernel, or cluster a nearest-neighbour graph."
        )
    with one_blas_thread():
        matrix = squared_distances(values, values, negligible=1 / gamma)
    matrix *= -gamma
    return check_kernel(np.exp(matrix, out=matrix))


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
