"""The outer loop of the fast low-rank solver: multipliers, penalties, restarts and stopping."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neotag.results import StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.iterative import distances_to_means
from neotag.solvers.clustering.plan import Plan, Relaxed, reason_to_stop
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.starts import starting_factor
from neotag.solvers.lowrank import passes
from neotag.solvers.lowrank.descent import descend
from neotag.solvers.lowrank.workspace import allocate

TOLERANCE = 1e-5
MAX_ITERATIONS = 20_000
STEPS_A_ROUND = 25

# Penalties are relative to |N|. Those of the tight model start light and grow every round: the
# clusters take shape while they can still move, and harden afterwards.
_COUNT_PENALTY, _COUNT_GROWTH = 0.2, 1.2
_CAP_PENALTY, _CAP_GROWTH = 0.1, 1.4
_POINTS_CAP_PENALTY = 0.03
_MAX_PENALTY = 1e4
_HARDENING_ROUNDS, _HARD_ENOUGH = 24, 0.02
_PATIENCE = 30
_WORTH_GROUPING = 4_000_000
# Restarts are compared at this accuracy, and only the best goes on.
_RACE_TOLERANCE = 1e-2
_RESTART_BUDGET, _MAX_RESTARTS = 2e6, 8


def _grouped(plan: Plan, start: np.ndarray) -> tuple[Plan, np.ndarray | slice]:
    """A very large graph renumbered cluster by cluster, so that a node's neighbours are near it in memory."""
    kernel = plan.model.kernel
    if not kernel.is_graph or start.size < _WORTH_GROUPING:
        return plan, slice(None)
    order = np.argsort(start.argmax(axis=1), kind="stable")
    return replace(plan.on(replace(plan.model, kernel=kernel.restricted(order))), totals=plan.totals), order


class Attempt:
    """The augmented Lagrangian method from one start."""

    def __init__(self, plan: Plan, start: np.ndarray) -> None:
        plan, self._order = _grouped(plan, start)
        start = start[self._order]
        self.plan, self.history = plan, list[Checkpoint]()
        self.work = allocate(plan.model, plan.totals, plan.tight, start.shape[1])
        self.state = self.work.scalars[0]
        self.work.factors[0], self.work.mass[:], self.state["step"] = start, self.work.roots @ start, 0.5
        self.count_penalty, self.cap_penalty = _COUNT_PENALTY, _CAP_PENALTY
        if not plan.model.kernel.is_graph:
            # Every assignment costs a distance. Unless the multipliers offset that from the first step,
            # f collapses, and the overshoot that follows hardens into a poor cover.
            nearest = distances_to_means(plan.product, start).min(axis=1)
            self.work.count_multipliers[:] = -nearest / plan.model.kernel.scale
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
        work, state, plan = self.work, self.state, self.plan
        state["count_penalty"] = count_penalty = self.count_penalty * plan.model.k / plan.model.n
        # A column's penalties curve in proportion to its cluster's volume; giants take shorter steps.
        volume = np.maximum(work.mass**2, 1 / work.mobility.max())
        work.cap_penalty[:] = self.cap_penalty / volume
        if state["unit_columns"]:
            work.step_scale[:] = 2 / (2 + count_penalty * volume + self.cap_penalty)
        else:
            work.step_scale[:] = 1
        moved = descend(work, plan.product, steps, tolerance, plan.run)
        plan.product.workers.run(plan.model.n, passes.update_multipliers, work)
        self.violation = float(max(state["count_violation"], work.partial[:, 0].max()))
        objective = float(state["objective"] / state["inverse_scale"])
        self.history.append(Checkpoint(self.iterations, objective, self.violation))
        plan.run.report(f"step {self.iterations}, objective {objective:.6g}, violation {self.violation:.0e}")
        return moved

    def _is_stuck(self) -> bool:
        """Whether even the heaviest penalty no longer lowers the violation."""
        recent = [point.violation for point in self.history[-_PATIENCE:]]
        return self.count_penalty == _MAX_PENALTY and min(recent[1:]) > 0.9 * recent[0]

    def advance(self, tolerance: float) -> StopReason:
        """Run rounds until the point is feasible and stationary within `tolerance`."""
        plan, state, stalls = self.plan, self.state, 0
        while (steps := min(STEPS_A_ROUND, (plan.max_iterations or MAX_ITERATIONS) - self.iterations)) > 0:
            before = self.violation
            stalls = 0 if self._round(tolerance / 2, steps) else stalls + 1
            if self.violation <= tolerance and state["stationarity"] <= 10 * tolerance:
                return StopReason.FINISHED
            if reason := reason_to_stop(plan.run):
                return reason
            hardened = len(self.history) >= _HARDENING_ROUNDS or self.violation <= _HARD_ENOUGH
            if state["unit_columns"] and hardened:
                return StopReason.FINISHED
            if stalls == 3 or self._is_stuck():
                return StopReason.STALLED
            if state["unit_columns"] or self.violation > max(0.7 * before, state["stationarity"], tolerance):
                self.count_penalty = min(self.count_penalty * _COUNT_GROWTH, _MAX_PENALTY)
                self.cap_penalty = min(self.cap_penalty * _CAP_GROWTH, _MAX_PENALTY)
        return StopReason.ITERATION_LIMIT


