"""Small weighted graphs, and the best of all their divisions."""

import functools

import numpy as np
from scipy import sparse

from neotag.models.clustering.pair_weights import PairWeights


def random_adjacency(n, seed, signed=False, density=0.5):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, (n, n)) * (rng.random((n, n)) < density)
    weights[0, 1] = 2
    if signed:
        weights *= rng.choice([-1, 1], (n, n))
    upper = np.triu(weights, 1).astype(float)
    return sparse.csr_array(upper + upper.T)


def random_weights(n, seed):
    """Modularity at one of three resolutions for an even seed, and correlation for an odd one."""
    if seed % 2:
        return PairWeights.of_correlation(random_adjacency(n, seed, signed=True))
    return PairWeights.of_modularity(random_adjacency(n, seed), resolution=(1, 0.5, 2)[seed % 3])


@functools.cache
def all_divisions(n):
    """A row of labels for each."""
    rows = [[0]]
    for _ in range(n - 1):
        rows = [[*row, label] for row in rows for label in range(max(row) + 2)]
    return np.array(rows)


def best_value(weights, k=None):
    divisions = all_divisions(weights.n)
    if k is not None:
        divisions = divisions[divisions.max(axis=1) == k - 1]
    together = divisions[:, :, None] == divisions[:, None, :]
    return float(np.einsum("dij,ij->d", together, weights.dense()).max())
