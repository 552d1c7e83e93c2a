"""The alternating direction method of multipliers (ADMM) for the SDP of an objective on pairs.

The matrix is split in two copies. X meets the semidefinite condition and has a low rank, and Y lies in the
box. The multiplier of ``X = Y`` gives a bound at every step; see `certificate`.
"""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neotag.control import Run, StopReason
from neotag.models.clustering.division_model import DivisionModel
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.pairs.certificate import ScaledSdp
from neotag.solvers.clustering.sdp.spectrum import Subspace

_STEPS_A_CHECK = 10
# The usual choice for semidefinite programs.
_OVER_RELAXATION = 1.6
# Over the matrix's trace. From 1 to 3 was best on a graph of books and on one of citations.
_FIRST_PENALTY = 2.0
# The penalty is changed by this factor when one error is so many times the other.
_PENALTY_STEP = 1.5
_IMBALANCE = 3.0
# Changes become rarer by this factor, so that the method settles.
_BALANCE_SPACING = 1.2
# Eigenvectors followed at first. Their number grows with the rank.
_FIRST_VECTORS = 20
# A point may lie outside the box by this many tolerances, and by no more than counts as feasible.
_VIOLATION_TOLERANCES = 5
_MOST_VIOLATION = 9e-4
# A bound on a division is good enough once it could only fall by this share of the gap.
_GAP_PRECISION = 0.02
# Certifying the bound and checking the point take about as long as a step for each so many nodes.
_NODES_A_CLOSING_STEP = 60


@dataclass(frozen=True, eq=False)
class SdpPoint:
    """Where a solver of the SDP stopped. `matrix` is X, or None if it has none; `bound` is certified."""

    matrix: np.ndarray | None
    value: float | None
    bound: float
    steps: int
    stop_reason: StopReason
    history: tuple[Checkpoint, ...] = ()


class _Reading(NamedTuple):
    """How far a run has come. Nothing in it is certified."""

    value: float
    doubt: float  # what the multipliers say that X's distance from the box is worth
    violation: float
    eigenvalue: float
    bound: float

    @property
    def error(self) -> float:
        """About how far the value and the bound may be from the optimum."""
        return max(abs(self.bound - self.value), self.doubt)


class _Admm:
    def __init__(self, sdp: ScaledSdp) -> None:
        n = sdp.model.n
        self.sdp = sdp
        self.penalty = _FIRST_PENALTY / float(sdp.roots @ sdp.roots)
        self.matrix = np.diag(sdp.roots**2)
        self.boxed = self.matrix.copy()
        self.scaled_multiplier = np.zeros((n, n))
        self._scratch = np.empty((n, n))
        self._common_part = np.sqrt(sdp.model.least_share) * sdp.roots
        noise = np.random.default_rng(0).standard_normal((n, min(n, _FIRST_VECTORS)))
        self._subspace = Subspace(np.linalg.qr(noise).Q.T, sdp.trace)
        self._subspace.lost = True

    def step(self) -> None:
        target = np.divide(self.sdp.gains, self.penalty, out=self._scratch)
        target += self.boxed
        target -= self.scaled_multiplier
        if self.sdp.model.k is not None:
            target -= np.outer(self._common_part, self._common_part)
        factor = np.vstack([self._subspace.project(target), self._common_part])
        np.matmul(factor.T.copy(), factor, out=self.matrix)

        self.boxed *= 1 - _OVER_RELAXATION
        self.scaled_multiplier += self.boxed
        self.scaled_multiplier += np.multiply(self.matrix, _OVER_RELAXATION, out=self._scratch)
        self.sdp.into_box(self.scaled_multiplier, out=self.boxed)
        self.scaled_multiplier -= self.boxed

    def multiplier(self) -> np.ndarray:
        """Exactly symmetric, as a certificate must be."""
        return (self.scaled_multiplier + self.scaled_multiplier.T) * (self.penalty / 2)

    def read(self) -> _Reading:
        sdp, multiplier = self.sdp, self.multiplier()
        priced = np.subtract(sdp.gains, multiplier, out=self._scratch)
        eigenvalue = float(self._subspace.leading(priced, 2)[0][0])
        distance = np.subtract(self.matrix, self.boxed, out=self._scratch)
        doubt = sdp.unit * abs(float(np.vdot(multiplier, distance)))
        violation = float(sdp.unscaled(np.abs(distance, out=distance)).max())
        return _Reading(
            sdp.value(self.matrix), doubt, violation, eigenvalue, sdp.bound_at(multiplier, eigenvalue)
        )

    def certify(self, reading: _Reading, slack: float) -> float:
        bound = self.sdp.certified_bound(self.multiplier(), reading.eigenvalue, slack)
        self._subspace.lost = bound > reading.bound + 4 * slack
        return bound

    def balance(self, point_error: float, bound_error: float) -> None:
        """A larger penalty mends the point sooner, and a smaller one the bound."""
        if point_error > _IMBALANCE * bound_error:
            self.penalty *= _PENALTY_STEP
            self.scaled_multiplier /= _PENALTY_STEP
        elif bound_error > _IMBALANCE * point_error:
            self.penalty /= _PENALTY_STEP
            self.scaled_multiplier *= _PENALTY_STEP


