"""An objective on pairs as a `Level`, whose volumes are the masses, and the value of its divisions."""

import numpy as np

from neotag.jit import compiled
from neotag.models.clustering.pair_weights import PairWeights
from neotag.solvers.clustering.levels import Level
from neotag.solvers.clustering.products import sparse_parts


def level_of(weights: PairWeights, sizes: np.ndarray | None = None) -> Level:
    """`sizes` has the number of items in each node; by default one."""
    sizes = np.ones(weights.n, np.int64) if sizes is None else sizes
    return Level(*sparse_parts(weights.links), weights.masses, np.zeros(weights.n), sizes)


@compiled
def inside_pulls(level: Level, labels: np.ndarray) -> np.ndarray:
    """The weight of each node's links to its own cluster."""
    pulls = np.zeros(len(labels))
    for node in range(len(labels)):
        for at in range(level.pointers[node], level.pointers[node + 1]):
            if labels[level.columns[at]] == labels[node]:
                pulls[node] += level.values[at]
    return pulls


def value_of(level: Level, labels: np.ndarray) -> float:
    """`PairWeights.value` of the division of the original nodes that these labels stand for."""
    inside = level.loops.sum() + inside_pulls(level, labels).sum()
    return float(inside - np.square(np.bincount(labels, level.volumes)).sum())
