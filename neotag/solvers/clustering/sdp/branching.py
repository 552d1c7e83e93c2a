"""Splitting the covers of a node among its children, so that each cover stays in at least one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering.sdp.program import Inequalities, Program

# A relaxed count or share this close to a whole number is not worth a branch.
_WHOLE = 2e-3
# The memberships that a list of covers may hold.
_MOST_LISTED = 2_000_000


@dataclass(frozen=True, eq=False)
class Decisions:
    """What the covers of a node have in common.

    Item i is in `fewest[i]` to `most[i]` clusters. A pair (i, j) in `apart` shares no cluster, and for one
    in `within` every cluster of i also holds j.
    """

    fewest: np.ndarray
    most: np.ndarray
    apart: tuple[tuple[int, int], ...] = ()
    within: tuple[tuple[int, int], ...] = ()

    def with_count(self, item: int, fewest: float = 0, most: float = np.inf) -> Self:
        narrowed = replace(self, fewest=self.fewest.copy(), most=self.most.copy())
        narrowed.fewest[item] = max(self.fewest[item], fewest)
        narrowed.most[item] = min(self.most[item], most)
        return narrowed

    def inequalities(self, roots: np.ndarray) -> Inequalities:
        """``Q_ij <= 0`` for pairs apart, and ``Q_ii <= Q_ij`` for pairs within."""
        a, b = np.array(self.apart, dtype=np.int64).reshape(-1, 2).T
        i, j = np.array(self.within, dtype=np.int64).reshape(-1, 2).T
        apart = Inequalities.on_sharing(roots, (1, a, b), (1, b, a))
        return apart + Inequalities.on_sharing(roots, (1, i, i), (-1, i, j))

    def applied_to(self, program: Program) -> Program:
        narrowed = replace(program, fewest=self.fewest, most=self.most)
        return narrowed.with_inequalities(self.inequalities(program.roots))

    def split_count(self, item: int, count: int) -> list[Self]:
        return [self.with_count(item, most=count), self.with_count(item, fewest=count + 1)]

    def split_pair(self, i: int, j: int) -> list[Self]:
        """Item i is in several clusters; or in at most one, which lacks j; or in one, which holds j."""
        single = self.with_count(i, most=1)
        both_ways = ((i, j), (j, i)) if self.most[j] <= 1 else ((i, j),)
        return [
            self.with_count(i, fewest=2),
            replace(single, apart=(*self.apart, (i, j))),
            replace(single.with_count(i, 1).with_count(j, 1), within=self.within + both_ways),
        ]

    def children(self, program: Program, point: np.ndarray, gap: float) -> list[Self]:
        """A split that cuts off the relaxed `point`; none if it is too near a cover to gain `gap` by one."""
        whole = min(_WHOLE, 0.1 * gap)
        node = replace(self, fewest=program.count_range[0], most=program.count_range[1])
        counts = np.clip(program.counts(point), node.fewest, node.most)
        # Heavy items move the objective most.
        influence = program.roots**2
        doubt = np.abs(counts - counts.round())
        item = int((doubt * influence).argmax())
        # The share of i's membership that it has in common with j, which is 0 or 1 for i in one cluster.
        share = point * program.roots[:, None] / program.roots / np.maximum(point.diagonal(), 1e-300)[:, None]
        in_one_cluster = np.abs(counts - 1) < 0.5
        undecided = np.where(in_one_cluster[:, None], np.minimum(share, 1 - share), 0)
        for pair in self.apart + self.within:
            undecided[pair] = 0
        i, j = divmod(int((undecided * np.sqrt(np.outer(influence, influence))).argmax()), program.n)
        if doubt[item] > max(whole, 0.2 * undecided[i, j]):
            return node.split_count(item, int(counts[item]))
        return node.split_pair(i, j) if undecided[i, j] > whole else []

    def covers(self, model: CoverModel) -> np.ndarray | None:
        """Every cover of the node, or None if there are too many."""
        n, k, assignments, covered = model.n, model.k, model.assignments, model.min_covered
        # Only a user's own constraint can tell one order of the clusters from another.
        any_order = model.constraints is None or not model.constraints.own
        if 2**k * k * n > _MOST_LISTED:
            return None
        # Every set of clusters, from the bits of its number.
        patterns = (np.arange(2**k)[:, None] >> np.arange(k) & 1).astype(bool)
        pattern_sizes = patterns.sum(axis=1)
        partial = np.zeros((1, 0, k), dtype=bool)
        for item in range(n):
            options = patterns[(self.fewest[item] <= pattern_sizes) & (pattern_sizes <= self.most[item])]
            if len(partial) * len(options) * (item + 1) * k > 10 * _MOST_LISTED:
                return None
            earlier = np.repeat(partial, len(options), axis=0)
            row = np.tile(options, (len(partial), 1))
            # Of two neighbouring clusters that are equal so far, the first takes an item before the second.
            tied = np.all(earlier[:, :, 1:] == earlier[:, :, :-1], axis=1) & any_order
            kept = ~(tied & (row[:, 1:] > row[:, :-1])).any(axis=1)
            partial = np.concatenate([earlier, row[:, None]], axis=1)
            counts = partial.sum(axis=2)
            left = assignments - counts.sum(axis=1)
            uncovered = covered - np.count_nonzero(counts, axis=1)
            kept &= (self.fewest[item + 1 :].sum() <= left) & (left <= self.most[item + 1 :].sum())
            kept &= uncovered <= np.minimum(left, n - item - 1)
            for pairs, holds in ((self.apart, False), (self.within, True)):
                for i, j in (pair for pair in pairs if max(pair) == item):
                    kept &= ~(partial[:, i] & (partial[:, j] != holds)).any(axis=1)
            partial = partial[kept]
        return partial[np.all(partial.any(axis=1), axis=1)]
