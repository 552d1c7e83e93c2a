"""The base class of solvers that take a Pyomo instance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from neotag.errors import InputError
from neotag.results import Status, StopReason
from neotag.solvers.base import ModelKind, Settings, Solver


@dataclass(frozen=True)
class Outcome:
    """How a solve ended.

    Attributes
    ----------
    status : with `OPTIMAL` or `FEASIBLE`, the answer is in the instance's variables.
    bound : a true lower bound on the objective, or None.
    stop_reason : why the solver stopped, or None if it does not say.
    """

    status: Status
    bound: float | None = None
    stop_reason: StopReason | None = None


class MilpSolver(Solver):
    """A solver of mixed-integer linear programs, and so of every formulation."""

    kind = ModelKind.MILP
    takes = "any description formulation"

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        """Minimise the instance's one active objective, and put the answer in its variables."""
        raise NotImplementedError


def refuse_options(
    solver: str, options: Iterable[str], beginnings: tuple[str, ...], allowed: tuple[str, ...] = ()
) -> None:
    """Refuse options that change the model, and would make its "optimal" or "infeasible" untrue."""
    for name in options:
        plain = name.lstrip("-").lower()
        if plain.startswith(beginnings) and not plain.startswith(allowed):
            raise InputError(
                f"The {solver} option {name!r} would change the problem, so it cannot be passed on."
            )


def unbounded() -> InputError:
    return InputError("The model is unbounded (or infeasible); give each of its variables bounds.")
