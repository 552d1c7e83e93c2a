"""Lower bounds that hold whatever a solver does: by counting, and from the linear relaxation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.models.description.pairs import Pairs
from neotag.solvers.description.covering import Covering, exceeds

_MOST_TAGS_SET_ASIDE = 64
_ROUNDING = 1e-10  # of the size of the summed terms; far above what floating point can lose


def goal_prices(covering: Covering) -> tuple[float, float, float]:
    """What the first goal charges for a unit of cost, a forgotten member and a reused tag."""
    prices = {
        "tags": (1.0, 0.0, 0.0),
        "forgotten": (0.0, 1.0, 0.0),
        "overlap": (covering.size_weight, 0.0, 1.0),
    }
    return prices[covering.goals[0]] if covering.goals else (0.0, 0.0, 0.0)


def highest_value(covering: Covering) -> float:
    """No answer has more of the first goal."""
    for_cost, for_forgotten, for_reuse = goal_prices(covering)
    uses = np.minimum(covering.columns.uses, covering.max_uses)
    cost = min(uses @ covering.tag_costs, covering.budget)
    forgotten = np.minimum(covering.max_forgotten, covering.sizes).sum()
    return float(for_cost * cost + for_forgotten * forgotten + for_reuse * uses.sum())


def rounded_up(covering: Covering, bound: float) -> float:
    """The bound, raised to a whole number if the first goal is always one, or to infinity if out of reach."""
    if exceeds(bound, highest_value(covering)):
        return math.inf
    for_cost, _, _ = goal_prices(covering)
    whole = not np.any(for_cost * covering.costs % 1)
    return float(max(0, math.ceil(bound * (1 - _ROUNDING)) if whole else bound))


def _least_cost(reach: np.ndarray, costs: np.ndarray, needed: float) -> float:
    """The least that tags cost whose reaches add up to `needed`."""
    useful = reach > 0
    reach = reach[useful]
    costs = costs[useful]
    if reach.sum() < needed:
        return math.inf
    fewest = np.searchsorted(np.cumsum(np.sort(reach)[::-1]), needed) + 1
    order = np.argsort(costs / reach)
    fractional = np.interp(needed, np.cumsum([0, *reach[order]]), np.cumsum([0, *costs[order]]))
    return max(np.sort(costs)[:fewest].sum(), fractional)


def _rank(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each value's place within its group, from 0 for the largest."""
    order = np.lexsort((-values, group))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return rank


def _least_forgotten(covering: Covering, required: Pairs) -> float:
    """The members that are left if the largest tags that the limits allow match different ones."""
    columns = covering.columns
    reach = covering.reach
    uses_left = (covering.max_uses - required.uses)[columns.tags]
    largest = np.sort(reach[_rank(reach, columns.tags) < uses_left])[::-1]
    affordable = int(min(covering.budget / covering.tag_costs.min() + 1e-6, len(largest)))
    least = covering.untagged
    if covering.max_tags < math.inf:
        fitting = _rank(reach, columns.clusters) < (covering.max_tags - required.lengths)[columns.clusters]
        most_matched = np.bincount(columns.clusters[fitting], reach[fitting], len(least))
        least = np.maximum(least, covering.sizes - most_matched)
    return max(least.sum(), covering.sizes.sum() - largest[:affordable].sum())


def _parts(covering: Covering) -> Iterator[Covering]:
    """All demands, those with one tag, and those that lack their cluster's 1, 2, 4, ... commonest tags."""
    yield covering
    yield covering.only(covering.lengths <= 1)
    rank = _rank(covering.reach, covering.columns.clusters)
    top = 1
    while covering.nonzeros and top <= _MOST_TAGS_SET_ASIDE:
        covering = covering.only(covering.unmatched(rank < top))
        top = 2 * top
        yield covering


