"""Compiled loops for exact moves: adding an item to a cluster, dropping one, and pairs of the two.

A move is judged first by its change in *excess*, how far pairs of clusters are past the similarity
limit, and then by its exact change in the objective.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inlined, inner
from neotag.solvers.clustering.pricing import ADD, DROP, excess_change, move_price


class Ledger(NamedTuple):
    """A cover with the running sums that price any move in O(1), or O(features) for vectors."""

    membership: np.ndarray
    counts: np.ndarray  # clusters of each item
    shared: np.ndarray  # k x k sizes of intersections; sizes on the diagonal
    volume: np.ndarray  # w'u
    links: np.ndarray  # (s u)' M (s u)
    sums: np.ndarray  # the kernel's matrix, transposed, times (s u)
    covered: np.ndarray  # one number, in an array so that it can change
    # The kernel's matrix in CSR form; `columns` is empty if it is dense
    pointers: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    roots: np.ndarray
    diagonal: np.ndarray
    factored: bool
    distinct: bool
    min_covered: int
    tolerance: float


@inlined
def column_of(ledger: Ledger, item: int, at: int) -> int:
    """The column of the entry `at` of the kernel's matrix, which is in the row of `item`."""
    return ledger.columns[at] if len(ledger.columns) else at - ledger.pointers[item]


@inlined
def _item_price(sign: float, weight: float, own: float, link: float, links: float, volume: float) -> float:
    # A member's link to its cluster includes that to itself, which it takes away only once.
    return move_price(sign, own, weight, 2 * link + sign * weight * own, links / volume, volume)


@inner
def _link(ledger: Ledger, item: int, cluster: int) -> float:
    if not ledger.factored:
        return float(ledger.roots[item] * ledger.sums[item, cluster])
    total = 0.0
    for at in range(ledger.pointers[item], ledger.pointers[item + 1]):
        total += ledger.values[at] * ledger.sums[column_of(ledger, item, at), cluster]
    return float(ledger.roots[item] * total)


@entry
def cost_change(ledger: Ledger, item: int, cluster: int) -> float:
    """The price of adding the item to the cluster, or of dropping it if it is a member."""
    sign = -1.0 if ledger.membership[item, cluster] else 1.0
    weight, own = ledger.roots[item] ** 2, ledger.diagonal[item]
    link = _link(ledger, item, cluster)
    return _item_price(sign, weight, own, link, ledger.links[cluster], ledger.volume[cluster])


@entry
def toggle(ledger: Ledger, item: int, cluster: int) -> None:
    """Add the item to the cluster, or drop it if it is a member."""
    membership, shared, root = ledger.membership, ledger.shared, ledger.roots[item]
    sign = -1 if membership[item, cluster] else 1
    ledger.links[cluster] += 2 * sign * _link(ledger, item, cluster) + root * root * ledger.diagonal[item]
    ledger.volume[cluster] += sign * root * root
    for at in range(ledger.pointers[item], ledger.pointers[item + 1]):
        ledger.sums[column_of(ledger, item, at), cluster] += sign * root * ledger.values[at]
    membership[item, cluster] = sign > 0
    shared[cluster, cluster] += sign
    for other in range(len(shared)):
        if other != cluster and membership[item, other]:
            shared[cluster, other] += sign
            shared[other, cluster] += sign
    ledger.covered[0] += int(ledger.counts[item] + sign > 0) - int(ledger.counts[item] > 0)
    ledger.counts[item] += sign


@entry
def screen(
    ledger: Ledger,
    affinity: np.ndarray,
    similar: np.ndarray,
    excess_price: float,
    prices: np.ndarray,
    best: np.ndarray,
) -> None:
    """Each item's cheapest add and cheapest drop: their `prices`, and in `best` their clusters.

    `affinity` is ``M (s u)``. Excess is only looked at for the clusters marked in `similar`.
    """
    membership, shared, links, volume = ledger.membership, ledger.shared, ledger.links, ledger.volume
    roots, diagonal = ledger.roots, ledger.diagonal
    for item in range(len(membership)):
        root, own = roots[item], diagonal[item]
        prices[ADD, item] = prices[DROP, item] = np.inf
        for cluster in range(len(links)):
            side = DROP if membership[item, cluster] else ADD
            if side == DROP and shared[cluster, cluster] == 1:
                continue
            sign = -1.0 if side == DROP else 1.0
            link = root * affinity[item, cluster]
            price = _item_price(sign, root * root, own, link, links[cluster], volume[cluster])
            if similar[cluster]:
                price += excess_price * excess_change(shared, membership, item, 1, cluster)
            if price < prices[side, item]:
                prices[side, item] = price
                best[side, item] = cluster


