"""From trees and boxes to their rules, with the roundest thresholds that keep the clusters as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neotag.results.rules import Branch, Condition, Rule
from neotag.solvers.clustering.segments.features import Feature
from neotag.solvers.clustering.segments.items import Box, Items, Side
from neotag.solvers.clustering.segments.trees import LEAF, Tree

# One threshold's move can give another more room. A third pass nearly never finds a rounder number.
_ROUNDING_PASSES = 3
# A branch "not this category" names the others up to so many, which fit beside it.
_MOST_OTHERS = 3


@dataclass(frozen=True, eq=False)
class Wording:
    """`features` are those whose ranks `items` has, in the same order."""

    items: Items
    features: Sequence[Feature]

    def of_tree(self, tree: Tree) -> tuple[list[Rule], tuple[Branch, ...]]:
        """The rule of each leaf, and the branches, whose clusters are the numbers of those rules."""
        branches: list[Branch] = []
        rules: list[Rule] = []
        path: list[Rule] = []
        for branch, is_leaf in self._walk(tree, self.items.within(()), 0):
            path[branch.depth :] = [branch.test]
            branches.append(replace(branch, cluster=str(len(rules))) if is_leaf else branch)
            if is_leaf:
                rules.append(joined(path))
        return rules, tuple(branches)

    def _walk(self, tree: Tree, members: np.ndarray, depth: int) -> Iterator[tuple[Branch, bool]]:
        if tree is LEAF:
            return
        parts = [members & self.items.on(side) for side, _ in tree.branches()]
        feature = self.features[tree.feature]
        for test, part, below in zip(feature.halves(*parts), parts, (tree.low, tree.high), strict=True):
            is_negation = any(isinstance(tag, Condition) and tag.operator == "!=" for tag in test.all)
            others = feature.categories_among(part) if is_negation else ()
            shown = others if len(others) <= _MOST_OTHERS else ()
            yield Branch(depth, test, int(part.sum()), others=shown), below is LEAF
            yield from self._walk(below, part, depth + 1)

    def of_box(self, box: Box) -> Rule:
        """Its rule, without the conditions that keep no item out.

        Thresholds are rounded one after the other: two at once could let in an item that broke both.
        """
        members = self.items.within(box)
        meeting = {side: self.items.on(side) for side in box}
        tests = {}
        for _ in range(_ROUNDING_PASSES):
            for side in list(meeting):
                del meeting[side]
                kept_out = np.logical_and.reduce([~members, *meeting.values()])
                if not kept_out.any():
                    continue
                feature = self.features[side.feature]
                if (named := feature.one_category(members)) is not None:
                    tests[side] = named  # unlike a tree, boxes owe no place to a category that is new
                elif side.above:
                    tests[side] = feature.halves(kept_out, members)[1]
                else:
                    tests[side] = feature.halves(members, kept_out)[0]
                meeting[side] = feature.matches(tests[side])
        return joined([self._literal(tests[side]) for side in sorted(meeting, key=_reading_order)])

    def _literal(self, test: Rule) -> Rule:
        """A box need not take in the gaps of new rows, so its conditions mean no more than they say."""
        (tag,) = test.tags
        if not isinstance(tag, Condition) or tag.gaps != "unseen":
            return test
        literal = Rule((Condition(tag.column, tag.operator, tag.value),))
        feature = self._feature_of(test)
        # The blanks of a box that is ticked or left blank are stored as gaps, and must stay in.
        return literal if np.array_equal(feature.matches(literal), feature.matches(test)) else test

    def box(self, rule: Rule) -> Box:
        """The box of a rule that these features made, with a side for each of its conditions."""
        tests = [*(Rule(all=(tag,)) for tag in rule.all), *(Rule(none=(tag,)) for tag in rule.none)]
        sides = (self.items.side_holding(self._feature_of(test).matches(test)) for test in tests)
        return tuple(side for side in sides if side is not None)

    def _feature_of(self, test: Rule) -> Feature:
        tag = test.tags[0]
        return next(feature for feature in self.features if feature.is_about(tag))


def _reading_order(side: Side) -> tuple[int, bool]:
    """By column, and the lower end of a range first."""
    return side.feature, not side.above


def joined(tests: Sequence[Rule]) -> Rule:
    """The AND of some rules, without the conditions that others imply for every possible row."""
    wanted = [tag for test in tests for tag in test.all]
    by_column: dict[str, list[Condition]] = {}
    for tag in wanted:
        if isinstance(tag, Condition):
            by_column.setdefault(tag.column, []).append(tag)
    if by_column:
        wanted = [condition for of_column in by_column.values() for condition in _shortest(of_column)]
    return Rule(tuple(wanted), tuple(tag for test in tests for tag in test.none))


def _shortest(conditions: list[Condition]) -> list[Condition]:
    """As few conditions as say the same as these, which test one column and can all hold."""
    by_operator: dict[str, list[Condition]] = {}
    for condition in conditions:
        by_operator.setdefault(condition.operator, []).append(condition)
    if "is missing" in by_operator:
        return by_operator["is missing"][:1]
    kept = by_operator["="][:1] if "=" in by_operator else list(dict.fromkeys(by_operator.get("!=", [])))
    if ">" in by_operator:
        kept.append(max(by_operator[">"], key=_threshold))
    if "<=" in by_operator:
        kept.append(min(by_operator["<="], key=_threshold))
    if all(condition.passes_gaps for condition in conditions):
        return kept
    # Gaps are out, so no condition need say that it would let them in.
    kept = [
        Condition(each.column, each.operator, each.value) if each.gaps == "pass" else each for each in kept
    ]
    return kept or conditions[:1]


def _threshold(condition: Condition) -> float:
    assert isinstance(condition.value, float)
    return condition.value
