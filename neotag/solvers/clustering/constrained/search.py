"""Local search under constraints, by the augmented Lagrangian method.

A move that keeps every constraint is rare: with tight sizes an item can only leave as another arrives.
So the search lets the constraints bend, at a price. After each pass over the items, the price of whatever
is violated rises, until the cover meets them all. A pass costs about one product with the kernel.
"""

import numpy as np
from scipy import sparse

from neotag.errors import SolverError
from neotag.models.clustering.constraints.arrays import ROW_TOLERANCE, ConstraintArrays
from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.constrained.sweep import FIRST_SIZE, Groups, Lists, Rows, sweep
from neotag.solvers.clustering.move_search import MoveSearch, pair_excess
from neotag.solvers.clustering.moves import EXCESS_STEP
from neotag.solvers.clustering.task import Task

# Penalties are in units of what a typical assignment is worth. At first a sum may bend by about one part
# in _STIFFNESS, and no violation costs more than _FIRST_PRICE, so that the clusters adapt gradually.
_STIFFNESS, _FIRST_PRICE = 10.0, 0.2
# A violated penalty grows by this much a pass: slowly for a good cover, and fast for any cover.
_GROWTH, _HURRIED_GROWTH = 1.25, 3.0
_MAX_PASSES, _HURRIED_PASSES = 150, 40
# It stops after this many passes that end in a valid cover and gain next to nothing.
_PATIENCE, _WORTHWHILE = 2, 1e-5
# Up to this many groups are visited in a random order. More would lose too much to the processor's cache.
_SHUFFLED_GROUPS = 20_000


def _lists(matrix: sparse.sparray) -> Lists:
    by_rows = sparse.csr_array(matrix)
    return Lists(
        by_rows.indptr.astype(np.int64), by_rows.indices.astype(np.int64), by_rows.data.astype(float)
    )


def _inner_links(kernel: Kernel, members: sparse.csr_array) -> np.ndarray:
    """``(s g)' M (s g)`` for each group g."""
    links, joined = members @ (kernel.weights * kernel.bare_diagonal), np.diff(members.indptr) > 1
    if joined.any():
        scaled = sparse.csr_array(members[joined] * kernel.root_weights)
        sums = scaled @ kernel.rows
        links[joined] = ((sums if kernel.factored else scaled) * sums).sum(axis=1)
    return links


