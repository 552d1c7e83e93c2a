"""Counting in sets that are stored as 64-bit words, for the compiled searches."""

import numpy as np

from neotag.jit import inner

# Masks with the lower half of every two, four and eight bits, and with the lowest bit of each byte.
_PAIRS = np.uint64(0x5555555555555555)
_NIBBLES = np.uint64(0x3333333333333333)
_BYTES = np.uint64(0x0F0F0F0F0F0F0F0F)
_EACH_BYTE = np.uint64(0x0101010101010101)


@inner
def ones(word: np.uint64) -> np.int64:
    """The number of set bits. The compiler knows this idiom, and makes one instruction of it."""
    word -= (word >> np.uint64(1)) & _PAIRS
    word = (word & _NIBBLES) + ((word >> np.uint64(2)) & _NIBBLES)
    return np.int64((((word + (word >> np.uint64(4))) & _BYTES) * _EACH_BYTE) >> np.uint64(56))
