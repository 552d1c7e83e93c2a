"""The normalised cut of a large graph: choose clusters on a coarse copy, and refine them on the way back."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from neotag.problems import ClusteringProblem
from neotag.solvers.clustering.levels import Level, coarsen, lifted
from neotag.solvers.clustering.multilevel.graph_moves import EMPTY
from neotag.solvers.clustering.multilevel.graph_search import GraphSearch
from neotag.solvers.clustering.multilevel.merge_tree import MergeTree
from neotag.solvers.clustering.task import Task

# Coarsening leaves about this many groups for each cluster, or more.
_GROUPS_A_CLUSTER = 4
# Clusters are chosen on a graph of about this many nodes, or twice the above if that is more.
_COARSE_NODES = 1000
# The first level gathers only tight groups, which a few passes find. More would begin to blur them.
_FIRST_PASSES = 3
# A start with this many times the best cut so far is not worth improving.
_HOPELESS = 1.5
# Whole searches are repeated while their edges stay within this.
_EDGE_BUDGET = 400_000
_MAX_ROUNDS = 3
# What a group's share of the nodes adds to its conductance: the totals may call for small or large extras.
_SIZE_PRICES = (0, 1, -0.3)

Ladder: TypeAlias = list[tuple[np.ndarray, Level]]
"""Ever coarser levels, each with the labels that lead to it from the one before."""


def has_long_paths(problem: ClusteringProblem) -> bool:
    """Whether its graph is made from vectors. Methods that spread one link a step then miss its best cuts."""
    return problem.kind == "graph" and problem.given.kind == "vectors"


def _extra_groups(tree: MergeTree, classes: np.ndarray, count: int, size_price: float) -> list[int]:
    """Up to `count` disjoint groups of low conductance, none of which is nearly a whole class."""
    class_sizes = tree.sizes[classes][tree.labels(classes)]
    candidates = np.flatnonzero(tree.sizes <= 0.9 * class_sizes[tree.order[tree.starts]])
    scores = tree.conductances[candidates] + size_price * tree.sizes[candidates]
    taken = np.zeros(len(tree.order), dtype=bool)
    chosen: list[int] = []
    for group in candidates[np.argsort(scores, kind="stable")].tolist():
        if len(chosen) == count:
            break
        span = slice(tree.starts[group], tree.ends[group])
        if not taken[span].any():
            taken[span] = True
            chosen.append(group)
    return chosen


def _starts(task: Task, level: Level) -> Iterator[np.ndarray]:
    """Covers that split the graph into some classes, and lay the other clusters on top of them."""
    model, k = task.model, task.model.k
    tree = MergeTree.of(level)
    clusters_a_node = math.ceil(model.assignments / model.min_covered)
    width = max(2, min(k, 2 * clusters_a_node))
    seen = set()
    for count in sorted({k, k - 1, k // 2, k // 4, min(k, 3), min(k, 2), 1} - {0}, reverse=True):
        classes = tree.partition(count)
        for size_price in _SIZE_PRICES:
            extra = _extra_groups(tree, classes, k - count, size_price / model.n)
            if len(extra) == k - count and frozenset(extra) not in seen:
                seen.add(frozenset(extra))
                slots = np.full((level.n, width), EMPTY, np.int32)
                slots[:, 0] = tree.labels(classes)
                for cluster, group in enumerate(extra, count):
                    slots[tree.nodes(group), 1] = cluster
                yield slots


def _best_start(task: Task, level: Level, distinct: bool, known: float) -> GraphSearch | None:
    """The best cover of a coarse level; None if all its starts are far above the `known` cut."""
    best = None
    for slots in _starts(task, level):
        search = GraphSearch(task, level, slots, distinct)
        if search.cut <= _HOPELESS * known + 1e-9 and search.improve().beats(best):
            best = search
            if not any(search.shortfall):
                known = min(known, search.cut)
        if task.run.should_stop:
            break
    return best


def _sides(slots: np.ndarray) -> np.ndarray:
    """A number that two nodes share only if they are in the same clusters."""
    sides = np.zeros(len(slots), np.int64)
    for column in np.sort(slots, axis=1).T:
        sides = np.unique(sides * (slots.max() + 2) + column + 1, return_inverse=True)[1]
    return sides


def _descend(search: GraphSearch, graph: Level, ladder: Ladder) -> GraphSearch:
    """Carry a cover from the ladder's last level to `graph`, improving it at each step."""
    finer = [graph, *(level for _, level in ladder)]
    for (labels, _), level in reversed(list(zip(ladder, finer, strict=False))):
        search = GraphSearch(search.task, level, search.slots[labels], search.distinct).improve()
    return search


