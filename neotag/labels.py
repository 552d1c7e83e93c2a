"""Ids, tags and cluster names. They come back as given, and are matched and saved by their spelling."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

from neotag.errors import InputError

Label: TypeAlias = Hashable


def spell(labels: Iterable[Label]) -> list[str]:
    return list(map(str, labels))


def positions(labels: Sequence[Label], what: str) -> dict[str, int]:
    """Map each spelling to its position, refusing two labels that are spelt alike."""
    spelt = spell(labels)
    index = dict(zip(spelt, range(len(spelt)), strict=True))
    if len(index) < len(spelt):
        repeated = next(text for at, text in enumerate(spelt) if index[text] != at)
        raise InputError(f"The {what} {repeated!r} appears more than once.")
    return index


def preview(labels: Sequence[Label], limit: int = 5) -> str:
    """A few labels for a message: ``'a', 'b' and 7 more``."""
    shown = ", ".join(repr(str(label)) for label in labels[:limit])
    return shown if len(labels) <= limit else f"{shown} and {len(labels) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """``1 item``, ``2,000 items``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
