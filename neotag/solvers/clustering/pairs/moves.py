"""Moving single nodes between clusters, by the price of an objective on pairs.

A node's *pull* to a cluster is the weight of its links to the members. By joining, it gains that pull less
its own volume times the cluster's.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from neotag.control import Run
from neotag.jit import entry, inlined
from neotag.solvers.clustering.levels import Level, renumbered
from neotag.solvers.clustering.memory import prefetch

# Nodes visited between two looks at the clock.
BATCH = 50_000
# Stands for a pull whose positive and negative links cancel, since zero means "not touched".
_CANCELLED = 1e-300
# A move must gain this share of the sums that it is priced from. Rounding then cannot cause a cycle.
_LEAST_GAIN = 1e-11
# The links of the node that is so many turns ahead are fetched early.
_TURNS_AHEAD = 4
# Every pass raises the value, so they would end anyway. Late ones move a few nodes at the cost of all.
_MOST_PASSES = 50


class Pulls(NamedTuple):
    """Scratch for the node in hand: its pull to each cluster, and a list of those that have one."""

    to: np.ndarray
    touched: np.ndarray

    @classmethod
    def for_clusters(cls, count: int) -> Self:
        return cls(np.zeros(count), np.empty(count + 1, np.uint32))


@inlined
def add_pull(pulls: Pulls, count: int, cluster: int, weight: float) -> int:
    """`count` clusters were touched so far. Returns how many are now."""
    before = pulls.to[cluster]
    after = before + weight
    pulls.to[cluster] = after if after != 0 else _CANCELLED
    pulls.touched[count] = cluster
    return count + (before == 0)


@inlined
def fetch_ahead(level: Level, nodes: np.ndarray, turn: int) -> None:
    first_link = level.pointers[nodes[min(turn + _TURNS_AHEAD, len(nodes) - 1)]]
    prefetch(level.columns, first_link)
    prefetch(level.values, first_link)


class Limits(NamedTuple):
    """The fewest and the most items in a cluster, and the price of each item that is missing or too many."""

    least: int = 1
    most: int = 0
    price: float = 0.0

    def cost(self, sizes: np.ndarray, k_is_open: bool) -> float:
        """Of clusters with these sizes."""
        return self.price * _total_excess(self, sizes.astype(np.int64), k_is_open)


@inlined
def _excess(limits: Limits, size: int, k_is_open: bool) -> int:
    """How many items must come or go. With k open, a cluster that is too small may also be emptied."""
    missing = max(limits.least - size, 0)
    return max(size - limits.most, 0) + (min(missing, size) if k_is_open else missing)


@entry
def _total_excess(limits: Limits, sizes: np.ndarray, k_is_open: bool) -> int:
    total = 0
    for size in sizes:
        total += _excess(limits, size, k_is_open)
    return total


class _Division(NamedTuple):
    labels: np.ndarray
    volumes: np.ndarray  # of each cluster
    sizes: np.ndarray  # the items in each cluster
    unused: np.ndarray  # a stack of the labels that no node has
    waiting: np.ndarray  # the nodes with a neighbour that has moved since their last visit
    limits: Limits
    k_is_open: bool


@inlined
def _fee(division: _Division, cluster: int | np.integer, volume: float, size: int) -> float:
    """What a node of this volume and size pays to join the cluster, links aside."""
    fee, limits = volume * division.volumes[cluster], division.limits
    if limits.price > 0:
        before = _excess(limits, division.sizes[cluster], division.k_is_open)
        after = _excess(limits, division.sizes[cluster] + size, division.k_is_open)
        fee += limits.price * (after - before)
    return fee


@entry
def _move_nodes(level: Level, division: _Division, pulls: Pulls, nodes: np.ndarray, unused_count: int) -> int:
    """Move each node to the cluster in which it gains most. Returns the new height of `unused`."""
    labels, volumes, sizes, unused, waiting, limits, k_is_open = division
    pointers, columns, values = level.pointers, level.columns, level.values
    for turn, node in enumerate(nodes):
        fetch_ahead(level, nodes, turn)
        waiting[node] = False
        own, volume, size = np.int64(labels[node]), level.volumes[node], level.sizes[node]
        is_alone = sizes[own] == size
        if is_alone and not k_is_open:
            continue
        count, link_weight = 0, 0.0
        for at in range(pointers[node], pointers[node + 1]):
            count = add_pull(pulls, count, labels[columns[at]], values[at])
            link_weight += abs(values[at])
        volumes[own] -= volume
        sizes[own] -= size

        margin = _LEAST_GAIN * (link_weight + volume * volumes[own] + limits.price * size)
        best, most = own, pulls.to[own] - _fee(division, own, volume, size) + margin
        for linked in pulls.touched[:count]:
            gain = pulls.to[linked] - _fee(division, linked, volume, size)
            if gain > most:
                best, most = np.int64(linked), gain
        # A cluster without a link to the node is of use only if it lacks items, or there is nothing better.
        if limits.least > 1 or (most < 0 and not k_is_open):
            for cluster in range(len(volumes)):
                gain = pulls.to[cluster] - _fee(division, cluster, volume, size)
                if gain > most and sizes[cluster] > 0:
                    best, most = np.int64(cluster), gain
        may_start_cluster = k_is_open and not is_alone and unused_count > 0
        if may_start_cluster and -_fee(division, unused[unused_count - 1], volume, size) > most:
            unused_count -= 1
            best = np.int64(unused[unused_count])
        for linked in pulls.touched[:count]:
            pulls.to[linked] = 0

        volumes[best] += volume
        sizes[best] += size
        if best == own:
            continue
        labels[node] = best
        if is_alone:
            volumes[own] = 0  # and not what rounding has left
            unused[unused_count] = own
            unused_count += 1
        for at in range(pointers[node], pointers[node + 1]):
            waiting[columns[at]] |= (labels[columns[at]] == best) == (values[at] < 0)
    return unused_count


def moved(
    level: Level, labels: np.ndarray, k: int | None, limits: Limits, order: np.ndarray, run: Run
) -> np.ndarray:
    """The labels once no node gains by a move. With a number for k, none of the k clusters is emptied."""
    count = k or level.n
    if k is None and limits.least > 1:
        count = 2 * (int(labels.max()) + 1)  # each node looks at every label
    sizes = np.bincount(labels, level.sizes, count).astype(np.int64)
    unused = np.argsort(sizes > 0, kind="stable")
    unused_count = int(np.count_nonzero(sizes == 0))
    volumes = np.bincount(labels, level.volumes, count)
    waiting = np.ones(level.n, bool)
    division = _Division(labels.astype(np.uint32), volumes, sizes, unused, waiting, limits, k is None)
    pulls = Pulls.for_clusters(count)
    for _ in range(_MOST_PASSES):
        nodes = order[waiting[order]]
        if len(nodes) == 0:
            break
        for batch in batches(nodes, run):
            unused_count = _move_nodes(level, division, pulls, batch, unused_count)
    return renumbered(division.labels)


def batches(nodes: np.ndarray, run: Run) -> Iterator[np.ndarray]:
    """The nodes, a few at a time, until the run must stop."""
    for start in range(0, len(nodes), BATCH):
        if run.should_stop:
            return
        yield nodes[start : start + BATCH]


class _Parts(NamedTuple):
    labels: np.ndarray
    volumes: np.ndarray
    alone: np.ndarray  # the nodes that have neither joined a part nor been joined


@entry
def _join_parts(level: Level, clusters: np.ndarray, parts: _Parts, pulls: Pulls, nodes: np.ndarray) -> None:
    labels, volumes, alone = parts
    for turn, node in enumerate(nodes):
        fetch_ahead(level, nodes, turn)
        if not alone[node]:
            continue
        count = 0
        for at in range(level.pointers[node], level.pointers[node + 1]):
            other = level.columns[at]
            if clusters[other] == clusters[node]:
                count = add_pull(pulls, count, labels[other], level.values[at])
        best, most = np.int64(-1), _CANCELLED
        for part in pulls.touched[:count]:
            gain = pulls.to[part] - level.volumes[node] * volumes[part]
            pulls.to[part] = 0
            if gain > most:
                best, most = np.int64(part), gain
        if best >= 0:
            labels[node] = best
            volumes[best] += level.volumes[node]
            alone[best] = False


def tight_parts(level: Level, clusters: np.ndarray, order: np.ndarray, run: Run) -> np.ndarray:
    """Small connected parts of the clusters, which can then move whole (Traag, Waltman and van Eck, 2019).

    Each node that is still alone joins the part of its own cluster in which it gains most, if it gains.
    """
    parts = _Parts(np.arange(level.n, dtype=np.uint32), level.volumes.copy(), np.ones(level.n, bool))
    pulls = Pulls.for_clusters(level.n)
    for batch in batches(order, run):
        _join_parts(level, clusters, parts, pulls, batch)
    return parts.labels