def counting_bound(covering: Covering, should_stop: Callable[[], bool] = bool) -> float:
    """A bound on the first goal, as if no two tags matched the same member; infinite if infeasible.

    It holds for any part of the demands, and is nearest the truth for a part in which tags seldom meet.
    """
    required = covering.columns[covering.required]
    rest = covering.only(covering.unmatched(covering.required)) if len(required) else covering
    if (rest.untagged > covering.max_forgotten).any():
        return math.inf
    costs = np.zeros(len(covering.sizes))
    forgotten = 0.0
    for part in _parts(rest):
        needed = part.sizes - covering.max_forgotten
        for c in np.flatnonzero(needed > 0).tolist():
            costs[c] = max(
                costs[c], _least_cost(part.reach[part.span(c)], covering.costs[part.span(c)], needed[c])
            )
        if covering.goals[:1] == ("forgotten",):
            forgotten = max(forgotten, _least_forgotten(part, required))
        if should_stop():
            break
    cost = covering.costs[covering.required].sum() + costs.sum()
    if math.isinf(cost) or cost * (1 - _ROUNDING) > covering.budget:
        return math.inf
    reuses = np.maximum(required.uses - 1, 0).sum()
    return rounded_up(covering, np.dot(goal_prices(covering), [cost, forgotten, reuses]))


