"""Dealing the items into blocks that each look like the whole.

Any deal gives a valid bound. It is tight when each cluster of a good cover has the same mean and the same
shape in every block. So similar items are lined up and dealt to different blocks, and then swapped to even
out the means.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from neotag.jit import entry
from neotag.solvers.clustering.task import Task

# A block has too few members of a cluster to even out its mean in more directions than this.
_COORDINATES = 48
# An eigenvalue below this share of the largest is rounding error.
_NEGLIGIBLE = 1e-10
# The first deal makes fewer parts than this, and each further one halves them.
_FIRST_PARTS = 8
# Later sweeps hardly find a swap.
_SWEEPS = 6


class Members(NamedTuple):
    """A cover in coordinates: each item's clusters in CSR form, and each cluster's mean and weight."""

    points: np.ndarray
    weights: np.ndarray
    pointers: np.ndarray
    clusters: np.ndarray
    means: np.ndarray
    cluster_weights: np.ndarray


def deal(task: Task, membership: sparse.csr_array, size: int) -> list[list[np.ndarray]]:
    """Ever finer deals, from all items in one block down to blocks of about `size`.

    Each block of a deal is a run of consecutive blocks of the next. The deal ends early if the run stops.
    """
    members = _members(task, membership)
    deals = [[_lined_up(members)]]
    for parts in _splits(round(task.model.n / size)):
        if task.run.should_stop:
            break
        deals.append([part for block in deals[-1] for part in _split(members, block, parts)])
    return deals


def _splits(blocks: int) -> list[int]:
    """Small factors whose product is about `blocks`."""
    halvings = 0
    while round(blocks / 2**halvings) >= _FIRST_PARTS:
        halvings += 1
    first = round(blocks / 2**halvings)
    factors = [first] + [2] * halvings
    if first in (4, 6):
        factors = [first // 2, 2, *factors[1:]]
    return factors if first > 1 else []


def _coordinates(task: Task) -> np.ndarray:
    """The items along the kernel's leading directions, by one step of a randomised range finder."""
    kernel = task.model.kernel
    width = min(_COORDINATES, kernel.matrix.shape[1], kernel.n)
    sketch = task.product(task.rng.standard_normal((kernel.n, width)))
    basis = np.ascontiguousarray(np.linalg.qr(sketch).Q)
    applied = task.product(basis)
    values, vectors = np.linalg.eigh(basis.T @ applied)
    kept = values > _NEGLIGIBLE * kernel.scale
    if not kept.any():
        return np.zeros((kernel.n, 1))
    return applied @ (vectors[:, kept] / np.sqrt(values[kept])) / kernel.root_weights[:, None]


def _members(task: Task, membership: sparse.csr_array) -> Members:
    points = np.ascontiguousarray(_coordinates(task))
    weights = task.model.kernel.weights
    cluster_weights = membership.T @ weights
    means = membership.T @ (points * weights[:, None]) / cluster_weights[:, None]
    pointers = membership.indptr.astype(np.int64)
    clusters = membership.indices.astype(np.int64)
    return Members(points, weights, pointers, clusters, np.ascontiguousarray(means), cluster_weights)


def _lined_up(members: Members) -> np.ndarray:
    """The items by their first cluster and their number of clusters, and then as the leaves of a k-d tree."""
    counts = np.diff(members.pointers)
    first_cluster = np.full(len(counts), -1)
    first_cluster[counts > 0] = members.clusters[members.pointers[:-1][counts > 0]]
    by_kind = np.lexsort((counts, first_cluster))
    changes = (np.diff(first_cluster[by_kind]) != 0) | (np.diff(counts[by_kind]) != 0)
    kinds = np.split(by_kind, np.flatnonzero(changes) + 1)
    return np.concatenate([items[KDTree(members.points[items], leafsize=2).indices] for items in kinds])


def _split(members: Members, items: np.ndarray, parts: int) -> list[np.ndarray]:
    """Of every `parts` consecutive items, each part gets one. The items keep their order."""
    hand, seat = np.divmod(np.arange(len(items)), parts)
    part_of = np.where(hand % 2 == 0, seat, parts - 1 - seat)  # back and forth
    _even_out(members, items, part_of, np.zeros((parts, *members.means.shape)))
    return [items[part_of == part] for part in range(parts)]


@entry
def _add(members: Members, item: int, sign: float, drift: np.ndarray) -> float:
    """Add an item to a part, or take it out. Returns the change in what the part loses to the deal.

    `drift` sums each cluster's weighted offsets from its mean, and the loss goes with its squared length.
    """
    change = 0.0
    for at in range(members.pointers[item], members.pointers[item + 1]):
        cluster = members.clusters[at]
        for axis in range(drift.shape[1]):
            step = sign * members.weights[item] * (members.points[item, axis] - members.means[cluster, axis])
            change += step * (2 * drift[cluster, axis] + step) / members.cluster_weights[cluster]
            drift[cluster, axis] += step
    return change


@entry
def _swap(members: Members, one: int, other: int, own_drift: np.ndarray, other_drift: np.ndarray) -> float:
    change = _add(members, one, -1.0, own_drift) + _add(members, other, 1.0, own_drift)
    return change + _add(members, other, -1.0, other_drift) + _add(members, one, 1.0, other_drift)


@entry
def _even_out(members: Members, items: np.ndarray, part_of: np.ndarray, drifts: np.ndarray) -> None:
    """Swap two items of one hand wherever that brings the parts' means closer to the clusters'."""
    parts = len(drifts)
    for at in range(len(items)):
        _add(members, items[at], 1.0, drifts[part_of[at]])
    for _ in range(_SWEEPS):
        for at in range(len(items)):
            hand_end = min((at // parts + 1) * parts, len(items))
            for later in range(at + 1, hand_end):
                own, other = part_of[at], part_of[later]
                if _swap(members, items[at], items[later], drifts[own], drifts[other]) < 0:
                    part_of[at], part_of[later] = other, own
                else:
                    _swap(members, items[later], items[at], drifts[own], drifts[other])
