"""The clustering SDP on plain arrays, as `admm` and the proofs read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from neotag.models.clustering.model import CoverModel, Totals


@dataclass(frozen=True, eq=False)
class Inequalities:
    """Linear inequalities ``matrix @ X.ravel() <= limits``. Each is divided by its old length."""

    matrix: sparse.csr_array
    limits: np.ndarray
    lengths: np.ndarray

    @classmethod
    def scaled(cls, matrix: sparse.csr_array, limits: np.ndarray | float = 0.0) -> Self:
        """The same inequalities at length 1."""
        matrix.sum_duplicates()
        lengths = np.sqrt(matrix.power(2).sum(axis=1))
        lengths[lengths == 0] = 1
        values = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
        matrix = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
        return cls(matrix, limits / lengths, lengths)

    @classmethod
    def on_sharing(cls, roots: np.ndarray, *terms: tuple[float | np.ndarray, np.ndarray, np.ndarray]) -> Self:
        """``sum of factor * Q_ij <= 0`` for terms ``(factor, i, j)``, where ``Q_ij = X_ij / (s_i s_j)``.

        For a cover, Q_ij sums 1 / weight over the clusters that i and j share. Each i and j is an array
        with an entry, or a row of entries, for each inequality.
        """
        n = len(roots)
        values = np.column_stack([factor / (roots[i] * roots[j]) for factor, i, j in terms])
        places = np.column_stack([i * n + j for _, i, j in terms])
        pointers = np.arange(len(places) + 1) * places.shape[1]
        return cls.scaled(sparse.csr_array((values.ravel(), places.ravel(), pointers), (len(places), n * n)))

    @classmethod
    def none(cls, n: int) -> Self:
        return cls(sparse.csr_array((0, n * n)), np.zeros(0), np.zeros(0))

    def __len__(self) -> int:
        return len(self.limits)

    def __add__(self, other: Self) -> Self:
        stacked = sparse.vstack([self.matrix, other.matrix], format="csr")
        return type(self)(
            stacked, np.append(self.limits, other.limits), np.append(self.lengths, other.lengths)
        )

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pointers, places and values, in the types that the kernels are compiled for."""
        return self.matrix.indptr.astype(np.uint32), self.matrix.indices.astype(np.uint32), self.matrix.data

    def excess(self, point: np.ndarray) -> np.ndarray:
        """By how much X breaks each inequality, in its own units."""
        return (self.matrix @ point.ravel() - self.limits) * self.lengths


@dataclass(frozen=True, eq=False)
class Program:
    """minimise ``<cost, X>`` over a positive semidefinite X with trace k that lies in the polyhedron

    ==============  ==================================================================
    non_negative    X_ij >= 0
    counts          fewest <= f <= most, where ``X s = s f`` and s is `roots`
    totals          sum f = assignments, and sum min(f, 1) >= covered
    dominance       X_ij s_i <= X_ii s_j, if `tight`
    inequalities    any further ones: constraints, cuts and branching decisions
    ==============  ==================================================================

    Values are in units of `scale`. `cost_error` bounds how far rounding has moved any of them.
    """

    cost: np.ndarray
    scale: float
    cost_error: float
    roots: np.ndarray
    k: int
    tight: bool
    totals: Totals
    fewest: np.ndarray
    most: np.ndarray
    inequalities: Inequalities

    @classmethod
    def of(cls, model: CoverModel, totals: Totals, tight: bool) -> Self:
        kernel, n = model.kernel, model.n
        roots = kernel.root_weights / np.linalg.norm(kernel.root_weights)
        own = np.outer(kernel.diagonal / roots / 2, roots)
        cost = (own + own.T - kernel.dense()) / kernel.scale
        size = model.k * (1 + np.abs(kernel.bare_diagonal).sum() / kernel.scale)
        error = 8 * n * np.finfo(float).eps * size
        most = np.full(n, model.k if tight else totals.assignments, dtype=float)
        return cls(
            cost, kernel.scale, error, roots, model.k, tight, totals, np.zeros(n), most, Inequalities.none(n)
        )

    @property
    def n(self) -> int:
        return len(self.roots)

    @cached_property
    def ceiling(self) -> float:
        """No X costs this much, so a bound above it proves that there is none."""
        return self.k * float(np.linalg.norm(self.cost)) + 1

    def with_inequalities(self, further: Inequalities) -> Self:
        return replace(self, inequalities=self.inequalities + further)

    @cached_property
    def count_range(self) -> tuple[np.ndarray, np.ndarray]:
        """`fewest` and `most`, with what the totals imply for every item."""
        fewest, most, totals = self.fewest, self.most, self.totals
        if np.count_nonzero(most) <= totals.covered:
            fewest = np.maximum(fewest, most > 0)
        if totals.assignments - totals.covered <= np.maximum(fewest - 1, 0).sum():
            most = np.minimum(most, np.maximum(fewest, 1))
        return fewest, most

    def cheapest_counts(self, prices: np.ndarray) -> float:
        """The exact minimum of ``prices @ f``; infinite if no f meets the ranges and the totals."""
        order = np.argsort(prices, kind="stable")
        counts, most = self.fewest[order], self.most[order]
        slack = 1e-9 * self.n
        if (counts > most).any():
            return np.inf
        # The cheapest items are covered first. The other assignments then go to the cheapest with room.
        for ceiling, total in ((1, self.totals.covered), (np.inf, self.totals.assignments)):
            room = np.maximum(np.minimum(most, ceiling) - counts, 0)
            missing = total - np.minimum(counts, ceiling).sum()
            if missing > room.sum() + slack:
                return np.inf
            counts += np.clip(missing - (np.cumsum(room) - room), 0, room)
        return np.inf if missing < -slack else float(prices[order] @ counts)

    def counts(self, point: np.ndarray) -> np.ndarray:
        return point @ self.roots / self.roots

    def violation(self, point: np.ndarray) -> float:
        """How far a positive semidefinite X with trace k is outside the polyhedron; totals are per item."""
        counts, totals = self.counts(point), self.totals
        violations = [
            -point.min(),
            (counts - self.most).max(),
            (self.fewest - counts).max() if self.fewest.any() else 0,
            abs(counts.sum() - totals.assignments) / self.n,
            (totals.covered - np.minimum(counts, 1).sum()) / self.n,
            self.inequalities.excess(point).max(initial=0),
        ]
        if self.tight:
            ratio = np.sqrt(self.roots[:, None] / self.roots)
            violations.append((point * ratio - point.diagonal()[:, None] / ratio).max())
        return float(max(violations))
