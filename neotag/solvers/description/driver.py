"""Solving a formulation with any MILP solver: build it, then minimise its goals one after another.

Goals are solved in turn, each with the earlier ones held at their optimum. Unlike a weighted sum, that is
exact for any costs, and the solver's bound is a bound on the first goal alone.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression
from pyomo.repn import generate_standard_repn

from neotag.errors import InputError, SolverError, VerificationError
from neotag.evaluation.formulations import snap_values
from neotag.models.description import instances
from neotag.models.description.components import total
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.description import near_misses
from neotag.solvers.description.base import Answer
from neotag.solvers.description.covering import UNDERSTOOD, Covering
from neotag.solvers.description.greedy import without_spare_tags
from neotag.solvers.milp.base import MilpSolver, Outcome

_LARGEST_WHOLE_COEFFICIENT = 1e6
_TOLERANCE = 1e-6
_NO_GOAL = ""


@dataclass(frozen=True)
class ScaledGoal:
    """A goal as ``constant + unit * expression``, in units that suit a solver's absolute tolerances."""

    expression: Any
    unit: float
    constant: float
    whole: bool

    @classmethod
    def of(cls, name: str, goal: Any) -> Self:
        if goal is None:
            raise InputError(f"No block of the formulation defines its goal {name!r}.")
        linear = generate_standard_repn(goal, quadratic=False)
        if not linear.is_linear():
            raise InputError(f"The objective {name!r} is not linear.")
        coefficients = np.array(linear.linear_coefs, dtype=float)
        unit, whole = _common_unit(np.unique(np.abs(coefficients[coefficients != 0])))
        scaled = np.round(coefficients / unit) if whole else coefficients / unit
        expression = LinearExpression(linear_coefs=scaled.tolist(), linear_vars=list(linear.linear_vars))
        whole = whole and not any(variable.is_continuous() for variable in linear.linear_vars)
        return cls(expression, unit, float(linear.constant), whole)

    def at_most(self, scaled_value: float) -> Any:
        if self.expression.nargs() == 0:
            return pyo.Constraint.Skip
        return self.expression <= (
            math.floor(scaled_value + _TOLERANCE) if self.whole else scaled_value + 1e-9
        )

    def judge(self, outcome: Outcome, value: float | None) -> tuple[bool, float | None]:
        """Whether the scaled `value` is proven, and a bound in the goal's own units."""
        bound = outcome.bound if outcome.bound is not None and math.isfinite(outcome.bound) else None
        if bound is None and outcome.status is Status.OPTIMAL:
            bound = value
        if bound is None:
            return False, None
        slack = _TOLERANCE * max(1.0, abs(bound))
        safe = math.ceil(bound - min(slack, 0.25)) if self.whole else bound - slack
        # A solver also says "optimal" within a gap that the user allowed it.
        if value is not None and (
            safe >= value or (outcome.status is Status.OPTIMAL and bound + slack >= value and not self.whole)
        ):
            return True, self.constant + self.unit * value
        return False, self.constant + self.unit * safe


def _common_unit(magnitudes: np.ndarray) -> tuple[float, bool]:
    """A unit of which all are whole multiples, if there is a reasonable one; otherwise the smallest."""
    if len(magnitudes) == 0:
        return 1.0, True
    smallest, parts = float(magnitudes[0]), 1
    for ratio in (magnitudes / smallest).tolist():
        fraction = Fraction(ratio).limit_denominator(int(_LARGEST_WHOLE_COEFFICIENT))
        parts = math.lcm(parts, fraction.denominator)
        if not math.isclose(fraction, ratio, rel_tol=1e-14) or parts * ratio > _LARGEST_WHOLE_COEFFICIENT:
            return smallest, False
    return smallest / parts, True


