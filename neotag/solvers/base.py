"""What the registry needs to know about any solver."""

from enum import StrEnum
from typing import ClassVar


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
