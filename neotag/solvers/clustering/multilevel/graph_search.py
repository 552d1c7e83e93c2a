"""Local search on one level of a graph."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.multilevel import graph_moves as moves
from neotag.solvers.clustering.multilevel.graph_moves import ASSIGNMENTS, EMPTY
from neotag.solvers.clustering.multilevel.sparse_cover import Rank, membership_of, similar_pairs
from neotag.solvers.clustering.pricing import ADD, DROP, queue
from neotag.solvers.clustering.task import Task

# A coarse level may miss the totals by this share of the assignments that are free to move.
_SLACK = 0.03
# The search ends with a pass that lowers the normalised cut by less than this share of it.
_PROGRESS = 2e-4
_MAX_PASSES = 60
# For sharing work among threads, this many edges count as one row of a product.
_EDGES_A_ROW = 16


class GraphSearch:
    """Improves `slots`, in place. The clusters must not be empty, but need not meet the totals."""

    def __init__(self, task: Task, level: Level, slots: np.ndarray, distinct: bool) -> None:
        self.task, self.level, self.slots, self.distinct = task, level, slots, distinct
        model, k = task.model, task.model.k
        free = model.assignments + model.n - 2 * model.min_covered
        self.slack = 0 if level.n == model.n else int(_SLACK * free)
        surplus = -np.array([model.assignments, model.min_covered])
        guarded = distinct and model.assignments > model.min_covered
        self.sums = moves.Sums(slots, np.zeros(k), np.zeros(k), np.zeros((k, k), np.int32), surplus, guarded)
        moves.count(level, self.sums)
        self._trades = free > 0
        # For each side and node: the price of its cheapest move, and the cluster.
        self._prices = np.empty((2, level.n))
        self._best = np.zeros((2, level.n), np.int32)

    @property
    def cut(self) -> float:
        return float((1 - self.sums.links / self.sums.volumes).sum())

    @property
    def shortfall(self) -> tuple[int, int]:
        return moves.shortfall(self.sums.surplus, self.slack)

    @property
    def membership(self) -> sparse.csr_array:
        return membership_of(self.slots, self.slots != EMPTY, self.task.model.k)

    @cached_property
    def rank(self) -> Rank:
        """Ask for it when the search is over."""
        duplicates = len(similar_pairs(self.membership, self.level.sizes)) if self.distinct else 0
        return Rank(sum(self.shortfall), duplicates, self.cut - self.task.model.k)

    def beats(self, other: "GraphSearch | None") -> bool:
        if other is None:
            return True
        at_best = Rank(sum(self.shortfall), 0, self.cut - self.task.model.k)  # duplicates are dear to count
        return at_best < other.rank and self.rank < other.rank

    def _screen(self) -> None:
        # A stranger does least harm to the largest clusters.
        roomy = np.argsort(-self.sums.volumes, kind="stable")[: self.slots.shape[1]]
        work = len(self.level.columns) // _EDGES_A_ROW
        self.task.product.workers.run(
            work, moves.screen, self.level, self.sums, roomy, self._prices, self._best
        )

    def _trade(self, joiners: np.ndarray, leavers: np.ndarray, most: int) -> None:
        moves.trade(self.level, self.sums, (joiners, leavers), self._prices, self._best, self.slack, most)

    def meet_totals(self) -> None:
        """Make the cheapest adds and drops, a part at a time, since each changes the prices of the next."""
        nobody = np.zeros(0, np.int64)
        first_shortfall = sum(self.shortfall)
        # A trade never raises the shortfall, and the loop goes on at most once after one that leaves it.
        while any(before := self.shortfall):
            self._screen()
            most = max(sum(before) // 4, first_shortfall // 10, 1)
            if self.task.run.should_stop:
                most = sum(before)
            uncovered, _ = before
            if uncovered:
                self._trade(queue(self._prices[ADD], among=self._outliers()), nobody, most)
            elif self.sums.surplus[ASSIGNMENTS] < 0:
                self._trade(queue(self._prices[ADD]), nobody, most)
            else:
                self._trade(nobody, queue(self._prices[DROP]), most)
            if self.shortfall == before:
                if self.level.n < self.task.model.n or not self.sums.distinct:
                    return
                self.sums = self.sums._replace(distinct=False)  # the totals come first

    def _outliers(self) -> np.ndarray:
        return self.slots[:, 0] == EMPTY

    def improve(self) -> Self:
        self.meet_totals()
        prices, n = self._prices, self.task.model.n
        for _ in range(_MAX_PASSES):
            if self.task.run.should_stop:
                break
            before = self.cut
            self._screen()
            moves.swap(self.level, self.sums, np.flatnonzero(prices[ADD] + prices[DROP] < 0), self._best)
            if self._trades:
                leavers = queue(prices[DROP], below=-prices[ADD].min())
                self._trade(queue(prices[ADD], below=-prices[DROP].min()), leavers, n)
                # Covering an outlier pays for making another.
                self._trade(queue(prices[ADD], among=self._outliers()), leavers, n)
            if before - self.cut <= _PROGRESS * abs(before):
                break
        return self
