"""Compiled loops that add nodes to clusters and drop them, at exact prices, on any level of a graph.

The price of a move is its change in the normalised cut. A node's clusters are a short row of `slots`,
so nothing here grows with nodes x clusters.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import compiled, entry, inner
from neotag.models.clustering.model import SIMILAR_PARTS, SIMILAR_WHOLE
from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.threads import BLOCK_ROWS

EMPTY = -1
ADD, DROP = 0, 1
_TOLERANCE = 1e-13


class Sums(NamedTuple):
    """A cover with the running sums that price its moves. Nodes are counted as original nodes."""

    slots: np.ndarray  # each node's clusters, followed by EMPTY
    links: np.ndarray  # the weight of the edges inside each cluster, counted from both ends
    volumes: np.ndarray
    shared: np.ndarray  # k x k sizes of intersections; sizes on the diagonal
    surplus: np.ndarray  # two numbers: assignments, and covered nodes, beyond what is asked
    distinct: bool  # whether moves that make two clusters too similar are forbidden


@entry
def count(level: Level, sums: Sums) -> None:
    """Add the cover in `slots` to sums that are zero."""
    slots = sums.slots
    for node in range(len(slots)):
        sums.surplus[1] += level.sizes[node] * (slots[node, 0] != EMPTY)
        for cluster in slots[node]:
            if cluster == EMPTY:
                break
            sums.links[cluster] += _link(level, slots, node, cluster) + level.loops[node]
            sums.volumes[cluster] += level.volumes[node]
            sums.surplus[0] += level.sizes[node]
            for other in slots[node]:
                if other != EMPTY:
                    sums.shared[cluster, other] += level.sizes[node]


@inner
def _holds(slots: np.ndarray, node: int, cluster: int) -> bool:
    found = False
    for slot in range(slots.shape[1]):
        found |= slots[node, slot] == cluster
    return found


@inner
def _link(level: Level, slots: np.ndarray, node: int, cluster: int) -> float:
    total = 0.0
    for at in range(level.pointers[node], level.pointers[node + 1]):
        total += level.values[at] * _holds(slots, level.columns[at], cluster)
    return total


@inner
def _price(sign: int, inside: float, volume: float, links: float, cluster_volume: float) -> float:
    """For a node that brings (sign 1) or takes away (-1) `inside` of the links and `volume`."""
    return sign * (volume * links / cluster_volume - inside) / (cluster_volume + sign * volume)


@inner
def _grows_alike(sums: Sums, node: int, size: int, cluster: int, other: int, sign: int) -> bool:
    """Whether the move takes two clusters past the limit of similarity, or further past it."""
    if other == cluster or other < 0:
        return False
    common = sums.shared[cluster, other]
    union = sums.shared[cluster, cluster] + sums.shared[other, other] - common
    if sign > 0:
        return bool(SIMILAR_WHOLE * (common + size) > SIMILAR_PARTS * union)
    return SIMILAR_WHOLE * common > SIMILAR_PARTS * (union - size) and not _holds(sums.slots, node, other)


@inner
def _allowed(sums: Sums, node: int, size: int, cluster: int, sign: int) -> bool:
    slots = sums.slots
    if _holds(slots, node, cluster) != (sign < 0):
        return False
    if slots[node, -1] != EMPTY if sign > 0 else sums.shared[cluster, cluster] <= size:
        return False
    if sums.distinct:
        # Joining brings a cluster closer to the node's other clusters, and leaving to all the rest.
        for at in range(slots.shape[1] if sign > 0 else len(sums.links)):
            if _grows_alike(sums, node, size, cluster, slots[node, at] if sign > 0 else at, sign):
                return False
    return True


@inner
def _toggle(level: Level, sums: Sums, node: int, cluster: int, sign: int) -> float:
    """Add (sign 1) or drop (-1), and return the price."""
    slots, size, volume = sums.slots, sign * level.sizes[node], level.volumes[node]
    inside = 2 * _link(level, slots, node, cluster) + level.loops[node]
    price = _price(sign, inside, volume, sums.links[cluster], sums.volumes[cluster])
    sums.links[cluster] += sign * inside
    sums.volumes[cluster] += sign * volume
    sums.shared[cluster, cluster] += size
    others = 0
    for slot in range(slots.shape[1]):
        other, slots[node, slot] = slots[node, slot], EMPTY
        if other != EMPTY and other != cluster:
            sums.shared[cluster, other] += size
            sums.shared[other, cluster] += size
            slots[node, others] = other
            others += 1
    if sign > 0:
        slots[node, others] = cluster
    sums.surplus[0] += size
    sums.surplus[1] += size * (others == 0)
    return price


@compiled
def screen(
    level: Level, sums: Sums, roomy: np.ndarray, prices: np.ndarray, best: np.ndarray, first: int, stride: int
) -> None:
    """Each node's cheapest add and drop, with its price for each original node.

    A node may join its neighbours' clusters, and those in `roomy`.
    """
    slots, links, volumes = sums.slots, sums.links, sums.volumes
    pull, touched = np.zeros(len(links)), np.empty(len(links) + len(roomy) + 1, np.int32)
    touched[: len(roomy)] = roomy
    for start in range(first * BLOCK_ROWS, len(slots), stride * BLOCK_ROWS):
        for node in range(start, min(start + BLOCK_ROWS, len(slots))):
            size, volume, loop, end = level.sizes[node], level.volumes[node], level.loops[node], len(roomy)
            for at in range(level.pointers[node], level.pointers[node + 1]):
                for slot in range(slots.shape[1]):
                    cluster = touched[end] = slots[level.columns[at], slot]
                    if cluster == EMPTY:
                        break
                    end += pull[cluster] == 0
                    pull[cluster] += level.values[at]
            prices[ADD, node] = prices[DROP, node] = np.inf
            for slot in range(slots.shape[1]):
                cluster = slots[node, slot]
                if cluster != EMPTY and sums.shared[cluster, cluster] > size:
                    price = _price(-1, 2 * pull[cluster] + loop, volume, links[cluster], volumes[cluster])
                    if price / size < prices[DROP, node]:
                        prices[DROP, node], best[DROP, node] = price / size, cluster
            for at in range(end):
                cluster = touched[at]
                price = _price(1, 2 * pull[cluster] + loop, volume, links[cluster], volumes[cluster]) / size
                cheaper = price < prices[ADD, node] and not _holds(slots, node, cluster)
                if cheaper and _allowed(sums, node, size, cluster, 1):
                    prices[ADD, node], best[ADD, node] = price, cluster
            for at in range(len(roomy), end):
                pull[touched[at]] = 0


@entry
def swap(level: Level, sums: Sums, nodes: np.ndarray, best: np.ndarray) -> None:
    """Move each node from its worst cluster to its best other one, where that still helps."""
    for node in nodes:
        left, joined, size = best[DROP, node], best[ADD, node], level.sizes[node]
        if not _allowed(sums, node, size, left, -1):
            continue
        price = _toggle(level, sums, node, left, -1)
        if _allowed(sums, node, size, joined, 1):
            if price + _toggle(level, sums, node, joined, 1) < -_TOLERANCE:
                continue
            _toggle(level, sums, node, joined, -1)
        _toggle(level, sums, node, left, 1)


@entry
def shortfall(surplus: np.ndarray, slack: int) -> tuple[int, int]:
    """How far the covered nodes and the assignments are from their totals, beyond `slack`."""
    return max(0, -surplus[1] - slack), max(0, abs(surplus[0]) - slack)


@compiled
def trade(
    level: Level,
    sums: Sums,
    queues: tuple[np.ndarray, np.ndarray],
    prices: np.ndarray,
    best: np.ndarray,
    slack: int,
    most: int,
) -> None:
    """Take adds and drops from two queues sorted by price, each when the totals call for it.

    It moves at most `most` original nodes, and then goes back to the best point that it has passed:
    the nearest to the totals, and among those the cheapest.
    """
    surplus, heads = sums.surplus, np.zeros(2, np.int64)
    made = np.empty((len(queues[ADD]) + len(queues[DROP]), 2), np.int64)
    steps, cost, kept, lowest = 0, 0.0, 0, (shortfall(surplus, slack), 0.0)
    while most > 0:
        missing = shortfall(surplus, slack)
        side = ADD if surplus[0] <= 0 or missing[0] > 0 else DROP
        if heads[side] == len(queues[side]):
            break
        node, sign, other = queues[side][heads[side]], 1 - 2 * side, 1 - side
        cluster, size = best[side, node], level.sizes[node]
        heads[side] += 1
        uncovers = side == DROP and sums.slots[node, 1] == EMPTY and surplus[1] - size < -slack
        if uncovers or not _allowed(sums, node, size, cluster, sign):
            continue
        worth = np.inf
        if missing == (0, 0):
            if heads[other] == len(queues[other]):
                break
            worth = -prices[other, queues[other][heads[other]]]
            if prices[side, node] >= worth:
                break
        elif missing[0] == 0 and abs(surplus[0] + sign * size) > max(slack, abs(surplus[0]) - size):
            continue  # it would overshoot
        price = _toggle(level, sums, node, cluster, sign)
        if price / size >= worth:  # earlier moves have made it dearer
            _toggle(level, sums, node, cluster, -sign)
            continue
        made[steps, 0], made[steps, 1] = node, side
        steps, cost, most = steps + 1, cost + price, most - size
        if (shortfall(surplus, slack), cost + _TOLERANCE) < lowest:
            kept, lowest = steps, (shortfall(surplus, slack), cost)
    for step in range(steps - 1, kept - 1, -1):
        node, side = made[step, 0], made[step, 1]
        _toggle(level, sums, node, best[side, node], 2 * side - 1)
