"""What a description solver is given and gives back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from neotag.errors import InputError
from neotag.results import SolverChoice, Status, StopReason
from neotag.solvers.base import ModelKind, Settings, Solver

if TYPE_CHECKING:
    from neotag.models.description.base import Part
    from neotag.models.description.pairs import Pairs
    from neotag.models.description.specification import Specification
    from neotag.results.rules import Rule
    from neotag.solvers.milp.base import MilpSolver

CUT_SHORT = {StopReason.TIME_LIMIT: "the time ran out", StopReason.INTERRUPTED: "the run was interrupted"}
"""The stop reasons after which a missing or poor answer says nothing about the data, each as a clause."""


@dataclass(frozen=True)
class Guidance:
    """How to go about one solve.

    Attributes
    ----------
    effort : scales the steps given to the search and the bound.
    hint : a selection to start from, as far as it fits the constraints.
    excluded : in a search for alternatives, the selections so far, which the answer must not contain.
    """

    presolve: bool = True
    effort: float = 1.0
    hint: "Pairs | None" = None
    excluded: "Sequence[Pairs] | None" = None


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver found, before it is checked.

    Attributes
    ----------
    status : `OPTIMAL` only when every goal is proven.
    selection : the tags that each descriptor mentions, or None without an answer.
    bound : a true lower bound on the first goal, or None.
    instance : the Pyomo instance with the answer in its variables, if one was solved.
    stop_reason : without a proof, why the solver ended, if it knows.
    rules : for each cluster its rules, unless each tag of the selection is a rule by itself.
    """

    status: Status
    selection: "Pairs | None" = None
    bound: float | None = None
    instance: Any = None
    stop_reason: StopReason | None = None
    notes: tuple[str, ...] = ()
    rules: "tuple[tuple[Rule, ...], ...] | None" = None


class Approach:
    """How `auto`, `search` and a named MILP solver go about one family of models.

    Attributes
    ----------
    understands : the constraints and goals that its search knows.
    is_diagnosed : whether forgetting members is what would make an infeasible model of the family feasible.
    """

    understands: ClassVar["Collection[type[Part]]"] = ()
    is_diagnosed: ClassVar[bool] = True

    def takes(self, spec: "Specification") -> bool:
        raise NotImplementedError

    def prepared(self, spec: "Specification", settings: Settings, for_model: bool) -> "Specification":
        """With whatever several solves can share. If `for_model`, it must fit into a Pyomo instance."""
        return spec

    def solve(
        self, spec: "Specification", milp: "MilpSolver | None", settings: Settings, guidance: Guidance
    ) -> tuple[Answer, SolverChoice]:
        """With the given MILP solver, or else in whichever way suits the problem."""
        raise NotImplementedError

    def search(self, spec: "Specification", settings: Settings, guidance: Guidance) -> Answer:
        """Without a MILP solver."""
        raise InputError("The solver search does not understand this mix of blocks; use a MILP solver.")


class DescriptionSolver(Solver):
    """An algorithm that needs no Pyomo model. It is offered any formulation made of what it `understands`."""

    kind = ModelKind.DESCRIPTION
    understands: ClassVar["Collection[type[Part]]"] = ()
    finds_alternatives: ClassVar[bool] = False  # whether it keeps clear of `Guidance.excluded`

    def refusal(self, spec: "Specification") -> str | None:
        """Why it cannot take this problem, to follow "The solver NAME ..."; None if it can."""
        if spec.own_model is not None:
            return f"cannot read the model of {spec.own_model.reference}; use a MILP solver"
        unknown = [type(part).__name__ for part in spec.parts if type(part) not in self.understands]
        return f"does not understand {unknown[0]}; it takes {self.takes}" if unknown else None

    def solve(self, spec: "Specification", settings: Settings, guidance: Guidance) -> Answer:
        raise NotImplementedError

    def check_options(self, options: Mapping[str, Any]) -> None:
        if options:
            raise InputError(f"The solver {self.name} has no option {next(iter(options))!r}.")
