"""The compiled loops that try every threshold of a feature, by moving the items over one at a time.

In all of them `order` and `ordered_ranks` are those of `Items`, and `inside` marks the items in question.
"""

import numpy as np

from neotag.jit import compiled, vectorised


@vectorised
def _add(total: np.ndarray, point: np.ndarray, weight: float) -> float:
    """Add a weighted point to a sum, and return the sum's squared length."""
    square = 0.0
    for axis in range(len(point)):
        total[axis] += weight * point[axis]
        square += total[axis] * total[axis]
    return square


@vectorised
def _distance(first: np.ndarray, second: np.ndarray) -> float:
    square = 0.0
    for axis in range(len(first)):
        square += (first[axis] - second[axis]) ** 2
    return square


@compiled
def leaf_sums(
    points: np.ndarray, weights: np.ndarray, inside: np.ndarray, leaf_of: np.ndarray, leaves: int
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum of each leaf's points, and its weight."""
    sums = np.zeros((leaves, points.shape[1]))
    sizes = np.zeros(leaves)
    for item in range(len(points)):
        if inside[item]:
            _add(sums[leaf_of[item]], points[item], weights[item])
            sizes[leaf_of[item]] += weights[item]
    return sums, sizes


@compiled
def savings_at_fixed_means(
    points: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    ordered_ranks: np.ndarray,
    inside: np.ndarray,
    low_leaf: np.ndarray,
    high_leaf: np.ndarray,
    means: np.ndarray,
) -> np.ndarray:
    """For each feature, what its best cut saves over sending every item high, if the means stay put."""
    saving_of = np.zeros(len(points))
    for item in range(len(points)):
        if inside[item]:
            high = _distance(points[item], means[high_leaf[item]])
            low = _distance(points[item], means[low_leaf[item]])
            saving_of[item] = weights[item] * (high - low)
    savings = np.zeros(len(order))
    for feature in range(len(order)):
        saving = 0.0
        best = -np.inf
        for place in range(len(points) - 1):
            saving += saving_of[order[feature, place]]
            if ordered_ranks[feature, place] != ordered_ranks[feature, place + 1]:
                best = max(best, saving)
        savings[feature] = best
    return savings


@compiled
def best_cut(
    points: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    ordered_ranks: np.ndarray,
    inside: np.ndarray,
    low_leaf: np.ndarray,
    high_leaf: np.ndarray,
    high_sums: np.ndarray,
    high_sizes: np.ndarray,
    min_size: float,
) -> tuple[float, float, int]:
    """The best cut of one feature, with means that follow the items: its shortfall, cohesion and rank.

    An item is in its `low_leaf` or its `high_leaf`, according to its side. `high_sums` and `high_sizes`
    are the leaves' with every item sent high. The shortfall is what the leaves lack of `min_size`, and
    comes first. The cohesion is the sum of |sum|^2 / size, which rises exactly as the cost falls.
    If the items all have one rank there is no cut, and the shortfall is infinite.
    """
    sums = high_sums.copy()
    sizes = high_sizes.copy()
    cohesions = np.zeros(len(sizes))
    cohesion = 0.0
    shortfall = 0.0
    for leaf in range(len(sizes)):
        cohesions[leaf] = _add(sums[leaf], sums[leaf], 0.0) / max(sizes[leaf], 1.0)
        cohesion += cohesions[leaf]
        shortfall += max(0.0, min_size - sizes[leaf])

    best_shortfall, best_cohesion, best_rank = np.inf, -np.inf, -1
    last_rank = -1
    for place in range(len(order)):
        item = order[place]
        if not inside[item]:
            continue
        is_cut = 0 <= last_rank < ordered_ranks[place]
        is_better = shortfall < best_shortfall or (shortfall == best_shortfall and cohesion > best_cohesion)
        if is_cut and is_better:
            best_shortfall, best_cohesion, best_rank = shortfall, cohesion, last_rank
        last_rank = ordered_ranks[place]
        for leaf, weight in ((high_leaf[item], -weights[item]), (low_leaf[item], weights[item])):
            shortfall -= max(0.0, min_size - sizes[leaf])
            cohesion -= cohesions[leaf]
            sizes[leaf] += weight
            cohesions[leaf] = _add(sums[leaf], points[item], weight) / max(sizes[leaf], 1.0)
            shortfall += max(0.0, min_size - sizes[leaf])
            cohesion += cohesions[leaf]
    return best_shortfall, best_cohesion, best_rank


@compiled
def penalty(lack: float, price: float, stiffness: float) -> float:
    """The augmented Lagrangian's term for a floor, of which `lack` is missing. Well above it, it is 0."""
    return max(0.0, price + stiffness * lack) ** 2 / (2 * stiffness)


@compiled
def best_sides(
    order: np.ndarray,
    ordered_ranks: np.ndarray,
    inside: np.ndarray,
    amounts: np.ndarray,
    lacks: np.ndarray,
    prices: np.ndarray,
    stiffness: float,
    min_size: float,
) -> tuple[np.ndarray, np.ndarray]:
    """For each feature and each side, low then high: the least value of a box cut there, and the rank.

    `amounts` has three numbers for each item: its cost in this box, and what it adds to the assignments
    and to the covered items. A box's value is its cost plus the `penalty` on the two `lacks` that are left.
    """
    whole_cost, whole_size, whole_covered = amounts[inside].sum(axis=0)
    values = np.full((len(order), 2), np.inf)
    ranks = np.zeros((len(order), 2), dtype=np.int64)
    for feature in range(len(order)):
        cost, size, covered = 0.0, 0.0, 0.0
        last_rank = -1
        for place in range(order.shape[1]):
            item = order[feature, place]
            if not inside[item]:
                continue
            if 0 <= last_rank < ordered_ranks[feature, place]:
                low = (cost, size, covered)
                high = (whole_cost - cost, whole_size - size, whole_covered - covered)
                for side, (value, side_size, side_covered) in enumerate((low, high)):
                    value += penalty(lacks[0] - side_size, prices[0], stiffness)
                    value += penalty(lacks[1] - side_covered, prices[1], stiffness)
                    if side_size >= min_size and value < values[feature, side]:
                        values[feature, side] = value
                        ranks[feature, side] = last_rank
            last_rank = ordered_ranks[feature, place]
            cost += amounts[item, 0]
            size += amounts[item, 1]
            covered += amounts[item, 2]
    return values, ranks
