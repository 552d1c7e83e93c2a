"""The SDP's variables as a constraint sees them, to write its CVXPY inequalities on."""

from collections.abc import Iterable
from typing import Protocol

import cvxpy as cp
import numpy as np

from neotag.errors import InputError
from neotag.labels import Label
from neotag.problems import ClusteringProblem


class MatrixModel:
    """What `ClusterConstraint.matrix_rows` is given. Rows and columns are in the order of `positions`.

    Attributes
    ----------
    together : the n x n matrix Q. Q_ij is the sum of 1 / volume over the clusters that hold both i and j,
        where a cluster's volume is its weight, in units of the mean item weight. Without weights
        that is its size. So an inequality without a constant that holds for one cluster's ``uu'``
        holds for Q.
    alone : the diagonal of Q.
    counts : each item's number of clusters.
    """

    def __init__(
        self, problem: ClusteringProblem, cooccurrence: cp.Expression, counts: cp.Expression
    ) -> None:
        inverse_roots = np.sqrt(problem.weights.mean() / problem.weights)
        self.n, self._problem = problem.n, problem
        self.together: cp.Expression = cp.multiply(np.outer(inverse_roots, inverse_roots), cooccurrence)
        if self.together.is_constant():  # or each inequality would multiply the whole matrix again
            self.together = cp.Constant(self.together.value)
        self.alone = cp.multiply(inverse_roots**2, cp.diag(cooccurrence))
        self.counts = counts

    def positions(self, items: Iterable[Label]) -> list[int]:
        """Where the items are in the matrix. Nodes that are set aside are left out."""
        return [at for at in map(self._problem.position, items) if at is not None]

    def inequalities(self, constraint: "HasMatrixRows") -> list[cp.Constraint]:
        """The constraint's `matrix_rows`. Raises `InputError` for one that no SDP solver takes."""
        hook = f"{type(constraint).__name__}.matrix_rows"
        found = []
        for inequality in constraint.matrix_rows(self):
            if inequality is True:  # its sums were empty
                continue
            if not isinstance(inequality, cp.Constraint):
                raise InputError(f"{hook} must give CVXPY constraints, not {inequality!r}.")
            variables = inequality.variables()
            is_discrete = any(each.attributes["boolean"] or each.attributes["integer"] for each in variables)
            if is_discrete or not inequality.is_dcp():
                raise InputError(f"{hook} must give constraints that are convex by the rules of CVXPY.")
            found.append(inequality)
        return found


class HasMatrixRows(Protocol):
    """A `ClusterConstraint`, whose module imports this one."""

    def matrix_rows(self, matrix: MatrixModel) -> Iterable[cp.Constraint | bool]: ...


def largest_violation(problem: ClusteringProblem, cooccurrence: np.ndarray, counts: np.ndarray) -> float:
    """How far a point of the SDP is outside the inequalities of the problem's constraints."""
    matrix = MatrixModel(problem, cp.Constant(cooccurrence), cp.Constant(counts))
    largest = 0.0
    for constraint in problem.constraints:
        for inequality in matrix.inequalities(constraint):
            if not inequality.variables():  # the point has no values for a constraint's own variables
                largest = max(largest, float(np.max(inequality.violation())))
    return largest
