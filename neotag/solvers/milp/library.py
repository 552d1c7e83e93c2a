"""The base class of solvers that come as a Python library, and the child process that runs them.

A library may ignore the clock for long, print, take over Ctrl-C or fix options for a whole process. In a
child none of that reaches the user's program, and the solver can always be killed. The child saves each
better answer at once, so killing it loses nothing.
"""

import importlib.util
import math
import pickle
import signal
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from neotag.control import Run
from neotag.errors import InputError, SolverError
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.arrays import Arrays, compile_instance
from neotag.solvers.milp.base import ANSWERED, NO_SOLUTION, STOPPED_EARLY, Backend, Outcome, unbounded
from neotag.solvers.milp.process import scratch

UNBOUNDED = "unbounded or infeasible"
Ending = Status | StopReason | str
"""How a library's run ended: with a proof, at a limit, or `UNBOUNDED`. Any other text is a failure."""

_CHILD = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"


@dataclass(frozen=True)
class OptionNames:
    """What a solver calls the options that neotag sets."""

    relative_gap: str
    absolute_gap: str
    seed: str
    seconds: str
    nodes: str

    def defaults(self, settings: Settings) -> dict[str, Any]:
        """Both gaps are 0, so that "optimal" is a proof."""
        options: dict[str, Any] = {self.relative_gap: 0.0, self.absolute_gap: 0.0}
        options[self.seed] = settings.seed % 2_000_000_000
        if settings.node_limit is not None:
            options[self.nodes] = settings.node_limit
        return options


@dataclass
class Report:
    """What a run has found so far: its ``values``, ``bound``, and at last its ``ending`` or ``error``."""

    should_stop: Callable[[], bool]
    folder: Path | None = None
    found: dict[str, Any] = field(default_factory=dict)

    def keep(self, name: str, value: Any) -> None:
        self.found[name] = value
        if self.folder is not None:
            (self.folder / "partial").write_bytes(pickle.dumps(value))
            (self.folder / "partial").replace(self.folder / f"{name}.found")

    def answer(self, values: Any) -> None:
        self.keep("values", np.array(values, dtype=float))

    def bound(self, bound: float) -> None:
        # Each library writes "no bound" as another huge number.
        if abs(bound) < 1e19 and bound != self.found.get("bound"):
            self.keep("bound", float(bound))


class LibrarySolver(Backend):
    """A subclass gives `open`, `set_option` and `optimize`. Only they import the library."""

    package: ClassVar[str]
    option_names: ClassVar[OptionNames]

    def open(self) -> Any:
        """The library's own object for an empty model, with every option at its default."""
        raise NotImplementedError

    def set_option(self, model: Any, name: str, value: Any) -> None:
        """Set one option, or raise `bad_option`."""
        raise NotImplementedError

    def optimize(self, model: Any, arrays: Arrays, report: Report) -> Ending:
        """Solve, and give `report` each better answer and bound."""
        raise NotImplementedError

    def available(self) -> bool:
        return importlib.util.find_spec(self.package) is not None

    def check_options(self, options: Mapping[str, Any]) -> None:
        super().check_options(options)
        if options:
            self._run_in_child(None, options, Run())

    def minimize(self, instance: Any, settings: Settings) -> Outcome:
        if (compiled := compile_instance(instance, settings.warm_start)) is None:
            return NO_SOLUTION
        variables, arrays = compiled
        if settings.run.should_stop:
            return STOPPED_EARLY
        if not variables:  # some libraries give no status for an empty model
            holds = (arrays.row_lower <= 0).all() and (arrays.row_upper >= 0).all()
            return Outcome(Status.OPTIMAL if holds else Status.INFEASIBLE, None, StopReason.FINISHED)
        found = self.run(arrays, settings)
        outcome = self.interpret(found, arrays.bounded)
        if outcome.status in ANSWERED:
            for variable, value in zip(variables, found["values"].tolist(), strict=True):
                variable.set_value(value, skip_validation=True)
        return outcome

    def run(self, arrays: Arrays, settings: Settings) -> Mapping[str, Any]:
        """What the solver's `Report` holds at the end."""
        options = self.option_names.defaults(settings) | dict(settings.options)
        return self._run_in_child(arrays, options, settings.run)

    def run_here(
        self, arrays: Arrays | None, options: Mapping[str, Any], seconds: float, report: Report
    ) -> None:
        """Run in this process. Without `arrays`, only try the options."""
        model = self.open()
        clock = {self.option_names.seconds: max(0.0, seconds)} if math.isfinite(seconds) else {}
        for name, value in (clock | dict(options)).items():
            self.set_option(model, name, value)
        if arrays is not None:
            report.keep("ending", self.optimize(model, arrays, report))

    def interpret(self, found: Mapping[str, Any], bounded: bool) -> Outcome:
        ending = found.get("ending", StopReason.INTERRUPTED)
        if ending is Status.OPTIMAL and "values" in found:
            return Outcome(Status.OPTIMAL, found.get("bound"), StopReason.FINISHED)
        if isinstance(ending, StopReason):
            return Outcome(
                Status.FEASIBLE if "values" in found else Status.UNKNOWN, found.get("bound"), ending
            )
        if ending is Status.INFEASIBLE or (ending == UNBOUNDED and bounded):
            return NO_SOLUTION
        if ending == UNBOUNDED:
            raise unbounded()
        raise SolverError(f"The solver {self.name} failed with the status {ending}.")

    def _run_in_child(self, arrays: Arrays | None, options: Mapping[str, Any], run: Run) -> dict[str, Any]:
        with scratch() as place:
            request = self, arrays, dict(options), time.time() + run.remaining
            (place.folder / "request").write_bytes(pickle.dumps(request))
            command = [sys.executable, "-c", _CHILD, str(place.folder), *map(str, sys.path)]
            # A file that an option names, such as a log, belongs in the user's folder.
            ended = place.run(command, run, self.name, in_folder=False)
            found = {path.stem: pickle.loads(path.read_bytes()) for path in place.folder.glob("*.found")}
        if "error" in found and not ended.stopped:
            raise found["error"]
        if ended.code != 0 and not ended.stopped:
            raise ended.failure(self.name)
        return found


def serve(folder: str) -> None:
    """The child's whole life: run the request in `folder`, and save there what is found."""
    interrupts: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    solver, arrays, options, deadline = pickle.loads(Path(folder, "request").read_bytes())
    report = Report(lambda: bool(interrupts), Path(folder))
    try:
        solver.run_here(arrays, options, deadline - time.time(), report)
    except InputError as error:
        report.keep("error", error)
    except Exception as error:  # each vendor has exceptions of its own, for example for a licence
        report.keep("error", SolverError(f"The solver {solver.name} failed: {' '.join(str(error).split())}"))
