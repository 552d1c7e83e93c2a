"""Louvain's partition of a graph, as a baseline."""

import numpy as np
from scipy import sparse

from neotag.labels import counted
from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.starts import partition
from neotag.solvers.clustering.task import Task

_MAX_RESOLUTION = 1000


class Louvain(ClusteringMethod):
    name, takes = "louvain", "graphs"
    refined, graphs_only = False, True

    def cover(self, task: Task) -> np.ndarray:
        """Louvain's k - 1 largest communities, and one cluster of all the others."""
        import networkx as nx

        kernel, k = task.model.kernel, task.model.k
        roots = sparse.diags_array(kernel.root_weights)
        graph = nx.from_scipy_sparse_array(roots @ kernel.rows @ roots)
        seed, resolution = int(task.rng.integers(2**32)), 1.0
        while True:
            for communities in nx.community.louvain_partitions(graph, resolution=resolution, seed=seed):
                task.run.report(f"{len(communities):,} communities")
                if task.run.should_stop:
                    break
            if len(communities) >= k or resolution > _MAX_RESOLUTION or task.run.should_stop:
                break
            resolution *= 1.25
        if resolution > 1:
            task.run.note(
                f"Louvain found fewer than {k} communities, so its resolution was raised to {resolution:.3g}."
            )
        if len(communities) > k:
            task.run.note(
                f"Merged Louvain's {counted(len(communities) - k + 1, 'smallest part')} into one cluster."
            )
        labels = np.empty(kernel.n, dtype=np.int64)
        for place, nodes in enumerate(sorted(communities, key=lambda nodes: (-len(nodes), min(nodes)))):
            labels[list(nodes)] = min(place, k - 1)
        return partition(labels, k)


method = Louvain()
