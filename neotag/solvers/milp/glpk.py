"""GLPK, run as the ``glpsol`` program. It draws no random numbers, so it takes no seed."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neotag.errors import InputError
from neotag.evaluation.solver_output import SolverOutput, parse_glpk
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import (
    NO_SOLUTION,
    Outcome,
    objective_value,
    unbounded,
)
from neotag.solvers.milp.process import Scratch, ask
from neotag.solvers.milp.program import LpFile, ProgramSolver, limit_in

# glpsol writes nothing when it is interrupted, and counts its time limit in whole seconds and for each
# phase. So it saves every incumbent, which it can do only without its presolver, and is then stopped.
_COMMAND = ("glpsol", "--lp", "model.lp", "--nointopt", "--save", "incumbent-*.sol", "--write", "answer.sol")

# glpsol has no node limit. But it counts its own memory, which grows with the nodes that wait, and stops
# at a limit on that. These sizes are measured.
_BYTES_PER_NONZERO = 350
_BYTES_PER_LINE = 600  # an inequality or a variable
_BYTES_PER_NODE = 700
_TREE_IS_FULL = "memory allocation limit exceeded"

_LIMITS_IN_LOG = {
    _TREE_IS_FULL: StopReason.NODE_LIMIT,
    "GAP TOLERANCE REACHED": StopReason.GAP_LIMIT,
    "TIME LIMIT EXCEEDED": StopReason.TIME_LIMIT,
}


class Glpk(ProgramSolver):
    name = "glpk"
    program = "glpsol"
    install_hint = (
        "Install it with: apt install glpk-utils, brew install glpk, or conda install -c conda-forge glpk"
    )
    refused = "max nomip objbnd interior minisat"
    harmless = """
        tmlim memlim mipgap first last mostf drtom pcost dfs bfs bestp bestb intopt nointopt fpump gomory
        mir cover clique cuts primal dual std adv bib steep nosteep presol nopresol scale noscale log seed
    """

    def check_options(self, options: Mapping[str, Any]) -> None:
        super().check_options(options)
        if options and (checked := ask(["glpsol", *_arguments(options), "--version"])).code != 0:
            complaint = checked.log.strip().splitlines()[-1].removesuffix("; try glpsol --help")
            raise InputError(f"The solver glpk does not accept its options: {complaint}.")

    def run(
        self, place: Scratch, instance: Any, model: LpFile, settings: Settings
    ) -> tuple[SolverOutput, Outcome]:
        options = {} if settings.node_limit is None else {"memlim": _megabytes(model, settings.node_limit)}
        command = [*_COMMAND, *_arguments(options | dict(settings.options))]
        has_integers = any(not each.is_continuous() for each in model.variables.values())
        # After its presolver, glpsol reads a start as one of the presolved model, and returns nonsense.
        if settings.warm_start and has_integers and "--intopt" not in command:
            (place.folder / "start.sol").write_text(_start(instance, model), encoding="ascii")
            command += ["--use", "start.sol"]
        ended = place.run(command, settings.run, self.name)
        if ended.code != 0 and not ended.stopped and _TREE_IS_FULL not in ended.log:
            raise ended.failure(self.name)
        claim = _best_claim(place.folder, list(model.variables))
        return claim, interpret(claim, ended.log)


def interpret(claim: SolverOutput, log: str) -> Outcome:
    if claim.status is Status.OPTIMAL:
        return Outcome(Status.OPTIMAL, claim.objective, StopReason.FINISHED)
    if claim.status is Status.INFEASIBLE or re.search("HAS NO (PRIMAL )?FEASIBLE SOLUTION", log):
        return NO_SOLUTION
    if re.search("UNBOUNDED|HAS NO DUAL FEASIBLE", log):
        raise unbounded()
    reason = limit_in(log, _LIMITS_IN_LOG, StopReason.INTERRUPTED)
    # It prints its bound with each better answer, and also every few seconds, which differs between runs.
    mark = ">>>>>" if reason is StopReason.NODE_LIMIT else ""
    bounds = re.findall(rf"^\+ *\d+: {mark}.* >= +(-?\d\.\d+e[-+]\d+) ", log, re.MULTILINE)
    return Outcome(claim.status, float(bounds[-1]) if bounds else None, reason)


def _megabytes(model: LpFile, nodes: int) -> int:
    lines = model.inequalities + len(model.variables)
    return math.ceil(
        (_BYTES_PER_NONZERO * model.nonzeros + _BYTES_PER_LINE * lines + _BYTES_PER_NODE * nodes) / 2**20
    )


def _best_claim(folder: Path, columns: list[str]) -> SolverOutput:
    """The final answer, or else the last incumbent that was written whole."""
    incumbents = sorted(
        folder.glob("incumbent-*.sol"), key=lambda path: (len(path.name), path.name), reverse=True
    )
    for path in [*folder.glob("answer.sol"), *incumbents]:
        try:
            return parse_glpk(path.read_text(encoding="ascii"), columns)
        except ValueError:
            continue
    return SolverOutput("glpk", Status.UNKNOWN)


def _start(instance: Any, model: LpFile) -> str:
    objective = objective_value(instance)
    inequalities = [f"i {at} 0" for at in range(1, model.inequalities + 1)]
    columns = [f"j {at} {value}" for at, value in enumerate(model.start().values(), 1)]
    heading = f"s mip {len(inequalities)} {len(columns)} f {objective}"
    return "\n".join([heading, *inequalities, *columns, "e o f\n"])


def _arguments(options: Mapping[str, Any]) -> list[str]:
    """A switch is given as True, and left out when False."""
    words: list[str] = []
    for name, value in options.items():
        if value is False:
            continue
        words.append(f"--{name.lstrip('-')}")
        if value is not True and value not in ("", None):
            words.append(str(value))
    return words
