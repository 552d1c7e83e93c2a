"""Keeping exactly k clusters: filling the empty ones, and trading a weak cluster for a better one."""

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.solvers.clustering.levels import Level, renumbered
from neotag.solvers.clustering.pairs.pricing import inside_pulls

# Clusters without a link between them merge best if both are light. Each is tried with so many of the next.
_UNLINKED_PARTNERS = 16
# An exchange must gain this share of its two terms, so that rounding cannot undo and redo it.
_LEAST_GAIN = 1e-9
# Every round raises the value. Later cycles of the search go on where these stop.
_MOST_ROUNDS = 10


def _leaving_gains(level: Level, labels: np.ndarray) -> np.ndarray:
    """What each node gains by leaving for a cluster of its own; minus infinity for one of each cluster."""
    others = np.bincount(labels, level.volumes)[labels] - level.volumes
    gains = level.volumes * others - inside_pulls(level, labels)
    rising = np.argsort(gains, kind="stable")
    keepers = rising[np.unique(labels[rising], return_index=True)[1]]
    gains[keepers] = -np.inf
    return gains


def filled(level: Level, labels: np.ndarray, k: int) -> np.ndarray:
    """k clusters from k or fewer. Each missing one gets a node that loses least by leaving its own."""
    labels = renumbered(labels)
    count = labels.max() + 1
    if count < k:
        leavers = np.argsort(-_leaving_gains(level, labels), kind="stable")[: k - count]
        labels[leavers] = np.arange(count, k)
    return labels


def _merges(clusters: Level) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of clusters, as firsts and seconds, and what each pair gains by merging."""
    links = clusters.links
    linked = sparse.triu(links, format="coo")
    by_volume = np.argsort(clusters.volumes, kind="stable")
    distances = range(1, min(_UNLINKED_PARTNERS + 1, clusters.n))
    firsts = np.concatenate([linked.row, *(by_volume[:-distance] for distance in distances)])
    seconds = np.concatenate([linked.col, *(by_volume[distance:] for distance in distances)])
    gains = links[firsts, seconds] - clusters.volumes[firsts] * clusters.volumes[seconds]
    return firsts, seconds, gains


def _exchange(level: Level, labels: np.ndarray, k: int) -> np.ndarray | None:
    """One round, in which no cluster is changed twice, so that the gains add up. None if nothing gains."""
    firsts, seconds, merging_gains = _merges(level.contracted(labels))
    leaving_gains = _leaving_gains(level, labels)
    falling = np.argsort(-leaving_gains, kind="stable")
    best_of_each = np.sort(np.unique(labels[falling], return_index=True)[1])
    leavers = falling[best_of_each].tolist()

    changed = np.zeros(k, bool)
    merged_into = np.arange(k, dtype=labels.dtype)
    new_labels = {}
    for pair in np.argsort(-merging_gains, kind="stable")[:k]:
        first, second = firsts[pair], seconds[pair]
        if changed[first] or changed[second]:
            continue
        free = (node for node in leavers if not changed[labels[node]] and labels[node] not in (first, second))
        leaver = next(free, None)
        if leaver is None:
            break
        terms = np.array([merging_gains[pair], leaving_gains[leaver]])
        if terms.sum() <= _LEAST_GAIN * np.abs(terms).max():
            break
        changed[[first, second, labels[leaver]]] = True
        merged_into[second] = first
        new_labels[leaver] = second
        leavers.remove(leaver)
    if not new_labels:
        return None
    labels = merged_into[labels]
    labels[list(new_labels)] = list(new_labels.values())
    return labels


def exchanged(level: Level, labels: np.ndarray, k: int, run: Run) -> np.ndarray:
    """Merge two clusters and let a node of a third start a new one, while that gains.

    Single moves cannot do this, since they must keep k clusters at every step.
    """
    for _ in range(_MOST_ROUNDS):
        better = None if k < 3 or run.should_stop else _exchange(level, labels, k)
        if better is None:
            break
        labels = better
    return labels
