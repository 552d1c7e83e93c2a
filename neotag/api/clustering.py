"""`cluster`, `relax` and `estimate_parameters`."""

from dataclasses import replace
from typing import Any

from neotag.api.clustering_results import checked_cover, checked_relaxation, no_cover, no_relaxation
from neotag.api.clustering_setup import known_truth
from neotag.api.keywords import lists_keywords
from neotag.api.modularity_bound import with_modularity_bound
from neotag.api.pair_relaxation import relax_on_pairs, round_on_pairs
from neotag.control import Run, check_seed
from neotag.discovery.resampling import with_stability
from neotag.discovery.resolving import checked_problem, resolve
from neotag.discovery.subsamples import check_constraints
from neotag.errors import InputError
from neotag.evaluation import metrics
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Context
from neotag.results import Cover, Relaxation, StopReason
from neotag.solvers.clustering import certifying, finishing
from neotag.solvers.clustering.base import RelaxingMethod, rounded
from neotag.solvers.clustering.communities.objective import Communities
from neotag.solvers.clustering.constrained.feasibility import NoCover
from neotag.solvers.clustering.methods.sdp import low_rank_cover
from neotag.solvers.clustering.solving import check_method, choose_method, make_task, solve
from neotag.solvers.clustering.task import Relaxed
from neotag.solvers.clustering.threads import Workers
from neotag.solvers.clustering.warm_starts import rows_of


@lists_keywords(ClusterOptions)
def cluster(problem: ClusteringProblem, **keywords: Any) -> Cover:
    """Find k clusters that may overlap and leave items out.

    At the time limit or on Ctrl-C the best cover so far is returned, and `stop_reason` says so.
    With `truth`, true clusters as ``{name: ids}`` or a list, the scores go to `Cover.metrics`.
    With `resamples`, `Cover.stability` says how well each cluster comes back from subsamples of the data.
    If the constraints contradict each other, the status is ``infeasible`` and `Cover.conflict` names them.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(4, 1), k=2, overlap=0.1)
    >>> sorted(map(sorted, cluster(problem).clusters))
    [[0, 1, 2, 3, 4], [4, 5, 6, 7, 8]]
    """
    options = ClusterOptions(**keywords)
    with options.start() as run:
        return cluster_under(run, options, problem)


def cluster_under(run: Run, options: ClusterOptions, problem: ClusteringProblem) -> Cover:
    """`cluster` as one step of a longer call. The clock, progress and policy are those of `run`."""
    checked_problem(problem)
    check_method(options)
    truth = None if options.truth is None else known_truth(problem, options.truth, run)
    problem = resolve(problem, Context(run, options.seed))
    if options.resamples:
        check_constraints(problem)
    with run.share(run.policy.resampled_share if options.resamples else 1.0):
        solved = solve(problem, options, run)
    if solved.draft is None:
        assert solved.failure is not None
        return no_cover(problem, solved.failure, solved.choice, solved.options, run)
    cover = checked_cover(problem, solved.draft, solved.choice, solved.options, run)
    if solved.options.bound and isinstance(problem.objective, Communities):
        cover = with_modularity_bound(cover, problem, run)
    if options.resamples:
        cover = with_stability(cover, problem, options, run)
    if truth is not None:
        with run.stage("score"):
            scores = metrics.compare_with_truth(cover, truth, problem.input_ids)
        cover = replace(cover, metrics={**cover.metrics, **scores}, seconds=run.seconds())
    return cover


@lists_keywords(RelaxOptions)
def relax(problem: ClusteringProblem, **keywords: Any) -> Relaxation:
    """Solve the SDP relaxation, or its low-rank model, without rounding.

    Only the SDP can be ``optimal``, and it always has a bound. A low-rank value is local, and no bound.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    >>> round(relax(problem, method="lowrank", model="published").objective, 4)
    -2.8457
    """
    options = RelaxOptions(**keywords)
    with options.start() as run, Workers() as workers:
        check_method(options)
        problem = resolve(problem, Context(run, options.seed))
        if is_on_pairs(problem):
            return relax_on_pairs(problem, options, run)
        method, choice = choose_method(problem, options, run)
        options = replace(options, method=method.name)
        if not isinstance(method, RelaxingMethod):
            raise InputError(f"The method must be one of auto, sdp, lowrank, alm; not {method.name!r}.")
        try:
            task = make_task(problem, options, run, workers)
        except NoCover as failure:
            return no_relaxation(problem, failure, choice, options, run)
        with run.stage("relax"):
            relaxed = method.relax(task)
        if options.bound and relaxed.matrix is None and relaxed.objective is not None:
            with run.stage("bound"):
                relaxed = replace(relaxed, bound=certifying.relaxation_bound(task, relaxed.objective))
        return checked_relaxation(task, relaxed, choice)


@lists_keywords(ClusterOptions)
def cover_from(problem: ClusteringProblem, relaxation: Relaxation, **keywords: Any) -> Cover:
    """Round and refine a relaxation of `problem` without solving it again."""
    options = ClusterOptions(**keywords)
    if is_on_pairs(problem):
        with options.start() as run:
            return round_on_pairs(problem, relaxation, options, run)
    saved = relaxation.parameters
    problem = problem.with_parameters(k=saved["k"], overlap=saved["overlap"], outliers=saved["outliers"])
    with options.start() as run, Workers() as workers:
        problem = resolve(problem, Context(run, relaxation.seed))
        task = make_task(problem, replace(options, model=saved["model"]), run, workers)
        factor = rows_of(problem, relaxation) / task.model.kernel.root_weights[:, None]
        relaxed = Relaxed(
            factor, relaxation.objective, 0, StopReason.FINISHED, relaxation.history, bound=relaxation.bound
        )
        # An SDP that was stopped early may round badly.
        unfinished = relaxation.matrix is not None and relaxation.stop_reason != StopReason.FINISHED
        incumbent = low_rank_cover(task) if unfinished else None
        draft = replace(rounded(task, relaxed), incumbent=incumbent)
        draft = finishing.finish(task, draft, not options.allow_duplicates, refined=True)
        used = {**saved, "allow_duplicates": options.allow_duplicates, "refine": True}
        return replace(checked_cover(problem, draft, relaxation.solver, options, run), parameters=used)


def estimate_parameters(problem: ClusteringProblem, seed: int = 0) -> ClusteringProblem:
    """The problem with a number in place of each "auto", as `cluster` and `relax` would find it."""
    return resolve(problem, Context(seed=check_seed(seed)))
