"""The base class of algorithms that solve a description problem without a Pyomo model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neotag.errors import InputError
from neotag.results import Status
from neotag.solvers.base import ModelKind, Settings, Solver

if TYPE_CHECKING:
    from neotag.models.description.rules import Rules
    from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver found.

    Attributes
    ----------
    status : `OPTIMAL` only when every goal is proven.
    selection : boolean clusters x tags, or None without an answer.
    bound : a true lower bound on the first goal, or None.
    instance : the Pyomo instance with the answer in its variables, if one was solved.
    """

    status: Status
    selection: np.ndarray | None = None
    bound: float | None = None
    instance: Any = None


class DescriptionSolver(Solver):
    """An algorithm that reads `Rules`, and so takes built-in formulations only."""

    kind = ModelKind.DESCRIPTION

    def refusal(self, problem: "DescriptionProblem", rules: "Rules") -> str | None:
        """Why it cannot take this problem, to follow "The solver NAME ..."; None if it can."""
        return None

    def solve(self, problem: "DescriptionProblem", rules: "Rules", settings: Settings) -> Answer:
        raise NotImplementedError

    def check_options(self, options: Mapping[str, Any]) -> None:
        if options:
            raise InputError(f"The solver {self.name} has no option {next(iter(options))!r}.")
