"""GLPK, run as the ``glpsol`` program. It draws no random numbers, so it takes no seed."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.evaluation.solver_output import Claim, parse_glpk
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import MilpSolver, Outcome, refuse_options, unbounded
from neotag.solvers.milp.lp_file import LpFile
from neotag.solvers.milp.process import ask, run_process, scratch_folder

# glpsol writes nothing when it is interrupted, and counts its time limit in whole seconds and for each
# phase. So it saves every incumbent, which it can do only without its presolver, and is then stopped.
_COMMAND = ("glpsol", "--lp", "model.lp", "--nointopt", "--save", "incumbent-*.sol", "--write", "answer.sol")


class Glpk(MilpSolver):
    name = "glpk"
    install_hint = (
        "Install it with: apt install glpk-utils, brew install glpk, or conda install -c conda-forge glpk"
    )

    def available(self) -> bool:
        return shutil.which("glpsol") is not None

    def check_options(self, options: Mapping[str, Any]) -> None:
        refuse_options(self.name, options, ("max", "nomip", "objbnd", "interior", "minisat"))
        if options and (checked := ask(["glpsol", *_arguments(options), "--version"])).code != 0:
            complaint = checked.log.strip().splitlines()[-1].removesuffix("; try glpsol --help")
            raise InputError(f"The solver glpk does not accept its options: {complaint}.")

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        run = settings.run
        with scratch_folder() as folder:
            model = LpFile.write(instance, folder / "model.lp")
            if run.should_stop:
                return Outcome(Status.UNKNOWN)
            command = [*_COMMAND, *_arguments(settings.options)]
            if settings.warm_start and any(not each.is_continuous() for each in model.variables.values()):
                (folder / "start.sol").write_text(_start(instance, model), encoding="ascii")
                command += ["--use", "start.sol"]
            if run.time_limit is not None and "tmlim" not in settings.options:
                # In case this process is killed before it can stop glpsol.
                command += ["--tmlim", str(min(int(run.remaining) + 2, 2_000_000))]
            ended = run_process(command, folder, run, self.name)
            if ended.code != 0 and not ended.stopped:
                raise ended.failure(self.name)
            claim = _best_claim(folder, list(model.variables))
        if claim.status in (Status.OPTIMAL, Status.FEASIBLE):
            model.load(claim.values)
        return interpret(claim, ended.log)


def interpret(claim: Claim, log: str) -> Outcome:
    if claim.status is Status.OPTIMAL:
        return Outcome(Status.OPTIMAL, claim.objective)
    if claim.status is Status.INFEASIBLE or re.search("HAS NO (PRIMAL )?FEASIBLE SOLUTION", log):
        return Outcome(Status.INFEASIBLE)
    if re.search("UNBOUNDED|HAS NO DUAL FEASIBLE", log):
        raise unbounded()
    bounds = re.findall(r"^\+ *\d+: .* >= +(-?\d\.\d+e[-+]\d+) ", log, re.MULTILINE)
    return Outcome(claim.status, float(bounds[-1]) if bounds else None)


def _best_claim(folder: Path, columns: list[str]) -> Claim:
    """The final answer, or else the last incumbent that was written whole."""
    incumbents = sorted(
        folder.glob("incumbent-*.sol"), key=lambda path: (len(path.name), path.name), reverse=True
    )
    for path in [*folder.glob("answer.sol"), *incumbents]:
        try:
            return parse_glpk(path.read_text(encoding="ascii"), columns)
        except ValueError:
            continue
    return Claim("glpk", Status.UNKNOWN)


def _start(instance: Any, model: LpFile) -> str:
    objective = pyo.value(next(instance.component_data_objects(pyo.Objective, active=True)))
    rows = [f"i {at} 0" for at in range(1, model.rows + 1)]
    columns = [f"j {at} {value}" for at, value in enumerate(model.start().values(), 1)]
    return "\n".join([f"s mip {len(rows)} {len(columns)} f {objective}", *rows, *columns, "e o f\n"])


def _arguments(options: Mapping[str, Any]) -> list[str]:
    """A switch is given as True, and left out when False."""
    words = []
    for name, value in options.items():
        if value is not False:
            words += [f"--{name.lstrip('-')}"] + (
                [] if value in ("", None) or value is True else [str(value)]
            )
    return words
