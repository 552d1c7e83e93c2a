"""The two kinds of note: a warning, which should change what the user does, and a detail of the run."""

from collections.abc import Iterable


class Detail(str):
    """A note that is kept in the result, and printed only on request. A plain note is a warning."""

    __slots__ = ()


def warnings_among(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(note for note in notes if not isinstance(note, Detail))


def details_among(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(note for note in notes if isinstance(note, Detail))


def about(subject: str, note: str) -> str:
    """The note with its subject in front, such as a file's name. A detail stays one."""
    text = f"{subject}: {note}"
    return Detail(text) if isinstance(note, Detail) else text


def note_lines(notes: Iterable[str], verbose: bool = False) -> list[str]:
    """The notes as they are printed, the warnings first."""
    notes = list(notes)
    lines = [f"Warning: {note}" for note in warnings_among(notes)]
    if verbose:
        lines += [f"Note: {note}" for note in details_among(notes)]
    return lines
