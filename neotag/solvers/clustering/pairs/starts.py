"""Starts for the search, other than single nodes."""

import numpy as np

from neotag.control import Run
from neotag.solvers.clustering.levels import Level, renumbered
from neotag.solvers.clustering.smoothing import smoothed, walk

# The signs of a node's columns are read as one 16-bit number.
_COLUMNS = 16
# Enough steps for noise to even out within a community, and too few for it to do so between them.
_STEPS = 14
# In mean links. A walk that may stay put does not swing between the two sides of a bipartite graph.
_LOOP = 0.1
# Nodes that are enough for a median.
_MEDIAN_SAMPLE = 10_000
# Enough to leave a local optimum, and few enough to keep its outline.
_SHAKEN_SHARE = 0.5


def noise_cells(level: Level, rng: np.random.Generator, run: Run) -> np.ndarray:
    """Labels of the nodes on which random numbers, smoothed along the positive links, have the same signs.

    From single nodes, the search joins whole communities by chance in a large graph with few triangles.
    """
    links = level.links
    if (links.data < 0).any():
        links = links.copy().maximum(0)
    if not links.data.any() or run.should_stop:
        return np.arange(level.n, dtype=np.int32)
    noise = rng.standard_normal((level.n, _COLUMNS), np.float32)
    noise = smoothed(walk(links, _LOOP), noise, _STEPS, kept=0, run=run)
    sample = noise[:: 1 + level.n // _MEDIAN_SAMPLE]
    signs = np.packbits(noise > np.median(sample, axis=0), axis=1)
    return renumbered(signs.view("<u2").ravel())


def shaken(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some nodes trade clusters at random. No single move does that, nor can it where clusters are full."""
    chosen = np.flatnonzero(rng.random(len(labels)) < _SHAKEN_SHARE)
    traded = labels.copy()
    traded[chosen] = labels[rng.permutation(chosen)]
    return traded
