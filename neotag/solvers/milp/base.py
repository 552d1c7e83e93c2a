"""The base classes of solvers that take a Pyomo instance."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from neotag.errors import InputError
from neotag.results import Status, StopReason
from neotag.solvers.base import ModelKind, Settings, Solver

ANSWERED = (Status.OPTIMAL, Status.FEASIBLE)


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


NO_SOLUTION = Outcome(Status.INFEASIBLE, None, StopReason.FINISHED)
STOPPED_EARLY = Outcome(Status.UNKNOWN, None, StopReason.INTERRUPTED)


class MilpSolver(Solver):
    """A solver of mixed-integer linear programs, and so of every formulation."""

    kind = ModelKind.MILP
    takes = "any formulation, of descriptions or of clusters"

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        """Minimise the instance's one active objective, and put the answer in its variables.

        The outcome is only a claim. neotag calls this through `checked.solve`, which tests it.
        """
        raise NotImplementedError


class Backend(MilpSolver):
    """A MILP solver that neotag drives itself, and believes only as far as the user's options allow.

    Attributes
    ----------
    harmless : the options under which a proof or a bound stays true, as lower-case patterns with spaces
        between them. They steer or end the search. Any other might cut the optimum off, as a cutoff does.
    refused : patterns for the options that ask for another problem, such as the relaxation.
    """

    harmless = ""
    refused = ""

    def minimize(self, instance: Any, settings: Settings) -> Outcome:
        """As `solve`, but the outcome is what the solver itself claims."""
        raise NotImplementedError

    def check_options(self, options: Mapping[str, Any]) -> None:
        for name in options:
            if matches(name, self.refused):
                raise InputError(
                    f"The {self.name} option {name!r} would change the problem, so it cannot be passed on."
                )

    def doubt(self, options: Mapping[str, Any]) -> str | None:
        """Why its proofs and bounds may be false under these options, to follow "because"; or None."""
        doubtful = [repr(name) for name in options if not matches(name, self.harmless)]
        if not doubtful:
            return None
        return f"it may not hold with {' and '.join(doubtful)} among the solver options"

    def solve(self, instance: Any, settings: Settings) -> Outcome:
        outcome = self.minimize(instance, settings)
        if outcome.stop_reason is StopReason.INTERRUPTED and not settings.run.interrupted:
            # A solver cannot tell our signal at the time limit from Ctrl-C.
            outcome = replace(outcome, stop_reason=StopReason.TIME_LIMIT)
        doubt = self.doubt(settings.options)
        if doubt is None:
            return outcome
        settings.run.note(f"No proof or bound from {self.name} is used, because {doubt}.")
        usable = outcome.status in ANSWERED and holds_an_answer(instance)
        return Outcome(Status.FEASIBLE if usable else Status.UNKNOWN, None, outcome.stop_reason)


def matches(option: str, patterns: str) -> bool:
    return any(fnmatchcase(option.lstrip("-").lower(), pattern) for pattern in patterns.split())


def objective_value(instance: Any) -> float:
    from pyomo.core import Objective, value

    return value(next(instance.component_data_objects(Objective, active=True)))


def holds_an_answer(instance: Any) -> bool:
    """Whether the variables are whole where they must be, and meet every inequality."""
    from neotag.evaluation.formulations import broken_rows, snap_values

    return not snap_values(instance) and next(broken_rows(instance), None) is None


def unbounded() -> InputError:
    return InputError("The model is unbounded (or infeasible); give each of its variables bounds.")


def not_linear(error: Exception) -> InputError:
    return InputError(f"The model is not a mixed-integer linear program: {error}")


def bad_option(solver: str, name: str, value: Any, known: bool) -> InputError:
    fault = f"does not accept {value!r} for {name!r}" if known else f"has no option {name!r}"
    return InputError(f"The solver {solver} {fault}.")


def on_or_off(value: Any) -> str:
    """An option's value as text, with True and False as HiGHS and CBC spell them."""
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
