"""The passes of ADMM over n x n arrays.

Row i of the polyhedron's point Y is found in the units of Q, where ``Q_ij = Y_ij / (s_i s_j)``. With
``level_j`` the entry to be projected, in those units,

    Q_ij = max(min(level_j, peak) - floor, 0)   and   Q_ii = max(peak - floor, 0).

Cutting the levels off at the peak makes ``Q_ij <= Q_ii``, the tight model's dominance. Raising the floor
lowers the item's number of clusters, its *count*. The rows are tied only by two prices: that of an item's
first assignment, and that of its further ones.
"""

import numpy as np

from neotag.jit import entry, vectorised

# Newton's method ends within a few steps on these piecewise linear functions; this makes sure that it does.
_ROOT_STEPS = 60
# Two tiles of this width fit in the processor's first cache.
_TILE = 32

# What is kept of each row between steps. The slope is how fast the count falls as the floor rises.
PEAK, FLOOR, COUNT, SLOPE = range(4)
# The two prices.
FIRST, FURTHER = range(2)


@vectorised
def _above(levels: np.ndarray, weights: np.ndarray, threshold: float) -> tuple[float, float]:
    """The weight of the levels above the threshold, and their weighted excess over it."""
    weight = excess = 0.0
    for j in range(len(levels)):
        over = levels[j] - threshold
        counted = weights[j] if over > 0 else 0.0
        weight += counted
        excess += counted * over
    return weight, excess


@entry
def _peak(levels: np.ndarray, weights: np.ndarray, i: int, guess: float) -> float:
    """The level at which the diagonal meets the entries that are above it, by Newton's method."""
    own = levels[i]
    levels[i] = -1e300  # out of the sums
    peak = max(guess, own)
    last = -1.0
    for _ in range(_ROOT_STEPS):
        weight, excess = _above(levels, weights, peak)
        if weight == last:
            break
        peak += (excess - weights[i] * (peak - own)) / (weight + weights[i])
        last = weight
    return peak


@entry
def _floor_for(levels: np.ndarray, weights: np.ndarray, count: float, guess: float) -> tuple[float, float]:
    """The floor that gives a row this count, and the weight of the entries above it."""
    floor, last = guess, -1.0
    for _ in range(_ROOT_STEPS):
        weight, excess = _above(levels, weights, floor) if count > 0 else (0.0, 0.0)
        if weight == last:
            break
        if weight == 0:
            top = 0
            for j in range(len(levels)):
                top = j if levels[j] > levels[top] else top
            floor = levels[top] - count / weights[top]
            if count <= 0 or floor == levels[top]:
                return floor, weights[top]
        else:
            floor += (excess - count) / weight
            last = weight
    return floor, last


@vectorised
def _read_row(row: np.ndarray, inverse_roots: np.ndarray, factor: float, levels: np.ndarray) -> None:
    for j in range(len(row)):
        levels[j] = row[j] * inverse_roots[j] * factor


@vectorised
def _cap(levels: np.ndarray, peak: float) -> None:
    for j in range(len(levels)):
        levels[j] = peak if levels[j] > peak else levels[j]


@vectorised
def _write_row(levels: np.ndarray, roots: np.ndarray, factor: float, floor: float, row: np.ndarray) -> None:
    for j in range(len(row)):
        over = levels[j] - floor
        row[j] = over * roots[j] * factor if over > 0 else 0.0


