"""The SDP's variables as a constraint sees them, to write its CVXPY rows on."""

from collections.abc import Iterable
from typing import Any

import cvxpy as cp
import numpy as np

from neotag.labels import Label
from neotag.problems import ClusteringProblem


class MatrixModel:
    """What `ClusterConstraint.matrix_rows` is given. Rows and columns are in the order of `positions`.

    Attributes
    ----------
    together : the n x n matrix Q. Q_ij is the sum of 1 / volume over the clusters that hold both i and j,
        where a cluster's volume is its weight, in units of the mean item weight. Without weights
        that is its size. So a row that holds for one cluster's ``uu'``, and has no constant, holds for Q.
    alone : the diagonal of Q.
    counts : each item's number of clusters.
    """

    def __init__(self, problem: ClusteringProblem, cooccurrence: Any, counts: Any) -> None:
        inverse_roots = np.sqrt(problem.weights.mean() / problem.weights)
        self.n, self._problem = problem.n, problem
        self.together: Any = cp.multiply(np.outer(inverse_roots, inverse_roots), cooccurrence)
        if self.together.is_constant():  # or each row would multiply the whole matrix again
            self.together = cp.Constant(self.together.value)
        self.alone = cp.multiply(inverse_roots**2, cp.diag(cooccurrence))
        self.counts = counts

    def positions(self, items: Iterable[Label]) -> list[int]:
        """Where the items are in the matrix. Nodes that are set aside are left out."""
        return [at for at in map(self._problem.position, items) if at is not None]


def largest_violation(problem: ClusteringProblem, cooccurrence: np.ndarray, counts: np.ndarray) -> float:
    """How far a point of the SDP is outside the rows of the problem's constraints."""
    matrix = MatrixModel(problem, cp.Constant(cooccurrence), cp.Constant(counts))
    rows = (row for constraint in problem.constraints for row in constraint.matrix_rows(matrix))
    return max((float(np.max(row.violation())) for row in rows), default=0.0)
