"""CPLEX, through its Python package."""

import functools
import re
from typing import Any

import numpy as np

from neotag.results import Status, StopReason
from neotag.solvers.milp.arrays import Arrays
from neotag.solvers.milp.base import bad_option
from neotag.solvers.milp.library import UNBOUNDED, Ending, LibrarySolver, OptionNames, Report

# CPLEX has two statuses for each limit, one with an answer and one without. These are the stems.
ENDINGS: dict[str, Ending] = {
    "MIP_optimal": Status.OPTIMAL,
    "optimal_tolerance": Status.OPTIMAL,
    "MIP_infeasible": Status.INFEASIBLE,
    "MIP_infeasible_or_unbounded": UNBOUNDED,
    "MIP_unbounded": UNBOUNDED,
    "node_limit": StopReason.NODE_LIMIT,
    "solution_limit": StopReason.ITERATION_LIMIT,
    "MIP_dettime_limit": StopReason.ITERATION_LIMIT,
    "mem_limit": StopReason.ITERATION_LIMIT,
    "MIP_time_limit": StopReason.TIME_LIMIT,
    "MIP_abort": StopReason.INTERRUPTED,
}


class Cplex(LibrarySolver):
    """Options are named as in Pyomo: ``mip_limits_nodes`` is CPLEX's ``mip.limits.nodes``."""

    name = "cplex"
    package = "cplex"
    install_hint = "Install it with: pip install cplex (a large model needs a licence)"
    option_names = OptionNames(
        "mip_tolerances_mipgap", "mip_tolerances_absmipgap", "randomseed", "timelimit", "mip_limits_nodes"
    )
    harmless = """
        threads parallel randomseed timelimit dettimelimit workmem workdir lpmethod emphasis?* mip?display
        mip?interval mip?tolerances?mipgap mip?tolerances?absmipgap mip?limits?nodes mip?limits?solutions
        mip?limits?treememory mip?limits?cut*passes mip?cuts?* mip?strategy?* preprocessing?presolve
        preprocessing?symmetry
    """

    def open(self) -> Any:
        import cplex

        model = cplex.Cplex()
        model.parameters.reset()  # the environment may name a file of options that nobody told us of
        return model

    def set_option(self, model: Any, name: str, value: Any) -> None:
        from cplex.exceptions import CplexError

        known = False
        try:
            parameter = functools.reduce(getattr, re.split("[_. ]", name), model.parameters)
            value_type = parameter.type()
            known = True
            parameter.set(value_type(value))
        except (AttributeError, CplexError, ValueError) as error:
            raise bad_option(self.name, name, value, known) from error

    def optimize(self, model: Any, arrays: Arrays, report: Report) -> Ending:
        from cplex.callbacks import MIPInfoCallback

        # Naming the kinds makes it a MIP even if no variable is whole, so one set of statuses will do.
        kinds = "".join(np.where(arrays.integer, "I", "C"))
        model.variables.add(arrays.cost.tolist(), arrays.lower.tolist(), arrays.upper.tolist(), kinds)
        model.objective.set_offset(arrays.offset)
        senses = "".join("GEL"[sense + 1] for sense in arrays.sense)
        model.linear_constraints.add(arrays.rows(), senses, arrays.limit.tolist())
        if arrays.start is not None:
            start = [list(range(len(arrays.start))), arrays.start.tolist()]
            model.MIP_starts.add(start, model.MIP_starts.effort_level.auto)

        class LookUp(MIPInfoCallback):
            best = np.inf

            def __call__(self) -> None:
                if self.has_incumbent() and self.get_incumbent_objective_value() < self.best:
                    self.best = self.get_incumbent_objective_value()
                    report.answer(self.get_incumbent_values())
                if report.should_stop():
                    self.abort()

        model.register_callback(LookUp)
        model.solve()
        solution = model.solution
        if solution.is_primal_feasible():
            report.answer(solution.get_values())
            report.bound(solution.MIP.get_best_objective())
        status = solution.status[solution.get_status()]
        stem = re.sub("_(in)?feasible$", "", status) if "limit" in status or "abort" in status else status
        return ENDINGS.get(stem, status)
