"""Branch and bound over one cluster's descriptors. A set of members is an array of 64-bit words.

A descriptor's *value* is the price of its columns, plus `per_forgotten` for each member that it forgets.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inner
from neotag.solvers.description.bits import ones
from neotag.solvers.description.search.state import Index, Lists

OPTION = np.dtype(
    [
        ("key", "f8"),  # what the options are sorted by, highest first
        ("bound", "f8"),  # the least value of a descriptor that takes it, and none of the options before it
        ("running", "f8"),  # the sum of the keys above 0, up to and with its own
        ("column", "i4"),
        ("gain", "i4"),  # the unmatched members that it matches
    ]
)
LEVEL = np.dtype(
    [
        ("price", "f8"),  # of the columns taken so far
        ("tags", "i8"),  # how many those are
        ("unmatched", "i8"),
        ("options", "i8"),  # how many columns could come next
        ("branches", "i8"),  # how many of those, from the first, must be tried
        ("next", "i8"),  # which to try next; -1 before they are counted
        ("taken", "i8"),  # the column that the levels below have, or -1
    ]
)
TALLY = np.dtype([("depth", "i8"), ("found", "i8"), ("work", "i8"), ("limit", "f8")])

# With this many tags to go or fewer, the bound from shared prices costs more than it saves.
_FEW_SLOTS = 2
_TINY_PRICE = 1e-12  # so that free columns are still ranked by their gain


class Walk(NamedTuple):
    """One cluster's data, and where the walk stands. A level is the number of options taken so far.

    Attributes
    ----------
    sets : for each column, the members that it matches, or that one which it implies does.
    brings : for each column, itself and all that it implies.
    extends : whether a descriptor that matches enough members is worth a further tag.
    held : for each column, how often it is required or was brought in.
    found : a row for each descriptor with a value below the limit: the options that it took, then -1.
    """

    sets: np.ndarray
    brings: Lists
    apart: Lists
    prices: np.ndarray
    per_forgotten: float
    max_tags: int
    may_forget: int
    extends: bool
    levels: np.ndarray
    options: np.ndarray
    unmatched: np.ndarray
    scratch: np.ndarray
    held: np.ndarray
    found: np.ndarray
    found_values: np.ndarray
    tally: np.ndarray


@inner
def _swap(options: np.ndarray, at: Index, other: Index) -> None:
    """Of the fields, only `running` stays behind."""
    a = options[at]
    b = options[other]
    a["key"], b["key"] = b["key"], a["key"]
    a["bound"], b["bound"] = b["bound"], a["bound"]
    a["column"], b["column"] = b["column"], a["column"]
    a["gain"], b["gain"] = b["gain"], a["gain"]


@inner
def _sort(options: np.ndarray, length: Index) -> None:
    """Shell sort, which needs no memory and is quick on a list that is nearly in order."""
    step = int(length)
    while step > 1:
        step = (step + 1) // 3
        for last in range(step, length):
            at = last
            while at >= step and options[at - step]["key"] < options[at]["key"]:
                _swap(options, at, at - step)
                at -= step


@inner
def _count_gains(walk: Walk, depth: Index) -> None:
    """Bring the options' gains up to date, and drop those that gain nothing."""
    level = walk.levels[depth]
    options = walk.options[depth]
    words = walk.sets.shape[1]
    walk.tally[0]["work"] += (level["options"] + 1) * (words + 10)
    kept = 0
    for at in range(level["options"]):
        column = options[at]["column"]
        gain = 0
        for word in range(words):
            gain += int(ones(walk.sets[column, word] & walk.unmatched[depth, word]))
        if gain:
            options[kept]["column"] = column
            options[kept]["gain"] = gain
            kept += 1
    level["options"] = kept


