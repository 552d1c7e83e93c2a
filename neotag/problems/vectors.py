"""Points as neotag clusters them: one finite float64 row an item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from neotag.labels import Label


@dataclass(frozen=True, eq=False)
class Vectors:
    """Item ids with their rows. `truth` holds the classes that came with the data, if any."""

    ids: tuple[Label, ...]
    values: np.ndarray | sparse.csr_array
    truth: Mapping[Label, tuple[Label, ...]] | None = None
    notes: tuple[str, ...] = ()


def as_vectors(vectors: Any) -> Vectors:
    """Convert an array or a sparse matrix into a C-ordered copy."""
    if isinstance(vectors, Vectors):
        return vectors
    if sparse.issparse(vectors):
        return Vectors(tuple(range(vectors.shape[0])), sparse.csr_array(vectors, dtype=float, copy=True))
    return Vectors(tuple(range(len(vectors))), np.array(vectors, dtype=float, order="C"))
