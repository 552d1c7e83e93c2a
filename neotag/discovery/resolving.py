"""From a request to a problem: a number for each "auto", and the objective built, under the call's run."""

import math
from dataclasses import replace

from neotag.blas import one_blas_thread
from neotag.context import Context
from neotag.discovery import amounts, graphs, points
from neotag.discovery.decision import Decision
from neotag.errors import InputError
from neotag.notes import Detail
from neotag.options import RelaxOptions
from neotag.problems.clustering import ClusteringProblem, ClusteringRequest
from neotag.problems.clustering_inputs import MAX_CLUSTERS, Asked
from neotag.problems.objectives import Network
from neotag.solvers.clustering.base import check_cells
from neotag.solvers.clustering.communities.groups import groups
from neotag.solvers.clustering.communities.objective import Communities
from neotag.solvers.clustering.constrained.feasibility import overlap_range
from neotag.solvers.clustering.embeddings.smoothed import Smoothed, smoothed_groups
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
    notes: list[str] = []
    with run.share(run.policy.discovery_share):
        if request.is_k_open or _is_reach_open(request):
            before = request
            request, decision = with_model(request, context)
            if before.is_k_open and request.k_evidence is not None:
                notes.append(Detail(f"Chose k {request.k_evidence.k}: {request.k_evidence.reason}."))
            if _is_reach_open(before) and isinstance(decision.objective, Smoothed):
                notes.append(Detail(f"Chose the reach {decision.objective.reach:g}: {decision.reason}."))
            notes += decision.warnings
        problem = with_amounts(request, context)
        found = {"overlap": problem.overlap, "outliers": problem.outliers}
        estimates = [f"{name} {found[name]:.4g}" for name in found if request.asked._asdict()[name] is None]
        if request.asked.overlap is None and problem.overlap < 0:
            estimates[0] = "overlap 0 among the clustered items"
        if estimates:
            notes.append(Detail(f"Estimated {' and '.join(estimates)}."))
        notes += warnings_on_time(context)
    return with_notes(problem, notes)


def checked_problem(problem: ClusteringProblem) -> ClusteringProblem:
    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            "Give a ClusteringProblem; make one with ClusteringProblem.from_graph or from_vectors."
        )
    return problem


def with_notes(problem: ClusteringProblem, notes: list[str]) -> ClusteringProblem:
    return replace(problem, notes=tuple(dict.fromkeys([*problem.notes, *notes])))


def warnings_on_time(context: Context) -> list[str]:
    if context.run.was_stopped:
        return ["The run was stopped while the model was being chosen and built, so it is a rough one."]
    return []


def _is_reach_open(request: ClusteringRequest) -> bool:
    return isinstance(request.objective, Smoothed) and request.objective.reach is None


def with_model(
    request: ClusteringRequest, context: Context, any_objective: bool = False, may_drop_tags: bool = False
) -> tuple[ClusteringRequest, Decision]:
    """The request with its k and its objective's options chosen, and with `any_objective` that itself."""
    given, objective = request.given, request.objective
    if not (request.is_k_open or _is_reach_open(request) or any_objective or may_drop_tags):
        return request, Decision(objective, "as asked", uses_tags="use_tags" in given.preparation)
    with context.run.stage("choose k"), one_blas_thread():
        if given.network is not None:
            asked = None if any_objective else objective
            decision = graphs.decide(given.network, asked, request.asked.k, may_drop_tags, context)
            request = request if decision.uses_tags else without_tags(request)
        else:
            models = points.candidates(given) if any_objective else [objective]
            decision = points.decide(given, models, request.asked.k, context)
    request = replace(request, objective=decision.objective)
    if decision.evidence is None or not request.is_k_open:
        return request, decision
    decision = _within_limits(request, decision, context)
    assert decision.evidence is not None
    asked_with_k = request.asked._replace(k=decision.evidence.k)
    return replace(request, asked=asked_with_k, k_evidence=decision.evidence), decision


def without_tags(request: ClusteringRequest) -> ClusteringRequest:
    given = request.given
    if given.network is None or given.network.tags is None:
        return request
    preparation = {name: value for name, value in given.preparation.items() if name != "use_tags"}
    bare = replace(given, network=Network(given.network.adjacency), preparation=preparation)
    return replace(request, given=bare)


def _within_limits(request: ClusteringRequest, decision: Decision, context: Context) -> Decision:
    """With the k nearest to the chosen one that can be solved for."""
    evidence, warnings = decision.evidence, decision.warnings
    assert evidence is not None
    if context.run.was_stopped and evidence.k > _MOST_CLUSTERS_IN_A_HURRY:
        reason = "the run was stopped before the clusters were counted"
        evidence = replace(evidence, k=_MOST_CLUSTERS_IN_A_HURRY, reason=reason)
    if evidence.k > MAX_CLUSTERS:
        reason = f"the data shows {evidence.k:,} clusters, which is past the limit of {MAX_CLUSTERS:,}"
        evidence = replace(evidence, k=MAX_CLUSTERS, reason=reason)
        warnings = (f"Some clusters are joined, since {reason}.",)
    k = _nearest_allowed(request, evidence.k)
    if k != evidence.k:
        reason = f"the nearest to {evidence.k} that the overlap and the limits on sizes allow"
        evidence = replace(evidence, k=k, reason=reason)
    return decision._replace(evidence=evidence, warnings=warnings)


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
        labels = groups(disjoint.network, disjoint.k, context)
        estimated = amounts.amounts_of_groups(disjoint.network.adjacency, labels, disjoint.k)
    elif disjoint.network is not None and isinstance(disjoint.objective, Smoothed):
        labels = context.shared(smoothed_groups, disjoint.network, disjoint.objective.reach, disjoint.k)
        estimated = amounts.amounts_of_groups(disjoint.network.adjacency, labels, disjoint.k)
    else:
        check_cells(disjoint, disjoint.n * disjoint.k, "estimating overlap and outliers")
        with Workers() as workers:
            task = Task.of(disjoint.with_constraints(()), RelaxOptions(seed=context.seed), run, workers)
            estimated = task.in_time(amounts.estimate_amounts)
    if estimated is None:
        run.note("The run was stopped before overlap and outliers could be estimated.")
    return estimated or (0.0, 0.0)
