"""The fast low-rank solver as a method."""

from neotag.solvers.clustering.base import LOW_RANK_SETTINGS, RelaxingMethod
from neotag.solvers.clustering.lowrank import solver
from neotag.solvers.clustering.task import Relaxed, Task


class LowRank(RelaxingMethod):
    name, takes = "lowrank", "any clustering problem, in memory linear in its size"
    settings = LOW_RANK_SETTINGS | {"rank", "warm_start"}

    def relax(self, task: Task) -> Relaxed:
        return solver.solve(task)


method = LowRank()
