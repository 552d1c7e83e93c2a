"""Relaxing a sample instead of the whole problem."""

import numpy as np

from neotag.solvers.clustering.base import LOW_RANK_SETTINGS, ClusteringMethod
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.lowrank import solver
from neotag.solvers.clustering.starts import partition, smooth
from neotag.solvers.clustering.task import Task

SAMPLE_SHARE = 0.1
_MIN_SAMPLED_A_CLUSTER = 20


class Sampled(ClusteringMethod):
    name, takes = "sampled", "any clustering problem; relaxes a tenth of it"
    settings = LOW_RANK_SETTINGS

    def cover(self, task: Task) -> np.ndarray:
        """Relax a tenth of the items, then extend the clusters to the rest."""
        model, kernel = task.model, task.model.kernel
        size = min(model.n, max(round(SAMPLE_SHARE * model.n), _MIN_SAMPLED_A_CLUSTER * model.k))
        # An even sample of a graph keeps only a hundredth of its edges, so draw nodes by degree.
        odds = kernel.weights / kernel.weights.sum() if kernel.is_graph else None
        items = np.sort(task.rng.choice(model.n, size, replace=False, p=odds))
        sample = model.part(items, model.k, model.assignments / model.n, model.min_covered / model.n)
        membership = np.zeros((model.n, model.k), dtype=bool)
        membership[items] = solver.cover_of(task, sample)
        if kernel.is_graph:
            reach = smooth(task, membership * kernel.root_weights[:, None])
            membership |= partition(reach.argmax(axis=1), model.k)
        return iterate(model, task.product, membership, task.run, limit=0)[0]


method = Sampled()
