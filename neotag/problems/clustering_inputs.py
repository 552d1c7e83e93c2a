"""Checking what a clustering problem is given: k, the amounts, ids, weights and tags."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from neotag.errors import InputError, TooLargeError, named
from neotag.labels import Label, counted, positions, preview, spell
from neotag.options import Amount, Count
from neotag.problems.kernels import check_kernel
from neotag.problems.objectives import Built, Objective
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.problems.vectors import as_vectors

MAX_ASSIGNMENT_CELLS = 500_000_000  # of any array, such as the dense methods' items x clusters
MAX_CLUSTERS = math.isqrt(MAX_ASSIGNMENT_CELLS)  # every method counts what each pair of clusters shares
# Squares and sums of squares of anything in this range are ordinary float64 numbers.
MAGNITUDE_RANGE = (1e-60, 1e60)


class Asked(NamedTuple):
    """The number of clusters and the amounts. None stands for one that is left open."""

    k: int | None
    overlap: float | None
    outliers: float | None

    @classmethod
    def of(cls, k: Count, overlap: Amount, outliers: Amount, items: int) -> Self:
        """From the user's arguments, in which "auto" leaves one open."""
        return cls(_count(k, items), _amount("overlap", overlap), _amount("outliers", outliers))

    def but(self, k: Count | None, overlap: Amount | None, outliers: Amount | None, items: int) -> Self:
        """With those of the user's arguments that are not None."""
        return type(self)(
            self.k if k is None else _count(k, items),
            self.overlap if overlap is None else _amount("overlap", overlap),
            self.outliers if outliers is None else _amount("outliers", outliers),
        )

    def check(self, items: int, objective: Objective | None) -> None:
        if objective is not None and objective.divides and (self.overlap or self.outliers):
            raise InputError(
                f"The objective {objective.name} puts every item in exactly one cluster, so it takes no "
                f"overlap or outliers. For those, a graph has {named('objective', 'communities')}."
            )
        if self.outliers is not None and not 0 <= self.outliers < 1:
            raise InputError(f"outliers must be at least 0 and below 1, not {self.outliers:g}.")
        least = -1.0 if self.outliers is None else 0.0 - self.outliers
        most = (self.k or items) - 1
        if self.overlap is not None and not least <= self.overlap <= most:
            raise InputError(
                f"overlap must be from {least:g} (minus outliers) to {most} (k - 1), not {self.overlap:g}."
            )


def _count(k: Count, items: int) -> int | None:
    if isinstance(k, str) and k == "auto":
        return None
    return checked_count(k, items)


def checked_count(k: object, items: int) -> int:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral) or not 1 <= int(k) <= items:
        raise InputError(f"k must be a whole number from 1 to {items} (the items), or 'auto'; not {k!r}.")
    if int(k) > MAX_CLUSTERS:
        raise TooLargeError(f"{int(k):,} clusters is past the limit of {MAX_CLUSTERS:,}.")
    return int(k)


def _amount(name: str, amount: Amount) -> float | None:
    if isinstance(amount, str) and amount == "auto":
        return None
    if isinstance(amount, bool) or not isinstance(amount, numbers.Real) or not math.isfinite(amount):
        raise InputError(f"{name} must be a finite number or 'auto', not {amount!r}.")
    return float(amount)


def node_tags(ids: tuple[Label, ...], tags: Any) -> sparse.csr_array:
    """Nodes x tags. The tags are sorted by their spelling, so that their order in a file changes nothing."""
    table = as_tag_table(tags)
    check_shared_ids(table, ids)
    position_of = positions(ids, "id")
    node_of_row = np.array([position_of.get(item, -1) for item in spell(table.items)])
    rows = np.flatnonzero(node_of_row >= 0)
    shape = (len(ids), len(node_of_row))
    rows_of_nodes = sparse.csr_array((np.ones(len(rows), bool), (node_of_row[rows], rows)), shape)
    by_spelling = np.argsort(spell(table.tags))
    held = sparse.csr_array((rows_of_nodes @ table.incidence)[:, by_spelling], dtype=bool)
    if not held.nnz:
        raise InputError("No node with an edge has a tag.")
    held.sort_indices()
    return held


def checked_ids(given: Sequence[Label] | None, default: tuple[Label, ...]) -> tuple[Label, ...]:
    if given is None:
        return default
    if len(given) != len(default):
        raise InputError(f"There are {counted(len(given), 'id')} for {counted(len(default), 'row')}.")
    ids = tuple(given.tolist() if hasattr(given, "tolist") else given)
    positions(ids, "id")
    return ids


def checked_weights(given: Any, ids: tuple[Label, ...]) -> np.ndarray:
    if given is None:
        return np.ones(len(ids))
    if isinstance(given, Mapping):
        by_spelling = {str(item): weight for item, weight in given.items()}
        if missing := [item for item in ids if str(item) not in by_spelling]:
            raise InputError(f"There is no weight for {preview(missing)}.")
        given = [by_spelling[str(item)] for item in ids]
    try:
        weights = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The item weights must be numbers: {error}.") from error
    if weights.shape != (len(ids),):
        raise InputError(f"Expected one weight for each of {len(ids):,} items, not shape {weights.shape}.")
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))
    if len(bad):
        raise InputError(f"Item {str(ids[bad[0]])!r} has weight {weights[bad[0]]:g}; it must be above zero.")
    check_magnitude(weights, "item weight")
    return weights


def checked_build(objective: Objective, built: Built, ids: tuple[Label, ...]) -> Built:
    """What an objective has made, in the form that a problem holds."""
    matrix = as_vectors(built.matrix).values
    if matrix.shape[0] != len(ids):
        rows = counted(matrix.shape[0], "row")
        raise InputError(f"The objective {objective.name} gave {rows} for {counted(len(ids), 'item')}.")
    check_magnitude(matrix, "kernel entry")
    if objective.kind == "vectors":
        return Built(matrix, checked_weights(built.weights, ids), built.start)
    matrix = check_kernel(matrix)
    if objective.kind == "kernel":
        return Built(matrix, checked_weights(built.weights, ids), built.start)
    adjacency = sparse.csr_array(matrix)
    if adjacency.diagonal().any() or (adjacency.data < 0).any():
        raise InputError(f"The objective {objective.name} gave a graph with a loop or a negative weight.")
    return Built(adjacency, checked_weights(adjacency.sum(axis=1), ids), built.start)


def check_magnitude(matrix: np.ndarray | sparse.csr_array, what: str) -> None:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    low, high = MAGNITUDE_RANGE
    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > high or 0 < largest < low:
        raise InputError(
            f"The largest {what} is {largest:g}; rescale the data to between {low:g} and {high:g}."
        )
