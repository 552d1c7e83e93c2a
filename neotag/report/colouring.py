"""Which cluster gets which colour, when there are more clusters than colours."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from neotag.report import style

_NEAREST_POINTS = 5


def looks(
    membership: sparse.csr_array, points: np.ndarray, links: sparse.csr_array | None
) -> list[tuple[str, str]]:
    """A colour and a marker for each cluster. Clusters of one colour differ in their markers."""
    count = membership.shape[1]
    palette = style.palette(count)
    if count <= len(palette):
        return [(colour, style.MARKERS[0]) for colour in palette[:count]]
    membership = sparse.csr_array(membership, dtype=float)
    centres = membership.T @ points / np.maximum(membership.sum(axis=0), 1)[:, None]
    chosen = _choose(_contacts(membership, points, links), centres, len(palette))
    repeats = [np.count_nonzero(chosen[:at] == colour) for at, colour in enumerate(chosen)]
    return [(palette[c], style.MARKERS[r % len(style.MARKERS)]) for c, r in zip(chosen, repeats, strict=True)]


def _contacts(
    membership: sparse.csr_array, points: np.ndarray, links: sparse.csr_array | None
) -> sparse.csr_array:
    """How often two clusters touch: by a shared item, by an edge, or by points that lie side by side."""
    n = len(points)
    nearest = KDTree(points).query(points, range(1, min(n, _NEAREST_POINTS + 1) + 1))[1]
    ends = (np.arange(n).repeat(nearest.shape[1]), nearest.ravel())
    touching = sparse.csr_array((np.ones(nearest.size), ends), shape=(n, n)) + sparse.eye_array(n)
    touching = touching + touching.T + (0 if links is None else links != 0)
    return sparse.csr_array(membership.T @ touching @ membership)


def _choose(contacts: sparse.csr_array, centres: np.ndarray, colours: int) -> np.ndarray:
    """Give each cluster the colour that it touches least, again and again until no cluster gains.

    In the end a cluster shares its colour with a neighbour only if its neighbours use every colour.
    """
    chosen, changed = np.full(len(centres), -1), True
    while changed:
        changed = False
        for cluster in np.argsort(-np.diff(contacts.indptr), kind="stable"):
            others = np.flatnonzero((chosen >= 0) & (np.arange(len(chosen)) != cluster))
            touches = np.bincount(chosen[others], contacts[[cluster]].toarray()[0, others], colours)
            if chosen[cluster] < 0 or touches.min() < touches[chosen[cluster]]:
                # Of equally good colours, take the one whose nearest use is farthest away.
                distance = np.full(colours, np.inf)
                np.minimum.at(distance, chosen[others], np.hypot(*(centres[others] - centres[cluster]).T))
                chosen[cluster], changed = np.lexsort((-distance, touches))[0], True
    return chosen
