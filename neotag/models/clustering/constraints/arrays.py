"""All the constraints of a problem as plain arrays over item positions, which is what solvers read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.problems import ClusteringProblem

ROW_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class OwnRows:
    """``lower <= on_cells @ U.ravel() + on_sizes @ sizes <= upper``. A row's largest coefficient is 1."""

    on_cells: sparse.csr_array
    on_sizes: sparse.csr_array
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, problem: ClusteringProblem, constraints: Sequence[ClusterConstraint]) -> Self:
        cells = problem.n * problem.k
        ends, columns, values, limits = [0], list[int](), list[float](), list[tuple[float, float]]()
        for row_columns, coefficients, lower, upper in _linear_rows(problem, constraints):
            largest = max(map(abs, coefficients), default=1.0)
            columns += row_columns
            values += [each / largest for each in coefficients]
            ends.append(len(columns))
            limits.append((lower / largest, upper / largest))
        matrix = sparse.csr_array((values, columns, ends), (len(limits), cells + problem.k), dtype=float)
        return cls(matrix[:, :cells], matrix[:, cells:], *np.reshape(limits, (-1, 2)).T)

    def levels(self, membership: np.ndarray) -> np.ndarray:
        if not len(self.lower):
            return np.zeros(0)
        return self.on_cells @ membership.ravel() + self.on_sizes @ membership.sum(axis=0)


def _linear_rows(problem: ClusteringProblem, constraints: Sequence[ClusterConstraint]) -> Any:
    for constraint in constraints:
        from neotag.models.clustering.constraints.membership import MembershipModel, linear_terms

        model = MembershipModel(problem)
        for row in model.add(constraint):
            if (terms := linear_terms(model, row)) is None:
                raise InputError(
                    f"The rows of {type(constraint).__name__} must be linear in model.member and model.size."
                )
            yield terms


@dataclass(frozen=True, eq=False)
class ConstraintArrays:
    """The constraints of `problem`, merged.

    Attributes
    ----------
    must_link, cannot_link : one pair of item positions a row.
    min_size, max_size, max_memberships : the strictest limit given, or else 1, n and k.
    own : the user's own constraints, whose rows are `own_rows`.
    """

    problem: ClusteringProblem
    must_link: np.ndarray
    cannot_link: np.ndarray
    min_size: int
    max_size: int
    max_memberships: int
    own: tuple[ClusterConstraint, ...]
    own_rows: OwnRows

    @classmethod
    def of(cls, problem: ClusteringProblem) -> Self:
        given: dict[str, list[Any]] = defaultdict(list)
        for constraint in problem.constraints:
            data = {"own": constraint} if constraint.kind == "own" else constraint.data(problem)
            for name, value in data.items():
                given[name].append(value)
        return cls(
            problem,
            must_link=np.array(given["must_link"], dtype=np.int64).reshape(-1, 2),
            cannot_link=np.array(given["cannot_link"], dtype=np.int64).reshape(-1, 2),
            min_size=max([1, *given["min_size"]]),
            max_size=min([problem.n, *given["max_size"]]),
            max_memberships=min([problem.k, *given["max_memberships"]]),
            own=tuple(given["own"]),
            own_rows=OwnRows.of(problem, given["own"]),
        )

    @property
    def assignment_range(self) -> tuple[int, int]:
        """The fewest and the most assignments under the limits on sizes and memberships."""
        n, k = self.problem.n, self.problem.k
        return k * self.min_size, min(k * self.max_size, n * self.max_memberships)

    @cached_property
    def groups(self) -> np.ndarray:
        """For each item, the number of its group: the items that a chain of must-links joins."""
        return joined(self.must_link, self.problem.n)

    @cached_property
    def barred(self) -> np.ndarray:
        """For each group, whether no cluster can hold it: it is too large, or has a cannot-link inside."""
        barred, ends = np.bincount(self.groups) > self.max_size, self.groups[self.cannot_link]
        barred[ends[ends[:, 0] == ends[:, 1], 0]] = True
        return barred

    def holds(self, membership: np.ndarray) -> bool:
        """Whether a boolean items x clusters matrix meets every constraint."""
        sizes, levels = membership.sum(axis=0), self.own_rows.levels(membership)
        return bool(
            self.min_size <= sizes.min() <= sizes.max() <= self.max_size
            and membership.sum(axis=1).max() <= self.max_memberships
            and (membership[self.must_link[:, 0]] == membership[self.must_link[:, 1]]).all()
            and not (membership[self.cannot_link[:, 0]] & membership[self.cannot_link[:, 1]]).any()
            and (levels >= self.own_rows.lower - ROW_TOLERANCE).all()
            and (levels <= self.own_rows.upper + ROW_TOLERANCE).all()
        )

    def matrix_rows(self, cooccurrence: Any, counts: Any) -> dict[str, Any]:
        """The CVXPY rows on the SDP's X and f, named by their constraint's kind, its place and their own."""
        from neotag.models.clustering.constraints.matrix import MatrixModel

        matrix = MatrixModel(self.problem, cooccurrence, counts)
        return {
            f"{constraint.kind}_{place}_{number}": row
            for place, constraint in enumerate(self.problem.constraints)
            for number, row in enumerate(matrix.inequalities(constraint))
        }


def link_graph(pairs: np.ndarray, n: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(n, n))


def joined(pairs: np.ndarray, n: int) -> np.ndarray:
    """A number for each of n items, which is the same for those that a chain of `pairs` joins."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(link_graph(pairs, n), directed=False)[1]
