"""Whether any cover meets the constraints: one that does, or a few constraints that contradict each other.

Items that no constraint names are interchangeable, so the MILP here only counts them. Its size depends
on the constraints and on k, and not on the number of items.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.errors import InputError
from neotag.labels import counted, preview
from neotag.models.clustering.constraints.arrays import ConstraintArrays, joined, link_graph
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.clustering.constrained.search import ConstrainedSearch
from neotag.solvers.clustering.starts import first_guess, partition
from neotag.solvers.clustering.task import Task

# A MILP's size is counted in (item, cluster) cells, and a larger one gets fewer branch-and-bound nodes.
_FEW_CELLS = 2_000
_MAX_CELLS = 20_000
_NODES_TIMES_CELLS = 500_000
# The last search before giving up: its budget, in the sense of `Task.affordable`, and its most passes.
_PATIENT_BUDGET = 2e10
_PATIENT_PASSES = 3_000
# When all the links are too many for the MILP, it tries this many of those that the search found hardest.
_SUSPECTS = (30, 100, 300)
# Cutting a conflict down is counted in inequalities: it solves at most 150 small MILPs, or a few large ones.
_SHRINKING_WORK = 150_000
_WORK_OF_A_SOLVE = 1_000
# A message lists so many constraints of a conflict.
_SHOWN = 12


class NoCover(InputError):
    """No cover was found that meets the constraints. With a `conflict`, that is proven."""

    def __init__(self, task: Task, conflict: Sequence[ClusterConstraint] = ()) -> None:
        self.task, self.conflict = task, tuple(map(str, conflict))
        self.status = Status.INFEASIBLE if conflict else Status.UNKNOWN
        problem, more = task.problem, len(conflict) - _SHOWN
        shape = (
            f"{counted(problem.k, 'cluster')}, {counted(problem.assignments, 'assignment')} and at most "
            f"{counted(problem.n - problem.min_covered, 'outlier')} among {counted(problem.n, 'item')}"
        )
        listed = "; ".join(self.conflict[:_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")
        subject = "these constraints cannot all" if len(conflict) > 1 else "this cannot"
        super().__init__(
            f"With {shape}, {subject} hold: {listed}."
            if conflict
            else f"With {shape}, no cover was found that meets the constraints, nor a proof that none does."
        )


def with_valid_cover(task: Task) -> Task:
    """The task with some cover that meets its constraints, to fall back on. Raises `NoCover`."""
    model, constraints = task.model, task.model.constraints
    if constraints is None:
        return task
    with task.run.stage("constraints"):
        if constraints.barred.any():
            _check_barred_groups(task, constraints)
        # Its random numbers are its own, so that the method starts as it does without constraints.
        aside = replace(task, rng=np.random.default_rng(0))
        search = ConstrainedSearch(aside, partition(np.arange(model.n) % model.k, model.k), distinct=False)
        found = search.run(hurried=True) if _counts_fit(task, constraints) else None
        return replace(task, fallback=_decide(aside, search) if found is None else found)


def overlap_range(problem: ClusteringProblem) -> tuple[float, float]:
    """The least and the most overlap that the limits on sizes and memberships leave room for."""
    limits = ConstraintArrays.of(problem)
    least, most = limits.assignment_range
    return min(least, problem.n * problem.k) / problem.n - 1, most / problem.n - 1


def _counts_fit(task: Task, constraints: ConstraintArrays) -> bool:
    least, most = constraints.assignment_range
    return least <= task.model.assignments <= most


def of_kind(problem: ClusteringProblem, kind: str) -> list[Any]:
    """For links, these are in the order that they have in `ConstraintArrays`."""
    return [each for each in problem.constraints if each.kind == kind and each.data(problem)]


def chains(constraints: ConstraintArrays, items: np.ndarray) -> list[ClusterConstraint]:
    """Must-links that join those of `items` that are in one group."""
    from scipy.sparse.csgraph import dijkstra

    problem = constraints.problem
    graph = link_graph(constraints.must_link, problem.n)
    roots = items[np.unique(constraints.groups[items], return_index=True)[1]]
    parent = dijkstra(graph, False, roots, return_predecessors=True, unweighted=True, min_only=True)[1]
    by_pair = dict(
        zip(map(frozenset, constraints.must_link.tolist()), of_kind(problem, "must_link"), strict=True)
    )
    links: dict[int, ClusterConstraint] = {}
    for item in items.tolist():
        while parent[item] >= 0 and item not in links:
            nearer_root = int(parent[item])
            links[item] = by_pair[frozenset((item, nearer_root))]
            item = nearer_root
    return list(links.values())


def _check_barred_groups(task: Task, constraints: ConstraintArrays) -> None:
    """A group that no cluster can hold must be left out, and there may be too few outliers for that."""
    problem, groups = task.problem, constraints.groups
    if constraints.max_size == 0:
        return
    sizes = np.where(constraints.barred, np.bincount(groups), 0)
    spare = problem.n - problem.min_covered
    cannot_links = of_kind(problem, "cannot_link")
    ends = groups[constraints.cannot_link]
    causes: dict[ClusterConstraint, None] = {}
    named: list[int] = []
    for group in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        members = np.flatnonzero(groups == group).tolist()
        inside = np.flatnonzero((ends == group).all(axis=1))
        if len(inside):
            cause, needed = cannot_links[inside[0]], constraints.cannot_link[inside[0]].tolist()
        else:
            cause = min(of_kind(problem, "size"), key=lambda size: size.limits(problem.n)[1])
            needed = members[: constraints.max_size + 1]
        causes[cause] = None
        # Beyond those that show the cause, only as many items are named as use up the outliers.
        wanted = max(len(needed), spare + 1 - len(named))
        named += list(dict.fromkeys(needed + members))[:wanted]
        if len(named) > spare:
            raise NoCover(task, [*causes, *chains(constraints, np.array(named))])
    task.run.warn(
        f"The constraints keep {counted(len(named), 'item')} out of every cluster, as outliers: "
        f"{next(iter(causes))}, and must-links join {preview([problem.ids[at] for at in named])}."
    )


def _decide(task: Task, hurried: ConstrainedSearch) -> np.ndarray:
    """Where a hurried search has failed: longer searches and larger MILPs, by turns."""
    if (found := _ask_milp(hurried, _FEW_CELLS)) is not None:
        return found
    # Links mostly agree with the data, so the data's own clusters are the best start for many of them.
    patient = ConstrainedSearch(task, first_guess(task, 0), distinct=False)
    for passes, cells in ((0, _FEW_CELLS), (task.affordable(_PATIENT_BUDGET, _PATIENT_PASSES), _MAX_CELLS)):
        if (found := patient.run(passes, any_cover=True)) is not None:
            return found
        if (found := _ask_milp(patient, cells)) is not None:
            return found
    raise NoCover(task)


def _ask_milp(search: ConstrainedSearch, cells: int) -> np.ndarray | None:
    """A valid cover, if the MILP comes upon one. Any infeasible part of the constraints is a proof."""
    for part in _parts(search, cells):
        status, membership = solve_counting_model(search.task, part)
        if status is Status.INFEASIBLE:
            raise NoCover(search.task, _shrunk(search.task, part))
        if membership is not None and search.constraints.holds(membership):
            return membership
    return None


def _parts(search: ConstrainedSearch, cells: int) -> Iterator[list[ClusterConstraint]]:
    """Larger and larger parts of the constraints, whose MILPs have at most so many variables."""
    problem, constraints = search.task.problem, search.constraints
    most_items = cells // problem.k
    if limits := of_kind(problem, "size") + of_kind(problem, "max_memberships"):
        yield limits
    own_items = np.unique(constraints.own_inequalities.on_cells.indices // problem.k)
    if constraints.own and len(own_items) <= most_items:
        limits = [*limits, *constraints.own]
        yield limits
    hardest = np.argsort(-search.groups.link_penalty, kind="stable")
    links = of_kind(problem, "cannot_link")
    for count in (each for each in _SUSPECTS if each < len(hardest)):
        ends = constraints.cannot_link[hardest[:count]].ravel()
        if len(set(constraints.groups[ends])) <= most_items:
            yield [*limits, *(links[at] for at in hardest[:count]), *chains(constraints, ends)]
    named = np.union1d(own_items, np.r_[constraints.must_link, constraints.cannot_link])
    if len(np.unique(constraints.groups[named])) <= most_items:
        yield list(problem.constraints)


def _shrunk(task: Task, conflict: list[ClusterConstraint]) -> list[ClusterConstraint]:
    """Drop what the contradiction does not need: halves first, and in the end single constraints."""
    work, chunk = 0, len(conflict)
    while chunk > 1:
        chunk = math.ceil(min(chunk, len(conflict)) / 2)
        start = 0
        while start < len(conflict) and work < _SHRINKING_WORK and not task.run.should_stop:
            rest = conflict[:start] + conflict[start + chunk :]
            work += _WORK_OF_A_SOLVE + len(rest) * task.model.k
            if rest and solve_counting_model(task, rest)[0] is Status.INFEASIBLE:
                conflict = rest
            else:
                start += chunk
    return conflict


def solve_counting_model(task: Task, constraints: Sequence[Any]) -> tuple[Status, np.ndarray | None]:
    """Find any cover that meets `constraints`, with variables only for the items that they name."""
    import pyomo.environ as pyo

    from neotag.models.clustering.constraints.membership import MembershipModel
    from neotag.solvers.milp.highs import Highs

    # Items that must-links join share the variables of the first of them, their leader.
    problem = task.problem
    pairs = [each.positions(problem) for each in constraints if each.kind == "must_link"]
    groups = joined(np.array(pairs, dtype=np.int64).reshape(-1, 2), problem.n)
    leaders = np.unique(groups, return_index=True)[1][groups]
    model = MembershipModel(problem, leaders.tolist())
    heads = np.bincount(leaders, minlength=problem.n)  # how many items each leads
    alike_for_all = [each for each in constraints if each.kind == "max_memberships"]
    for constraint in constraints:
        if constraint.kind not in ("max_memberships", "must_link"):
            model.add(constraint)
    named = {at: int(heads[at]) for at in sorted({*model.named(), *np.flatnonzero(heads > 1).tolist()})}
    instance, clusters = model.instance, model.clusters
    model.items = [problem.ids[at] for at in named]
    for constraint in alike_for_all:
        model.add(constraint)

    # The other items: how many of them are covered, and how many each cluster holds.
    others = problem.n - sum(named.values())
    most = min([problem.k, *(each.limit for each in alike_for_all)])
    covered = instance.others_covered = pyo.Var(domain=pyo.Integers, bounds=(0, others))
    held = instance.others_held = pyo.Var(clusters, domain=pyo.Integers, bounds=(0, others))
    is_covered = instance.is_covered = pyo.Var(list(named), bounds=(0, 1))
    add = instance.rows.add
    for cluster in clusters:
        add(held[cluster] <= covered)
        named_held = sum(items * instance.member[at, cluster] for at, items in named.items())
        add(model.size[cluster] == held[cluster] + named_held)
    add(pyo.sum_product(held) >= covered)
    add(pyo.sum_product(held) <= most * covered)
    for at in named:
        add(is_covered[at] <= sum(instance.member[at, cluster] for cluster in clusters))
    add(sum(items * is_covered[at] for at, items in named.items()) + covered >= problem.min_covered)
    add(pyo.sum_product(model.size) == problem.assignments)
    instance.nothing = pyo.Objective(expr=0)

    nodes = _NODES_TIMES_CELLS // ((1 + len(named)) * problem.k) + 1
    status = Highs().solve(instance, Settings(task.run, node_limit=nodes)).status
    if status not in (Status.OPTIMAL, Status.FEASIBLE):
        return status, None
    membership = np.zeros((problem.n, problem.k), dtype=bool)
    for cell, variable in instance.member.items():
        membership[cell] = round(variable.value)
    # Dealt out in turn, no other item gets one cluster twice, or two more clusters than another.
    places = np.repeat(clusters, [round(held[cluster].value) for cluster in clusters])
    receivers = np.flatnonzero(~np.isin(leaders, list(named)))[: round(covered.value)]
    membership[np.resize(receivers, len(places)), places] = True
    return status, membership[leaders]
