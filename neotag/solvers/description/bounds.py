"""Lower bounds that hold whatever a solver does: by counting, and from the linear relaxation."""

import math
from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np
from scipy import sparse

from neotag.solvers.description.covering import Covering, exceeds
from neotag.solvers.description.presolve import without_idle_columns

MAX_NONZEROS = 1_500_000  # past this, more steps on some rows give a better bound than few on all
_MOST_TAGS_SET_ASIDE = 64
_ROUNDING = 1e-10  # of the size of the summed terms; far above what floating point can lose


def _prices(covering: Covering) -> tuple[float, float, float]:
    """What the first goal charges for a unit of cost, a forgotten member and a reused tag."""
    rules = covering.rules
    prices = {"tags": (1.0, 0.0, 0.0), "forgotten": (0.0, 1.0, 0.0), "overlap": (rules.size_weight, 0.0, 1.0)}
    return prices[rules.goals[0]] if rules.goals else (0.0, 0.0, 0.0)


def rounded_up(covering: Covering, bound: float) -> float:
    """The bound, raised to a whole number if the first goal is always one, or to infinity if out of reach."""
    rules = covering.rules
    for_cost, for_forgotten, for_reuse = _prices(covering)
    uses = np.minimum(rules.allowed.sum(axis=0), rules.max_uses)
    most = for_cost * min(uses @ rules.costs, math.inf if rules.budget is None else rules.budget)
    most += for_forgotten * np.minimum(rules.max_forgotten, covering.sizes).sum() + for_reuse * uses.sum()
    if exceeds(bound, most):
        return math.inf
    whole = not np.any(for_cost * rules.costs % 1)
    return float(max(0, math.ceil(bound * (1 - _ROUNDING)) if whole else bound))


def _least_cost(reach: np.ndarray, costs: np.ndarray, needed: float) -> float:
    """The least that tags cost whose reaches add up to `needed`."""
    useful = reach > 0
    reach, costs = reach[useful], costs[useful]
    if needed <= 0 or reach.sum() < needed:
        return 0.0 if needed <= 0 else math.inf
    fewest = np.searchsorted(np.cumsum(np.sort(reach)[::-1]), needed) + 1
    order = np.argsort(costs / reach)
    fractional = np.interp(needed, np.cumsum([0, *reach[order]]), np.cumsum([0, *costs[order]]))
    return max(np.sort(costs)[:fewest].sum(), fractional)


def _least_forgotten(covering: Covering, uses_left: np.ndarray) -> float:
    rules = covering.rules
    ranked = -np.sort(-covering.reach, axis=0)
    reaches = np.sort(ranked[np.arange(len(ranked))[:, None] < uses_left])[::-1]
    if rules.budget is not None:
        reaches = reaches[: int(min(rules.budget / rules.costs.min(initial=math.inf) + 1e-6, len(reaches)))]
    return max(covering.untagged.sum(), covering.sizes.sum() - reaches.sum())


def _parts(covering: Covering) -> Iterator[Covering]:
    """All rows, those with one tag, and those that lack their cluster's 1, 2, 4, ... commonest tags."""
    yield covering
    yield covering.only(covering.lengths <= 1)
    rank, top = np.argsort(np.argsort(-covering.reach, axis=1, kind="stable"), axis=1), 1
    while covering.rows.nnz and top <= _MOST_TAGS_SET_ASIDE:
        covering, top = covering.only(covering.uncovered(rank < top)), 2 * top
        yield covering


def counting_bound(covering: Covering, should_stop: Callable[[], bool] = lambda: False) -> float:
    """A bound on the first goal, as if no two tags covered the same member; infinite if infeasible.

    It holds for any part of the rows, and is nearest the truth for a part in which tags seldom meet.
    """
    rules = covering.rules
    uses = rules.required.sum(axis=0)
    rest = covering.only(covering.uncovered(rules.required)) if uses.any() else covering
    if (rest.untagged > rules.max_forgotten).any():
        return math.inf
    costs, forgotten = np.zeros(len(rules.allowed)), 0.0
    for part in _parts(rest):
        needed = part.sizes - rules.max_forgotten
        costs = np.maximum(costs, list(map(_least_cost, part.reach, repeat(rules.costs), needed)))
        if "forgotten" in rules.goals:
            forgotten = max(forgotten, _least_forgotten(part, rules.max_uses - uses))
        if should_stop():
            break
    cost = uses @ rules.costs + costs.sum()
    if math.isinf(cost) or (rules.budget is not None and cost * (1 - _ROUNDING) > rules.budget):
        return math.inf
    return rounded_up(covering, np.dot(_prices(covering), [cost, forgotten, np.maximum(uses - 1, 0).sum()]))


