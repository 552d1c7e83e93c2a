"""All the constraints of a problem as plain arrays over item positions, which is what solvers read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.problems import ClusteringProblem

if TYPE_CHECKING:
    import cvxpy as cp

    from neotag.models.clustering.constraints.membership import LinearTerms

# How far an inequality whose largest coefficient is 1 may be missed, for rounding.
SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class OwnInequalities:
    """``lower <= on_cells @ U.ravel() + on_sizes @ sizes <= upper``, each with a largest coefficient of 1."""

    on_cells: sparse.csr_array
    on_sizes: sparse.csr_array
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, problem: ClusteringProblem, constraints: Sequence[ClusterConstraint]) -> Self:
        cells = problem.n * problem.k
        ends = [0]
        columns: list[int] = []
        values: list[float] = []
        limits: list[tuple[float, float]] = []
        for cells_named, coefficients, lower, upper in _linear_terms_of(problem, constraints):
            largest = max(map(abs, coefficients), default=1.0)
            columns += cells_named
            values += [each / largest for each in coefficients]
            ends.append(len(columns))
            limits.append((lower / largest, upper / largest))
        matrix = sparse.csr_array((values, columns, ends), (len(limits), cells + problem.k), dtype=float)
        return cls(matrix[:, :cells], matrix[:, cells:], *np.reshape(limits, (-1, 2)).T)

    def levels(self, membership: np.ndarray) -> np.ndarray:
        if not len(self.lower):
            return np.zeros(0)
        return self.on_cells @ membership.ravel() + self.on_sizes @ membership.sum(axis=0)


def _linear_terms_of(
    problem: ClusteringProblem, constraints: Sequence[ClusterConstraint]
) -> Iterator["LinearTerms"]:
    for constraint in constraints:
        from neotag.models.clustering.constraints.membership import MembershipModel, linear_terms

        model = MembershipModel(problem)
        for inequality in model.add(constraint):
            terms = linear_terms(model, inequality)
            if terms is None:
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
    own : the user's own constraints, whose `rows` give the `own_inequalities`.
    """

    problem: ClusteringProblem
    must_link: np.ndarray
    cannot_link: np.ndarray
    min_size: int
    max_size: int
    max_memberships: int
    own: tuple[ClusterConstraint, ...]
    own_inequalities: OwnInequalities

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
            own_inequalities=OwnInequalities.of(problem, given["own"]),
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
        barred = np.bincount(self.groups) > self.max_size
        ends = self.groups[self.cannot_link]
        barred[ends[ends[:, 0] == ends[:, 1], 0]] = True
        return barred

    def holds(self, membership: np.ndarray) -> bool:
        """Whether a boolean items x clusters matrix meets every constraint."""
        sizes, levels = membership.sum(axis=0), self.own_inequalities.levels(membership)
        return bool(
            self.min_size <= sizes.min() <= sizes.max() <= self.max_size
            and membership.sum(axis=1).max() <= self.max_memberships
            and (membership[self.must_link[:, 0]] == membership[self.must_link[:, 1]]).all()
            and not (membership[self.cannot_link[:, 0]] & membership[self.cannot_link[:, 1]]).any()
            and (levels >= self.own_inequalities.lower - SLACK).all()
            and (levels <= self.own_inequalities.upper + SLACK).all()
        )

    def on_matrix(self, cooccurrence: "cp.Variable", counts: "cp.Variable") -> list["cp.Constraint"]:
        """The constraints as CVXPY inequalities on the SDP's X and f."""
        from neotag.models.clustering.constraints.matrix import MatrixModel

        matrix = MatrixModel(self.problem, cooccurrence, counts)
        return [each for constraint in self.problem.constraints for each in matrix.inequalities(constraint)]


def link_graph(pairs: np.ndarray, n: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(n, n))


def joined(pairs: np.ndarray, n: int) -> np.ndarray:
    """A number for each of n items, which is the same for those that a chain of `pairs` joins."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(link_graph(pairs, n), directed=False)[1]
