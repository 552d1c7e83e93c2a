"""A cover whose size is that of its assignments."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.models.clustering.model import SIMILAR_PARTS, SIMILAR_WHOLE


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
    """Rows of (smaller cluster, larger one, shared items too many). A row of items stands for `sizes`."""
    counts = np.diff(membership.indptr)
    sizes, rows = np.ones(len(counts)) if sizes is None else sizes, np.flatnonzero(counts > 1)
    totals, in_others = (
        np.bincount(membership.indices, np.repeat(each, counts)) for each in (sizes, sizes * (counts > 1))
    )
    if np.count_nonzero(SIMILAR_WHOLE * in_others > SIMILAR_PARTS * totals) < 2:
        return np.zeros((0, 3), np.int64)
    several = membership[rows]
    shared = (several.T @ (several * sizes[rows, None]).tocsr()).tocoo()
    first, second = shared.coords
    excess = shared.data - SIMILAR_PARTS * (totals[first] + totals[second] - shared.data) // SIMILAR_WHOLE
    smaller = (totals[first] < totals[second]) | ((totals[first] == totals[second]) & (first > second))
    return np.column_stack([first, second, excess.astype(np.int64)])[smaller & (excess > 0)]
