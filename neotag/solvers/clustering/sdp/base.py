"""What every solver of the SDP is."""

from typing import ClassVar

from neotag.options import RelaxOptions
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering.task import Relaxed, Task


class SdpSolver(Solver):
    kind: ClassVar[ModelKind] = ModelKind.SDP
    takes = "the clustering SDP"

    def accept(self, n: int, options: RelaxOptions) -> None:
        """Refuse, before any work, options that it does not take and an SDP that does not fit in memory."""
        raise NotImplementedError

    def solve(self, task: Task) -> Relaxed:
        """The task's SDP. The factor returned is any square root of X, of either sign."""
        raise NotImplementedError

    def for_rounding(self, task: Task) -> Task:
        """The task with limits that suit rounding, unless the user has set others."""
        return task
