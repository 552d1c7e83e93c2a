"""The alternating direction method of multipliers (ADMM) for the clustering SDP.

The matrix is split in two copies. X is positive semidefinite with trace k, and has a low rank. Y lies in
the polyhedron and need not be symmetric, so that its rows can be projected one by one. For any multiplier
L of ``X = Y``, the SDP's value is at least

    k * smallest eigenvalue of (cost + symmetric part of L)  +  minimum over the polyhedron of <-L, Y>.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from neotag.control import Run
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.sdp import passes
from neotag.solvers.clustering.sdp.program import Program
from neotag.solvers.clustering.sdp.spectrum import Subspace, eigenvalue_floor

# A reading costs about two steps.
STEPS_A_CHECK = 10
# Within the range that is usual for ADMM, 1.5 to 1.8.
_OVER_RELAXATION = 1.6
# Penalties are relative to the kernel's norm.
_FIRST_PENALTY = 0.3
_PENALTY_RANGE = (1e-8, 1e5)
# The most projections in one step while the prices are sought that meet the totals.
_PRICE_PASSES = 20
# X counts as resting if it is this many times as far from Y as its last step took it.
_RESTING = 3
# A point may violate the constraints by this many tolerances, and by no more than counts as feasible.
_VIOLATION_TOLERANCES = 5
_MOST_VIOLATION = 9e-4
# Below this share of the kernel's norm, a value counts as zero in a relative gap.
_NEGLIGIBLE = 1e-6
# A bound on a cover is good enough once it could only rise by this share of the gap.
_GAP_PRECISION = 0.02


@dataclass
class Iterate:
    """All that a run needs to go on, or to start a similar program warm.

    `target` is the matrix that is projected to give Y, and ``L = penalty (target - Y)``. `prices`,
    `multipliers` (of the inequalities) and the floors in `row_state` are divided by the penalty too.
    """

    target: np.ndarray
    penalty: float
    prices: np.ndarray
    multipliers: np.ndarray
    row_state: np.ndarray
    basis: np.ndarray

    @classmethod
    def cold(cls, program: Program) -> Self:
        return cls(
            target=program.cost / -_FIRST_PENALTY,
            penalty=_FIRST_PENALTY,
            prices=np.zeros(2),
            multipliers=np.zeros(len(program.inequalities)),
            row_state=np.zeros((4, program.n)),
            basis=Subspace.around(program.roots, program.k).basis,
        )

    def copy(self, precision: type = np.float64) -> Self:
        return replace(
            self,
            target=self.target.astype(precision),
            prices=self.prices.copy(),
            multipliers=self.multipliers.copy(),
            row_state=self.row_state.copy(),
        )


class Reading(NamedTuple):
    """How far a run has come, in the program's units. Nothing in it is certified.

    X breaks the constraints a little, and `correction` is what the multipliers expect mending that to cost.
    `doubt` is its size if its terms did not cancel.
    """

    objective: float
    correction: float
    doubt: float
    lowest_eigenvalue: float
    bound: float

    @property
    def value(self) -> float:
        """The best guess at the SDP's value from above."""
        return self.objective + self.correction

    @property
    def size(self) -> float:
        """What a gap is relative to."""
        return max(abs(self.objective), _NEGLIGIBLE)

    def spread(self, bound: float) -> float:
        """The width of the range that holds the objective, the corrected one and a bound."""
        return max(self.objective, self.value, bound) - min(self.objective, self.value, bound)


class Certificate(NamedTuple):
    """``<cost, X> >= lowest * trace X + constant + slopes @ f``, for any totals and any trace up to k."""

    lowest: float
    constant: float
    slopes: np.ndarray


