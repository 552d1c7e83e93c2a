"""`cluster`, `relax` and `estimate_parameters`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neotag.api.clustering_results import checked_cover, checked_relaxation
from neotag.api.clustering_setup import Request, known_truth, rows_of, with_amounts
from neotag.control import Progress, Run, check_seed
from neotag.evaluation import metrics
from neotag.problems import ClusteringProblem
from neotag.results import Cover, Relaxation, StopReason
from neotag.solvers import thresholds
from neotag.solvers.clustering import pipeline
from neotag.solvers.clustering.methods import RelaxingMethod, Solved
from neotag.solvers.clustering.plan import Relaxed
from neotag.solvers.threads import Workers


def cluster(
    problem: ClusteringProblem,
    *,
    method: str = "auto",
    model: str = "tight",
    seed: int = 0,
    time_limit: float | None = None,
    allow_duplicates: bool = False,
    refine: bool | None = None,
    bound: bool | None = None,
    truth: Any = None,
    restarts: int | None = None,
    rank: int | None = None,
    warm_start: Any = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    solver: Any = None,
    solver_options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Cover:
    """Find k clusters that may overlap and leave items out.

    At the time limit or on Ctrl-C the best cover so far is returned, and `stop_reason` says so.

    Parameters
    ----------
    method : auto, sdp, lowrank, alm, iterative, sampled, two-level, louvain or spectral.
    allow_duplicates : minimise the bare objective, which rewards copies of one good cluster. By default
        no two clusters have a Jaccard similarity above 0.9.
    refine : improve the method's cover by local search. By default all are, except the baselines
        iterative, louvain and spectral.
    bound : certify a lower bound. By default only problems small enough for the SDP get one.
    truth : true clusters, as ``{name: ids}`` or a list; the scores go to `Cover.metrics`.

    The other parameters are those of `relax`.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(4, 1), k=2, overlap=0.1)
    >>> sorted(map(sorted, cluster(problem).clusters))
    [[0, 1, 2, 3, 4], [4, 5, 6, 7, 8]]
    """
    request = Request(
        method, model, seed, restarts, rank, warm_start, tolerance, max_iterations, solver, solver_options
    )
    with Run(time_limit, progress) as run, Workers() as workers:
        chosen, sdp_solver, choice = request.choose(problem, relaxing=False)
        true_clusters = None if truth is None else known_truth(problem, truth, run)
        problem = with_amounts(problem, seed, run, workers)
        plan = request.plan(problem, sdp_solver, run, workers)
        refined = chosen.refined if refine is None else bool(refine)
        bounded = problem.n <= thresholds.SDP_ITEMS if bound is None else bool(bound)
        found = pipeline.find_cover(plan, chosen, not allow_duplicates, refined, bounded)
        parameters = request.parameters(problem, chosen, run)
        parameters |= {"allow_duplicates": bool(allow_duplicates), "refine": refined, "bound": bounded}
        cover = checked_cover(problem, plan, found, solver=choice, parameters=parameters, seed=int(seed))
        if true_clusters is not None:
            with run.stage("score"):
                scores = metrics.compare_with_truth(cover, true_clusters, problem.input_ids)
            cover = replace(cover, metrics={**cover.metrics, **scores}, seconds=run.seconds())
        return cover


def relax(
    problem: ClusteringProblem,
    *,
    method: str = "auto",
    model: str = "tight",
    seed: int = 0,
    time_limit: float | None = None,
    bound: bool = False,
    restarts: int | None = None,
    rank: int | None = None,
    warm_start: Any = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    solver: Any = None,
    solver_options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Relaxation:
    """Solve the SDP relaxation, or its low-rank model, without rounding.

    Only the SDP can be ``optimal``; a low-rank value is local, and no bound.

    Parameters
    ----------
    method : auto, sdp, lowrank or alm.
    model : "tight", whose SDP bounds every cover, or "published", as in the paper.
    bound : also certify a lower bound for a low-rank method. The SDP always has one.
    restarts : how many starts to try. By default it falls with the problem's size.
    rank : the number of columns of the factor; by default k.
    warm_start : a `Cover`, a `Relaxation`, k collections of ids, or a non-negative matrix.
    tolerance, max_iterations : when to stop.
    solver, solver_options : any SDP solver that CVXPY knows, and its own options; by default SCS.
    progress : called with a stage and a detail as the work goes on.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    >>> round(relax(problem, method="lowrank", model="published").objective, 4)
    -2.8457
    """
    request = Request(
        method, model, seed, restarts, rank, warm_start, tolerance, max_iterations, solver, solver_options
    )
    with Run(time_limit, progress) as run, Workers() as workers:
        chosen, sdp_solver, choice = request.choose(problem, relaxing=True)
        assert isinstance(chosen, RelaxingMethod)
        problem = with_amounts(problem, seed, run, workers)
        plan = request.plan(problem, sdp_solver, run, workers)
        with run.stage("relax"):
            relaxed = chosen.relax(plan)
        if bound and relaxed.matrix is None:
            with run.stage("bound"):
                relaxed = replace(relaxed, bound=pipeline.relaxation_bound(plan))
        parameters = request.parameters(problem, chosen, run) | {"bound": bool(bound)}
        return checked_relaxation(
            problem, plan, relaxed, solver=choice, parameters=parameters, seed=int(seed)
        )


def cover_from(
    problem: ClusteringProblem,
    relaxation: Relaxation,
    *,
    seed: int = 0,
    allow_duplicates: bool = False,
    time_limit: float | None = None,
) -> Cover:
    """Round and refine a relaxation of `problem` without solving it again."""
    saved = relaxation.parameters
    problem = problem.with_parameters(overlap=saved["overlap"], outliers=saved["outliers"])
    request = Request("auto", saved["model"], seed)
    with Run(time_limit) as run, Workers() as workers:
        plan = request.plan(problem, None, run, workers)
        factor = rows_of(problem, relaxation) / plan.model.kernel.root_weights[:, None]
        relaxed = Relaxed(
            factor, relaxation.objective, 0, StopReason.FINISHED, relaxation.history, bound=relaxation.bound
        )
        found = pipeline.find_cover(plan, Solved(saved["method"], relaxed), not allow_duplicates, True, False)
        parameters = {**saved, "allow_duplicates": bool(allow_duplicates), "refine": True}
        return checked_cover(
            problem, plan, found, solver=relaxation.solver, parameters=parameters, seed=int(seed)
        )


def estimate_parameters(problem: ClusteringProblem, seed: int = 0) -> ClusteringProblem:
    """The problem with a number in place of each "auto", as `cluster` and `relax` would find it."""
    with Workers() as workers:
        return with_amounts(problem, check_seed(seed), Run(), workers)
