"""A first selection, without compiling anything: take the tag that covers the most for its cost."""

import heapq

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.control import Run
from neotag.solvers.description.covering import Covering, exceeds

_REUSE_DISCOUNT = 1e-3  # when overlap is the goal, a tag in use is a last resort


def _entries(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


class _Greedy:
    def __init__(self, covering: Covering, start: np.ndarray | None = None) -> None:
        self.covering, self.rules = covering, covering.rules
        self.selection = (self.rules.required if start is None else start).copy()
        self.uses = self.selection.sum(axis=0)
        self.open = covering.uncovered(self.selection)
        self.forgotten = covering.members_in(self.open)
        self.gain = np.zeros(self.selection.shape)
        self.gain[covering.columns] = covering.by_column @ (covering.count * self.open)

    def best_tag(self, cluster: int) -> tuple[float, int]:
        worth = self.gain[cluster] / self.rules.costs * (self.uses < self.rules.max_uses)
        if "overlap" in self.rules.goals:
            worth[self.uses > 0] *= _REUSE_DISCOUNT
        tag = int(worth.argmax())
        return worth[tag], tag

    def additions(self, cluster: int, tag: int) -> list[int]:
        """The tag and those that it implies, or nothing if they do not fit."""
        covering, rules, added = self.covering, self.rules, np.array([tag])
        if len(_entries(covering.implied, tag)):
            added = csgraph.breadth_first_order(covering.implied, tag, return_predecessors=False)
            added = added[~self.selection[cluster, added]]
        descriptor = self.selection[cluster].copy()
        descriptor[added] = True
        rivals = _entries(covering.rivals, tag) if len(added) == 1 else covering.rivals[added].indices
        fits = not (
            (self.uses[added] >= rules.max_uses[added]).any()
            or descriptor[rivals].any()
            or (rules.max_tags is not None and descriptor.sum() > rules.max_tags)
            or (
                rules.budget is not None
                and exceeds(self.uses @ rules.costs + rules.costs[added].sum(), rules.budget)
            )
        )
        if fits and rules.max_shared is not None and self.uses[added].any():
            fits = (
                np.delete(self.selection[:, descriptor].sum(axis=1), cluster).max(initial=0)
                <= rules.max_shared
            )
        return added.tolist() if fits else []

    def add(self, cluster: int, tag: int) -> None:
        covering = self.covering
        rows = _entries(covering.by_column, covering.column_at[cluster, tag])
        rows = rows[self.open[rows]]
        self.open[rows] = False
        self.forgotten[cluster] -= covering.count[rows].sum()
        self.gain[cluster] -= covering.count[rows] @ covering.rows[rows]
        self.selection[cluster, tag] = True
        self.uses[tag] += 1

    def fill(self, goal: np.ndarray, run: Run) -> None:
        """Add tags until each cluster forgets at most `goal`, or nothing more fits."""
        queue = [(-np.inf, cluster) for cluster in range(len(goal))]
        while queue and not run.should_stop:
            _, cluster = heapq.heappop(queue)
            if self.forgotten[cluster] <= goal[cluster]:
                continue
            worth, tag = self.best_tag(cluster)
            if worth <= 0:
                continue
            if not queue or -worth <= queue[0][0]:
                for added in self.additions(cluster, tag):
                    self.add(cluster, added)
                self.gain[cluster, self.covering.group == self.covering.group[tag]] = 0
            heapq.heappush(queue, (-worth, cluster))


def greedy(covering: Covering, run: Run, start: np.ndarray | None = None) -> np.ndarray:
    """A selection within the limits, if `start` or the required tags are. It may forget too many members."""
    state = _Greedy(covering, start)
    if covering.rows.nnz:
        state.fill(covering.rules.max_forgotten, run)
        if "forgotten" in covering.rules.goals:
            state.fill(covering.untagged, run)
    return without_spare_tags(covering, state.selection)


def fitted(covering: Covering, wanted: np.ndarray) -> np.ndarray:
    """As much of a selection as stays within the limits, larger tags first."""
    state = _Greedy(covering)
    tried: set[tuple[int, int]] = set()
    clusters, tags = np.nonzero(wanted & covering.rules.allowed)
    order = np.argsort(-covering.reach[clusters, tags], kind="stable")
    for cluster, tag in zip(clusters[order], tags[order], strict=True):
        if not state.selection[cluster, tag] and (cluster, covering.group[tag]) not in tried:
            tried.add((cluster, covering.group[tag]))
            added = state.additions(cluster, tag)
            state.selection[cluster, added] = True
            state.uses[added] += 1
    return state.selection


def without_spare_tags(covering: Covering, selection: np.ndarray) -> np.ndarray:
    """Drop each tag or Together group that covers nothing alone and that no rule asks for."""
    rules, group, selection = covering.rules, covering.group, selection.copy()
    times_covered = covering.by_row @ selection[covering.columns].astype(np.int32)
    causes, effects = rules.implies[group[rules.implies[:, 0]] != group[rules.implies[:, 1]]].T
    again = True
    while again:
        again, needed = False, np.zeros(selection.shape, bool)
        needed[covering.columns] = covering.by_column @ (times_covered == 1)
        clusters, tags = np.nonzero(selection & ~rules.required & ~needed)
        order = np.argsort(covering.reach[clusters, tags] / rules.costs[tags], kind="stable")
        for cluster, label in dict.fromkeys(zip(clusters[order], group[tags[order]], strict=True)):
            together = np.flatnonzero(group == label)
            held = [_entries(covering.by_column, at) for at in covering.column_at[cluster, together]]
            rows, times = np.unique(np.concatenate(held), return_counts=True)
            if (times_covered[rows] > times).all() and not selection[
                cluster, causes[group[effects] == label]
            ].any():
                selection[cluster, together] = False
                times_covered[rows] -= times
                again = len(causes) > 0  # what it implied may now be spare
    return selection
