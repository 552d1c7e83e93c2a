"""The objective ``smoothed``: k-means on the nodes' tags, averaged along the edges."""

import math
import numbers
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from neotag.blas import one_blas_thread
from neotag.context import Context
from neotag.control import Run
from neotag.errors import InputError
from neotag.problems.objectives import Built, Network, Objective
from neotag.solvers.clustering.communities.groups import affordable_steps, most_columns, topics
from neotag.solvers.clustering.kmeans import quick_labels
from neotag.solvers.clustering.smoothing import centred, smoothed, unit, walk

USUAL_REACH = 4.0  # the middle of the range that is tried, on a log scale

_TOPICS = 96  # several for each of a few dozen clusters; later ones are mostly noise
_STEPS = 20  # by then the rows of a reach up to 10 have all but settled, and a longer one is levelled off
# Without tags: so many eigenvectors for each cluster, and a few more. With k alone, whiskers take them all.
_DIRECTIONS_A_CLUSTER = 4
_SPARE_DIRECTIONS = 8
_EIGENVALUE_TOLERANCE = 1e-6  # about the precision of the 32-bit rows
_STARTS = 6  # of k-means; `discover` runs it some twenty times, and further starts seldom change the choice
_DENSE_NODES = 300  # up to here the dense eigensolver is the quicker


@dataclass(frozen=True)
class Smoothed(Objective):
    """Each node is the unit vector of its own tags and those around it. Without tags, each node is a tag.

    Attributes
    ----------
    reach : how many edges a tag travels on average; 0 is not at all. None leaves it to be chosen.
    """

    reach: float | None = None

    kind = "vectors"
    uses_tags = True

    def __post_init__(self) -> None:
        if self.reach is None:
            return
        is_number = isinstance(self.reach, numbers.Real) and not isinstance(self.reach, bool)
        if not is_number or not 0 <= self.reach < math.inf:
            raise InputError(f"The reach must be a number from 0, not {self.reach!r}.")

    def build(self, data: Network, k: int, context: Context) -> Built:
        rows = smoothed_rows(data, self.reach, k, context)
        return Built(rows, np.ones(len(rows)), context.shared(smoothed_groups, data, self.reach, k))


def smoothed_rows(network: Network, reach: float | None, k: int, context: Context) -> np.ndarray:
    """Nodes x columns, computed once a call. They depend on k only if there are no tags."""
    reach = USUAL_REACH if reach is None else reach
    with one_blas_thread():
        if network.tags is not None:
            return context.shared(_spread_tags, network, reach)
        count = _DIRECTIONS_A_CLUSTER * k + _SPARE_DIRECTIONS
        values, vectors = context.shared(_spectrum, network.adjacency, count)
        return _directions((vectors * values**reach).astype(np.float32))


def smoothed_groups(network: Network, reach: float | None, k: int, context: Context) -> np.ndarray:
    """Each node's group by a quick k-means: a start for the solvers, and no part of the objective."""
    with one_blas_thread():
        return quick_labels(smoothed_rows(network, reach, k, context), k, context.run, context.seed, _STARTS)


def _directions(rows: np.ndarray) -> np.ndarray:
    return unit(centred(unit(rows)))


def _topics(network: Network, context: Context) -> np.ndarray:
    return topics(network, min(_TOPICS, most_columns(network)))


def _spread_tags(network: Network, reach: float, context: Context) -> np.ndarray:
    rows = context.shared(_topics, network)
    if reach == 0:
        return rows
    step = walk(network.adjacency, symmetric=True)
    # A tag that stops with this chance before each edge travels `reach` edges on average.
    stopping = 1 / (1 + reach)
    return _directions(
        smoothed(step, rows.copy(), affordable_steps(_STEPS, step, rows), stopping, context.run)
    )


def _spectrum(adjacency: sparse.csr_array, count: int, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues of one step along the edges, as shares of the first, and their vectors."""
    nodes, degrees = adjacency.shape[0], adjacency.sum(axis=1)
    # With the mean degree added, whiskers and small components do not lead (Qin and Rohe, 2013).
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    step = sparse.csr_array(scale @ adjacency @ scale)
    if nodes <= max(_DENSE_NODES, 2 * count):
        values, vectors = np.linalg.eigh(step.toarray())
    else:
        values, vectors = _leading(step, count, context.run)
    kept = np.flatnonzero(values > 0)[-count:]
    return values[kept] / values.max(), vectors[:, kept]


def _leading(step: sparse.csr_array, count: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """By Lanczos. If that is cut short, a few random directions, taken one step along the edges, stand in."""

    def product(vector: np.ndarray) -> np.ndarray:
        if run.should_stop:
            raise InterruptedError
        return step @ vector

    rng = np.random.default_rng(0)
    operator = LinearOperator(step.shape, product, dtype=float)
    try:
        return eigsh(
            operator, count, which="LA", v0=rng.normal(size=step.shape[0]), tol=_EIGENVALUE_TOLERANCE
        )
    except InterruptedError:
        return np.ones(_SPARE_DIRECTIONS), step @ rng.normal(size=(step.shape[0], _SPARE_DIRECTIONS))
