"""The product ``N @ V`` on all threads, into an array that the caller owns."""

import math

import numpy as np
from scipy import sparse

from neotag.jit import vectorised
from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.memory import LINE, aligned_zeros, prefetch
from neotag.solvers.clustering.threads import BLOCK_ROWS, Workers

# BLAS needs longer blocks than a compiled loop to hide the cost of a call from Python.
_DENSE_BLOCK_ROWS = 4 * BLOCK_ROWS
# A block larger than the cache is fetched this many neighbours ahead.
_CACHED_NUMBERS = 500_000
_PREFETCH_DISTANCE = 24


@vectorised
def sparse_product(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
    first: int,
    stride: int,
) -> None:
    n, rank = out.shape
    for start in range(first * BLOCK_ROWS, n, stride * BLOCK_ROWS):
        for i in range(start, min(start + BLOCK_ROWS, n)):
            for c in range(rank):
                out[i, c] = 0.0
            at, end = pointers[i], pointers[i + 1]
            if block.size > _CACHED_NUMBERS:
                for ahead in range(at + _PREFETCH_DISTANCE, min(end + _PREFETCH_DISTANCE, len(columns))):
                    for c in range(0, rank, LINE):
                        prefetch(block, columns[ahead] * rank + c)
            # Four neighbours at a time: their rows load in parallel, and the sum is stored less often.
            while at + 4 <= end:
                p, q, r, s = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
                vp, vq, vr, vs = values[at], values[at + 1], values[at + 2], values[at + 3]
                for c in range(rank):
                    out[i, c] += vp * block[p, c] + vq * block[q, c] + vr * block[r, c] + vs * block[s, c]
                at += 4
            while at < end:
                p, vp = columns[at], values[at]
                for c in range(rank):
                    out[i, c] += vp * block[p, c]
                at += 1


def sparse_parts(
    matrix: sparse.csr_array, numbers: type = np.float64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CSR arrays in the types that the kernels are compiled for."""
    # Unsigned, so that Numba need not check for negative positions.
    columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
    return matrix.indptr.astype(np.int64), columns, np.require(matrix.data, numbers, ["C", "W"])


def stepped(step: sparse.csr_array, rows: np.ndarray, workers: Workers) -> np.ndarray:
    """``step @ rows``, in 32-bit floats."""
    pointers, columns, values = sparse_parts(step, np.float32)
    out = np.empty((step.shape[0], rows.shape[1]), np.float32)
    workers.run(
        len(out), sparse_product, pointers, columns, values, np.ascontiguousarray(rows, np.float32), out
    )
    return out


def _dense_product(matrix: np.ndarray, block: np.ndarray, out: np.ndarray, first: int, stride: int) -> None:
    for start in range(first * _DENSE_BLOCK_ROWS, len(out), stride * _DENSE_BLOCK_ROWS):
        rows = slice(start, start + _DENSE_BLOCK_ROWS)
        np.dot(matrix[rows], block, out=out[rows])


def _transposed_product(
    matrix: np.ndarray, block: np.ndarray, parts: np.ndarray, first: int, stride: int
) -> None:
    for part in range(first, len(parts), stride):
        rows = slice(part * _DENSE_BLOCK_ROWS, (part + 1) * _DENSE_BLOCK_ROWS)
        np.dot(matrix[rows].T, block[rows], out=parts[part])


class Product:
    """Applies one kernel again and again."""

    def __init__(self, kernel: Kernel, workers: Workers) -> None:
        self.kernel, self.workers = kernel, workers
        self.parts = self._transposed_parts = None
        if sparse.issparse(kernel.matrix):
            self.parts = sparse_parts(kernel.matrix)
            if kernel.factored:
                self._transposed_parts = sparse_parts(sparse.csr_array(kernel.matrix.T))

    def __call__(self, block: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = np.empty_like(block) if out is None else out
        self.from_sums(self.sums(block) if self.kernel.factored else block, out)
        self.kernel.subtract_centring(block, out)
        return out

    def sums(self, block: np.ndarray) -> np.ndarray:
        """``matrix.T @ block``, for the kernel's matrix."""
        matrix, n = self.kernel.matrix, self.kernel.n
        if not self.kernel.factored:
            return self.from_sums(block, np.empty_like(block))
        shape = (matrix.shape[1], block.shape[1])
        if self._transposed_parts is not None:
            sums = np.empty(shape)
            self.workers.run(len(sums), sparse_product, *self._transposed_parts, block, sums)
            return sums
        parts = np.empty((math.ceil(n / _DENSE_BLOCK_ROWS), *shape))
        self.workers.run(n, _transposed_product, matrix, block, parts)
        return parts.sum(axis=0)

    def from_sums(self, sums: np.ndarray, out: np.ndarray) -> np.ndarray:
        """``matrix @ sums``."""
        if self.parts is None:
            self.workers.run(len(out), _dense_product, self.kernel.matrix, sums, out)
            return out
        uncached = sums.size > _CACHED_NUMBERS
        if uncached and sums.ctypes.data % (LINE * sums.itemsize):
            unaligned, sums = sums, aligned_zeros(*sums.shape)
            sums[:] = unaligned  # far cheaper than reading one more line for every edge
        self.workers.run(len(out), sparse_product, *self.parts, sums, out)
        return out
