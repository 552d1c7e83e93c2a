"""The full SDP as a method."""

from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice
from neotag.solvers import sdp
from neotag.solvers.clustering.base import RelaxingMethod, rounded
from neotag.solvers.clustering.methods.iterative import Iterative
from neotag.solvers.clustering.task import Draft, Relaxed, Task
from neotag.solvers.sdp.conic import quick, solver_for


class FullSdp(RelaxingMethod):
    name, takes = "sdp", "small clustering problems; the full SDP, with a certified bound"
    settings = frozenset({"tolerance", "max_iterations", "solver", "solver_options"})

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        from neotag.models.clustering.sdp import check_fits

        super().accept(problem, options, reason)
        solver = solver_for(options)
        check_fits(problem.n, options.model == "tight", solver.interior_point)
        return SolverChoice(solver.name, f"the full SDP, {reason}")

    def relax(self, task: Task) -> Relaxed:
        return sdp.solve(task)

    def draft(self, task: Task) -> Draft:
        with task.run.stage("relax"), task.run.share(task.run.policy.method_share):
            # Ctrl-C leaves SCS without a point, and no time to find clusters another way: do that first.
            fallback = Iterative().cover(task)
            relaxed = self.relax(quick(task))
        if relaxed.objective is not None:
            return rounded(task, relaxed)
        task.run.note("The SDP was stopped too early to round, so the iterative algorithm gave the clusters.")
        return Draft(fallback, relaxed)


method = FullSdp()
