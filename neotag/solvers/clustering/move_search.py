"""Local search with exact add, drop and swap moves.

The iterative algorithm prices a move as if the cluster means stayed put. Exact prices find the
moves it misses, which on graphs are most of them.
"""

import numpy as np

from neotag.control import Run
from neotag.models.clustering.model import SIMILAR_PARTS, SIMILAR_WHOLE, CoverModel
from neotag.solvers.clustering import moves
from neotag.solvers.clustering.products import Product

MAX_PASSES = 300
_EVEN_WEIGHTS = 1e3
# Every (add, drop) pair is tried while there are at most this many: always, or on a thorough search.
_FEW_PAIRS, _AFFORDABLE_PAIRS = 1000, 1_000_000


def pair_excess(shared: np.ndarray) -> np.ndarray:
    """For each pair of clusters, a whole number that is positive when they are too similar."""
    sizes = shared.diagonal()
    excess = SIMILAR_WHOLE * shared - SIMILAR_PARTS * (sizes[:, None] + sizes - shared)
    np.fill_diagonal(excess, -2 * moves.EXCESS_STEP)
    return excess


def intersections(membership: np.ndarray) -> np.ndarray:
    # Through BLAS, where float32 counts exactly up to 2^24.
    counted: np.ndarray = membership.astype(np.float32 if len(membership) < 2**24 else np.float64)
    return (counted.T @ counted).astype(np.int64)


class MoveSearch:
    """Improves its own copy of a cover."""

    def __init__(self, model: CoverModel, product: Product, membership: np.ndarray, distinct: bool) -> None:
        self.model, self.product, self.distinct = model, product, distinct
        self.membership = np.array(membership, order="C")
        self._prices, self._best = np.empty((2, model.n)), np.zeros((2, model.n), np.int64)
        self.recount()

    def recount(self) -> None:
        """Compute the running sums afresh, which clears the rounding errors that moves leave in them."""
        model, product, kernel, rows = self.model, self.product, self.model.kernel, self.model.kernel.matrix
        scaled = self.membership * kernel.root_weights[:, None]
        sums = product.sums(scaled)
        links = np.einsum("ic,ic->c", sums if kernel.factored else scaled, sums)
        counts = self.membership.sum(axis=1)
        pointers, columns, values = product.parts or (
            np.arange(model.n + 1) * rows.shape[1],
            np.zeros(0, np.uint32),
            rows.ravel(),
        )
        self.ledger = moves.Ledger(
            self.membership,
            counts,
            intersections(self.membership),
            kernel.root_weights @ scaled,
            links,
            sums,
            np.array([np.count_nonzero(counts)]),
            pointers,
            columns,
            values,
            kernel.root_weights,
            kernel.bare_diagonal,
            kernel.factored,
            self.distinct,
            model.min_covered,
            1e-12
            * max(kernel.scale / (model.n if kernel.factored else 1), np.abs(kernel.bare_diagonal).max()),
        )
        self._affinity = scaled if kernel.factored else sums

    @property
    def objective(self) -> float:
        ledger = self.ledger
        return float(ledger.diagonal @ ledger.counts - (ledger.links / ledger.volume).sum())

    @property
    def excess(self) -> int:
        """Zero when the clusters are distinct, or need not be."""
        return int(np.maximum(pair_excess(self.ledger.shared), 0).sum()) if self.ledger.distinct else 0

    def _screen(self) -> None:
        ledger = self.ledger
        if ledger.factored:
            self.product.from_sums(ledger.sums, self._affinity)
        similar = (pair_excess(ledger.shared).max(axis=1) > -moves.EXCESS_STEP) & ledger.distinct
        moves.screen(ledger, self._affinity, similar, 10 * self.model.kernel.scale, self._prices, self._best)

    def _sorted(self, side: int, among: np.ndarray, below: float = np.inf) -> np.ndarray:
        items = np.flatnonzero(among & (self._prices[side] < below))
        return items[np.argsort(self._prices[side, items], kind="stable")]

    def meet_totals(self) -> None:
        """Make the cheapest adds and drops that turn any non-empty clusters into a valid cover."""
        ledger, model = self.ledger, self.model
        while True:
            uncovered = model.min_covered - int(ledger.covered[0])
            missing = model.assignments - int(ledger.counts.sum())
            if uncovered > 0:
                side, wanted, among = 0, uncovered, ledger.counts == 0
            elif missing:
                side, wanted, among = int(missing < 0), abs(missing), ledger.counts >= 0
            else:
                return
            self._screen()
            before = int(ledger.counts.sum())
            # A part at a time, since each move changes the prices of the next.
            moves.toggle_each(ledger, self._sorted(side, among), self._best[side], wanted // 2 + 1)
            if int(ledger.counts.sum()) == before:
                self._free_a_drop()

    def _free_a_drop(self) -> None:
        """Every spare assignment is the only one of its cluster: hand that cluster another item."""
        ledger = self.ledger
        spare = ledger.counts.argmax()
        cluster, largest = self.membership[spare].argmax(), ledger.shared.diagonal().argmax()
        other = self.membership[:, largest].argmax()
        for move in ((other, cluster), (other, largest), (spare, cluster)):
            moves.toggle(ledger, *move)

    def _improve_once(self) -> int:
        ledger, prices, best = self.ledger, self._prices, self._best
        self._screen()
        made = moves.swap_clusters(ledger, np.flatnonzero(prices[0] + prices[1] < -ledger.tolerance), best)
        add_below, drop_below = -prices[1].min(), -prices[0].min()
        anyone = ledger.counts >= 0
        for joining, leaving in (
            # Covering an item pays for uncovering another; any other drop must leave its item covered.
            (lambda: anyone, lambda: ledger.counts > 1),
            (lambda: ledger.counts == 0, lambda: anyone),
            (lambda: anyone & (ledger.covered[0] > ledger.min_covered), lambda: anyone),
        ):
            joiners = self._sorted(0, joining(), add_below)
            if len(joiners):
                made += moves.trade(ledger, joiners, self._sorted(1, leaving(), drop_below), prices, best)
        return made

    def improve(self, run: Run, passes: int | None = None, thorough: bool = True) -> None:
        """Make improving moves until there is none. Passes that separate clusters are not counted."""
        model, left = self.model, MAX_PASSES if passes is None else passes
        pairs = model.assignments * (model.n * model.k - model.assignments)
        small = pairs <= (_AFFORDABLE_PAIRS if thorough else _FEW_PAIRS)
        # A heavy item that passes through a light cluster leaves errors there as large as real gains.
        drifts = model.kernel.weights.max() > _EVEN_WEIGHTS * model.kernel.weights.min()
        while ((excess := self.excess) > 0 or left > 0) and not run.should_stop:
            before = (excess, self.objective - self.ledger.tolerance)
            if not (self._improve_once() or (small and moves.try_all_pairs(self.ledger))):
                return
            if drifts:
                self.recount()
            if (self.excess, self.objective) >= before:
                return
            left -= excess == 0
