"""Relaxing in two levels, each with few clusters."""

import math

import numpy as np

from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering.base import LOW_RANK_SETTINGS, ClusteringMethod
from neotag.solvers.clustering.lowrank import solver
from neotag.solvers.clustering.task import Task


def _shares(sizes: np.ndarray, k: int) -> np.ndarray:
    """k clusters dealt out by size: at least one each, and never more than a part has items."""
    shares = np.ones(len(sizes), dtype=int)
    for _ in range(k - len(sizes)):
        shares[np.where(shares < sizes, sizes / (shares + 0.5), 0).argmax()] += 1
    return shares


class TwoLevel(ClusteringMethod):
    name, takes = "two-level", "any clustering problem; suits a large k"
    settings = LOW_RANK_SETTINGS

    def cover(self, task: Task) -> np.ndarray:
        """Find about sqrt(k) clusters, and split each. Both levels take the square root of the overlap."""
        model = task.model
        per_item = max(math.sqrt(model.assignments / model.n), model.k / model.n)
        top_k = round(math.sqrt(model.k))
        top_assignments = min(model.n * top_k, max(round(per_item * model.n), model.min_covered))
        top = solver.cover_of(task, CoverModel(model.kernel, top_k, top_assignments, model.min_covered))
        columns = []
        for members, share in zip(top.T, _shares(top.sum(axis=0), model.k), strict=True):
            items = np.flatnonzero(members)
            part = model.part(items, int(share), model.assignments / top_assignments, covered_share=1)
            split = np.zeros((model.n, share), dtype=bool)
            split[items] = solver.cover_of(task, part)
            columns.append(split)
        return np.hstack(columns)


method = TwoLevel()
