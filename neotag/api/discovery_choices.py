"""What `discover` chooses, and by which rules. None of them sees a truth."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neotag.api.choosing_k import with_k
from neotag.api.clustering import cluster, estimate_parameters
from neotag.api.diagnostics import has_giant
from neotag.control import Run
from neotag.errors import InputError, named
from neotag.problems import ClusteringProblem, Graph, TagTable, Vectors
from neotag.problems.clustering import Amount, Count, check_count
from neotag.problems.objectives import find_objective
from neotag.results.choices import Choice
from neotag.solvers.clustering.communities.amounts import (
    held_out_contest,
    modularity_of_groups,
    overlap_marks_borders,
    tag_agreement,
)
from neotag.solvers.clustering.communities.partition import Structure

_ASKED = "as asked"
_DESCRIBING, _UNUSED = "only describe the clusters", "this objective makes no use of them"
# Below this, the tags of linked nodes are hardly more alike than those of any two.
_LEAST_AGREEMENT = 0.05
# Tags may choose among groupings that keep this share of the modularity to be expected.
_KEPT = 0.9
# The normalised cut is tried on graphs up to this size, in which at least this share of the pairs is linked.
_SMALL_NODES, _DENSE_SHARE = 2000, 0.03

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
    seed: int

    @property
    def amounts(self) -> tuple[Amount, Amount]:
        # An outlier hands its assignment to another item, and that would be overlap after all.
        return self.overlap, 0.0 if self.overlap == 0 and self.outliers == "auto" else self.outliers


def plan_points(points: Vectors, wishes: Wishes, run: Run) -> Plan:
    problem = ClusteringProblem.from_vectors(
        points, wishes.k, *wishes.amounts, constraints=wishes.constraints
    )
    objective = Choice("objective", "k-means", "each item is a row of numbers")
    return _finished(_with_count(problem, run), wishes, [objective])


def plan_graph(graph: Graph, tags: TagTable | None, wishes: Wishes, run: Run) -> Plan:
    if wishes.use_tags and tags is None:
        raise InputError(f"{named('use_tags', True)} needs tags.")
    automatic = wishes.objective == "auto"
    objective = find_objective("communities" if automatic else wishes.objective)
    offered = wishes.use_tags or (wishes.use_tags is None and objective.uses_tags)
    # With k left open no kernel is built yet, which leaves time to decide what goes into it.
    problem = ClusteringProblem.from_graph(
        graph, "auto", *wishes.amounts, objective=objective, tags=tags if offered else None
    ).with_constraints(wishes.constraints)
    check_count(wishes.k, problem.n)
    if automatic and not wishes.use_tags and (circles := _plan_circles(graph, problem, wishes, run)):
        cut, (first, *rest) = circles
        return cut, (first, *[Choice("tags", _DESCRIBING, _UNUSED)] * (tags is not None), *rest)
    reason = "it follows the graph's communities, and forms no giant" if automatic else _ASKED
    choices = [Choice("objective", objective.name, reason)]
    if tags is not None:
        used, reason = bool(offered), _ASKED if objective.uses_tags else _UNUSED
        if offered and wishes.use_tags is None:
            run.report("whether the tags help")
            used, reason = _do_tags_help(problem, wishes.k)
        problem = problem if used else _without_tags(problem)
        choices.append(Choice("tags", "shape the clusters" if used else _DESCRIBING, reason))
    return _finished(_with_count(problem.with_parameters(k=wishes.k), run), wishes, choices)


def _plan_circles(graph: Graph, problem: ClusteringProblem, wishes: Wishes, run: Run) -> Plan | None:
    """In a small dense graph, more clusters than it has communities are circles within and across them.

    The normalised cut finds those, where ``communities`` would cut each community into parts.
    """
    network, n = problem.network, problem.n
    assert network is not None
    if (
        wishes.k == "auto"
        or wishes.overlap == 0
        or n > _SMALL_NODES
        or network.adjacency.nnz < _DENSE_SHARE * n * n
    ):
        return None
    cut = ClusteringProblem.from_graph(graph, wishes.k, *wishes.amounts, constraints=wishes.constraints)
    if cut.k <= (own := Structure.of(network).natural.communities):
        return None
    reason = f"the graph is small and dense with {own} communities, so {cut.k} must overlap or nest"
    cut, choices = _finished(cut, wishes, [Choice("objective", "ncut", reason)])
    run.report("whether the normalised cut forms a giant")
    limit = None if run.time_limit is None else max(run.remaining / 4, 1e-3)
    trial = cluster(cut, method="lowrank", restarts=1, bound=False, seed=wishes.seed, time_limit=limit)
    if trial.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return None if has_giant(cut, max(map(len, trial.clusters), default=0)) else (cut, choices)


def _do_tags_help(problem: ClusteringProblem, k: Count) -> tuple[bool, str]:
    assert problem.network is not None
    agreement = tag_agreement(problem.network)
    if agreement < _LEAST_AGREEMENT:
        return False, f"linked nodes have little in common: their tags agree by {agreement:.2f}"
    structure = Structure.of(problem.network)
    count = structure.natural.communities if k == "auto" else k
    # Joining many communities into k loses about 1 / k of the modularity, whichever way it is done.
    _, own, best = structure.at(1)
    if 2 * count <= own and modularity_of_groups(problem.network, count) >= _KEPT * best * (1 - 1 / count):
        return True, (
            f"linked nodes' tags agree by {agreement:.2f}, and the edges leave open how to join "
            f"{own} communities into {count}"
        )
    contest = held_out_contest(problem.network, count)
    scores = f"{contest.with_tags:.3f} with them and {contest.without:.3f} without"
    return contest.with_tags > contest.without, f"on held-out edges, modularity is {scores}"


def _without_tags(problem: ClusteringProblem) -> ClusteringProblem:
    assert problem.network is not None
    preparation = {name: value for name, value in problem.preparation.items() if name != "use_tags"}
    return replace(problem, network=replace(problem.network, tags=None), preparation=preparation)


def _with_count(problem: ClusteringProblem, run: Run) -> ClusteringProblem:
    return replace(with_k(problem, run), notes=problem.notes)  # a choice says it, so no note need


def _finished(problem: ClusteringProblem, wishes: Wishes, first: list[Choice]) -> Plan:
    """Estimate the amounts that are still open, and round them to what a person would type."""
    estimated, evidence = estimate_parameters(problem, wishes.seed), problem.k_evidence
    choices = [*first, Choice("k", str(problem.k), _ASKED if evidence is None else evidence.reason)]
    overlap, outliers = wishes.amounts
    why_overlap, why_outliers = _OF_POINTS if problem.graph is None else _OF_NODES
    if outliers == "auto":
        outliers = _short(estimated.outliers, problem.n)
    else:
        why_outliers = _ASKED if outliers == wishes.outliers else "so that no two clusters overlap"
    if overlap != "auto":
        why_overlap = _ASKED
    elif _is_spurious(estimated):
        overlap = 0.0 - outliers
        why_overlap = "no item is shared, since that would blur the clusters and not mark their borders"
    else:
        overlap = max(_short(estimated.overlap, problem.n), 0.0 - outliers)
        why_overlap += ", less the outliers" * (outliers > 0)
    choices += [
        Choice("overlap", f"{overlap:g}", why_overlap),
        Choice("outliers", f"{outliers:g}", why_outliers),
    ]
    return problem.with_parameters(overlap=overlap, outliers=outliers), tuple(choices)


def _is_spurious(problem: ClusteringProblem) -> bool:
    """Whether the overlap of these points would blur their clusters, and not mark their borders."""
    extra = problem.overlap + problem.outliers
    if (
        problem.graph is not None
        or problem.constraints
        or extra <= 0
        or not isinstance(problem.data, np.ndarray)
    ):
        return False
    return not overlap_marks_borders(problem.data, problem.k, extra)


def _short(share: float, items: int) -> float:
    """With the fewest digits that stand for the same number of items, and never less."""
    step = 10 ** len(str(2 * items))
    return -(-round(share * items) * step // items) / step + 0.0