class Admm:
    """One run. `primal_weight` is how much an error of the point counts against one of the bound.

    `matrix` is X, which is ``factor.T @ factor``, and `residual` is its distance from Y.
    """

    def __init__(self, program: Program, primal_weight: float, state: Iterate | None = None) -> None:
        self.program, self.primal_weight = program, primal_weight
        self.state = state or Iterate.cold(program)
        self.steps = 0
        self.factor = self._last_factor = np.zeros((1, program.n))
        self.matrix, self._point, self._scratch = (np.zeros((program.n, program.n)) for _ in range(3))
        self._scales = np.array([program.roots, 1 / program.roots, program.roots**2])
        self._ranges = np.array(program.count_range)
        self._levels = np.empty(program.n)
        self._subspace = Subspace(self.state.basis, program.k)
        self.residual = 1.0
        self._next_balance = STEPS_A_CHECK
        self._next_penalty = self.state.penalty

    def _project_on_polyhedron(self) -> None:
        program, state = self.program, self.state
        target = state.target
        if len(program.inequalities):
            target = self._scratch
            np.copyto(target, state.target)
            passes.add_inequalities(*program.inequalities.parts, state.multipliers, -1.0, target.ravel())
        fewest, most = self._ranges
        for done in range(_PRICE_PASSES):
            passes.project_rows(
                target,
                self._point,
                self._scales,
                program.tight,
                fewest,
                most,
                state.prices,
                state.row_state,
                self._levels,
            )
            # The totals need only be met well within the distance between X and Y.
            if not self._adjust_prices(program.n * max(1e-12, 0.01 * self.residual if done else 0)):
                break
        if len(program.inequalities):
            passes.meet_inequalities(
                *program.inequalities.parts,
                program.inequalities.limits,
                state.multipliers,
                self._point.ravel(),
            )

    def _adjust_prices(self, allowed: float) -> bool:
        """Move the prices if Y misses the totals by more than is `allowed`. Returns whether it did."""
        state, totals = self.state, self.program.totals
        counts = state.row_state[passes.COUNT]
        missing = abs(counts.sum() - totals.assignments)
        missing += max(totals.covered - np.minimum(counts, 1).sum(), 0)
        if missing <= allowed:
            return False
        passes.update_prices(
            state.prices,
            float(totals.assignments),
            float(totals.covered),
            self._ranges,
            state.row_state,
            self._scales[2],
        )
        return True

    def _move_target(self) -> None:
        state, point = self.state, self._point
        if self._next_penalty != state.penalty:
            ratio = state.penalty / self._next_penalty
            state.penalty = self._next_penalty
            state.target -= point
            for scaled in (state.target, state.prices, state.multipliers, state.row_state[passes.FLOOR]):
                scaled *= ratio
            state.target += point
        flat = state.target.ravel(), self.matrix.ravel(), point.ravel()
        self.residual = passes.advance(*flat, _OVER_RELAXATION) ** 0.5

    def step(self) -> None:
        state, scratch = self.state, self._scratch
        if self.steps:
            self._move_target()
        self._project_on_polyhedron()
        flat = self._point.ravel(), state.target.ravel(), self.program.cost.ravel()
        passes.reflect(*flat, 1 / state.penalty, scratch.ravel())
        passes.symmetrise(scratch)
        self._last_factor = self.factor
        self.factor = self._subspace.project(scratch)
        state.basis = self._subspace.basis
        # With a copy NumPy calls the general product, which here is quicker than its symmetric one.
        np.matmul(self.factor.T.copy(), self.factor, out=self.matrix)
        self.steps += 1

    def _minus_multiplier(self) -> np.ndarray:
        minus = np.subtract(self._point, self.state.target, out=self._scratch)
        minus *= self.state.penalty
        return minus

    def _polyhedron_bound(self) -> tuple[float, np.ndarray, float]:
        """``<-L, Y> >= constant + slopes @ f`` at any counts f, and a limit on the bound's rounding."""
        program, inequalities = self.program, self.program.inequalities
        amounts = self.state.penalty * self.state.multipliers
        priced = self._minus_multiplier()
        size = np.linalg.norm(priced) + np.linalg.norm(program.cost)
        size += amounts @ (1 + np.abs(inequalities.limits))
        passes.add_inequalities(*inequalities.parts, amounts, 1.0, priced.ravel())
        slopes = np.empty(program.n)
        passes.cheapest_rows(priced, self._scales, program.tight, slopes, self._levels)
        rounding = 8 * np.finfo(float).eps * program.k * size * (program.n + np.linalg.norm(self._scales[1]))
        return -float(amounts @ inequalities.limits), slopes, float(rounding)

    def _minus_priced_cost(self) -> np.ndarray:
        minus = self._minus_multiplier()
        minus -= self.program.cost
        passes.symmetrise(minus)
        return minus

    def read(self) -> Reading:
        """Estimate the value and the bound."""
        program, state = self.program, self.state
        flat = state.target.ravel(), self.matrix.ravel(), self._point.ravel()
        correction, doubt = (state.penalty * each for each in passes.priced_residual(*flat))
        lowest = -float(self._subspace.leading(self._minus_priced_cost(), 2)[0][0])
        constant, slopes, _ = self._polyhedron_bound()
        bound = program.k * lowest + constant + program.cheapest_counts(slopes)
        return Reading(float(np.vdot(program.cost, self.matrix)), correction, doubt, lowest, bound)

    def _movement(self) -> float:
        """How far the last step moved X."""
        now, before = self.factor, self._last_factor
        # Both matrices in a small basis that spans them.
        change = np.linalg.qr(np.vstack([now, before]).T).R
        return float(np.linalg.norm(change * np.repeat([1, -1], [len(now), len(before)]) @ change.T))

    def balance(self, reading: Reading, point_error: float = 0.0) -> None:
        """A larger penalty mends the point sooner, and a smaller one the bound."""
        if self.steps < self._next_balance:
            return
        self._next_balance = min(int(1.25 * self.steps), self.steps + 100)
        point_error = max(point_error, abs(reading.correction), reading.doubt)
        ratio = self.primal_weight * (point_error + 1e-15) / (abs(reading.value - reading.bound) + 1e-15)
        # Where X has come to rest away from Y, the multipliers only drift, as fast as the penalty is large.
        resting = self.residual / (self._movement() + 1e-15)
        if resting > _RESTING:
            ratio = max(ratio, resting / _RESTING)
        if not 0.5 < ratio < 2:
            change = np.clip(ratio ** (1 / 3), 0.5, 2)
            self._next_penalty = float(np.clip(self.state.penalty * change, *_PENALTY_RANGE))

    def certificate(self, reading: Reading, slack: float) -> Certificate:
        """What the multipliers prove, usually within `slack` of what the reading estimates."""
        program = self.program
        constant, slopes, rounding = self._polyhedron_bound()
        priced = np.negative(self._minus_priced_cost(), out=self._scratch)
        lowest = eigenvalue_floor(priced, reading.lowest_eigenvalue, slack / program.k)
        self._subspace.lost = program.k * (reading.lowest_eigenvalue - lowest) > 4 * slack
        return Certificate(lowest, constant - rounding - program.cost_error, slopes)

    def certify(self, reading: Reading, slack: float) -> float:
        """A proven lower bound, usually within `slack` of the reading's; infinite if there is no point."""
        program, proven = self.program, self.certificate(reading, slack)
        bound = program.k * proven.lowest + proven.constant + program.cheapest_counts(proven.slopes)
        return np.inf if bound > program.ceiling else bound


