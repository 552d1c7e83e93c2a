"""Local search under constraints, by the augmented Lagrangian method.

A move that keeps every constraint is rare: with tight sizes an item can only leave as another arrives.
So the search lets the constraints bend, at a price. After each pass over the items, the price of whatever
is violated rises, until the cover meets them all. A pass costs about one product with the kernel.
"""

import numpy as np

from neotag.errors import SolverError
from neotag.models.clustering.constraints.arrays import SLACK
from neotag.solvers.clustering.constrained.groups import groups_of, regions, united
from neotag.solvers.clustering.constrained.sweep import FIRST_SIZE, Groups, SumLimits, sweep
from neotag.solvers.clustering.move_search import MoveSearch
from neotag.solvers.clustering.pricing import EXCESS_STEP, pair_excess
from neotag.solvers.clustering.task import Task

# Penalties are in units of what a typical assignment is worth. So that the clusters adapt gradually, at first
# a sum may bend by about one part in this many, and no violation costs more than the first price.
_STIFFNESS = 10.0
_FIRST_PRICE = 0.2
# A violated penalty grows by this much a pass: slowly for a good cover, and fast for any cover.
_GROWTH = 1.25
_HURRIED_GROWTH = 3.0
# In so many passes, either growth raises a penalty more than 1e14 times.
_MAX_PASSES = 150
_HURRIED_PASSES = 40
# It stops after this many passes that end in a valid cover and gain less than this share of the objective.
_PATIENCE = 2
_WORTHWHILE = 1e-5
# Up to this many groups are visited in a random order. More would lose too much to the processor's cache.
_SHUFFLED_GROUPS = 20_000
_PASSES_A_LEVEL = 4
_MAX_WEIGHT = 1e30  # so that no penalty overflows
# A thorough repair searches again from its result while that gains this share of the objective.
_WORTH_A_SEARCH = 1e-4
_SEARCH_BUDGET = 1e8  # in the sense of `Task.affordable`
_MAX_SEARCHES = 8
# Soft penalties let the clusters change shape, and stiff ones keep what is good, so they take turns.
_SOFTNESS = (0.1, 0.03, 1.0)


def _beyond(limits: SumLimits, level: np.ndarray) -> np.ndarray:
    """How far each level is above its limits, or, if negative, below them."""
    return level - np.clip(level, limits.lower, limits.upper)


