"""Preparing vectors and kernel matrices for clustering."""

import math
from typing import TypeAlias

import numpy as np
import psutil
from scipy import sparse

from neotag.errors import InputError, TooLargeError

Matrix: TypeAlias = np.ndarray | sparse.csr_array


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
        spread = (values.power(2).mean(axis=0) - values.mean(axis=0) ** 2).sum()
    return float(1 / spread) if spread > 0 else 1.0


def rbf_kernel(values: Matrix, gamma: float) -> np.ndarray:
    from sklearn.metrics import pairwise
    from threadpoolctl import threadpool_limits

    if not (math.isfinite(gamma) and gamma > 0):
        raise InputError(f"gamma must be a positive number, not {gamma!r}.")
    needed = 3 * 8 * values.shape[0] ** 2
    if needed > psutil.virtual_memory().available:
        raise TooLargeError(
            f"An RBF kernel of {values.shape[0]:,} items needs about {needed / 1e9:,.0f} GB; "
            "use the linear kernel, or cluster a nearest-neighbour graph."
        )
    if isinstance(values, np.ndarray):
        values = values - values.mean(axis=0)  # distances lose their digits far from the origin
    with threadpool_limits(1):  # the same bits on any number of threads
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
