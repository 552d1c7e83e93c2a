"""Any other MILP solver that Pyomo knows, such as Xpress, or CPLEX and SCIP as programs."""

import math
import subprocess
from collections.abc import Mapping
from typing import Any

import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.opt import TerminationCondition

from neotag.errors import SolverError
from neotag.models.description.instances import quiet_pyomo
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import (
    NO_SOLUTION,
    STOPPED_EARLY,
    Backend,
    Outcome,
    holds_an_answer,
    matches,
    objective_value,
    unbounded,
)
from neotag.solvers.milp.cbc import Cbc
from neotag.solvers.milp.cplex import Cplex
from neotag.solvers.milp.gurobi import Gurobi
from neotag.solvers.milp.highs import Highs
from neotag.solvers.milp.library import OptionNames
from neotag.solvers.milp.scip import Scip

_VENDORS = (Gurobi, Cplex, Scip)
# For each family of Pyomo's interfaces: its names for our options, and the options that are harmless.
_FAMILIES: dict[str, tuple[OptionNames | None, str]] = {
    **{solver.name: (solver.option_names, solver.harmless) for solver in (*_VENDORS, Highs)},
    "xpress": (
        OptionNames("miprelstop", "mipabsstop", "randomseed", "timelimit", "maxnode"),
        "miprelstop mipabsstop randomseed timelimit maxtime maxnode threads outputlog",
    ),
}
# Unless told otherwise, Xpress skips answers that gain less than a ten-thousandth.
_XPRESS_CUTOFF = {"miprelcutoff": 0.0}
# Solvers print a value to about six digits.
_SAME_VALUE = 1e-5
_FAILURES = {
    TerminationCondition.error,
    TerminationCondition.solverFailure,
    TerminationCondition.internalSolverError,
    TerminationCondition.licensingProblems,
    TerminationCondition.invalidProblem,
}
_LIMITS = {
    TerminationCondition.maxTimeLimit: StopReason.TIME_LIMIT,
    TerminationCondition.maxEvaluations: StopReason.NODE_LIMIT,
    TerminationCondition.maxIterations: StopReason.ITERATION_LIMIT,
    TerminationCondition.userInterrupt: StopReason.INTERRUPTED,
}


def adapt(name: str) -> Backend | None:
    """The solver for one of Pyomo's names. Where we can drive that solver ourselves, we do."""
    name = name.lower()
    if name not in pyo.SolverFactory or name.startswith("_"):
        return None
    through_pyomo = PyomoSolver(name)
    for kind in (*_VENDORS, Cbc):
        if kind.name not in name:
            continue
        own = kind()
        if own.available() or not through_pyomo.available():
            own.name = name
            return own
    return through_pyomo


class PyomoSolver(Backend):
    """A solver driven by Pyomo's own interface, which is left to keep the time limit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.install_hint = (
            f"Install {name} and its licence so that Pyomo's SolverFactory({name!r}) finds it."
        )
        known = (facts for family, facts in _FAMILIES.items() if family in name)
        self._option_names: OptionNames | None
        self._option_names, self.harmless = next(known, (None, ""))

    def available(self) -> bool:
        with quiet_pyomo():
            try:
                return bool(pyo.SolverFactory(self.name).available(exception_flag=False))
            except (ApplicationError, ImportError, RuntimeError, TypeError):
                return False

    def doubt(self, options: Mapping[str, Any]) -> str | None:
        if self._option_names is None:
            return "neotag cannot set its gap to 0, and most solvers stop short of the optimum by default"
        return super().doubt(options)

    def minimize(self, instance: Any, settings: Settings) -> Outcome:
        try:
            with quiet_pyomo():
                solver = pyo.SolverFactory(self.name)
                keywords = self._keywords(settings)
                if hasattr(solver, "set_instance") and self.name.endswith("_persistent"):
                    solver.set_instance(instance)
                if settings.warm_start and getattr(solver, "warm_start_capable", bool)():
                    keywords["warmstart"] = True
                results = solver.solve(instance, **keywords)
                condition = results.solver.termination_condition
                has_point = len(results.solution) > 0 and condition not in _FAILURES
                if has_point:
                    results.solver.status = pyo.SolverStatus.ok  # or Pyomo refuses to load an incumbent
                    instance.solutions.load_from(results)
        except subprocess.TimeoutExpired:
            return STOPPED_EARLY
        except Exception as error:  # each vendor has exceptions of its own
            if settings.run.should_stop:
                return STOPPED_EARLY
            raise SolverError(f"The solver {self.name} failed: {' '.join(str(error).split())}") from error
        bound = results.problem.lower_bound
        bound = float(bound) if isinstance(bound, int | float) and math.isfinite(bound) else None
        # At a limit, some interfaces hand back the fractional point of the relaxation.
        if has_point and holds_an_answer(instance):
            if condition in (TerminationCondition.optimal, TerminationCondition.globallyOptimal):
                return self._called_optimal(bound, instance, settings)
            return Outcome(Status.FEASIBLE, bound, _LIMITS.get(condition))
        return STOPPED_EARLY if settings.run.should_stop else self._without_answer(condition, bound, instance)

    def _called_optimal(self, bound: float | None, instance: Any, settings: Settings) -> Outcome:
        names = self._option_names
        gaps = f"{names.relative_gap} {names.absolute_gap}".lower().replace("_", "?") if names else ""
        if not any(matches(name, gaps) and value != 0 for name, value in settings.options.items()):
            return Outcome(Status.OPTIMAL, bound, StopReason.FINISHED)
        # Within a gap that the user allowed, some interfaces give the answer's own value as the bound.
        is_true_bound = bound is not None and bound < objective_value(instance) - _SAME_VALUE * abs(bound)
        return Outcome(Status.FEASIBLE, bound if is_true_bound else None, StopReason.GAP_LIMIT)

    def _keywords(self, settings: Settings) -> dict[str, Any]:
        options = self._option_names.defaults(settings) if self._option_names else {}
        if "xpress" in self.name:
            options |= _XPRESS_CUTOFF
        keywords: dict[str, Any] = {"load_solutions": False}
        if math.isfinite(settings.run.remaining):
            keywords["timelimit"] = max(1, math.floor(settings.run.remaining))
            if self._option_names:  # several interfaces ignore the keyword
                options[self._option_names.seconds] = keywords["timelimit"]
        return keywords | {"options": options | dict(settings.options)}

    def _without_answer(self, condition: Any, bound: float | None, instance: Any) -> Outcome:
        either = condition == TerminationCondition.infeasibleOrUnbounded
        if condition == TerminationCondition.infeasible or (either and _bounded(instance)):
            return NO_SOLUTION
        if either or condition == TerminationCondition.unbounded:
            raise unbounded()
        if condition in _FAILURES or condition == TerminationCondition.optimal:
            raise SolverError(f"The solver {self.name} ended with {condition} and no valid integer answer.")
        return Outcome(Status.UNKNOWN, bound, _LIMITS.get(condition))


def _bounded(instance: Any) -> bool:
    return all(None not in variable.bounds for variable in instance.component_data_objects(pyo.Var))
