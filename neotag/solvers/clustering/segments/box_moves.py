"""The steps that make k boxes better.

One box at a time has its conditions chosen again, for the mean that it has. The two floors, on the
assignments and on the covered items, would block every such step: a box could shrink only after another
had grown at a loss. So they are priced by an augmented Lagrangian, which starts soft and stiffens.
"""

from dataclasses import dataclass

import numpy as np

from neotag.control import Run
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.solvers.clustering.segments import sweeps
from neotag.solvers.clustering.segments.items import Box, Items, Side

# The penalty stiffens by this factor a round, and so about 200 times in all.
_STIFFENING = 1.2
_SOFT_ROUNDS = 30
# With hard limits the boxes nearly always stop changing within half as many rounds.
_HARD_ROUNDS = 8
# A condition must save this share of the cost. Otherwise rules grow a condition for each stray item.
_CONDITION_PRICE = 1e-3
# A change must gain this share of the cost, which is well above the rounding errors of a sweep.
_LEAST_GAIN = 1e-9
# What the Python around one sweep takes, in the unit of `BoxMoves.work`.
_WORK_OF_A_CALL = 20_000


@dataclass(eq=False)
class BoxMoves:
    """Steps on boxes over one set of items.

    Attributes
    ----------
    scale : about what good segments cost.
    work : about how many numbers have been read so far.
    """

    items: Items
    limits: SegmentLimits
    scale: float
    run: Run
    work: int = 0

    def __post_init__(self) -> None:
        self._everything = self.items.size(self.items.within(()))
        self._floors = np.array([self.limits.assignments, self.limits.min_covered], dtype=float)

    def annealed(self, membership: np.ndarray, boxes: list[Box], softness: float) -> list[Box]:
        """Good boxes near the clusters of `membership`, which is k x items. `boxes` are guesses at them.

        At first, a lack of the share `softness` of the items costs as much for each as the average item.
        """
        boxes = list(boxes)
        membership = membership.copy()
        average = self.scale / self._everything
        prices = np.array([0, 2 * average])  # so that an item of the usual cost is worth covering
        stiffness = average / (softness * self._everything)
        for _ in range(_SOFT_ROUNDS):
            self._round(boxes, membership, prices, stiffness)
            prices = np.maximum(0, prices + stiffness * self._lacks(membership))
            stiffness *= _STIFFENING
        return self.settled(boxes)

    def settled(self, boxes: list[Box]) -> list[Box]:
        """With the floors as hard limits: met first, if one box at a time can do that, and then kept."""
        boxes = list(boxes)
        membership = np.array([self.items.within(box) for box in boxes])
        # To lack one item then costs more than all that k boxes can.
        stiffness = 4 * self.limits.k * max(self.items.cost(self.items.within(())), self.scale)
        for _ in range(_HARD_ROUNDS):
            before = list(boxes)
            self._round(boxes, membership, np.zeros(2), stiffness)
            if boxes == before:
                break
        return boxes

    def _lacks(self, membership: np.ndarray) -> np.ndarray:
        """What these clusters lack of the assignments, and of the covered items."""
        counts = membership.sum(axis=0)
        return self._floors - [self.items.weights @ counts, self.items.size(counts > 0)]

    def _round(self, boxes: list[Box], membership: np.ndarray, prices: np.ndarray, stiffness: float) -> None:
        """Improve each box in turn, in place."""
        items = self.items
        for number, box in enumerate(boxes):
            if self.run.should_stop:
                return
            others = np.delete(membership, number, axis=0)
            members = membership[number] if membership[number].any() else items.within(())
            newly_covered = items.weights * ~others.any(axis=0)
            amounts = np.column_stack([items.distances(members), items.weights, newly_covered])
            step = _Step(self, others * items.weights, amounts, self._lacks(others), prices, stiffness)
            boxes[number] = step.improved(box)
            membership[number] = items.within(boxes[number])


@dataclass(frozen=True, eq=False)
class _Step:
    """The choice of one box's conditions, while its mean and the other boxes stay put.

    `others` has the weights of the other boxes' members. The rest is as in `sweeps.best_sides`.
    """

    moves: BoxMoves
    others: np.ndarray
    amounts: np.ndarray
    lacks: np.ndarray
    prices: np.ndarray
    stiffness: float

    def improved(self, box: Box) -> Box:
        """Each condition is dropped or replaced if that helps; then others are added while that does."""
        value = self._value(box)
        for side in box:
            rest = tuple(other for other in box if other != side)
            for changed in (rest, self._narrowed(rest)):
                box, value = self._better(box, value, changed)
        # Each added condition leaves out an item and pays its price, so this ends.
        while self.moves.limits.allows(len(box) + 1):
            before = box
            box, value = self._better(box, value, self._narrowed(box))
            if box == before:
                break
        return box

    def _better(self, box: Box, value: float, other: Box) -> tuple[Box, float]:
        other_value = self._value(other)
        if other_value < value - _LEAST_GAIN * self.moves.scale:
            return other, other_value
        return box, value

    def _value(self, box: Box) -> float:
        members = self.moves.items.within(box)
        cost, size, covered = members @ self.amounts
        if size < self.moves.limits.min_size or self._is_duplicate(members):
            return np.inf
        cost += sweeps.penalty(self.lacks[0] - size, self.prices[0], self.stiffness)
        cost += sweeps.penalty(self.lacks[1] - covered, self.prices[1], self.stiffness)
        return cost + _CONDITION_PRICE * self.moves.scale * len(box)

    def _is_duplicate(self, members: np.ndarray) -> bool:
        size = self.moves.items.weights @ members
        return bool(self.moves.limits.clash(self.others @ members, size, self.others.sum(axis=1)).any())

    def _narrowed(self, box: Box) -> Box:
        """With the best further condition that makes no duplicate, if there is one."""
        items = self.moves.items
        inside = items.within(box)
        values, ranks = sweeps.best_sides(
            items.order,
            items.ordered_ranks,
            inside,
            self.amounts,
            self.lacks,
            self.prices,
            self.stiffness,
            float(self.moves.limits.min_size),
        )
        self.moves.work += _WORK_OF_A_CALL + items.ranks.size + self.others.size
        for at in np.argsort(values, axis=None, kind="stable")[: np.isfinite(values).sum()].tolist():
            feature, above = divmod(at, 2)
            side = Side(feature, int(ranks[feature, above]), bool(above))
            if not self._is_duplicate(inside & items.on(side)):
                return (*box, side)
        return box
