"""Solving a clustering problem under a given run: the method, its task, and its finished draft."""

from dataclasses import replace
from typing import NamedTuple

from neotag import plugins
from neotag.control import Run
from neotag.errors import InputError, TooLargeError, named
from neotag.labels import counted
from neotag.models.clustering.formulation import formulation_of
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.options import ClusterOptions, RelaxOptions
from neotag.policy import Policy
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.processes.on_dask import check_scheduler
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering import certifying, finishing
from neotag.solvers.clustering.base import ClusteringMethod, given_settings
from neotag.solvers.clustering.constrained.feasibility import NoCover, with_valid_cover
from neotag.solvers.clustering.formulation_base import NoAnswer
from neotag.solvers.clustering.formulations import choice as formulations
from neotag.solvers.clustering.methods.multilevel import method as multilevel
from neotag.solvers.clustering.multilevel.graphs import has_long_paths
from neotag.solvers.clustering.pairs import methods as pair_methods
from neotag.solvers.clustering.task import Draft, Task
from neotag.solvers.clustering.threads import Workers
from neotag.solvers.clustering.warm_starts import starting_factor


class Solved(NamedTuple):
    """What a method has found, before it is verified.

    Attributes
    ----------
    draft : None if no cover was found that meets the constraints; `failure` then says why.
    options : as they were used, with the method's name and its defaults filled in.
    """

    draft: Draft | None
    choice: SolverChoice
    options: ClusterOptions
    failure: NoCover | NoAnswer | None = None


