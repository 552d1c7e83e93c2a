"""Louvain's partition of a graph, as a baseline."""

import numpy as np

from neotag.control import Run
from neotag.labels import counted
from neotag.notes import Detail
from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.levels import Level, coarsen
from neotag.solvers.clustering.starts import partition
from neotag.solvers.clustering.task import Task

_MAX_RESOLUTION = 1000


def louvain(level: Level, rng: np.random.Generator, run: Run, resolution: float = 1.0) -> np.ndarray:
    """Each node's community, numbered from zero: its node in the coarsest version of the graph."""
    communities = np.arange(level.n)
    for labels, coarse in coarsen(level, rng, run, resolution=resolution):
        run.report(f"{coarse.n:,} communities")
        communities = labels[communities]
    return communities


class Louvain(ClusteringMethod):
    name, takes = "louvain", "graphs"
    refined, graphs_only = False, True

    def cover(self, task: Task) -> np.ndarray:
        """Louvain's k - 1 largest communities, and one cluster of all the others."""
        assert task.problem.graph is not None
        graph, k, resolution = Level.of(task.problem.graph), task.model.k, 1.0
        while True:
            labels = louvain(graph, task.rng, task.run, resolution)
            sizes = np.bincount(labels)
            if len(sizes) >= k or resolution > _MAX_RESOLUTION or task.run.should_stop:
                break
            resolution *= 1.25
        if resolution > 1:
            task.run.note(
                Detail(
                    f"Louvain found fewer than {k} communities, "
                    f"so its resolution was raised to {resolution:.3g}."
                )
            )
        if len(sizes) > k:
            task.run.note(
                f"Merged Louvain's {counted(len(sizes) - k + 1, 'smallest part')} into one cluster."
            )
        places = np.argsort(np.argsort(-sizes, kind="stable"))
        return partition(np.minimum(places[labels], k - 1), k)


method = Louvain()
