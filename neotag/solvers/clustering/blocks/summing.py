"""Passes over the blocks, each dearer and tighter than the last, with a valid sum at every moment."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TypeAlias

import numpy as np
from scipy import sparse

from neotag.labels import counted
from neotag.models.clustering.model import CoverModel, Totals
from neotag.options import ClusterOptions
from neotag.processes.on_dask import LostScheduler
from neotag.solvers.clustering.blocks.block_bound import BlockBound, least_sum
from neotag.solvers.clustering.blocks.block_sdp import STEPS_A_ROUND, BlockSdp, Prices
from neotag.solvers.clustering.blocks.dealing import deal
from neotag.solvers.clustering.blocks.dispatch import solve_all
from neotag.solvers.clustering.iterative import distances
from neotag.solvers.clustering.task import Task

Terms: TypeAlias = Callable[[np.ndarray], Prices | Totals]

# On the tables that were tried, a block's bound had all but stopped rising after so many rounds of cuts.
_ROUNDS = 12
# So many blocks are held to their share of the totals, and the mean of their prices then serves for all.
_PILOT_BLOCKS = 4
# With fewer outliers a block, their price lies farther out in a tail than the pilots see.
_FEW_OUTLIERS = 2


class BlockSum:
    """The bound from blocks on all covers of a task, which are dealt by one good cover.

    Every item is in one block whose bound is in use. A solved block replaces the blocks that it is made of,
    and the others keep their weaker bounds.

    Attributes
    ----------
    bound : the best sum so far, less `margin`.
    origin : what it is the sum of, in words.
    """

    def __init__(self, task: Task, membership: sparse.csr_array, objective: float, margin: float) -> None:
        self.task = task
        self.membership = membership
        self.objective = objective
        self.margin = margin
        self.bound = -margin
        self.origin = ""
        self._scheduler = task.options.scheduler if isinstance(task.options, ClusterOptions) else None
        self._deals = deal(task, membership, task.run.policy.block_size(task.model.k))
        self._counts = np.diff(membership.indptr)
        self._prices: Prices | None = None
        self._rounds_made = 0
        self._seconds_of_last_pass = 0.0
        # Until a block is solved, all that is known is that no cluster costs less than nothing.
        self._constants = np.zeros(task.model.n)  # a block's constant is kept with its first item
        self._first = np.zeros(task.model.n)
        self._further = np.zeros(task.model.n)

    @property
    def is_close(self) -> bool:
        return self.objective - self.bound <= self.task.run.policy.block_gap * self.objective

    def lost_to_the_deal(self) -> float:
        """How much cheaper the good cover itself is in the smallest blocks. No solver can win that back."""
        lost = self.objective
        for items in self._deals[-1]:
            block = self._model(items)
            lost -= block.relaxed_objective(block.factor(self.membership[items].toarray()))
        return lost

    def tighten(self) -> None:
        """The effort that every bound gets: on the smallest blocks, eigenvalues, a few steps, and cuts."""
        model, policy = self.task.model, self.task.run.policy
        blocks = self._deals[-1]
        self._eigenvalue_pass(blocks)
        self._pass(blocks, rounds=1)
        affordable = int(policy.block_work / (STEPS_A_ROUND * model.n * len(blocks[0])))
        if affordable > 1:
            self._priced_pass(blocks, min(affordable, _ROUNDS))

    def use_the_time(self) -> None:
        """Go on with ever larger blocks, until the gap is small or the time limit is near."""
        run = self.task.run
        smallest_are_done = self._rounds_made >= _ROUNDS / 2
        for blocks in reversed(self._deals[:-1] if smallest_are_done else self._deals):
            if self.is_close or len(blocks[0]) > run.policy.largest_block:
                return
            # A pass takes at least twice as long as the last, and a small part of it would gain little.
            if run.remaining < 2 * self._seconds_of_last_pass:
                run.timed_out = True
                return
            self._priced_pass(blocks, _ROUNDS)

    def _eigenvalue_pass(self, blocks: Sequence[np.ndarray]) -> None:
        model = self.task.model
        for items in blocks:
            if self.task.run.should_stop:
                break
            block = self._model(items)
            bound = BlockBound.from_eigenvalues(block, all_covered=model.min_covered == model.n)
            if least_sum(np.array([bound.constant]), bound.first, bound.further, block) > 0:
                self._keep(items, bound)
        self._add_up(f"a weak one, from the eigenvalues of {_described(blocks)}")

    def _priced_pass(self, blocks: Sequence[np.ndarray], rounds: int) -> None:
        if self._prices is None and not self.is_close:
            self._prices = self._estimated_prices(blocks, rounds)
        self._pass(blocks, rounds)

    def _estimated_prices(self, blocks: Sequence[np.ndarray], rounds: int) -> Prices:
        """The prices at which the blocks would just about meet the totals. Any others are valid too."""
        model = self.task.model
        if model.assignments == model.min_covered == model.n:
            return Prices(0.0, 0.0)  # every count is 1, whatever it earns
        pilots = self._solve(blocks[:_PILOT_BLOCKS], rounds, self._share_of_totals)
        first, further = np.mean(pilots or [Prices(0.0, 0.0)], axis=0)
        if 0 < (model.n - model.min_covered) / len(blocks) < _FEW_OUTLIERS:
            first = max(first, *(self._dearest_covered_item(items) for items in blocks))
        return Prices(float(first), float(further))

    def _dearest_covered_item(self, items: np.ndarray) -> float:
        """The most that the good cover pays to have an item of this block in a cluster."""
        if self.task.run.should_stop:
            return 0.0
        block, membership = self.task.on(self._model(items)), self.membership[items].toarray()
        table = distances(block.model, block.product, membership)[0]
        cheapest = table.min(axis=1, where=membership, initial=np.inf)
        return float(cheapest.max(where=membership.any(axis=1), initial=0))

    def _share_of_totals(self, items: np.ndarray) -> Totals:
        """Not in whole numbers: a block without any overlap would show nothing of its price."""
        model = self.task.model
        size = len(items)
        return Totals(model.assignments * size / model.n, model.min_covered * size / model.n)

    def _terms(self, items: np.ndarray) -> Prices | Totals:
        """The prices once they are known, and until then the totals that the good cover has in the block."""
        counts = self._counts[items]
        return self._prices or Totals(int(counts.sum()), int(np.count_nonzero(counts)))

    def _pass(self, blocks: Sequence[np.ndarray], rounds: int) -> None:
        if self.is_close or self.task.run.should_stop:
            return
        started = perf_counter()
        solved = len(self._solve(blocks, rounds, self._terms))
        self._seconds_of_last_pass = perf_counter() - started
        self._rounds_made = rounds
        origin = f"the sum of the SDPs of {_described(blocks)}"
        if rounds > 1:
            origin += ", with cuts"
        if solved < len(blocks):
            origin += f"; {len(blocks) - solved:,} of them were not reached, and count with a weaker bound"
        self._add_up(origin)

    def _solve(self, blocks: Sequence[np.ndarray], rounds: int, terms: Terms) -> list[Prices]:
        """Keep the bounds of as many of the blocks as there is time for. Returns the prices of those."""
        run = self.task.run
        places = {}
        for place, items in enumerate(blocks):
            if run.should_stop:
                return []
            places[self._sdp(items, rounds, terms(items))] = place
        prices = {}
        try:
            for sdp, solved in solve_all(list(places), self._scheduler, run):
                self._keep(blocks[places[sdp]], solved.bound)
                prices[places[sdp]] = solved.prices
                run.report(f"{len(prices):,} of {_described(blocks)}{self._gap_so_far()}")
        except LostScheduler as error:
            run.warn(f"{error}, so the bound goes on with this machine alone.")
            self._scheduler = None
            return self._solve(blocks, rounds, terms)
        # In the blocks' order, so that their mean does not depend on which finished first.
        return [prices[place] for place in sorted(prices)]

    def _model(self, items: np.ndarray) -> CoverModel:
        """A block, with the totals that the good cover has in it."""
        model, counts = self.task.model, self._counts[items]
        covered = int(np.count_nonzero(counts))
        return CoverModel(model.kernel.restricted(items), model.k, int(counts.sum()), covered)

    def _sdp(self, items: np.ndarray, rounds: int, terms: Prices | Totals) -> BlockSdp:
        model = self.task.model
        return BlockSdp(
            self._model(items),
            membership=self.membership[items].toarray(),
            fewest=1 if model.min_covered == model.n else 0,
            most=1 if model.assignments == model.min_covered else model.k,
            terms=terms,
            rounds=rounds,
        )

    def _keep(self, items: np.ndarray, bound: BlockBound) -> None:
        self._constants[items] = 0
        self._constants[items[0]] = bound.constant
        self._first[items] = bound.first
        self._further[items] = bound.further

    def _add_up(self, origin: str) -> None:
        total = least_sum(self._constants, self._first, self._further, self.task.model) - self.margin
        if total > self.bound:
            self.bound = total
            self.origin = origin

    def _gap_so_far(self) -> str:
        return f"; gap {1 - self.bound / self.objective:.2%} so far" if self.bound > 0 else ""


def _described(blocks: Sequence[np.ndarray]) -> str:
    return f"{counted(len(blocks), 'block')} of about {len(blocks[0]):,} items"
