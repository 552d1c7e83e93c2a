"""From the arguments of `discover` to a problem, with each choice and its reason. None sees a truth."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neotag.context import Context
from neotag.data.table import TypedTable
from neotag.discovery.amounts import overlap_marks_borders
from neotag.discovery.communities import lack_of_communities
from neotag.discovery.decision import Decision
from neotag.discovery.resolving import warnings_on_time, with_amounts, with_model, with_notes, without_tags
from neotag.errors import InputError, named
from neotag.evaluation.cover import has_giant
from neotag.options import Amount, ClusterOptions, Count
from neotag.problems import ClusteringProblem, Graph, TagTable, Vectors
from neotag.problems.clustering import ClusteringRequest
from neotag.problems.encoding import Scaling
from neotag.problems.objectives import NormalizedCut, find_objective
from neotag.results.choices import Choice
from neotag.solvers.clustering.communities.partition import Structure
from neotag.solvers.clustering.embeddings.smoothed import Smoothed
from neotag.solvers.clustering.solving import solve

_ASKED = "as asked"
_DESCRIBING = "only describe the clusters"
_UNUSED = "this objective makes no use of them"
# Circles are looked for in graphs like one person's friends: up to this size, with this share of the pairs
# linked. In larger or sparser ones the normalised cut finds only whiskers.
_SMALL_NODES = 2000
_DENSE_SHARE = 0.03
# With a node in more than four circles on average, each is a large part of the graph, and says nothing.
_MOST_OVERLAP = 3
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
    """The arguments of `discover` that decide the clustering problem.

    For points, the `objective` None is k-means. A table has a `scaling`; other vectors may `standardize`.
    """

    k: Count
    overlap: Amount
    outliers: Amount
    objective: Any
    use_tags: bool | None
    constraints: Any
    scaling: Scaling | None = None
    standardize: bool = False

    @property
    def amounts(self) -> tuple[Amount, Amount]:
        # An outlier hands its assignment to another item, and that would be overlap after all.
        if self.overlap == 0 and self.outliers == "auto":
            return self.overlap, 0.0
        return self.overlap, self.outliers


def with_scaling(wishes: Wishes, points: Graph | Vectors | TypedTable, standardize: bool | None) -> Wishes:
    if isinstance(points, TypedTable) or (isinstance(points, Vectors) and points.table is not None):
        return wishes._replace(scaling="none" if standardize is False else "robust")
    return wishes._replace(standardize=bool(standardize))


def plan_points(points: Vectors | TypedTable, wishes: Wishes, context: Context) -> Plan:
    if wishes.use_tags is not None:
        raise InputError(f"{named('use_tags')} applies only to a graph.")
    automatic = wishes.objective == "auto"
    posed = ClusteringProblem.from_vectors(
        points,
        wishes.k,
        *wishes.amounts,
        standardize=wishes.standardize,
        scaling=wishes.scaling,
        objective=None if automatic else wishes.objective,
        constraints=wishes.constraints,
    )
    request, decision = with_model(ClusteringRequest.of(posed), context, any_objective=automatic)
    name = "k-means" if decision.objective is None else decision.objective.name
    choices = [Choice("objective", name, decision.reason if automatic else _ASKED)]
    return _finished(request, wishes, decision, choices, context)


def plan_graph(graph: Graph, tags: TagTable | None, wishes: Wishes, context: Context) -> Plan:
    if wishes.use_tags and tags is None:
        raise InputError(f"{named('use_tags', True)} needs tags.")
    if wishes.standardize:
        raise InputError(f"{named('standardize')} applies only to a table or vectors.")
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
    if automatic and not wishes.use_tags:
        circles = _plan_circles(without_tags(request), tags is not None, wishes, context)
        if circles is not None:
            return circles
    may_drop_tags = tags is not None and offered and wishes.use_tags is None
    request, decision = with_model(request, context, automatic, may_drop_tags)
    assert decision.objective is not None
    choices = [Choice("objective", decision.objective.name, decision.reason if automatic else _ASKED)]
    if isinstance(decision.objective, Smoothed):
        why_reach = _ASKED if decision.objective == objective else decision.reason
        choices.append(Choice("reach", f"{decision.objective.reach:g}", why_reach))
    if tags is not None:
        why_tags = _ASKED if objective.uses_tags else _UNUSED
        if may_drop_tags:
            why_tags = decision.why_tags
        choices.append(Choice("tags", "shape the clusters" if decision.uses_tags else _DESCRIBING, why_tags))
    return _finished(request, wishes, decision, choices, context)


def _plan_circles(
    request: ClusteringRequest, has_tags: bool, wishes: Wishes, context: Context
) -> Plan | None:
    """In a small dense graph, more clusters than it has communities are circles within and across them.

    The normalised cut finds those, where a division would cut each community into parts.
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
    decision = Decision(NormalizedCut(), reason, warnings=lack_of_communities(network.adjacency, context))
    choices = [Choice("objective", "ncut", reason)]
    if has_tags:
        choices.append(Choice("tags", _DESCRIBING, _UNUSED))
    plan = _finished(replace(request, objective=decision.objective), wishes, decision, choices, context)
    problem = plan[0]
    if wishes.overlap == "auto" and problem.overlap > _MOST_OVERLAP:
        return None
    context.run.report("whether the normalised cut forms a giant")
    options = ClusterOptions(bound=False, seed=context.seed)
    with context.run.step(share=_TRIAL_SHARE, policy=context.run.policy.for_refits()) as trial_run:
        trial = solve(problem, options, trial_run).draft
    if trial is not None and has_giant(problem, trial.membership.sum(axis=0).max()):
        return None
    return plan


def _finished(
    request: ClusteringRequest, wishes: Wishes, decision: Decision, first: list[Choice], context: Context
) -> Plan:
    """Estimate the amounts that are still open, and round them to what a person would type."""
    estimated = with_amounts(request, context)
    choices = [*first, _choice_of_k(estimated)]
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
    return with_notes(problem, [*decision.warnings, *warnings_on_time(context)]), tuple(choices)


def _choice_of_k(problem: ClusteringProblem) -> Choice:
    if problem.free_k:
        return Choice("k", "auto", "the objective decides it")
    return Choice("k", str(problem.k), _ASKED if problem.k_evidence is None else problem.k_evidence.reason)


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