def _regrouped(search: GraphSearch) -> GraphSearch:
    """Move whole groups of nodes, which escapes where no single move helps."""
    task, slots = search.task, search.slots
    share = 1 / (_GROUPS_A_CLUSTER * task.model.k)
    ladder = list(
        coarsen(search.level, task.rng, task.run, largest_share=share, sides=_sides(slots), passes=2)
    )
    if not ladder:
        return search
    for labels, _ in ladder:
        slots = lifted(slots, labels)
    top = GraphSearch(task, _coarsest(search.level, ladder), slots, search.distinct).improve()
    moved = _descend(top, search.level, ladder)
    return moved if moved.beats(search) else search


def _coarsest(graph: Level, ladder: Ladder) -> Level:
    return ladder[-1][1] if ladder else graph


def _tight_ladder(task: Task, graph: Level, first: Ladder) -> Ladder:
    """Goes on coarsening in a way that keeps small, tight groups whole."""
    level = _coarsest(graph, first)
    wanted = max(_COARSE_NODES, 2 * _GROUPS_A_CLUSTER * task.model.k)
    if level.n <= 2 * wanted:
        return first
    tree = MergeTree.of(level)
    labels = tree.labels(tree.partition(wanted))
    return [*first, (labels, level.contracted(labels))]


def _from_loose_groups(task: Task, graph: Level, ladder: Ladder, distinct: bool) -> list[GraphSearch]:
    """A partition of Louvain's large groups, which gains its overlap and outliers node by node."""
    model, groups = task.model, np.arange(graph.n)
    for labels, _ in ladder:
        groups = labels[groups]
    # Where edges are few and noisy, the first levels have put many nodes in the wrong group.
    share = 1.5 / (_GROUPS_A_CLUSTER * model.k)
    tidied = next(coarsen(graph, task.rng, task.run, largest_share=share, passes=8, groups=groups), None)
    if tidied is None or tidied[1].n < model.k:
        return []
    labels, level = tidied
    disjoint = replace(task, model=replace(model, assignments=model.n, min_covered=model.n))
    coarse = GraphSearch(disjoint, level, next(_starts(task, level)), distinct).improve()
    return [coarse, GraphSearch(task, graph, coarse.slots[labels], distinct).improve()]


def _one_round(task: Task, graph: Level, distinct: bool) -> list[GraphSearch]:
    share = 1 / (_GROUPS_A_CLUSTER * task.model.k)
    levels = coarsen(graph, task.rng, task.run, largest_share=share, passes=_FIRST_PASSES)
    ladder = [(labels, level) for labels, level in levels if level.n >= task.model.k]
    steps = _from_loose_groups(task, graph, ladder, distinct)
    if not (steps and task.run.should_stop):
        ladder = _tight_ladder(task, graph, ladder[:1])
        known = steps[-1].cut if steps and not steps[-1].rank.duplicates else np.inf
        coarse = _best_start(task, _coarsest(graph, ladder), distinct, known)
        if coarse is not None:
            fine = _descend(coarse, graph, ladder)
            if not steps or fine.beats(steps[-1]):
                steps = [coarse, fine]
    task.run.report(f"normalised cut {steps[-1].cut:.6g}")
    return [*steps, _regrouped(steps[-1])]


def solve(task: Task, distinct: bool) -> list[GraphSearch]:
    """A cover of a coarse graph, the cover of the graph that it led to, and that one improved."""
    graph = Level.of(task.problem.data)
    best = _one_round(task, graph, distinct)
    for _ in range(1, task.options.restarts or min(_EDGE_BUDGET // len(graph.columns), _MAX_ROUNDS)):
        if task.run.should_stop:
            break
        steps = _one_round(task, graph, distinct)
        if steps[-1].beats(best[-1]):
            best = steps
    return best
