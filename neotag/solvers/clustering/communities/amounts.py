"""What a quick disjoint clustering shows: how much overlap there is, and whether the tags help."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

from neotag.blas import one_blas_thread
from neotag.problems.objectives import Network
from neotag.solvers.clustering.communities.groups import groups, weighted_tags
from neotag.solvers.clustering.communities.kmeans import indicator, quick_labels
from neotag.solvers.clustering.communities.objective import Ties
from neotag.solvers.clustering.communities.partition import modularity
from neotag.solvers.clustering.levels import Level, renumbered

_SIGNIFICANCE = 0.01
_SAMPLED_EDGES, _SAMPLED_POINTS = 50_000, 3000
_HELD_OUT, _BORDERLINE = 0.15, 0.75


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


def overlap_marks_borders(points: np.ndarray, k: int, extra: float) -> bool:
    """Whether this many extra assignments would go to items between two clusters.

    They go where they are cheapest. That may be the very core of a tight cluster, or a copy of it for
    which two other clusters are joined.
    """
    sample = points[np.random.default_rng(0).permutation(len(points))[: max(_SAMPLED_POINTS, 10 * k)]]
    with one_blas_thread():
        labels = renumbered(quick_labels(sample, k))
    members, count = indicator(labels, labels.max() + 1), max(1, round(extra * len(sample)))
    sizes, own = members.sum(axis=0), members.toarray() > 0
    means = members.T @ sample / sizes[:, None]
    squared, apart = cdist(sample, means, "sqeuclidean"), cdist(means, means, "sqeuclidean")
    cheapest = np.argsort(np.where(own, np.inf, squared), axis=None)[:count]
    between = (squared - squared[own][:, None] < apart[labels] / 3).ravel()[cheapest]
    joining = (apart / np.add.outer(1 / sizes, 1 / sizes))[np.triu_indices(len(sizes), 1)].min(initial=np.inf)
    copying = joining + np.sort(squared[own])[:count].sum()
    return bool(between.mean() >= _BORDERLINE and squared.ravel()[cheapest].sum() < copying)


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
