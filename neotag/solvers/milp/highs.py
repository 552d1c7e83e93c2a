"""HiGHS, through highspy."""

import importlib.util
import json
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pyomo.common.errors import InfeasibleConstraintException, PyomoException
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat
from scipy import sparse

from neotag.control import Run
from neotag.errors import InputError, SolverError
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import MilpSolver, Outcome, refuse_options, unbounded
from neotag.solvers.milp.process import run_process, scratch_folder

# HiGHS does not look at the clock in parts of presolve and of the root node, which last long in a large
# model. That runs in a child process, which can be killed; a small one is not worth the child's start-up.
MAX_NONZEROS_IN_PROCESS = 30_000

_LIMITS = {
    "kTimeLimit",
    "kIterationLimit",
    "kSolutionLimit",
    "kInterrupt",
    "kHighsInterrupt",
    "kObjectiveTarget",
}


class Highs(MilpSolver):
    name = "highs"
    install_hint = "Install it with: pip install highspy"

    def available(self) -> bool:
        return importlib.util.find_spec("highspy") is not None

    def check_options(self, options: Mapping[str, Any]) -> None:
        refuse_options(self.name, options, ("objective_bound", "solve_relaxation"))
        _typed(options)

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        run = settings.run
        columns, arrays = _compile(instance, settings.warm_start)
        if run.should_stop:
            return Outcome(Status.UNKNOWN)
        if not columns:  # HiGHS gives no status for an empty model
            holds = (arrays["row_lower"] <= 0).all() and (arrays["row_upper"] >= 0).all()
            return Outcome(Status.OPTIMAL if holds else Status.INFEASIBLE)
        options = {"mip_rel_gap": 0.0, "mip_abs_gap": 0.0, "random_seed": settings.seed % 2**31}
        options |= _typed(settings.options)
        # Options such as `threads` are fixed for a whole process, and a log would mix with our output.
        if len(arrays["data"]) <= MAX_NONZEROS_IN_PROCESS and not settings.options:
            from neotag.solvers.milp.highs_worker import run_highs

            def should_stop() -> bool:
                run.report(self.name)
                return run.should_stop

            found: dict[str, Any] = {}
            # In a small model, restarting the root costs more than its presolve saves.
            options |= {"time_limit": run.remaining, "mip_allow_restart": False}
            run_highs(arrays, options, should_stop, found.__setitem__)
        else:
            found = _solve_in_child(arrays, options, run)
        outcome = interpret(
            str(found.get("status", "kInterrupt")), "values" in found, found.get("bound"), arrays
        )
        if outcome.status in (Status.OPTIMAL, Status.FEASIBLE):
            for variable, value in zip(columns, found["values"].tolist(), strict=True):
                variable.set_value(value, skip_validation=True)
        return outcome


def interpret(status: str, has_answer: bool, bound: Any, arrays: Mapping[str, np.ndarray]) -> Outcome:
    bound = None if bound is None else float(bound)
    if status == "kOptimal" and has_answer:
        return Outcome(Status.OPTIMAL, bound)
    if status in _LIMITS:
        return Outcome(Status.FEASIBLE if has_answer else Status.UNKNOWN, bound)
    if status == "kInfeasible":
        return Outcome(Status.INFEASIBLE)
    if status in ("kUnbounded", "kUnboundedOrInfeasible"):
        cheapest = np.where(arrays["cost"] > 0, arrays["lower"], arrays["upper"])[arrays["cost"] != 0]
        if np.isfinite(cheapest).all():
            return Outcome(Status.INFEASIBLE)
        raise unbounded()
    raise SolverError(f"The solver highs failed with the status {status.removeprefix('k')}.")


def _typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with the types that HiGHS wants. It ignores a wrong one unless asked."""
    if not options:
        return {}
    import highspy

    highs, typed = highspy.Highs(), {}
    highs.setOptionValue("log_to_console", False)
    for name, value in options.items():
        if highs.getOptionType(name)[0] != highspy.HighsStatus.kOk:
            raise InputError(f"The solver highs has no option {name!r}.")
        text = ("on" if value else "off") if isinstance(value, bool) else str(value)
        if highs.setOptionValue(name, text) != highspy.HighsStatus.kOk:
            raise InputError(f"The solver highs does not accept {value!r} for {name!r}.")
        typed[name] = highs.getOptionValue(name)[1]
    return typed


def _compile(instance: Any, warm_start: bool) -> tuple[list[Any], dict[str, np.ndarray]]:
    try:
        form = LinearStandardFormCompiler().write(instance, format=StandardFormFormat.MIXED_STANDARD_FORM)
    except InfeasibleConstraintException:
        impossible = {"row_lower": np.ones(1), "row_upper": np.ones(1)}
        return [], impossible
    except (ValueError, PyomoException) as error:
        raise InputError(f"The model is not a mixed-integer linear program: {error}") from error
    columns, matrix = list(form.columns), sparse.csc_array(form.A)
    bounds = np.array([variable.bounds for variable in columns], dtype=float).reshape(-1, 2)
    sides, limits = np.array([row.bound_type for row in form.rows]), np.array(form.rhs, dtype=float)
    return columns, {
        "cost": form.c.toarray().ravel().astype(float),
        "offset": np.array(form.c_offset[0], dtype=float),
        "lower": np.where(np.isnan(bounds[:, 0]), -np.inf, bounds[:, 0]),
        "upper": np.where(np.isnan(bounds[:, 1]), np.inf, bounds[:, 1]),
        "row_lower": np.where(sides <= 0, limits, -np.inf),
        "row_upper": np.where(sides >= 0, limits, np.inf),
        "indptr": matrix.indptr.astype(np.int32),
        "indices": matrix.indices.astype(np.int32),
        "data": matrix.data.astype(float),
        "integer": np.array([not variable.is_continuous() for variable in columns], dtype=np.int32),
        "start": np.array([variable.value or 0 for variable in columns if warm_start], dtype=float),
    }


def _solve_in_child(arrays: Mapping[str, Any], options: Mapping[str, Any], run: Run) -> dict[str, Any]:
    with scratch_folder() as folder:
        np.savez(folder / "model.npz", **arrays)
        request = {"options": options, "deadline": time.time() + run.remaining}
        (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        script = Path(__file__).with_name("highs_worker.py")
        ended = run_process([sys.executable, "-P", str(script)], folder, run, Highs.name)
        if ended.code != 0 and not ended.stopped:
            raise ended.failure(Highs.name)
        saved = (folder / f"{name}.npy" for name in ("values", "bound", "status"))
        return {path.stem: np.load(path) for path in saved if path.exists()}
