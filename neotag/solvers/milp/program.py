"""The base class of solvers that are programs: they read an LP file, and write their answer to another."""

import io
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pyomo.common.errors import PyomoException
from pyomo.repn.plugins.lp_writer import LPWriter

from neotag.evaluation.solver_output import SolverOutput
from neotag.results import StopReason
from neotag.solvers.base import Settings
from neotag.solvers.milp.base import ANSWERED, STOPPED_EARLY, Backend, Outcome, not_linear
from neotag.solvers.milp.process import Scratch, scratch

_CONSTANT = "ONE_VAR_CONSTANT"


@dataclass(frozen=True)
class LpFile:
    """`variables` is in order of first appearance, which is how GLPK numbers them."""

    variables: dict[str, Any]
    inequalities: int
    nonzeros: int

    @classmethod
    def write(cls, instance: Any, path: Path) -> Self:
        stream = io.StringIO()
        try:
            written = LPWriter().write(
                instance, stream, allow_quadratic_objective=False, allow_quadratic_constraint=False
            )
        except (ValueError, PyomoException) as error:
            raise not_linear(error) from error
        text = stream.getvalue()
        path.write_text(text, encoding="utf-8")
        terms = re.findall(rf"^[-+\d][^ \n]* (x\d+|{_CONSTANT})$", text, re.MULTILINE)
        inequalities = re.findall(r"^[cr]_[elu]_", text, re.MULTILINE)
        variables = {name: written.symbol_map.bySymbol[name] for name in terms}
        return cls(variables, len(inequalities), len(terms))

    def start(self) -> dict[str, float]:
        """The values that the variables hold now."""
        return {name: 1 if name == _CONSTANT else each.value or 0 for name, each in self.variables.items()}

    def load(self, values: Mapping[str, float]) -> None:
        for name, variable in self.variables.items():
            if name != _CONSTANT:
                variable.set_value(values.get(name, 0.0), skip_validation=True)


class ProgramSolver(Backend):
    """A subclass names its `program` and gives `run`."""

    program: ClassVar[str]

    def run(
        self, place: Scratch, instance: Any, model: LpFile, settings: Settings
    ) -> tuple[SolverOutput, Outcome]:
        """Solve ``model.lp`` in `place`. Returns what the solver wrote, and what that means."""
        raise NotImplementedError

    def available(self) -> bool:
        return shutil.which(self.program) is not None

    def minimize(self, instance: Any, settings: Settings) -> Outcome:
        with scratch() as place:
            model = LpFile.write(instance, place.folder / "model.lp")
            if settings.run.should_stop:
                return STOPPED_EARLY
            claim, outcome = self.run(place, instance, model, settings)
        if claim.status in ANSWERED:
            model.load(claim.values)
        return outcome


def limit_in(log: str, limits: Mapping[str, StopReason], otherwise: StopReason) -> StopReason:
    """The first of the limits whose words are in the log."""
    return next((reason for words, reason in limits.items() if words in log), otherwise)
