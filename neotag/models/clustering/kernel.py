"""The kernel of a problem as an operator, so that no n x n array is needed.

Everything works in the scaled form ``N = W^1/2 K W^1/2`` with ``s = sqrt(w)``. A cluster u is then the
unit vector ``v = s u / |s u|``, and costs ``sum_i u_i N_ii - v'Nv``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from neotag.problems import ClusteringProblem
from neotag.problems.distances import Matrix, squared_lengths
from neotag.problems.kernels import as_dense, best_storage

# Enough to estimate a norm that only sets tolerances.
_POWER_STEPS = 20
# The share of a long float64 sum that may be rounding error.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Kernel:
    """``N = M - s a' - a s'``, where M is `matrix`, or ``matrix @ matrix.T`` if `factored`.

    Centring changes no cover's objective, and removes a large eigenvalue that would slow the solvers.
    `centring` is the vector a that does it for data that cannot be centred in place.
    """

    matrix: Matrix
    factored: bool
    root_weights: np.ndarray
    centring: np.ndarray | None = None
    is_graph: bool = False

    @classmethod
    def of(cls, problem: ClusteringProblem) -> Self:
        data, roots = problem.data, np.sqrt(problem.weights)
        if problem.kind == "graph":
            return cls(_scaled(data, 1 / roots, 1 / roots), False, roots, is_graph=True)
        if problem.kind == "kernel":
            return cls(_scaled(data, roots, roots), False, roots).centred()
        data = best_storage(data)
        if not isinstance(data, np.ndarray):
            return cls(_scaled(data, roots, np.ones(data.shape[1])), True, roots).centred()
        # Identical points come to exactly zero this way, which they would not by taking their mean at once.
        vectors = np.subtract(data, data[0], order="C")
        vectors -= problem.weights @ vectors / problem.weights.sum()
        vectors *= roots[:, None]
        return cls(vectors, True, roots)

    def centred(self) -> Self:
        """The same kernel with ``N s = 0``."""
        roots = self.root_weights
        bare = type(self)(self.matrix, self.factored, roots)
        pull = bare.apply(roots[:, None])[:, 0] / (roots @ roots)
        centring = pull - roots * (roots @ pull) / (2 * roots @ roots)
        return type(self)(self.matrix, self.factored, roots, centring)

    def restricted(self, items: np.ndarray) -> Self:
        """The kernel among some of the items, in the order given."""
        matrix = self.matrix[items] if self.factored else self.matrix[np.ix_(items, items)]
        if isinstance(matrix, np.ndarray):
            matrix = np.ascontiguousarray(matrix)
        part = type(self)(matrix, self.factored, self.root_weights[items], is_graph=self.is_graph)
        return part if self.is_graph else part.centred()

    @property
    def n(self) -> int:
        return len(self.root_weights)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.root_weights**2

    @cached_property
    def bare_diagonal(self) -> np.ndarray:
        """The diagonal of M."""
        if self.is_graph:
            return np.zeros(self.n)
        if not self.factored:
            return np.array(self.matrix.diagonal())
        return squared_lengths(self.matrix)

    @cached_property
    def diagonal(self) -> np.ndarray:
        if self.centring is None:
            return self.bare_diagonal
        return self.bare_diagonal - 2 * self.root_weights * self.centring

    @cached_property
    def scale(self) -> float:
        """About the norm of N, and never zero: what tolerances and penalties are relative to."""
        if self.is_graph:
            return 1.0
        # Below this, a centred kernel is only the rounding error of the centring.
        least = _ROUNDING * float(np.abs(self.bare_diagonal).sum())
        return max(self._estimated_norm(), float(np.abs(self.diagonal).max()), least) or 1.0

    @property
    def noise(self) -> float:
        """Two objectives that differ by less than this may differ by rounding alone."""
        return _ROUNDING * self.scale

    def _estimated_norm(self) -> float:
        """By the power method."""
        vector = np.random.default_rng(0).standard_normal((self.n, 1))
        for _ in range(_POWER_STEPS):
            vector = self.apply(vector / np.abs(vector).max())
            if not vector.any():
                return 0.0
        vector /= np.abs(vector).max()
        return abs(float(np.vdot(vector, self.apply(vector)) / np.vdot(vector, vector)))

    def apply(self, block: np.ndarray) -> np.ndarray:
        """``N @ block`` for an n x r block."""
        product = self.matrix @ (self.matrix.T @ block if self.factored else block)
        self.subtract_centring(block, product)
        return product

    def subtract_centring(self, block: np.ndarray, product: np.ndarray) -> None:
        """Turn ``M @ block`` into ``N @ block``, in place."""
        if self.centring is not None:
            pair = np.column_stack([self.root_weights, self.centring])
            product -= pair @ (pair[:, ::-1].T @ block)

    def dense(self) -> np.ndarray:
        """N itself, for small problems."""
        matrix = as_dense(self.matrix @ self.matrix.T if self.factored else self.matrix.copy())
        if self.centring is not None:
            cross = np.outer(self.root_weights, self.centring)
            matrix -= cross + cross.T
        return (matrix + matrix.T) / 2


def _scaled(matrix: Matrix, by_row: np.ndarray, by_column: np.ndarray) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix * np.outer(by_row, by_column))
    values = np.repeat(by_row, np.diff(matrix.indptr))
    values *= by_column[matrix.indices]
    values *= matrix.data
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
