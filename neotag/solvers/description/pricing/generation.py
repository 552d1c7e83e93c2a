"""The two stages of column generation for one goal: finding prices, and listing the descriptors near them."""

import math
from typing import NamedTuple

import numpy as np

from neotag.control import Run
from neotag.solvers.description.bounds import rounded_up
from neotag.solvers.description.covering import Covering, exceeds
from neotag.solvers.description.pricing.descriptors import Cheapest, ClusterDescriptors, Descriptor
from neotag.solvers.description.pricing.master import Master, Prices, Solution

# The descriptors that a cluster adds in a round. More make fewer rounds, and a slower linear program.
_ADDED_A_ROUND = 10
# The work of one cluster's pricing at first. It grows by the factor when that is too little to go on.
_FIRST_WORK = 5_000_000
_WORK_FACTOR = 4
# A round counts as so much work, and so much more for each descriptor in its linear program.
_WORK_OF_A_ROUND = 5_000_000
_WORK_OF_A_DESCRIPTOR = 20_000
# The duals jump about, so the prices go only this share of the way to them from the best prices so far.
_STEP = 0.3
# A descriptor that would gain less than this share of its value is the linear program's rounding.
_TOLERANCE = 1e-7
# One cluster may have so many times its part of a listing.
_LARGEST_PART = 4


class _Priced(NamedTuple):
    """Prices, each cluster's least value at them, and the bound that follows."""

    prices: Prices
    least: list[float]
    bound: float


class Listing(NamedTuple):
    """Some descriptors. An answer that has any other is at `with_another` or above."""

    descriptors: list[Descriptor]
    with_another: float
    is_finished: bool


class Generation:
    """Column generation for the first goal of a covering.

    Attributes
    ----------
    has_converged : whether no prices give a better bound.
    work : all that was spent so far, in words read.
    """

    def __init__(self, covering: Covering, clusters: list[ClusterDescriptors], run: Run) -> None:
        self.covering = covering
        self.clusters = clusters
        self.run = run
        self.master = Master(covering)
        self.has_converged = False
        self.work = 0
        self._best = _Priced(Prices(np.zeros(len(covering.max_uses)), 0.0), [0.0] * len(clusters), 0.0)
        self._centre = self._best.prices
        self._centre_estimate = -math.inf
        self._cluster_work = _FIRST_WORK
        self._in_use: list[Descriptor] = []

    @property
    def bound(self) -> float:
        return rounded_up(self.covering, self._best.bound)

    def improve(self, work: float, enough: float) -> None:
        """Raise the bound until it is `enough` or can rise no further, or `work` is spent in all.

        It ends, as each round adds a descriptor or does the walks of the last again with more work.
        """
        while not self.has_converged and exceeds(enough, self.bound) and self.work < work:
            solution = None if self._must_stop() else self.master.solve(self.run.remaining)
            if solution is None:
                return
            self.work += _WORK_OF_A_ROUND + _WORK_OF_A_DESCRIPTOR * len(self.master.descriptors)
            self._in_use = solution.in_use
            added, _ = self._price(self._centre.towards(solution.prices, _STEP), solution)
            if added:
                continue
            added, finished = self._price(solution.prices, solution)
            self.has_converged = finished and not added
            if not finished and not added:
                self._cluster_work *= _WORK_FACTOR

    def _price(self, prices: Prices, solution: Solution) -> tuple[bool, bool]:
        """Whether a descriptor was added that improves the `solution`, and whether every walk finished."""
        column_prices = self.master.column_prices(prices)
        # A descriptor in use is a value to beat, which cuts the walk short.
        known = np.full(len(self.clusters), math.inf)
        for each in solution.in_use:
            known[each.cluster] = min(known[each.cluster], self.master.priced(each, column_prices))
        found = self._cheapest(column_prices, known.tolist(), _ADDED_A_ROUND, self._cluster_work)
        least = [each.least for each in found]
        bound = self.master.bound(prices, least)
        if bound > self._best.bound:
            self._best = _Priced(prices, least, bound)
        # Walks that were cut short give a poor bound, but their best descriptors still tell good prices.
        estimate = self.master.bound(
            prices, [min([old, *new.values]) for old, new in zip(known, found, strict=True)]
        )
        if estimate > self._centre_estimate:
            self._centre = prices
            self._centre_estimate = estimate
        duals = self.master.column_prices(solution.prices)
        worth = solution.worth - _TOLERANCE * (1 + np.abs(solution.worth))
        improving = (
            each
            for cheapest in found
            for each in cheapest.descriptors
            if self.master.priced(each, duals) < worth[each.cluster]
        )
        return self.master.add(improving), all(each.is_finished for each in found)

    def _cheapest(
        self, column_prices: np.ndarray, below: list[float], count: int, work: float
    ) -> list[Cheapest]:
        found = [
            cluster.cheapest(
                column_prices,
                self.master.for_forgotten,
                below=limit,
                count=count,
                work=0 if self._must_stop() else work,
                should_stop=self._must_stop,
            )
            for cluster, limit in zip(self.clusters, below, strict=True)
        ]
        self.work += sum(each.work for each in found)
        return found

    def _must_stop(self) -> bool:
        self.run.report(f"bound {self._best.bound:,.7g}; Ctrl-C keeps the best")
        return self.run.should_stop

    def listing(self, value: float, count: int, work: float) -> Listing:
        """The descriptors that an answer of at most this `value` could have, or the `count` likeliest.

        An answer is above the bound by at least the *excess* of each of its descriptors over the least value.
        """
        prices, least, bound = self._best
        gap = value - bound + _TOLERANCE * (1 + abs(value))
        clusters = len(self.clusters)
        below = [each + gap for each in least]
        most = min(count, math.ceil(_LARGEST_PART * count / clusters))
        found = self._cheapest(self.master.column_prices(prices), below, most, work / clusters)
        excess = {
            descriptor: priced - lowest
            for each, lowest in zip(found, least, strict=True)
            for descriptor, priced in zip(each.descriptors, each.values, strict=True)
        }
        ranked = sorted(excess, key=excess.__getitem__)
        left_out = [each.floor - lowest for each, lowest in zip(found, least, strict=True)]
        left_out += [excess[each] for each in ranked[count : count + 1]]
        descriptors = list(dict.fromkeys([*ranked[:count], *self._in_use]))
        return Listing(descriptors, bound + min(left_out), all(each.is_finished for each in found))
