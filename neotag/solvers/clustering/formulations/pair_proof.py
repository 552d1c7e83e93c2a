"""A proof for an objective on pairs: its model without the triangles, which are added as they are broken.

The linear program comes first, and often is the whole proof. Then the variables are made binary.
"""

import math
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC
from pyomo.core.base.constraint import ConstraintData
from pyomo.core.expr import LinearExpression

from neotag.control import StopReason
from neotag.errors import VerificationError
from neotag.evaluation.cover import check_memberships
from neotag.models.clustering import instances, pair_model
from neotag.models.clustering.pair_model import together
from neotag.models.clustering.pair_objectives import weights_of
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.clustering.formulation_base import NoAnswer, membership_of_labels
from neotag.solvers.clustering.formulations.pair_cuts import (
    Cut,
    broken_crowds,
    broken_stars,
    broken_triangles,
)
from neotag.solvers.clustering.formulations.whole import handover, without_answer
from neotag.solvers.clustering.task import Draft
from neotag.solvers.milp import checked
from neotag.solvers.milp.base import ANSWERED, MilpSolver, Outcome
from neotag.solvers.milp.scaling import ScaledObjective

# Of each round. More make each linear program slower, and fewer make more rounds.
_TRIANGLES_A_CENTRE = 60
# The linear rounds end after so many, or when the last few together closed less than this share of the gap.
_MOST_LINEAR_ROUNDS = 60
_RECENT_ROUNDS = 4
_LEAST_PROGRESS = 0.1
# An inequality that has been slack in so many linear rounds running is taken out again.
_IDLE_ROUNDS = 3
_SLACK = 1e-6
# Two values are the same within this share of either, and the rounding of a sum of all gains.
_SAME_VALUE = 1e-9
_ROUNDING = 1e-14
# A short try goes on while the gap is within this share of the value, which halves with each round. Graphs
# that get a proof are far inside that, and those that do not have by far the slowest linear programs.
_FIRST_PROMISING_GAP = 0.5
# It makes the variables binary only in a model this small, and then searches so many nodes.
_SHORT_TRY_SIZE = 3_000
_SHORT_TRY_NODES = 100


def prove(
    problem: ClusteringProblem,
    solver: MilpSolver,
    settings: Settings,
    start: np.ndarray | None,
    is_short: bool,
) -> Draft:
    """The best division, or at a limit the best so far, with a bound. Raises `NoAnswer`.

    Parameters
    ----------
    start : each node's cluster in a good division. It is not used if it breaks a constraint.
    is_short : whether to give up as soon as a proof looks far off.
    """
    run = settings.run
    incumbent = _Incumbent(problem)
    if start is not None:
        incumbent.offer(start)
    with run.stage("build"):
        instance = None if run.should_stop else run.watch(lambda _: _without_triangles(problem))
    bound = None
    reason = run.cut_short
    if instance is not None and reason is None:
        with run.stage("prove"):
            rounds = _Rounds(problem, instance, solver, settings, incumbent, handover(run))
            reason = rounds.close_gap(is_short and incumbent.labels is not None)
        bound = rounds.final_bound()
    if incumbent.labels is None:
        message = "The search ended before it had a cover, or a proof that there is none."
        raise NoAnswer(message, Status.UNKNOWN, reason=reason)
    membership = membership_of_labels(incumbent.labels)
    return Draft(membership, objective=incumbent.objective, bound=bound, stop_reason=reason)


def is_exact(problem: ClusteringProblem) -> bool:
    return problem.free_k and bool(problem.constraints)


def size(problem: ClusteringProblem) -> int:
    """The variables and inequalities with which the model starts."""
    return pair_model.size(weights_of(problem), problem.asked.k, is_exact(problem), with_triangles=False)


def _without_triangles(problem: ClusteringProblem) -> Model:
    data = pair_model.data(weights_of(problem), problem.asked.k, is_exact(problem), with_triangles=False)
    return instances.build(problem, data)


class _Incumbent:
    """The best valid division so far, and its minimised objective."""

    def __init__(self, problem: ClusteringProblem) -> None:
        self._problem = problem
        self._weights = weights_of(problem)
        self.labels: np.ndarray | None = None
        self.objective = math.inf

    def offer(self, labels: np.ndarray) -> None:
        objective = -self._weights.value(labels)
        if objective >= self.objective:
            return
        try:
            check_memberships(self._problem, [np.flatnonzero(labels == c) for c in range(labels.max() + 1)])
        except VerificationError:
            return
        self.labels = labels
        self.objective = objective


