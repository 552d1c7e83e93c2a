"""The part of a problem that a Pyomo instance is built for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Scope:
    """Which variables and cover rows exist. Clusters and tags keep their positions in the problem.

    Attributes
    ----------
    pairs : boolean clusters x tags. Any other pair is not chosen; it must include the required ones.
    clusters, items : for each cover row, its cluster and the item whose tags it has.
    weights : for each cover row, how many members it stands for.
    """

    pairs: np.ndarray
    clusters: np.ndarray
    items: np.ndarray
    weights: np.ndarray

    @classmethod
    def full(cls, problem: DescriptionProblem) -> Self:
        """Every pair, and a row for each member of each cluster."""
        sizes = [len(members) for members in problem.members]
        return cls(
            pairs=np.ones((len(sizes), len(problem.tags)), dtype=bool),
            clusters=np.repeat(np.arange(len(sizes)), sizes),
            items=np.concatenate(problem.members),
            weights=np.ones(sum(sizes), dtype=np.int64),
        )

    def matrix(self, problem: DescriptionProblem) -> sparse.csr_array:
        """Boolean rows x tags: the tags that can cover each row."""
        rows = problem.incidence[self.items]
        rows.data = self.pairs[np.repeat(self.clusters, np.diff(rows.indptr)), rows.indices]
        rows.eliminate_zeros()
        return rows

    def nonzeros(self, problem: DescriptionProblem) -> int:
        """The size of the cover rows, by which a solver is chosen."""
        return int(self.matrix(problem).nnz)
