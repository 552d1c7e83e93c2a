"""Dividing a graph into k groups, by its edges or by its tags: the first half of ``communities``."""

from typing import Any

import numpy as np
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.context import Context
from neotag.control import Run
from neotag.problems.objectives import Network
from neotag.solvers.clustering.communities.partition import Structure, strongest_columns
from neotag.solvers.clustering.kmeans import quick_labels
from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.products import stepped
from neotag.solvers.clustering.smoothing import centred, smoothed, unit, walk
from neotag.solvers.clustering.threads import Workers

# Columns: at most this many, and fewer where the rows would hold more than so many numbers.
_MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_NUMBERS = 128, 32, 32_000_000
_COLUMNS_PER_CLUSTER = 16
# Smoothing stops at this many multiplications, but not before a few steps.
_MOST_WORK, _FEWEST_STEPS = 3e9, 5
_TAG_STEPS, _TAG_KEPT, _POWER = 14, 0.1, 0.6
_MERGING_STEPS, _STEPS_A_LOOK = 32, 4
_EXPLAINED = 0.9
_SAMPLE = 30_000
_GATHERING_STEPS = 4  # in a small world, so many reach nearly every community


def groups(network: Network, k: int, context: Context) -> np.ndarray:
    """Each node's group. Those from k up are small components that belong to none."""
    with one_blas_thread():
        return context.shared(_by_edges if network.tags is None else _by_tags, network, k)


def most_columns(network: Network) -> int:
    return int(np.clip(_MOST_NUMBERS // network.adjacency.shape[0], _FEWEST_COLUMNS, _MOST_COLUMNS))


def affordable_steps(steps: int, step: sparse.csr_array, rows: np.ndarray) -> int:
    return min(steps, max(_FEWEST_STEPS, int(_MOST_WORK / (step.nnz * rows.shape[1]))))


def _by_edges(network: Network, k: int, context: Context) -> np.ndarray:
    """The graph's own communities, joined with their neighbours if there are more than k."""
    structure = context.shared(Structure, network.adjacency)
    # Where many communities must be joined, smaller ones leave the borders freer to move.
    labels, count, _ = structure.at(2) if 2 * k <= structure.at(1).communities else structure.with_at_least(k)
    if count <= k:
        return np.where(labels < count, labels, labels + k - count)
    if context.run.should_stop:
        return _joined_at_once(structure.level.contracted(labels), count, k)[labels]
    columns, major = most_columns(network), labels < count
    # Random directions are nearly at right angles, however many there are.
    directions = (
        np.eye(count)
        if count <= columns
        else np.random.default_rng(context.seed).normal(size=(count, columns))
    )
    rows = _blended(
        network.adjacency[major][:, major], directions.astype(np.float32)[labels[major]], k, context.run
    )
    joined = labels + k - count
    joined[major] = quick_labels(rows, k, context.run, context.seed)
    return joined


def _joined_at_once(communities: Level, count: int, k: int) -> np.ndarray:
    """A group for each community, when no time is left: the k largest gather the others by their links."""
    links = communities.links
    joined = np.full(communities.n, -1)
    joined[np.argsort(-communities.sizes[:count], kind="stable")[:k]] = np.arange(k)
    for _ in range(_GATHERING_STEPS):
        placed = np.flatnonzero(joined >= 0)
        # Links count against a group's volume, or the largest would take everything.
        volumes = np.bincount(joined[placed], communities.volumes[placed])
        pull = sparse.csr_array((1 / volumes[joined[placed]], (placed, joined[placed])), (communities.n, k))
        open_ones = np.flatnonzero(joined < 0)
        joined[open_ones] = strongest_columns(links[open_ones] @ pull)
    unreached = np.flatnonzero(joined[:count] < 0)
    joined[unreached] = np.arange(len(unreached)) % k
    joined[count:] = k + np.arange(communities.n - count)
    return joined


def _blended(adjacency: sparse.csr_array, rows: np.ndarray, k: int, run: Run) -> np.ndarray:
    """Smooth until neighbouring communities have grown so alike that about k directions are left."""
    step, rows = walk(adjacency, symmetric=True), unit(centred(rows))
    with Workers() as workers:
        for done in range(affordable_steps(_MERGING_STEPS, step, rows)):
            if run.should_stop or (done % _STEPS_A_LOOK == 0 and _has_few_directions(rows, k)):
                break
            rows = stepped(step, rows, workers)
    return unit(centred(unit(rows)))


def _has_few_directions(rows: np.ndarray, k: int) -> bool:
    sample = unit(centred(_sample(rows).copy()))
    variances = np.linalg.eigvalsh(sample.T @ sample)
    return bool(variances[-k:].sum() >= _EXPLAINED * variances.sum())


def _by_tags(network: Network, k: int, context: Context) -> np.ndarray:
    """k-means on the main topics of the tags, averaged over each node's surroundings."""
    columns = int(np.clip(_COLUMNS_PER_CLUSTER * k, _FEWEST_COLUMNS, most_columns(network)))
    step, rows = walk(network.adjacency, symmetric=True), topics(network, columns)
    rows = unit(
        centred(smoothed(step, rows, affordable_steps(_TAG_STEPS, step, rows), _TAG_KEPT, context.run))
    )
    # A small group with a topic of its own would take a whole cluster. A power below 1 favours broad ones.
    np.copysign(np.abs(rows) ** np.float32(_POWER), rows, out=rows)
    return quick_labels(unit(centred(rows)), k, context.run, context.seed)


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
    _, values, axes = randomized_svd(_sample(tags), min(columns, *tags.shape), n_iter=5, random_state=0)
    kept = values > 1e-4 * values[0]
    # The later half fades out, so that nothing hangs on which topic just makes the cut.
    fading = np.minimum(1, 2 - 2 * np.arange(kept.sum(), dtype=np.float32) / columns)
    return unit(centred(tags @ (axes[kept].T * np.sqrt(fading / values[kept]))))


def _sample(rows: Any) -> Any:
    count = rows.shape[0]
    return rows if count <= _SAMPLE else rows[np.random.default_rng(0).choice(count, _SAMPLE, replace=False)]