def _groups(task: Task, constraints: ConstraintArrays) -> Groups:
    model, labels, own = task.model, constraints.groups, constraints.own_rows
    n, k, count = model.n, model.k, len(constraints.barred)
    members = sparse.csr_array((np.ones(n), (labels, np.arange(n))), shape=(count, n))
    most = min(constraints.max_memberships, 1 + model.assignments - model.min_covered)

    links = np.flatnonzero(np.not_equal(*labels[constraints.cannot_link].T))
    ends, other_ends = constraints.cannot_link[links].ravel(), constraints.cannot_link[links, ::-1].ravel()
    order = np.argsort(labels[ends], kind="stable")
    starts = np.searchsorted(labels[ends][order], np.arange(count + 1))
    rivals = Lists(starts, other_ends[order], np.repeat(links, 2)[order].astype(float))

    by_cell = by_size = Lists(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
    if len(own.lower):
        first_own, rows = FIRST_SIZE + k, FIRST_SIZE + k + len(own.lower)
        cells, sizes = own.on_cells.tocoo(), own.on_sizes.tocoo()
        group_cells = labels[cells.col // k].astype(np.int64) * k + cells.col % k
        by_cell = _lists(
            sparse.coo_array((cells.data, (group_cells, first_own + cells.row)), (count * k, rows))
        )
        by_size = _lists(sparse.coo_array((sizes.data, (sizes.col, first_own + sizes.row)), (k, rows)))
    return Groups(
        members=_lists(members),
        inner_links=_inner_links(model.kernel, members),
        most=np.where(constraints.barred, 0, most),
        rivals=rivals,
        rival_weight=np.zeros(len(constraints.cannot_link)),
        own_by_cell=by_cell,
        own_by_size=by_size,
    )


def _united(constraints: ConstraintArrays, membership: np.ndarray) -> np.ndarray:
    """Each group in the clusters where most of its items are."""
    linked = np.unique(constraints.must_link)
    groups = np.unique(constraints.groups[linked], return_inverse=True)[1]
    votes = np.zeros((groups.max(initial=-1) + 1, membership.shape[1]), dtype=np.int64)
    np.add.at(votes, groups, membership[linked])
    united = membership.copy()
    united[linked] = (2 * votes > votes.max(axis=1, keepdims=True))[groups]
    return united


def _beyond(rows: Rows, level: np.ndarray) -> np.ndarray:
    """How far each level is above its row's limits, or, if negative, below them."""
    return level - np.clip(level, rows.lower, rows.upper)


class ConstrainedSearch:
    """One search from one start, which may be any boolean items x clusters matrix.

    Attributes
    ----------
    best : the best cover met that is valid under the constraints, or None.
    """

    def __init__(self, task: Task, start: np.ndarray, distinct: bool) -> None:
        model, constraints = task.model, task.model.constraints
        assert constraints is not None
        self.task, self.constraints, self.groups = task, constraints, _groups(task, constraints)
        self.state = MoveSearch(model, task.product, _united(constraints, start), distinct)
        self.best: np.ndarray | None = None
        self._best_value = (np.inf, np.inf)
        own, ledger = constraints.own_rows, self.state.ledger
        sizes = ledger.shared.diagonal()
        level = np.r_[sizes.sum(), ledger.covered, sizes, own.levels(self.state.membership)].astype(float)
        lower = np.r_[model.assignments, model.min_covered, [constraints.min_size] * model.k, own.lower]
        upper = np.r_[model.assignments, np.inf, [constraints.max_size] * model.k, own.upper]
        self.rows = Rows(level, lower, upper, *np.zeros((3, len(level))))

        self._unit = self._typical_price()
        cluster = model.assignments / model.k
        own_items = np.diff(own.on_cells.indptr) / model.k + cluster * np.diff(own.on_sizes.indptr)
        items = np.r_[cluster, cluster, [cluster] * model.k, own_items]
        slack = np.maximum(
            items / _STIFFNESS, np.maximum(np.abs(_beyond(self.rows, level)), 1) / _FIRST_PRICE
        )
        self.rows.weight[:] = self._unit / slack
        self.groups.rival_weight[:] = self._similarity_weight = _FIRST_PRICE * self._unit

    def _typical_price(self) -> float:
        """About what it is worth to an item to be in its cluster."""
        model, ledger = self.task.model, self.state.ledger
        cohesion = np.divide(ledger.links, ledger.volume, out=np.zeros(model.k), where=ledger.volume > 0)
        objective = ledger.diagonal @ ledger.counts - cohesion.sum()
        return max(abs(float(objective)), 1e-6 * model.kernel.scale) / model.assignments

    def run(self, hurried: bool = False) -> np.ndarray | None:
        """The best valid cover met. When `hurried`, or told to stop, it ends at the first one."""
        run, idle, hurried_passes = self.task.run, 0, 0
        prices, order = np.empty(self.task.model.k), np.arange(len(self.groups.most))
        self._keep_if_best()
        for _ in range(_MAX_PASSES):
            hurried |= run.should_stop
            if hurried and (hurried_passes == _HURRIED_PASSES or (self.best is not None and self._enough())):
                break
            hurried_passes += hurried
            if len(order) <= _SHUFFLED_GROUPS:
                self.task.rng.shuffle(order)
            made = sweep(self.state.ledger, self.groups, self.rows, order, self._similarity(), prices)
            gain = self._keep_if_best()
            if gain is not None and self.state.excess == 0:
                idle += gain <= _WORTHWHILE * self._unit * self.task.model.assignments
                if not made or idle == _PATIENCE:
                    break
            self._raise_prices(_HURRIED_GROWTH if hurried else _GROWTH if made else _GROWTH**2)
        return self.best

    def _enough(self) -> bool:
        return self._best_value[0] == 0 or self.task.run.should_stop

    def _similarity(self) -> np.ndarray:
        """The penalty for near-duplicates, for each cluster that is near the limit with another."""
        if not self.state.distinct:
            return np.zeros(self.task.model.k)
        shared = self.state.ledger.shared
        near = pair_excess(shared).max(axis=1) > -np.maximum(EXCESS_STEP, shared.diagonal() / 2)
        return near * self._similarity_weight

    def _broken_links(self) -> np.ndarray:
        first, second = self.constraints.cannot_link.T
        return (self.state.membership[first] & self.state.membership[second]).any(axis=1)

    def _keep_if_best(self) -> float | None:
        """If the cover is valid now, how much better it is than the best before it."""
        members, counts = self.groups.members, self.state.ledger.counts
        if (
            np.abs(_beyond(self.rows, self.rows.level)).max() > ROW_TOLERANCE
            or (counts[members.entries[members.starts[:-1]]] > self.groups.most).any()
            or self._broken_links().any()
        ):
            return None
        value, before = (self.state.excess, self.state.objective), self._best_value
        if value < before:
            self.best, self._best_value = self.state.membership.copy(), value
        return before[1] - value[1] if value[0] >= before[0] else np.inf

    def _raise_prices(self, growth: float) -> None:
        rows = self.rows
        violated = np.abs(_beyond(rows, rows.level)) > ROW_TOLERANCE
        multipliers = rows.weight * _beyond(rows, rows.level + rows.shift)
        rows.weight[violated] *= growth
        rows.shift[:] = multipliers / rows.weight
        self.groups.rival_weight[self._broken_links()] *= growth**2
        if self.state.excess:
            # It stops growing, so that the constraints win where they force near-duplicates.
            self._similarity_weight = min(
                self._similarity_weight * growth**2, 10 * self.task.model.kernel.scale
            )


def repaired(task: Task, start: np.ndarray, distinct: bool) -> np.ndarray:
    """A good cover near `start` that meets the constraints. If `start` is one, the result is no worse."""
    found = ConstrainedSearch(task, start, distinct).run()
    if found is None and task.fallback is not None:
        found = ConstrainedSearch(task, task.fallback, distinct).run()
    if found is None:
        raise SolverError("No cover was found that meets the constraints.")
    return found
