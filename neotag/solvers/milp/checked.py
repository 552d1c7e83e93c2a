"""Running a MILP solver, and believing no more than its own answer bears out.

Every Pyomo model goes to a solver through `solve`, which keeps these rules:

- An answer is a point that is whole where it must be, and meets every inequality.
- It is optimal only if its value is the solver's bound.
- A valid point disproves a claim of infeasibility, and any bound above its value.
"""

import math
from dataclasses import dataclass, replace

import pyomo.environ as pyo

from neotag.errors import SolverError, VerificationError
from neotag.evaluation.formulations import snap_values
from neotag.models.description.components import Model
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp import near_misses
from neotag.solvers.milp.base import ANSWERED, MilpSolver, Outcome
from neotag.solvers.milp.scaling import ScaledObjective

# Each round rules out a point, and a few rounds are usual. This ends it with a solver that ignores cuts.
_MOST_ROUNDS = 200
# The most of the time left that is kept back for taking the answer out of the instance.
_LARGEST_READING_SHARE = 0.3


def solve(
    solver: MilpSolver,
    instance: Model,
    settings: Settings,
    objective: ScaledObjective | None = None,
    handover: float = 0.0,
) -> Outcome:
    """Minimise, and leave the best valid point in the variables. With a warm start there always is one.

    Parameters
    ----------
    objective : by default the instance's own. If that is maximised, its sign is reversed.
    handover : about how many seconds it takes to give the instance to a solver, which cannot be interrupted.
    """
    own = next(instance.component_data_objects(pyo.Objective, active=True))
    if objective is None:
        objective = ScaledObjective.of(own.name, own.expr if own.is_minimizing() else -own.expr)
    own.deactivate()
    instance.neotag_solve = pyo.Block()
    instance.neotag_solve.objective = pyo.Objective(expr=objective.expression)
    instance.neotag_solve.cuts = pyo.ConstraintList()
    try:
        return _Solve(solver, instance, objective, handover).outcome(settings)
    finally:
        instance.del_component(instance.neotag_solve)
        own.activate()


