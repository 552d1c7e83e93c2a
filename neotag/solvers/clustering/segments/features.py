"""What rules may test: the columns of a table, or tags.

The searches know a feature only as a rank for each item. A `Feature` turns a cut of those ranks back into
two opposite conditions, of which every item, also a new one, meets exactly one.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from neotag.data.cells import truth_of
from neotag.data.table import Categories, TypedTable
from neotag.labels import Label
from neotag.problems import TagTable
from neotag.problems.conditions import holds, roundest
from neotag.problems.segments import RuleSource, is_banned
from neotag.results.rules import Condition, Rule


class Feature(ABC):
    """One order of the items."""

    @abstractmethod
    def is_about(self, tag: Label) -> bool:
        """Whether a tag or a condition is one that `matches` can judge."""

    @abstractmethod
    def ranks(self) -> np.ndarray:
        """For each item a whole number from 0."""

    @abstractmethod
    def halves(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        """Two opposite rules of one condition, for the items that two masks mark. Neither mask is empty."""

    @abstractmethod
    def matches(self, rule: Rule) -> np.ndarray:
        """For each item, whether it meets a rule of one condition on this column or tag."""

    def categories_among(self, members: np.ndarray) -> tuple[str, ...]:
        """Those that some items have, if this is a column of categories."""
        return ()

    def one_category(self, members: np.ndarray) -> Rule | None:
        """The rule that names the category of all of these items, if they have one."""
        return None


@dataclass(frozen=True, eq=False)
class _OfColumn(Feature):
    """`gaps` marks the items whose value is missing."""

    column: str
    values: np.ndarray | Categories
    gaps: np.ndarray

    def is_about(self, tag: Label) -> bool:
        return isinstance(tag, Condition) and tag.column == self.column

    def matches(self, rule: Rule) -> np.ndarray:
        condition = rule.all[0]
        assert isinstance(condition, Condition)
        return holds(condition, self.values)

    def halves(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        if self.gaps[low].all():
            return self._rule("is missing"), self._rule("is known")
        if self.gaps[high].all():
            return self._rule("is known"), self._rule("is missing")
        return self._compared(low & ~self.gaps, high & ~self.gaps)

    @abstractmethod
    def _compared(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        """As `halves`, for items without a gap."""

    def _rule(self, operator: str, value: float | str | None = None, takes_gaps: bool = False) -> Rule:
        passing = "pass" if self.gaps.any() else "unseen"
        return Rule((Condition(self.column, operator, value, passing if takes_gaps else "fail"),))


@dataclass(frozen=True, eq=False)
class _Number(_OfColumn):
    """A column with gaps is two features: one has them below all numbers, and the other above."""

    values: np.ndarray
    gaps_are_high: bool = True

    def ranks(self) -> np.ndarray:
        ranks = np.unique(self.values, return_inverse=True)[1]  # NaN is the highest
        return ranks if self.gaps_are_high else np.where(self.gaps, 0, ranks + 1)

    def _compared(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        threshold = _between(float(self.values[low].max()), float(self.values[high].min()))
        gaps_are_high = self.gaps_are_high
        if not self.gaps.any():  # a gap in a new row then counts as the median
            gaps_are_high = bool(2 * np.count_nonzero(self.values > threshold) > len(self.values))
        return self._rule("<=", threshold, not gaps_are_high), self._rule(">", threshold, gaps_are_high)


def _between(low: float, high: float) -> float:
    """The roundest number from `low` to just under `high`, either of which may be infinite."""
    if math.isinf(low) and math.isinf(high):
        return 0.0
    if math.isinf(low):
        return roundest(high - max(abs(high), 1), high)
    if math.isinf(high):
        return roundest(low, low + max(abs(low), 1))
    return roundest(low, high)


@dataclass(frozen=True, eq=False)
class _Category(_OfColumn):
    """One value against the rest, to which new values belong. The code -1 stands for the gaps alone."""

    values: Categories
    allowed: Collection[int]  # the codes of the values that a rule may name
    code: int
    gaps_are_high: bool = True

    def ranks(self) -> np.ndarray:
        is_other = self.values.codes != self.code
        return is_other if self.gaps_are_high else is_other & ~self.gaps

    def categories_among(self, members: np.ndarray) -> tuple[str, ...]:
        codes = np.unique(self.values.codes[members])
        return tuple(self.values.names[code] for code in codes if code >= 0)

    def one_category(self, members: np.ndarray) -> Rule | None:
        codes = np.unique(self.values.codes[members])
        if len(codes) > 1 or codes[0] not in self.allowed:
            return None
        return self._rule("=", self.values.names[codes[0]])

    def _compared(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        value = self.values.names[self.code]
        return self._rule("=", value, not self.gaps_are_high), self._rule("!=", value, self.gaps_are_high)


@dataclass(frozen=True, eq=False)
class _Tag(Feature):
    tag: Label
    holders: np.ndarray
    items: int

    def is_about(self, tag: Label) -> bool:
        return tag == self.tag

    def ranks(self) -> np.ndarray:
        lacks = np.ones(self.items, dtype=bool)
        lacks[self.holders] = False
        return lacks

    def halves(self, low: np.ndarray, high: np.ndarray) -> tuple[Rule, Rule]:
        return Rule(all=(self.tag,)), Rule(none=(self.tag,))

    def matches(self, rule: Rule) -> np.ndarray:
        return self.ranks() if rule.none else ~self.ranks()


def features_of(source: RuleSource, ban: Collection[str]) -> list[Feature]:
    return _table_features(source, ban) if isinstance(source, TypedTable) else _tag_features(source, ban)


def _table_features(table: TypedTable, ban: Collection[str]) -> list[Feature]:
    features: list[Feature] = []
    for name, values in table.features.items():
        if name in ban:
            continue
        if isinstance(values, Categories):
            # The blank of a box that is ticked or left blank is no gap.
            gaps = (values.codes < 0) & table.columns[name].has_gaps()
            features += _category_features(name, values, gaps, ban)
            continue
        gaps = np.isnan(values)
        features.append(_Number(name, values, gaps))
        if gaps.any():
            features.append(_Number(name, values, gaps, gaps_are_high=False))
    return features


def _category_features(
    name: str, values: Categories, gaps: np.ndarray, ban: Collection[str]
) -> list[Feature]:
    counts = values.counts()
    present = np.flatnonzero(counts).tolist()
    allowed = [code for code in present if not is_banned(Condition(name, "=", values.names[code]), ban)]
    # Of two values, each is the opposite of the other, or of the other with the gaps.
    are_opposites = len(present) == len(allowed) == 2
    codes = allowed
    if are_opposites and not gaps.any():
        # "yes" avoids a double negative. Otherwise new values go with the commoner one.
        codes = [min(allowed, key=lambda code: (truth_of(values.names[code]) != 1, counts[code]))]
    features: list[Feature] = [_Category(name, values, gaps, allowed, code) for code in codes]
    if gaps.any():
        features.append(_Category(name, values, gaps, allowed, -1))
    if gaps.any() and not are_opposites:
        features += [_Category(name, values, gaps, allowed, code, gaps_are_high=False) for code in codes]
    return features


def _tag_features(tags: TagTable, ban: Collection[str]) -> list[Feature]:
    by_tag = sparse.csc_array(tags.incidence != 0)
    holders = dict(zip(tags.tags, np.split(by_tag.indices, by_tag.indptr[1:-1]), strict=False))
    return [_Tag(tag, holders[tag], len(tags.items)) for tag in tags.tags if not is_banned(tag, ban)]
