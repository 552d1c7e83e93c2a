"""Iterative Mistake Minimization (Dasgupta, Frost, Moshkovitz and Rashtchian 2020), as a start."""

import numpy as np

from neotag.solvers.clustering.kmeans import indicator
from neotag.solvers.clustering.segments.items import Items
from neotag.solvers.clustering.segments.trees import LEAF, Split, Tree


def imm_tree(items: Items, labels: np.ndarray) -> Tree:
    """A tree with a leaf for each cluster, whose cuts part the fewest items from their cluster's centre.

    The features need not be the points' coordinates, so a centre is at its members' mean rank.
    Clusters whose centres no feature tells apart share a leaf.
    """
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    rank_sums = indicator(labels, len(sizes)).T @ items.ranks.T.astype(float)
    centres = np.rint(rank_sums / sizes[:, None]).astype(np.int32).T
    return _subtree(items, labels, centres, np.arange(len(sizes)), np.arange(items.n))


def _subtree(
    items: Items, labels: np.ndarray, centres: np.ndarray, clusters: np.ndarray, members: np.ndarray
) -> Tree:
    """`centres` is features x clusters. `members` are the items that are still with their centre."""
    cuts = []
    for feature in np.flatnonzero(np.ptp(centres[:, clusters], axis=1)).tolist():
        ranks, centre_ranks = items.ranks[feature, members], centres[feature, labels[members]]
        mistakes = _mistakes(ranks, centre_ranks, items.weights[members], centres[feature].max())
        lowest, highest = centres[feature, clusters].min(), centres[feature, clusters].max()
        rank = int(lowest + mistakes[lowest:highest].argmin())
        cuts.append((mistakes[rank], feature, rank))
    if not cuts:
        return LEAF
    _, feature, rank = min(cuts)
    is_low = items.ranks[feature, members] <= rank
    centre_is_low = centres[feature] <= rank
    low_members = members[is_low & centre_is_low[labels[members]]]
    high_members = members[~is_low & ~centre_is_low[labels[members]]]
    low = _subtree(items, labels, centres, clusters[centre_is_low[clusters]], low_members)
    high = _subtree(items, labels, centres, clusters[~centre_is_low[clusters]], high_members)
    return Split(feature, rank, low, high)


def _mistakes(ranks: np.ndarray, centre_ranks: np.ndarray, weights: np.ndarray, top: int) -> np.ndarray:
    """For each cut up to the rank `top`, the weight of the items that it parts from their centre."""
    length = max(top, ranks.max(initial=0)) + 1
    starting = np.bincount(np.minimum(ranks, centre_ranks), weights, length)
    ending = np.bincount(np.maximum(ranks, centre_ranks), weights, length)
    return np.cumsum(starting - ending)
