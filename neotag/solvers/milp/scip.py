"""SCIP, through PySCIPOpt."""

from typing import Any

from neotag.results import Status, StopReason
from neotag.solvers.milp.arrays import Arrays
from neotag.solvers.milp.base import bad_option
from neotag.solvers.milp.library import UNBOUNDED, Ending, LibrarySolver, OptionNames, Report

ENDINGS: dict[str, Ending] = {
    "optimal": Status.OPTIMAL,
    "infeasible": Status.INFEASIBLE,
    "inforunbd": UNBOUNDED,
    "unbounded": UNBOUNDED,
    "gaplimit": StopReason.GAP_LIMIT,
    "primallimit": StopReason.GAP_LIMIT,
    "duallimit": StopReason.GAP_LIMIT,
    "nodelimit": StopReason.NODE_LIMIT,
    "totalnodelimit": StopReason.NODE_LIMIT,
    "stallnodelimit": StopReason.NODE_LIMIT,
    "sollimit": StopReason.ITERATION_LIMIT,
    "bestsollimit": StopReason.ITERATION_LIMIT,
    "restartlimit": StopReason.ITERATION_LIMIT,
    "memlimit": StopReason.ITERATION_LIMIT,
    "timelimit": StopReason.TIME_LIMIT,
    "userinterrupt": StopReason.INTERRUPTED,
}


class Scip(LibrarySolver):
    name = "scip"
    package = "pyscipopt"
    install_hint = "Install it with: pip install pyscipopt"
    option_names = OptionNames(
        "limits/gap", "limits/absgap", "randomization/randomseedshift", "limits/time", "limits/totalnodes"
    )
    harmless = """
        limits/gap limits/absgap limits/time limits/*nodes limits/solutions limits/bestsol limits/memory
        randomization/* display/* heuristics/* separating/*/freq separating/maxrounds* branching/*/priority
        nodeselection/* presolving/maxrounds presolving/maxrestarts lp/threads misc/usesymmetry
    """

    def open(self) -> Any:
        import pyscipopt

        return pyscipopt.Model()

    def set_option(self, model: Any, name: str, value: Any) -> None:
        try:
            model.setParam(name, value)
        except (KeyError, TypeError, ValueError) as error:
            raise bad_option(self.name, name, value, known=not isinstance(error, KeyError)) from error

    def optimize(self, model: Any, arrays: Arrays, report: Report) -> Ending:
        from pyscipopt import SCIP_EVENTTYPE, ExprCons, quicksum

        variables = [
            model.addVar(vtype="I" if whole else "C", lb=lower, ub=upper, obj=cost)
            for whole, lower, upper, cost in zip(
                arrays.integer, arrays.lower, arrays.upper, arrays.cost, strict=True
            )
        ]
        model.addObjoffset(arrays.offset)
        for row, lower, upper in zip(arrays.rows(), arrays.row_lower, arrays.row_upper, strict=True):
            total = quicksum(factor * variables[at] for at, factor in zip(*row, strict=True))
            model.addCons(ExprCons(total, float(lower), float(upper)))
        if arrays.start is not None:
            start = model.createSol()
            for variable, value in zip(variables, arrays.start, strict=True):
                start[variable] = value
            model.addSol(start)

        def keep_best(*_: Any) -> None:
            best = model.getBestSol()
            report.answer([best[variable] for variable in variables])

        model.attachEventHandlerCallback(keep_best, [SCIP_EVENTTYPE.BESTSOLFOUND])
        if report.should_stop():  # from here on SCIP catches the interrupt itself
            return StopReason.INTERRUPTED
        model.optimize()
        if model.getNSols():
            keep_best()
        report.bound(model.getDualbound())
        return ENDINGS.get(model.getStatus(), model.getStatus())
