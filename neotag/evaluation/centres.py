"""A cover as a rule about distances: the clusters' means, and two radii around them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.problems.distances import Matrix, squared_distances, squared_lengths
from neotag.results.placement import Centres

MAX_SAVED_NUMBERS = 1_000_000
"""Means with more numbers than this would add over 20 MB to a saved result, and are not kept in it."""

# So that the farthest member of a cluster is still one when its distance is computed again.
_MARGIN = 1 + 1e-9
# Distances are held for this many pairs of an item and a cluster at a time: 160 MB.
_MOST_PAIRS = 20_000_000


def centres_of(points: Matrix, membership: sparse.csr_array, weights: np.ndarray) -> Centres:
    """`membership` is items x clusters. Of very many items, evenly spaced ones settle the radii."""
    coordinates = None
    used = points
    if not isinstance(points, np.ndarray):
        coordinates = tuple(np.unique(points.indices).tolist()) or (0,)
        used = points[:, list(coordinates)]
    shares = sparse.csr_array(membership.T.multiply(weights))
    sums = shares @ used
    means = (sums if isinstance(sums, np.ndarray) else sums.toarray()) / shares.sum(axis=1)[:, None]
    centres = Centres(means, coordinates)
    step = 1 + membership.shape[0] * membership.shape[1] // _MOST_PAIRS
    distances = distances_to(centres, points[::step])
    members = membership[::step].toarray() > 0
    outlier_radius, overlap_radius = radii(distances, members)
    given_back = within_reach(distances, outlier_radius, overlap_radius)
    agreement = float((given_back == members).all(axis=1).mean())
    return replace(centres, outlier_radius=outlier_radius, overlap_radius=overlap_radius, agreement=agreement)


def membership_matrix(clusters: Sequence[np.ndarray], items: int) -> sparse.csr_array:
    """Items x clusters, from the positions of each cluster's members."""
    members = np.concatenate(clusters)
    bounds = np.cumsum([0, *map(len, clusters)])
    return sparse.csc_array((np.ones(len(members)), members, bounds), (items, len(clusters))).tocsr()


def fits_a_result(points: Matrix, clusters: int) -> bool:
    width = points.shape[1] if isinstance(points, np.ndarray) else len(np.unique(points.indices))
    return width * clusters <= MAX_SAVED_NUMBERS


def radii(distances: np.ndarray, members: np.ndarray) -> tuple[float | None, float | None]:
    """The outlier radius and the overlap radius that leave out and share as many items as `members` do.

    Both arguments are items x clusters. NEO-K-Means fills a cover in the order of the distances, so at
    a local optimum these radii give back the very cover.
    """
    items = np.arange(len(distances))
    nearest = distances.argmin(axis=1)
    covered = int(members.any(axis=1).sum())
    extra = int(members.sum()) - covered
    outlier_radius = None
    if covered < len(items):
        outlier_radius = _smallest(distances[items, nearest], covered)
    if extra == 0:
        return outlier_radius, None
    further = distances.copy()
    further[items, nearest] = np.inf
    return outlier_radius, _smallest(further.ravel(), extra)


def _smallest(distances: np.ndarray, count: int) -> float:
    """The radius within which `count` of them lie."""
    return float(np.partition(distances, count - 1)[count - 1]) * _MARGIN if count else 0.0


def within_reach(
    distances: np.ndarray, outlier_radius: float | None, overlap_radius: float | None
) -> np.ndarray:
    """Each item's nearest cluster unless it is an outlier, and any other within the overlap radius."""
    members = distances <= (-np.inf if overlap_radius is None else overlap_radius)
    items = np.arange(len(distances))
    nearest = distances.argmin(axis=1)
    reach = np.inf if outlier_radius is None else outlier_radius
    members[items, nearest] |= distances[items, nearest] <= reach
    return members


def distances_to(centres: Centres, points: Matrix) -> np.ndarray:
    """Points x clusters."""
    if centres.coordinates is None:
        return np.sqrt(squared_distances(points, centres.means))
    coordinates = list(centres.coordinates)
    squared = squared_distances(points[:, coordinates], centres.means)
    elsewhere = sparse.csr_array(points, copy=True)
    elsewhere.data[np.isin(elsewhere.indices, coordinates)] = 0
    return np.sqrt(squared + squared_lengths(elsewhere)[:, None])


def assigned(centres: Centres, points: Matrix) -> np.ndarray:
    """The boolean points x clusters matrix. Each point is judged alone."""
    step = max(1, _MOST_PAIRS // len(centres.means))
    blocks = (
        distances_to(centres, points[start : start + step]) for start in range(0, points.shape[0], step)
    )
    return np.vstack(
        [within_reach(block, centres.outlier_radius, centres.overlap_radius) for block in blocks]
    )