def solve(problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Solved:
    """Find a cover. The clock, progress and policy are those of `run`, whatever `options` says."""
    if formulation_of(problem) is not None:
        return _solve_formulation(problem, options, run)
    method, choice = choose_method(problem, options, run)
    options = replace(options, method=method.name)
    refined = method.refined if options.refine is None else options.refine
    bounded = problem.n <= run.policy.sdp_items if options.bound is None else options.bound
    if options.scheduler is not None and bounded:
        check_scheduler(options.scheduler)

    def finished_draft(task: Task) -> Draft:
        return finishing.finish(task, method.draft(task), not options.allow_duplicates, refined)

    with Workers() as workers:
        try:
            task = make_task(problem, options, run, workers)
        except NoCover as failure:
            return Solved(None, choice, options, failure)
        has_short_steps = method.cells(problem) < problem.n * problem.k
        draft = finished_draft(task) if has_short_steps else task.in_time(finished_draft)
        if draft is None:
            draft, choice = _last_resort(task, method.name)
        elif bounded and draft.stop_reason is None:
            draft = _with_bound(task, draft)
    return Solved(draft, choice, replace(options, refine=refined, bound=bounded))


def _solve_formulation(problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Solved:
    method, choice = formulations.choose_method(problem, options, run.policy)
    used = replace(options, method=method.name)
    try:
        draft = method.draft(problem, options, run)
    except NoAnswer as failure:
        return Solved(None, choice, used, failure)
    if is_on_pairs(problem):
        draft = pair_methods.with_bound(problem, draft, used, run)
    return Solved(draft, choice, used)


def _with_bound(task: Task, draft: Draft) -> Draft:
    """The bound is watched apart from the cover, so that a step that outlasts the limit cannot lose both."""
    with task.run.stage("bound"):
        certified = task.in_time(lambda task: certifying.with_bound(task, draft))
    if certified is None:
        task.run.note("The run was stopped before there was a bound.")
        return draft
    return certified


def _last_resort(task: Task, method: str) -> tuple[Draft, SolverChoice]:
    """Some valid cover, at once."""
    why = f"{method} had no cover yet when the run was stopped"
    task.run.note(f"The method {why}, so this is a rough one, found another way.")
    if task.fallback is not None:
        draft = Draft(task.fallback, objective=task.cost(task.fallback))
        return draft, SolverChoice("constraints", f"met without regard to the objective, since {why}")
    brief = Run(task.run.policy.grace_seconds, policy=task.run.policy)
    return multilevel.emergency_draft(replace(task, run=brief)), SolverChoice(multilevel.name, f"since {why}")


def check_method(options: RelaxOptions) -> None:
    """Refuse a method that does not exist, before any time is spent on choosing the model."""
    if options.method == "auto":
        return
    is_built_in = isinstance(options.method, str) and options.method in registry.BUILT_IN
    if is_built_in and plugins.load(registry.BUILT_IN[options.method]).kind is ModelKind.MILP:
        solver = named("solver", options.method)
        raise InputError(
            f"{options.method} is a MILP solver, and no method. For a formulation, give {solver}."
        )
    registry.find(options.method, ModelKind.CLUSTERING)


def choose_method(
    problem: ClusteringProblem, options: RelaxOptions, run: Run
) -> tuple[ClusteringMethod, SolverChoice]:
    """The method, and what to tell the user about it."""
    if options.method == "auto":
        name, reason = _automatic(problem, options, run.policy)
    else:
        name, reason = options.method, "as asked"
    method = registry.find(name, ModelKind.CLUSTERING)
    assert isinstance(method, ClusteringMethod)
    choice = method.accept(problem, options, reason)
    if options.rank is not None:
        _check_rank(problem, options.rank)
    return method, choice


def _check_rank(problem: ClusteringProblem, rank: int) -> None:
    if not problem.k <= rank <= problem.n:
        raise InputError(f"rank must be from {problem.k} (k) to {problem.n} (the items), not {rank}.")
    if rank * problem.n > MAX_ASSIGNMENT_CELLS:
        raise TooLargeError(f"Items x rank is past the limit of {MAX_ASSIGNMENT_CELLS:,}.")


def _automatic(problem: ClusteringProblem, options: RelaxOptions, policy: Policy) -> tuple[str, str]:
    given = given_settings(options)
    items = counted(problem.n, "item")
    if given & {"solver", "solver_options"}:
        return "sdp", "since its solver was set"
    if only_low_rank := sorted(given & {"restarts", "rank", "warm_start"}):
        return "lowrank", f"since {only_low_rank[0]} was set"
    if problem.n <= policy.sdp_items:
        return "sdp", f"which is affordable for {items} (up to {policy.sdp_items}) and gives a bound"
    may_refine = isinstance(options, ClusterOptions) and options.refine is not False
    may_coarsen = may_refine and not given and options.model == "tight"
    if may_coarsen and has_long_paths(problem) and problem.overlap + 1 <= policy.multilevel_memberships:
        return "multilevel", "which follows the long paths of a neighbour graph"
    if may_coarsen and _suits_multilevel(problem, policy):
        return "multilevel", f"which is the quickest for {items} in {counted(problem.k, 'cluster')}"
    return "lowrank", f"{items}, and the full SDP is slow above {policy.sdp_items}"


def _suits_multilevel(problem: ClusteringProblem, policy: Policy) -> bool:
    cells = problem.n * problem.k
    if problem.kind == "kernel":
        return False
    if problem.overlap + 1 > policy.multilevel_memberships:
        return cells > MAX_ASSIGNMENT_CELLS
    if problem.kind == "vectors" and problem.start is not None:
        return True  # a start from the objective leaves a relaxation nothing to find
    fewest = policy.multilevel_nodes if problem.kind == "graph" else policy.multilevel_vectors
    return problem.n >= fewest or cells >= policy.multilevel_cells


def make_task(problem: ClusteringProblem, options: RelaxOptions, run: Run, workers: Workers) -> Task:
    """Raises `NoCover` if the constraints cannot be met."""
    if (formulation := formulation_of(problem)) is not None:
        raise InputError(f"The objective {formulation.name} is a Pyomo model, and has no such relaxation.")
    task = with_valid_cover(Task.of(problem, options, run, workers))
    if options.warm_start is None:
        return task
    start = starting_factor(problem, task.model, options.warm_start)
    if start.shape[1] > (options.rank or problem.k):
        raise InputError(f"The warm start has {start.shape[1]} columns; set rank to at least that.")
    return replace(task, start=start).with_options(restarts=options.restarts or 1)
