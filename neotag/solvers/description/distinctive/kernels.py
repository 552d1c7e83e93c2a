"""The hot loops. A set of items is a row of 64-bit words, with a bit for each item."""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inner
from neotag.solvers.description.bits import ones

TIE = 1e-7
"""What a condition costs in the search: too little to outweigh an item, so that it only breaks ties."""

EPSILON = 2e-9
"""Values that differ by less are equal."""

_ONE = np.uint64(1)


class Branching(NamedTuple):
    """Where a walk stands. Most arrays have a row for each depth, the number of rules chosen so far."""

    depth: np.ndarray  # one number; -1 when the walk is over
    path: np.ndarray  # the rules chosen
    values: np.ndarray  # what they are worth
    members: np.ndarray  # the members that they do not match
    unmatched: np.ndarray  # how many those are
    outsiders: np.ndarray
    rules: np.ndarray  # the rules that could come next
    lengths: np.ndarray  # how many those are
    counts: np.ndarray  # the new members and outsiders of each
    ceilings: np.ndarray  # the most that each could lead to
    next: np.ndarray  # which to try next; -1 before they are counted
    best: np.ndarray  # the best choice found, filled up with -1
    best_value: np.ndarray
    scratch: np.ndarray


@entry
def count_in_sets(
    sets: np.ndarray, which: np.ndarray, members: np.ndarray, outsiders: np.ndarray, counts: np.ndarray
) -> None:
    """How many of the members, and of the outsiders, are in each of ``sets[which]``."""
    for at in range(len(which)):
        row = sets[which[at]]
        inside = outside = np.int64(0)
        for word in range(len(row)):
            inside += ones(row[word] & members[word])
            outside += ones(row[word] & outsiders[word])
        counts[0, at] = inside
        counts[1, at] = outside


@entry
def count_tags(starts: np.ndarray, tags: np.ndarray, items: np.ndarray, counts: np.ndarray) -> None:
    """Add to each tag's count how many of the items have it. `starts` and `tags` are those of a CSR array."""
    for at in range(len(items)):
        word = items[at]
        while word:
            item = 64 * at + ones(~word & (word - _ONE))
            word &= word - _ONE
            for entry_at in range(starts[item], starts[item + 1]):
                counts[tags[entry_at]] += 1


@inner
def _keep_largest(largest: np.ndarray, count: int, value: float) -> float:
    """Put a value among the `count` largest so far, and return by how much their sum grows."""
    largest[0] = value
    place = 0  # they ascend from place 1, and place 0 is the one that falls out
    while place < count and largest[place] > largest[place + 1]:
        largest[place], largest[place + 1] = largest[place + 1], largest[place]
        place += 1
    return value - largest[0]


@entry
def ceilings(
    counts: np.ndarray,
    length: int,
    members: int | np.int64,
    weight: float,
    room: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each of `length` rules, the most that it can gain together with up to `room` of those after it.

    At best the others match new members with each of theirs, and no outsider beyond the rule's own.
    """
    scratch[:] = 0
    others = 0.0
    for at in range(length - 1, -1, -1):
        out[at] = min(counts[0, at] + others, members) - weight * counts[1, at]
        others += _keep_largest(scratch, room, counts[0, at])


@entry
def branch(
    sets: np.ndarray, prices: np.ndarray, weight: float, tree: Branching, floor: float, work: int
) -> int:
    """Walk the choices of rules that could be worth more than `floor`, depth first, and note the best.

    It returns the work left, and can be called again to go on.
    """
    most = len(tree.path)
    while tree.depth[0] >= 0 and work > 0:  # each step takes up a later rule, or leaves a depth
        depth = tree.depth[0]
        at = tree.next[depth]
        rules = tree.rules[depth]
        counts = tree.counts[depth]
        if at < 0:
            length = tree.lengths[depth]
            members = np.int64(0)
            count_in_sets(sets, rules[:length], tree.members[depth], tree.outsiders[depth], counts)
            for word in tree.members[depth]:
                members += ones(word)
            ceilings(counts, length, members, weight, most - depth - 1, tree.scratch, tree.ceilings[depth])
            work -= (length + 2) * (sets.shape[1] + 8)
            tree.unmatched[depth] = members
            at = 0
        needed = max(floor, tree.best_value[0] + EPSILON) - tree.values[depth]
        while at < tree.lengths[depth] and (
            counts[0, at] == 0 or tree.ceilings[depth, at] - prices[rules[at]] <= needed
        ):
            at += 1
        if at == tree.lengths[depth]:
            tree.depth[0] -= 1
            continue
        rule = tree.path[depth] = rules[at]
        tree.next[depth] = at + 1
        value = tree.values[depth] + counts[0, at] - weight * counts[1, at] - prices[rule]
        if value > tree.best_value[0] + EPSILON:
            tree.best_value[0] = value
            for place in range(most):
                tree.best[place] = tree.path[place] if place <= depth else -1
        if depth + 1 == most:
            continue
        length = 0
        # The last rule must bring enough members by itself.
        too_few = max(needed - (value - tree.values[depth]), 0.0) if depth + 2 == most else 0.0
        for later in range(at + 1, tree.lengths[depth]):
            if counts[0, later] > too_few and tree.unmatched[depth] - weight * counts[1, later] > needed:
                tree.rules[depth + 1, length] = rules[later]
                length += 1
        work -= tree.lengths[depth] - at
        for word in range(sets.shape[1]):
            tree.members[depth + 1, word] = tree.members[depth, word] & ~sets[rule, word]
            tree.outsiders[depth + 1, word] = tree.outsiders[depth, word] & ~sets[rule, word]
        tree.lengths[depth + 1] = length
        tree.next[depth + 1] = -1
        tree.values[depth + 1] = value
        tree.depth[0] += 1
    return work


@entry
def sift(
    right: np.ndarray, costs: np.ndarray, positions: np.ndarray, at: int, kept: int, work: int
) -> tuple[int, int]:
    """Move to the front each rule that no earlier one dominates, from rule `at` on, for about `work`.

    `right` has a set for each rule: the items that it gets right. Returns the next `at` and `kept`.
    """
    words = right.shape[1]
    while at < len(right) and work > 0:
        dominated = False
        for other in range(kept):
            word = 0
            while word < words and not right[at, word] & ~right[other, word]:
                word += 1
            work -= word + 1
            if word == words and costs[other] <= costs[at]:
                dominated = True
                break
        if not dominated:
            for word in range(words):
                right[kept, word] = right[at, word]
            costs[kept] = costs[at]
            positions[kept] = positions[at]
            kept += 1
        at += 1
    return at, kept
