"""One compiled pass of the constrained search: each group of items makes its best moves.

A *group* is a set of items that must-links join, and most groups are one item. A move adds a group to a
cluster, drops it, or does both. Its price is the exact change in the objective plus the change in the
penalties for whatever is violated.
"""

from typing import NamedTuple

import numpy as np

from neotag.jit import entry, inlined, inner
from neotag.models.clustering.model import SIMILAR_PARTS, SIMILAR_WHOLE
from neotag.solvers.clustering.moves import Ledger, toggle

# The rows in order: the assignments, the covered items, each cluster's size, and then the user's own.
TOTAL, COVERED, FIRST_SIZE = 0, 1, 2


class SparseRows(NamedTuple):
    """A sparse matrix by rows: row i is `entries`, with their `values`, from ``starts[i]`` on."""

    starts: np.ndarray
    entries: np.ndarray
    values: np.ndarray


class SumLimits(NamedTuple):
    """Limits on sums. A row's penalty is ``weight / 2 * distance(level + shift, [lower, upper])^2``."""

    level: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    weight: np.ndarray
    shift: np.ndarray  # the Lagrange multiplier, divided by the weight
    step: np.ndarray  # scratch space, all zero between uses


class Groups(NamedTuple):
    members: SparseRows
    inner_links: np.ndarray  # (s g)' M (s g) for each group g
    most: np.ndarray  # how many clusters each may join
    rivals: SparseRows  # an item of each group that it cannot be with; the value numbers that cannot-link
    rival_weight: np.ndarray  # for each cannot-link, the penalty for each cluster that breaks it
    own_by_cell: SparseRows  # the user's rows that (group, cluster) is in; empty if there are none
    own_by_size: SparseRows  # and those that a cluster's size is in


@inlined
def _penalty_change(rows: SumLimits, row: int, step: float) -> float:
    at, lower, upper = rows.level[row] + rows.shift[row], rows.lower[row], rows.upper[row]
    before, after = max(at - upper, lower - at, 0.0), max(at + step - upper, lower - at - step, 0.0)
    return float(0.5 * rows.weight[row] * (after - before) * (after + before))


@inlined
def _links_to_clusters(ledger: Ledger, members: np.ndarray, links: np.ndarray) -> None:
    """``(s g)' M (s u)`` for the group g and each cluster u."""
    sums, columns, values = ledger.sums, ledger.columns, ledger.values
    links[:] = 0.0
    for item in members:
        root, start = ledger.roots[item], ledger.pointers[item]
        if not ledger.factored:
            for cluster in range(len(links)):
                links[cluster] += root * sums[item, cluster]
            continue
        for at in range(start, ledger.pointers[item + 1]):
            feature, value = columns[at] if len(columns) else at - start, root * values[at]
            for cluster in range(len(links)):
                links[cluster] += value * sums[feature, cluster]


@inlined
def _price_toggles(
    ledger: Ledger, groups: Groups, rows: SumLimits, group: int, members: np.ndarray, prices: np.ndarray
) -> None:
    """The price of joining or leaving each cluster: the objective, its size and the cannot-links."""
    inside, weight, own = ledger.membership[members[0]], 0.0, 0.0
    for item in members:
        weight, own = weight + ledger.roots[item] ** 2, own + ledger.diagonal[item]
    _links_to_clusters(ledger, members, prices)
    shared, links, volume, inner_links = ledger.shared, ledger.links, ledger.volume, groups.inner_links[group]
    for cluster in range(len(prices)):
        sign, size = -1 if inside[cluster] else 1, shared[cluster, cluster]
        cohesion = links[cluster] / volume[cluster] if size else 0.0
        gain = 2 * sign * prices[cluster] + inner_links - sign * weight * cohesion
        gain = gain / (volume[cluster] + sign * weight) if size + sign * len(members) else -cohesion
        prices[cluster] = sign * own - gain + _penalty_change(rows, FIRST_SIZE + cluster, sign * len(members))
    rivals = groups.rivals
    for at in range(rivals.starts[group], rivals.starts[group + 1]):
        penalty = groups.rival_weight[int(rivals.values[at])]
        for cluster in range(len(prices)):
            if ledger.membership[rivals.entries[at], cluster]:
                prices[cluster] += -penalty if inside[cluster] else penalty


@inlined
def _similarity_change(ledger: Ledger, item: int, size: int, cluster: int) -> float:
    """The change, in items, in how far the cluster is past the similarity limit with the others."""
    shared, inside = ledger.shared, ledger.membership[item]
    step, change = -size if inside[cluster] else size, 0
    for other in range(len(shared)):
        if other != cluster:
            common = shared[cluster, other]
            union = shared[cluster, cluster] + shared[other, other] - common
            before = SIMILAR_WHOLE * common - SIMILAR_PARTS * union
            after = before + step * (SIMILAR_WHOLE if inside[other] else -SIMILAR_PARTS)
            change += max(after, 0) - max(before, 0)
    return change / SIMILAR_WHOLE


@inlined
def _add_own(groups: Groups, cell: int, cluster: int, sign: int, size: int, target: np.ndarray) -> None:
    """Add to `target` what a toggle does to the user's rows."""
    by_cell, by_size = groups.own_by_cell, groups.own_by_size
    for at in range(by_cell.starts[cell], by_cell.starts[cell + 1]):
        target[by_cell.entries[at]] += sign * by_cell.values[at]
    for at in range(by_size.starts[cluster], by_size.starts[cluster + 1]):
        target[by_size.entries[at]] += sign * size * by_size.values[at]