def _hardened(plan: Plan, start: np.ndarray) -> Relaxed:
    """One try at the tight model with k columns, where only covers are feasible."""
    attempt = Attempt(plan, start)
    reason = attempt.advance(plan.tolerance or TOLERANCE)
    soft, iterations, history = attempt.factor(), attempt.iterations, attempt.history
    del attempt  # rounding needs the memory
    # The last step is to a cover, and to none worse than the start.
    factor = plan.model.factor(min((round_factor(plan, each) for each in (soft, start)), key=plan.cost))
    last = Checkpoint(iterations + 1, plan.value(factor), 0.0)
    return Relaxed(factor, last.objective, iterations, reason, (*history, last))


def _starts(plan: Plan) -> Iterator[np.ndarray]:
    for number in range(plan.restarts or max(1, plan.affordable(_RESTART_BUDGET, _MAX_RESTARTS))):
        if number == 0 or not plan.run.should_stop:
            yield starting_factor(plan, number)


def _best_cover(plan: Plan) -> Relaxed:
    best, iterations = None, 0
    for start in _starts(plan):
        found = _hardened(plan, start)
        iterations += found.iterations
        best = found if best is None else min(best, found, key=lambda each: each.history[-1].objective)
    assert best is not None
    return replace(best, iterations=iterations)


def _race(plan: Plan) -> Relaxed:
    best, iterations, tolerance = None, 0, plan.tolerance or TOLERANCE
    for start in _starts(plan):
        attempt = Attempt(plan, start)
        attempt.advance(max(tolerance, _RACE_TOLERANCE))
        iterations += attempt.iterations
        best = attempt if best is None else min(best, attempt, key=lambda each: each.state["value"])
    assert best is not None
    others = iterations - best.iterations
    reason = reason_to_stop(plan.run) or best.advance(tolerance)
    factor = best.factor()
    return Relaxed(factor, plan.value(factor), others + best.iterations, reason, tuple(best.history))


def solve(plan: Plan) -> Relaxed:
    """The best local solution of the low-rank model over the restarts."""
    at_rank_k, totals = (plan.rank or plan.model.k) == plan.model.k, plan.totals
    if at_rank_k and not plan.tight and math.isclose(totals.assignments, totals.covered):
        # No room for overlap means f <= 1, and so S <= 1: the published model is then the tight one.
        if math.isclose(totals.assignments, plan.model.assignments):
            plan = replace(plan, tight=True)
        else:
            plan.run.note(
                f"Without overlap only covers are feasible at rank k, and none has {totals.assignments:g} "
                "assignments; use the tight model or a higher rank."
            )
    return _best_cover(plan) if plan.tight and at_rank_k else _race(plan)
