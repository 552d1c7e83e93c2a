"""Reading the edges beside a quick disjoint clustering: how much overlap, and do the tags help."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from neotag.blas import one_blas_thread
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Network
from neotag.solvers.communities.objective import Communities, weighted_tags
from neotag.solvers.communities.partition import Structure, modularity
from neotag.solvers.multilevel.levels import Level, renumbered

_SAMPLE, _SAMPLE_A_CLUSTER, _STARTS, _LLOYD_STEPS = 3000, 20, 4, 10
_BLOCK_ROWS = 20_000
_SIGNIFICANCE = 0.01
_SAMPLED_EDGES = 50_000
_HELD_OUT = 0.15


def quick_labels(rows: np.ndarray, k: int) -> np.ndarray:
    """k-means on a sample, extended to all rows."""
    from sklearn.cluster import kmeans_plusplus

    sample = rows[np.random.default_rng(0).permutation(len(rows))[: max(_SAMPLE, _SAMPLE_A_CLUSTER * k)]]
    with one_blas_thread():
        starts = (kmeans_plusplus(sample, k, random_state=seed)[0] for seed in range(_STARTS))
        means = min((_lloyd(sample, each) for each in starts), key=lambda found: found[1])[0]
        return _nearest(rows, means)


def _nearest(rows: np.ndarray, means: np.ndarray) -> np.ndarray:
    halves, blocks = (means**2).sum(axis=1) / 2, range(0, len(rows), _BLOCK_ROWS)
    return np.concatenate([(rows[at : at + _BLOCK_ROWS] @ means.T - halves).argmax(axis=1) for at in blocks])


def _lloyd(rows: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, float]:
    for _ in range(_LLOYD_STEPS):
        labels = _nearest(rows, means)
        members = _indicator(labels, len(means))
        means = members.T @ rows / np.maximum(members.sum(axis=0), 1)[:, None]
    return means, float(((rows - means[labels]) ** 2).sum())


def _indicator(labels: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), count))


def estimate_amounts(problem: ClusteringProblem) -> tuple[float, float]:
    """For the objective ``communities``: the extra assignments and the outliers, as shares of the nodes.

    Without tags to place them by, the nodes of small components are outliers.
    """
    network, k = problem.network, problem.k
    assert network is not None
    if network.tags is not None:
        return _extra_pairs(network.adjacency, quick_labels(problem.data, k)) / problem.n, 0.0
    labels, count, _ = Structure.of(network).with_at_least(k)
    outliers = float((labels >= count).mean())
    labels = labels if count == k else quick_labels(problem.data, k)
    return _extra_pairs(network.adjacency, labels) / problem.n, outliers


def _extra_pairs(adjacency: sparse.csr_array, labels: np.ndarray) -> int:
    """How often a node's edges to another cluster are too many for strays, and as many as a member's.

    That is half of those to its own cluster or, since a hub can miss that, half of a typical member's.
    """
    members = _indicator(labels, labels.max() + 1)
    pairs = sparse.coo_array(adjacency.astype(bool) @ members)
    nodes, clusters, links = pairs.row, pairs.col, pairs.data
    degrees, is_own = np.diff(adjacency.indptr), labels[nodes] == clusters
    own = np.bincount(nodes[is_own], links[is_own], len(labels))
    volumes, typical = degrees @ members, own @ members / np.maximum(members.sum(axis=0), 1)
    like_a_member = ~is_own & (links > 1) & (2 * links >= np.minimum(own[nodes], typical[clusters]))
    nodes, clusters, links = nodes[like_a_member], clusters[like_a_member], links[like_a_member]
    stray_share = 1 - own.sum() / degrees.sum()
    expected = stray_share * degrees[nodes] * volumes[clusters] / (degrees.sum() - volumes[labels[nodes]])
    return int((special.pdtrc(links - 1, expected) < _SIGNIFICANCE).sum())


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
    embeddings = (Communities().kernel(Network(shown, tags), k) for tags in (network.tags, None))
    labels = (renumbered(quick_labels(rows, k)) for rows in embeddings)
    return Contest(*(modularity(Level.of(hidden).contracted(each)) for each in labels))
