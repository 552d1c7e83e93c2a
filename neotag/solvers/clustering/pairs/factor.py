"""The low-rank model of an objective on pairs (Wang and Kolter, 2020).

It maximises ``<B, VV'>`` over the V whose rows are non-negative, have length 1 and have only a few
non-zeros. A column is a cluster, and a row says how far a node leans to each. With all other rows fixed,
the best row is the largest positive entries of its gradient ``(BV)_i``, scaled to length 1. With one
non-zero a row, V is a division and that update is Louvain's move.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.jit import entry, inlined
from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.pairs.moves import Pulls, add_pull, batches, fetch_ahead


class Factor(NamedTuple):
    """V, as the non-zeros of each row from the largest down. A row's unused places hold a share of zero."""

    clusters: np.ndarray  # nodes x width
    shares: np.ndarray  # nodes x width
    volumes: np.ndarray  # V' times the nodes' volumes

    @classmethod
    def of_division(cls, level: Level, labels: np.ndarray, width: int) -> Self:
        """V with a column for each cluster, and with room for `width` non-zeros a row."""
        clusters = np.zeros((level.n, width), np.uint32)
        shares = np.zeros((level.n, width), np.float32)
        clusters[:, 0] = labels
        shares[:, 0] = 1
        return cls(clusters, shares, np.bincount(labels, level.volumes))

    @classmethod
    def of_matrix(cls, level: Level, matrix: sparse.csr_array) -> Self:
        """The inverse of `matrix`."""
        entries = matrix.tocoo()
        falling = np.lexsort((-entries.data, entries.row))
        nodes = entries.row[falling]
        places = np.arange(matrix.nnz) - matrix.indptr[nodes]
        clusters = np.zeros((level.n, places.max() + 1), np.uint32)
        shares = np.zeros(clusters.shape, np.float32)
        clusters[nodes, places] = entries.col[falling]
        shares[nodes, places] = entries.data[falling]
        return cls(clusters, shares, level.volumes @ matrix)

    def sweep(self, level: Level, order: np.ndarray, run: Run, width: int | None = None) -> float:
        """Update each row once, to at most `width` non-zeros. Returns how much the value rose."""
        pulls = Pulls.for_clusters(len(self.volumes))
        gradient = np.empty(width or self.shares.shape[1])
        return sum(_update_rows(level, self, pulls, gradient, batch) for batch in batches(order, run))

    def rounded(self, level: Level, order: np.ndarray, run: Run) -> np.ndarray:
        """Labels. One by one, each node takes the best single cluster, given the rows of the others."""
        self.sweep(level, order, run, width=1)
        return self.clusters[:, 0].astype(np.int32)

    def matrix(self) -> sparse.csr_array:
        """V in double precision, without its empty columns."""
        nodes, places = np.nonzero(self.shares)
        shares = self.shares[nodes, places].astype(float)
        lengths = np.sqrt(np.bincount(nodes, shares**2))
        columns = np.unique(self.clusters[nodes, places], return_inverse=True)[1]
        return sparse.csr_array((shares / lengths[nodes], (nodes, columns)))


@inlined
def _insert(gradient: np.ndarray, clusters: np.ndarray, kept: int, gain: float, cluster: int) -> int:
    """Put an entry among the `kept` largest, which are in falling order. Returns their new number."""
    place = min(kept, len(gradient) - 1)
    while place > 0 and gradient[place - 1] < gain:
        gradient[place] = gradient[place - 1]
        clusters[place] = clusters[place - 1]
        place -= 1
    gradient[place] = gain
    clusters[place] = cluster
    return min(kept + 1, len(gradient))


@entry
def _update_rows(
    level: Level, factor: Factor, pulls: Pulls, gradient: np.ndarray, nodes: np.ndarray
) -> float:
    """`gradient` is scratch for a row's largest entries, and its length is how many are kept."""
    clusters, shares, volumes = factor
    width, rise = shares.shape[1], 0.0
    for turn, node in enumerate(nodes):
        fetch_ahead(level, nodes, turn)
        volume, count = level.volumes[node], 0
        for at in range(level.pointers[node], level.pointers[node + 1]):
            other, weight = level.columns[at], level.values[at]
            for place in range(width):
                if shares[other, place] == 0:
                    break
                count = add_pull(pulls, count, clusters[other, place], weight * shares[other, place])

        # Take the row out. Its own clusters stay candidates, so that the update cannot lose.
        before = 0.0
        for place in range(width):
            cluster, share = clusters[node, place], shares[node, place]
            if share > 0:
                count = add_pull(pulls, count, cluster, 0.0)
                volumes[cluster] -= volume * share
                before += share * (pulls.to[cluster] - volume * volumes[cluster])
                shares[node, place] = 0

        kept, to_beat = 0, -np.inf
        for cluster in pulls.touched[:count]:
            gain = pulls.to[cluster] - volume * volumes[cluster]
            pulls.to[cluster] = 0
            if gain > to_beat:
                kept = _insert(gradient, clusters[node], kept, gain, cluster)
                to_beat = min(gradient[0], 0.0)  # a loss is of use only if there is nothing better
                if kept == len(gradient):
                    to_beat = max(to_beat, gradient[kept - 1])

        after = _set_row(factor, node, gradient[:kept], volume)
        rise += 2 * (after - before)
    return rise


@inlined
def _set_row(factor: Factor, node: int, gradient: np.ndarray, volume: float) -> float:
    """The non-negative unit row that is most in line with the falling `gradient`. Returns their product."""
    largest = gradient[0]
    if largest <= 0:
        factor.shares[node, 0] = 1
        factor.volumes[factor.clusters[node, 0]] += volume
        return largest
    squares = 0.0
    for gain in gradient:
        squares += (max(gain, 0.0) / largest) ** 2
    length = largest * math.sqrt(squares)
    for place, gain in enumerate(gradient):
        factor.shares[node, place] = max(gain, 0.0) / length
        factor.volumes[factor.clusters[node, place]] += volume * factor.shares[node, place]
    return length
