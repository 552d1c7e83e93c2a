"""Iterative Mistake Minimization, the baseline for trees, as Dasgupta et al. (2020) state it.

It shares no code with neotag.
"""

import numpy as np


def imm_labels(points, centres):
    """The leaf that each point reaches in IMM's tree for these k-means centres."""
    own_centre = ((points[:, None, :] - centres) ** 2).sum(axis=2).argmin(axis=1)
    leaves = np.empty(len(points), dtype=int)

    def divide(clusters, reaching, unparted):
        if len(clusters) == 1:
            leaves[reaching] = clusters[0]
            return
        homes = centres[own_centre]
        cuts = [
            (*_fewest_mistakes(points[unparted, axis], homes[unparted, axis], centres[clusters, axis]), axis)
            for axis in range(points.shape[1])
        ]
        _, threshold, axis = min(cuts)
        is_low, centre_is_low = points[:, axis] <= threshold, centres[:, axis] <= threshold
        unparted = unparted & (is_low == centre_is_low[own_centre])
        divide(clusters[centre_is_low[clusters]], reaching & is_low, unparted & is_low)
        divide(clusters[~centre_is_low[clusters]], reaching & ~is_low, unparted & ~is_low)

    everything = np.ones(len(points), dtype=bool)
    divide(np.arange(len(centres)), everything, everything)
    return leaves


def _fewest_mistakes(values, homes, centres):
    """Among the thresholds between the centres, the one that parts the fewest values from their homes."""
    thresholds = np.unique(np.concatenate([values, centres]))
    thresholds = thresholds[(centres.min() <= thresholds) & (thresholds < centres.max())]
    if len(thresholds) == 0:
        return np.inf, 0.0
    lower, upper = np.sort(np.minimum(values, homes)), np.sort(np.maximum(values, homes))
    mistakes = np.searchsorted(lower, thresholds, "right") - np.searchsorted(upper, thresholds, "right")
    return mistakes.min(), thresholds[mistakes.argmin()]
