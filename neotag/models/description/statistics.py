"""How tags spread over clusters."""

import numpy as np
from scipy import sparse

from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem


def cluster_sizes(problem: DescriptionProblem) -> np.ndarray:
    return np.array([len(members) for members in problem.members], dtype=np.int64)


def holders(problem: DescriptionProblem) -> np.ndarray:
    """For each tag, how many items have it."""
    return np.bincount(problem.incidence.indices, minlength=len(problem.tags))


def held_pairs(problem: DescriptionProblem) -> tuple[Pairs, np.ndarray]:
    """Each cluster with each tag that a member of it has, and how many members have it."""
    rows = problem.incidence[np.concatenate(problem.members)]
    starts = np.cumsum([0, *cluster_sizes(problem)])
    # The rows of one cluster, read as one row, hold each tag once for each member that has it.
    counts = sparse.csr_array(
        (np.ones(rows.nnz, np.int32), rows.indices, rows.indptr[starts]), (len(starts) - 1, rows.shape[1])
    )
    counts = counts.tocsc()  # a counting sort, which brings the equal entries together
    counts.sum_duplicates()
    counts = counts.tocsr()
    return Pairs.of(problem, *counts.tocoo().coords), counts.data.astype(np.int64)


def lift(problem: DescriptionProblem, pairs: Pairs, within: np.ndarray) -> np.ndarray:
    """A tag's share in a cluster over its share among all items, where `within` members have it."""
    # One division of exact integers, so that a lift of 1.5 is not 1.4999...
    expected = cluster_sizes(problem)[pairs.clusters] * holders(problem)[pairs.tags]
    return within * len(problem.items) / np.maximum(expected, 1)
