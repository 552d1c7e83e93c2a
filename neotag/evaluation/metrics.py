"""Scores for clusters that may overlap and leave items out.

Clusters are given as a `Cover`, as ``{name: ids}`` or as a list of collections of ids. Ids are
matched by their spelling, and empty clusters are ignored.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from neotag.errors import InputError
from neotag.labels import Label, preview, spell
from neotag.problems.clusters import as_clusters
from neotag.problems.graph import as_graph
from neotag.results import Cover

_PATTERN_BLOCK = 256


class F1(NamedTuple):
    """Mean best-match F1: over the true classes, over the found clusters, and the mean of the two."""

    truth: float
    found: float
    symmetric: float


def groups(clusters: Any, items: Sequence[Label] | None = None) -> list[list[str]]:
    """The non-empty clusters, each as the spelling of its distinct ids."""
    found = [ids for members in as_clusters(clusters, items).values() if (ids := sorted(set(spell(members))))]
    if not found:
        raise InputError("There is no cluster with a member.")
    return found


def _indicator(clusters: list[list[str]], index: dict[str, int]) -> sparse.csr_array:
    if unknown := [item for members in clusters for item in members if item not in index]:
        raise InputError(f"These members are not among the items: {preview(unknown)}.")
    rows = [index[item] for members in clusters for item in members]
    columns = np.repeat(np.arange(len(clusters)), [len(members) for members in clusters])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(index), len(clusters)))


def _indicators(
    found: Any, truth: Any, items: Sequence[Label] | None
) -> tuple[sparse.csr_array, sparse.csr_array]:
    both = groups(found, items), groups(truth, items)
    if items is None:
        everyone = [item for clusters in both for members in clusters for item in members]
        for cover in (found, truth):
            everyone += spell(cover.items + cover.isolated) if isinstance(cover, Cover) else []
    else:
        everyone = spell(items)
    index = {item: at for at, item in enumerate(dict.fromkeys(everyone))}
    return _indicator(both[0], index), _indicator(both[1], index)


def cuts_and_volumes(adjacency: sparse.csr_array, membership: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each column of an items x clusters matrix, the edge weight that leaves it and that touches it."""
    membership = sparse.csr_array(membership, dtype=float)
    volumes = adjacency.sum(axis=1) @ membership
    return np.maximum(volumes - (membership * (adjacency @ membership)).sum(axis=0), 0), volumes


def _ratios(cuts: np.ndarray, volumes: np.ndarray) -> np.ndarray:
    return np.divide(cuts, volumes, out=np.zeros_like(cuts), where=volumes > 0)


def graph_scores(adjacency: sparse.csr_array, membership: Any) -> dict[str, float]:
    return cut_scores(*cuts_and_volumes(adjacency, membership), adjacency.sum())


def cut_scores(cuts: np.ndarray, volumes: np.ndarray, total_volume: float) -> dict[str, float]:
    smaller_side = np.maximum(np.minimum(volumes, total_volume - volumes), cuts)
    smaller_side[cuts <= 1e-12 * volumes] = 0  # such a cut is only rounding
    return {
        "normalized_cut": float(_ratios(cuts, volumes).sum()),
        "conductance": float(_ratios(cuts, smaller_side).mean()),
    }


def _scores_on(graph: Any, clusters: Any, weight: str | None) -> dict[str, float]:
    graph = as_graph(graph, weight)
    index = {node: at for at, node in enumerate(spell(graph.ids))}
    return graph_scores(graph.adjacency, _indicator(groups(clusters, graph.ids), index))


def normalized_cut(graph: Any, clusters: Any, *, weight: str | None = "weight") -> float:
    """The sum over clusters of ``cut(C) / vol(C)``."""
    return _scores_on(graph, clusters, weight)["normalized_cut"]


def conductance(graph: Any, clusters: Any, *, weight: str | None = "weight") -> float:
    """The mean over clusters of ``cut(C) / min(vol(C), vol(rest))``, taken as 0 where nothing is cut."""
    return _scores_on(graph, clusters, weight)["conductance"]