def solve_model(
    given: Specification | Covering,
    solver: MilpSolver,
    settings: Settings,
    *,
    start: Pairs | None = None,
    caps: Mapping[str, float] | None = None,
    excluded: Sequence[Pairs] = (),
) -> Answer:
    """Minimise the goals over the whole model, or over the rows and columns of a `Covering`.

    Parameters
    ----------
    start : a selection that is valid, `caps` included. It is the answer if no better one is found.
    caps : the most that each named goal may be.
    excluded : selections that the answer must not contain.
    """
    spec, scope = given.for_pyomo() if isinstance(given, Covering) else (given, None)
    run, began = settings.run, time.perf_counter()
    nothing_new = Answer(Status.UNKNOWN if start is None else Status.FEASIBLE, start)
    try:
        # Handing the instance over takes about as long again, and cannot be interrupted.
        with run.share(settings.run.policy.build_share), run.stage("build"):
            instance = instances.build(spec, scope, lambda: run.should_stop)
    except instances.BuildStopped:
        return nothing_new
    if start is not None:
        instances.write_selection(spec, instance, start)
    stages = _Stages(given, spec, instance, solver, handover=time.perf_counter() - began)
    with run.stage("solve"):
        answer = stages.solve(replace(settings, warm_start=start is not None), caps or {}, excluded)
    if answer.selection is None and start is not None:
        return replace(nothing_new, bound=answer.bound, stop_reason=answer.stop_reason)
    return answer


