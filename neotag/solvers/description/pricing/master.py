"""The linear program that picks one descriptor for each cluster, from those found so far.

    minimise   sum value_d y_d + for_reuse sum e_j
    such that  sum of y_d over the descriptors of c = 1,                for each cluster c
               sum of y_d over the descriptors with j <= free_j + e_j,  for each tag j
               sum cost_d y_d <= budget

Only its duals are used, as prices. The bound from any prices is true, however this program was solved.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from neotag.solvers.description.bounds import goal_prices, highest_value
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.pricing.descriptors import Descriptor

# Of the size of the summed terms; far above what floating point can lose.
_ROUNDING = 1e-10


class Prices(NamedTuple):
    """What the limits that tie the clusters charge: for a use of each tag, and for a unit of the budget."""

    tags: np.ndarray
    budget: float

    def towards(self, other: "Prices", share: float) -> "Prices":
        tags = self.tags + share * (other.tags - self.tags)
        return Prices(tags, self.budget + share * (other.budget - self.budget))


class Solution(NamedTuple):
    """`worth` is, for each cluster, the priced value below which a new descriptor would lower `value`."""

    value: float
    prices: Prices
    worth: np.ndarray
    in_use: list[Descriptor]


class Master:
    """For the first goal of a covering. `max_shared` is left out, which only weakens the bound."""

    def __init__(self, covering: Covering) -> None:
        self.covering = covering
        self.for_cost, self.for_forgotten, self.for_reuse = goal_prices(covering)
        self.free_uses = np.minimum(covering.max_uses, 1) if self.for_reuse else covering.max_uses
        self.descriptors: dict[Descriptor, None] = {}

    def add(self, descriptors: Iterable[Descriptor]) -> bool:
        """True if any of them is new."""
        before = len(self.descriptors)
        self.descriptors |= dict.fromkeys(descriptors)
        return len(self.descriptors) > before

    def column_prices(self, prices: Prices) -> np.ndarray:
        covering = self.covering
        return (self.for_cost + prices.budget) * covering.costs + prices.tags[covering.columns.tags]

    def priced(self, descriptor: Descriptor, column_prices: np.ndarray) -> float:
        return self.for_forgotten * descriptor.forgotten + column_prices[list(descriptor.columns)].sum()

    def bound(self, prices: Prices, least: Sequence[float]) -> float:
        """The bound on the goal, from each cluster's `least` value of a descriptor at these prices."""
        covering = self.covering
        refund = prices.tags @ self.free_uses
        refund += np.maximum(prices.tags - self.for_reuse, 0) @ (covering.max_uses - self.free_uses)
        if prices.budget:
            refund += prices.budget * covering.budget
        return float((1 - _ROUNDING) * sum(least) - (1 + _ROUNDING) * refund)

    def solve(self, seconds: float) -> Solution | None:
        """None if it took too long."""
        covering = self.covering
        descriptors = list(self.descriptors)
        clusters = len(covering.sizes)
        columns = np.fromiter(chain.from_iterable(each.columns for each in descriptors), np.int64)
        owner = np.repeat(np.arange(len(descriptors)), [len(each.columns) for each in descriptors])
        tags, tag_at = np.unique(covering.columns.tags[columns], return_inverse=True)
        costs = np.bincount(owner, covering.costs[columns], len(descriptors))
        forgotten = np.array([each.forgotten for each in descriptors])

        # The variables are y, e, and for each cluster a dear stand-in, so that there always is a solution.
        values = [
            self.for_cost * costs + self.for_forgotten * forgotten,
            np.full(len(tags), self.for_reuse),
            np.full(clusters, highest_value(covering) + 1),
        ]
        upper = [
            np.full(len(costs), np.inf),
            (covering.max_uses - self.free_uses)[tags],
            np.full(clusters, np.inf),
        ]
        variables = sum(map(len, values))
        rows = np.concatenate([tag_at, np.arange(len(tags)), np.full(len(costs), len(tags))])
        places = np.concatenate([owner, len(costs) + np.arange(len(tags)), np.arange(len(costs))])
        entries = np.concatenate([np.ones(len(owner)), -np.ones(len(tags)), costs])
        limits = sparse.csr_array((entries, (rows, places)), (len(tags) + 1, variables))
        rows = np.array([*(each.cluster for each in descriptors), *range(clusters)])
        places = np.append(np.arange(len(costs)), np.arange(variables - clusters, variables))
        one_each = sparse.csr_array((np.ones(len(rows)), (rows, places)), (clusters, variables))
        # Without a budget, this is one that cannot be reached.
        budget = min(covering.budget, clusters * costs.max(initial=0) + 1)
        solved = linprog(
            np.concatenate(values),
            A_ub=limits,
            b_ub=np.append(self.free_uses[tags], budget),
            A_eq=one_each,
            b_eq=np.ones(clusters),
            bounds=np.column_stack([np.zeros(variables), np.concatenate(upper)]),
            options={"time_limit": seconds},
        )
        if not solved.success:
            return None
        duals = np.maximum(-solved.ineqlin.marginals, 0)
        tag_prices = np.zeros(len(self.free_uses))
        tag_prices[tags] = duals[:-1]
        prices = Prices(tag_prices, float(duals[-1]) if budget == covering.budget else 0.0)
        in_use = [descriptors[at] for at in np.flatnonzero(solved.x[: len(descriptors)]).tolist()]
        return Solution(solved.fun, prices, solved.eqlin.marginals, in_use)
