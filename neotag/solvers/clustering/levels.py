"""Coarser and coarser versions of a graph, in which one node stands for a tight group of nodes."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.jit import compiled, entry
from neotag.solvers.clustering.memory import prefetch
from neotag.solvers.clustering.products import sparse_parts

# Nodes visited between two looks at the clock.
_BATCH = 100_000


class Level(NamedTuple):
    """A graph as CSR arrays, with what each node holds of the original graph."""

    pointers: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    volumes: np.ndarray  # the summed degrees
    loops: np.ndarray  # the weight of the edges inside, counted from both ends
    sizes: np.ndarray  # the number of original nodes

    @classmethod
    def of(cls, adjacency: sparse.csr_array) -> Self:
        """`adjacency` is symmetric, with an empty diagonal."""
        n = adjacency.shape[0]
        return cls(*sparse_parts(adjacency), adjacency @ np.ones(n), np.zeros(n), np.ones(n, np.int64))

    @property
    def n(self) -> int:
        return len(self.sizes)

    @property
    def links(self) -> sparse.csr_array:
        """Without the loops. It is a view of the level's arrays, which must not be changed."""
        parts = self.values, self.columns.view(np.int32), self.pointers.astype(np.int32)
        return sparse.csr_array(parts, shape=(self.n, self.n))

    def contracted(self, labels: np.ndarray) -> "Level":
        """The graph with one node for each label from zero up. An unused label gives an empty node."""
        pointers, columns, values, loops = _contract(self, labels, labels.max() + 1)
        sizes = np.bincount(labels, self.sizes).astype(np.int64)
        return Level(pointers, columns, values, np.bincount(labels, self.volumes), loops, sizes)


@compiled
def _contract(
    level: Level, labels: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Each group's nodes, as a linked list.
    first = np.full(count, -1)
    following = np.empty(len(labels), np.int64)
    for node in range(len(labels)):
        following[node] = first[labels[node]]
        first[labels[node]] = node
    pointers = np.zeros(count + 1, np.int64)
    columns, values = np.empty_like(level.columns), np.empty_like(level.values)
    loops = np.zeros(count)
    place = np.full(count, -1)  # where the latest edge to each group is stored
    end = 0
    for group in range(count):
        node = first[group]
        while node >= 0:
            loops[group] += level.loops[node]
            for at in range(level.pointers[node], level.pointers[node + 1]):
                other = labels[level.columns[at]]
                if other == group:
                    loops[group] += level.values[at]
                elif place[other] >= pointers[group]:
                    values[place[other]] += level.values[at]
                else:
                    place[other] = end
                    columns[end], values[end] = other, level.values[at]
                    end += 1
            node = following[node]
        pointers[group + 1] = end
    return pointers, columns[:end], values[:end], loops


class _Grouping(NamedTuple):
    labels: np.ndarray
    volumes: np.ndarray  # of each group
    waiting: np.ndarray  # the nodes with a neighbour that has moved since their last visit
    sides: np.ndarray  # only nodes of one side may be grouped; a group has the side of its label
    pull: np.ndarray  # scratch: the weight from the node in hand to each group
    touched: np.ndarray  # scratch: the groups with a pull


@entry
def _move_nodes(level: Level, grouping: _Grouping, nodes: np.ndarray, density: float, cap: float) -> None:
    """Move each node to the neighbouring group in which it adds most to the modularity."""
    labels, volumes, waiting, sides, pull, touched = grouping
    pointers, columns = level.pointers, level.columns
    for turn, node in enumerate(nodes):
        ahead = pointers[nodes[min(turn + 4, len(nodes) - 1)]]
        prefetch(columns, ahead)
        prefetch(level.values, ahead)
        own, volume = labels[node], level.volumes[node]
        count = 0
        for at in range(pointers[node], pointers[node + 1]):
            group = touched[count] = labels[columns[at]]
            count += pull[group] == 0  # an `if` here would be mispredicted
            pull[group] += level.values[at]
        volumes[own] -= volume
        best, most = own, pull[own] - density * volume * volumes[own] + 1e-12 * volume
        for group in touched[:count]:
            gain = pull[group] - density * volume * volumes[group]
            pull[group] = 0
            if gain > most and volumes[group] + volume <= cap and sides[group] == sides[node]:
                best, most = group, gain
        volumes[best] += volume
        labels[node] = best
        waiting[node] = False
        if best != own:
            for at in range(pointers[node], pointers[node + 1]):
                waiting[columns[at]] |= labels[columns[at]] != best


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from zero without a gap."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def coarsen(
    level: Level,
    rng: np.random.Generator,
    run: Run,
    *,
    resolution: float = 1.0,
    largest_share: float = math.inf,
    sides: np.ndarray | None = None,
    passes: int = 30,
    groups: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, Level]]:
    """Louvain's levels (Blondel et al., 2008): each node's group in the next level, and that level.

    No group grows past `largest_share` of the volume, or joins nodes whose `sides` differ. Without
    `sides`, the first level may start from `groups` in place of single nodes.
    """
    total = level.volumes.sum()
    sides = np.zeros(level.n, np.int32) if sides is None else sides.astype(np.int32)
    # Each level has fewer nodes than the one before.
    while not run.should_stop:
        n = level.n
        labels = np.arange(n, dtype=np.int32) if groups is None else renumbered(groups)
        groups = None
        grouping = _Grouping(
            labels=labels,
            volumes=np.bincount(labels, level.volumes, n),
            waiting=np.ones(n, bool),
            sides=sides,
            pull=np.zeros(n),
            touched=np.empty(n + 1, np.int32),
        )
        order = rng.permutation(n)
        for _ in range(passes):
            nodes = order[grouping.waiting[order]]
            for start in range(0, len(nodes), _BATCH):
                if not run.should_stop:
                    batch = nodes[start : start + _BATCH]
                    _move_nodes(level, grouping, batch, resolution / total, largest_share * total)
            if len(nodes) == 0:
                break
        labels = renumbered(grouping.labels)
        if labels.max() == n - 1:
            return
        level = level.contracted(labels)
        sides = lifted(sides, labels)
        yield labels, level


def lifted(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each group, the value that its nodes have in common."""
    coarse = np.empty((labels.max() + 1, *values.shape[1:]), values.dtype)
    coarse[labels] = values
    return coarse
