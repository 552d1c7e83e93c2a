"""What the three move searches share: the exact price of a move, and the rule that keeps clusters distinct.

A move adds something to a cluster or drops it: an item in `moves`, a group of must-linked items in
`constrained.sweep`, and a node of a coarse graph in `multilevel.graph_moves`. Its `sign` is 1 or -1.
"""

import numpy as np

from neotag.jit import inlined
from neotag.models.clustering.model import SIMILAR_WHOLE, similarity_excess

# The two sides of a move, as positions in the tables of each item's cheapest add and drop.
ADD, DROP = 0, 1
# Moving one item changes a pair's excess by at most this.
EXCESS_STEP = SIMILAR_WHOLE

_excess = inlined(similarity_excess)


@inlined
def move_price(sign: float, own: float, weight: float, links: float, cohesion: float, volume: float) -> float:
    """The change in a cluster's cost, which is the sum of its members' own costs less its cohesion.

    Parameters
    ----------
    own, weight, links : the own cost, the weight and the links that the move brings or takes away.
    cohesion, volume : the cluster's before the move. Its cohesion is its links over its volume.
    """
    return sign * (own + (weight * cohesion - links) / (volume + sign * weight))


@inlined
def excess_after(shared: np.ndarray, cluster: int, other: int, items: int, are_in_other: bool) -> int:
    """The excess of two clusters once the first has gained so many items, or lost them if that is negative.

    `shared` has the sizes of the intersections, and on its diagonal those of the clusters.
    """
    common = shared[cluster, other] + (items if are_in_other else 0)
    return _excess(common, shared[cluster, cluster] + items, shared[other, other])


@inlined
def excess_change(shared: np.ndarray, membership: np.ndarray, item: int, size: int, cluster: int) -> int:
    """The change in how far a cluster is past the similarity limit, if `size` items like `item` move."""
    items = -size if membership[item, cluster] else size
    change = 0
    for other in range(len(shared)):
        if other != cluster:
            before = excess_after(shared, cluster, other, 0, False)
            after = excess_after(shared, cluster, other, items, membership[item, other])
            change += max(after, 0) - max(before, 0)
    return change


def intersections(membership: np.ndarray) -> np.ndarray:
    """How many items each pair of clusters shares."""
    # Through BLAS, where float32 counts exactly up to 2^24.
    counted: np.ndarray = membership.astype(np.float32 if len(membership) < 2**24 else np.float64)
    return (counted.T @ counted).astype(np.int64)


def pair_excess(shared: np.ndarray) -> np.ndarray:
    """The excess of each pair of clusters, from their `intersections`."""
    sizes = shared.diagonal()
    excess = similarity_excess(shared, sizes[:, None], sizes)
    np.fill_diagonal(excess, -2 * EXCESS_STEP)  # no move brings a cluster too close to itself
    return excess


def total_excess(shared: np.ndarray) -> int:
    """Zero if all clusters are distinct."""
    return int(np.maximum(pair_excess(shared), 0).sum())


def queue(prices: np.ndarray, among: np.ndarray | bool = True, below: float = np.inf) -> np.ndarray:
    """The items of the mask `among` whose price is below a limit, the cheapest first."""
    items = np.flatnonzero(among & (prices < below))
    return items[np.argsort(prices[items], kind="stable")]
