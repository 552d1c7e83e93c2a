"""Improving a cover: the iterative algorithm, exact moves, and moving whole clusters."""

from typing import NamedTuple

import numpy as np

from neotag.solvers.clustering.constrained.search import repaired
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.move_search import MoveSearch
from neotag.solvers.clustering.pricing import intersections
from neotag.solvers.clustering.starts import draw, smooth
from neotag.solvers.clustering.task import Task

# The tries at moving a whole cluster, and what they may cost in the sense of `Task.affordable`.
_RELOCATION_BUDGET = 1e8
_MAX_RELOCATIONS = 100
# In a small graph the best cover is often a few linked nodes away, where no single move leads, and more
# tries cost little: up to two for each node.
_SMALL_GRAPH_BUDGET = 1e6
# A try under constraints takes about this many times the passes.
_REPAIR_EFFORT = 6
# A cluster with this Jaccard similarity to another is the first to be tried elsewhere.
_NEAR_COPY = 0.8


class RankedCover(NamedTuple):
    """A cover, ranked by how far it is from distinct and then by its objective."""

    excess: int
    objective: float
    membership: np.ndarray

    def beats(self, other: "RankedCover", margin: float) -> bool:
        return (self.excess, self.objective + margin) < (other.excess, other.objective)


def polish(
    task: Task, membership: np.ndarray, distinct: bool, passes: int | None = None, thorough: bool = True
) -> RankedCover:
    """Exact moves alone, which also make any non-empty clusters a valid cover that meets the constraints.

    With `passes` zero they do only that, and separate clusters that are too similar.
    """
    search = MoveSearch(task.model, task.product, membership, distinct)
    search.meet_totals()
    constraints = task.model.constraints
    if constraints is None:
        search.improve(task.run, passes, thorough)
        search.recount()
    elif passes != 0 or search.excess or not constraints.holds(search.membership):
        membership = repaired(task, search.membership, distinct, thorough and passes != 0)
        search = MoveSearch(task.model, task.product, membership, distinct)
    return RankedCover(search.excess, search.objective, search.membership)


def _settle(task: Task, membership: np.ndarray, distinct: bool, best: RankedCover) -> RankedCover:
    """The iterative algorithm, then exact moves if they stand a chance of beating `best`."""
    model = task.model
    membership, objective = iterate(model, task.product, membership, task.run)
    # Between points, exact prices differ from distances by about one part in a cluster's size.
    reach = 2 * model.k / model.assignments * abs(best.objective)
    if not model.kernel.is_graph and best.excess == 0 and objective > best.objective + reach:
        return best
    return polish(task, membership, distinct, thorough=False)


def _near_copies(membership: np.ndarray) -> np.ndarray:
    shared = intersections(membership)
    similarity = shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)
    return np.flatnonzero(np.tril(similarity, -1).max(axis=1) > _NEAR_COPY)


def _around(task: Task, node: int, most: int) -> np.ndarray:
    """The nodes that a walk from `node` meets most: from two to about `most`, and oftener few than many."""
    kernel = task.model.kernel
    start = np.zeros((kernel.n, 1))
    start[node] = 1
    visits = smooth(task, start)[:, 0] / kernel.root_weights
    size = int(np.exp(task.rng.uniform(0, np.log(most))))
    return np.argsort(-visits, kind="stable")[: min(size + 1, np.count_nonzero(visits))]


def _border_shifted(task: Task, membership: np.ndarray) -> np.ndarray:
    """The cover of a graph with a region on a cluster's border pulled into that cluster."""
    model, rng, shifted = task.model, task.rng, membership.copy()
    cluster = rng.integers(model.k)
    inside = membership[:, cluster]
    roots = model.kernel.root_weights
    pull = roots * task.product((roots * inside)[:, None])[:, 0]
    on_border = draw(rng, np.where(inside, 0, pull), 1)[0]
    region = _around(task, on_border, max(2, model.n // model.k))
    shifted[region[~inside[region]]] = np.arange(model.k) == cluster
    return np.where(shifted.any(axis=0), shifted, membership)


def _relocated(task: Task, membership: np.ndarray, distinct: bool) -> np.ndarray:
    """The cover with one cluster started afresh somewhere else. Its totals are no longer met."""
    model, rng, membership = task.model, task.rng, membership.copy()
    copies = _near_copies(membership) if distinct else np.zeros(0, int)
    moved = rng.choice(copies) if len(copies) and rng.random() < 0.5 else rng.integers(model.k)
    if not distinct and model.assignments > model.min_covered and rng.random() < 0.5:
        membership[:, moved] = membership[:, rng.integers(model.k)]  # the bare objective rewards copies
        return membership
    seed = draw(rng, model.kernel.weights, 1)[0]
    membership[:, moved] = np.arange(model.n) == seed
    if model.kernel.is_graph:
        region = _around(task, seed, model.n)  # one node is too little to hold a cluster in a graph
        rest = membership.copy()
        rest[region] = False
        if rng.random() < 0.5:
            membership = np.where(rest.any(axis=0), rest, membership)
        membership[region, moved] = True
    return membership


def _kicks(task: Task) -> list[bool]:
    """One entry for each try at leaving a local optimum: whether it shifts a border or moves a cluster."""
    model = task.model
    if model.assignments == model.n * model.k:
        return []
    # On a large graph a relocation seldom helps, and takes many more passes to settle.
    effort = 2 if model.kernel.is_graph else 1
    if model.constraints is not None:
        effort *= _REPAIR_EFFORT
    relocations = task.affordable(_RELOCATION_BUDGET / effort, min(_MAX_RELOCATIONS, 10 * model.k))
    pairs = task.affordable(_SMALL_GRAPH_BUDGET / effort, model.n) if model.kernel.is_graph else 0
    # `refine` settles odd and even tries in different ways, and this order gives relocations both.
    return [False] * relocations + [True, False, False, True] * (pairs // 2)


def refine(task: Task, membership: np.ndarray, distinct: bool) -> RankedCover:
    """A cover no worse than the valid cover `membership`, unless its clusters had to be separated.

    Under constraints `membership` may break them, and the result meets them.
    """
    model, run = task.model, task.run
    margin = 1e-10 * model.kernel.scale
    first = best = polish(task, membership, distinct)
    if model.constraints is None:  # the iterative algorithm would undo the repair
        settled = _settle(task, best.membership, distinct, best)
        best = settled if settled.beats(best, margin) else best
    for trial, shifts_border in enumerate(_kicks(task)):
        if run.should_stop:
            break
        run.report(f"try {trial + 1}, objective {best.objective:.6g}")
        if shifts_border:
            moved = _border_shifted(task, best.membership)
        else:
            moved = _relocated(task, best.membership, distinct)
        if shifts_border or (model.kernel.is_graph and trial % 2):
            tried = polish(task, moved, distinct, thorough=False)
        else:
            tried = _settle(task, moved, distinct, best)
        if tried.beats(best, margin):
            best = tried
    return best if best is first else polish(task, best.membership, distinct)