def _hardest_demands(covering: Covering, nonzeros: float) -> Covering:
    """Of a very large problem, the demands likeliest to bind: those with few tags, or rare ones."""
    if covering.nonzeros <= nonzeros:
        return covering
    kept = np.zeros(len(covering.count), bool)
    order = np.argsort(covering.lengths, kind="stable")
    kept[order[np.cumsum(covering.lengths[order]) <= nonzeros // 4]] = True
    # A forget budget lets the hardest demands go, so several times as many are needed.
    budgets = np.where(covering.max_forgotten < covering.sizes, covering.max_forgotten, 0)
    kept |= _rank(-(covering.matrix @ covering.reach), covering.cluster) < 3 * budgets[covering.cluster]
    return covering.only(kept).without_idle_columns()


class LinearRelaxation:
    """The linear relaxation ``min c'v, Av >= b, low <= v <= high``, by preconditioned primal-dual steps.

    Any multipliers y >= 0 give the true bound ``b'y + min (c - A'y)'v`` over the box, so the
    iteration may stop anywhere. A step reads about `size` entries.
    v is the columns, the forgotten demands, and each tag's reuses.
    `max_shared` is left out, which only weakens the bound.
    """

    def __init__(self, covering: Covering, most_nonzeros: float = math.inf) -> None:
        self._covering = _hardest_demands(covering, most_nonzeros)
        self.bound = 0.0
        self._steps = 0
        self._converged = False
        self._build()
        self._magnitudes = magnitudes = abs(self._matrix)
        self._primal_step = 1 / np.maximum(magnitudes.sum(axis=0), 1e-12)
        self._dual_step = 1 / np.maximum(magnitudes.sum(axis=1), 1e-12)
        self.size = self._matrix.nnz + 5 * sum(self._matrix.shape) + 1
        self._point = self._low.copy()
        self._multipliers = np.zeros(len(self._right))
        self._balance = float(np.median(self._costs[self._costs > 0])) if self._costs.any() else 1.0

    def _build(self) -> None:
        covering = self._covering
        cluster = covering.columns.clusters
        tag = covering.columns.tags
        clusters, tags = covering.columns.shape
        for_cost, for_forgotten, for_reuse = goal_prices(covering)
        forgettable = np.flatnonzero(covering.max_forgotten[covering.cluster] > 0)
        count = covering.count[forgettable]

        def sums(group: np.ndarray, groups: int, values: np.ndarray | float = 1.0) -> sparse.csr_array:
            entries = np.broadcast_to(values, group.shape).astype(float)
            return sparse.csr_array((entries, (group, np.arange(len(group)))), (groups, len(group)))

        def pairs(links: sparse.csr_array, sign: float) -> sparse.csr_array:
            first, second = links.tocoo().coords
            return (sign * sums(second, len(tag)) - sums(first, len(tag))).T

        implies = pairs(covering.implied, 1)
        apart = pairs(sparse.triu(covering.apart_from), -1)
        binding = np.flatnonzero(covering.max_forgotten < covering.sizes)
        forgotten = sums(covering.cluster[forgettable], clusters, count)[binding]
        free_uses = np.minimum(covering.max_uses, 1 if for_reuse else clusters)
        blocks = [
            ([covering.matrix, sums(forgettable, len(covering.count)), None], np.ones(len(covering.count))),
            ([None, -forgotten, None], -covering.max_forgotten[binding]),
            ([-sums(tag, tags), None, for_reuse * sparse.eye_array(tags)], -free_uses),
            ([implies, None, None], np.zeros(implies.shape[0])),
            ([apart, None, None], -np.ones(apart.shape[0])),
        ]
        if covering.max_tags < math.inf:
            blocks.append(([-sums(cluster, clusters), None, None], np.full(clusters, -covering.max_tags)))
        if covering.budget < math.inf:
            blocks.append(([-sums(0 * tag, 1, covering.costs), None, None], np.array([-covering.budget])))
        self._matrix = sparse.block_array([block for block, _ in blocks], format="csr", dtype=float)
        self._right = np.concatenate([right for _, right in blocks]).astype(float)
        self._costs = np.concatenate(
            [for_cost * covering.costs, for_forgotten * count, np.full(tags, for_reuse)]
        )
        self._high = np.concatenate(
            [np.ones(len(tag) + len(count)), for_reuse * np.maximum(covering.max_uses - 1, 0)]
        )
        self._low = np.zeros(len(self._high))
        self._low[: len(tag)] = covering.required

    def _certified(self, multipliers: np.ndarray) -> float:
        pull = self._matrix.T @ multipliers
        gain = self._right @ multipliers
        terms = (
            np.abs(self._right) @ multipliers + (self._magnitudes.T @ multipliers + self._costs) @ self._high
        )
        values = []
        for scale in (1.0, 0.97, 0.9, 0.7, 0.4):  # early multipliers overshoot
            reduced = self._costs - scale * pull
            values.append(scale * gain + reduced @ np.where(reduced < 0, self._high, self._low))
        return max(values) - _ROUNDING * terms

    def improve(self, steps: int, should_stop: Callable[[], bool], enough: float = math.inf) -> float:
        """Go on until `steps` are done in all, or the bound is `enough` or can rise no further."""
        while (
            self._steps < steps and exceeds(enough, self.bound) and not self._converged and not should_stop()
        ):
            self._cycle(min(max(20, self._steps // 3), steps - self._steps), should_stop)
        return self.bound

    @property
    def undecided(self) -> int:
        return int(np.count_nonzero(abs(self._point[: len(self._covering.columns)] - 0.5) < 0.45))

    def rounded(self) -> Pairs:
        """The tags that the relaxation mostly chooses. They need not keep any constraint."""
        return self._covering.columns[self._point[: len(self._covering.columns)] > 0.5]

    def _cycle(self, steps: int, should_stop: Callable[[], bool]) -> None:
        """Reflected Halpern steps from one anchor, and a new balance between the two step sizes."""
        matrix = self._matrix
        transposed = self._matrix.T
        anchor, dual_anchor = point, multipliers = self._point, self._multipliers
        primal_step = self._primal_step / self._balance
        dual_step = self._dual_step * self._balance
        for step in range(steps):
            moved = np.clip(
                point - primal_step * (self._costs - transposed @ multipliers), self._low, self._high
            )
            ahead = 2 * moved - point
            raised = np.maximum(multipliers + dual_step * (self._right - matrix @ ahead), 0)
            pull = 1 / (step + 2)
            point = (1 - pull) * ahead + pull * anchor
            multipliers = (1 - pull) * (2 * raised - multipliers) + pull * dual_anchor
            self._steps += 1
            if should_stop():
                break
        self._point = moved
        self._multipliers = raised
        value = self._certified(raised)
        self.bound = max(self.bound, rounded_up(self._covering, value))
        settled = math.isclose(value, self._costs @ moved, rel_tol=1e-4)
        self._converged = settled and (self._right - matrix @ moved).max(initial=0) < 1e-3
        travelled = math.sqrt(((moved - anchor) ** 2 / self._primal_step).sum())
        dual_travelled = math.sqrt(((raised - dual_anchor) ** 2 / self._dual_step).sum())
        if travelled > 1e-9 and dual_travelled > 0:
            self._balance = math.sqrt(self._balance * min(dual_travelled / travelled, 100 * self._balance))


def tie_break(covering: Covering, first: float) -> Covering:
    """A relaxation of the later goals' problem, in which the first goal is at most `first`."""
    later = replace(covering, goals=covering.goals[1:])
    if covering.goals[0] == "tags":
        return replace(later, budget=min(covering.budget, first * (1 + _ROUNDING)))
    if covering.goals[0] == "overlap":
        return replace(later, max_uses=np.minimum(covering.max_uses, 1 + round(first)))
    most = covering.untagged + round(first) - covering.untagged.sum()
    return replace(later, max_forgotten=np.minimum(covering.max_forgotten, most))