class Solution(NamedTuple):
    """X as ``factor.T @ factor``, with its objective and a certified bound in the problem's own units."""

    factor: np.ndarray
    matrix: np.ndarray
    objective: float
    bound: float
    steps: int
    converged: bool
    history: tuple[Checkpoint, ...]


def _readings(admm: Admm, max_steps: int, run: Run) -> Iterator[tuple[Reading, bool]]:
    """Take steps, and now and then give a reading, with whether it has to be the last."""
    started = time.perf_counter()
    last = False
    while not last:
        admm.step()
        # Certifying the bound and checking the point take about as long as n / 60 steps.
        closing = (time.perf_counter() - started) / (admm.steps + STEPS_A_CHECK) * admm.program.n / 60
        out_of_time = run.remaining < closing
        run.timed_out |= out_of_time
        last = out_of_time or run.should_stop or admm.steps >= max_steps
        if last or admm.steps % STEPS_A_CHECK == 0:
            reading = admm.read()
            gap = reading.spread(reading.bound) / reading.size
            run.report(f"step {admm.steps}, rank {len(admm.factor)}, gap about {gap:.1e}")
            yield reading, last


def solve(program: Program, tolerance: float, max_steps: int, run: Run) -> Solution:
    """Go on until the certified relative gap is within `tolerance`, at a point that is all but feasible."""
    admm = Admm(program, primal_weight=10)
    bound = -np.inf
    next_proof = 0
    history = []
    allowed_violation = min(_VIOLATION_TOLERANCES * tolerance, _MOST_VIOLATION)
    for reading, last in _readings(admm, max_steps, run):
        allowed, spread = tolerance * reading.size, reading.spread(reading.bound)
        history.append(Checkpoint(admm.steps, reading.objective * program.scale, admm.residual))
        violation = program.violation(admm.matrix) / allowed_violation if spread <= allowed else 0.0
        promising = (spread <= 0.9 * allowed and violation <= 1) or reading.bound > program.ceiling
        if last or (promising and admm.steps >= next_proof):
            bound = max(bound, admm.certify(reading, 0.09 * max(allowed, spread)))
            converged = reading.spread(bound) <= allowed and spread <= allowed and violation <= 1
            if last or converged or bound == np.inf:
                break
            next_proof = admm.steps + admm.steps // 5
        admm.balance(reading, allowed * violation / admm.primal_weight)
    objective, bound = reading.objective * program.scale, bound * program.scale
    return Solution(admm.factor, admm.matrix, objective, bound, admm.steps, converged, tuple(history))


def bound_below(program: Program, objective: float, proof: float, max_steps: int, run: Run) -> float:
    """A certified bound, refined until it reaches `proof` or its gap to `objective` is known well."""
    admm = Admm(program, primal_weight=2)
    bound = -np.inf
    next_proof = 0
    objective, proof = objective / program.scale, proof / program.scale
    for reading, last in _readings(admm, max_steps, run):
        allowed = _GAP_PRECISION * abs(objective - reading.bound)
        promising = max(reading.spread(reading.bound), reading.doubt) <= allowed or reading.bound >= proof
        if last or (promising and admm.steps >= next_proof):
            bound = max(bound, admm.certify(reading, allowed / 4))
            if last or bound >= proof or reading.spread(bound) <= 2 * allowed:
                break
            next_proof = admm.steps + admm.steps // 5
        admm.balance(reading)
    return bound * program.scale
