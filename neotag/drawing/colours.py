"""The colours of clusters, and which cluster gets which."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from neotag.results import Cover

# Two palettes made for colour-blind readers: Okabe and Ito's, and Paul Tol's "muted".
FEW = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#0072B2", "#D55E00")
_MUTED = ("#88CCEE", "#CC6677", "#DDCC77", "#117733", "#332288", "#AA4499", "#44AA99", "#999933", "#882255")
# Each in turn is the farthest, in the Oklab space, from those before it and from the greys of a plot.
_FURTHER = (
    *("#1177EE", "#FF99FF", "#44EE88", "#FF8822", "#885500", "#9988CC"),
    *("#BB1100", "#007799", "#7744CC", "#00AA33", "#665588"),
)
MANY = _MUTED + _FURTHER
NO_CLUSTER = "#B0B0B0"

_NEAREST_POINTS = 5  # about as many as surround a point in the plane


def membership_of(cover: Cover) -> sparse.csr_array:
    """Items x clusters, of zeros and ones. Sparse, since k may be as large as n."""
    row = {item: at for at, item in enumerate(cover.items)}
    rows = np.array([row[item] for members in cover.clusters for item in members], dtype=np.int64)
    columns = np.repeat(np.arange(len(cover.clusters)), [len(members) for members in cover.clusters])
    shape = (len(cover.items), len(cover.clusters))
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape=shape)


def palette(count: int) -> tuple[str, ...]:
    """The colours for this many clusters. There may be fewer colours than clusters."""
    return FEW if count <= len(FEW) else MANY


def in_turn(count: int) -> list[str]:
    """A colour for each cluster, where nothing says which of them touch."""
    colours = palette(count)
    return [colours[cluster % len(colours)] for cluster in range(count)]


def of_clusters(
    membership: sparse.csr_array, points: np.ndarray, links: sparse.csr_array | None
) -> list[str]:
    """A colour for each cluster. If there are too few, clusters that lie far apart share one."""
    count = membership.shape[1]
    if count <= len(MANY):
        return in_turn(count)
    membership = sparse.csr_array(membership, dtype=float)
    centres = membership.T @ points / np.maximum(membership.sum(axis=0), 1)[:, None]
    chosen = _choose(_contacts(membership, points, links), centres, len(MANY))
    return [MANY[colour] for colour in chosen]


def _contacts(
    membership: sparse.csr_array, points: np.ndarray, links: sparse.csr_array | None
) -> sparse.csr_array:
    """How often two clusters touch: by a shared item, by an edge, or by points that lie side by side."""
    n = len(points)
    nearest = KDTree(points).query(points, range(1, min(n, _NEAREST_POINTS + 1) + 1))[1]
    ends = (np.arange(n).repeat(nearest.shape[1]), nearest.ravel())
    touching = sparse.csr_array((np.ones(nearest.size), ends), shape=(n, n)) + sparse.eye_array(n)
    touching = touching + touching.T
    if links is not None:
        touching = touching + (links != 0)
    return sparse.csr_array(membership.T @ touching @ membership)


def _choose(contacts: sparse.csr_array, centres: np.ndarray, colours: int) -> np.ndarray:
    """Give each cluster the colour that it touches least, again and again until no cluster gains.

    Each change lowers the contacts within colours, so this ends. Then a cluster shares its colour with a
    neighbour only if its neighbours use every colour.
    """
    chosen = np.full(len(centres), -1)
    changed = True
    while changed:
        changed = False
        for cluster in np.argsort(-np.diff(contacts.indptr), kind="stable"):
            others = np.flatnonzero((chosen >= 0) & (np.arange(len(chosen)) != cluster))
            touches = np.bincount(chosen[others], contacts[[cluster]].toarray()[0, others], colours)
            if chosen[cluster] < 0 or touches.min() < touches[chosen[cluster]]:
                # Of equally good colours, take the one whose nearest use is farthest away.
                distance = np.full(colours, np.inf)
                np.minimum.at(distance, chosen[others], np.hypot(*(centres[others] - centres[cluster]).T))
                chosen[cluster] = np.lexsort((-distance, touches))[0]
                changed = True
    return chosen
