"""Compiled loops for exact moves: adding an item to a cluster, dropping one, and pairs of the two.

A move is judged first by its change in *excess*, how far pairs of clusters are past the similarity
limit, and then by its exact change in the objective.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inner
from neotag.models.clustering.model import SIMILAR_PARTS, SIMILAR_WHOLE

# One move changes a pair's excess by at most this.
EXCESS_STEP = SIMILAR_WHOLE


class Ledger(NamedTuple):
    """A cover with the running sums that price any move in O(1), or O(features) for vectors."""

    membership: np.ndarray
    counts: np.ndarray  # clusters of each item
    shared: np.ndarray  # k x k sizes of intersections; sizes on the diagonal
    volume: np.ndarray  # w'u
    links: np.ndarray  # (s u)' M (s u)
    sums: np.ndarray  # rows' (s u)
    covered: np.ndarray  # one number, in an array so that it can change
    # The kernel's rows, flattened; `columns` is empty if they are dense
    pointers: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    roots: np.ndarray
    diagonal: np.ndarray
    factored: bool
    distinct: bool
    min_covered: int
    tolerance: float


@inner
def _priced(sign: float, weight: float, own: float, link: float, links: float, volume: float) -> float:
    """The change in a cluster's cost when an item joins (sign 1) or leaves (-1)."""
    return sign * own - (2 * sign * link + weight * (own - sign * links / volume)) / (volume + sign * weight)


@inner
def _link(ledger: Ledger, item: int, cluster: int) -> float:
    sums, columns, values = ledger.sums, ledger.columns, ledger.values
    if not ledger.factored:
        return float(ledger.roots[item] * sums[item, cluster])
    total, start = 0.0, ledger.pointers[item]
    for at in range(start, ledger.pointers[item + 1]):
        total += values[at] * sums[columns[at] if len(columns) else at - start, cluster]
    return float(ledger.roots[item] * total)


@entry
def cost_change(ledger: Ledger, item: int, cluster: int) -> float:
    sign = -1.0 if ledger.membership[item, cluster] else 1.0
    link, weight = _link(ledger, item, cluster), ledger.roots[item] ** 2
    return _priced(sign, weight, ledger.diagonal[item], link, ledger.links[cluster], ledger.volume[cluster])


@inner
def _excess_change(membership: np.ndarray, shared: np.ndarray, item: int, cluster: int) -> int:
    sign, change = -1 if membership[item, cluster] else 1, 0
    for other in range(len(shared)):
        if other != cluster:
            common = shared[cluster, other]
            union = shared[cluster, cluster] + shared[other, other] - common
            before = SIMILAR_WHOLE * common - SIMILAR_PARTS * union
            after = before + sign * (SIMILAR_WHOLE if membership[item, other] else -SIMILAR_PARTS)
            change += max(after, 0) - max(before, 0)
    return change


@entry
def toggle(ledger: Ledger, item: int, cluster: int) -> None:
    """Add the item to the cluster, or drop it if it is a member."""
    membership, shared, sums = ledger.membership, ledger.shared, ledger.sums
    columns, values, root = ledger.columns, ledger.values, ledger.roots[item]
    sign = -1 if membership[item, cluster] else 1
    ledger.links[cluster] += 2 * sign * _link(ledger, item, cluster) + root * root * ledger.diagonal[item]
    ledger.volume[cluster] += sign * root * root
    start = ledger.pointers[item]
    for at in range(start, ledger.pointers[item + 1]):
        sums[columns[at] if len(columns) else at - start, cluster] += sign * root * values[at]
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
    """Each item's cheapest add (row 0 of `prices` and `best`) and cheapest drop (row 1).

    `affinity` is ``M (s u)``. Excess is only looked at for the clusters marked in `similar`.
    """
    membership, shared, links, volume = ledger.membership, ledger.shared, ledger.links, ledger.volume
    roots, diagonal = ledger.roots, ledger.diagonal
    for item in range(len(membership)):
        root, own = roots[item], diagonal[item]
        prices[0, item] = prices[1, item] = np.inf
        for cluster in range(len(links)):
            leaving = int(membership[item, cluster])
            if leaving and shared[cluster, cluster] == 1:
                continue
            link = root * affinity[item, cluster]
            price = _priced(1.0 - 2 * leaving, root * root, own, link, links[cluster], volume[cluster])
            if similar[cluster]:
                price += excess_price * _excess_change(membership, shared, item, cluster)
            if price < prices[leaving, item]:
                prices[leaving, item], best[leaving, item] = price, cluster


@inner
def _try_pair(ledger: Ledger, joiner: int, joined: int, leaver: int, left: int) -> bool:
    """Make the add and the drop if together they help and keep the cover valid."""
    membership, shared = ledger.membership, ledger.shared
    if membership[joiner, joined] or not membership[leaver, left]:
        return False
    cost, excess = cost_change(ledger, joiner, joined), 0
    if ledger.distinct:
        excess = _excess_change(membership, shared, joiner, joined)
    links, volume = ledger.links[joined], ledger.volume[joined]
    toggle(ledger, joiner, joined)
    if shared[left, left] > 1 and (ledger.counts[leaver] > 1 or ledger.covered[0] > ledger.min_covered):
        if ledger.distinct:
            excess += _excess_change(membership, shared, leaver, left)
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
        made += _try_pair(ledger, item, best[0, item], item, best[1, item])
    return made


@entry
def trade(
    ledger: Ledger, joiners: np.ndarray, leavers: np.ndarray, prices: np.ndarray, best: np.ndarray
) -> int:
    """Pair adds with drops, both sorted by price, for as long as a pair promises a gain."""
    made = join_at = leave_at = 0
    while join_at < len(joiners) and leave_at < len(leavers):
        joiner, leaver = joiners[join_at], leavers[leave_at]
        joined, left = best[0, joiner], best[1, leaver]
        if prices[0, joiner] + prices[1, leaver] >= -ledger.tolerance:
            break
        if ledger.membership[joiner, joined]:
            join_at += 1
        elif not ledger.membership[leaver, left] or ledger.shared[left, left] == 1:
            leave_at += 1
        elif _try_pair(ledger, joiner, joined, leaver, left):
            made, join_at, leave_at = made + 1, join_at + 1, leave_at + 1
        else:
            # Earlier moves have changed the prices. Pass over the side that has risen more.
            add_rise = cost_change(ledger, joiner, joined) - prices[0, joiner]
            drop_rise = cost_change(ledger, leaver, left) - prices[1, leaver]
            if abs(add_rise - drop_rise) <= ledger.tolerance:
                join_at, leave_at = join_at + (join_at <= leave_at), leave_at + (join_at > leave_at)
            elif add_rise > drop_rise:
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
def toggle_each(ledger: Ledger, items: np.ndarray, clusters: np.ndarray, wanted: int) -> None:
    """Make up to `wanted` of these moves, passing over drops that would make the cover invalid."""
    for item in items:
        cluster = clusters[item]
        if wanted == 0:
            return
        if ledger.membership[item, cluster] and (
            ledger.shared[cluster, cluster] == 1
            or (ledger.counts[item] == 1 and ledger.covered[0] <= ledger.min_covered)
        ):
            continue
        toggle(ledger, item, cluster)
        wanted -= 1
