"""One compiled pass of the constrained search: each group of items makes its best moves.

A *group* is a set of items that must-links join, and most groups are one item. A move adds a group to a
cluster, drops it, or does both. Its price is the exact change in the objective plus the change in the
penalties for whatever is violated.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inlined, inner
from neotag.solvers.clustering.moves import Ledger, column_of, toggle
from neotag.solvers.clustering.pricing import EXCESS_STEP, excess_change, move_price

# The limited sums in order: the assignments, the covered items, each cluster's size, and then the user's own.
TOTAL, COVERED, FIRST_SIZE = 0, 1, 2
# In place of the cluster that a move leaves or joins.
_NONE = -1


class Csr(NamedTuple):
    """A sparse matrix. Its row i is `entries`, with their `values`, from ``starts[i]`` on."""

    starts: np.ndarray
    entries: np.ndarray
    values: np.ndarray


class SumLimits(NamedTuple):
    """Limits on sums. A sum's penalty is ``weight / 2 * distance(level + shift, [lower, upper])^2``."""

    level: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    weight: np.ndarray
    shift: np.ndarray  # the Lagrange multiplier, divided by the weight
    step: np.ndarray  # scratch space, all zero between uses


class Groups(NamedTuple):
    members: Csr
    inner_links: np.ndarray  # (s g)' M (s g) for each group g
    most: np.ndarray  # how many clusters each may join
    apart: Csr  # an item of each group that it cannot be with; the value numbers that cannot-link
    link_penalty: np.ndarray  # for each cannot-link, the penalty for each cluster that breaks it
    own_by_cell: Csr  # the user's inequalities that (group, cluster) is in; empty if there are none
    own_by_size: Csr  # and those that a cluster's size is in


@inlined
def _penalty_change(limits: SumLimits, which: int, step: float) -> float:
    level = limits.level[which] + limits.shift[which]
    lower, upper = limits.lower[which], limits.upper[which]
    before = max(level - upper, lower - level, 0.0)
    after = max(level + step - upper, lower - level - step, 0.0)
    return float(0.5 * limits.weight[which] * (after - before) * (after + before))


@inlined
def _links_to_clusters(ledger: Ledger, members: np.ndarray, links: np.ndarray) -> None:
    """``(s g)' M (s u)`` for the group g and each cluster u."""
    sums = ledger.sums
    links[:] = 0.0
    for item in members:
        root = ledger.roots[item]
        if not ledger.factored:
            for cluster in range(len(links)):
                links[cluster] += root * sums[item, cluster]
            continue
        for at in range(ledger.pointers[item], ledger.pointers[item + 1]):
            feature = column_of(ledger, item, at)
            value = root * ledger.values[at]
            for cluster in range(len(links)):
                links[cluster] += value * sums[feature, cluster]


@inlined
def _price_toggles(
    ledger: Ledger, groups: Groups, limits: SumLimits, group: int, members: np.ndarray, prices: np.ndarray
) -> None:
    """The price of joining or leaving each cluster: the objective, its size and the cannot-links."""
    inside = ledger.membership[members[0]]
    weight = own = 0.0
    for item in members:
        weight += ledger.roots[item] ** 2
        own += ledger.diagonal[item]
    _links_to_clusters(ledger, members, prices)
    for cluster in range(len(prices)):
        sign = -1 if inside[cluster] else 1
        size, volume = ledger.shared[cluster, cluster], ledger.volume[cluster]
        cohesion = ledger.links[cluster] / volume if size else 0.0
        if size + sign * len(members) == 0:  # this search may empty a cluster for a while
            price = cohesion - own
        else:
            links = 2 * prices[cluster] + sign * groups.inner_links[group]
            price = move_price(sign, own, weight, links, cohesion, volume)
        prices[cluster] = price + _penalty_change(limits, FIRST_SIZE + cluster, sign * len(members))
    apart = groups.apart
    for at in range(apart.starts[group], apart.starts[group + 1]):
        penalty = groups.link_penalty[int(apart.values[at])]
        for cluster in range(len(prices)):
            if ledger.membership[apart.entries[at], cluster]:
                prices[cluster] += -penalty if inside[cluster] else penalty


@inlined
def _add_own(groups: Groups, cell: int, cluster: int, sign: int, size: int, target: np.ndarray) -> None:
    """Add to `target` what a toggle does to the user's inequalities."""
    by_cell, by_size = groups.own_by_cell, groups.own_by_size
    for at in range(by_cell.starts[cell], by_cell.starts[cell + 1]):
        target[by_cell.entries[at]] += sign * by_cell.values[at]
    for at in range(by_size.starts[cluster], by_size.starts[cluster + 1]):
        target[by_size.entries[at]] += sign * size * by_size.values[at]


@inlined
def _take_steps(limits: SumLimits, lists: Csr, row: int) -> float:
    """The price of the steps that wait for the sums in one row of `lists`. They are cleared."""
    price = 0.0
    for which in lists.entries[lists.starts[row] : lists.starts[row + 1]]:
        price += _penalty_change(limits, which, limits.step[which])
        limits.step[which] = 0.0
    return price