@dataclass
class _Solve:
    """One objective's solve. Values and bounds are scaled until `_judged` returns them."""

    solver: MilpSolver
    instance: Model
    objective: ScaledObjective
    handover: float

    def outcome(self, settings: Settings) -> Outcome:
        variables = list(self.instance.component_data_objects(pyo.Var)) if settings.warm_start else []
        start = [variable.value for variable in variables]
        start_value = self.objective.value() if settings.warm_start else None

        def back_to_start() -> None:
            for variable, value in zip(variables, start, strict=True):
                variable.set_value(value, skip_validation=True)

        for _ in range(_MOST_ROUNDS):
            claim, cuts = self._claim(settings)
            if not cuts:
                break
            for cut in cuts:
                self.instance.neotag_solve.cuts.add(cut)
            back_to_start()
        else:
            claim = Outcome(Status.UNKNOWN, claim.bound, StopReason.ITERATION_LIMIT)

        value = self.objective.value() if claim.status in ANSWERED else None
        if start_value is not None and (value is None or value > start_value):
            back_to_start()
            value = start_value
        return self._judged(claim, value)

    def _claim(self, settings: Settings) -> tuple[Outcome, list[object]]:
        """What the solver says, and cuts against its point if that holds only through its tolerance."""
        claim = self._run(settings)
        if claim.status not in ANSWERED:
            return claim, []
        if fractions := snap_values(self.instance):
            return self._rejected(f"a fractional answer: {fractions[0]}", claim, settings), []
        if claim.status is Status.OPTIMAL and claim.bound is None:
            claim = replace(claim, bound=self.objective.value())
        broken = near_misses.worst_broken(self.instance)
        if broken is None:
            return claim, []
        if not broken.is_near_miss:
            return self._rejected(f"an answer that breaks {broken.name}", claim, settings), []
        if all(variable.is_binary() for _, variable in broken.terms):
            return claim, list(near_misses.cuts_against(broken))
        return self._mended(claim, settings)

    def _mended(self, claim: Outcome, settings: Settings) -> tuple[Outcome, list[object]]:
        """Solve again with the binaries held at 0 or 1. If that is infeasible, cut their values off."""
        variables = self.instance.component_data_objects(pyo.Var)
        binaries = [variable for variable in variables if variable.is_binary() and not variable.fixed]
        cut = near_misses.other_than_now(binaries)
        for variable in binaries:
            variable.fix()
        try:
            again = self._run(replace(settings, warm_start=False))
        finally:
            for variable in binaries:
                variable.unfix()
        if binaries and again.status is Status.INFEASIBLE:
            return claim, [cut]
        if not snap_values(self.instance) and near_misses.worst_broken(self.instance) is None:
            return claim, []
        return Outcome(Status.UNKNOWN, claim.bound, again.stop_reason), []

    def _rejected(self, fault: str, claim: Outcome, settings: Settings) -> Outcome:
        """A solver that breaks its model is not believed at all. Without a start, nothing is left."""
        message = f"The solver {self.solver.name} gave {fault}."
        if not settings.warm_start:
            raise VerificationError(message)
        settings.run.note(f"{message} Neither that answer nor its bound is used.")
        return Outcome(Status.UNKNOWN, None, _unless_finished(claim.stop_reason))

    def _run(self, settings: Settings) -> Outcome:
        run = settings.run
        granted = run.remaining
        if run.should_stop or granted < self.handover:
            claim = Outcome(Status.UNKNOWN, None, None if run.interrupted else StopReason.TIME_LIMIT)
        else:
            # Reading the answer takes about half as long as handing the instance over.
            reading_share = min(_LARGEST_READING_SHARE, 0.5 * self.handover / max(granted, 1e-9))
            with run.share(1 - reading_share):
                claim = self.solver.solve(self.instance, settings)
        if not isinstance(claim, Outcome):
            raise SolverError(f"The solver {self.solver.name} must return a neotag.Outcome, not {claim!r}.")
        bound = claim.bound if claim.bound is not None and math.isfinite(claim.bound) else None
        claim = Outcome(Status(claim.status), bound, claim.stop_reason)
        # A solver watches the clock itself, and may stop a moment before it runs out without saying why.
        unexplained = claim.stop_reason is None and claim.status in (Status.FEASIBLE, Status.UNKNOWN)
        if unexplained and run.remaining < granted / 2:
            claim = replace(claim, stop_reason=StopReason.TIME_LIMIT)
        if claim.stop_reason is StopReason.TIME_LIMIT and run.time_limit is not None:
            run.timed_out = True
        return claim

    def _judged(self, claim: Outcome, value: float | None) -> Outcome:
        """What stands of a claim beside the best valid point, if there is one, which has this value."""
        objective = self.objective
        safe = None if claim.bound is None else objective.safe_bound(claim.bound)
        if value is None:
            return replace(claim, bound=None if safe is None else objective.unscaled(safe))
        if claim.bound is None or safe is None or safe > value:
            return Outcome(Status.FEASIBLE, None, _unless_finished(claim.stop_reason))
        tied = claim.status is Status.OPTIMAL and value <= claim.bound + objective.slack(claim.bound)
        if safe == value or tied:
            return Outcome(Status.OPTIMAL, objective.unscaled(value), StopReason.FINISHED)
        # A solver also says "optimal" within a gap that the user allowed it.
        reason = StopReason.GAP_LIMIT if claim.status is Status.OPTIMAL else claim.stop_reason
        return Outcome(Status.FEASIBLE, objective.unscaled(safe), reason)


def _unless_finished(reason: StopReason | None) -> StopReason | None:
    """A solver whose proof does not stand has not finished."""
    return StopReason.STALLED if reason is StopReason.FINISHED else reason
