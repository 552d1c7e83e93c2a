"""The augmented Lagrangian method of Hou, Whang, Gleich and Dhillon (2015), written plainly.

The variables are (Y, f, g, s, r), with Z = YY' and slacks s and r:

    minimise   d'f - trace(Y'KY)
    such that  trace(Y'W^-1 Y) = k,   YY'e = Wf,   e'f = assignments,
               f - g - s = 0,   e'g - r = covered,   Y, s, r >= 0,   0 <= f <= k,   0 <= g <= 1

L-BFGS-B keeps the bounds. The tight model adds ``Y_ic (e'Y)_c <= w_i``.
"""

import numpy as np
from scipy import optimize

from neotag.results import StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.base import LOW_RANK_SETTINGS, RelaxingMethod
from neotag.solvers.clustering.lowrank.solver import TOLERANCE
from neotag.solvers.clustering.rounding import round_factor
from neotag.solvers.clustering.starts import starting_factor
from neotag.solvers.clustering.task import Relaxed, Task

MAX_ITERATIONS = 200_000
# A round is one run of L-BFGS-B, followed by a step of the multipliers.
_MAX_ROUNDS = 60
_STEPS_A_ROUND = 3000
# The tight model at rank k is rounded after so many, when the clusters have taken shape.
_TIGHT_ROUNDS = 12


