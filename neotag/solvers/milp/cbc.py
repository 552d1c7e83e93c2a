"""CBC, run as the ``cbc`` program."""

import math
import re
import shutil
import time
from collections.abc import Mapping
from typing import Any

from neotag.errors import InputError
from neotag.evaluation.solver_output import Claim, parse_cbc
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import MilpSolver, Outcome, refuse_options, unbounded
from neotag.solvers.milp.lp_file import LpFile
from neotag.solvers.milp.process import ask, run_process, scratch_folder

# Preprocessing can call a feasible model infeasible when the time limit falls inside it.
_DEFAULTS = {"preprocess": "off", "ratioGap": 0, "allowableGap": 0, "increment": 1e-7, "timeMode": "elapsed"}
_COMPLAINT = re.compile(
    r"^(No match|Short match|Multiple matches|String of|<Possible options)|was provided for", re.M
)


class Cbc(MilpSolver):
    name = "cbc"
    install_hint = (
        "Install it with: apt install coinor-cbc, brew install cbc, or conda install -c conda-forge coincbc"
    )

    def available(self) -> bool:
        return shutil.which("cbc") is not None

    def check_options(self, options: Mapping[str, Any]) -> None:
        refuse_options(
            self.name, options, ("cuto", "max", "direction"), allowed=("maxn", "maxs", "maxit", "maxf")
        )
        for name, value in options.items():
            # CBC only complains, and carries on without the option.
            log = ask(["cbc", *_arguments({name: value}), "-quit"]).log
            if complaint := _COMPLAINT.search(log):
                unknown = "match" in complaint[0].lower()
                fault = f"has no option {name!r}" if unknown else f"does not accept {value!r} for {name!r}"
                raise InputError(f"The solver cbc {fault}.")

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        run = settings.run
        with scratch_folder() as folder:
            model = LpFile.write(instance, folder / "model.lp")
            if run.should_stop:
                return Outcome(Status.UNKNOWN)
            # A seed of 0 would mean the time of day.
            seed = settings.seed % (2**31 - 1) + 1
            options: dict[str, Any] = _DEFAULTS | {"randomSeed": seed, "randomCbcSeed": seed}
            if math.isfinite(run.remaining):
                # It looks at the clock seldom, and writes nothing if it has to be killed.
                options["seconds"] = max(0.01, 0.9 * run.remaining)
            command = ["cbc", *_arguments(options | dict(settings.options)), "-import", "model.lp"]
            if settings.warm_start:
                lines = (f"{at} {name} {value}\n" for at, (name, value) in enumerate(model.start().items()))
                (folder / "start.sol").write_text("".join(lines), encoding="ascii")
                command += ["-mipstart", "start.sol"]
            started = time.monotonic()
            ended = run_process([*command, "-solve", "-solution", "answer.sol"], folder, run, self.name)
            cut_short = ended.stopped or time.monotonic() - started >= options.get("seconds", math.inf)
            if ended.code == 0 and (folder / "answer.sol").exists():
                claim = parse_cbc((folder / "answer.sol").read_text(encoding="ascii"))
            elif ended.stopped:
                claim = Claim(self.name, Status.UNKNOWN)
            else:
                raise ended.failure(self.name)
        if claim.status in (Status.OPTIMAL, Status.FEASIBLE):
            model.load(claim.values)
        return interpret(claim, ended.log, cut_short)


def interpret(claim: Claim, log: str, cut_short: bool) -> Outcome:
    if claim.status is Status.UNKNOWN and "unbounded" in log and not cut_short:
        raise unbounded()
    if cut_short and claim.status is Status.INFEASIBLE:
        return Outcome(Status.UNKNOWN)
    if cut_short and claim.status is Status.OPTIMAL:
        # A relaxation that the clock ended is taken for an infeasible one, which also closes the tree.
        return Outcome(Status.FEASIBLE)
    if claim.status is Status.OPTIMAL and "within gap tolerance" not in log:
        return Outcome(Status.OPTIMAL, claim.objective)
    status = Status.FEASIBLE if claim.status is Status.OPTIMAL else claim.status
    # For the same reason the tree's bound counts only if the clock did not end the search.
    line = "Continuous objective value is" if cut_short else "Lower bound:"
    if (
        printed := re.search(rf"^{line} +(-?\d{{1,15}}(?:\.\d+)?(?:e[-+]0\d)?)(?: - |$)", log, re.MULTILINE)
    ) is None:
        return Outcome(status)
    # It is printed to six digits, or to three decimals.
    return Outcome(status, float(printed[1]) - max(1e-3, 1e-5 * abs(float(printed[1]))))


def _arguments(options: Mapping[str, Any]) -> list[str]:
    spelt = {
        name: ("on" if value else "off") if isinstance(value, bool) else value
        for name, value in options.items()
    }
    return [word for name, value in spelt.items() for word in (f"-{name.lstrip('-')}", str(value))]