@inner
def _shared_price_bound(walk: Walk, depth: Index) -> float:
    """What is still to pay, if each column's price is split among its members, who pay the least share."""
    level = walk.levels[depth]
    options = walk.options[depth]
    for at in range(level["options"]):
        options[at]["key"] = options[at]["gain"] / (walk.prices[options[at]["column"]] + _TINY_PRICE)
    _sort(options, level["options"])
    for word in range(len(walk.scratch)):
        walk.scratch[word] = walk.unmatched[depth, word]
    left = level["unmatched"]
    paid = 0.0
    for at in range(level["options"]):
        column = options[at]["column"]
        share = walk.prices[column] / options[at]["gain"]
        floor = 0 if share < walk.per_forgotten else walk.may_forget
        if left <= floor:
            break
        matched = 0
        for word in range(len(walk.scratch)):
            matched += int(ones(walk.sets[column, word] & walk.scratch[word]))
            walk.scratch[word] &= ~walk.sets[column, word]
        walk.tally[0]["work"] += len(walk.scratch) + 50
        matched = min(matched, left - floor)
        paid += share * matched
        left -= matched
    return paid + walk.per_forgotten * left if left <= walk.may_forget else np.inf


@inner
def _best_keys(options: np.ndarray, length: Index, first: Index, count: Index) -> float:
    """The sum of the keys above 0 of `count` options, from `first` on."""
    end = min(first + count, length)
    if end <= first:
        return 0.0
    return options[end - 1]["running"] - (options[first - 1]["running"] if first else 0.0)


@inner
def _bound_options(walk: Walk, depth: Index, least: float) -> None:
    """Sort the options, and bound each as if no two columns matched the same member, and by `least`."""
    level = walk.levels[depth]
    options = walk.options[depth]
    length = level["options"]
    further = walk.max_tags - level["tags"] - 1
    cheapest = np.inf
    for at in range(length):
        price = walk.prices[options[at]["column"]]
        gain = options[at]["gain"]
        options[at]["key"] = walk.per_forgotten * gain - price if walk.per_forgotten else gain
        cheapest = min(cheapest, price)
    if further:
        _sort(options, length)
    running = 0.0
    for at in range(length):
        running += max(options[at]["key"], 0.0)
        options[at]["running"] = running
    for at in range(length):
        left = level["unmatched"] - options[at]["gain"]
        # Where every member must be matched, the options are put in another order afterwards.
        first = at + 1 if walk.may_forget else 0
        most_gained = _best_keys(options, length, first, further)
        if walk.per_forgotten:
            to_pay = max(walk.per_forgotten * left - most_gained, 0.0)
        elif most_gained < left - walk.may_forget:
            to_pay = np.inf
        else:
            tags = 0
            while _best_keys(options, length, first, tags) < left - walk.may_forget:
                tags += 1
            to_pay = tags * cheapest
        options[at]["bound"] = max(level["price"] + walk.prices[options[at]["column"]] + to_pay, least)


@inner
def _hardest_member_first(walk: Walk, depth: Index) -> Index:
    """Move the options that match the first unmatched member to the front. Returns how many they are."""
    options = walk.options[depth]
    word = 0
    while not walk.unmatched[depth, word]:  # some option gains a member
        word += 1
    bits = walk.unmatched[depth, word]
    member = bits & ~(bits - np.uint64(1))
    count = 0
    for at in range(walk.levels[depth]["options"]):
        if walk.sets[options[at]["column"], word] & member:
            _swap(options, at, count)
            count += 1
    return count


@inner
def _open(walk: Walk, depth: Index) -> None:
    """Decide which options of a new level are to be tried."""
    level = walk.levels[depth]
    level["next"] = 0
    level["branches"] = 0
    _count_gains(walk, depth)
    least = level["price"]
    if walk.max_tags - level["tags"] > _FEW_SLOTS:
        least += _shared_price_bound(walk, depth)
    if level["options"] and least < walk.tally[0]["limit"]:
        _bound_options(walk, depth, least)
        level["branches"] = level["options"] if walk.may_forget else _hardest_member_first(walk, depth)


