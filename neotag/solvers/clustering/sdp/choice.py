"""Which solver takes an SDP."""

from typing import Any

from neotag.options import RelaxOptions
from neotag.policy import Policy
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering.sdp.base import SdpSolver
from neotag.solvers.clustering.task import Relaxed, Task


def solver_for(n: int, options: RelaxOptions) -> SdpSolver:
    """The one that was asked for, or else the one for n items. Options without a solver are for SCS."""
    name = options.solver
    if name in (None, "auto"):
        name = "scs" if options.solver_options or n <= (options.policy or Policy()).scs_items else "admm"
    solver: Any = registry.find(name, ModelKind.SDP)
    return solver


def solve(task: Task) -> Relaxed:
    return solver_for(task.model.n, task.options).solve(task)
