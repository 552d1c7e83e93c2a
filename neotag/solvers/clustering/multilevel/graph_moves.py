"""Compiled loops that add nodes to clusters and drop them, at exact prices, on any level of a graph.

The price of a move is its change in the normalised cut. A node's clusters are a short row of `slots`,
so nothing here grows with nodes x clusters.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import compiled, entry, inlined, inner
from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.pricing import ADD, DROP, excess_after, move_price
from neotag.solvers.clustering.threads import BLOCK_ROWS

EMPTY = -1
# The two entries of a surplus.
ASSIGNMENTS, COVERED = 0, 1
# A smaller gain is rounding error: no cluster's term of the cut is above 1.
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
        if slots[node, 0] != EMPTY:
            sums.surplus[COVERED] += level.sizes[node]
        for cluster in slots[node]:
            if cluster == EMPTY:
                break
            sums.links[cluster] += _link(level, slots, node, cluster) + level.loops[node]
            sums.volumes[cluster] += level.volumes[node]
            sums.surplus[ASSIGNMENTS] += level.sizes[node]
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


@inlined
def _price(sign: int, inside: float, volume: float, links: float, cluster_volume: float) -> float:
    """For a node that brings (sign 1) or takes away (-1) `inside` of the links and `volume`."""
    return move_price(sign, 0.0, volume, inside, links / cluster_volume, cluster_volume)


@inner
def _may_join(sums: Sums, node: int, size: int, cluster: int) -> bool:
    slots = sums.slots
    if _holds(slots, node, cluster) or slots[node, -1] != EMPTY:
        return False
    if sums.distinct:
        # Joining brings the cluster closer to the node's other clusters.
        for other in slots[node]:
            if other != EMPTY and excess_after(sums.shared, cluster, other, size, True) > 0:
                return False
    return True


@inner
def _may_leave(sums: Sums, node: int, size: int, cluster: int) -> bool:
    slots = sums.slots
    if not _holds(slots, node, cluster) or sums.shared[cluster, cluster] <= size:
        return False
    if sums.distinct:
        # Leaving brings the cluster closer to those that lack the node.
        for other in range(len(sums.links)):
            if excess_after(sums.shared, cluster, other, -size, False) > 0 and not _holds(slots, node, other):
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
        other = slots[node, slot]
        slots[node, slot] = EMPTY
        if other != EMPTY and other != cluster:
            sums.shared[cluster, other] += size
            sums.shared[other, cluster] += size
            slots[node, others] = other
            others += 1
    if sign > 0:
        slots[node, others] = cluster
    sums.surplus[ASSIGNMENTS] += size
    if others == 0:
        sums.surplus[COVERED] += size
    return price


@compiled
def screen(
    level: Level, sums: Sums, roomy: np.ndarray, prices: np.ndarray, best: np.ndarray, first: int, stride: int
) -> None:
    """Each node's cheapest add and drop, with its price for each original node.

    A node may join its neighbours' clusters, and those in `roomy`.
    """
    slots, links, volumes = sums.slots, sums.links, sums.volumes
    pull = np.zeros(len(links))  # the weight of the node's edges to each cluster
    touched = np.empty(len(links) + len(roomy) + 1, np.int32)  # up to `end`, the clusters that it may join
    touched[: len(roomy)] = roomy
    for start in range(first * BLOCK_ROWS, len(slots), stride * BLOCK_ROWS):
        for node in range(start, min(start + BLOCK_ROWS, len(slots))):
            size, volume, loop = level.sizes[node], level.volumes[node], level.loops[node]
            end = len(roomy)
            for at in range(level.pointers[node], level.pointers[node + 1]):
                for slot in range(slots.shape[1]):
                    cluster = touched[end] = slots[level.columns[at], slot]
                    if cluster == EMPTY:
                        break
                    end += pull[cluster] == 0  # an `if` here would be mispredicted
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
                if cheaper and _may_join(sums, node, size, cluster):
                    prices[ADD, node], best[ADD, node] = price, cluster
            for at in range(len(roomy), end):
                pull[touched[at]] = 0


@entry
def swap(level: Level, sums: Sums, nodes: np.ndarray, best: np.ndarray) -> None:
    """Move each node from its worst cluster to its best other one, where that still helps."""
    for node in nodes:
        left, joined, size = best[DROP, node], best[ADD, node], level.sizes[node]
        if not _may_leave(sums, node, size, left):
            continue
        price = _toggle(level, sums, node, left, -1)
        if _may_join(sums, node, size, joined):
            if price + _toggle(level, sums, node, joined, 1) < -_TOLERANCE:
                continue
            _toggle(level, sums, node, joined, -1)
        _toggle(level, sums, node, left, 1)


@entry
def shortfall(surplus: np.ndarray, slack: int) -> tuple[int, int]:
    """How far the covered nodes and the assignments are from their totals, beyond `slack`."""
    return max(0, -surplus[COVERED] - slack), max(0, abs(surplus[ASSIGNMENTS]) - slack)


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
    surplus = sums.surplus
    heads = np.zeros(2, np.int64)  # how far each queue has been read
    made = np.empty((len(queues[ADD]) + len(queues[DROP]), 2), np.int64)  # the node and side of each step
    steps = steps_to_best = 0
    cost = 0.0
    best_point = (shortfall(surplus, slack), cost)
    # Every turn takes a node from one of the queues.
    while most > 0:
        uncovered, misassigned = shortfall(surplus, slack)
        if surplus[ASSIGNMENTS] <= 0 or uncovered > 0:
            side, other_side, sign = ADD, DROP, 1
        else:
            side, other_side, sign = DROP, ADD, -1
        if heads[side] == len(queues[side]):
            break
        node = queues[side][heads[side]]
        heads[side] += 1
        cluster, size = best[side, node], level.sizes[node]
        if side == ADD:
            allowed = _may_join(sums, node, size, cluster)
        else:
            enough_covered = sums.slots[node, 1] != EMPTY or surplus[COVERED] - size >= -slack
            allowed = enough_covered and _may_leave(sums, node, size, cluster)
        if not allowed:
            continue
        worth = np.inf
        if uncovered == misassigned == 0:
            # With the totals met, the next move of the other side must pay for this one.
            if heads[other_side] == len(queues[other_side]):
                break
            worth = -prices[other_side, queues[other_side][heads[other_side]]]
            if prices[side, node] >= worth:
                break
        elif uncovered == 0:
            spare = surplus[ASSIGNMENTS]
            if abs(spare + sign * size) > max(slack, abs(spare) - size):
                continue  # it would overshoot
        price = _toggle(level, sums, node, cluster, sign)
        if price / size >= worth:  # earlier moves have made it dearer
            _toggle(level, sums, node, cluster, -sign)
            continue
        made[steps, 0], made[steps, 1] = node, side
        steps += 1
        cost += price
        most -= size
        if (shortfall(surplus, slack), cost + _TOLERANCE) < best_point:
            steps_to_best = steps
            best_point = (shortfall(surplus, slack), cost)
    for step in range(steps - 1, steps_to_best - 1, -1):
        node, side = made[step, 0], made[step, 1]
        _toggle(level, sums, node, best[side, node], -1 if side == ADD else 1)