@inner
def _take(walk: Walk, depth: Index, at: Index) -> bool:
    """Start the next level with an option and all that it implies. False if that breaks a constraint."""
    level = walk.levels[depth]
    below = walk.levels[depth + 1]
    option = walk.options[depth, at]
    level["taken"] = option["column"]
    below["price"] = level["price"]
    below["tags"] = level["tags"]
    below["unmatched"] = level["unmatched"] - option["gain"]
    fits = True
    for place in range(walk.brings.starts[option["column"]], walk.brings.starts[option["column"] + 1]):
        column = walk.brings.entries[place]
        walk.held[column] += 1
        if walk.held[column] == 1:
            below["price"] += walk.prices[column]
            below["tags"] += 1
            for link in range(walk.apart.starts[column], walk.apart.starts[column + 1]):
                fits &= walk.held[walk.apart.entries[link]] == 0
    return fits and below["tags"] <= walk.max_tags


@inner
def _give_back(walk: Walk, depth: Index) -> None:
    column = walk.levels[depth]["taken"]
    if column >= 0:
        for place in range(walk.brings.starts[column], walk.brings.starts[column + 1]):
            walk.held[walk.brings.entries[place]] -= 1
    walk.levels[depth]["taken"] = -1


@inner
def _descend(walk: Walk, depth: Index, at: Index) -> None:
    """Go to the next level, with the later options that could keep the value below the limit."""
    tally = walk.tally[0]
    below = walk.levels[depth + 1]
    options = walk.options[depth]
    length = walk.levels[depth]["options"]
    # A gain can only shrink, so this level's keys bound what each option will take off the value.
    needed_key = -np.inf
    if walk.per_forgotten:
        others = _best_keys(options, length, at + 1, walk.max_tags - below["tags"] - 1)
        needed_key = below["price"] + walk.per_forgotten * below["unmatched"] - others - tally["limit"]
    kept = 0
    for later in range(at + 1, length):
        column = options[later]["column"]
        if options[later]["key"] > needed_key and below["price"] + walk.prices[column] < tally["limit"]:
            walk.options[depth + 1, kept]["column"] = column
            kept += 1
    for word in range(walk.sets.shape[1]):
        walk.unmatched[depth + 1, word] = (
            walk.unmatched[depth, word] & ~walk.sets[options[at]["column"], word]
        )
    below["options"] = kept
    below["next"] = -1
    below["taken"] = -1
    tally["work"] += length - at
    tally["depth"] += 1


@entry
def advance(walk: Walk, until: int) -> None:
    """Walk on until the work reaches `until`, `found` is full, or the depth is -1 because all is done.

    A branch has none of the options before its own, so no choice of options is met twice.
    """
    tally = walk.tally[0]
    while tally["depth"] >= 0 and tally["work"] < until and tally["found"] < len(walk.found):
        depth = tally["depth"]
        level = walk.levels[depth]
        _give_back(walk, depth)
        if level["next"] < 0:
            _open(walk, depth)
        at = level["next"]
        while at < level["branches"] and walk.options[depth, at]["bound"] >= tally["limit"]:
            at += 1
        if at == level["branches"]:
            tally["depth"] -= 1
            continue
        level["next"] = at + 1
        tally["work"] += 20
        if not _take(walk, depth, at):
            continue
        below = walk.levels[depth + 1]
        matches_enough = below["unmatched"] <= walk.may_forget
        value = below["price"] + walk.per_forgotten * below["unmatched"]
        if matches_enough and value < tally["limit"]:
            for place in range(walk.found.shape[1]):
                walk.found[tally["found"], place] = walk.levels[place]["taken"] if place <= depth else -1
            walk.found_values[tally["found"]] = value
            tally["found"] += 1
        if below["tags"] < walk.max_tags and below["unmatched"] and (walk.extends or not matches_enough):
            _descend(walk, depth, at)