@entry
def project_rows(
    target: np.ndarray,
    point: np.ndarray,
    scales: np.ndarray,
    tight: bool,
    fewest: np.ndarray,
    most: np.ndarray,
    prices: np.ndarray,
    state: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Project each row of `target` into `point`, at the given prices of a first and a further assignment.

    `scales` holds s, 1 / s and s^2. `state` holds each row's peak, floor, count and slope; its old values
    start the searches. `levels` is scratch space.
    """
    roots, inverse_roots, weights = scales[0], scales[1], scales[2]
    peaks, floors, counts, slopes = state[PEAK], state[FLOOR], state[COUNT], state[SLOPE]
    for i in range(len(roots)):
        _read_row(target[i], inverse_roots, inverse_roots[i], levels)
        if tight:
            peaks[i] = _peak(levels, weights, i, peaks[i])
            _cap(levels, peaks[i])
            levels[i] = peaks[i]
        # Most rows rest at a count of 1, or at the end of their range, whatever the prices.
        first, further = prices[FIRST] / weights[i], prices[FURTHER] / weights[i]
        count = min(max(1.0, fewest[i]), most[i])
        floor, slope = _floor_for(levels, weights, count, floors[i])
        if floor > further and count < most[i]:
            count = most[i]
            slope, excess = _above(levels, weights, further)
            floor = further
        elif floor < (first if count <= 1 else further) and count > fewest[i]:
            count = fewest[i]
            slope, excess = _above(levels, weights, first)
            floor = first
        else:
            excess = count
        if fewest[i] <= excess <= most[i]:
            count = excess
        else:
            floor, slope = _floor_for(levels, weights, count, floor)
        floors[i], counts[i] = floor, count
        slopes[i] = max(slope, weights[i])
        _write_row(levels, roots, roots[i], floor, point[i])


@entry
def _price_for(
    total: float,
    price: float,
    low: float,
    high: float,
    ranges: np.ndarray,
    state: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float]:
    """The price at which the counts, each kept from `low` to `high`, are expected to sum to `total`.

    Also how much of the counts then lies below 1. Newton's method, inside a shrinking bracket.
    """
    floors, counts, slopes = state[FLOOR], state[COUNT], state[SLOPE]
    cheap, dear = -np.inf, np.inf  # the bracket
    covered = 0.0
    for _ in range(_ROOT_STEPS):
        excess = -total
        slope = steepest = covered = 0.0
        to_rise, to_fall = -np.inf, np.inf  # the nearest prices at which a resting count would move
        for i in range(len(counts)):
            least = min(max(ranges[0, i], low), high)
            most = min(max(ranges[1, i], low), high)
            rate = slopes[i] / weights[i]
            count = counts[i] + slopes[i] * floors[i] - rate * price
            if least < count < most:
                slope += rate
            elif least < most and count <= least:
                to_rise = max(to_rise, price - (least - count) / rate)
            elif least < most:
                to_fall = min(to_fall, price + (count - most) / rate)
            count = min(max(count, least), most)
            excess += count
            covered += min(count, 1.0)
            steepest = max(steepest, rate)
        if abs(excess) <= 1e-13 * len(counts):
            break
        if excess > 0:
            cheap, next_to_move = price, to_fall
        else:
            dear, next_to_move = price, to_rise
        step = price + excess / slope if slope > 0 else next_to_move + excess / steepest
        if not np.isfinite(step) or step == price:
            break
        price = step if cheap < step < dear else (cheap + dear) / 2
    return price, covered


@entry
def update_prices(
    prices: np.ndarray,
    assignments: float,
    covered: float,
    ranges: np.ndarray,
    state: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The prices that meet the totals if each row's count is linear in its floor."""
    price, reached = _price_for(assignments, prices[FURTHER], 0.0, np.inf, ranges, state, weights)
    if reached >= covered - 1e-12 * len(weights):
        prices[FIRST] = prices[FURTHER] = price
        return
    further = assignments - covered + len(weights)
    prices[FURTHER] = _price_for(further, prices[FURTHER], 1.0, np.inf, ranges, state, weights)[0]
    prices[FIRST] = min(
        _price_for(covered, prices[FIRST], 0.0, 1.0, ranges, state, weights)[0], prices[FURTHER]
    )


@entry
def add_inequalities(
    pointers: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    amounts: np.ndarray,
    sign: float,
    flat: np.ndarray,
) -> None:
    """Add each inequality's coefficients, times its amount and `sign`, to a flattened matrix."""
    for each in range(len(amounts)):
        if amounts[each] != 0:
            for at in range(pointers[each], pointers[each + 1]):
                flat[places[at]] += sign * amounts[each] * values[at]


@entry
def meet_inequalities(
    pointers: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    limits: np.ndarray,
    multipliers: np.ndarray,
    flat: np.ndarray,
) -> None:
    """Hildreth's method: meet each inequality in turn, giving back what its multiplier no longer needs."""
    for each in range(len(limits)):
        excess = -limits[each]
        for at in range(pointers[each], pointers[each + 1]):
            excess += values[at] * flat[places[at]]
        change = max(excess, -multipliers[each])
        if change != 0:
            multipliers[each] += change
            for at in range(pointers[each], pointers[each + 1]):
                flat[places[at]] -= change * values[at]


@entry
def symmetrise(matrix: np.ndarray) -> None:
    """Replace a matrix by its symmetric part, tile by tile to stay in the cache."""
    n = len(matrix)
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            for i in range(top, min(top + _TILE, n)):
                for j in range(max(left, i + 1), min(left + _TILE, n)):
                    matrix[i, j] = matrix[j, i] = 0.5 * (matrix[i, j] + matrix[j, i])


@vectorised
def reflect(point: np.ndarray, target: np.ndarray, cost: np.ndarray, step: float, out: np.ndarray) -> None:
    """``2 point - target - step cost``, on flattened matrices."""
    for at in range(len(out)):
        out[at] = 2 * point[at] - target[at] - step * cost[at]


@vectorised
def priced_residual(target: np.ndarray, low_rank: np.ndarray, point: np.ndarray) -> tuple[float, float]:
    """The sum and the length of ``(target - point) (low_rank - point)``, on flattened matrices."""
    total = squares = 0.0
    for at in range(len(target)):
        term = (target[at] - point[at]) * (low_rank[at] - point[at])
        total += term
        squares += term * term
    return total, squares**0.5


@vectorised
def advance(target: np.ndarray, low_rank: np.ndarray, point: np.ndarray, stride: float) -> float:
    """``target += stride (low_rank - point)`` on flattened matrices. Returns the squared difference."""
    total = 0.0
    for at in range(len(target)):
        difference = low_rank[at] - point[at]
        target[at] += stride * difference
        total += difference * difference
    return total


@entry
def cheapest_rows(
    matrix: np.ndarray, scales: np.ndarray, tight: bool, out: np.ndarray, levels: np.ndarray
) -> None:
    """For each row, a lower bound on ``<matrix row, y>`` over the polyhedron's rows y with a count of 1.

    Such a row spreads its weight evenly over some entries. Under dominance the diagonal is among them, so
    the cheapest mean is minus the peak of the negated row; what Newton's method leaves over is charged.
    """
    inverse_roots, weights = scales[1], scales[2]
    for i in range(len(out)):
        _read_row(matrix[i], inverse_roots, -inverse_roots[i], levels)
        own = peak = levels[i]
        if tight:
            peak = _peak(levels, weights, i, own)
            peak += max(_above(levels, weights, peak)[1] / weights[i] - (peak - own), 0.0)
        else:
            for level in levels:
                peak = max(peak, level)
        out[i] = -peak * weights[i]
