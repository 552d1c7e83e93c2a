"""The leading eigenpairs of a matrix that changes a little from step to step."""

from typing import Self

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

# Vectors followed beyond the rank, so that an eigenvalue is seen before it matters.
_SPARE = 4
# A span wider than this share of the items costs more than a dense decomposition.
_DENSE_SHARE = 0.7
# Up to this many items, all eigenvalues cost no more than a few steps, and give the smallest exactly.
_DENSE_ITEMS = 250
# Each try allows eight times the slack of the one before.
_CHOLESKY_TRIES = 5
# A lost eigenvector is sought by a dense decomposition up to so many items, and else by so many products.
_RESCUE_ITEMS = 1000
_RESCUE_DEPTH = 6


def simplex_weights(values: np.ndarray, total: float) -> np.ndarray:
    """The positive part of the projection of falling `values` on ``x >= 0, sum x = total``."""
    shifts = (values.cumsum() - total) / np.arange(1, len(values) + 1)
    rank = max(int(np.count_nonzero(values > shifts)), 1)
    return values[:rank] - shifts[rank - 1]


def dense_pairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All eigenvalues, falling, and their vectors as rows."""
    values, vectors, failed = lapack.dsyevd(matrix)
    if failed:  # divide and conquer can, on rare matrices with many equal eigenvalues
        values, vectors = scipy.linalg.eigh(matrix, driver="ev")
    return values[::-1], vectors.T[::-1]


def eigenvalue_floor(matrix: np.ndarray, estimate: float, slack: float) -> float:
    """A number that is proven to be at most the smallest eigenvalue.

    An iterative `estimate` lies above that eigenvalue, so it proves nothing. But a Cholesky factorisation
    of the matrix less ``estimate - slack`` only succeeds if nothing lies below, up to a known rounding
    error (Rump, 2006), and it costs a small part of a decomposition.
    """
    n, size = len(matrix), float(np.linalg.norm(matrix))
    precision = 4 * (n + 1) * np.finfo(float).eps
    if n <= _DENSE_ITEMS:
        return float(np.linalg.eigvalsh(matrix)[0]) - precision * size
    diagonal, slack = matrix.diagonal().copy(), max(slack, precision * size)
    for _ in range(_CHOLESKY_TRIES):
        shifted = matrix.copy()
        np.fill_diagonal(shifted, diagonal - (estimate - slack))
        if lapack.dpotrf(shifted.T, clean=False, overwrite_a=True)[1] == 0:
            return estimate - slack - precision * float(np.abs(diagonal).sum() + n * abs(estimate - slack))
        slack *= 8
    return -size * (1 + precision)


class Subspace:
    """Projects on ``X positive semidefinite, trace X = k`` by warm-started subspace iteration.

    Set `lost` when the basis is known to miss an eigenvector; the next projection then looks harder.
    """

    def __init__(self, basis: np.ndarray, k: float) -> None:
        self.basis, self.k, self.lost = basis, k, False

    @classmethod
    def around(cls, roots: np.ndarray, k: int) -> Self:
        """A start from s, which is close to a leading eigenvector, and fixed noise."""
        noise = np.random.default_rng(0).standard_normal((k + _SPARE, len(roots)))
        return cls(np.linalg.qr(np.vstack([roots, noise]).T)[0].T, k)

    def leading(self, matrix: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Approximate leading pairs, from the span of the basis and of `depth` products with it."""
        if (depth + 1) * len(self.basis) > _DENSE_SHARE * len(matrix):
            return dense_pairs(matrix)
        blocks = [self.basis]
        for _ in range(depth):
            blocks.append(blocks[-1] @ matrix)
        # Householder reflections stay orthogonal where the products add almost nothing to the span.
        packed, reflectors, *_ = lapack.dgeqrf(np.concatenate(blocks).T, overwrite_a=True)
        span = lapack.dorgqr(packed, reflectors, overwrite_a=True)[0].T
        # The first rows are the orthonormal basis again, up to signs, so their product is known already.
        width = len(self.basis)
        head = (span[:width] @ self.basis.T) @ (blocks[1] @ span.T)
        values, rotation = dense_pairs(np.vstack([head, span[width:] @ matrix @ span.T]))
        return values, rotation @ span

    def project(self, matrix: np.ndarray) -> np.ndarray:
        """A factor F with ``X = F'F``."""
        if self.lost and len(matrix) <= _RESCUE_ITEMS:
            values, vectors = dense_pairs(matrix)
        else:
            values, vectors = self.leading(matrix, _RESCUE_DEPTH if self.lost else 1)
        self.lost = False
        weights = simplex_weights(values, self.k)
        rank = len(weights)
        self.basis = vectors[: rank + _SPARE + rank // 4].copy()
        return vectors[:rank] * np.sqrt(weights)[:, None]
