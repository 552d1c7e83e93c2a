"""The normalised cut of a large graph: choose clusters on a coarse copy, and refine them on the way back."""

from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from neotag.solvers.clustering.task import Task
from neotag.solvers.multilevel.graph_moves import EMPTY
from neotag.solvers.multilevel.graph_search import GraphSearch
from neotag.solvers.multilevel.levels import Level, coarsen, lifted
from neotag.solvers.multilevel.merge_tree import MergeTree

# Coarsening leaves about this many groups for each cluster, or more.
_GROUPS_A_CLUSTER = 4
# Clusters are chosen on a graph of about this many nodes, or twice the above if that is more.
_COARSE_NODES = 1000
# The first level gathers only tight groups, which a few passes find. More would begin to blur them.
_FIRST_PASSES = 3
# Whole searches are repeated while their edges stay within this.
_EDGE_BUDGET, _MAX_ROUNDS = 800_000, 4

Ladder: TypeAlias = list[tuple[np.ndarray, Level]]
"""Ever coarser levels, each with the labels that lead to it from the one before."""

_rank = attrgetter("rank")


def _extra_groups(tree: MergeTree, classes: np.ndarray, count: int, size_price: float) -> list[int]:
    """Up to `count` disjoint groups of low conductance, none of which is nearly a whole class."""
    class_sizes = tree.sizes[classes][tree.labels(classes)]
    candidates = np.flatnonzero(tree.sizes <= 0.9 * class_sizes[tree.order[tree.starts]])
    scores = tree.conductances[candidates] + size_price * tree.sizes[candidates]
    taken, chosen = np.zeros(len(tree.order), dtype=bool), list[int]()
    for group in candidates[np.argsort(scores, kind="stable")].tolist():
        if len(chosen) == count:
            break
        if not (span := taken[tree.starts[group] : tree.ends[group]]).any():
            span[:] = True
            chosen.append(group)
    return chosen


def _starts(task: Task, level: Level) -> Iterator[np.ndarray]:
    """Covers that split the graph into some classes, and lay the other clusters on top of them."""
    model, k, tree = task.model, task.model.k, MergeTree.of(level)
    width = max(2, min(k, 2 * -(-model.assignments // model.min_covered)))
    seen = set()
    for count in sorted({k, k - 1, k // 2, k // 4, min(k, 3), min(k, 2), 1} - {0}, reverse=True):
        classes = tree.partition(count)
        # The totals may call for small extra clusters, or for large ones.
        for size_price in (0, 1, -0.3):
            extra = _extra_groups(tree, classes, k - count, size_price / model.n)
            if len(extra) == k - count and (key := frozenset(extra)) not in seen:
                seen.add(key)
                slots = np.full((level.n, width), EMPTY, np.int32)
                slots[:, 0] = tree.labels(classes)
                for cluster, group in enumerate(extra, count):
                    slots[tree.nodes(group), 1] = cluster
                yield slots


def _best_start(task: Task, level: Level, distinct: bool) -> GraphSearch:
    starts = _starts(task, level)
    best = GraphSearch(task, level, next(starts), distinct).improve()
    while not task.run.should_stop and (slots := next(starts, None)) is not None:
        best = min(best, GraphSearch(task, level, slots, distinct).improve(), key=_rank)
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
    task, slots, share = search.task, search.slots, 1 / (_GROUPS_A_CLUSTER * search.task.model.k)
    ladder = list(
        coarsen(search.level, task.rng, task.run, largest_share=share, sides=_sides(slots), passes=2)
    )
    if not ladder:
        return search
    for labels, _ in ladder:
        slots = lifted(slots, labels)
    top = GraphSearch(task, ladder[-1][1], slots, search.distinct).improve()
    return min(search, _descend(top, search.level, ladder), key=_rank)


def _ladders(task: Task, graph: Level) -> Iterator[Ladder]:
    """Two ways to coarsen: one keeps small, tight groups whole, and the other finds large, loose ones."""
    k, rng, run = task.model.k, task.rng, task.run
    share = 1 / (_GROUPS_A_CLUSTER * k)
    levels = coarsen(graph, rng, run, largest_share=share, passes=_FIRST_PASSES)
    ladder = [step for step in islice(levels, 1) if step[1].n >= k]
    level, wanted = ladder[0][1] if ladder else graph, max(_COARSE_NODES, 2 * _GROUPS_A_CLUSTER * k)
    if level.n <= 2 * wanted:
        yield ladder
    else:
        tree = MergeTree.of(level)
        labels = tree.labels(tree.partition(wanted))
        yield [*ladder, (labels, level.contracted(labels))]
    if ladder:
        groups = ladder[0][0]
        for labels, _ in levels:
            groups = labels[groups]
        # Where edges are few and noisy, the first levels have put many nodes in the wrong group.
        tidied = next(coarsen(graph, rng, run, largest_share=1.5 * share, passes=8, groups=groups), None)
        if tidied and k <= tidied[1].n <= 2 * wanted:
            yield [tidied]


def solve(task: Task, distinct: bool) -> list[GraphSearch]:
    """A cover of a coarse graph, the cover of the graph that it led to, and that one improved."""
    graph, found = Level.of(task.problem.data), []
    for _ in range(task.options.restarts or np.clip(_EDGE_BUDGET // len(graph.columns), 1, _MAX_ROUNDS)):
        tried = []
        for ladder in _ladders(task, graph):
            coarse = _best_start(task, ladder[-1][1] if ladder else graph, distinct)
            tried.append([coarse, _descend(coarse, graph, ladder)])
            task.run.report(f"normalised cut {tried[-1][-1].cut:.6g}")
        steps = min(tried, key=lambda steps: steps[-1].rank)
        found.append([*steps, _regrouped(steps[-1])])
        if task.run.should_stop:
            break
    return min(found, key=lambda steps: steps[-1].rank)
