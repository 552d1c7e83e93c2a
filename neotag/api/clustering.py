"""`cluster`, `relax` and `estimate_parameters`."""

from dataclasses import replace

from neotag.api.choosing_k import with_k
from neotag.api.clustering_results import checked_cover, checked_relaxation, no_cover, no_relaxation
from neotag.api.clustering_setup import (
    choose_method,
    known_truth,
    make_task,
    parameters,
    rows_of,
    with_amounts,
)
from neotag.api.keywords import takes
from neotag.control import Run, check_seed
from neotag.errors import InputError
from neotag.evaluation import metrics
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import Cover, Relaxation, SolverChoice, StopReason
from neotag.solvers.clustering import finishing
from neotag.solvers.clustering.base import RelaxingMethod, rounded
from neotag.solvers.clustering.constrained.feasibility import NoCover
from neotag.solvers.clustering.methods.multilevel import method as multilevel
from neotag.solvers.clustering.methods.sdp import low_rank_cover
from neotag.solvers.clustering.task import Draft, Relaxed, Task
from neotag.solvers.clustering.threads import Workers


@takes(ClusterOptions)
def cluster(options: ClusterOptions, problem: ClusteringProblem) -> Cover:
    """Find k clusters that may overlap and leave items out.

    At the time limit or on Ctrl-C the best cover so far is returned, and `stop_reason` says so.
    With `truth`, true clusters as ``{name: ids}`` or a list, the scores go to `Cover.metrics`.
    If the constraints contradict each other, the status is ``infeasible`` and `Cover.conflict` names them.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(4, 1), k=2, overlap=0.1)
    >>> sorted(map(sorted, cluster(problem).clusters))
    [[0, 1, 2, 3, 4], [4, 5, 6, 7, 8]]
    """
    with options.start() as run, Workers() as workers:
        problem = with_k(problem, run)
        method, choice = choose_method(problem, options, run)
        truth = None if options.truth is None else known_truth(problem, options.truth, run)
        try:
            task = make_task(problem, options, run, workers)
        except NoCover as failure:
            return no_cover(failure, choice, method.name)
        refined = method.refined if options.refine is None else options.refine
        bounded = problem.n <= run.policy.sdp_items if options.bound is None else options.bound

        def solve(task: Task) -> Draft:
            return finishing.finish(task, method.draft(task), not options.allow_duplicates, refined, bounded)

        draft = solve(task) if method.cells(task.problem) < problem.n * problem.k else task.in_time(solve)
        if draft is None:
            draft, choice = _last_resort(task, method.name)
        used = parameters(task.problem, replace(options, refine=refined, bound=bounded), method.name)
        cover = checked_cover(task, draft, solver=choice, parameters=used)
        if truth is not None:
            with run.stage("score"):
                scores = metrics.compare_with_truth(cover, truth, problem.input_ids)
            cover = replace(cover, metrics={**cover.metrics, **scores}, seconds=run.seconds())
        return cover


def _last_resort(task: Task, method: str) -> tuple[Draft, SolverChoice]:
    """Some valid cover, at once."""
    why = f"{method} had no cover yet when the run was stopped"
    task.run.note(f"The method {why}, so this is a rough one, found another way.")
    if task.fallback is not None:
        draft = Draft(task.fallback, objective=task.cost(task.fallback))
        return draft, SolverChoice("constraints", f"met without regard to the objective, since {why}")
    brief = Run(task.run.policy.grace_seconds, policy=task.run.policy)
    return multilevel.emergency_draft(replace(task, run=brief)), SolverChoice(multilevel.name, f"since {why}")


@takes(RelaxOptions)
def relax(options: RelaxOptions, problem: ClusteringProblem) -> Relaxation:
    """Solve the SDP relaxation, or its low-rank model, without rounding.

    Only the SDP can be ``optimal``, and it always has a bound. A low-rank value is local, and no bound.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    >>> round(relax(problem, method="lowrank", model="published").objective, 4)
    -2.8457
    """
    with options.start() as run, Workers() as workers:
        problem = with_k(problem, run)
        method, choice = choose_method(problem, options, run)
        if not isinstance(method, RelaxingMethod):
            raise InputError(f"The method must be one of auto, sdp, lowrank, alm; not {method.name!r}.")
        try:
            task = make_task(problem, options, run, workers)
        except NoCover as failure:
            return no_relaxation(failure, choice, method.name)
        with run.stage("relax"):
            relaxed = method.relax(task)
        if options.bound and relaxed.matrix is None and relaxed.objective is not None:
            with run.stage("bound"):
                relaxed = replace(relaxed, bound=finishing.relaxation_bound(task, relaxed.objective))
        used = parameters(task.problem, options, method.name)
        return checked_relaxation(task, relaxed, solver=choice, parameters=used)


@takes(ClusterOptions)
def cover_from(options: ClusterOptions, problem: ClusteringProblem, relaxation: Relaxation) -> Cover:
    """Round and refine a relaxation of `problem` without solving it again."""
    saved = relaxation.parameters
    problem = problem.with_parameters(k=saved["k"], overlap=saved["overlap"], outliers=saved["outliers"])
    with options.start() as run, Workers() as workers:
        task = make_task(problem, replace(options, model=saved["model"]), run, workers)
        factor = rows_of(problem, relaxation) / task.model.kernel.root_weights[:, None]
        relaxed = Relaxed(
            factor, relaxation.objective, 0, StopReason.FINISHED, relaxation.history, bound=relaxation.bound
        )
        # An SDP that was stopped early may round badly.
        unfinished = relaxation.matrix is not None and relaxation.stop_reason != StopReason.FINISHED
        incumbent = low_rank_cover(task) if unfinished else None
        draft = replace(rounded(task, relaxed), incumbent=incumbent)
        draft = finishing.finish(task, draft, not options.allow_duplicates, True, False)
        used = {**saved, "allow_duplicates": options.allow_duplicates, "refine": True}
        return checked_cover(task, draft, solver=relaxation.solver, parameters=used)


def estimate_parameters(problem: ClusteringProblem, seed: int = 0) -> ClusteringProblem:
    """The problem with a number in place of each "auto", as `cluster` and `relax` would find it."""
    with Workers() as workers:
        return with_amounts(problem, check_seed(seed), Run(), workers)
