"""Each model of points, solved cheaply for many k and scored by its silhouette."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from neotag.control import Run
from neotag.discovery.sample import principal_components
from neotag.solvers.clustering.embeddings.neighbours import Neighbours, neighbour_graph
from neotag.solvers.clustering.kmeans import indicator, nearest_means, settled_means

_LLOYD_STEPS = 10  # the starts are good, and later steps move only a few items
_EIGENVECTORS = 50  # later ones have large eigenvalues, and so next to no say in a distance
# Two halves that are joined by one link have an eigenvalue of about this over the number of items. Parts
# that are joined more weakly still count as no farther apart.
_ONE_LINK = 0.2


class Division(NamedTuple):
    labels: np.ndarray
    silhouette: float


def divisions(
    points: np.ndarray, model: Neighbours | None, ks: Sequence[int], run: Run
) -> Iterator[Division]:
    """One for each k, by k-means if `model` is None. Each is measured in its model's own distances."""
    points = principal_components(points)
    if model is None:
        space, labellings = points, _by_k_means(points, ks, run)
    else:
        values, vectors = _spectrum(points, model, max(_EIGENVECTORS, *ks), run)
        # The biharmonic distance: two items are far apart if a random walk is slow to get between them.
        space = vectors / (values + _ONE_LINK / len(points))
        labellings = (_by_spectrum(vectors[:, :k], run) for k in ks)
    distances = _distances(space)
    for labels in labellings:
        yield Division(labels, silhouette(distances, labels))


def _by_k_means(points: np.ndarray, ks: Sequence[int], run: Run) -> Iterator[np.ndarray]:
    """Ward's tree gives a start for every k at once."""
    from scipy.cluster.hierarchy import fcluster, ward

    tree = ward(points)
    for k in ks:
        yield _settled(points, fcluster(tree, k, "maxclust"), run)


def _spectrum(points: np.ndarray, model: Neighbours, count: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The lowest eigenvalues of the neighbour graph's Laplacian, and their vectors."""
    adjacency = neighbour_graph(points, model.count, run).toarray()
    scale = adjacency.sum(axis=1, keepdims=True) ** -0.5
    laplacian = np.eye(len(points)) - scale * adjacency * scale.T
    values, vectors = linalg.eigh(laplacian, subset_by_index=(0, min(count, len(points)) - 1))
    return np.maximum(values, 0), scale * vectors


def _by_spectrum(vectors: np.ndarray, run: Run) -> np.ndarray:
    """A pivoted QR picks an item of each cluster (Damle, Minden and Ying, 2019) to start from."""
    seeds = linalg.qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(float).tiny)
    return _settled(directions, nearest_means(directions, directions[seeds]), run)


def _settled(points: np.ndarray, labels: np.ndarray, run: Run) -> np.ndarray:
    members = _members(labels)
    means = members.T @ points / members.sum(axis=0)[:, None]
    return nearest_means(points, settled_means(points, means, _LLOYD_STEPS, run))


def _members(labels: np.ndarray) -> sparse.csr_array:
    used, numbers = np.unique(labels, return_inverse=True)
    return indicator(numbers, len(used))


def _distances(points: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import pdist, squareform

    return squareform(pdist(points).astype(np.float32))


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """Rousseeuw's, as one product; scikit-learn's takes a Python step for each item and each k."""
    members = _members(labels)
    is_member, sizes, sums = members.toarray() > 0, members.sum(axis=0), (members.T @ distances).T
    mates = members @ sizes - 1
    own = sums[is_member] / np.maximum(mates, 1)
    other = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    defined = (mates > 0) & (other > 0) & (other < np.inf)
    return float(((other - own)[defined] / np.maximum(own, other)[defined]).sum() / len(labels))