@inlined
def _take_steps(rows: SumLimits, lists: SparseRows, which: int) -> float:
    price = 0.0
    for row in lists.entries[lists.starts[which] : lists.starts[which + 1]]:
        price += _penalty_change(rows, row, rows.step[row])
        rows.step[row] = 0.0
    return price


@inlined
def _own_price(groups: Groups, rows: SumLimits, first_cell: int, size: int, left: int, joined: int) -> float:
    """The change in the penalties of the user's rows. A cluster of -1 means none."""
    price = 0.0
    for cluster, sign in ((left, -1), (joined, 1)):
        if cluster >= 0:
            _add_own(groups, first_cell + cluster, cluster, sign, size, rows.step)
    for cluster in (left, joined):
        if cluster >= 0:
            price += _take_steps(rows, groups.own_by_cell, first_cell + cluster)
            price += _take_steps(rows, groups.own_by_size, cluster)
    return price


@inner
def _best_pair(
    groups: Groups,
    rows: SumLimits,
    first_cell: int,
    size: int,
    inside: np.ndarray,
    prices: np.ndarray,
    extras: tuple[float, float, float],
    lowest: float,
) -> tuple[int, int]:
    """`_best_move` under the user's rows, which may tie the cluster that is left to the one joined."""
    best, (adding, dropping, swapping) = (-1, -1), extras
    for left in range(-1, len(prices)):
        for joined in range(-1, len(prices) if left < 0 or inside[left] else -1):
            if joined < 0:
                price = prices[left] + dropping if left >= 0 else np.inf
            elif inside[joined]:
                continue
            else:
                price = prices[joined] + (prices[left] + swapping if left >= 0 else adding)
            if price < np.inf:
                price += _own_price(groups, rows, first_cell, size, left, joined)
                if price < lowest:
                    lowest, best = price, (left, joined)
    return best


@inlined
def _best_move(
    ledger: Ledger, groups: Groups, rows: SumLimits, group: int, members: np.ndarray, prices: np.ndarray
) -> tuple[int, int]:
    """The cluster to leave and the cluster to join, each -1 for none."""
    inside, count, size, k = (
        ledger.membership[members[0]],
        ledger.counts[members[0]],
        len(members),
        len(prices),
    )
    adding = _penalty_change(rows, TOTAL, size) + (_penalty_change(rows, COVERED, size) if count == 0 else 0)
    dropping = _penalty_change(rows, TOTAL, -size) + (
        _penalty_change(rows, COVERED, -size) if count == 1 else 0
    )
    # What concerns this group alone is never violated: too many clusters, or none where all need one.
    least, most = min(int(ledger.min_covered == len(ledger.counts)), groups.most[group]), groups.most[group]
    lowest, best = -ledger.tolerance if least <= count <= most else np.inf, (-1, -1)
    if count >= most:
        adding = np.inf
    if count <= least:
        dropping = np.inf
    swapping = 0.0 if count <= most else np.inf
    if len(groups.own_by_cell.starts):
        return _best_pair(groups, rows, group * k, size, inside, prices, (adding, dropping, swapping), lowest)
    leaving, joining, left, joined = np.inf, np.inf, -1, -1
    for cluster in range(k):
        if inside[cluster] and prices[cluster] < leaving:
            leaving, left = prices[cluster], cluster
        elif not inside[cluster] and prices[cluster] < joining:
            joining, joined = prices[cluster], cluster
    if joining + adding < lowest:
        lowest, best = joining + adding, (-1, joined)
    if leaving + dropping < lowest:
        lowest, best = leaving + dropping, (left, -1)
    return (left, joined) if leaving + joining + swapping < lowest else best


@inlined
def _toggle_group(
    ledger: Ledger, groups: Groups, rows: SumLimits, group: int, members: np.ndarray, cluster: int
) -> None:
    sign = -1 if ledger.membership[members[0], cluster] else 1
    for item in members:
        toggle(ledger, item, cluster)
    rows.level[TOTAL] += sign * len(members)
    rows.level[COVERED] = ledger.covered[0]
    rows.level[FIRST_SIZE + cluster] += sign * len(members)
    if len(groups.own_by_cell.starts):
        _add_own(groups, group * len(ledger.links) + cluster, cluster, sign, len(members), rows.level)


@entry
def sweep(
    ledger: Ledger,
    groups: Groups,
    rows: SumLimits,
    order: np.ndarray,
    similarity: np.ndarray,
    prices: np.ndarray,
) -> int:
    """Let each group in `order` move while that pays, and count the moves.

    `similarity` is each cluster's penalty for an item past the similarity limit. `prices` is scratch space.
    """
    made = 0
    for group in order:
        members = groups.members.entries[groups.members.starts[group] : groups.members.starts[group + 1]]
        for _ in range(len(prices)):
            _price_toggles(ledger, groups, rows, group, members, prices)
            for cluster in range(len(prices)):
                if similarity[cluster]:
                    change = _similarity_change(ledger, members[0], len(members), cluster)
                    prices[cluster] += similarity[cluster] * change
            left, joined = _best_move(ledger, groups, rows, group, members, prices)
            if left == joined:
                break
            for cluster in (joined, left):
                if cluster >= 0:
                    _toggle_group(ledger, groups, rows, group, members, cluster)
            made += 1
    return made