@dataclass(frozen=True)
class Accuracy:
    """When to stop: at a point that is all but feasible, with a value within `tolerance` of the bound.

    With an `incumbent`, the value of a division, only the bound counts. It is then enough that the gap to
    that division is known well, or that the bound has come down to `proof`.
    """

    tolerance: float
    max_steps: int
    incumbent: float | None = None
    proof: float = -np.inf

    def allowed_error(self, reading: _Reading, unit: float) -> float:
        if self.incumbent is None:
            return self.tolerance * max(abs(reading.value), unit)
        return max(_GAP_PRECISION * (reading.bound - self.incumbent), self.tolerance * unit)

    @property
    def allowed_violation(self) -> float:
        if self.incumbent is None:
            return min(_VIOLATION_TOLERANCES * self.tolerance, _MOST_VIOLATION)
        return np.inf


def solve(model: DivisionModel, accuracy: Accuracy, run: Run) -> SdpPoint:
    """Take steps until the point is accurate, the steps are used up, or the run must stop."""
    if reason := run.cut_short:
        return SdpPoint(None, None, np.inf, 0, reason)
    sdp = ScaledSdp.of(model)
    admm, history, started = _Admm(sdp), [], time.perf_counter()
    bound, converged = np.inf, False
    next_proof = next_balance = 2.0 * _STEPS_A_CHECK
    for steps in range(1, accuracy.max_steps + 1):
        admm.step()
        seconds_a_step = (time.perf_counter() - started) / (steps + _STEPS_A_CHECK)
        out_of_time = run.remaining < seconds_a_step * model.n / _NODES_A_CLOSING_STEP
        run.timed_out |= out_of_time
        is_last = out_of_time or run.should_stop or steps == accuracy.max_steps
        if steps % _STEPS_A_CHECK and not is_last:
            continue

        reading = admm.read()
        history.append(Checkpoint(steps, reading.value, reading.violation))
        run.report(f"step {steps}, bound about {reading.bound:.6g}")
        allowed = accuracy.allowed_error(reading, sdp.unit)
        is_accurate = reading.error <= 0.9 * allowed and reading.violation <= accuracy.allowed_violation
        if is_last or ((is_accurate or reading.bound <= accuracy.proof) and steps >= next_proof):
            bound = min(bound, admm.certify(reading, 0.09 * max(allowed, reading.error)))
            converged = bound <= accuracy.proof or (is_accurate and bound - reading.value <= allowed)
            next_proof = _BALANCE_SPACING * steps
        if is_last or converged:
            break
        if steps >= next_balance:
            point_error = max(reading.doubt, allowed * reading.violation / accuracy.allowed_violation)
            admm.balance(point_error, abs(reading.bound - reading.value))
            next_balance = _BALANCE_SPACING * steps

    reason = StopReason.FINISHED if converged else run.stop_reason(StopReason.ITERATION_LIMIT)
    return SdpPoint(sdp.unscaled(admm.matrix), reading.value, bound, steps, reason, tuple(history))
