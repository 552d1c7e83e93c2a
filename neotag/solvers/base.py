"""What the registry needs to know about any solver."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar

from neotag.control import Run


class ModelKind(StrEnum):
    """What a solver takes."""

    MILP = "milp"
    DESCRIPTION = "description"
    SDP = "sdp"
    CLUSTERING = "clustering"


class Solver:
    """A solver declares the kind of model it takes and whether it can run here.

    Attributes
    ----------
    takes : a phrase for ``neotag solvers``, such as "any description formulation".
    install_hint : how to get the solver when it is not available.
    """

    name: str
    kind: ClassVar[ModelKind]
    takes: str = ""
    install_hint: str = ""

    def available(self) -> bool:
        """Whether it is installed, found out without importing it."""
        return True

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Raise `InputError` for an option that the solver does not know, before any work is done."""


@dataclass(frozen=True)
class Settings:
    """What a description solver is told beside the problem.

    Attributes
    ----------
    run : the clock. A solver returns its best answer soon after ``run.should_stop``.
    options : the solver's own options, as the user gave them.
    warm_start : whether the instance's variables hold a valid answer to start from.
    node_limit : the most branch-and-bound nodes for one solve. Unlike a time limit, it ends the search
        at the same point on any machine.
    """

    run: Run = field(default_factory=Run)
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    warm_start: bool = False
    node_limit: int | None = None
