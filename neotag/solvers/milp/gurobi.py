"""Gurobi, through gurobipy."""

from typing import Any

import numpy as np

from neotag.results import Status, StopReason
from neotag.solvers.milp.arrays import Arrays
from neotag.solvers.milp.base import bad_option
from neotag.solvers.milp.library import UNBOUNDED, Ending, LibrarySolver, OptionNames, Report

ENDINGS: dict[str, Ending] = {
    "OPTIMAL": Status.OPTIMAL,
    "INFEASIBLE": Status.INFEASIBLE,
    "INF_OR_UNBD": UNBOUNDED,
    "UNBOUNDED": UNBOUNDED,
    "CUTOFF": StopReason.FINISHED,
    "SUBOPTIMAL": StopReason.STALLED,
    "USER_OBJ_LIMIT": StopReason.GAP_LIMIT,
    "NODE_LIMIT": StopReason.NODE_LIMIT,
    "ITERATION_LIMIT": StopReason.ITERATION_LIMIT,
    "SOLUTION_LIMIT": StopReason.ITERATION_LIMIT,
    "WORK_LIMIT": StopReason.ITERATION_LIMIT,
    "MEM_LIMIT": StopReason.ITERATION_LIMIT,
    "TIME_LIMIT": StopReason.TIME_LIMIT,
    "INTERRUPTED": StopReason.INTERRUPTED,
}


class Gurobi(LibrarySolver):
    name = "gurobi"
    package = "gurobipy"
    install_hint = "Install it with: pip install gurobipy (a large model needs a licence)"
    option_names = OptionNames("MIPGap", "MIPGapAbs", "Seed", "TimeLimit", "NodeLimit")
    harmless = """
        threads seed timelimit nodelimit worklimit solutionlimit softmemlimit mipgap mipgapabs mipfocus
        heuristics norelheur* rins presolve prepasses aggregate symmetry method nodemethod varbranch branchdir
        *cuts cutpasses numericfocus integralityfocus concurrentmip nodefile* improvestart* outputflag
        logfile logtoconsole displayinterval
    """

    def open(self) -> Any:
        import gurobipy

        model = gurobipy.Model()
        model.resetParams()  # a gurobi.env file may hold a cutoff that nobody told us of
        return model

    def set_option(self, model: Any, name: str, value: Any) -> None:
        import gurobipy

        known = False
        try:
            value_type = model.getParamInfo(name)[1]
            known = True
            model.setParam(name, value_type(value))
        except (gurobipy.GurobiError, TypeError, ValueError) as error:
            raise bad_option(self.name, name, value, known) from error

    def optimize(self, model: Any, arrays: Arrays, report: Report) -> Ending:
        from gurobipy import GRB
        from scipy import sparse

        shape = (len(arrays.limit), len(arrays.cost))
        kinds = np.where(arrays.integer, "I", "C")
        variables = model.addMVar(len(arrays.cost), arrays.lower, arrays.upper, arrays.cost, kinds)
        model.ObjCon = arrays.offset
        matrix = sparse.csr_array((arrays.data, arrays.indices, arrays.indptr), shape)
        model.addMConstr(matrix, variables, np.array([">", "=", "<"])[arrays.sense + 1], arrays.limit)
        if arrays.start is not None:
            variables.Start = arrays.start

        def look_up(model: Any, where: int) -> None:
            if where == GRB.Callback.MIPSOL and (
                model.cbGet(GRB.Callback.MIPSOL_OBJ) <= model.cbGet(GRB.Callback.MIPSOL_OBJBST)
            ):
                report.answer(model.cbGetSolution(variables))
            if report.should_stop():
                model.terminate()

        model.optimize(look_up)
        if model.SolCount:
            report.answer(variables.X)
        if model.IsMIP:
            report.bound(getattr(model, "ObjBound", np.inf))
        endings = {getattr(GRB, name): ending for name, ending in ENDINGS.items()}
        return endings.get(model.Status, str(model.Status))
