"""Local search with exact add, drop and swap moves.

The iterative algorithm prices a move as if the cluster means stayed put. Exact prices find the
moves it misses, which on graphs are most of them.
"""

import numpy as np

from neotag.control import Run
from neotag.errors import SolverError
from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering import moves
from neotag.solvers.clustering.pricing import (
    ADD,
    DROP,
    EXCESS_STEP,
    intersections,
    pair_excess,
    queue,
    total_excess,
)
from neotag.solvers.clustering.products import Product

MAX_PASSES = 300
# Weights within this ratio of each other leave no rounding errors in the running sums that matter.
_EVEN_WEIGHTS = 1e3
# Every (add, drop) pair is tried while there are at most this many: always, or on a thorough search.
_FEW_PAIRS = 1000
_AFFORDABLE_PAIRS = 1_000_000
# A gain below this share of an item's cost is rounding error.
_LEAST_GAIN = 1e-12


class MoveSearch:
    """Improves its own copy of a cover."""

    def __init__(self, model: CoverModel, product: Product, membership: np.ndarray, distinct: bool) -> None:
        self.model, self.product, self.distinct = model, product, distinct
        self.membership = np.array(membership, order="C")
        # For each side and item: the price of its cheapest move, and the cluster.
        self._prices = np.empty((2, model.n))
        self._best = np.zeros((2, model.n), np.int64)
        self.recount()

    def recount(self) -> None:
        """Compute the running sums afresh, which clears the rounding errors that moves leave in them."""
        model, kernel = self.model, self.model.kernel
        scaled = self.membership * kernel.root_weights[:, None]
        sums = self.product.sums(scaled)
        counts = self.membership.sum(axis=1)
        if self.product.parts is None:
            pointers = np.arange(model.n + 1) * kernel.matrix.shape[1]
            columns, values = np.zeros(0, np.uint32), kernel.matrix.ravel()
        else:
            pointers, columns, values = self.product.parts
        typical_cost = kernel.scale / model.n if kernel.factored else kernel.scale
        self.ledger = moves.Ledger(
            membership=self.membership,
            counts=counts,
            shared=intersections(self.membership),
            volume=kernel.root_weights @ scaled,
            links=np.einsum("ic,ic->c", sums if kernel.factored else scaled, sums),
            sums=sums,
            covered=np.array([np.count_nonzero(counts)]),
            pointers=pointers,
            columns=columns,
            values=values,
            roots=kernel.root_weights,
            diagonal=kernel.bare_diagonal,
            factored=kernel.factored,
            distinct=self.distinct,
            min_covered=model.min_covered,
            tolerance=_LEAST_GAIN * max(typical_cost, np.abs(kernel.bare_diagonal).max()),
        )
        self._affinity = scaled if kernel.factored else sums

    @property
    def objective(self) -> float:
        ledger = self.ledger
        return float(ledger.diagonal @ ledger.counts - (ledger.links / ledger.volume).sum())

    @property
    def excess(self) -> int:
        """Zero when the clusters are distinct, or need not be."""
        return total_excess(self.ledger.shared) if self.distinct else 0

    def _screen(self) -> None:
        """Find each item's cheapest add and drop."""
        ledger = self.ledger
        if ledger.factored:
            self.product.from_sums(ledger.sums, self._affinity)
        near_the_limit = (pair_excess(ledger.shared).max(axis=1) > -EXCESS_STEP) & self.distinct
        excess_price = 10 * self.model.kernel.scale  # more than any one assignment costs
        moves.screen(ledger, self._affinity, near_the_limit, excess_price, self._prices, self._best)

    def _shortfall(self) -> tuple[int, int]:
        """The items still to be covered, and the assignments still to be made (or dropped, if negative)."""
        uncovered = self.model.min_covered - int(self.ledger.covered[0])
        return max(uncovered, 0), self.model.assignments - int(self.ledger.counts.sum())

    def meet_totals(self) -> None:
        """Make the cheapest adds and drops that turn any non-empty clusters into a valid cover."""
        uncovered, missing = self._shortfall()
        # Every round makes at least one of the moves that are still needed.
        while uncovered or missing:
            before = (uncovered, abs(missing))
            if uncovered:
                self._make_some(ADD, uncovered, among=self.ledger.counts == 0)
            else:
                self._make_some(ADD if missing > 0 else DROP, abs(missing))
            uncovered, missing = self._shortfall()
            if (uncovered, abs(missing)) >= before:
                raise SolverError("No move has a finite price; the item weights may be too uneven.")

    def _make_some(self, side: int, needed: int, among: np.ndarray | bool = True) -> None:
        """Only half of the moves that are needed, since each changes the prices of the next."""
        self._screen()
        items = queue(self._prices[side], among)
        made = moves.toggle_each(self.ledger, items, self._best[side], needed // 2 + 1)
        if side == DROP and not made:
            self._free_a_drop()

    def _free_a_drop(self) -> None:
        """Every spare assignment is the only one of its cluster: hand that cluster another item."""
        ledger = self.ledger
        spare = ledger.counts.argmax()
        cluster = self.membership[spare].argmax()
        largest = ledger.shared.diagonal().argmax()
        other = self.membership[:, largest].argmax()
        for move in ((other, cluster), (other, largest), (spare, cluster)):
            moves.toggle(ledger, *move)

    def _improve_once(self) -> int:
        """One pass over the items. Returns the number of moves made."""
        ledger, prices, best = self.ledger, self._prices, self._best
        self._screen()
        restless = np.flatnonzero(prices[ADD] + prices[DROP] < -ledger.tolerance)
        made = moves.swap_clusters(ledger, restless, best)
        # A move is only of use if the cheapest move of the other side pays for it.
        add_below, drop_below = -prices[DROP].min(), -prices[ADD].min()

        def trade(may_join: np.ndarray | bool, may_leave: np.ndarray | bool) -> int:
            joiners = queue(prices[ADD], may_join, add_below)
            if len(joiners) == 0:
                return 0
            return moves.trade(ledger, joiners, queue(prices[DROP], may_leave, drop_below), prices, best)

        # A drop must leave its item covered, unless the add covers another or there is coverage to spare.
        made += trade(may_join=True, may_leave=ledger.counts > 1)
        made += trade(may_join=ledger.counts == 0, may_leave=True)
        if ledger.covered[0] > ledger.min_covered:
            made += trade(may_join=True, may_leave=True)
        return made

    def improve(self, run: Run, passes: int | None = None, thorough: bool = True) -> None:
        """Make improving moves until there is none, in at most so many passes once clusters are distinct."""
        model, weights = self.model, self.model.kernel.weights
        pairs = model.assignments * (model.n * model.k - model.assignments)
        tries_all_pairs = pairs <= (_AFFORDABLE_PAIRS if thorough else _FEW_PAIRS)
        # A heavy item that passes through a light cluster leaves errors there as large as real gains.
        drifts = weights.max() > _EVEN_WEIGHTS * weights.min()
        improving_passes = MAX_PASSES if passes is None else passes
        separating_passes = MAX_PASSES
        excess = self.excess
        # Every pass lowers the excess, which is a whole number, or uses up one of the passes.
        while (separating_passes if excess else improving_passes) > 0 and not run.should_stop:
            to_beat = (excess, self.objective - self.ledger.tolerance)
            made = self._improve_once()
            if not made and tries_all_pairs:
                made = moves.try_all_pairs(self.ledger)
            if not made:
                return
            if drifts:
                self.recount()
            excess_before, excess = excess, self.excess
            if (excess, self.objective) >= to_beat:
                return
            if excess_before == 0:
                improving_passes -= 1
            elif excess == excess_before:
                separating_passes -= 1
