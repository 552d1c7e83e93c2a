"""The full SDP as a method."""

import copy
from dataclasses import replace

import numpy as np

from neotag.notes import Detail
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice
from neotag.solvers.clustering import sdp
from neotag.solvers.clustering.base import RelaxingMethod, rounded
from neotag.solvers.clustering.finishing import finish
from neotag.solvers.clustering.methods.lowrank import LowRank
from neotag.solvers.clustering.task import Draft, Relaxed, Task


def low_rank_cover(task: Task) -> np.ndarray:
    """The finished cover that the method `lowrank` gives for the same seed and its own defaults."""
    options = task.options
    assert isinstance(options, ClusterOptions)
    task = replace(task.with_options(tolerance=None, max_iterations=None), rng=copy.deepcopy(task.rng))
    distinct, refined = not options.allow_duplicates, options.refine is not False
    return finish(task, LowRank().draft(task), distinct, refined).membership


class FullSdp(RelaxingMethod):
    name, takes = "sdp", "up to several thousand items; the full SDP, with a certified bound"
    settings = frozenset({"tolerance", "max_iterations", "solver", "solver_options"})

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        super().accept(problem, options, reason)
        solver = sdp.solver_for(problem.n, options)
        solver.accept(problem.n, options)
        return SolverChoice(solver.name, f"the full SDP, {reason}")

    def relax(self, task: Task) -> Relaxed:
        return sdp.solve(task)

    def draft(self, task: Task) -> Draft:
        run = task.run
        # The SDP may be stopped far from its optimum, with no time left to cluster another way.
        with run.stage("lowrank"):
            incumbent = low_rank_cover(task)
        with run.stage("relax"), run.share(run.policy.method_share):
            relaxed = self.relax(sdp.solver_for(task.model.n, task.options).for_rounding(task))
        if relaxed.objective is not None:
            return replace(rounded(task, relaxed), incumbent=incumbent)
        run.note(Detail("The SDP gave no point to round, so the method lowrank gave the clusters."))
        return Draft(incumbent, relaxed, relaxed.bound if task.tight else None)


method = FullSdp()
