"""The input hash that results record."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.labels import spell

_ENTRIES_AT_ONCE = 2**16  # their converted copy stays in the processor's cache


def fingerprint(*parts: np.ndarray | sparse.csr_array | Sequence[Any]) -> str:
    """SHA-256 over arrays and lists of labels; the same on every platform."""
    digest = hashlib.sha256()

    def add(array: np.ndarray, dtype: str) -> None:
        digest.update(str(array.shape).encode())
        entries = array.ravel()
        for start in range(0, len(entries), _ENTRIES_AT_ONCE):
            digest.update(np.ascontiguousarray(entries[start : start + _ENTRIES_AT_ONCE], dtype=dtype).data)

    for part in parts:
        if isinstance(part, sparse.csr_array):
            add(part.indptr, "<i8")
            add(part.indices, "<i8")
            add(part.data, "<f8")
        elif isinstance(part, np.ndarray):
            add(part, "<f8")
        else:
            digest.update(json.dumps(spell(part)).encode())
    return digest.hexdigest()


def check_same_input(given: str, recorded: str, what: str) -> None:
    if recorded and recorded != given:
        raise InputError(
            f"The {what} was made from other data (its input hash differs); "
            "give the same files, read with the same options."
        )
