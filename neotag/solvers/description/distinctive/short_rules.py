"""The members and outsiders that every rule of one or two conditions matches, from two matrix products.

With M the items x tags matrix, M'M counts the items that have both of any two tags. The counts for absent
tags follow from it, and the same product over a cluster's members splits each count in two.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from neotag.models.description.candidates import Literals

# A sparse product takes about this many times as long as a dense one for each multiplication.
_SPARSE_SLOWDOWN = 200
# The cells of M that are made dense at once: 80 MB.
_CELLS_AT_ONCE = 20_000_000
# The work of a sparse product between two looks at the clock: about half a second.
_SPARSE_WORK_AT_ONCE = 10_000_000_000
# The rules that are counted at once, few enough to stay near the processor's cache.
_RULES_AT_ONCE = 500_000
# float32, in which the product is quickest, counts exactly up to here.
_LARGEST_FLOAT32_COUNT = 2**24


class ShortRules(NamedTuple):
    """Some rules, as arrays. A rule of one condition has the same literal `first` and `second`."""

    first: np.ndarray
    second: np.ndarray
    members: np.ndarray
    outsiders: np.ndarray

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if not parts:
            return cls(*np.zeros((4, 0), np.int64))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(*(values[kept] for values in self))

    def without(self, rules: Iterable[Literals]) -> Self:
        kept = np.ones(len(self.first), bool)
        for rule in rules:
            is_lowest = np.minimum(self.first, self.second) == rule[0]
            kept[is_lowest & (np.maximum(self.first, self.second) == rule[-1])] = False
        return self.only(kept)

    def gains(self, weight: float) -> np.ndarray:
        return self.members - weight * self.outsiders

    def costs(self, tag_costs: np.ndarray) -> np.ndarray:
        of_second = np.where(self.first == self.second, 0, tag_costs[_tags(self.second)])
        return tag_costs[_tags(self.first)] + of_second

    def literals(self) -> list[Literals]:
        return [tuple(sorted({a, b})) for a, b in zip(self.first.tolist(), self.second.tolist(), strict=True)]


def _tags(literals: np.ndarray) -> np.ndarray:
    return np.maximum(literals, ~literals)


def _sparse_work(incidence: sparse.csr_array) -> float:
    lengths = np.diff(incidence.indptr).astype(float)
    return _SPARSE_SLOWDOWN * float(lengths @ lengths)


def _dense_work(incidence: sparse.csr_array) -> float:
    items, tags = incidence.shape
    return float(items) * tags**2


def product_work(incidence: sparse.csr_array) -> float:
    """What M'M takes, in multiplications of a dense product."""
    return min(_sparse_work(incidence), _dense_work(incidence))


class Cooccurrence:
    """How many of some items meet any two literals."""

    def __init__(self, both: np.ndarray, items: int) -> None:
        self._both = both
        self._holders = both.diagonal().copy()
        self._items = items

    @classmethod
    def of(cls, incidence: sparse.csr_array, should_stop: Callable[[], bool]) -> Self | None:
        """None if it had to stop."""
        items, tags = incidence.shape
        is_sparse = _sparse_work(incidence) < _dense_work(incidence)
        both: np.ndarray = np.zeros(
            (tags, tags), np.float32 if items < _LARGEST_FLOAT32_COUNT else np.float64
        )
        step = max(1, _CELLS_AT_ONCE // tags)
        if is_sparse:
            step = math.ceil(items / (1 + _sparse_work(incidence) // _SPARSE_WORK_AT_ONCE))
        for start in range(0, items, step):
            if should_stop():
                return None
            block = incidence[start : start + step]
            if is_sparse:
                block = block.astype(both.dtype)
                both += (block.T.tocsr() @ block).toarray()
            else:
                dense = block.toarray().astype(both.dtype)
                both += dense.T @ dense
        return cls(both.astype(np.int32), items)

    def counts(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A matrix, with a row for each literal of `first` and a column for each of `second`."""
        counts = self._both[_tags(first)][:, _tags(second)]
        # Those with a and without b are those with a, less those with both.
        with_first_tag = self._holders[_tags(first), None]
        np.subtract(with_first_tag, counts, out=counts, where=second < 0)
        holders = self._holders[_tags(second)]
        meeting_second = np.where(second < 0, self._items - holders, holders)
        np.subtract(meeting_second, counts, out=counts, where=first[:, None] < 0)
        return counts


def rules_of_two(
    singles: ShortRules, members: Cooccurrence, items: Cooccurrence, fewest_members: Callable[[], float]
) -> Iterator[ShortRules]:
    """In batches, every rule of two of the `singles` that matches at least `fewest_members()` members.

    The caller may raise that number between batches. It is above 0.
    """
    singles = singles.only(np.argsort(-singles.members, kind="stable"))
    step = max(1, _RULES_AT_ONCE // max(len(singles.first), 1))
    for start in range(0, len(singles.first), step):
        # A rule matches no more members than either of its conditions.
        literals = singles.first[singles.members >= fewest_members()]
        if start >= len(literals):
            return
        first = literals[start : start + step]
        second = literals[start:]
        inside = members.counts(first, second)
        kept = np.triu(inside >= fewest_members(), 1)
        at_first, at_second = np.nonzero(kept)
        outside = items.counts(first, second)[kept] - inside[kept]
        yield ShortRules(first[at_first], second[at_second], inside[kept], outside)
