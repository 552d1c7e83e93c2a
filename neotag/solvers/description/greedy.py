"""A first selection, without compiling anything: take the tag that matches the most for its cost."""

import heapq
import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.control import Run
from neotag.solvers.description.covering import Covering, exceeds

_REUSE_DISCOUNT = 1e-3  # when overlap is a goal, a tag in use is a last resort


def _entries(matrix: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """The entries of some rows, one row after another. SciPy's indexing is slow for a few rows."""
    if len(rows) == 1:
        return matrix.indices[matrix.indptr[rows[0]] : matrix.indptr[rows[0] + 1]]
    return matrix[rows].indices


class _Greedy:
    def __init__(self, covering: Covering, start: np.ndarray) -> None:
        self.covering = covering
        self.selection = start.copy()
        self.uses = covering.columns[start].uses
        self.cost = covering.costs[start].sum()
        self.open = covering.unmatched(start)
        self.forgotten = covering.members_in(self.open)
        self.gain = covering.by_column @ (covering.count * self.open)

    def best_column(self, cluster: int) -> tuple[float, int]:
        covering = self.covering
        span = self.covering.span(cluster)
        tags = covering.columns.tags[span]
        worth = self.gain[span] / covering.costs[span]
        worth[self.uses[tags] >= covering.max_uses[tags]] = 0
        if "overlap" in covering.goals:
            worth[self.uses[tags] > 0] *= _REUSE_DISCOUNT
        return (worth.max(), span.start + worth.argmax()) if len(tags) else (0.0, -1)

    def choose(self, column: int) -> np.ndarray:
        """Add the column and those that it implies, if they fit. Returns what was added."""
        covering = self.covering
        selection = self.selection
        added = np.array([column])
        if len(_entries(covering.implied, added)):
            added = csgraph.breadth_first_order(covering.implied, column, return_predecessors=False)
            added = added[~selection[added]]
        tags = covering.columns.tags[added]
        cost = self.cost + covering.costs[added].sum()
        selection[added] = True
        if (
            (self.uses[tags] >= covering.max_uses[tags]).any()
            or selection[_entries(covering.apart_from, added)].any()
            or np.count_nonzero(selection[covering.span(covering.columns.clusters[column])])
            > covering.max_tags
            or exceeds(cost, covering.budget)
            or (
                covering.max_shared < math.inf
                and self.uses[tags].any()
                and not covering.within_limits(selection)
            )
        ):
            selection[added] = False
            return added[:0]
        self.uses[tags] += 1
        self.cost = cost
        return added

    def match(self, cluster: int, columns: np.ndarray) -> None:
        covering = self.covering
        span = self.covering.span(cluster)
        demands = _entries(covering.by_column, columns)
        demands = demands[self.open[demands]] if len(columns) == 1 else np.unique(demands[self.open[demands]])
        self.open[demands] = False
        self.forgotten[cluster] -= covering.count[demands].sum()
        members = np.repeat(
            covering.count[demands], covering.matrix.indptr[demands + 1] - covering.matrix.indptr[demands]
        )
        lost = np.bincount(_entries(covering.matrix, demands) - span.start, members, span.stop - span.start)
        self.gain[span] -= lost.astype(np.int64)

    def fill(self, goal: np.ndarray, run: Run) -> None:
        """Add tags until each cluster forgets at most `goal`, or nothing more fits."""
        covering = self.covering
        queue = [(-np.inf, cluster) for cluster in range(len(goal))]
        # A turn drops a cluster, uses up a column, or brings one cluster's worth up to date, so it ends.
        while queue and not run.should_stop:
            _, cluster = heapq.heappop(queue)
            span = covering.span(cluster)
            full = np.count_nonzero(self.selection[span]) >= covering.max_tags
            if full or self.forgotten[cluster] <= goal[cluster]:
                continue
            worth, column = self.best_column(cluster)
            if worth <= 0:
                continue
            if not queue or -worth <= queue[0][0]:
                if len(added := self.choose(column)):
                    self.match(cluster, added)
                self.gain[span][covering.group[span] == covering.group[column]] = 0
            heapq.heappush(queue, (-worth, cluster))


def greedy(covering: Covering, run: Run, start: np.ndarray | None = None) -> np.ndarray:
    """A selection within the limits, if `start` or the required tags are. It may forget too many members."""
    state = _Greedy(covering, covering.required if start is None else start)
    state.fill(covering.max_forgotten, run)
    if covering.goals[:1] == ("forgotten",):
        state.fill(covering.untagged, run)
    return without_spare_tags(covering, state.selection)


def fitted(covering: Covering, wanted: np.ndarray) -> np.ndarray:
    """As much of a selection as stays within the limits, larger tags first."""
    state = _Greedy(covering, covering.required)
    columns = np.flatnonzero(wanted)
    for column in _one_of_each_group(covering, columns[np.argsort(-covering.reach[columns], kind="stable")]):
        if not state.selection[column]:
            state.choose(column)
    return state.selection


def _one_of_each_group(covering: Covering, columns: np.ndarray) -> np.ndarray:
    return columns[np.sort(np.unique(covering.group[columns], return_index=True)[1])]


def without_spare_tags(covering: Covering, selection: np.ndarray) -> np.ndarray:
    """Drop each tag or Together group that matches nothing alone and that no constraint asks for."""
    group = covering.group
    selection = selection.copy()
    times_matched = covering.matrix @ selection.astype(np.int32)
    links = np.array(covering.implied.tocoo().coords)
    causes, effects = links[:, group[links[0]] != group[links[1]]]
    again = True
    while again:  # only a round that dropped a tag is followed by another
        again = False
        needed = covering.by_column @ (times_matched == 1)
        columns = np.flatnonzero(selection & ~covering.required & ~needed)
        order = np.argsort(covering.reach[columns] / covering.costs[columns], kind="stable")
        for column in _one_of_each_group(covering, columns[order]):
            span = covering.span(covering.columns.clusters[column])
            together = span.start + np.flatnonzero(group[span] == group[column])
            demands, times = np.unique(_entries(covering.by_column, together), return_counts=True)
            implied = selection[causes[group[effects] == group[column]]].any()
            if (times_matched[demands] > times).all() and not implied:
                selection[together] = False
                times_matched[demands] -= times
                again = len(causes) > 0  # what it implied may now be spare
    return selection
