"""The adjacency matrix of millions of edges without weights, in as few passes as it takes."""

import numpy as np
from scipy import sparse

from neotag.jit import compiled

_LOW_BITS = 2**31 - 1


def unweighted_adjacency(ends: np.ndarray, nodes: int) -> tuple[sparse.csr_array, int]:
    """The symmetric matrix without self-loops, and the number of distinct (source, target) pairs in it."""
    # Fresh memory costs as much as the work, so the keys borrow that of the weights, which come last.
    weights = np.empty(2 * len(ends))
    keys = weights.view(np.int64)
    keys = keys[: _pack(np.ascontiguousarray(ends, dtype=np.int32), keys)]
    keys.sort()
    pointers = np.zeros(nodes + 1, dtype=np.int32)
    edges, arcs = _merge(keys, pointers[1:])
    np.cumsum(pointers, out=pointers)
    indices = np.empty(2 * edges, dtype=np.int32)
    _fill(keys[:edges], pointers.copy(), indices)
    weights = weights[: len(indices)]
    weights.fill(1)
    adjacency = sparse.csr_array((weights, indices, pointers), shape=(nodes, nodes))
    adjacency.has_canonical_format = True
    return adjacency, arcs


@compiled
def _pack(ends: np.ndarray, keys: np.ndarray) -> int:
    """Each edge as one number: its smaller end, its larger end, and a bit for its direction."""
    count = 0
    for at in range(len(ends)):
        source, target = np.int64(ends[at, 0]), np.int64(ends[at, 1])
        keys[count] = min(source, target) << 32 | max(source, target) << 1 | (source > target)
        count += source != target
    return count


@compiled
def _merge(keys: np.ndarray, degrees: np.ndarray) -> tuple[int, int]:
    """Move one key of each edge to the front, and count the edges and their distinct directions."""
    edges, arcs, previous = 0, 0, -1
    for at in range(len(keys)):
        key = keys[at]
        arcs += key != previous
        if key >> 1 != previous >> 1:
            degrees[key >> 32] += 1
            degrees[key >> 1 & _LOW_BITS] += 1
            keys[edges] = key
            edges += 1
        previous = key
    return edges, arcs


@compiled
def _fill(keys: np.ndarray, free: np.ndarray, indices: np.ndarray) -> None:
    """In the order of the keys, each row gets its smaller neighbours and then its larger ones, sorted."""
    for key in keys:
        low, high = key >> 32, key >> 1 & _LOW_BITS
        indices[free[low]], indices[free[high]] = high, low
        free[low] += 1
        free[high] += 1
