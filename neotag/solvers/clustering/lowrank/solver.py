"""The outer loop of the fast low-rank solver: multipliers, penalties, restarts and stopping."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neotag.models.clustering.model import CoverModel
from neotag.results import StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.iterative import distances_to_means
from neotag.solvers.clustering.lowrank import passes
from neotag.solvers.clustering.lowrank.descent import descend
from neotag.solvers.clustering.lowrank.workspace import allocate
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.starts import starting_factor
from neotag.solvers.clustering.task import Relaxed, Task

TOLERANCE = 1e-5
MAX_ITERATIONS = 20_000
STEPS_A_ROUND = 25

# Penalties are relative to |N|. Those of the tight model start light and grow every round: the
# clusters take shape while they can still move, and harden afterwards.
_COUNT_PENALTY = 0.2
_COUNT_GROWTH = 1.2
_CAP_PENALTY = 0.1
_CAP_GROWTH = 1.4
_POINTS_CAP_PENALTY = 0.03
_MAX_PENALTY = 1e4
# At rank k the tight model is rounded after so many rounds, or once it is this near a cover.
_HARDENING_ROUNDS = 24
_HARD_ENOUGH = 0.02
# A descent has stalled after so many rounds without a step, or so many that hardly lower the violation.
_MOST_STALLS = 3
_PATIENCE = 30
# From this many entries of V on, it is far larger than the processor's cache.
_WORTH_GROUPING = 4_000_000
# Restarts are compared at this accuracy, and only the best goes on.
_RACE_TOLERANCE = 1e-2
_RESTART_BUDGET = 2e6  # in the sense of `Task.affordable`
_MAX_RESTARTS = 8


def _grouped(task: Task, start: np.ndarray) -> tuple[Task, np.ndarray | slice]:
    """A very large graph renumbered cluster by cluster, so that a node's neighbours are near it in memory."""
    kernel = task.model.kernel
    if not kernel.is_graph or start.size < _WORTH_GROUPING:
        return task, slice(None)
    order = np.argsort(start.argmax(axis=1), kind="stable")
    return replace(task.on(replace(task.model, kernel=kernel.restricted(order))), totals=task.totals), order


class Descent:
    """The augmented Lagrangian method from one start."""

    def __init__(self, task: Task, start: np.ndarray) -> None:
        task, self._order = _grouped(task, start)
        start = start[self._order]
        self.task = task
        self.history: list[Checkpoint] = []
        self.work = allocate(task.model, task.totals, task.tight, start.shape[1])
        self.state = self.work.scalars[0]
        self.work.factors[0] = start
        self.work.mass[:] = self.work.roots @ start
        self.state["step"] = 0.5
        self.count_penalty, self.cap_penalty = _COUNT_PENALTY, _CAP_PENALTY
        if not task.model.kernel.is_graph:
            # Every assignment costs a distance. Unless the multipliers offset that from the first step,
            # f collapses, and the overshoot that follows hardens into a poor cover.
            nearest = distances_to_means(task.product, start).min(axis=1)
            self.work.count_multipliers[:] = -nearest / task.model.kernel.scale
            self.cap_penalty = _POINTS_CAP_PENALTY
        self.violation = np.inf

    def factor(self) -> np.ndarray:
        """A copy of V, in the caller's order."""
        factor = np.empty_like(self.work.factors[0])
        factor[self._order] = self.work.factors[self.state["current"]]
        return factor

    @property
    def iterations(self) -> int:
        return int(self.state["evaluations"])

    def _round(self, tolerance: float, steps: int) -> bool:
        work, state, task = self.work, self.state, self.task
        state["count_penalty"] = count_penalty = self.count_penalty * task.model.k / task.model.n
        # A column's penalties curve in proportion to its cluster's volume; giants take shorter steps.
        volume = np.maximum(work.mass**2, 1 / work.mobility.max())
        work.cap_penalty[:] = self.cap_penalty / volume
        if state["unit_columns"]:
            work.step_scale[:] = 2 / (2 + count_penalty * volume + self.cap_penalty)
        else:
            work.step_scale[:] = 1
        moved = descend(work, task.product, steps, tolerance, task.run)
        task.product.workers.run(task.model.n, passes.update_multipliers, work)
        self.violation = float(max(state["count_violation"], work.partial[:, 0].max()))
        objective = float(state["objective"] / state["inverse_scale"])
        self.history.append(Checkpoint(self.iterations, objective, self.violation))
        task.run.report(f"step {self.iterations}, objective {objective:.6g}, violation {self.violation:.0e}")
        return moved

    def _is_stuck(self) -> bool:
        """Whether even the heaviest penalty no longer lowers the violation."""
        recent = [point.violation for point in self.history[-_PATIENCE:]]
        return self.count_penalty == _MAX_PENALTY and min(recent[1:]) > 0.9 * recent[0]

    def advance(self, tolerance: float) -> StopReason:
        """Run rounds until the point is feasible and stationary within `tolerance`."""
        task, state = self.task, self.state
        limit = task.options.max_iterations or MAX_ITERATIONS
        stalls = 0
        while self.iterations < limit:  # every round takes at least one
            steps = min(STEPS_A_ROUND, limit - self.iterations)
            before = self.violation
            stalls = 0 if self._round(tolerance / 2, steps) else stalls + 1
            if self.violation <= tolerance and state["stationarity"] <= 10 * tolerance:
                return StopReason.FINISHED
            if reason := task.run.cut_short:
                return reason
            hardened = len(self.history) >= _HARDENING_ROUNDS or self.violation <= _HARD_ENOUGH
            if state["unit_columns"] and hardened:
                return StopReason.FINISHED
            if stalls == _MOST_STALLS or self._is_stuck():
                return StopReason.STALLED
            if state["unit_columns"] or self.violation > max(0.7 * before, state["stationarity"], tolerance):
                self.count_penalty = min(self.count_penalty * _COUNT_GROWTH, _MAX_PENALTY)
                self.cap_penalty = min(self.cap_penalty * _CAP_GROWTH, _MAX_PENALTY)
        return StopReason.ITERATION_LIMIT


