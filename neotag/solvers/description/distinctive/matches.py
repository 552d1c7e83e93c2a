"""Which items a rule matches, and what that gains for a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from neotag.models.description.candidates import Literals
from neotag.solvers.description.distinctive import kernels

# What the arithmetic around one count costs, in words read.
_WORK_OF_A_CALL = 100_000
_WORK_OF_A_TAG = 20


def as_set(positions: np.ndarray, items: int) -> np.ndarray:
    """The given positions as a set: a row of 64-bit words with a bit for each of the items."""
    flags = np.zeros(-(-items // 64) * 64, dtype=bool)
    flags[positions] = True
    return np.packbits(flags, bitorder="little").view(np.uint64)


def as_positions(items: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(items.view(np.uint8), bitorder="little"))


def size(items: np.ndarray) -> int:
    return int(np.bitwise_count(items).sum())


def evidence(part: Any, whole: Any) -> np.ndarray:
    """How surely a part is richer in members than the whole is; each is a count of (members, outsiders).

    This is the G statistic of the 2 x 2 table, negative if the part is poorer. Chance gives about 1.
    """

    def likelihood(members: Any, outsiders: Any) -> np.ndarray:
        both = members + outsiders
        return xlogy(members, members) + xlogy(outsiders, outsiders) - xlogy(both, both)

    split = likelihood(*part) + likelihood(whole[0] - part[0], whole[1] - part[1]) - likelihood(*whole)
    return 2 * split * np.sign(part[0] * whole[1] - part[1] * whole[0])


@dataclass(frozen=True, eq=False)
class Target:
    """The members and outsiders of one cluster that are still at stake, and what an outsider costs."""

    members: np.ndarray
    outsiders: np.ndarray
    weight: float

    def within(self, items: np.ndarray) -> Self:
        return type(self)(self.members & items, self.outsiders & items, self.weight)

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return size(self.members), size(self.outsiders)

    @property
    def gain(self) -> float:
        """By how much matching all of it lowers the errors."""
        return self.sizes[0] - self.weight * self.sizes[1]

    def counts(self, sets: np.ndarray, which: np.ndarray) -> np.ndarray:
        """Two rows: the members and the outsiders in each of ``sets[which]``."""
        counts = np.empty((2, len(which)), dtype=np.int64)
        kernels.count_in_sets(sets, which, self.members, self.outsiders, counts)
        return counts


class Matches:
    """The items x tags matrix, arranged for matching rules against it.

    Attributes
    ----------
    spent : about how many words and entries have been read, which is how effort is counted.
    """

    def __init__(self, incidence: sparse.csr_array) -> None:
        self.incidence = incidence
        (self.items, self.tags) = incidence.shape
        self.everything = as_set(np.arange(self.items), self.items)
        self.words = len(self.everything)
        self.spent = 0
        by_tag = incidence.tocsc()
        self._starts = by_tag.indptr
        self._holding = by_tag.indices
        self._tag_sets = None
        # Where items have many of the tags, as in a table, sets are smaller and quicker than lists.
        if self.tags * self.words <= incidence.nnz:
            self._tag_sets = np.array([self._holders(tag) for tag in range(self.tags)])

    def _holders(self, tag: int) -> np.ndarray:
        if self._tag_sets is not None:
            return self._tag_sets[tag]
        return as_set(self._holding[self._starts[tag] : self._starts[tag + 1]], self.items)

    def of(self, rule: Literals) -> np.ndarray:
        items = self.everything
        for literal in rule:
            items = items & (self._holders(literal) if literal >= 0 else ~self._holders(~literal))
        return items

    def of_each(self, rules: Sequence[Literals]) -> np.ndarray:
        return np.array([self.of(rule) for rule in rules], dtype=np.uint64).reshape(-1, self.words)

    def target(self, members: np.ndarray, weight: float) -> Target:
        inside = as_set(members, self.items)
        return Target(inside, self.everything & ~inside, weight)

    def counts(self, target: Target) -> np.ndarray:
        """Two rows: the target's members and outsiders that meet each literal, indexed by the literal."""
        self.spent += _WORK_OF_A_CALL + _WORK_OF_A_TAG * self.tags + self.items // 4
        if self._tag_sets is not None:
            self.spent += self._tag_sets.size
            held = target.counts(self._tag_sets, np.arange(self.tags))
        else:
            held = np.array([self._tag_counts(target.members), self._tag_counts(target.outsiders)])
        return np.hstack([held, np.array(target.sizes)[:, None] - held[:, ::-1]])

    def _tag_counts(self, items: np.ndarray) -> np.ndarray:
        if 2 * size(items) > self.items:
            return np.diff(self._starts) - self._tag_counts(self.everything & ~items)
        counts = np.zeros(self.tags, np.int64)
        kernels.count_tags(self.incidence.indptr, self.incidence.indices, items, counts)
        self.spent += int(counts.sum())
        return counts
