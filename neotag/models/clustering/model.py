"""The NEO-K-Means model: what a cover must satisfy, and what it costs."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from neotag.models.clustering.constraints.arrays import ConstraintArrays
from neotag.models.clustering.kernel import Kernel
from neotag.problems import ClusteringProblem

# Two clusters are distinct when their Jaccard similarity is at most SIMILAR_PARTS / SIMILAR_WHOLE.
SIMILAR_PARTS = 9
SIMILAR_WHOLE = 10

Counts = TypeVar("Counts", int, np.ndarray)


def similarity_excess(common: Counts, size: Counts, other_size: Counts) -> Counts:
    """For two clusters that share `common` items, a whole number that is positive if they are too similar."""
    union = size + other_size - common
    return SIMILAR_WHOLE * common - SIMILAR_PARTS * union


@dataclass(frozen=True)
class Totals:
    """The sums that a relaxation imposes on f, the number of clusters of each item.

    ``sum f = assignments`` and ``sum min(f, 1) >= covered``. The tight model takes a cover's whole
    numbers, which makes its SDP a bound on covers; the published one leaves them fractional.
    """

    assignments: float
    covered: float

    @classmethod
    def of(cls, problem: ClusteringProblem, model: str) -> Self:
        if model == "tight":
            return cls(problem.assignments, problem.min_covered)
        return cls((1 + problem.overlap) * problem.n, (1 - problem.outliers) * problem.n)

    def cheapest(self, prices: np.ndarray, most: float) -> float:
        """The exact minimum of ``prices @ f`` under these totals and ``0 <= f <= most``."""
        prices = np.sort(prices)
        counts = np.clip(self.covered - np.arange(len(prices)), 0, 1)
        extra = max(self.assignments - self.covered, 0)
        room = min(most, extra + 1) - counts
        counts += np.clip(extra - (np.cumsum(room) - room), 0, room)
        return float(prices @ counts)


@dataclass(frozen=True, eq=False)
class CoverModel:
    """Choose a boolean n x k `membership` matrix U to minimise

        sum over clusters u of   sum_i u_i w_i K_ii - (Wu)' K (Wu) / (w'u)

    with exactly `assignments` entries, at least `min_covered` items in a cluster and no empty cluster,
    under the user's `constraints`, if there are any.
    """

    kernel: Kernel
    k: int
    assignments: int
    min_covered: int
    constraints: ConstraintArrays | None = None

    @classmethod
    def of(cls, problem: ClusteringProblem) -> Self:
        constraints = ConstraintArrays.of(problem) if problem.constraints else None
        return cls(Kernel.of(problem), problem.k, problem.assignments, problem.min_covered, constraints)

    @property
    def n(self) -> int:
        return self.kernel.n

    @property
    def totals(self) -> Totals:
        return Totals(self.assignments, self.min_covered)

    def part(self, items: np.ndarray, k: int, per_item: float, covered_share: float) -> Self:
        """A model of some items, with about `per_item` assignments for each and no constraints."""
        n = len(items)
        covered = min(n, max(1, round(covered_share * n)))
        assignments = min(n * k, max(round(per_item * n), covered, k))
        return type(self)(self.kernel.restricted(items), k, assignments, covered)

    def factor(self, membership: np.ndarray) -> np.ndarray:
        """V, with one unit column a cluster: the point of the low-rank model that is this cover."""
        factor = membership * self.kernel.root_weights[:, None]
        factor /= np.maximum(np.sqrt(self.kernel.weights @ membership), np.finfo(float).tiny)
        return factor

    def soft_membership(self, factor: np.ndarray) -> np.ndarray:
        """``S_ic = V_ic (s'V)_c / s_i``, which is U for the factor of a cover."""
        roots = self.kernel.root_weights
        soft = factor * (roots @ factor)
        soft /= roots[:, None]
        return soft

    def relaxed_objective(self, factor: np.ndarray, applied: np.ndarray | None = None) -> float:
        """``d'f - <V, NV>``, with f the row sums of the soft memberships. `applied` is NV, if at hand."""
        kernel, roots = self.kernel, self.kernel.root_weights
        counts = factor @ (roots @ factor) / roots
        applied = kernel.apply(factor) if applied is None else applied
        return float(kernel.diagonal @ counts - np.vdot(factor, applied))