def _hardened(task: Task, start: np.ndarray) -> Relaxed:
    """One try at the tight model with k columns, where only covers are feasible."""
    descent = Descent(task, start)
    reason = descent.advance(task.options.tolerance or TOLERANCE)
    soft, iterations, history = descent.factor(), descent.iterations, descent.history
    del descent  # rounding needs the memory
    # The last step is to a cover, and to none worse than the start.
    factor = task.model.factor(round_factor(task, soft, start))
    last = Checkpoint(iterations + 1, task.value(factor), 0.0)
    return Relaxed(factor, last.objective, iterations, reason, (*history, last))


def _starts(task: Task) -> Iterator[np.ndarray]:
    for attempt in task.attempts(task.options.restarts or task.affordable(_RESTART_BUDGET, _MAX_RESTARTS)):
        yield starting_factor(task, attempt)


def _best_cover(task: Task) -> Relaxed:
    best, iterations = None, 0
    for start in _starts(task):
        found = _hardened(task, start)
        iterations += found.iterations
        best = found if best is None else min(best, found, key=lambda each: each.history[-1].objective)
    assert best is not None
    return replace(best, iterations=iterations)


def _race(task: Task) -> Relaxed:
    tolerance = task.options.tolerance or TOLERANCE
    best, iterations = None, 0
    for start in _starts(task):
        descent = Descent(task, start)
        descent.advance(max(tolerance, _RACE_TOLERANCE))
        iterations += descent.iterations
        best = descent if best is None else min(best, descent, key=lambda each: each.state["value"])
    assert best is not None
    others = iterations - best.iterations
    reason = task.run.cut_short or best.advance(tolerance)
    factor = best.factor()
    return Relaxed(factor, task.value(factor), others + best.iterations, reason, tuple(best.history))


def solve(task: Task) -> Relaxed:
    """The best local solution of the low-rank model over the restarts."""
    at_rank_k = task.options.rank in (None, task.model.k)
    totals = task.totals
    if at_rank_k and not task.tight and math.isclose(totals.assignments, totals.covered):
        # No room for overlap means f <= 1, and so S <= 1: the published model is then the tight one.
        if math.isclose(totals.assignments, task.model.assignments):
            task = replace(task, tight=True)
        else:
            task.run.note(
                f"Without overlap only covers are feasible at rank k, and none has {totals.assignments:g} "
                "assignments; use the tight model or a higher rank."
            )
    return _best_cover(task) if task.tight and at_rank_k else _race(task)


def cover_of(task: Task, model: CoverModel) -> np.ndarray:
    """A sub-problem, relaxed and rounded."""
    part = task.on(model)
    return round_factor(part, solve(part).factor)