def _f1(found: sparse.csr_array, truth: sparse.csr_array) -> F1:
    scores = 2 * (found.T @ truth).toarray() / np.add.outer(found.sum(axis=0), truth.sum(axis=0))
    by_truth, by_found = float(scores.max(axis=0).mean()), float(scores.max(axis=1).mean())
    return F1(by_truth, by_found, (by_truth + by_found) / 2)


def f1(found: Any, truth: Any) -> F1:
    """F1 in both directions.

    Examples
    --------
    >>> f1([[1, 2], [3, 4]], [[1, 2]])
    F1(truth=1.0, found=0.5, symmetric=0.75)
    """
    return _f1(*_indicators(found, truth, None))


def _overlapping_nmi(found: sparse.csr_array, truth: sparse.csr_array) -> float:
    n, both = found.shape[0], (found.T @ truth).toarray()
    rows, columns = found.sum(axis=0)[:, None], truth.sum(axis=0)[None, :]

    def h(count: np.ndarray) -> np.ndarray:
        return special.entr(count / n)

    agreeing, differing = h(both) + h(n - rows - columns + both), h(rows - both) + h(columns - both)
    found_entropy, truth_entropy = h(rows) + h(n - rows), h(columns) + h(n - columns)
    # A cluster does not count as explained by its complement.
    mutual = np.where(agreeing >= differing, found_entropy + truth_entropy - agreeing - differing, 0)
    larger = max(found_entropy.sum(), truth_entropy.sum())
    if larger == 0:
        return 1.0
    return float(np.clip((mutual.max(axis=1).sum() + mutual.max(axis=0).sum()) / (2 * larger), 0, 1))


def overlapping_nmi(found: Any, truth: Any, items: Sequence[Label] | None = None) -> float:
    """The overlapping NMI of McDaid, Greene and Hurley (2011), normalised by the larger entropy.

    `items` is everyone, in a cluster or not; by default, those that either side knows of.
    """
    return _overlapping_nmi(*_indicators(found, truth, items))


def _omega(found: sparse.csr_array, truth: sparse.csr_array) -> float:
    n, split = found.shape
    if n < 2:
        return 1.0
    # Items with the same clusters on both sides are alike, so count pairs of patterns, not of items.
    joined = sparse.hstack([found, truth], format="csr").astype(bool).toarray()
    packed = np.packbits(joined, axis=1)
    _, first, sizes = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_counts=True
    )
    sides = joined[first, :split].astype(np.float32), joined[first, split:].astype(np.float32)
    width = int(max(side.sum(axis=1).max() for side in sides)) + 1
    table = np.zeros(width * width)
    for start in range(0, len(sizes), _PATTERN_BLOCK):
        block = slice(start, start + _PATTERN_BLOCK)
        together = [(side[block] @ side.T).astype(np.int64) for side in sides]
        pairs = np.outer(sizes[block], sizes).astype(float)
        pairs[np.arange(len(pairs)), np.arange(start, start + len(pairs))] -= sizes[block]
        table += np.bincount((together[0] * width + together[1]).ravel(), pairs.ravel(), width * width)
    shares = table.reshape(width, width) / (n * (n - 1))
    observed, expected = shares.trace(), shares.sum(axis=1) @ shares.sum(axis=0)
    return 1.0 if expected >= 1 else float((observed - expected) / (1 - expected))


def omega(found: Any, truth: Any, items: Sequence[Label] | None = None) -> float:
    """The Omega index of Collins and Dent (1988): the adjusted Rand index, extended to overlap."""
    return _omega(*_indicators(found, truth, items))


def compare_with_truth(found: Any, truth: Any, items: Sequence[Label] | None = None) -> dict[str, float]:
    """All the scores against a truth.

    ``f1_control`` is the ``f1_truth`` of one cluster that holds everything: F1 is easy to game, and
    a result should beat this.
    """
    ours, theirs = _indicators(found, truth, items)
    scores = _f1(ours, theirs)
    return {
        "f1": scores.symmetric,
        "f1_truth": scores.truth,
        "f1_found": scores.found,
        "f1_control": _f1(sparse.csr_array(np.ones((ours.shape[0], 1))), theirs).truth,
        "overlapping_nmi": _overlapping_nmi(ours, theirs),
        "omega": _omega(ours, theirs),
    }
