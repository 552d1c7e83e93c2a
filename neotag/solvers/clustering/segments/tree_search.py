"""The search for the tree with k leaves whose clusters cost least.

It starts from IMM's trees on several k-means runs and from a greedy tree. Each is shaken and settled again
and again, and the worse half is dropped after each round. A large table is searched on a sample, and only
the best few trees are settled on all of it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neotag.control import Run
from neotag.solvers.clustering.kmeans import nearest_means, settled_means
from neotag.solvers.clustering.segments.imm import imm_tree
from neotag.solvers.clustering.segments.items import Items
from neotag.solvers.clustering.segments.tree_moves import TreeMoves
from neotag.solvers.clustering.segments.trees import LEAF, Tree, leaf_count, nodes, replaced

# The numbers that the search may read, which take about three seconds. A quarter is for the starts.
_WORK = 1_000_000_000
_WORK_OF_STARTS = _WORK // 4
# k-means runs differ, and the best one seldom has the best tree. They need not have converged.
_KMEANS_STARTS = 12
_LLOYD_STEPS = 20
# A node tries so many features exactly. More shakes do more good than more features.
_BREADTH = 2
# A shake tries so many nodes and features for each new leaf: few, so that it does not undo itself.
_NEW_LEAF_PLACES = 2
_NEW_LEAF_FEATURES = 3
# A tree is given up after so many shakes in vain for each of its leaves.
_PATIENCE = 10
# So many trees are settled on all items, each node with as many features as this work allows.
_FINALISTS = 3
_WORK_OF_A_FINAL_NODE = 6_000_000


def search_trees(
    items: Items,
    labels: np.ndarray,
    k: int,
    min_size: int,
    max_conditions: int | None,
    rng: np.random.Generator,
    run: Run,
) -> list[Tree]:
    """A few trees within the limits, the best first; none if none was found.

    `labels` is a good division without rules. For k up to 2 every tree is tried.
    """
    breadth = max(_BREADTH, _WORK_OF_A_FINAL_NODE // items.points.size)
    on_all = TreeMoves(items, min_size, max_conditions, breadth, run)
    if is_exhaustive(k):
        trees = [on_all.completed(LEAF, k)]
    else:
        sample, drawn = items.for_search(labels, rng)
        on_sample = TreeMoves(sample, min_size, max_conditions, _BREADTH, run)
        finalists = _Search(on_sample, k, rng).best_trees(labels[drawn])[:_FINALISTS]
        if sample is not items and not run.should_stop:
            finalists.append(imm_tree(items, labels))
        trees = [on_all.settled(on_all.completed(tree, k)) for tree in finalists]
    valid = [tree for tree in trees if leaf_count(tree) == k and on_all.score(tree).meets_limits]
    return sorted(dict.fromkeys(valid), key=on_all.score)


def is_exhaustive(k: int) -> bool:
    """Whether `search_trees` tries every tree, as one sweep of each feature does for a single cut."""
    return k <= 2


@dataclass(frozen=True)
class _Search:
    moves: TreeMoves
    k: int
    rng: np.random.Generator

    def best_trees(self, labels: np.ndarray) -> list[Tree]:
        moves = self.moves
        trees = []
        for start in self._starts(labels):
            trees.append(moves.settled(moves.completed(start, self.k)))
            if moves.work > _WORK_OF_STARTS or moves.run.should_stop:
                break
        trees = self._ranked(trees)
        rounds = max(1, math.ceil(math.log2(len(trees))))
        for rounds_left in range(rounds, 0, -1):
            work_a_tree = (_WORK - moves.work) / rounds_left / len(trees)
            trees = self._ranked([self._walk(tree, work_a_tree) for tree in trees])
            moves.run.report(f"best tree so far {moves.score(trees[0]).cost:.6g}")
            if rounds_left > 1:
                trees = trees[: math.ceil(len(trees) / 2)]
        return trees

    def _ranked(self, trees: list[Tree]) -> list[Tree]:
        return sorted(dict.fromkeys(trees), key=lambda tree: (-leaf_count(tree), self.moves.score(tree)))

    def _starts(self, labels: np.ndarray) -> Iterator[Tree]:
        from sklearn.cluster import kmeans_plusplus

        items = self.moves.items
        yield imm_tree(items, labels)
        yield LEAF
        for _ in range(_KMEANS_STARTS):
            seed = int(self.rng.integers(2**32))
            means = kmeans_plusplus(items.points, self.k, sample_weight=items.weights, random_state=seed)[0]
            means = settled_means(items.points, means, _LLOYD_STEPS, self.moves.run)
            yield imm_tree(items, nearest_means(items.points, means))

    def _walk(self, tree: Tree, work: float) -> Tree:
        """Shake and settle, and keep what is better, until that is long in vain or the work is spent."""
        moves = self.moves
        score = moves.score(tree)
        limit = moves.work + work
        failures = 0
        while failures < _PATIENCE * self.k and moves.work < limit and not moves.run.should_stop:
            other = moves.settled(self._shaken(tree))
            other_score = moves.score(other)
            failures += 1
            if leaf_count(other) >= leaf_count(tree) and moves.beats(other_score, score):
                tree, score = other, other_score
                failures = 0
        return tree

    def _shaken(self, tree: Tree) -> Tree:
        """One or two nodes lose a branch each, and as many leaves grow in random places."""
        rng = self.rng
        for _ in range(rng.integers(1, 3)):
            splits = [(path, node) for path, node in nodes(tree) if node is not LEAF]
            if not splits:
                break
            path, node = splits[rng.integers(len(splits))]
            tree = replaced(tree, path, node.low if rng.random() < 0.5 else node.high)
        for _ in range(self.k - leaf_count(tree)):
            places = list(nodes(tree))
            features = rng.permutation(self.moves.items.features)[:_NEW_LEAF_FEATURES].tolist()
            chosen = [places[at] for at in rng.permutation(len(places))[:_NEW_LEAF_PLACES]]
            tree = self.moves.with_leaf(tree, chosen, features)
        return tree
