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
def lightest_untouched(pulls: Pulls, volumes: np.ndarray) -> int:
    """The best of the clusters that the node has no link to, or -1 if it has links to all."""
    lightest = -1
    for cluster in range(len(volumes)):
        if pulls.to[cluster] == 0 and (lightest < 0 or volumes[cluster] < volumes[lightest]):
            lightest = cluster
    return lightest


@inlined
def fetch_ahead(level: Level, nodes: np.ndarray, turn: int) -> None:
    first_link = level.pointers[nodes[min(turn + _TURNS_AHEAD, len(nodes) - 1)]]
    prefetch(level.columns, first_link)
    prefetch(level.values, first_link)


class _Division(NamedTuple):
    labels: np.ndarray
    volumes: np.ndarray  # of each cluster
    members: np.ndarray  # the number in each cluster
    unused: np.ndarray  # a stack of the labels that no node has
    waiting: np.ndarray  # the nodes with a neighbour that has moved since their last visit


@entry
def _move_nodes(
    level: Level, division: _Division, pulls: Pulls, nodes: np.ndarray, unused_count: int, k_is_open: bool
) -> int:
    """Move each node to the cluster in which it gains most. Returns the new height of `unused`."""
    labels, volumes, members, unused, waiting = division
    pointers, columns, values = level.pointers, level.columns, level.values
    for turn, node in enumerate(nodes):
        fetch_ahead(level, nodes, turn)
        waiting[node] = False
        own, volume = labels[node], level.volumes[node]
        if members[own] == 1 and not k_is_open:
            continue
        count, link_weight = 0, 0.0
        for at in range(pointers[node], pointers[node + 1]):
            count = add_pull(pulls, count, labels[columns[at]], values[at])
            link_weight += abs(values[at])
        volumes[own] -= volume
        best = np.int64(own)
        most = pulls.to[own] - volume * volumes[own] + _LEAST_GAIN * (link_weight + volume * volumes[own])
        for cluster in pulls.touched[:count]:
            gain = pulls.to[cluster] - volume * volumes[cluster]
            if gain > most:
                best, most = np.int64(cluster), gain
        if most < 0 and k_is_open and members[own] > 1:
            unused_count -= 1
            best = np.int64(unused[unused_count])
        elif most < 0 and not k_is_open:
            lightest = lightest_untouched(pulls, volumes)
            if lightest >= 0 and -volume * volumes[lightest] > most:
                best = np.int64(lightest)
        for cluster in pulls.touched[:count]:
            pulls.to[cluster] = 0
        volumes[best] += volume
        if best == own:
            continue
        labels[node] = best
        members[best] += 1
        members[own] -= 1
        if members[own] == 0:
            unused[unused_count] = own
            unused_count += 1
        for at in range(pointers[node], pointers[node + 1]):
            waiting[columns[at]] |= (labels[columns[at]] == best) == (values[at] < 0)
    return unused_count


def moved(level: Level, labels: np.ndarray, k: int | None, order: np.ndarray, run: Run) -> np.ndarray:
    """The labels once no node gains by a move. With a number for k, none of the k clusters is emptied."""
    count = k or level.n
    members = np.bincount(labels, minlength=count)
    unused = np.argsort(members > 0, kind="stable")
    unused_count = int(np.count_nonzero(members == 0))
    volumes = np.bincount(labels, level.volumes, count)
    division = _Division(labels.astype(np.uint32), volumes, members, unused, np.ones(level.n, bool))
    pulls = Pulls.for_clusters(count)
    for _ in range(_MOST_PASSES):
        nodes = order[division.waiting[order]]
        if len(nodes) == 0:
            break
        for batch in batches(nodes, run):
            unused_count = _move_nodes(level, division, pulls, batch, unused_count, k is None)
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
