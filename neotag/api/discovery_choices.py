"""What `discover` chooses, and by which rules. None of them sees a truth."""

from dataclasses import replace
from typing import Any, NamedTuple

from neotag.api.choosing_k import with_k
from neotag.api.clustering import estimate_parameters
from neotag.control import Run
from neotag.errors import InputError, named
from neotag.problems import ClusteringProblem, Graph, TagTable, Vectors
from neotag.problems.clustering import Amount, Count
from neotag.problems.objectives import find_objective
from neotag.results.choices import Choice
from neotag.solvers.communities.amounts import held_out_contest, tag_agreement
from neotag.solvers.communities.partition import Structure

_ASKED = "as asked"
# Below this, the tags of linked nodes are hardly more alike than those of any two.
_LEAST_AGREEMENT = 0.1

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
    reasons = (
        "counted from the items that lie a third of the way to another cluster's mean",
        "counted from the items over three standard deviations farther from their mean than is usual",
    )
    return _finished(_with_count(problem, run), wishes, [objective], reasons)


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
    choices = [Choice("objective", objective.name, "it forms no giant cluster" if automatic else _ASKED)]
    if tags is not None:
        used, reason = bool(offered), _ASKED
        if offered and wishes.use_tags is None:
            run.report("whether the tags help")
            used, reason = _do_tags_help(problem, wishes.k)
        problem = problem if used else _without_tags(problem)
        choices.append(Choice("tags", "shape the clusters" if used else "only describe the clusters", reason))
    reasons = (
        "counted from the nodes that have a member's edges to a second cluster",
        "counted from the nodes that are tied to no cluster",
    )
    return _finished(_with_count(problem.with_parameters(k=wishes.k), run), wishes, choices, reasons)


def _do_tags_help(problem: ClusteringProblem, k: Count) -> tuple[bool, str]:
    assert problem.network is not None
    agreement = tag_agreement(problem.network)
    if agreement < _LEAST_AGREEMENT:
        return False, f"linked nodes have little in common: their tags agree by {agreement:.2f}"
    own = Structure.of(problem.network).at(1).count
    if isinstance(k, int) and 2 * k <= own:
        return True, (
            f"linked nodes' tags agree by {agreement:.2f}, and the edges leave open how to join "
            f"{own} communities into {k}"
        )
    contest = held_out_contest(problem.network, min(k, problem.n) if isinstance(k, int) and k > 0 else own)
    scores = f"{contest.with_tags:.3f} with them and {contest.without:.3f} without"
    return contest.with_tags > contest.without, f"on held-out edges, modularity is {scores}"


def _without_tags(problem: ClusteringProblem) -> ClusteringProblem:
    assert problem.network is not None
    preparation = {name: value for name, value in problem.preparation.items() if name != "use_tags"}
    return replace(problem, network=replace(problem.network, tags=None), preparation=preparation)


def _with_count(problem: ClusteringProblem, run: Run) -> ClusteringProblem:
    return replace(with_k(problem, run), notes=problem.notes)  # a choice says it, so no note need


def _finished(
    problem: ClusteringProblem, wishes: Wishes, first: list[Choice], reasons: tuple[str, str]
) -> Plan:
    """Estimate the amounts that are still open, and round them to what a person would type."""
    estimated, evidence = estimate_parameters(problem, wishes.seed), problem.k_evidence
    choices = [*first, Choice("k", str(problem.k), _ASKED if evidence is None else evidence.reason)]
    amounts: dict[str, Any] = {}
    for name, wish, reason in zip(("overlap", "outliers"), wishes.amounts, reasons, strict=True):
        amounts[name] = _short(getattr(estimated, name), problem.n) if wish == "auto" else wish
        if wish != "auto":
            reason = _ASKED if wish == getattr(wishes, name) else "so that no two clusters overlap"
        choices.append(Choice(name, f"{amounts[name]:g}", reason))
    return problem.with_parameters(**amounts), tuple(choices)


def _short(share: float, items: int) -> float:
    """With the fewest digits that stand for the same number of items, and never less."""
    step = 10 ** len(str(2 * items))
    return -(-round(share * items) * step // items) / step + 0.0
