"""A tree of merges, whose subtrees are the candidates for clusters."""

import heapq
from typing import NamedTuple, Self

import numpy as np

from neotag.jit import compiled
from neotag.solvers.clustering.levels import Level

# A group merges only with one of at least this share of its volume. Its edges are read for each merge,
# so taking in crumbs one by one would take quadratic time; they come to it in their turn.
_SMALLEST_PARTNER = 0.125


class MergeTree(NamedTuple):
    """Groups 0 to n - 1 are the nodes, and merge number t makes group n + t.

    A group's nodes are ``order[starts[group] : ends[group]]``.
    """

    parents: np.ndarray
    conductances: np.ndarray  # each group's term of the normalised cut
    sizes: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, level: Level) -> Self:
        return cls(*_merge(level))

    def partition(self, count: int) -> np.ndarray:
        """The groups that are left when the merging is stopped at `count` of them."""
        made = 2 * len(self.order) - count
        return np.flatnonzero(self.parents[:made] >= made)

    def nodes(self, group: int) -> np.ndarray:
        return self.order[self.starts[group] : self.ends[group]]

    def labels(self, groups: np.ndarray) -> np.ndarray:
        """For each node, the place of its group among `groups`, which are a partition."""
        places = np.argsort(self.starts[groups])
        labels = np.empty(len(self.order), np.int32)
        labels[self.order] = np.repeat(places, (self.ends - self.starts)[groups[places]])
        return labels


@compiled
def _merge(level: Level) -> tuple[np.ndarray, ...]:
    """Again and again, merge the group of the worst conductance into the neighbour that suits it best."""
    n = len(level.sizes)
    count = 2 * n - 1
    spare = np.zeros(n - 1)
    volumes = np.concatenate((level.volumes, spare))
    links = np.concatenate((level.loops, spare))
    sizes = np.concatenate((level.sizes, spare.astype(np.int64)))
    parents = np.full(count, count)  # `count` until the group is merged
    newest = np.arange(count)  # a chain from each group to the one that now holds it
    # Each group's nodes, as a linked list.
    first, last = np.arange(count), np.arange(count)
    following = np.full(n, -1)
    lengths = np.ones(count, np.int64)
    pull = np.zeros(count)  # the weight of the edges from the group in hand to each other
    touched = np.empty(count, np.int64)  # the groups with a pull
    waiting = [(links[node] / volumes[node], node) for node in range(n)]
    heapq.heapify(waiting)
    largest = int(level.volumes.argmax())
    total = level.volumes.sum()
    made = n
    # Every turn takes a group from the heap, and only the n - 1 merges put any back.
    while made < count:
        group = heapq.heappop(waiting)[1]
        if parents[group] < count or group == largest:
            continue
        node, found = first[group], 0
        while node >= 0:
            for at in range(level.pointers[node], level.pointers[node + 1]):
                other = np.int64(level.columns[at])
                while newest[other] != other:
                    newest[other] = newest[newest[other]]
                    other = newest[other]
                touched[found] = other
                found += pull[other] == 0
                pull[other] += level.values[at]
            node = following[node]
        partner, most = largest, -np.inf
        for other in touched[:found]:
            gain = pull[other] - volumes[group] * volumes[other] / total  # in modularity
            if other != group and gain > most and volumes[other] >= _SMALLEST_PARTNER * volumes[group]:
                partner, most = other, gain
        volumes[made] = volumes[group] + volumes[partner]
        sizes[made] = sizes[group] + sizes[partner]
        links[made] = links[group] + links[partner] + 2 * pull[partner]
        for other in touched[:found]:
            pull[other] = 0
        parents[group] = parents[partner] = newest[group] = newest[partner] = made
        first[made], last[made] = first[group], last[partner]
        following[last[group]] = first[partner]
        lengths[made] = lengths[group] + lengths[partner]
        if volumes[made] >= volumes[largest]:
            if partner != largest:
                heapq.heappush(waiting, (links[largest] / volumes[largest], largest))
            largest = made
        heapq.heappush(waiting, (links[made] / volumes[made], made))
        made += 1
    order = np.empty(n, np.int64)
    places = np.empty(n, np.int64)
    node = first[-1]
    for place in range(n):
        order[place] = node
        places[node] = place
        node = following[node]
    return parents, 1 - links / volumes, sizes, order, places[first], places[first] + lengths
