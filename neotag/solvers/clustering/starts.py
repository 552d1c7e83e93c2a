"""First guesses: k non-empty clusters, found from products with the kernel alone."""

from dataclasses import replace

import numpy as np
import scipy.linalg

from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.task import Task

# A start only has to be roughly right, so each of its loops is cut short.
_SMOOTHING_STEPS = 8
_FILTER_ROUNDS = 4
_KMEANS_ITERATIONS = 30


def partition(labels: np.ndarray, k: int) -> np.ndarray:
    """The membership matrix of `labels`. An empty cluster takes an item from the largest."""
    labels, sizes = labels.copy(), np.bincount(labels, minlength=k)
    for empty in np.flatnonzero(sizes == 0):
        largest = sizes.argmax()
        labels[(labels == largest).argmax()] = empty
        sizes[largest] -= 1
    return labels[:, None] == np.arange(k)


def smooth(task: Task, block: np.ndarray, steps: int = _SMOOTHING_STEPS) -> np.ndarray:
    """Spread the columns of `block` along the edges of a graph, by a lazy random walk."""
    for _ in range(steps):
        block = block + task.product(block)
    return block


def leading_subspace(task: Task, columns: int, rounds: int, precision: float) -> np.ndarray:
    """A graph's leading eigenvectors, approximately and in rising order, by Chebyshev subspace iteration.

    Unlike Lanczos it has a fixed cost, and repeated eigenvalues (components) do not trouble it.
    """
    model, product = task.model, task.product
    block = smooth(task, task.rng.standard_normal((model.n, columns)))
    degree = int(np.clip(np.sqrt(model.n), 8, 25))
    captured = -np.inf
    for done in range(rounds + 1):
        block = np.ascontiguousarray(scipy.linalg.qr(block, mode="economic", check_finite=False)[0])
        applied = product(block)
        values, rotation = np.linalg.eigh(block.T @ applied)
        if done == rounds or values.sum() - captured < precision or task.run.should_stop:
            break
        captured = values.sum()
        task.run.report(f"spectral start, round {done + 1}")
        # Damp [-1, edge]. The degree is held down where the gap is wide, or the basis would lose its rank.
        edge = max(values[0] - 0.02, 0.0)
        centre, radius = (edge - 1) / 2, (edge + 1) / 2
        previous, block = block, (applied - centre * block) / radius
        for _ in range(min(degree, int(12 / np.arccosh((1 - centre) / radius)))):
            if task.run.should_stop:
                break
            product(block, applied)
            applied -= centre * block
            applied *= 2 / radius
            previous, block = block, np.subtract(applied, previous, out=previous)
    return block @ rotation


def spectral_partition(task: Task) -> np.ndarray:
    """Rotate the eigenvectors towards k well-separated nodes (Damle, Minden and Ying, 2019)."""
    k = task.model.k
    basis = leading_subspace(task, k, _FILTER_ROUNDS, 1e-3)
    embedding = basis / task.model.kernel.root_weights[:, None]
    pivots = scipy.linalg.qr(embedding.T, mode="r", pivoting=True, check_finite=False)[1][:k]
    left, _, right = np.linalg.svd(embedding[pivots].T)
    labels = np.abs(basis @ (left @ right)).argmax(axis=1)
    labels[pivots] = np.arange(k)
    return partition(labels, k)


def smoothed_partition(task: Task) -> np.ndarray:
    """Regions of a graph, from smoothed noise: rough, cheap, and different every time."""
    model, roots = task.model, task.model.kernel.root_weights
    block = smooth(task, task.rng.standard_normal((model.n, model.k)) * roots[:, None])
    block -= np.outer(roots, roots @ block / (roots @ roots))
    return partition((block / (np.abs(block).max(axis=0) + 1e-300)).argmax(axis=1), model.k)


def distances_to_items(task: Task, items: np.ndarray) -> np.ndarray:
    """Each item's weighted squared distance to each of `items`."""
    kernel = task.model.kernel
    picks = np.zeros((kernel.n, len(items)))
    picks[items, np.arange(len(items))] = 1 / kernel.root_weights[items]
    table = task.product(picks)
    table *= -2 * kernel.root_weights[:, None]
    table += np.outer(kernel.weights, kernel.diagonal[items] / kernel.weights[items])
    table += kernel.diagonal[:, None]
    return np.maximum(table, 0, out=table)


def draw(rng: np.random.Generator, odds: np.ndarray, count: int) -> np.ndarray:
    """Positions drawn in proportion to `odds`; evenly if all are zero."""
    total = odds.sum()
    return rng.choice(len(odds), count, p=odds / total if total > 0 else None)


def seeded_labels(task: Task) -> np.ndarray:
    """Each item's nearest of k greedy k-means++ seeds. Written on the kernel, so any kernel can use it."""
    model, rng = task.model, task.rng
    nearest = distances_to_items(task, draw(rng, model.kernel.weights, 1))[:, 0]
    labels = np.zeros(model.n, dtype=np.int64)
    for cluster in range(1, model.k):
        if task.run.should_stop:
            break
        table = distances_to_items(task, draw(rng, nearest, 2 + int(np.log(model.k))))
        chosen = table[:, np.minimum(table, nearest[:, None]).sum(axis=0).argmin()]
        labels[chosen < nearest] = cluster
        nearest = np.minimum(nearest, chosen)
    return labels


def kmeans_partition(task: Task) -> np.ndarray:
    """k-means++ and Lloyd's steps."""
    model, labels = task.model, seeded_labels(task)
    disjoint = replace(model, assignments=model.n, min_covered=model.n)
    return iterate(disjoint, task.product, partition(labels, model.k), task.run, _KMEANS_ITERATIONS)[0]


def first_guess(task: Task, attempt: int) -> np.ndarray:
    """The start of try number `attempt`."""
    if not task.model.kernel.is_graph:
        return kmeans_partition(task)
    return smoothed_partition(task) if attempt else spectral_partition(task)


def starting_factor(task: Task, attempt: int) -> np.ndarray:
    """A point of ``V >= 0, |V|^2 = k`` for a low-rank solver to start from."""
    model, factor = task.model, task.start
    if attempt or factor is None:
        membership = first_guess(task, attempt)
        if task.tight:
            membership = iterate(model, task.product, membership, task.run, _KMEANS_ITERATIONS)[0]
        factor = model.factor(membership)
    spare = (task.options.rank or model.k) - factor.shape[1]
    if spare > 0:
        # A column of zeros would have no gradient, and stay unused.
        factor = np.hstack([factor, 0.3 * task.rng.random((model.n, spare)) / np.sqrt(model.n)])
    return factor * np.sqrt(model.k / np.vdot(factor, factor))
