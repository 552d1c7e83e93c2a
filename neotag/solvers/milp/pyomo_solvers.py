"""Any other MILP solver that Pyomo knows, such as Xpress, or CPLEX and SCIP as programs."""

import math
import subprocess
from typing import Any

import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.opt import TerminationCondition

from neotag.errors import SolverError
from neotag.models.description.instances import quiet_pyomo
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import NO_SOLUTION, STOPPED_EARLY, Backend, Outcome, holds_an_answer, unbounded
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
    """The solver for one of Pyomo's names. We drive a vendor's Python library ourselves, if it is there."""
    name = name.lower()
    if name not in pyo.SolverFactory or name.startswith("_"):
        return None
    through_pyomo = PyomoSolver(name)
    for vendor in _VENDORS:
        if vendor.name in name and ((library := vendor()).available() or not through_pyomo.available()):
            library.name = name
            return library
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

    def minimize(self, instance: Any, settings: Settings) -> Outcome:
        try:
            with quiet_pyomo():
                solver, keywords = pyo.SolverFactory(self.name), self._keywords(settings)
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
                return Outcome(Status.OPTIMAL, bound, StopReason.FINISHED)
            return Outcome(Status.FEASIBLE, bound, _LIMITS.get(condition))
        return STOPPED_EARLY if settings.run.should_stop else self._without_answer(condition, bound, instance)

    def _keywords(self, settings: Settings) -> dict[str, Any]:
        options = self._option_names.defaults(settings) if self._option_names else {}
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
