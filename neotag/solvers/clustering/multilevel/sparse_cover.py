"""A cover whose size is that of its assignments."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.models.clustering.model import SIMILAR_WHOLE, similarity_excess


class Rank(NamedTuple):
    """Of two covers, the one of the lower rank is the better."""

    shortfall: int  # how far it is from the totals
    duplicates: int  # pairs of clusters that are too similar, if that matters
    objective: float


def membership_of(clusters: np.ndarray, held: np.ndarray, k: int) -> sparse.csr_array:
    """The items x k matrix, from a few `clusters` for each item and a mask of those that it is in."""
    items, places = np.divmod(np.flatnonzero(held), held.shape[1])
    pointers = np.append(0, np.cumsum(np.bincount(items, minlength=len(held))))
    return sparse.csr_array((np.ones(len(items)), clusters[items, places], pointers), shape=(len(held), k))


def similar_pairs(membership: sparse.csr_array, sizes: np.ndarray | None = None) -> np.ndarray:
    """For each pair of too similar clusters: the smaller, the larger, and how many shared items are too many.

    `sizes` says how many items each item stands for.
    """
    counts = np.diff(membership.indptr)
    sizes = np.ones(len(counts)) if sizes is None else sizes
    totals = np.bincount(membership.indices, np.repeat(sizes, counts))
    # A quick test first: a cluster can only be too similar to another if nearly all its members are shared.
    shared_members = np.bincount(membership.indices, np.repeat(np.where(counts > 1, sizes, 0), counts))
    if np.count_nonzero(similarity_excess(shared_members, totals, shared_members) > 0) < 2:
        return np.zeros((0, 3), np.int64)
    in_several = np.flatnonzero(counts > 1)
    several = membership[in_several]
    shared = (several.T @ (several * sizes[in_several, None]).tocsr()).tocoo()
    first, second = shared.coords
    too_many = np.ceil(similarity_excess(shared.data, totals[first], totals[second]) / SIMILAR_WHOLE)
    smaller = (totals[first] < totals[second]) | ((totals[first] == totals[second]) & (first > second))
    return np.column_stack([first, second, too_many.astype(np.int64)])[smaller & (too_many > 0)]
