"""Every box of a small table, and which of them can still be in a best answer."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from neotag.control import Run
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.solvers.clustering.segments.items import Box, Items, Side

# The list is given up past these, which keep it to about a second and 200 MB.
_MOST_BOXES = 100_000
_MOST_CELLS = 20_000_000  # boxes x items
_MOST_TRIES = 5_000_000  # boxes x sides
# The linear relaxation starts with a few boxes, and gains so many a round of those that would lower it.
_BOXES_A_ROUND = 100
_MOST_ROUNDS = 40
# Above the rounding errors of a bound, as a share of the points' spread.
_ROUNDING = 1e-9


class Listing(NamedTuple):
    """`matches` is boxes x items, and has each set of items once, under a box with the fewest sides."""

    boxes: list[Box]
    matches: np.ndarray


def all_boxes(items: Items, limits: SegmentLimits, run: Run) -> Listing | None:
    """Every set of items that a rule within the limits can match; None if there are too many."""
    most = min(_MOST_BOXES, _MOST_CELLS // items.n)
    tops = items.ranks.max(axis=1)
    if 2 * tops.sum() > most:
        return None
    sides = [
        Side(f, rank, above) for f, top in enumerate(tops) for rank in range(top) for above in (False, True)
    ]
    # A set of items is a whole number here, with a bit for each item.
    side_sets = [_as_bits(items.on(side)) for side in sides]
    found: dict[int, Box] = {_as_bits(items.within(())): ()}
    newest, conditions, tries = dict(found), 1, 0
    while newest and limits.allows(conditions):
        tries += len(newest) * len(sides)
        if tries > _MOST_TRIES:
            return None
        shorter, newest = newest, {}
        for members, box in shorter.items():
            for side, side_set in zip(sides, side_sets, strict=True):
                narrower = members & side_set
                if narrower not in found and narrower.bit_count() >= limits.min_size:
                    found[narrower] = newest[narrower] = (*box, side)
            if len(found) > most or run.should_stop:
                return None
        conditions += 1
    return Listing(list(found.values()), _as_masks(list(found), items.n))


def _as_bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def _as_masks(sets: list[int], n: int) -> np.ndarray:
    packed = np.frombuffer(b"".join(each.to_bytes(n // 8 + 1, "little") for each in sets), np.uint8)
    return np.unpackbits(packed.reshape(len(sets), -1), axis=1, count=n, bitorder="little").view(bool)


def least_objectives(
    items: Items, limits: SegmentLimits, matches: np.ndarray, known: np.ndarray, run: Run
) -> np.ndarray:
    """For each row of `matches`, a lower bound on every answer that uses it. `known` is a valid answer.

    For any price p >= 0 on an assignment and q_i >= 0 on covering item i, an answer costs at least

        p assignments + (the sum of the min_covered lowest q_i) + sum over its boxes of reduced_r,
        where reduced_r = c_r - sum over the members of (p + q_i).

    The prices are those of the linear relaxation, but the bound does not rest on its being solved well.
    """
    rows = sparse.csr_array(matches, dtype=float)
    squares = (items.points**2).sum(axis=1)
    spread = squares.sum() or 1.0
    costs = (rows @ squares - ((rows @ items.points) ** 2).sum(axis=1) / matches.sum(axis=1)) / spread
    working = sparse.csr_array(known, dtype=float)
    working_costs = np.array([items.cost(members) for members in known]) / spread
    is_working = np.zeros(len(matches), dtype=bool)
    bounds = np.zeros(len(matches))
    for _ in range(_MOST_ROUNDS):
        prices = _prices(working, working_costs, limits)
        if prices is None or run.should_stop:
            break
        reduced = costs - rows @ (prices.assignment + prices.covering)
        lowest = np.sort(reduced)[: limits.k]
        floor = prices.assignment * limits.assignments + np.sort(prices.covering)[: limits.min_covered].sum()
        bounds = np.maximum(bounds, floor + lowest.sum() + np.maximum(reduced - lowest[-1], 0))
        helpful = np.flatnonzero((reduced < prices.rule - _ROUNDING) & ~is_working)
        if len(helpful) == 0:
            break
        added = helpful[np.argsort(reduced[helpful], kind="stable")[:_BOXES_A_ROUND]]
        is_working[added] = True
        working = sparse.vstack([working, rows[added]], format="csr")
        working_costs = np.append(working_costs, costs[added])
    return np.maximum(bounds - _ROUNDING, 0) * spread


class _Prices(NamedTuple):
    rule: float
    assignment: float
    covering: np.ndarray


def _prices(rows: sparse.csr_array, costs: np.ndarray, limits: SegmentLimits) -> _Prices | None:
    """The duals of the boxes model's linear relaxation over these boxes, with a group for each item."""
    boxes, n = rows.shape
    inequalities = sparse.block_array(
        [
            [-rows.T, sparse.eye_array(n)],  # y_i <= the sum of x_r over the boxes that hold i
            [-rows.sum(axis=1)[None, :], None],
            [None, -np.ones((1, n))],
        ]
    )
    ceilings = np.append(np.zeros(n), [-limits.assignments, -limits.min_covered])
    is_box = np.arange(boxes + n) < boxes
    solved = linprog(np.append(costs, np.zeros(n)), inequalities, ceilings, [is_box], [limits.k], (0, 1))
    if not solved.success:
        return None
    prices = np.maximum(-solved.ineqlin.marginals, 0)
    return _Prices(float(solved.eqlin.marginals[0]), float(prices[n]), prices[:n])
