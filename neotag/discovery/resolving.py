"""From a request to a problem: a number for each "auto", and the objective built, under the call's run."""

import math
from dataclasses import replace

from neotag.discovery import amounts
from neotag.discovery.counting import choose_k, lack_of_structure
from neotag.errors import InputError
from neotag.options import RelaxOptions
from neotag.problems.clustering import ClusteringProblem, ClusteringRequest
from neotag.problems.clustering_inputs import MAX_CLUSTERS, Asked
from neotag.problems.objectives import Context
from neotag.solvers.clustering.base import check_cells
from neotag.solvers.clustering.communities.objective import Communities
from neotag.solvers.clustering.constrained.feasibility import overlap_range
from neotag.solvers.clustering.task import Task
from neotag.solvers.clustering.threads import Workers

# A count that was cut short finds thousands of fragments. This many clusters can still be read, and be solved
# for in the little time that is left.
_MOST_CLUSTERS_IN_A_HURRY = 20


def resolve(request: ClusteringProblem | ClusteringRequest, context: Context) -> ClusteringProblem:
    """The problem that a request stands for, with a note on each choice. A problem is returned as it is."""
    if not isinstance(request, ClusteringRequest):
        return checked_problem(request)
    run = context.run
    notes = []
    with run.share(run.policy.discovery_share):
        if request.is_k_open:
            request = with_k(request, context)
            assert request.k_evidence is not None
            notes.append(f"Chose k {request.k_evidence.k}: {request.k_evidence.reason}.")
        problem = with_amounts(request, context)
        found = {"overlap": problem.overlap, "outliers": problem.outliers}
        estimates = [f"{name} {found[name]:.4g}" for name in found if request.asked._asdict()[name] is None]
        if estimates:
            notes.append(f"Estimated {' and '.join(estimates)}.")
        notes += warnings_on(problem, context)
    return with_notes(problem, notes)


def checked_problem(problem: ClusteringProblem) -> ClusteringProblem:
    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            "Give a ClusteringProblem; make one with ClusteringProblem.from_graph or from_vectors."
        )
    return problem


def with_notes(problem: ClusteringProblem, notes: list[str]) -> ClusteringProblem:
    return replace(problem, notes=tuple(dict.fromkeys([*problem.notes, *notes])))


def warnings_on(problem: ClusteringProblem, context: Context) -> list[str]:
    """What the user should know about the choices that were made for this problem."""
    if context.run.was_stopped:
        return ["The run was stopped while the model was being chosen and built, so it is a rough one."]
    warning = lack_of_structure(problem, context)
    return [] if warning is None else [warning]


def with_k(request: ClusteringRequest, context: Context) -> ClusteringRequest:
    """The request with its k, and the evidence for it if it had to be chosen."""
    if not request.is_k_open:
        return request
    with context.run.stage("choose k"):
        evidence = choose_k(request.given, context)
    if context.run.was_stopped and evidence.k > _MOST_CLUSTERS_IN_A_HURRY:
        reason = "the run was stopped before the clusters were counted"
        evidence = replace(evidence, k=_MOST_CLUSTERS_IN_A_HURRY, reason=reason)
    k = _nearest_allowed(request, evidence.k)
    if k != evidence.k:
        reason = f"the nearest to {evidence.k} that the overlap and the limits on sizes allow"
        evidence = replace(evidence, k=k, reason=reason)
    return replace(request, asked=request.asked._replace(k=k), k_evidence=evidence)


def _nearest_allowed(request: ClusteringRequest, k: int) -> int:
    items = request.given.n
    per_item = 1 + (request.asked.overlap or 0)
    assignments = round(per_item * items)
    k = max(k, math.ceil(per_item))
    for constraint in request.constraints:
        limits = constraint.data(request.given) or {}
        k = max(k, math.ceil(assignments / (limits.get("max_size") or items)))
        k = min(k, assignments // (limits.get("min_size") or 1))
    return max(1, min(k, items, MAX_CLUSTERS))


def with_amounts(request: ClusteringRequest, context: Context) -> ClusteringProblem:
    """The problem of a request whose k is settled, with an estimate for each open amount."""
    k, overlap, outliers = request.asked
    if overlap is not None and outliers is not None:
        with context.run.stage("objective"):
            return request.problem(context)
    with context.run.stage("objective"):
        disjoint = replace(request, asked=Asked(k, 0.0, 0.0)).problem(context)
    with context.run.stage("estimate"):
        extra, outlying = _estimated(disjoint, context)
    if outliers is None:
        outliers = outlying
    if overlap is None:
        least, most = overlap_range(disjoint)
        # The outliers give up their own assignment, so that "no extra pairs" means no overlap.
        overlap = max(min(extra - outliers, most), least)
    return replace(disjoint, overlap=overlap, outliers=max(outliers, -overlap))


def _estimated(disjoint: ClusteringProblem, context: Context) -> tuple[float, float]:
    """The extra assignments and the outliers, as shares of the items."""
    run = context.run
    if disjoint.objective is not None and disjoint.objective.divides:
        return 0.0, 0.0
    if run.should_stop:
        estimated = None
    elif disjoint.network is not None and isinstance(disjoint.objective, Communities):
        estimated = amounts.amounts_of_groups(disjoint.network, disjoint.k, context)
    else:
        check_cells(disjoint, disjoint.n * disjoint.k, "estimating overlap and outliers")
        with Workers() as workers:
            task = Task.of(disjoint.with_constraints(()), RelaxOptions(seed=context.seed), run, workers)
            estimated = task.in_time(amounts.estimate_amounts)
    if estimated is None:
        run.note("The run was stopped before overlap and outliers could be estimated.")
    return estimated or (0.0, 0.0)