class ConstrainedSearch:
    """One search from one start, which may be any boolean items x clusters matrix.

    Attributes
    ----------
    best : the best cover met that is valid under the constraints, or None.
    """

    def __init__(self, task: Task, start: np.ndarray, distinct: bool) -> None:
        model, constraints = task.model, task.model.constraints
        assert constraints is not None
        self.task, self.constraints = task, constraints
        self.groups = groups_of(task, constraints, constraints.groups)
        self.state = MoveSearch(model, task.product, united(constraints, start), distinct)
        self.best: np.ndarray | None = None
        self.best_value = (np.inf, np.inf)
        own, ledger = constraints.own_inequalities, self.state.ledger
        sizes = ledger.shared.diagonal()
        level = np.r_[sizes.sum(), ledger.covered, sizes, own.levels(self.state.membership)].astype(float)
        lower = np.r_[model.assignments, model.min_covered, [constraints.min_size] * model.k, own.lower]
        upper = np.r_[model.assignments, np.inf, [constraints.max_size] * model.k, own.upper]
        self.limits = SumLimits(level, lower, upper, *np.zeros((3, len(level))))

        self._unit = self._typical_price()
        self._largest_step = 10 * model.kernel.scale  # more than any one assignment costs
        # About how many items each sum is over.
        usual_size = model.assignments / model.k
        own_items = np.diff(own.on_cells.indptr) / model.k + usual_size * np.diff(own.on_sizes.indptr)
        items = np.r_[np.full(FIRST_SIZE + model.k, usual_size), own_items]
        violations = np.maximum(np.abs(_beyond(self.limits, level)), 1)
        self.limits.weight[:] = self._unit / np.maximum(items / _STIFFNESS, violations / _FIRST_PRICE)
        self.groups.link_penalty[:] = self._similarity_weight = _FIRST_PRICE * self._unit
        self._keep_if_best()

    def _typical_price(self) -> float:
        """About what it is worth to an item to be in its cluster."""
        model, ledger = self.task.model, self.state.ledger
        cohesion = np.divide(ledger.links, ledger.volume, out=np.zeros(model.k), where=ledger.volume > 0)
        objective = ledger.diagonal @ ledger.counts - cohesion.sum()
        return max(abs(float(objective)), 1e-6 * model.kernel.scale) / model.assignments

    def soften(self, factor: float) -> None:
        self.limits.weight[:] *= factor

    def _ignore_objective(self) -> None:
        """Make every penalty outweigh the objective, which finds some valid cover in the fewest passes."""
        self.limits.weight[:] = self._largest_step
        self.limits.shift[:] = 0
        self.groups.link_penalty[:] = 4 * self._largest_step

    def gain_over(self, value: tuple[float, float]) -> float:
        """How much better the best cover is than one of this value, as a share of the objective."""
        if self.best_value[0] < value[0]:
            return np.inf
        return (value[1] - self.best_value[1]) / (self._unit * self.task.model.assignments)

    def move_regions(self) -> None:
        """Let whole regions of a graph change cluster, the largest first."""
        if self.task.run.should_stop:
            return
        for labels in regions(self.task, self.constraints, self.state.membership):
            groups = groups_of(self.task, self.constraints, labels)
            groups = groups._replace(link_penalty=self.groups.link_penalty)
            for _ in range(_PASSES_A_LEVEL):
                if self.task.run.should_stop:
                    return
                self._sweep(groups)
                self._raise_prices(_GROWTH)

    def _sweep(self, groups: Groups) -> int:
        count = len(groups.most)
        prices = np.empty(self.task.model.k)
        order = self.task.rng.permutation(count) if count <= _SHUFFLED_GROUPS else np.arange(count)
        return sweep(self.state.ledger, groups, self.limits, order, self._similarity(), prices)

    def run(self, passes: int = 0, hurried: bool = False, any_cover: bool = False) -> np.ndarray | None:
        """The best valid cover met, or the first if `any_cover` will do or the run must stop."""
        run = self.task.run
        idle = hurried_passes = 0
        for _ in range(max(passes, _MAX_PASSES)):
            if (hurried or run.should_stop) and not hurried_passes:
                hurried = any_cover = True
                self._ignore_objective()
            if hurried_passes == _HURRIED_PASSES or (any_cover and self.best is not None):
                break
            if hurried:
                hurried_passes += 1
            made = self._sweep(self.groups)
            before = self.best_value
            if self._keep_if_best() and self.state.excess == 0:
                if self.gain_over(before) <= _WORTHWHILE:
                    idle += 1
                if not made or idle == _PATIENCE:
                    break
            growth = _GROWTH if made else _GROWTH**2  # where nothing moved, the prices are far too low
            self._raise_prices(_HURRIED_GROWTH if hurried else growth)
        return self.best

    def _similarity(self) -> np.ndarray:
        """The penalty for near-duplicates, for each cluster that is near the limit with another."""
        if not self.state.distinct:
            return np.zeros(self.task.model.k)
        shared = self.state.ledger.shared
        near = pair_excess(shared) > -np.maximum(EXCESS_STEP, shared.diagonal() / 2)[:, None]
        np.fill_diagonal(near, False)
        return np.where(near.any(axis=1), self._similarity_weight, 0.0)

    def _violated(self) -> np.ndarray:
        return np.abs(_beyond(self.limits, self.limits.level)) > SLACK

    def _broken_links(self) -> np.ndarray:
        first, second = self.constraints.cannot_link.T
        return (self.state.membership[first] & self.state.membership[second]).any(axis=1)

    def _keep_if_best(self) -> bool:
        """Returns whether the cover meets the constraints now."""
        members = self.groups.members
        counts = self.state.ledger.counts[members.entries[members.starts[:-1]]]  # of each group's first item
        if self._violated().any() or (counts > self.groups.most).any() or self._broken_links().any():
            return False
        value = (self.state.excess, self.state.objective)
        if value < self.best_value:
            self.best = self.state.membership.copy()
            self.best_value = value
        return True

    def _raise_prices(self, growth: float) -> None:
        limits = self.limits
        multipliers = limits.weight * _beyond(limits, limits.level + limits.shift)
        limits.weight[self._violated() & (limits.weight < _MAX_WEIGHT * self._largest_step)] *= growth
        limits.shift[:] = multipliers / limits.weight
        # A link's penalty rises by a limited step, so that those broken longest still weigh most. The limit
        # follows the heaviest sum, or the sums would outweigh the links.
        links, broken = self.groups.link_penalty, self._broken_links()
        most = max(self._largest_step, limits.weight.max())
        links[broken] += np.minimum(links[broken] * (growth**2 - 1), most)
        if self.state.excess:
            # It stops growing, so that the constraints win where they force near-duplicates.
            self._similarity_weight = min(self._similarity_weight * growth**2, self._largest_step)


def repaired(task: Task, start: np.ndarray, distinct: bool, thorough: bool = False) -> np.ndarray:
    """A good cover near `start` that meets the constraints. If `start` is one, the result is no worse."""
    best = None
    searches = 1
    if thorough:
        searches += max(1, task.affordable(_SEARCH_BUDGET, _MAX_SEARCHES - 1))
    for number in range(searches):
        search = ConstrainedSearch(task, start if best is None else best, distinct)
        before = search.best_value
        search.soften(_SOFTNESS[number % len(_SOFTNESS)])
        with task.run.share(task.run.policy.share_before_hurry if search.best is None else 1):
            if task.model.kernel.is_graph:
                search.move_regions()
            best = search.run()
        if best is None and task.fallback is not None:
            best = ConstrainedSearch(task, task.fallback, distinct).run()
        if task.run.should_stop or (number and search.gain_over(before) <= _WORTH_A_SEARCH):
            break
    if best is None:
        raise SolverError("No cover was found that meets the constraints.")
    return best