def _hardest_rows(covering: Covering) -> Covering:
    """Of a very large problem, the rows likeliest to bind: the shortest, and those with the rarest tags."""
    if covering.rows.nnz <= MAX_NONZEROS:
        return covering
    kept = np.zeros(len(covering.count), bool)
    order = np.argsort(covering.lengths, kind="stable")
    kept[order[np.cumsum(covering.lengths[order]) <= MAX_NONZEROS // 4]] = True
    # A forget budget lets the hardest rows go, so several times as many are needed.
    budgets = np.where(covering.rules.max_forgotten < covering.sizes, covering.rules.max_forgotten, 0)
    order = np.lexsort((covering.by_row @ covering.reach[covering.columns], covering.cluster))
    place = np.arange(len(order)) - np.searchsorted(covering.cluster, covering.cluster)
    kept[order[place < 3 * budgets[covering.cluster]]] = True
    return without_idle_columns(covering.only(kept))


class LinearRelaxation:
    """The linear relaxation ``min c'v, Av >= b, low <= v <= high``, by preconditioned primal-dual steps.

    Any multipliers y >= 0 give the true bound ``b'y + min (c - A'y)'v`` over the box, so the
    iteration may stop anywhere. A step reads about `size` entries.
    v is the columns, the forgotten rows, and each tag's reuses.
    `max_shared` is left out, which only weakens the bound.
    """

    def __init__(self, covering: Covering) -> None:
        self._covering = _hardest_rows(covering)
        self.bound, self._steps, self._converged = 0.0, 0, False
        self._build()
        self._magnitudes = magnitudes = abs(self._matrix)
        self._primal_step = 1 / np.maximum(magnitudes.sum(axis=0), 1e-12)
        self._dual_step = 1 / np.maximum(magnitudes.sum(axis=1), 1e-12)
        self.size = self._matrix.nnz + 5 * sum(self._matrix.shape) + 1
        self._point, self._multipliers = self._low.copy(), np.zeros(len(self._right))
        self._balance = float(np.median(self._costs[self._costs > 0])) if self._costs.any() else 1.0

    def _build(self) -> None:
        covering, rules = self._covering, self._covering.rules
        cluster, tag = covering.columns
        clusters, tags = rules.allowed.shape
        for_cost, for_forgotten, for_reuse = _prices(covering)
        forgettable = np.flatnonzero(rules.max_forgotten[covering.cluster] > 0)
        count = covering.count[forgettable]

        def sums(group: np.ndarray, groups: int, values: np.ndarray | float = 1.0) -> sparse.csr_array:
            entries = np.broadcast_to(values, group.shape).astype(float)
            return sparse.csr_array((entries, (group, np.arange(len(group)))), (groups, len(group)))

        def pairs(links: sparse.csr_array, sign: float) -> sparse.csr_array:
            first, second = links.tocoo().coords
            return (sign * sums(second, len(tag)) - sums(first, len(tag))).T

        implies, apart = pairs(covering.links(rules.implies), 1), pairs(covering.links(rules.apart), -1)
        binding = np.flatnonzero(rules.max_forgotten < covering.sizes)
        forgotten = sums(covering.cluster[forgettable], clusters, count)[binding]
        free_uses = np.minimum(rules.max_uses, 1 if for_reuse else clusters)
        blocks = [
            ([covering.by_row, sums(forgettable, len(covering.count)), None], np.ones(len(covering.count))),
            ([None, -forgotten, None], -rules.max_forgotten[binding]),
            ([-sums(tag, tags), None, for_reuse * sparse.eye_array(tags)], -free_uses),
            ([implies, None, None], np.zeros(implies.shape[0])),
            ([apart, None, None], -np.ones(apart.shape[0])),
        ]
        if rules.max_tags is not None:
            blocks.append(([-sums(cluster, clusters), None, None], np.full(clusters, -rules.max_tags)))
        if rules.budget is not None:
            blocks.append(([-sums(0 * tag, 1, rules.costs[tag]), None, None], np.array([-rules.budget])))
        self._matrix = sparse.block_array([block for block, _ in blocks], format="csr", dtype=float)
        self._right = np.concatenate([right for _, right in blocks]).astype(float)
        self._costs = np.concatenate(
            [for_cost * rules.costs[tag], for_forgotten * count, np.full(tags, for_reuse)]
        )
        self._high = np.concatenate(
            [np.ones(len(tag) + len(count)), for_reuse * np.maximum(rules.max_uses - 1, 0)]
        )
        self._low = np.zeros(len(self._high))
        self._low[: len(tag)] = rules.required[cluster, tag]

    def _certified(self, multipliers: np.ndarray) -> float:
        pull, gain = self._matrix.T @ multipliers, self._right @ multipliers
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

    def rounded(self) -> np.ndarray:
        """The tags that the relaxation mostly chooses. They need not keep any rule."""
        selection = np.zeros_like(self._covering.rules.allowed)
        selection[self._covering.columns] = self._point[: len(self._covering.columns[0])] > 0.5
        return selection

    def _cycle(self, steps: int, should_stop: Callable[[], bool]) -> None:
        """Reflected Halpern steps from one anchor, and a new balance between the two step sizes."""
        matrix, transposed = self._matrix, self._matrix.T
        anchor, dual_anchor = point, multipliers = self._point, self._multipliers
        primal_step, dual_step = self._primal_step / self._balance, self._dual_step * self._balance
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
        self._point, self._multipliers = moved, raised
        value = self._certified(raised)
        self.bound = max(self.bound, rounded_up(self._covering, value))
        settled = math.isclose(value, self._costs @ moved, rel_tol=1e-4)
        self._converged = settled and (self._right - matrix @ moved).max(initial=0) < 1e-3
        travelled = math.sqrt(((moved - anchor) ** 2 / self._primal_step).sum())
        dual_travelled = math.sqrt(((raised - dual_anchor) ** 2 / self._dual_step).sum())
        if travelled > 1e-9 and dual_travelled > 0:
            self._balance = math.sqrt(self._balance * min(dual_travelled / travelled, 100 * self._balance))


def tie_break(covering: Covering, first: float) -> Covering:
    """A relaxation of the second goal's problem, in which the first goal is at most `first`."""
    rules = covering.rules
    if rules.goals[0] == "overlap":
        return covering.under(goals=rules.goals[1:], max_uses=np.minimum(rules.max_uses, 1 + round(first)))
    most = covering.untagged + round(first) - covering.untagged.sum()
    return covering.under(goals=rules.goals[1:], max_forgotten=np.minimum(rules.max_forgotten, most))