class AugmentedLagrangian:
    """The function that L-BFGS-B minimises, with its multipliers and penalty."""

    def __init__(self, task: Task, rank: int) -> None:
        kernel, n = task.model.kernel, task.model.n
        self.task, self.shape = task, (n, rank)
        # With weights of mean 1 and |N| = 1, one penalty suits data on any scale.
        self.weights = kernel.weights / kernel.weights.mean()
        self.roots = np.sqrt(self.weights)[:, None]
        self.diagonal = kernel.diagonal / kernel.scale
        self.multipliers = [np.zeros(size) for size in (1, n, 1, n, 1)]
        self.cap_multipliers = np.zeros(self.shape)
        self.penalty = 1.0

    def pack(self, factor: np.ndarray) -> np.ndarray:
        model, totals = self.task.model, self.task.totals
        counts = np.minimum(model.soft_membership(factor).sum(axis=1), model.k)
        covered = np.minimum(counts, 1)
        spare = max(covered.sum() - totals.covered, 0)
        return np.concatenate([(factor * self.roots).ravel(), counts, covered, counts - covered, [spare]])

    def unpack(self, point: np.ndarray) -> tuple[np.ndarray, ...]:
        n, rank = self.shape
        return point[: n * rank].reshape(self.shape), *point[n * rank : -1].reshape(3, n), point[-1:]

    def bounds(self) -> optimize.Bounds:
        n, rank = self.shape
        upper = np.repeat([np.inf, self.task.model.k, 1, np.inf], [n * rank, n, n, n + 1])
        return optimize.Bounds(np.zeros(len(upper)), upper)

    def residuals(self, point: np.ndarray) -> list[np.ndarray]:
        factor, counts, covered, slack, spare = self.unpack(point)
        return [
            np.array([(factor**2).sum(axis=1) @ (1 / self.weights) - self.task.model.k]),
            factor @ factor.sum(axis=0) - self.weights * counts,
            np.array([counts.sum() - self.task.totals.assignments]),
            counts - covered - slack,
            covered.sum() - spare - self.task.totals.covered,
        ]

    def cap_excess(self, factor: np.ndarray) -> np.ndarray:
        return factor * factor.sum(axis=0) - self.weights[:, None]

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and its gradient."""
        kernel = self.task.model.kernel
        factor, counts, *_ = self.unpack(point)
        applied = kernel.apply(factor / self.roots) / (self.roots * kernel.scale)
        value = self.diagonal @ counts - np.vdot(factor, applied)
        pulls = []
        for multiplier, residual in zip(self.multipliers, self.residuals(point), strict=True):
            value += multiplier @ residual + self.penalty / 2 * (residual @ residual)
            pulls.append(multiplier + self.penalty * residual)
        trace, row_sums, total, link, coverage = pulls
        on_entries = row_sums[:, None]
        if self.task.tight:
            push = np.maximum(self.cap_multipliers + self.penalty * self.cap_excess(factor), 0)
            value += np.vdot(push, push) / (2 * self.penalty)
            on_entries = on_entries + push
        by_factor = -2 * applied + 2 * trace * factor / self.weights[:, None]
        by_factor += on_entries * factor.sum(axis=0) + (on_entries * factor).sum(axis=0)
        by_counts = self.diagonal - self.weights * row_sums + total + link
        return float(value), np.concatenate([by_factor.ravel(), by_counts, coverage - link, -link, -coverage])

    def update(self, point: np.ndarray) -> float:
        """Take the multiplier step. Returns the violation, on the scale that the fast solver uses."""
        residuals, n = self.residuals(point), self.shape[0]
        for multiplier, residual in zip(self.multipliers, residuals, strict=True):
            multiplier += self.penalty * residual
        scales = (1, self.weights, n, 1, n)
        violation = max(np.abs(each / scale).max() for each, scale in zip(residuals, scales, strict=True))
        if self.task.tight:
            excess = self.cap_excess(self.unpack(point)[0])
            self.cap_multipliers = np.maximum(self.cap_multipliers + self.penalty * excess, 0)
            violation = max(violation, (excess / self.weights[:, None]).max())
        return float(violation)


def _solve_from(task: Task, start: np.ndarray) -> Relaxed:
    model, run = task.model, task.run
    lagrangian = AugmentedLagrangian(task, start.shape[1])
    point, bounds = lagrangian.pack(start), lagrangian.bounds()
    tolerance, limit = task.options.tolerance or TOLERANCE, task.options.max_iterations or MAX_ITERATIONS
    ends_in_cover = task.tight and start.shape[1] == model.k

    def watch_the_clock(_: np.ndarray) -> None:
        if run.should_stop:
            raise StopIteration

    history: list[Checkpoint] = []
    iterations, violation, reason = 0, np.inf, None
    while reason is None:
        options = {"maxiter": min(_STEPS_A_ROUND, limit - iterations), "gtol": tolerance, "ftol": 0}
        found = optimize.minimize(
            lagrangian,
            point,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options=options,
            callback=watch_the_clock,
        )
        point = found.x
        iterations += found.nit
        before = violation
        violation = lagrangian.update(point)
        if violation > before / 4:
            lagrangian.penalty *= 2
        factor = lagrangian.unpack(point)[0] / lagrangian.roots
        history.append(Checkpoint(iterations, model.relaxed_objective(factor), violation))
        run.report(f"step {iterations}, objective {history[-1].objective:.6g}, violation {violation:.0e}")
        if violation <= tolerance or (ends_in_cover and len(history) == _TIGHT_ROUNDS):
            reason = StopReason.FINISHED
        elif iterations >= limit or len(history) == _MAX_ROUNDS:
            reason = StopReason.ITERATION_LIMIT
        reason = run.cut_short or reason
    if ends_in_cover:
        factor = model.factor(round_factor(task, factor))
        history.append(Checkpoint(iterations + 1, model.relaxed_objective(factor), 0.0))
    return Relaxed(factor, history[-1].objective, iterations, reason, tuple(history))


class Alm(RelaxingMethod):
    name, takes = "alm", "any clustering problem; the published low-rank method"
    settings = LOW_RANK_SETTINGS | {"rank", "warm_start"}

    def relax(self, task: Task) -> Relaxed:
        """One start unless more are asked for; it is the fast solver's first."""
        attempts = task.attempts(task.options.restarts or 1)
        results = [_solve_from(task, starting_factor(task, attempt)) for attempt in attempts]
        return min(results, key=lambda each: (each.stop_reason != StopReason.FINISHED, each.objective))


method = Alm()