@inlined
def _may_drop(ledger: Ledger, item: int, cluster: int) -> bool:
    """Whether the cluster keeps a member, and enough items stay covered."""
    enough_covered = ledger.counts[item] > 1 or ledger.covered[0] > ledger.min_covered
    return bool(ledger.shared[cluster, cluster] > 1 and enough_covered)


@inner
def _try_pair(ledger: Ledger, joiner: int, joined: int, leaver: int, left: int) -> bool:
    """Make the add and the drop if together they help and keep the cover valid."""
    membership, shared = ledger.membership, ledger.shared
    if membership[joiner, joined] or not membership[leaver, left]:
        return False
    cost = cost_change(ledger, joiner, joined)
    excess = excess_change(shared, membership, joiner, 1, joined) if ledger.distinct else 0
    links, volume = ledger.links[joined], ledger.volume[joined]
    toggle(ledger, joiner, joined)
    if _may_drop(ledger, leaver, left):
        if ledger.distinct:
            excess += excess_change(shared, membership, leaver, 1, left)
        if excess < 0 or (excess == 0 and cost + cost_change(ledger, leaver, left) < -ledger.tolerance):
            toggle(ledger, leaver, left)
            return True
    toggle(ledger, joiner, joined)
    ledger.links[joined], ledger.volume[joined] = links, volume  # exactly as they were
    return False


@entry
def swap_clusters(ledger: Ledger, items: np.ndarray, best: np.ndarray) -> int:
    """Move each of `items` from its worst cluster to its best other one, where that helps."""
    made = 0
    for item in items:
        made += _try_pair(ledger, item, best[ADD, item], item, best[DROP, item])
    return made


@entry
def trade(
    ledger: Ledger, joiners: np.ndarray, leavers: np.ndarray, prices: np.ndarray, best: np.ndarray
) -> int:
    """Pair adds with drops, both sorted by price, for as long as a pair promises a gain."""
    made = join_at = leave_at = 0
    # Every turn moves on in one queue or in both.
    while join_at < len(joiners) and leave_at < len(leavers):
        joiner, leaver = joiners[join_at], leavers[leave_at]
        joined, left = best[ADD, joiner], best[DROP, leaver]
        if prices[ADD, joiner] + prices[DROP, leaver] >= -ledger.tolerance:
            break
        if ledger.membership[joiner, joined]:
            join_at += 1
        elif not ledger.membership[leaver, left] or ledger.shared[left, left] == 1:
            leave_at += 1
        elif _try_pair(ledger, joiner, joined, leaver, left):
            made += 1
            join_at += 1
            leave_at += 1
        else:
            # Earlier moves have changed the prices. Pass over the side that has risen more.
            add_rise = cost_change(ledger, joiner, joined) - prices[ADD, joiner]
            drop_rise = cost_change(ledger, leaver, left) - prices[DROP, leaver]
            is_tie = abs(add_rise - drop_rise) <= ledger.tolerance
            passes_over_add = join_at <= leave_at if is_tie else add_rise > drop_rise
            if passes_over_add:
                join_at += 1
            else:
                leave_at += 1
    return made


@entry
def try_all_pairs(ledger: Ledger) -> int:
    """Every add with every drop, for covers small enough to afford it."""
    n, k = ledger.membership.shape
    membership, made = ledger.membership, 0
    for leaver in range(n):
        for left in range(k):
            for joiner in range(n):
                for joined in range(k):
                    if membership[leaver, left] and not membership[joiner, joined]:
                        made += _try_pair(ledger, joiner, joined, leaver, left)
    return made


@entry
def toggle_each(ledger: Ledger, items: np.ndarray, clusters: np.ndarray, wanted: int) -> int:
    """Make up to `wanted` of these moves, and count them. Drops that spoil the cover are passed over."""
    made = 0
    for item in items:
        if made == wanted:
            break
        cluster = clusters[item]
        if not ledger.membership[item, cluster] or _may_drop(ledger, item, cluster):
            toggle(ledger, item, cluster)
            made += 1
    return made
