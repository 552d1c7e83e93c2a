"""CBC, run as the ``cbc`` program."""

import math
import re
import time
from collections.abc import Mapping
from typing import Any

from neotag.evaluation.solver_output import SolverOutput, parse_cbc
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import ANSWERED, Outcome, bad_option, matches, on_or_off, unbounded
from neotag.solvers.milp.process import Scratch, ask
from neotag.solvers.milp.program import LpFile, ProgramSolver, limit_in

# Preprocessing can call a feasible model infeasible when the time limit falls inside it.
_DEFAULTS = {"preprocess": "off", "ratioGap": 0, "allowableGap": 0, "increment": 1e-7, "timeMode": "elapsed"}
_COMPLAINT = re.compile(
    r"^(No match|Short match|Multiple matches|String of|<Possible options)|was provided for", re.M
)
_LIMITS_IN_LOG = {
    "Stopped on time": StopReason.TIME_LIMIT,
    "Stopped on node limit": StopReason.NODE_LIMIT,
    "Stopped on": StopReason.ITERATION_LIMIT,
    "within gap tolerance": StopReason.GAP_LIMIT,
}


class Cbc(ProgramSolver):
    name = program = "cbc"
    install_hint = (
        "Install it with: apt install coinor-cbc, brew install cbc, or conda install -c conda-forge coincbc"
    )
    # CBC takes any beginning of a name that is long enough to be unique.
    refused = "cuto* max maxim* direction"
    harmless = """
        sec* ratio* allow* maxn* maxso* randoms* randomc* threads log* slog* presolve strong* trust* node*
        passc* passf* passt* cutd* cuts* clique* flow* gomory* knapsack* mixed* probing* two* zero
        zeroh* heur* combine* diving* feas* greedy* rens rins round*
    """

    def check_options(self, options: Mapping[str, Any]) -> None:
        super().check_options(options)
        for name, value in options.items():
            # CBC only complains, and carries on without the option.
            if complaint := _COMPLAINT.search(ask(["cbc", *_arguments({name: value}), "-quit"]).log):
                raise bad_option(self.name, name, value, known="match" not in complaint[0].lower())

    def run(
        self, place: Scratch, instance: Any, model: LpFile, settings: Settings
    ) -> tuple[SolverOutput, Outcome]:
        options = _options(settings)
        answer = place.folder / "answer.sol"
        command = ["cbc", *_arguments(options), "-import", "model.lp"]
        if settings.warm_start:
            lines = (f"{at} {name} {value}\n" for at, (name, value) in enumerate(model.start().items()))
            (place.folder / "start.sol").write_text("".join(lines), encoding="ascii")
            command += ["-mipstart", "start.sol"]
        started = time.monotonic()
        ended = place.run([*command, "-solve", "-solution", answer.name], settings.run, self.name)
        seconds = time.monotonic() - started
        if ended.code == 0 and answer.exists():
            claim = parse_cbc(answer.read_text(encoding="ascii"))
        elif ended.stopped:
            claim = SolverOutput(self.name, Status.UNKNOWN)
        else:
            raise ended.failure(self.name)
        late = any(matches(name, "sec*") and seconds >= float(value) for name, value in options.items())
        return claim, interpret(claim, ended.log, cut_short=ended.stopped or late)


def _options(settings: Settings) -> dict[str, Any]:
    # A seed of 0 would mean the time of day.
    seed = settings.seed % (2**31 - 1) + 1
    options: dict[str, Any] = _DEFAULTS | {"randomSeed": seed, "randomCbcSeed": seed}
    if math.isfinite(settings.run.remaining):
        # It looks at the clock seldom, and writes nothing if it has to be killed.
        options["seconds"] = max(0.01, 0.9 * settings.run.remaining)
    if settings.node_limit is not None:
        options["maxNodes"] = settings.node_limit
    return options | dict(settings.options)


def interpret(claim: SolverOutput, log: str, cut_short: bool) -> Outcome:
    if claim.status is Status.UNKNOWN and "unbounded" in log and not cut_short:
        raise unbounded()
    reason = StopReason.INTERRUPTED if cut_short else limit_in(log, _LIMITS_IN_LOG, StopReason.FINISHED)
    status = Status.FEASIBLE if claim.status in ANSWERED else Status.UNKNOWN
    if claim.status in (Status.OPTIMAL, Status.INFEASIBLE):
        if reason is StopReason.FINISHED:
            return Outcome(claim.status, claim.objective, reason)
        if cut_short:  # a relaxation that the clock ended is taken for an infeasible one, and closes the tree
            return Outcome(status, None, reason)
    # For the same reason the tree's bound counts only if the clock did not end the search.
    by_clock = reason in (StopReason.INTERRUPTED, StopReason.TIME_LIMIT)
    line = "Continuous objective value is" if by_clock else "Lower bound:"
    printed = re.search(rf"^{line} +(-?\d{{1,15}}(?:\.\d+)?(?:e[-+]0\d)?)(?: - |$)", log, re.MULTILINE)
    if printed is None:
        return Outcome(status, None, reason)
    # It is printed to six digits, or to three decimals.
    return Outcome(status, float(printed[1]) - max(1e-3, 1e-5 * abs(float(printed[1]))), reason)


def _arguments(options: Mapping[str, Any]) -> list[str]:
    return [word for name, value in options.items() for word in (f"-{name.lstrip('-')}", on_or_off(value))]