class _Rounds:
    """Solve, add what the solution breaks, and solve again. Every round's bound holds for all divisions."""

    def __init__(
        self,
        problem: ClusteringProblem,
        instance: Model,
        solver: MilpSolver,
        settings: Settings,
        incumbent: _Incumbent,
        handover: float,
    ) -> None:
        self.problem = problem
        self.instance = instance
        self.solver = solver
        self.settings = settings
        self.incumbent = incumbent
        self.handover = handover
        self.rng = np.random.default_rng(settings.seed)
        self.objective = ScaledObjective.of("worth", instance.worth.expr)
        self.rounding = _ROUNDING * sum(map(abs, instance.gain.values()))
        self.bound = -math.inf
        self.idle: dict[Cut, int] = {}  # each cut in the model, with the rounds for which it has been slack
        self.inequalities: dict[Cut, ConstraintData] = {}
        instance.cuts = pyo.ConstraintList()

    @property
    def tolerance(self) -> float:
        if self.incumbent.labels is None:
            return 0.0
        return _SAME_VALUE * abs(self.incumbent.objective) + self.rounding

    @property
    def is_closed(self) -> bool:
        return self.bound >= self.incumbent.objective - self.tolerance

    def final_bound(self) -> float | None:
        if abs(self.bound - self.incumbent.objective) <= self.tolerance:
            return self.incumbent.objective
        return self.bound if math.isfinite(self.bound) else None

    def close_gap(self, is_short: bool) -> StopReason:
        """Returns why it ended."""
        self._set_binary(False)
        reason = self._linear_rounds(is_short)
        if self.is_closed:
            return StopReason.FINISHED
        if self.settings.run.should_stop or (is_short and size(self.problem) > _SHORT_TRY_SIZE):
            return self.settings.run.stop_reason(reason)
        if is_short:
            self.settings = replace(self.settings, node_limit=_SHORT_TRY_NODES)
        self._set_binary(True)
        return self._binary_rounds()

    def _linear_rounds(self, is_short: bool) -> StopReason:
        objective = replace(self.objective, whole=False)
        bounds: list[float] = []
        for _ in range(_MOST_LINEAR_ROUNDS):
            outcome = self._solve(objective, self.settings)
            if outcome.status is not Status.OPTIMAL or self.settings.run.should_stop:
                return outcome.stop_reason or StopReason.STALLED
            x = self._read_pairs()
            if self.problem.free_k:
                self._offer_decoded()
            bounds.append(self.bound)
            if self.is_closed or self._has_stalled(bounds) or (is_short and self._is_far_off(len(bounds))):
                return StopReason.STALLED
            cuts = broken_triangles(x, _TRIANGLES_A_CENTRE, self.rng) + broken_stars(x, self.rng)
            if not self.problem.free_k:
                cuts += broken_crowds(x, self.problem.k, self.rng)
            if not cuts:
                return StopReason.STALLED
            self._drop_idle(x)
            self._add(cuts)
        return StopReason.ITERATION_LIMIT

    def _is_far_off(self, rounds: int) -> bool:
        """The first round has no triangles yet, and so says nothing."""
        promising = _FIRST_PROMISING_GAP / 2 ** (rounds - 1) * abs(self.incumbent.objective)
        return rounds > 1 and self.incumbent.objective - self.bound > promising

    def _has_stalled(self, bounds: list[float]) -> bool:
        if len(bounds) <= _RECENT_ROUNDS:
            return False
        earlier = bounds[-1 - _RECENT_ROUNDS]
        gap = min(self.incumbent.objective - earlier, abs(earlier))
        return self.bound - earlier <= _LEAST_PROGRESS * gap

    def _binary_rounds(self) -> StopReason:
        """Each round but the last adds a triangle, and none is taken out, so they end."""
        order = self._break_symmetry()
        while True:
            labels = self.incumbent.labels
            if labels is not None:
                self._write(labels if order is None else _by_first_appearance(labels, order))
            outcome = self._solve(self.objective, replace(self.settings, warm_start=labels is not None))
            if outcome.status in ANSWERED:
                self._offer_decoded()
            if self.is_closed:
                return StopReason.FINISHED
            if outcome.status is not Status.OPTIMAL:
                return outcome.stop_reason or StopReason.STALLED
            triangles = broken_triangles(self._read_pairs(), self.problem.n**2, self.rng)
            if not triangles:
                return StopReason.STALLED
            self._add(triangles)

    def _solve(self, objective: ScaledObjective, settings: Settings) -> Outcome:
        outcome = checked.solve(self.solver, self.instance, settings, objective, self.handover)
        if outcome.status is Status.INFEASIBLE and self.incumbent.labels is None:
            raise without_answer(self.problem, self.instance, self.solver, settings, outcome)
        if outcome.bound is not None:
            self.bound = max(self.bound, outcome.bound)
            if self.objective.whole:  # then no division lies between two whole units
                whole = self.objective.safe_bound(self.objective.scaled(outcome.bound))
                self.bound = max(self.bound, self.objective.unscaled(whole))
        settings.run.report(
            f"{len(self.idle):,} inequalities, gap {self.incumbent.objective - self.bound:.3g}"
        )
        return outcome

    def _set_binary(self, is_binary: bool) -> None:
        """The linear program leaves the membership out, which would add much work and hardly any bound."""
        instance = self.instance
        instance.together.domain = pyo.Binary if is_binary else pyo.UnitInterval
        if self.problem.free_k:
            return
        on_members = ("in_one", "not_empty", "joined", "parted", "cluster_constraint", "neotag_sizes")
        for part in map(instance.component, on_members):
            if part is not None and is_binary:
                part.activate()
            elif part is not None:
                part.deactivate()

    def _break_symmetry(self) -> np.ndarray | None:
        """Number the clusters by their heaviest nodes, and return the nodes in that order.

        None if the clusters have no numbers, or a user's own constraint may tell them apart.
        """
        problem = self.problem
        if problem.free_k or any(each.kind == "own" for each in problem.constraints):
            return None
        order = np.argsort(-problem.weights, kind="stable")
        for rank, node in enumerate(order[: problem.k].tolist()):
            for cluster in range(rank + 1, problem.k):
                self.instance.member[node, cluster].setub(0)
        return order

    def _read_pairs(self) -> np.ndarray:
        n = self.problem.n
        upper = np.zeros((n, n))
        upper[np.triu_indices(n, 1)] = [variable.value for variable in self.instance.together.values()]
        return upper + upper.T

    def _offer_decoded(self) -> None:
        labels = np.zeros(self.problem.n, dtype=np.int64)
        for number, members in enumerate(pair_model.decode(self.instance)):
            labels[members] = number
        self.incumbent.offer(labels)

    def _write(self, labels: np.ndarray) -> None:
        instance = self.instance
        cluster_of = labels.tolist()
        for (i, j), variable in instance.together.items():
            variable.set_value(int(cluster_of[i] == cluster_of[j]))
        for (i, cluster), variable in instance.member.items():
            variable.set_value(int(cluster_of[i] == cluster))
        if (sizes := instance.component("neotag_sizes")) is not None:
            sizes.size.set_values(dict(enumerate(np.bincount(labels).tolist())))

    def _add(self, cuts: list[Cut]) -> None:
        with PauseGC():
            for cut in cuts:
                variables = [together(self.instance, *pair) for pair in cut.added + cut.subtracted]
                signs = [1] * len(cut.added) + [-1] * len(cut.subtracted)
                level = LinearExpression(linear_coefs=signs, linear_vars=variables)
                self.inequalities[cut] = self.instance.cuts.add(level <= cut.limit)
                self.idle[cut] = 0

    def _drop_idle(self, x: np.ndarray) -> None:
        for cut in list(self.idle):
            self.idle[cut] = self.idle[cut] + 1 if cut.excess(x) < -_SLACK else 0
            if self.idle[cut] >= _IDLE_ROUNDS:
                del self.idle[cut]
                del self.instance.cuts[self.inequalities.pop(cut).index()]


def _by_first_appearance(labels: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The same division, with its clusters numbered as they first appear among the nodes in `order`."""
    firsts = np.unique(labels[order], return_index=True)[1]
    return np.argsort(np.argsort(firsts))[labels]
