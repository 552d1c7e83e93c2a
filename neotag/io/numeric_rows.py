"""The fastest way through the commonest large file: rows of two plain whole numbers, and perhaps a weight.

A general parser is slower here, and needs a second pass to learn whether some 7 was spelt 007.
"""

from typing import IO

import numpy as np

from neotag.jit import compiled

_BLOCK_BYTES = 1 << 20
_ZERO, _NINE, _NEWLINE, _RETURN = b"09\n\r"
# Up to this many digits, an id fits 32 bits, and a weight is exactly its digits over a power of ten.
_ID_DIGITS, _WEIGHT_DIGITS = 9, 15


def read_numeric_rows(
    stream: IO[bytes], delimiter: str, decimal: str | None, expected_rows: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The two ids and, with a `decimal` mark, the weight of each row. None if any row is otherwise."""
    ends, weights = np.empty(2 * expected_rows, np.int32), np.empty(expected_rows if decimal else 0)
    rows = 0
    while block := stream.read(_BLOCK_BYTES):
        block += stream.readline(_BLOCK_BYTES)
        text = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
        if (needed := rows + len(text) // 4 + 1) > len(ends) // 2:  # a row has four bytes or more
            ends, weights = np.resize(ends, 4 * needed), np.resize(weights, 2 * needed if decimal else 0)
        rows = _parse(text, ord(delimiter), ord(decimal or "\0"), ends, weights, rows)
        if rows < 0:
            return None
    return ends[: 2 * rows].reshape(rows, 2), weights[:rows]


@compiled
def _parse(
    text: np.ndarray, delimiter: int, mark: int, ends: np.ndarray, weights: np.ndarray, row: int
) -> int:
    """Append from `row` on, and return the next free row or -1. The last byte is a newline."""
    at, one = np.uint64(0), np.uint64(1)  # unsigned, so that indexing needs no check for negatives
    while at < np.uint64(len(text)):
        if text[at] == _NEWLINE or (text[at] == _RETURN and text[at + one] == _NEWLINE):
            at += one
            continue
        for column in range(3 if mark else 2):
            if column and text[at] != delimiter:
                return -1
            start = at = at + np.uint64(column > 0)
            number = np.int64(0)
            while _ZERO <= text[at] <= _NINE:
                number, at = 10 * number + np.int64(text[at]) - _ZERO, at + one
            digits = np.int64(at - start)
            if column < 2:
                if not 0 < digits <= _ID_DIGITS or (digits > 1 and text[start] == _ZERO):
                    return -1
                ends[2 * row + column] = number
                continue
            scale = 1.0
            if text[at] == mark:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    number, at = 10 * number + np.int64(text[at]) - _ZERO, at + one
                    digits, scale = digits + 1, 10 * scale
            if not 0 < digits <= _WEIGHT_DIGITS:
                return -1
            weights[row] = number / scale
        if text[at] != _NEWLINE and not (text[at] == _RETURN and text[at + one] == _NEWLINE):
            return -1
        row += 1
    return row


@compiled
def number_by_appearance(ids: np.ndarray, position: np.ndarray, values: np.ndarray) -> int:
    """Overwrite each id with its rank by first appearance. `position` starts at -1 for every id."""
    count = 0
    for at in range(len(ids)):
        value = ids[at]
        if position[value] < 0:
            position[value], values[count] = count, value
            count += 1
        ids[at] = position[value]
    return count
