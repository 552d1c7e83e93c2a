"""What a descriptor is made of: rules, and the conditions that stand for tags in a table."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from neotag.labels import Label, spell
from neotag.results.saved import Tag

OPERATORS = (">", "<=", "=", "!=", "is missing", "is known")

# Text that would read as part of the phrase around it.
_AMBIGUOUS = re.compile(r"""(^|\s)(and|or)(\s|$)|^not(\s|$)|^["(]|,\s""", re.IGNORECASE)


class Condition(str):
    """A test on one column of a table. It is its own text, and so serves wherever a tag does.

    A missing value passes no test but ``is missing``. So the opposite of a condition is a condition of its
    own, and rules over a table never ask for a condition to be absent.

    Examples
    --------
    >>> Condition("flipper_length_mm", ">", 206.0)
    'flipper_length_mm > 206'
    """

    column: str
    operator: str
    value: float | str | None

    def __new__(cls, column: str, operator: str, value: float | str | None = None) -> Self:
        if operator not in OPERATORS:
            raise ValueError(f"{operator!r} is not an operator of a condition")
        shown = value if value is None or isinstance(value, str) else repr(float(value)).removesuffix(".0")
        self = super().__new__(cls, f"{column} {operator}" + ("" if shown is None else f" {shown}"))
        self.column, self.operator, self.value = column, operator, value
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.column, self.operator, self.value)

    def to_dict(self) -> dict[str, Any]:
        """``Condition(**saved)`` makes it again."""
        return {"column": self.column, "operator": self.operator, "value": self.value}


def phrase(tag: Label) -> str:
    """A tag as it stands in a rule: quoted if it holds "and" or "or", or starts with "not".

    Of a condition, only the column and the value are quoted.

    Examples
    --------
    >>> print(phrase("rock and roll"), phrase(Condition("answer", "=", "not sure")), sep="\\n")
    "rock and roll"
    answer = "not sure"
    """
    if not isinstance(tag, Condition):
        return _quoted(str(tag))
    test = tag.removeprefix(str(tag.column))
    if isinstance(tag.value, str):
        test = test.replace(f" {tag.operator} {tag.value}", f" {tag.operator} {_quoted(tag.value)}", 1)
    return _quoted(str(tag.column)) + test if tag.startswith(str(tag.column)) else str(tag)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if _AMBIGUOUS.search(text) else text


@dataclass(frozen=True)
class Rule:
    """It matches the items that have every tag of `all` and no tag of `none`.

    Examples
    --------
    >>> str(Rule(all=("jazz", "piano"), none=("chess",)))
    'jazz and piano and not chess'
    """

    all: tuple[Tag, ...] = ()
    none: tuple[Tag, ...] = ()

    @property
    def tags(self) -> tuple[Label, ...]:
        """The tags that it mentions, one for each of its conditions."""
        return (*self.all, *self.none)

    @property
    def phrases(self) -> list[str]:
        """Each of its conditions in words."""
        return [*map(phrase, self.all), *(f"not {phrase(tag)}" for tag in self.none)]

    def __str__(self) -> str:
        return " and ".join(self.phrases)

    def to_dict(self) -> dict[str, list[str]]:
        return {"all": spell(self.all), "none": spell(self.none)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], tag: Callable[[str], Label] = str) -> Self:
        """`tag` turns saved text back into a tag or a `Condition`."""
        return cls(tuple(map(tag, saved["all"])), tuple(map(tag, saved["none"])))
