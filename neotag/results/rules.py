"""What a descriptor is made of: rules, and the conditions that stand for tags in a table."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from neotag.labels import Label, spell
from neotag.results.saved import ClusterName, Tag

OPERATORS = (">", "<=", "=", "!=", "is missing", "is known")
GAP_RULES = ("fail", "pass", "unseen")

# Text that would read as part of the phrase around it.
_AMBIGUOUS = re.compile(r"""(^|\s)(and|or)(\s|$)|^not(\s|$)|^["(]|,\s""", re.IGNORECASE)


class Condition(str):
    """A test on one column of a table. It is its own text, and so serves wherever a tag does.

    The opposite of a condition is a condition of its own, so rules over a table never ask for one to be
    absent.

    Attributes
    ----------
    gaps : whether a missing value passes a comparison. By default it does not, which is "fail". With "pass"
        it does. With "unseen" it does too, but the text leaves that out, since the column had no gap.

    Examples
    --------
    >>> Condition("flipper_length_mm", ">", 206.0)
    'flipper_length_mm > 206'
    >>> Condition("age", "<=", 30.0, gaps="pass")
    'age <= 30 (or missing)'
    """

    column: str
    operator: str
    value: float | str | None
    gaps: str

    def __new__(
        cls, column: str, operator: str, value: float | str | None = None, gaps: str = "fail"
    ) -> Self:
        if gaps not in GAP_RULES:
            raise ValueError(f"{gaps!r} does not say what a condition makes of gaps")
        if operator not in OPERATORS:
            raise ValueError(f"{operator!r} is not an operator of a condition")
        shown = value if value is None or isinstance(value, str) else repr(float(value)).removesuffix(".0")
        text = f"{column} {operator}" if shown is None else f"{column} {operator} {shown}"
        self = super().__new__(cls, f"{text} (or missing)" if gaps == "pass" else text)
        self.column = column
        self.operator = operator
        self.value = value
        self.gaps = gaps
        return self

    @property
    def passes_gaps(self) -> bool:
        """Whether it holds for a missing value."""
        return self.operator == "is missing" or self.gaps != "fail"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.column, self.operator, self.value, self.gaps)

    def to_dict(self) -> dict[str, Any]:
        """``Condition(**saved)`` makes it again."""
        parts = {"column": self.column, "operator": self.operator, "value": self.value}
        return parts if self.gaps == "fail" else {**parts, "gaps": self.gaps}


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
        return [*map(phrase, self.all), *(f"not {phrase(tag)}" for tag in self.none)] or ["(every item)"]

    def __str__(self) -> str:
        return " and ".join(self.phrases)

    def to_dict(self) -> dict[str, list[str]]:
        return {"all": spell(self.all), "none": spell(self.none)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], tag: Callable[[str], Label] = str) -> Self:
        """`tag` turns saved text back into a tag or a `Condition`."""
        return cls(tuple(map(tag, saved["all"])), tuple(map(tag, saved["none"])))


@dataclass(frozen=True)
class Branch:
    """One line of a tree. It comes before the branches below it, which have a greater `depth`.

    Attributes
    ----------
    test : one condition. Every item meets the test of exactly one of a node's two branches.
    size : the items that reach it.
    cluster : None unless it is a leaf.
    others : if the test is "not this category", the categories that its items have, if those are few.
    """

    depth: int
    test: Rule
    size: int
    cluster: ClusterName | None = None
    others: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.test} [{', '.join(map(phrase, self.others))}]" if self.others else str(self.test)