@inlined
def _own_price(
    groups: Groups, limits: SumLimits, first_cell: int, size: int, left: int, joined: int
) -> float:
    """The change in the penalties of the user's inequalities."""
    price = 0.0
    for cluster, sign in ((left, -1), (joined, 1)):
        if cluster != _NONE:
            _add_own(groups, first_cell + cluster, cluster, sign, size, limits.step)
    for cluster in (left, joined):
        if cluster != _NONE:
            price += _take_steps(limits, groups.own_by_cell, first_cell + cluster)
            price += _take_steps(limits, groups.own_by_size, cluster)
    return price


@inner
def _best_pair(
    groups: Groups,
    limits: SumLimits,
    first_cell: int,
    size: int,
    inside: np.ndarray,
    prices: np.ndarray,
    extras: tuple[float, float, float],
    lowest: float,
) -> tuple[int, int]:
    """`_best_move` under the user's inequalities, which may tie the cluster left to the one joined."""
    adding, dropping, swapping = extras
    best = (_NONE, _NONE)
    for left in range(_NONE, len(prices)):
        if left != _NONE and not inside[left]:
            continue
        for joined in range(_NONE, len(prices)):
            if left == joined or (joined != _NONE and inside[joined]):
                continue
            if joined == _NONE:
                price = prices[left] + dropping
            elif left == _NONE:
                price = prices[joined] + adding
            else:
                price = prices[joined] + (prices[left] + swapping)
            if price < np.inf:
                price += _own_price(groups, limits, first_cell, size, left, joined)
                if price < lowest:
                    lowest, best = price, (left, joined)
    return best


@inlined
def _best_move(
    ledger: Ledger, groups: Groups, limits: SumLimits, group: int, members: np.ndarray, prices: np.ndarray
) -> tuple[int, int]:
    """The cluster to leave and the cluster to join."""
    inside, count = ledger.membership[members[0]], ledger.counts[members[0]]
    size, k = len(members), len(prices)
    # What concerns this group alone is never violated: too many clusters, or none where all need one.
    most = groups.most[group]
    least = min(1, most) if ledger.min_covered == len(ledger.counts) else 0
    # The penalties on the totals, for each kind of move.
    adding = np.inf if count >= most else _penalty_change(limits, TOTAL, size)
    dropping = np.inf if count <= least else _penalty_change(limits, TOTAL, -size)
    swapping = np.inf if count > most else 0.0
    if count == 0:
        adding += _penalty_change(limits, COVERED, size)
    elif count == 1:
        dropping += _penalty_change(limits, COVERED, -size)
    lowest = -ledger.tolerance if least <= count <= most else np.inf
    if len(groups.own_by_cell.starts):
        extras = (adding, dropping, swapping)
        return _best_pair(groups, limits, group * k, size, inside, prices, extras, lowest)
    best = (_NONE, _NONE)
    leaving = joining = np.inf
    left = joined = _NONE
    for cluster in range(k):
        if inside[cluster] and prices[cluster] < leaving:
            leaving, left = prices[cluster], cluster
        elif not inside[cluster] and prices[cluster] < joining:
            joining, joined = prices[cluster], cluster
    if joining + adding < lowest:
        lowest, best = joining + adding, (_NONE, joined)
    if leaving + dropping < lowest:
        lowest, best = leaving + dropping, (left, _NONE)
    return (left, joined) if leaving + joining + swapping < lowest else best


@inlined
def _toggle_group(
    ledger: Ledger, groups: Groups, limits: SumLimits, group: int, members: np.ndarray, cluster: int
) -> None:
    sign = -1 if ledger.membership[members[0], cluster] else 1
    for item in members:
        toggle(ledger, item, cluster)
    limits.level[TOTAL] += sign * len(members)
    limits.level[COVERED] = ledger.covered[0]
    limits.level[FIRST_SIZE + cluster] += sign * len(members)
    if len(groups.own_by_cell.starts):
        _add_own(groups, group * len(ledger.links) + cluster, cluster, sign, len(members), limits.level)


@entry
def sweep(
    ledger: Ledger,
    groups: Groups,
    limits: SumLimits,
    order: np.ndarray,
    similarity: np.ndarray,
    prices: np.ndarray,
) -> int:
    """Let each group in `order` move while that pays, and count the moves.

    `similarity` is each cluster's penalty for an item past the similarity limit. `prices` is scratch space.
    """
    shared, membership = ledger.shared, ledger.membership
    made = 0
    for group in order:
        members = groups.members.entries[groups.members.starts[group] : groups.members.starts[group + 1]]
        for _ in range(len(prices)):
            _price_toggles(ledger, groups, limits, group, members, prices)
            for cluster in range(len(prices)):
                if similarity[cluster]:
                    change = excess_change(shared, membership, members[0], len(members), cluster)
                    prices[cluster] += similarity[cluster] * (change / EXCESS_STEP)
            left, joined = _best_move(ledger, groups, limits, group, members, prices)
            if left == joined:
                break
            for cluster in (joined, left):
                if cluster != _NONE:
                    _toggle_group(ledger, groups, limits, group, members, cluster)
            made += 1
    return made
