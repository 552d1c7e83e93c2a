"""The objective ``communities``: NEO-K-Means on a short vector for each node."""

from typing import Any

import numpy as np
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.problems.objectives import Network, Objective
from neotag.solvers.communities.partition import Structure
from neotag.solvers.communities.smoothing import centred, smoothed, unit, walk

# Columns: at most this many, and fewer where the rows would hold more than so many numbers.
_MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_NUMBERS = 128, 32, 32_000_000
_COLUMNS_PER_CLUSTER = 9
_SPARE_COLUMNS = 8
# Smoothing stops at this many multiplications, but not before a few steps.
_MOST_WORK, _FEWEST_STEPS = 3e9, 5
_TAG_STEPS, _TAG_KEPT, _POWER = 14, 0.1, 0.6
_MERGING_STEPS, _STEPS_A_LOOK = 20, 4
_EXPLAINED = 0.9
_OWN_EDGES = 3
_SAMPLE = 30_000


class Communities(Objective):
    """Squared distances between unit vectors that are alike within a community, with equal weights.

    The normalised cut gains most by cutting off a few nodes. Here a cluster gains in proportion to its
    size, so no giant forms.
    """

    kind = "vectors"
    uses_tags = True

    def kernel(self, network: Network, k: int) -> np.ndarray:
        with one_blas_thread():
            rows = _from_edges(network, k) if network.tags is None else _from_tags(network, k)
            return unit(centred(rows))


def _most_columns(network: Network) -> int:
    return int(np.clip(_MOST_NUMBERS // network.adjacency.shape[0], _FEWEST_COLUMNS, _MOST_COLUMNS))


def _affordable(steps: int, step: sparse.csr_array, rows: np.ndarray) -> int:
    return min(steps, max(_FEWEST_STEPS, int(_MOST_WORK / (step.nnz * rows.shape[1]))))


def _from_edges(network: Network, k: int) -> np.ndarray:
    """Give each community of the graph a direction, and each node the mean of those around it."""
    structure = Structure.of(network)
    # Where many communities must be joined, smaller ones leave the borders freer to move.
    labels, count, _ = structure.at(2) if 2 * k <= structure.at(1).count else structure.with_at_least(k)
    rng, most = np.random.default_rng(0), _most_columns(network)
    if count + _SPARE_COLUMNS <= most:
        # A small component gets a direction far from all communities, and so is the first to be left out.
        directions = np.eye(labels.max() + 1, count + _SPARE_COLUMNS * (labels.max() >= count))
        directions[count:, count:] = rng.standard_normal(directions[count:, count:].shape)
    else:
        directions = rng.standard_normal((labels.max() + 1, most))  # nearly orthogonal, however many
    rows = unit(directions.astype(np.float32))[labels]
    if count > k:
        rows = _merged(network.adjacency, rows, k)
    # A node's own community counts as a few edges, so that hubs come to lie between two, and leaves do not.
    return rows + walk(network.adjacency, loop=_OWN_EDGES) @ rows


def _merged(adjacency: sparse.csr_array, rows: np.ndarray, k: int) -> np.ndarray:
    """Smooth until neighbouring communities have grown so alike that about k directions are left."""
    step, rows = walk(adjacency, symmetric=True), unit(centred(rows))
    for done in range(_affordable(_MERGING_STEPS, step, rows)):
        if done % _STEPS_A_LOOK == 0:
            sample = unit(centred(_sample(rows).copy()))
            variances = np.linalg.eigvalsh(sample.T @ sample)
            if variances[-k:].sum() >= _EXPLAINED * variances.sum():
                break
        rows = step @ rows
    return unit(rows)


def _from_tags(network: Network, k: int) -> np.ndarray:
    """The main topics of the tags, averaged over each node's surroundings."""
    columns = int(np.clip(_COLUMNS_PER_CLUSTER * k, _FEWEST_COLUMNS, _most_columns(network)))
    step, rows = walk(network.adjacency, symmetric=True), topics(network, columns)
    rows = unit(centred(smoothed(step, rows, _affordable(_TAG_STEPS, step, rows), _TAG_KEPT)))
    # A small group with a topic of its own would take a whole cluster. A power below 1 favours broad ones.
    return np.copysign(np.abs(rows) ** np.float32(_POWER), rows, out=rows)


def weighted_tags(network: Network) -> sparse.csr_array:
    """TF-IDF rows of length 1: the rarer a tag, the more it counts."""
    tags = sparse.csr_array(network.tags, dtype=np.float32, copy=True)
    holders = np.bincount(tags.indices, minlength=tags.shape[1])
    tags.data *= np.log((1 + tags.shape[0]) / np.maximum(holders, 1)).astype(np.float32)[tags.indices]
    tags.data /= np.repeat(np.sqrt(tags.power(2).sum(axis=1)), np.diff(tags.indptr))
    return tags


def topics(network: Network, columns: int) -> np.ndarray:
    """Unit rows on the leading singular vectors of the weighted tags, which are found on a sample."""
    from sklearn.utils.extmath import randomized_svd

    tags = weighted_tags(network)
    _, values, axes = randomized_svd(_sample(tags), min(columns, *tags.shape), n_iter=4, random_state=0)
    kept = values > 1e-4 * values[0]
    return unit(centred(tags @ (axes[kept].T / np.sqrt(values[kept]))))


def _sample(rows: Any) -> Any:
    count = rows.shape[0]
    return rows if count <= _SAMPLE else rows[np.random.default_rng(0).choice(count, _SAMPLE, replace=False)]