@dataclass
class _Stages:
    given: Specification | Covering
    spec: Specification
    instance: Any
    solver: MilpSolver
    handover: float

    def solve(self, settings: Settings, caps: Mapping[str, float], excluded: Sequence[Pairs]) -> Answer:
        instance = self.instance
        named = instances.goal_expressions(instance, self.spec) or {_NO_GOAL: instance.zero}
        own_objective = next(instance.component_data_objects(pyo.Objective, active=True))
        own_objective.deactivate()
        stage = instance.neotag_stage = pyo.Block()
        stage.objective, stage.rows = pyo.Objective(expr=0), pyo.ConstraintList()
        for name, cap in caps.items():
            goal = ScaledGoal.of(name, instance.component(f"total_{name}"))
            stage.rows.add(goal.at_most((cap - goal.constant) / goal.unit))
        for selection in excluded:
            variables = (instance.chosen[pair] for pair in selection if pair in instance.chosen)
            stage.rows.add(total(instance, variables) <= len(selection) - 1)
        try:
            return self._in_turn({name: ScaledGoal.of(name, goal) for name, goal in named.items()}, settings)
        finally:
            instance.del_component(stage)
            own_objective.activate()

    def _in_turn(self, goals: Mapping[str, ScaledGoal], settings: Settings) -> Answer:
        stage, selection, bounds = self.instance.neotag_stage, None, []
        for name, goal in goals.items():
            stage.objective.set_value(goal.expression)
            outcome, has_answer = self._minimize(goal, settings)
            if not has_answer:
                return Answer(outcome.status, None, goal.judge(outcome, None)[1], None, outcome.stop_reason)
            selection = self._selection()
            proven, bound = goal.judge(outcome, value := pyo.value(goal.expression))
            bounds.append(bound)
            if not proven and name != _NO_GOAL:
                reason = StopReason.GAP_LIMIT if outcome.status is Status.OPTIMAL else outcome.stop_reason
                return Answer(Status.FEASIBLE, selection, bounds[0], self.instance, reason)
            stage.rows.add(goal.at_most(value))
            settings = replace(settings, warm_start=True)
        return Answer(Status.OPTIMAL, selection, bounds[0], self.instance)

    def _minimize(self, goal: ScaledGoal, settings: Settings) -> tuple[Outcome, bool]:
        """Run the solver, and leave the better of its answer and the start in the variables."""
        variables = self.instance.component_data_objects(pyo.Var) if settings.warm_start else ()
        start = [(variable, variable.value) for variable in variables]
        start_value = pyo.value(goal.expression) if settings.warm_start else math.inf
        while True:
            outcome = self._run(settings)
            answered = outcome.status in (Status.OPTIMAL, Status.FEASIBLE)
            missed = answered and self._ruled_out(settings)
            if answered and not missed and pyo.value(goal.expression) <= start_value + _TOLERANCE:
                return outcome, True
            for variable, value in start:
                variable.set_value(value, skip_validation=True)
            if not missed:
                break
        if not settings.warm_start:
            return outcome, False
        # The start disproves a claim of infeasibility, or a bound above its value.
        credible = outcome.bound is not None and outcome.bound <= start_value + _TOLERANCE
        return Outcome(Status.UNKNOWN, outcome.bound if credible else None, outcome.stop_reason), True

    def _run(self, settings: Settings) -> Outcome:
        run, granted = settings.run, settings.run.remaining
        if run.should_stop or granted < self.handover:
            outcome = Outcome(Status.UNKNOWN, None, None if run.interrupted else StopReason.TIME_LIMIT)
        else:
            # Taking the answer back out of the instance needs some time too.
            with run.share(1 - min(0.3, 0.5 * self.handover / max(granted, 1e-9))):
                outcome = self.solver.solve(self.instance, settings)
        if not isinstance(outcome, Outcome):
            raise SolverError(f"The solver {self.solver.name} must return a neotag.Outcome, not {outcome!r}.")
        outcome = replace(outcome, status=Status(outcome.status))
        # A solver watches the clock itself, and may stop a moment before it runs out without saying why.
        if (
            outcome.stop_reason is None
            and outcome.status in (Status.FEASIBLE, Status.UNKNOWN)
            and run.remaining < granted / 2
        ):
            outcome = replace(outcome, stop_reason=StopReason.TIME_LIMIT)
        run.timed_out |= outcome.stop_reason is StopReason.TIME_LIMIT and run.time_limit is not None
        if outcome.status in (Status.OPTIMAL, Status.FEASIBLE) and (faults := snap_values(self.instance)):
            raise VerificationError(f"The solver {self.solver.name} gave a fractional answer: {faults[0]}.")
        return outcome

    def _ruled_out(self, settings: Settings) -> bool:
        """If the answer holds only through the solver's tolerance, add rows against it and say so."""
        instance, spec, added = self.instance, self.spec, self.instance.neotag_stage.rows
        # Evaluating every row is slow, and the constraints' own checks tell when it is needed.
        sound = spec.is_made_of(UNDERSTOOD) and not any(spec.faults(instances.read_selection(spec, instance)))
        rows = added.values() if sound else instance.component_data_objects(pyo.Constraint, active=True)
        for terms, limit in near_misses.broken_by_tolerance(list(rows)):
            if all(variable.is_binary() for _, variable in terms):
                cuts = list(near_misses.cover_cuts(terms, limit))
            elif not (cuts := self._unless_mended(settings)):
                return False
            for cut in cuts:
                added.add(cut)
            return True
        return False

    def _unless_mended(self, settings: Settings) -> list[Any]:
        """Solve again with the binaries held at 0 or 1. If that fails, a row against their values."""
        binaries = [x for x in self.instance.component_data_objects(pyo.Var) if x.is_binary() and not x.fixed]
        cut = near_misses.other_than_now(binaries)
        for variable in binaries:
            variable.fix()
        outcome = self._run(replace(settings, warm_start=False))
        for variable in binaries:
            variable.unfix()
        return [cut] if binaries and outcome.status is Status.INFEASIBLE else []

    def _selection(self) -> Pairs:
        selection = instances.read_selection(self.spec, self.instance)
        if isinstance(covering := self.given, Covering):
            # A solver may choose a tag, or forget a member, where its current goal does not mind.
            selection = covering.columns[without_spare_tags(covering, covering.columns.among(selection))]
            instances.write_selection(self.spec, self.instance, selection)
        return selection
