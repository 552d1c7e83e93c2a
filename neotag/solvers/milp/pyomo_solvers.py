"""Any other MILP solver that Pyomo knows, such as Gurobi, CPLEX or SCIP."""

import math
import subprocess
from typing import Any

import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.opt import TerminationCondition

from neotag.errors import SolverError
from neotag.evaluation.formulations import broken_rows, snap_values
from neotag.models.description.instances import quiet_pyomo
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import MilpSolver, Outcome, unbounded

# Each family's names for the relative gap, which must be 0 for "optimal" to be a proof, and for the seed.
_OPTION_NAMES = {
    "gurobi": ("MIPGap", "Seed"),
    "cplex": ("mip_tolerances_mipgap", "randomseed"),
    "scip": ("limits/gap", "randomization/randomseedshift"),
    "xpress": ("miprelstop", "randomseed"),
    "highs": ("mip_rel_gap", "random_seed"),
}
_FAILURES = {
    TerminationCondition.error,
    TerminationCondition.solverFailure,
    TerminationCondition.internalSolverError,
    TerminationCondition.licensingProblems,
    TerminationCondition.invalidProblem,
}


def adapt(name: str) -> "PyomoSolver | None":
    return (
        PyomoSolver(name.lower()) if name.lower() in pyo.SolverFactory and not name.startswith("_") else None
    )


class PyomoSolver(MilpSolver):
    """A solver driven by Pyomo's own interface, which is left to keep the time limit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.install_hint = (
            f"Install {name} and its licence so that Pyomo's SolverFactory({name!r}) finds it."
        )

    def available(self) -> bool:
        with quiet_pyomo():
            try:
                return bool(pyo.SolverFactory(self.name).available(exception_flag=False))
            except (ApplicationError, ImportError, RuntimeError, TypeError):
                return False

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        run = settings.run
        gap, seed = next(
            (names for family, names in _OPTION_NAMES.items() if family in self.name), (None, None)
        )
        options = ({gap: 0, seed: settings.seed % 2_000_000_000} if gap else {}) | dict(settings.options)
        keywords: dict[str, Any] = {"load_solutions": False, "options": options}
        if math.isfinite(run.remaining):
            keywords["timelimit"] = max(1, math.floor(run.remaining))
        try:
            with quiet_pyomo():
                solver = pyo.SolverFactory(self.name)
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
            return Outcome(Status.UNKNOWN)
        except Exception as error:  # each vendor has exceptions of its own
            if run.should_stop:
                return Outcome(Status.UNKNOWN)
            raise SolverError(f"The solver {self.name} failed: {' '.join(str(error).split())}") from error
        # At a limit, some interfaces hand back the fractional point of the relaxation.
        has_answer = has_point and not snap_values(instance) and next(broken_rows(instance), None) is None
        bound = results.problem.lower_bound
        bound = float(bound) if isinstance(bound, int | float) and math.isfinite(bound) else None
        if condition == TerminationCondition.infeasibleOrUnbounded and _bounded(instance):
            condition = TerminationCondition.infeasible
        return self._interpret(condition, has_answer, bound, run.should_stop)

    def _interpret(self, condition: Any, has_answer: bool, bound: float | None, cut_short: bool) -> Outcome:
        if has_answer:
            proven = condition in (TerminationCondition.optimal, TerminationCondition.globallyOptimal)
            return Outcome(Status.OPTIMAL if proven else Status.FEASIBLE, bound)
        if cut_short:
            return Outcome(Status.UNKNOWN)
        if condition == TerminationCondition.infeasible:
            return Outcome(Status.INFEASIBLE)
        if condition in (TerminationCondition.unbounded, TerminationCondition.infeasibleOrUnbounded):
            raise unbounded()
        if condition in _FAILURES or condition == TerminationCondition.optimal:
            raise SolverError(f"The solver {self.name} ended with {condition} and no valid integer answer.")
        return Outcome(Status.UNKNOWN, bound)


def _bounded(instance: Any) -> bool:
    return all(None not in variable.bounds for variable in instance.component_data_objects(pyo.Var))
