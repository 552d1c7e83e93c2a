"""The value of a division under an objective on pairs, from the definition."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from neotag.models.clustering.pair_objectives import weights_of
from neotag.problems import ClusteringProblem

# Of the sum of all weights: more than the rounding of a sum of millions of them.
_ROUNDING = 1e-12


def pair_costs(problem: ClusteringProblem, clusters: Sequence[np.ndarray]) -> tuple[list[float], float]:
    """Each cluster's value with its sign reversed, and how far rounding can move their sum."""
    weights = weights_of(problem)
    labels = _labels(clusters)
    links = weights.links
    first = np.repeat(labels, np.diff(links.indptr))
    inside = first == labels[links.indices]
    linked = np.bincount(first[inside], links.data[inside], len(clusters))
    expected = np.bincount(labels, weights.masses) ** 2
    scale = np.abs(links.data).sum() + expected.sum()
    return (expected - linked).tolist(), float(_ROUNDING * scale)


def disagreements(adjacency: sparse.csr_array, clusters: Sequence[np.ndarray]) -> float:
    """The weight of the positive edges between clusters, and of the negative ones within them."""
    labels = _labels(clusters)
    inside = np.repeat(labels, np.diff(adjacency.indptr)) == labels[adjacency.indices]
    disagrees = inside == (adjacency.data < 0)
    return float(np.abs(adjacency.data[disagrees]).sum() / 2)


def _labels(clusters: Sequence[np.ndarray]) -> np.ndarray:
    """Each node's cluster in a division."""
    labels = np.empty(sum(map(len, clusters)), dtype=np.int32)
    for number, members in enumerate(clusters):
        labels[members] = number
    return labels


def positive_part(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The graph without its negative edges."""
    return sparse.csr_array(adjacency.maximum(0))
