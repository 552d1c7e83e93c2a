"""What a quick disjoint clustering shows: how much overlap there is, and whether the tags help."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

from neotag.blas import one_blas_thread
from neotag.problems.objectives import Network
from neotag.solvers.communities.groups import groups, weighted_tags
from neotag.solvers.communities.kmeans import indicator, quick_labels
from neotag.solvers.communities.objective import Ties
from neotag.solvers.communities.partition import modularity
from neotag.solvers.levels import Level, renumbered

_SIGNIFICANCE = 0.01
_SAMPLED_EDGES, _SAMPLED_POINTS = 50_000, 3000
_HELD_OUT = 0.15


def estimate_amounts(network: Network, k: int) -> tuple[float, float]:
    """For the objective ``communities``: the extra assignments and the outliers, as shares of the nodes.

    A node is in a second group if its edges to that are too many for strays, and half as many as is usual
    for a member. Without tags to place them by, the nodes of small components are outliers.
    """
    labels = groups(network, k)
    ties = Ties.of(network.adjacency.astype(bool).astype(float), labels)
    likely = (ties.links > 1) & (2 * ties.links >= ties.usual)
    extra = (special.pdtrc(ties.links[likely] - 1, ties.strays[likely]) < _SIGNIFICANCE).sum()
    return float(extra / len(labels)), float((labels >= k).mean())


def borderline_share(points: np.ndarray, k: int, extra: float) -> float:
    """Of the items that this many extra assignments would go to, the share that lies between two clusters.

    They go to the items nearest to a second mean. Those may be the very core of a tight cluster.
    """
    sample = points[np.random.default_rng(0).permutation(len(points))[: max(_SAMPLED_POINTS, 10 * k)]]
    with one_blas_thread():
        labels = renumbered(quick_labels(sample, k))
    members = indicator(labels, labels.max() + 1)
    means = members.T @ sample / members.sum(axis=0)[:, None]
    squared, own = cdist(sample, means, "sqeuclidean"), members.toarray() > 0
    between = squared - squared[own][:, None] < cdist(means, means, "sqeuclidean")[labels] / 3
    cheapest = np.argsort(np.where(own, np.inf, squared), axis=None)[: max(1, round(extra * len(sample)))]
    return float(between.ravel()[cheapest].mean())


def tag_agreement(network: Network) -> float:
    """How alike the tags of linked nodes are: 0 as for any two nodes, 1 if they are the same."""
    tags, adjacency = weighted_tags(network), network.adjacency
    edges = np.unique(np.linspace(0, adjacency.nnz - 1, _SAMPLED_EDGES).astype(int))
    first, second = (
        tags[np.searchsorted(adjacency.indptr, edges, "right") - 1],
        tags[adjacency.indices[edges]],
    )
    by_chance, itself = first.mean(axis=0) @ second.mean(axis=0), first.power(2).sum() / len(edges)
    return float(((first * second).sum() / len(edges) - by_chance) / max(itself - by_chance, 1e-6))


def modularity_of_groups(network: Network, k: int) -> float:
    return _modularity(network.adjacency, groups(network, k))


def _modularity(adjacency: sparse.csr_array, labels: np.ndarray) -> float:
    return modularity(Level.of(adjacency).contracted(renumbered(labels)))


class Contest(NamedTuple):
    """The modularity, on edges that they were not shown, of clusters made with and without the tags."""

    with_tags: float
    without: float


def held_out_contest(network: Network, k: int) -> Contest:
    edges, rng = sparse.triu(network.adjacency, format="coo"), np.random.default_rng(0)
    held = rng.random(edges.nnz) < _HELD_OUT
    # Every node keeps an edge.
    left = np.bincount(np.concatenate([edges.row[~held], edges.col[~held]]), minlength=edges.shape[0])
    held &= (left[edges.row] > 0) & (left[edges.col] > 0)
    if not held.any():
        return Contest(0.0, 0.0)
    halves = (
        sparse.csr_array((edges.data[at], (edges.row[at], edges.col[at])), edges.shape)
        for at in (~held, held)
    )
    shown, hidden = (sparse.csr_array(half + half.T) for half in halves)
    return Contest(*(_modularity(hidden, groups(Network(shown, tags), k)) for tags in (network.tags, None)))
