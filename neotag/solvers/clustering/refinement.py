"""Improving a cover: the iterative algorithm, exact moves, and moving whole clusters."""

from typing import NamedTuple

import numpy as np

from neotag.solvers.clustering.constrained.search import repaired
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.move_search import MoveSearch, intersections
from neotag.solvers.clustering.starts import draw, smooth
from neotag.solvers.clustering.task import Task

_RELOCATION_BUDGET, _MAX_RELOCATIONS = 1e8, 100
_NEAR_COPY = 0.8


class Candidate(NamedTuple):
    """A cover, ranked by how far it is from distinct and then by its objective."""

    excess: int
    objective: float
    membership: np.ndarray

    def beats(self, other: "Candidate", margin: float) -> bool:
        return (self.excess, self.objective + margin) < (other.excess, other.objective)


def polish(
    task: Task, membership: np.ndarray, distinct: bool, passes: int | None = None, thorough: bool = True
) -> Candidate:
    """Exact moves alone. With `passes` zero they only separate clusters that are too similar."""
    search = MoveSearch(task.model, task.product, membership, distinct)
    search.meet_totals()
    if (constraints := task.model.constraints) is None:
        search.improve(task.run, passes, thorough)
        search.recount()
    elif passes != 0 or search.excess or not constraints.holds(search.membership):
        search = MoveSearch(task.model, task.product, repaired(task, search.membership, distinct), distinct)
    return Candidate(search.excess, search.objective, search.membership)


def _settle(task: Task, membership: np.ndarray, distinct: bool, best: Candidate) -> Candidate:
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
        # One node is too little to hold a cluster in a graph: take those that a walk from it meets most.
        visits = smooth(task, membership[:, [moved]].astype(float))[:, 0] / model.kernel.root_weights
        size = int(np.exp(rng.uniform(0, np.log(model.n))))
        region = np.argsort(-visits, kind="stable")[: min(size + 1, np.count_nonzero(visits))]
        rest = membership.copy()
        rest[region] = False
        if rng.random() < 0.5:
            membership = np.where(rest.any(axis=0), rest, membership)
        membership[region, moved] = True
    return membership


def refine(task: Task, membership: np.ndarray, distinct: bool) -> Candidate:
    """A cover no worse than the valid cover `membership`, unless its clusters had to be separated."""
    model, run = task.model, task.run
    margin = 1e-10 * model.kernel.scale
    first = best = polish(task, membership, distinct)
    if (settled := _settle(task, best.membership, distinct, best)).beats(best, margin):
        best = settled
    # On a large graph a relocation seldom helps, and takes many more passes to settle.
    budget = _RELOCATION_BUDGET / (2 if model.kernel.is_graph else 1)
    trials = task.affordable(budget, min(_MAX_RELOCATIONS, 10 * model.k))
    for trial in range(trials if model.assignments < model.n * model.k else 0):
        if run.should_stop:
            break
        run.report(f"relocation {trial + 1}, objective {best.objective:.6g}")
        moved = _relocated(task, best.membership, distinct)
        if model.kernel.is_graph and trial % 2:
            tried = polish(task, moved, distinct, thorough=False)
        else:
            tried = _settle(task, moved, distinct, best)
        if tried.beats(best, margin):
            best = tried
    return best if best is first else polish(task, best.membership, distinct)
