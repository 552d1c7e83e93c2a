"""The built-in constraints. U is the membership, and Q the sum over clusters u of ``uu' / (w'u)``."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from neotag.errors import InputError
from neotag.labels import Label, counted
from neotag.models.clustering.constraints.base import ClusterConstraint

if TYPE_CHECKING:
    from neotag.models.clustering.constraints.matrix import MatrixModel
    from neotag.models.clustering.constraints.membership import MembershipModel
    from neotag.problems import ClusteringProblem


@dataclass(frozen=True)
class _Link(ClusterConstraint):
    first: Label
    second: Label

    def __post_init__(self) -> None:
        if str(self.first) == str(self.second):
            raise InputError(f"A link needs two different items, not {str(self.first)!r} twice.")

    def positions(self, problem: "ClusteringProblem") -> tuple[int | None, int | None]:
        return problem.position(self.first), problem.position(self.second)

    def record(self) -> dict[str, Any]:
        return {"kind": self.kind, "first": str(self.first), "second": str(self.second)}


class MustLink(_Link, kind="must_link"):
    """Two items are in exactly the same clusters. Where outliers are allowed, that may be none.

    Examples
    --------
    >>> print(MustLink("ann", "bob"))
    'ann' and 'bob' must be in the same clusters
    """

    def data(self, problem: "ClusteringProblem") -> Mapping[str, Any]:
        if None in (pair := self.positions(problem)):
            lonely = self.first if pair[0] is None else self.second
            raise InputError(f"{self}, but {str(lonely)!r} has no edge, and so is set aside.")
        return {"must_link": pair}

    def rows(self, model: "MembershipModel") -> Iterator[Any]:
        """U_ic = U_jc"""
        for cluster in model.clusters:
            yield model.member[self.first, cluster] == model.member[self.second, cluster]

    def matrix_rows(self, matrix: "MatrixModel") -> Iterator[Any]:
        """Q_ih = Q_jh for every item h"""
        first, second = matrix.positions([self.first, self.second])
        yield matrix.together[first] == matrix.together[second]

    def holds(self, problem: "ClusteringProblem", membership: np.ndarray) -> bool:
        first, second = self.positions(problem)
        return bool((membership[first] == membership[second]).all())

    def __str__(self) -> str:
        return f"{str(self.first)!r} and {str(self.second)!r} must be in the same clusters"


class CannotLink(_Link, kind="cannot_link"):
    """No cluster holds both of two items."""

    def data(self, problem: "ClusteringProblem") -> Mapping[str, Any]:
        # A node that is set aside is in no cluster, so it meets this already.
        return {} if None in (pair := self.positions(problem)) else {"cannot_link": pair}

    def rows(self, model: "MembershipModel") -> Iterator[Any]:
        """U_ic + U_jc <= 1"""
        for cluster in model.clusters:
            yield model.member[self.first, cluster] + model.member[self.second, cluster] <= 1

    def matrix_rows(self, matrix: "MatrixModel") -> Iterator[Any]:
        """Q_ij = 0"""
        if len(pair := matrix.positions([self.first, self.second])) == 2:
            yield matrix.together[pair[0], pair[1]] == 0

    def holds(self, problem: "ClusteringProblem", membership: np.ndarray) -> bool:
        first, second = self.positions(problem)
        return first is None or second is None or not (membership[first] & membership[second]).any()

    def __str__(self) -> str:
        return f"{str(self.first)!r} and {str(self.second)!r} may not share a cluster"


@dataclass(frozen=True)
class Size(ClusterConstraint, kind="size"):
    """Every cluster has from `min` to `max` members. Each is a number, or a share of the items as "40%".

    Examples
    --------
    >>> print(Size(min=10, max="40%"))
    each cluster must hold at least 10 and at most 40% of the items
    """

    min: int | str | None = None
    max: int | str | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise InputError("A limit on cluster sizes needs a min, a max or both.")
        object.__setattr__(self, "min", _size(self.min))
        object.__setattr__(self, "max", _size(self.max))

    def limits(self, n: int) -> tuple[int, int]:
        """The least and the most members, for n items."""
        least = 1 if self.min is None else math.ceil(_items(self.min, n))
        return least, n if self.max is None else math.floor(_items(self.max, n))

    def data(self, problem: "ClusteringProblem") -> Mapping[str, Any]:
        return dict(zip(("min_size", "max_size"), self.limits(problem.n), strict=True))

    def rows(self, model: "MembershipModel") -> Iterator[Any]:
        """min <= sum_i U_ic <= max"""
        least, most = self.limits(model.n)
        for cluster in model.clusters:
            yield model.size[cluster] >= least
            yield model.size[cluster] <= most

    def matrix_rows(self, matrix: "MatrixModel") -> Iterator[Any]:
        """min Q_ii <= sum_j Q_ij <= max Q_ii"""
        least, most = self.limits(matrix.n)
        if self.min is not None:
            yield matrix.together.sum(axis=1) >= least * matrix.alone
        if self.max is not None:
            yield matrix.together.sum(axis=1) <= most * matrix.alone

    def holds(self, problem: "ClusteringProblem", membership: np.ndarray) -> bool:
        least, most = self.limits(problem.n)
        return all(least <= size <= most for size in membership.sum(axis=0))

    def record(self) -> dict[str, Any]:
        return {"kind": self.kind, "min": self.min, "max": self.max}

    def __str__(self) -> str:
        given = {"at least": self.min, "at most": self.max}
        limits = " and ".join(f"{words} {size}" for words, size in given.items() if size is not None)
        return f"each cluster must hold {limits} of the items"


@dataclass(frozen=True)
class MaxMemberships(ClusterConstraint, kind="max_memberships"):
    """No item is in more than `limit` clusters."""

    limit: int

    def __post_init__(self) -> None:
        if not (limit := _whole(self.limit)):
            raise InputError(
                f"The most clusters that an item may join is a whole number from 1, not {self.limit!r}."
            )
        object.__setattr__(self, "limit", limit)

    def data(self, problem: "ClusteringProblem") -> Mapping[str, Any]:
        return {"max_memberships": self.limit}

    def rows(self, model: "MembershipModel") -> Iterator[Any]:
        """sum_c U_ic <= limit"""
        for item in model.items:
            yield sum(model.member[item, cluster] for cluster in model.clusters) <= self.limit

    def matrix_rows(self, matrix: "MatrixModel") -> Iterator[Any]:
        """f_i <= limit"""
        yield matrix.counts <= self.limit

    def holds(self, problem: "ClusteringProblem", membership: np.ndarray) -> bool:
        return bool(membership.sum(axis=1).max() <= self.limit)

    def record(self) -> dict[str, Any]:
        return {"kind": self.kind, "limit": self.limit}

    def __str__(self) -> str:
        return f"an item may join at most {counted(self.limit, 'cluster')}"


KINDS: dict[str, Any] = {each.kind: each for each in (MustLink, CannotLink, Size, MaxMemberships)}


def take_constraints(settings: dict[str, Any]) -> list[ClusterConstraint]:
    """Take the constraints out of the settings of a command or a study."""
    found = [KINDS[kind](*pair) for kind in ("must_link", "cannot_link") for pair in settings.pop(kind, ())]
    if (sizes := (settings.pop("min_size", None), settings.pop("max_size", None))) != (None, None):
        found.append(Size(*sizes))
    if (limit := settings.pop("max_memberships", None)) is not None:
        found.append(MaxMemberships(limit))
    return found


def from_records(records: Iterable[Mapping[str, Any]]) -> list[ClusterConstraint]:
    """The built-in constraints among those that a result saved. A user's own are code, and are not saved."""
    try:
        return [
            KINDS[record["kind"]](**{key: value for key, value in record.items() if key != "kind"})
            for record in records
            if record["kind"] != ClusterConstraint.kind
        ]
    except (KeyError, TypeError) as error:
        raise InputError(f"The result's constraints are damaged: {error}.") from error


def _whole(value: Any) -> int | None:
    digits = re.fullmatch(r"(\d+)(?:\.0*)?", str(value).strip())
    return int(digits[1]) if digits else None


def _size(size: Any) -> int | str | None:
    if size is None or _whole(size) is not None:
        return _whole(size)
    if (share := re.fullmatch(r"(\d+\.?\d*|\.\d+) *%", str(size).strip())) and Fraction(share[1]) <= 100:
        return f"{share[1]}%"
    raise InputError(
        f"A cluster size is a whole number, or a share of the items such as '40%', not {size!r}."
    )


def _items(size: int | str, n: int) -> Fraction:
    return Fraction(size.removesuffix("%")) * n / 100 if isinstance(size, str) else Fraction(size)
