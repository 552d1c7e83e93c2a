"""Spectral clustering of a graph, as a baseline."""

from dataclasses import replace

import numpy as np

from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.starts import kmeans_partition, leading_subspace
from neotag.solvers.clustering.task import Task

# As many starts of k-means as scikit-learn's spectral clustering takes.
_TRIES = 10


class Spectral(ClusteringMethod):
    name, takes = "spectral", "graphs"
    settings, refined, graphs_only = frozenset({"restarts"}), False, True

    def cover(self, task: Task) -> np.ndarray:
        """k-means on the unit-length rows of the k leading eigenvectors (Ng, Jordan and Weiss, 2001)."""
        n, k = task.model.n, task.model.k
        # A few spare columns let the k-th eigenvector converge.
        vectors = leading_subspace(task, min(n, k + 8), rounds=40, precision=1e-6)[:, -k:]
        directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
        kernel = Kernel(directions - directions.mean(axis=0), True, np.ones(n))
        points = task.on(replace(task.model, kernel=kernel))
        tries = task.attempts(task.options.restarts or _TRIES)
        return min((kmeans_partition(points) for _ in tries), key=points.cost)


method = Spectral()
