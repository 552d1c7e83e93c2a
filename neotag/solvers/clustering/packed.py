"""A sparse matrix times a block that is mostly zeros, as a factor is: an item has few clusters.

Each row of the block is packed into half a cache line, so that an edge fetches that and not k numbers.
"""

import numpy as np

from neotag.jit import entry
from neotag.solvers.clustering.memory import LINE, aligned_zeros, prefetch
from neotag.solvers.clustering.threads import BLOCK_ROWS, Workers

# A record is three float64 values, then four uint16: their columns, and whether the row had more.
_SLOTS, _RECORD = 3, 4
_COLUMNS, _OVERFLOW = 4 * _SLOTS, 4 * _SLOTS + _SLOTS
_PREFETCH_DISTANCE = 48
_MAX_RANK = 2**16  # a column must fit a uint16
_SAMPLED_ROWS, _MAX_OVERFLOWING = 512, 0.1


def worth_packing(block: np.ndarray) -> bool:
    """Whether the rows are longer than a cache line, and nearly all of a sample fit a record."""
    if not LINE < block.shape[1] <= _MAX_RANK:
        return False
    sample = block[:: max(1, len(block) // _SAMPLED_ROWS)]
    return bool(np.mean(np.count_nonzero(sample, axis=1) > _SLOTS) <= _MAX_OVERFLOWING)


@entry
def _pack(block: np.ndarray, numbers: np.ndarray, places: np.ndarray, first: int, stride: int) -> None:
    n, rank = block.shape
    for start in range(first * BLOCK_ROWS, n, stride * BLOCK_ROWS):
        for i in range(start, min(start + BLOCK_ROWS, n)):
            for slot in range(_SLOTS):
                # An unused slot adds zero, each to another column so that none waits for the last.
                numbers[i, slot], places[i, _COLUMNS + slot] = 0.0, slot
            found = 0
            for c in range(rank):
                if block[i, c] != 0:
                    if found < _SLOTS:
                        numbers[i, found], places[i, _COLUMNS + found] = block[i, c], c
                    found += 1
            places[i, _OVERFLOW] = found > _SLOTS


@entry
def _multiply(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    block: np.ndarray,
    numbers: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
    first: int,
    stride: int,
) -> None:
    n, rank = out.shape
    for start in range(first * BLOCK_ROWS, n, stride * BLOCK_ROWS):
        for i in range(start, min(start + BLOCK_ROWS, n)):
            for c in range(rank):
                out[i, c] = 0.0
            for at in range(np.uint64(pointers[i]), np.uint64(pointers[i + 1])):
                ahead = min(at + np.uint64(_PREFETCH_DISTANCE), np.uint64(len(columns) - 1))
                prefetch(numbers, columns[ahead] * _RECORD)
                j, value = columns[at], values[at]
                if places[j, _OVERFLOW]:
                    for c in range(rank):
                        out[i, c] += value * block[j, c]
                else:
                    for slot in range(_SLOTS):
                        out[i, places[j, _COLUMNS + slot]] += value * numbers[j, slot]


class PackedProduct:
    """Multiplies by one CSR matrix, and keeps the records' memory between calls."""

    def __init__(
        self, parts: tuple[np.ndarray, np.ndarray, np.ndarray], width: int, workers: Workers
    ) -> None:
        self._parts, self._workers = parts, workers
        self._numbers = aligned_zeros(width, _RECORD)

    def __call__(self, block: np.ndarray, out: np.ndarray) -> None:
        records = self._numbers, self._numbers.view(np.uint16)
        self._workers.run(len(block), _pack, block, *records)
        self._workers.run(len(out), _multiply, *self._parts, block, *records, out)
