"""The part of a problem that a Pyomo instance is built for."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from neotag.errors import TooLargeError, named
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem

# Pyomo needs about half a kilobyte for each variable or inequality.
MAX_MODEL_SIZE = 20_000_000


def check_model_size(size: int) -> None:
    if size > MAX_MODEL_SIZE:
        raise TooLargeError(
            f"The model would have about {size:,} variables and inequalities, past the limit of "
            f"{MAX_MODEL_SIZE:,}; keep fewer tags with {named('top_tags')}."
        )


@dataclass(frozen=True, eq=False)
class Scope:
    """Which variables and demands exist. Clusters and tags keep their positions in the problem.

    Attributes
    ----------
    pairs : those that have a variable. Any other is not chosen, so the required ones must be among them.
    clusters, items : for each demand, its cluster (in rising order) and the item whose tags it has.
    weights : for each demand, how many members it stands for.
    """

    pairs: Pairs
    clusters: np.ndarray
    items: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_members(cls, problem: DescriptionProblem, pairs: Pairs) -> Self:
        """A demand for each member of each cluster."""
        sizes = list(map(len, problem.members))
        items = np.concatenate(problem.members)
        return cls(pairs, np.repeat(np.arange(len(sizes)), sizes), items, np.ones(len(items), np.int64))

    @classmethod
    def of_pairs(cls, pairs: Pairs) -> Self:
        """Without any demand."""
        none = np.zeros(0, np.int64)
        return cls(pairs, none, none, none)

    @classmethod
    def full(cls, problem: DescriptionProblem) -> Self:
        check_model_size(len(problem.cluster_names) * len(problem.tags))
        return cls.of_members(problem, Pairs.every(problem))

    @property
    def demand_starts(self) -> np.ndarray:
        return np.searchsorted(self.clusters, np.arange(self.pairs.shape[0] + 1))

    def matrix(self, problem: DescriptionProblem) -> sparse.csr_array:
        """Boolean demands x pairs: the pairs that match each demand."""
        rows = problem.incidence[self.items]
        pairs = self.pairs
        columns = np.empty_like(rows.indices)
        column_of = np.full(len(problem.tags), -1, np.int32)
        # One table from tag to pair, filled for each cluster in turn, is far quicker than a search an entry.
        for cluster, (start, end) in enumerate(pairwise(rows.indptr[self.demand_starts])):
            column_of[pairs.tags_of(cluster)] = np.arange(*pairs.starts[cluster : cluster + 2])
            columns[start:end] = column_of[rows.indices[start:end]]
            column_of[pairs.tags_of(cluster)] = -1
        matrix = sparse.csr_array((columns >= 0, columns, rows.indptr), (len(self.items), len(pairs)))
        matrix.eliminate_zeros()
        return matrix


def unmatched(problem: DescriptionProblem, selection: Pairs) -> list[np.ndarray]:
    """For each cluster, the positions in `problem.items` of the members that have none of its tags.

    Checks rely on this, so it shares nothing with `Scope.matrix`, on which the solvers rely.
    """
    chosen = np.zeros(len(problem.tags), bool)
    missed = []
    for cluster, members in enumerate(problem.members):
        chosen[selection.tags_of(cluster)] = True
        missed.append(members[~(problem.incidence[members] @ chosen)])
        chosen[selection.tags_of(cluster)] = False
    return missed
