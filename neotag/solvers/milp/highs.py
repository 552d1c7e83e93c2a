"""HiGHS, through highspy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.arrays import Arrays
from neotag.solvers.milp.base import bad_option, on_or_off
from neotag.solvers.milp.library import UNBOUNDED, Ending, LibrarySolver, OptionNames, Report

# HiGHS does not look at the clock in parts of presolve and of the root node, which last long in a large
# model. That runs in a child process, which can be killed; a small one is not worth the child's start-up.
MAX_NONZEROS_IN_PROCESS = 30_000

ENDINGS: dict[str, Ending] = {
    "kOptimal": Status.OPTIMAL,
    "kInfeasible": Status.INFEASIBLE,
    "kUnbounded": UNBOUNDED,
    "kUnboundedOrInfeasible": UNBOUNDED,
    "kTimeLimit": StopReason.TIME_LIMIT,
    "kIterationLimit": StopReason.ITERATION_LIMIT,
    "kSolutionLimit": StopReason.ITERATION_LIMIT,
    "kObjectiveTarget": StopReason.GAP_LIMIT,
    "kInterrupt": StopReason.INTERRUPTED,
    "kHighsInterrupt": StopReason.INTERRUPTED,
}


class Highs(LibrarySolver):
    name = "highs"
    package = "highspy"
    install_hint = "Install it with: pip install highspy"
    option_names = OptionNames("mip_rel_gap", "mip_abs_gap", "random_seed", "time_limit", "mip_max_nodes")
    refused = "objective_bound solve_relaxation"
    harmless = """
        presolve parallel threads random_seed time_limit objective_target output_flag log_* write_*
        solution_file simplex_strategy mip_rel_gap mip_abs_gap mip_max_* mip_heuristic_* mip_detect_symmetry
        mip_allow_* mip_pscost_minreliable mip_lp_age_limit mip_pool_* mip_min_logging_interval
        mip_improving_solution_* mip_root_presolve_only mip_lp_solver
    """

    def run(self, arrays: Arrays, settings: Settings) -> Mapping[str, Any]:
        # Options such as `threads` are fixed for a whole process, and a log would mix with our output.
        if len(arrays.data) > MAX_NONZEROS_IN_PROCESS or settings.options:
            return super().run(arrays, settings)

        def should_stop() -> bool:
            settings.run.report(self.name)
            return settings.run.should_stop

        # In a small model, restarting the root costs more than its presolve saves.
        options = self.option_names.defaults(settings) | {"mip_allow_restart": False}
        self.run_here(arrays, options, settings.run.remaining, report := Report(should_stop))
        return report.found

    def open(self) -> Any:
        import highspy

        model = highspy.Highs()
        model.setOptionValue("output_flag", False)
        return model

    def set_option(self, model: Any, name: str, value: Any) -> None:
        if model.setOptionValue(name, on_or_off(value)).name != "kOk":
            raise bad_option(self.name, name, value, known=model.getOptionType(name)[0].name == "kOk")

    def optimize(self, model: Any, arrays: Arrays, report: Report) -> Ending:
        import highspy

        model.passModel(
            *(len(arrays.cost), len(arrays.limit), len(arrays.data)),
            *(int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), arrays.offset),
            *(arrays.cost, arrays.lower, arrays.upper, arrays.row_lower, arrays.row_upper),
            *(arrays.indptr, arrays.indices, arrays.data, arrays.integer.astype(np.int32)),
        )
        if arrays.start is not None:
            model.setSolution(len(arrays.start), np.arange(len(arrays.start), dtype=np.int32), arrays.start)

        def look_up(event: Any) -> None:
            report.bound(event.data_out.mip_dual_bound)
            if report.should_stop():
                event.interrupt()

        model.cbMipInterrupt.subscribe(look_up)
        model.cbMipImprovingSolution.subscribe(lambda event: report.answer(event.data_out.mip_solution))
        model.run()
        info = model.getInfo()
        status = model.getModelStatus().name
        if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
            report.answer(model.getSolution().col_value)
        if arrays.integer.any() and info.mip_node_count >= 0:
            report.bound(info.mip_dual_bound)
        # HiGHS has one status for its limits on nodes and on solutions.
        if status == "kSolutionLimit" and info.mip_node_count >= model.getOptionValue("mip_max_nodes")[1]:
            return StopReason.NODE_LIMIT
        return ENDINGS.get(status, status.removeprefix("k"))
