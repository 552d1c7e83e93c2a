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
        self.together = cp.multiply(np.outer(inverse_roots, inverse_roots), cooccurrence)
        self.alone = cp.multiply(inverse_roots**2, cp.diag(cooccurrence))
        self.counts = counts

    def positions(self, items: Iterable[Label]) -> list[int]:
        """Where the items are in the matrix. Nodes that are set aside are left out."""
        return [at for at in map(self._problem.position, items) if at is not None]
