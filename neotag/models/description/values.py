"""Checking the values that a formulation is given, and looking its names up in a problem."""

import difflib
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from neotag.errors import InputError
from neotag.labels import Label, positions, preview
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem

Amount: TypeAlias = int | str
"""A number of members, or a percentage of the cluster such as ``"5%"``."""

EVERY_OTHER = "*"
_PERCENTAGE = re.compile(r"\s*(\d{1,3}(?:\.\d{0,20})?|\.\d{1,20})\s*%\s*")
# No count in a problem comes near this, and it keeps every limit inside 64 bits.
_LARGEST_COUNT = 10**15


def _number(value: Any) -> float:
    """NaN for anything that is no number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def whole(what: str, value: Any, least: int = 0) -> int:
    number = _number(value)
    if not (number >= least and number.is_integer()):
        raise InputError(f"{what} must be a whole number, {least} or more, not {value!r}.")
    return min(int(number), _LARGEST_COUNT)


def real(what: str, value: Any, *, positive: bool = False) -> float:
    number = _number(value)
    if not math.isfinite(number) or number < 0 or (positive and number == 0):
        raise InputError(
            f"{what} must be a number{' above 0' if positive else ', 0 or more'}, not {value!r}."
        )
    return number


def switch(what: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


def percentage(what: str, value: Any) -> Fraction:
    """``"5%"`` as exactly 1/20."""
    match = _PERCENTAGE.fullmatch(value) if isinstance(value, str) else None
    if match is None or Fraction(match[1]) > 100:
        raise InputError(f"{what} must be a percentage from '0%' to '100%', not {value!r}.")
    return Fraction(match[1]) / 100


def amount(what: str, value: Any) -> Amount:
    if isinstance(value, str) and "%" in value:
        percentage(what, value)
        return value.replace(" ", "")
    if not (_number(value) >= 0 and _number(value).is_integer()):
        raise InputError(
            f"{what} must be a whole number of members or a percentage such as '5%', not {value!r}."
        )
    return whole(what, value)


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def is_mapping(value: Any) -> bool:
    """True for a pandas Series too."""
    return hasattr(value, "items")


def one_or_each(what: str, value: Any, check: Callable[[str, Any], Any]) -> Any:
    """One value for all, or a mapping from names to values."""
    if is_mapping(value):
        positions([name for name, _ in value.items()], f"name in {what}")
        return {name: check(f"{what} for {str(name)!r}", each) for name, each in value.items()}
    return check(what, value)


def optional(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda what, value: None if value is None else check(what, value)


def whole_for_each(what: str, value: Any) -> Any:
    return one_or_each(what, value, whole)


def _mapping(what: str, value: Any, shape: str) -> Any:
    if value is not None and not is_mapping(value):
        raise InputError(f"{what} must be a mapping, {shape}, not a {type(value).__name__}.")
    return {} if value is None else value


def costs(what: str, value: Any) -> Any:
    return one_or_each("The cost", _mapping(what, value, "{tag: cost}"), partial(real, positive=True))


def marked_tags(what: str, value: Any) -> Any:
    """Tags for all clusters, or ``{cluster: tags}``."""
    return one_or_each(what, () if value is None else value, lambda _, tags: labels(tags))


def required_tags(what: str, value: Any) -> Any:
    return marked_tags(what, _mapping(what, value, "{cluster: tags}"))


def amounts(what: str, value: Any) -> Any:
    """An amount for all clusters, or one for each, by name or in order."""
    if is_collection(value) and not is_mapping(value):
        return tuple(amount(what, each) for each in value)
    return one_or_each(what, value, amount)


def labels(value: Any) -> tuple[Label, ...]:
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=str))
    return tuple(value) if is_collection(value) else (value,)


def tag_pairs(what: str, value: Any) -> tuple[tuple[Label, ...], ...]:
    pairs = tuple(labels(pair) for pair in labels(() if value is None else value))
    for pair in pairs:
        if len(pair) != 2:
            raise InputError(
                f"{what} takes pairs of tags, such as [('a', 'b')], and {preview(pair)} is no pair."
            )
        if str(pair[0]) == str(pair[1]):
            raise InputError(f"{what} pairs the tag {str(pair[0])!r} with itself.")
    return pairs


def as_json(value: Any) -> Any:
    """A parameter as it is saved: names as text, collections as lists."""
    if isinstance(value, Mapping):
        return {str(name): as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [as_json(each) for each in labels(value)]
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else str(value)


class Names:
    """The tags or the clusters of a problem, found by their spelling."""

    def __init__(self, names: Sequence[Label], noun: str) -> None:
        self._names = names
        self._noun = noun

    @cached_property
    def _position(self) -> dict[str, int]:
        return positions(self._names, self._noun)

    def find(self, what: str, names: Iterable[Label]) -> np.ndarray:
        spelt = list(map(str, names))
        if unknown := list(dict.fromkeys(name for name in spelt if name not in self._position)):
            close = difflib.get_close_matches(unknown[0], self._position, n=1)
            ending = f"; did you mean {close[0]!r}?" if close else "."
            plural = "s" if len(unknown) > 1 else ""
            raise InputError(f"Unknown {self._noun}{plural} in {what}: {preview(unknown)}{ending}")
        return np.array([self._position[name] for name in spelt], dtype=np.int64)

    def spread(self, what: str, value: Any, default: Any = None) -> list[Any]:
        """A value for every name, from one value, a tuple in order, or a mapping."""
        if isinstance(value, tuple):
            if len(value) != len(self._names):
                raise InputError(f"{what} has {len(value)} values for {len(self._names)} {self._noun}s.")
            return list(value)
        if not isinstance(value, Mapping):
            return [default if value is None else value] * len(self._names)
        given = {str(name): each for name, each in value.items()}
        if EVERY_OTHER not in self._position:
            default = given.pop(EVERY_OTHER, default)
        self.find(what, given)
        if default is None and (missing := [name for name in self._position if name not in given]):
            raise InputError(
                f"{what} has no value for the {self._noun} {preview(missing)}; "
                f"name each, or give the rest one under {EVERY_OTHER!r}."
            )
        return [given.get(name, default) for name in self._position]


def find_marked(problem: DescriptionProblem, what: str, given: Any) -> tuple[np.ndarray, Pairs]:
    """From `marked_tags`: the tags that are named for every cluster, and the pairs that are named."""
    tags = Names(problem.tags, "tag")
    clusters = Names(problem.cluster_names, "cluster")
    if not isinstance(given, dict):
        return tags.find(what, given), Pairs.of(problem)
    given = dict(given)
    everywhere = () if EVERY_OTHER in problem.cluster_names else given.pop(EVERY_OTHER, ())
    named = np.repeat(clusters.find(what, given), list(map(len, given.values())))
    return tags.find(what, everywhere), Pairs.of(problem, named, tags.find(what, chain(*given.values())))


def member_counts(
    given: Sequence[Amount], sizes: np.ndarray, rounding: Callable[[Fraction], int]
) -> np.ndarray:
    """Each cluster's amount as a number of members."""
    counts = [
        rounding(percentage("", each) * size) if isinstance(each, str) else each
        for each, size in zip(given, sizes.tolist(), strict=True)
    ]
    return np.array(counts, dtype=np.int64)
