"""The steps that make a tree better: choose a node's cut again, and add a leaf."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neotag.control import Run
from neotag.solvers.clustering.segments import sweeps
from neotag.solvers.clustering.segments.items import Items
from neotag.solvers.clustering.segments.trees import (
    LEAF,
    Path,
    Split,
    Tree,
    leaf_count,
    leaf_numbers,
    leaf_paths,
    nodes,
    replaced,
    tightest,
)

# A change must gain this share of the points' spread, which is well above the rounding errors of a sweep.
_LEAST_GAIN = 1e-11
# What the Python around one sweep takes, in the unit of `TreeMoves.work`.
_WORK_OF_A_CALL = 30_000


class Score(NamedTuple):
    """Of a tree or a branch; the least is the best. One that meets the limits has only a cost."""

    excess_conditions: int
    shortfall: float
    cost: float

    @property
    def meets_limits(self) -> bool:
        return self.excess_conditions == 0 and self.shortfall == 0


@dataclass(eq=False)
class TreeMoves:
    """Steps on trees over one set of items.

    Attributes
    ----------
    breadth : how many features of a node are tried exactly. They are those that do best at fixed means.
    work : about how many numbers have been read so far.
    """

    items: Items
    min_size: int
    max_conditions: int | None
    breadth: int
    run: Run
    work: int = 0
    _recut: dict[tuple[frozenset, Split], Split] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._spread = self.items.cost(np.ones(self.items.n, dtype=bool))
        self.tolerance = _LEAST_GAIN * self._spread
        self._squares = self.items.weights * (self.items.points**2).sum(axis=1)

    def score(self, tree: Tree, path: Path = ()) -> Score:
        """Of the branch at the end of `path`."""
        inside = self.items.within(path)
        sums, sizes = self._sums(inside, leaf_numbers(tree, self.items), leaf_count(tree))
        cohesion = (sums**2).sum(axis=1) @ (1 / np.maximum(sizes, 1))
        shortfall = np.maximum(self.min_size - sizes, 0).sum()
        cost = self._squares[inside].sum() - cohesion
        return Score(self._excess_conditions(tree, path), float(shortfall), float(cost))

    def beats(self, score: Score, other: Score) -> bool:
        return score._replace(cost=score.cost + self.tolerance) < other

    def settled(self, tree: Tree) -> Tree:
        """Choose each cut again, from the root down, until none changes.

        Every change lowers the score, and there are only so many trees.
        """
        while not self.run.should_stop:
            better = self._recut_all(tree, ())
            if better == tree:
                break
            tree = better
        return tree

    def with_leaf(self, tree: Tree, places: Iterable[tuple[Path, Tree]], features: list[int]) -> Tree:
        """With the best new leaf that one of `features` cuts off a node among `places`, if there is any."""
        grown = []
        for path, node in places:
            shapes = [(LEAF, node)] if node is LEAF else [(LEAF, node), (node, LEAF)]
            for low, high in shapes:
                if (found := self._best_split(low, high, path, features)) is not None:
                    grown.append(replaced(tree, path, found[1]))
        return min(grown, key=self.score, default=tree)

    def completed(self, tree: Tree, k: int) -> Tree:
        """With leaves split, the best first, until there are k or none can be."""
        features = list(range(self.items.features))
        for _ in range(k - leaf_count(tree)):
            leaves = [(path, node) for path, node in nodes(tree) if node is LEAF]
            tree = self.with_leaf(tree, leaves, features)
        return tree

    def _recut_all(self, tree: Tree, path: Path) -> Tree:
        if tree is LEAF or self.run.should_stop:
            return tree
        # A branch's best cut depends only on the items that reach it, and most branches stay as they were.
        key = (frozenset(tightest(path)), tree)
        if key not in self._recut:
            self._recut[key] = self._with_best_cut(tree, path)
        tree = self._recut[key]
        low, high = (self._recut_all(branch, (*path, side)) for side, branch in tree.branches())
        return Split(tree.feature, tree.rank, low, high)

    def _with_best_cut(self, node: Split, path: Path) -> Split:
        found = self._best_split(node.low, node.high, path, self._promising_features(node, path))
        if found is not None and found[1] != node and self.beats(found[0], self.score(node, path)):
            return found[1]
        return node

    def _promising_features(self, node: Split, path: Path) -> list[int]:
        items = self.items
        if items.features <= self.breadth:
            return list(range(items.features))
        inside = items.within(path)
        low_leaf = leaf_numbers(node.low, items)
        high_leaf = leaf_numbers(node.high, items, leaf_count(node.low))
        leaf_of = np.where(items.ranks[node.feature] <= node.rank, low_leaf, high_leaf)
        sums, sizes = self._sums(inside, leaf_of, leaf_count(node))
        means = sums / np.maximum(sizes, 1)[:, None]
        savings = sweeps.savings_at_fixed_means(
            items.points, items.weights, items.order, items.ordered_ranks, inside, low_leaf, high_leaf, means
        )
        self.work += items.ranks.size
        best = np.argsort(-savings, kind="stable")[: self.breadth]
        return sorted({node.feature, *best.tolist()})

    def _best_split(
        self, low: Tree, high: Tree, path: Path, features: list[int]
    ) -> tuple[Score, Split] | None:
        """The best cut between two branches, with its score. None if the features cannot cut there."""
        items = self.items
        inside = items.within(path)
        low_leaf = leaf_numbers(low, items)
        high_leaf = leaf_numbers(high, items, leaf_count(low))
        sums, sizes = self._sums(inside, high_leaf, leaf_count(low) + leaf_count(high))
        squares = self._squares[inside].sum()
        best: tuple[Score, Split] | None = None
        for feature in features:
            shortfall, cohesion, rank = sweeps.best_cut(
                items.points,
                items.weights,
                items.order[feature],
                items.ordered_ranks[feature],
                inside,
                low_leaf,
                high_leaf,
                sums,
                sizes,
                float(self.min_size),
            )
            if shortfall == np.inf:
                continue
            split = Split(feature, rank, low, high)
            score = Score(self._excess_conditions(split, path), shortfall, squares - cohesion)
            if best is None or self.beats(score, best[0]):
                best = score, split
        self.work += len(features) * (items.n + np.count_nonzero(inside) * (20 + items.points.shape[1]))
        return best

    def _sums(self, inside: np.ndarray, leaf_of: np.ndarray, leaves: int) -> tuple[np.ndarray, np.ndarray]:
        self.work += _WORK_OF_A_CALL + leaves * self.items.n
        return sweeps.leaf_sums(self.items.points, self.items.weights, inside, leaf_of, leaves)

    def _excess_conditions(self, tree: Tree, path: Path) -> int:
        if self.max_conditions is None:
            return 0
        lengths = (len(tightest((*path, *rest))) for rest in leaf_paths(tree))
        return sum(max(0, length - self.max_conditions) for length in lengths)
