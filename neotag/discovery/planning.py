"""What `discover` chooses, and by which rules. None of them sees a truth."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neotag.discovery.amounts import overlap_marks_borders
from neotag.discovery.resolving import warnings_on, with_amounts, with_k, with_notes
from neotag.discovery.tags import do_tags_help
from neotag.errors import InputError, named
from neotag.evaluation.cover import has_giant
from neotag.options import Amount, ClusterOptions, Count
from neotag.problems import ClusteringProblem, Graph, TagTable, Vectors
from neotag.problems.clustering import ClusteringRequest
from neotag.problems.objectives import Context, Network, NormalizedCut, find_objective
from neotag.results.choices import Choice
from neotag.solvers.clustering.communities.partition import Structure
from neotag.solvers.clustering.solving import solve

_ASKED = "as asked"
_DESCRIBING = "only describe the clusters"
_UNUSED = "this objective makes no use of them"
# The normalised cut is tried on graphs up to this size, in which at least this share of the pairs is linked.
_SMALL_NODES = 2000
_DENSE_SHARE = 0.03
_TRIAL_SHARE = 0.5  # of the time for choosing; the rest is for the other objective, if the trial fails

_OF_POINTS = (
    "from the items that are nearly as close to a second cluster",
    "from the items that are unusually far from their cluster",
)
_OF_NODES = (
    "from the nodes with many edges into a second cluster",
    "from the nodes that are tied to no cluster",
)

Plan = tuple[ClusteringProblem, tuple[Choice, ...]]


class Wishes(NamedTuple):
    """The arguments of `discover` that decide the clustering problem."""

    k: Count
    overlap: Amount
    outliers: Amount
    objective: Any
    use_tags: bool | None
    constraints: Any

    @property
    def amounts(self) -> tuple[Amount, Amount]:
        # An outlier hands its assignment to another item, and that would be overlap after all.
        if self.overlap == 0 and self.outliers == "auto":
            return self.overlap, 0.0
        return self.overlap, self.outliers


def plan_points(points: Vectors, wishes: Wishes, context: Context) -> Plan:
    if wishes.use_tags is not None:
        raise InputError(f"{named('use_tags')} applies only to a graph.")
    if wishes.objective == "auto":
        objective = None
        choice = Choice("objective", "k-means", "each item is a row of numbers")
    else:
        objective = find_objective(wishes.objective)
        choice = Choice("objective", objective.name, _ASKED)
    posed = ClusteringProblem.from_vectors(
        points, wishes.k, *wishes.amounts, objective=objective, constraints=wishes.constraints
    )
    return _finished(ClusteringRequest.of(posed), wishes, [choice], context)


def plan_graph(graph: Graph, tags: TagTable | None, wishes: Wishes, context: Context) -> Plan:
    if wishes.use_tags and tags is None:
        raise InputError(f"{named('use_tags', True)} needs tags.")
    automatic = wishes.objective == "auto"
    objective = find_objective("communities" if automatic else wishes.objective)
    offered = objective.uses_tags if wishes.use_tags is None else wishes.use_tags
    posed = ClusteringProblem.from_graph(
        graph,
        wishes.k,
        *wishes.amounts,
        objective=objective,
        tags=tags if offered else None,
        constraints=wishes.constraints,
    )
    request = ClusteringRequest.of(posed)
    network = request.given.network
    assert network is not None
    if automatic and not wishes.use_tags:
        circles = _plan_circles(_without_tags(request, network), tags is not None, wishes, context)
        if circles is not None:
            return circles
    reason = "it follows the graph's communities, and forms no giant" if automatic else _ASKED
    choices = [Choice("objective", objective.name, reason)]
    if tags is not None:
        used = offered
        reason = _ASKED if objective.uses_tags else _UNUSED
        if offered and wishes.use_tags is None:
            context.run.report("whether the tags help")
            used, reason = do_tags_help(network, request.asked.k, context)
        if not used:
            request = _without_tags(request, network)
        choices.append(Choice("tags", "shape the clusters" if used else _DESCRIBING, reason))
    return _finished(request, wishes, choices, context)


def _plan_circles(
    request: ClusteringRequest, has_tags: bool, wishes: Wishes, context: Context
) -> Plan | None:
    """In a small dense graph, more clusters than it has communities are circles within and across them.

    The normalised cut finds those, where ``communities`` would cut each community into parts.
    """
    network, nodes, k = request.given.network, request.given.n, request.asked.k
    assert network is not None
    is_small_and_dense = nodes <= _SMALL_NODES and network.adjacency.nnz >= _DENSE_SHARE * nodes**2
    if k is None or wishes.overlap == 0 or not is_small_and_dense:
        return None
    own = context.shared(Structure, network.adjacency).natural.communities
    if k <= own:
        return None
    reason = f"the graph is small and dense with {own} communities, so {k} must overlap or nest"
    choices = [Choice("objective", "ncut", reason)]
    if has_tags:
        choices.append(Choice("tags", _DESCRIBING, _UNUSED))
    plan = _finished(replace(request, objective=NormalizedCut()), wishes, choices, context)
    context.run.report("whether the normalised cut forms a giant")
    options = ClusterOptions(method="lowrank", restarts=1, bound=False, seed=context.seed)
    with context.run.step(share=_TRIAL_SHARE) as trial_run:
        trial = solve(plan[0], options, trial_run).draft
    if trial is not None and has_giant(plan[0], trial.membership.sum(axis=0).max()):
        return None
    return plan


def _without_tags(request: ClusteringRequest, network: Network) -> ClusteringRequest:
    preparation = {name: value for name, value in request.given.preparation.items() if name != "use_tags"}
    return replace(
        request, given=replace(request.given, network=Network(network.adjacency), preparation=preparation)
    )


def _finished(request: ClusteringRequest, wishes: Wishes, first: list[Choice], context: Context) -> Plan:
    """Choose k and the amounts that are still open, and round those to what a person would type."""
    estimated = with_amounts(with_k(request, context), context)
    evidence = estimated.k_evidence
    choices = [*first, Choice("k", str(estimated.k), _ASKED if evidence is None else evidence.reason)]
    overlap, outliers = wishes.amounts
    why_overlap, why_outliers = _OF_POINTS if estimated.graph is None else _OF_NODES
    if outliers == "auto":
        outliers = _short(estimated.outliers, estimated.n)
    else:
        why_outliers = _ASKED if outliers == wishes.outliers else "so that no two clusters overlap"
    if overlap != "auto":
        why_overlap = _ASKED
    elif _is_spurious(estimated):
        overlap = 0.0 - outliers
        why_overlap = "no item is shared, since that would blur the clusters and not mark their borders"
    else:
        overlap = max(_short(estimated.overlap, estimated.n), 0.0 - outliers)
        if outliers > 0:
            why_overlap += ", less the outliers"
    choices.append(Choice("overlap", f"{overlap:g}", why_overlap))
    choices.append(Choice("outliers", f"{outliers:g}", why_outliers))
    problem = estimated.with_parameters(overlap=overlap, outliers=outliers)
    return with_notes(problem, warnings_on(problem, context)), tuple(choices)


def _is_spurious(problem: ClusteringProblem) -> bool:
    """Whether the overlap of these points would blur their clusters, and not mark their borders."""
    extra = problem.overlap + problem.outliers
    if problem.graph is not None or problem.constraints or extra <= 0:
        return False
    return isinstance(problem.data, np.ndarray) and not overlap_marks_borders(problem.data, problem.k, extra)


def _short(share: float, items: int) -> float:
    """With the fewest digits that stand for the same number of items, and never less."""
    count = round(share * items)
    denominator = 10 ** len(str(2 * items))
    return math.ceil(count * denominator / items) / denominator
