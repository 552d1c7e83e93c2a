"""Places in the plane for vectors: their principal components, or a map that keeps neighbours together."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from neotag.drawing.layout import by_neighbours, evened_out

Rows: TypeAlias = np.ndarray | sparse.csr_array

_NEIGHBOURS = 15  # as in UMAP
_COMPONENTS = 50  # in which neighbours are found; the usual number before t-SNE, and it drops much noise
_LANDMARKS = 10_000  # points that are laid out; finding their neighbours takes seconds
_LANDMARKS_FOR_A_POINT = 3  # the fewest with a median that one far landmark cannot move
_FEWEST_FOR_A_MAP = 4 * _NEIGHBOURS  # with fewer points, the neighbours of each reach into other clusters
_JUDGED = 5000  # points on which a picture is judged; the share is then right to about 0.01
_CLEAR = 0.9  # at this separation a picture shows its clusters, and axes with a meaning are worth more
_CLEARER = 0.05  # the gain in separation for which those axes are given up


class Projection(NamedTuple):
    """A row (x, y) for each vector. A map of neighbours has no `axes`: its directions mean nothing."""

    points: np.ndarray
    axes: tuple[str, str] | None


def clearest(values: Rows, membership: sparse.csr_array, seed: int) -> Projection:
    """The principal components, unless they mix clusters that a map of neighbours keeps apart."""
    flat = principal_components(values, seed)
    rows, width = values.shape
    if width <= 2 or rows < _FEWEST_FOR_A_MAP or _is_constant(values):
        return flat
    before = separation(flat.points, membership)
    if before >= _CLEAR:
        return flat
    mapped = neighbour_map(values, seed)
    return mapped if separation(mapped.points, membership) >= before + _CLEARER else flat


def separation(points: np.ndarray, membership: sparse.csr_array) -> float:
    """How often a member's nearest neighbours in the plane share a cluster with it."""
    members = np.flatnonzero(membership.sum(axis=1))
    if len(members) <= _NEIGHBOURS:
        return 1.0
    judged = members[:: max(1, len(members) // _JUDGED)]
    nearest = members[KDTree(points[members]).query(points[judged], _NEIGHBOURS + 1)[1][:, 1:]]
    common = membership[judged.repeat(_NEIGHBOURS)].multiply(membership[nearest.ravel()])
    return float(np.mean(common.sum(axis=1) > 0))


def principal_components(values: Rows, seed: int) -> Projection:
    """One or two features are their own."""
    rows, width = values.shape
    if width <= 2 or rows <= 2:
        dense = _dense(values)
        if width == 1:
            return Projection(np.column_stack([dense, np.arange(rows)]), ("feature 1", "row"))
        return Projection(dense[:, :2], ("feature 1", "feature 2"))
    if _is_constant(values):
        return Projection(np.zeros((rows, 2)), ("principal component 1", "principal component 2"))
    from sklearn.decomposition import PCA

    analysis = PCA(2, random_state=seed)
    points = analysis.fit_transform(values)
    first, second = analysis.explained_variance_ratio_
    return Projection(
        points, (f"principal component 1 ({first:.0%})", f"principal component 2 ({second:.0%})")
    )


def neighbour_map(values: Rows, seed: int) -> Projection:
    """The layout of the graph that ties each point to its nearest ones. It knows nothing of the clusters.

    Of many points only a sample is laid out, and each other one goes among its nearest in the sample.
    """
    from sklearn.decomposition import PCA
    from sklearn.neighbors import NearestNeighbors

    rows = values.shape[0]
    if rows <= 2 or _is_constant(values):
        return Projection(principal_components(values, seed).points, None)
    random = np.random.default_rng(seed)
    landmarks = np.sort(random.permutation(rows)[:_LANDMARKS])
    if min(values.shape) > _COMPONENTS:
        reduced = PCA(_COMPONENTS, random_state=seed).fit(values[landmarks]).transform(values)
    else:
        reduced = _dense(values)
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, rows - 1)).fit(reduced[landmarks])
    nearest = sparse.csr_array(search.kneighbors_graph())
    # From the principal components, so that islands of one cluster stay near each other.
    start = evened_out(principal_components(reduced[landmarks], seed).points, random)
    places = by_neighbours(nearest.maximum(nearest.T), start, random)
    if rows == len(landmarks):
        return Projection(places, None)
    around = search.kneighbors(reduced, _LANDMARKS_FOR_A_POINT, return_distance=False)
    points = np.median(places[around], axis=1)
    points[landmarks] = places
    return Projection(points, None)


def kernel_components(kernel: Rows) -> Projection:
    """Kernel principal components. The kernel may be sparse, and need not be positive semidefinite."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    n = kernel.shape[0]
    axes = ("kernel component 1", "kernel component 2")
    if n <= 3 or _is_constant(kernel):
        return Projection(principal_components(kernel, 0).points, axes)

    def centred(vector: np.ndarray) -> np.ndarray:
        product = kernel @ (vector - vector.mean())
        return product - product.mean()

    start = np.random.default_rng(0).normal(size=n)
    values, vectors = eigsh(LinearOperator((n, n), centred, dtype=float), 2, which="LA", v0=start, tol=1e-4)
    return Projection((vectors * np.sqrt(abs(values)))[:, ::-1], axes)


def _dense(values: Rows) -> np.ndarray:
    return values.toarray() if isinstance(values, sparse.csr_array) else values


def _is_constant(values: Rows) -> bool:
    return bool(abs(values.max(axis=0) - values.min(axis=0)).sum() == 0)
