"""Trees of cuts. They are immutable, and their leaves are numbered from the lowest to the highest."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from neotag.solvers.clustering.segments.items import Items, Side

Path: TypeAlias = tuple[Side, ...]
"""The sides that lead from the root to a node."""


class Split(NamedTuple):
    """An inner node. Items whose rank in `feature` is at most `rank` go `low`, and the others `high`."""

    feature: int
    rank: int
    low: "Tree"
    high: "Tree"

    def branches(self) -> tuple[tuple[Side, "Tree"], tuple[Side, "Tree"]]:
        low_side = Side(self.feature, self.rank, above=False)
        high_side = Side(self.feature, self.rank, above=True)
        return (low_side, self.low), (high_side, self.high)


Tree: TypeAlias = Split | None
LEAF = None


def leaf_count(tree: Tree) -> int:
    return 1 if tree is LEAF else leaf_count(tree.low) + leaf_count(tree.high)


def nodes(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, Tree]]:
    """Every node with its path; a node comes before its low branch, and that before its high one."""
    yield path, tree
    if tree is not LEAF:
        for side, branch in tree.branches():
            yield from nodes(branch, (*path, side))


def leaf_paths(tree: Tree) -> list[Path]:
    return [path for path, node in nodes(tree) if node is LEAF]


def leaf_numbers(tree: Tree, items: Items, first: int = 0) -> np.ndarray:
    """The leaf that each item reaches, counted from `first`."""
    if tree is LEAF:
        return np.full(items.n, first, dtype=np.int32)
    low = leaf_numbers(tree.low, items, first)
    high = leaf_numbers(tree.high, items, first + leaf_count(tree.low))
    return np.where(items.ranks[tree.feature] <= tree.rank, low, high)


def replaced(tree: Tree, path: Path, node: Tree) -> Tree:
    """The tree with `node` at the end of `path`."""
    if not path or tree is LEAF:
        return node
    if path[0].above:
        return tree._replace(high=replaced(tree.high, path[1:], node))
    return tree._replace(low=replaced(tree.low, path[1:], node))


def tightest(path: Path) -> Path:
    """The path without the sides that a tighter one implies, as ``x > 5`` does ``x > 3``."""
    kept: dict[tuple[int, bool], Side] = {}
    for side in path:
        other = kept.get((side.feature, side.above), side)
        kept[side.feature, side.above] = max(side, other) if side.above else min(side, other)
    return tuple(kept.values())
