"""The objective ``neighbours``: the normalised cut of a graph that links each item to its nearest."""

import numbers
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.context import Context
from neotag.control import Run
from neotag.errors import InputError
from neotag.problems.kernels import Matrix, best_storage
from neotag.problems.objectives import Built, Objective, Points

_USUAL_COUNT = 10  # as is common in spectral clustering: enough to hold a group together
_SCALE_RANK = 7  # an item's scale is the distance to this neighbour (Zelnik-Manor and Perona, 2004)
_WEAKEST_LINK = 1e-6  # so that a remote item keeps a degree above zero
_ROWS_AT_ONCE = 2000  # between two looks at the clock
_ROWS_IN_A_HURRY = 1000  # once the time is up, neighbours are sought among so many rows, which is quick


@dataclass(frozen=True)
class Neighbours(Objective):
    """For curved groups and embeddings. Each item is linked to its `count` nearest, and that graph is cut.

    A link weighs ``exp(-d_ij^2 / (s_i s_j))``, with s the distance to the seventh neighbour, so that dense
    and sparse groups hold together alike.
    """

    count: int = _USUAL_COUNT

    kind = "graph"
    takes = ("vectors",)

    def __post_init__(self) -> None:
        if isinstance(self.count, bool) or not isinstance(self.count, numbers.Integral) or self.count < 1:
            raise InputError(f"The count of neighbours must be a whole number from 1, not {self.count!r}.")

    def build(self, data: Points, k: int, context: Context) -> Built:
        if len(data.weights) < 2:
            raise InputError("The objective neighbours needs at least two items.")
        weights = sparse.diags_array(data.weights / data.weights.mean())
        adjacency = weights @ neighbour_graph(best_storage(data.values), self.count, context.run) @ weights
        return Built(adjacency, adjacency.sum(axis=1))


def neighbour_graph(points: Matrix, count: int, run: Run) -> sparse.csr_array:
    """The symmetric adjacency matrix. Copies of a row count as one neighbour, or they would fill the list."""
    items = points.shape[0]
    originals, original_of = _distinct_rows(points)
    copies = np.setdiff1d(np.arange(items), originals)
    to_originals = (np.ones(len(copies)), (copies, originals[original_of[copies]]))
    links = sparse.csr_array(to_originals, shape=(items, items))
    if len(originals) > 1:
        distances, nearest = _nearest(points[originals], min(count, len(originals) - 1), run)
        weights = _link_weights(distances, nearest)
        starts = np.arange(items + 1) * nearest.shape[1]
        to_nearest = (weights[original_of].ravel(), originals[nearest][original_of].ravel(), starts)
        links = links + sparse.csr_array(to_nearest, shape=(items, items))
    return sparse.csr_array((links + links.T) / 2)


def _distinct_rows(points: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The position of each distinct row's first copy, and for each row the number of its distinct row."""
    if isinstance(points, np.ndarray):
        keys = points
    else:
        # Two different rows all but never agree in two random projections.
        keys = points @ np.random.default_rng(0).normal(size=(points.shape[1], 2))
    _, first, number = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return first, number.ravel()


def _nearest(points: Matrix, count: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Rows x `count`: the distances to each row's nearest others, and their positions."""
    from sklearn.neighbors import NearestNeighbors

    if isinstance(points, np.ndarray):
        points = points - np.median(points, axis=0)  # distances lose their digits far from the origin
    searched = np.arange(points.shape[0])
    index = NearestNeighbors(n_neighbors=count + 1).fit(points)
    distances, nearest = [], []
    for start in range(0, points.shape[0], _ROWS_AT_ONCE):
        if run.should_stop and len(searched) > (few := max(_ROWS_IN_A_HURRY, count + 1)):
            searched = np.linspace(0, len(searched) - 1, few).astype(int)
            index.fit(points[searched])
        with one_blas_thread():
            lengths, found = index.kneighbors(points[start : start + _ROWS_AT_ONCE])
        found = searched[found]
        is_itself = found == np.arange(start, start + len(found))[:, None]
        is_itself[~is_itself.any(axis=1), -1] = True  # such a row gives up its farthest instead
        distances.append(lengths[~is_itself].reshape(-1, count))
        nearest.append(found[~is_itself].reshape(-1, count))
    return np.vstack(distances), np.vstack(nearest)


def _link_weights(distances: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    scales = distances[:, min(_SCALE_RANK, distances.shape[1]) - 1]
    products = np.maximum(scales[:, None] * scales[nearest], np.finfo(float).tiny)
    with np.errstate(over="ignore"):
        return np.maximum(np.exp(-(distances**2) / products), _WEAKEST_LINK)
