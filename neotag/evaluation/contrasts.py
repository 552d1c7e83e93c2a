"""Each feature inside each cluster against outside it: means, medians and the Mann-Whitney test.

A feature's zeros all share one rank, so the work grows with the entries that are not zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse, special


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Every result is clusters x features, and NaN where a side has no value.

    Attributes
    ----------
    values : items x features, with no stored zero. An item with NaN is left out of that feature.
    membership : items x clusters, of zeros and ones.
    """

    values: sparse.csc_array
    membership: sparse.csr_array

    def of_features(self, features: Sequence[int]) -> "Contrasts":
        return Contrasts(self.values[:, list(features)], self.membership)

    def _sums(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Inside and outside each cluster, for a number in the place of each stored value."""
        matrix = sparse.csc_array((entries, self.values.indices, self.values.indptr), self.values.shape)
        inside = (matrix.T @ self.membership).toarray().T
        return inside, matrix.sum(axis=0) - inside

    @cached_property
    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The items with a value, inside and outside."""
        sizes = self.membership.sum(axis=0)[:, None]
        gaps_inside, gaps_outside = self._sums(np.isnan(self.values.data).astype(float))
        return sizes - gaps_inside, self.values.shape[0] - sizes - gaps_outside

    def _averages(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside, outside = self._sums(entries)
        members, others = self._counts
        return _ratio(inside, members), _ratio(outside, others)

    def means(self) -> tuple[np.ndarray, np.ndarray]:
        """Inside and outside."""
        return self._averages(np.nan_to_num(self.values.data))

    def shares_above(self, thresholds: np.ndarray) -> np.ndarray:
        """The share of each cluster's members whose value is above the feature's threshold."""
        is_above = self.values.data > np.repeat(thresholds, np.diff(self.values.indptr))
        is_known = ~np.isnan(self.values.data)
        above = self._sums(is_above.astype(float))[0]
        members = self._counts[0]
        zeros = members - self._sums(is_known.astype(float))[0]
        return _ratio(above + np.where(thresholds < 0, zeros, 0), members)

    def _columns(self) -> Iterator[tuple[np.ndarray, int]]:
        """For each feature, where its values other than gaps are stored, and the number of its zeros."""
        bounds = self.values.indptr.tolist()
        for start, stop in pairwise(bounds):
            known = start + np.flatnonzero(~np.isnan(self.values.data[start:stop]))
            yield known, self.values.shape[0] - (stop - start)

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each stored value's rank less that of zero; the rank of zero; and the sum of t^3 - t over ties."""
        above_zero = np.zeros(self.values.nnz)
        rank_of_zero = np.empty(self.values.shape[1])
        ties = np.empty(self.values.shape[1])
        for feature, (known, zeros) in enumerate(self._columns()):
            with_one_zero = np.append(self.values.data[known], 0.0)
            _, group, sizes = np.unique(with_one_zero, return_inverse=True, return_counts=True)
            sizes[group[-1]] = zeros
            mean_ranks = np.cumsum(sizes) - (sizes - 1) / 2
            rank_of_zero[feature] = mean_ranks[group[-1]]
            above_zero[known] = mean_ranks[group[:-1]] - rank_of_zero[feature]
            ties[feature] = (sizes.astype(float) ** 3 - sizes).sum()
        return above_zero, rank_of_zero, ties

    @cached_property
    def _wins(self) -> np.ndarray:
        """Mann and Whitney's U: the pairs in which the member is above the outsider, and half of the ties."""
        above_zero, rank_of_zero, _ = self._ranks
        members = self._counts[0]
        rank_sums = self._sums(above_zero)[0] + members * rank_of_zero
        return rank_sums - members * (members + 1) / 2

    def auc(self) -> np.ndarray:
        members, others = self._counts
        return _ratio(self._wins, members * others)

    def p_values(self) -> np.ndarray:
        """Two-sided, by the normal approximation with the corrections for ties and for continuity."""
        members, others = self._counts
        pairs = members * others
        items = members + others
        ties = self._ranks[2]
        variance = pairs / 12 * (items + 1 - _ratio(ties, items * (items - 1)))
        excess = np.maximum(np.abs(self._wins - pairs / 2) - 0.5, 0)
        deviations = np.nan_to_num(_ratio(excess, np.sqrt(np.maximum(variance, 0))))  # a constant has none
        return np.where(pairs > 0, 2 * special.ndtr(-deviations), np.nan)

    def medians(self) -> tuple[np.ndarray, np.ndarray]:
        """Inside and outside."""
        is_member = np.ascontiguousarray(self.membership.toarray().T > 0)
        members, others = self._counts
        inside = np.empty(members.shape)
        outside = np.empty(members.shape)
        for feature, (known, _) in enumerate(self._columns()):
            known = known[np.argsort(self.values.data[known])]
            ascending = self.values.data[known]
            for cluster, holds in enumerate(is_member[:, self.values.indices[known]]):
                inside[cluster, feature] = _median(ascending[holds], int(members[cluster, feature]))
                outside[cluster, feature] = _median(ascending[~holds], int(others[cluster, feature]))
        return inside, outside

    def overall_medians(self) -> np.ndarray:
        """One for each feature."""
        columns = self._columns()
        return np.array(
            [_median(np.sort(self.values.data[known]), len(known) + zeros) for known, zeros in columns]
        )


def _median(ascending: np.ndarray, count: int) -> float:
    """Of `count` numbers, which are these and zeros."""
    if count == 0:
        return np.nan
    negatives = int(np.searchsorted(ascending, 0))
    zeros = count - len(ascending)

    def at(place: int) -> float:
        if place < negatives:
            return ascending[place]
        return 0.0 if place < negatives + zeros else ascending[place - zeros]

    return (at((count - 1) // 2) + at(count // 2)) / 2


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    nothing = np.full(np.broadcast_shapes(above.shape, below.shape), np.nan)
    return np.divide(above, below, out=nothing, where=below > 0)
