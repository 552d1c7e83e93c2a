"""The objective ``communities``: NEO-K-Means on each node's ties to k groups of the graph."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from neotag.context import Context
from neotag.problems.objectives import Built, Network, Objective
from neotag.solvers.clustering.communities.groups import groups
from neotag.solvers.clustering.kmeans import indicator

# A tie is this much less than certain, in edges, so that a leaf does not become a bridge by one edge.
_DOUBT = 2
# A tie weaker than this is noise, and would only fill the matrix.
_WEAKEST = 0.05
_CORE_SHARE, _CORE_MASS = 0.25, 4
# Small components share this many columns, and join a group of so many times their size.
_SPARE_COLUMNS, _HOST_RATIO = 32, 3


class Ties(NamedTuple):
    """For each pair of a node and a group other than its own that it has edges to."""

    nodes: np.ndarray
    groups: np.ndarray
    links: np.ndarray  # the weight of those edges
    strays: np.ndarray  # what it would be if the edges between groups fell at random
    usual: np.ndarray  # the node's links to its own group or, if less, a typical member's to that one

    @classmethod
    def of(cls, adjacency: sparse.csr_array, labels: np.ndarray) -> Self:
        members, degrees = indicator(labels, labels.max() + 1), adjacency.sum(axis=1)
        pairs = sparse.coo_array(adjacency @ members)
        is_own = labels[pairs.row] == pairs.col
        own = np.bincount(pairs.row[is_own], pairs.data[is_own], len(labels))
        nodes, others, total = pairs.row[~is_own], pairs.col[~is_own], degrees.sum()
        volumes, typical = degrees @ members, own @ members / np.maximum(members.sum(axis=0), 1)
        strays = (1 - own.sum() / total) * degrees[nodes] * volumes[others] / (total - volumes[labels[nodes]])
        return cls(nodes, others, pairs.data[~is_own], strays, np.minimum(own[nodes], typical[others]))


class Communities(Objective):
    """Each group is a direction, and each node a unit vector between the groups that it is tied to.

    The normalised cut gains most by cutting off a few nodes. Here a cluster gains by holding a group, so
    no giant forms; and a second cluster is cheapest for the nodes with real ties to it, such as hubs.
    """

    kind = "vectors"
    uses_tags = True
    seeded = True
    circular = True

    def build(self, data: Network, k: int, context: Context) -> Built:
        labels = groups(data, k, context)
        is_core = _cores(data.adjacency, labels, k)
        return Built(_directions(data.adjacency, labels, is_core, k), _weights(labels, is_core, k), labels)


def _directions(
    adjacency: sparse.csr_array, labels: np.ndarray, is_core: np.ndarray, k: int
) -> sparse.csr_array:
    """Nodes x groups, with rows of length 1."""
    ties = Ties.of(adjacency, labels)
    excess = np.maximum(ties.links - ties.strays, 0)
    strengths = excess / (excess + ties.usual + _DOUBT * adjacency.data.mean())
    kept = (strengths >= _WEAKEST) & ~is_core[ties.nodes]
    columns = np.where(labels < k, labels, k + (labels - k) % _SPARE_COLUMNS)
    rows = indicator(columns, columns.max() + 1).astype(float)
    rows += sparse.csr_array((strengths[kept], (ties.nodes[kept], ties.groups[kept])), rows.shape)
    if len(loose := np.flatnonzero(labels >= k)):
        hosts = np.full(len(loose), _host(np.bincount(labels)[:k], len(loose)))
        rows += sparse.csr_array((np.full(len(loose), 2 * _WEAKEST), (loose, hosts)), rows.shape)
    rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
    return rows


def _weights(labels: np.ndarray, is_core: np.ndarray, k: int) -> np.ndarray:
    """1, but each group's core outweighs the largest group.

    With equal weights, the cheapest overlap is to give up a small group and copy a large one.
    """
    weights = np.where(labels < k, 1.0, 2.0)  # the small components are the first to be left out
    core_labels = labels[is_core]
    weights[is_core] = _CORE_MASS * np.bincount(labels).max() / np.bincount(core_labels)[core_labels]
    return weights


def _host(sizes: np.ndarray, guests: int) -> int:
    """Where small components go if they may not be left out: the least group that they do not swamp."""
    roomy = np.flatnonzero(sizes >= min(_HOST_RATIO * guests, sizes.max()))
    return int(roomy[sizes[roomy].argmin()])


def _cores(adjacency: sparse.csr_array, labels: np.ndarray, k: int) -> np.ndarray:
    """A mask of the quarter of each group with the least edge weight to other groups."""
    leaving = adjacency.data * (np.repeat(labels, np.diff(adjacency.indptr)) != labels[adjacency.indices])
    order, sizes = np.lexsort((np.add.reduceat(leaving, adjacency.indptr[:-1]), labels)), np.bincount(labels)
    place = np.empty(len(labels))
    place[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (place < _CORE_SHARE * sizes[labels]) & (labels < k)
