"""Everything neotag raises or warns on purpose, and how its messages name an option."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)


class NeotagError(Exception):
    """Base class. The message is written for the user."""


class InputError(NeotagError, ValueError):
    """The data or a parameter cannot be used as given."""


class TooLargeError(InputError):
    """The input is past a stated limit, or would not fit in memory."""


class SolverUnavailableError(InputError):
    """The solver asked for is not installed; the message says how to get it."""


class SolverError(NeotagError):
    """A solver failed without an answer or a proof."""


class VerificationError(NeotagError):
    """An answer failed the independent check, and is withheld."""


class NeotagWarning(UserWarning):
    """The result is valid, but differs from what was probably expected."""


def on_command_line() -> bool:
    """Whether this call comes from the ``neotag`` command, and not from a user's program."""
    return _ON_COMMAND_LINE.get()


def named(keyword: str, value: Any = ..., *, flag: str | None = None) -> str:
    """An option as the reader of a message would type it: a keyword in Python, a flag on the command line.

    `flag` is the whole command-line form, for an option whose flag does not follow from its keyword.

    Examples
    --------
    >>> named("id_column"), named("header", False), named("weight", None, flag="--unweighted")
    ('id_column=', 'header=False', 'weight=None')
    >>> with naming_flags():
    ...     named("id_column"), named("header", False), named("delimiter", ";")
    ('--id-column', '--no-header', "--delimiter ';'")
    """
    if not on_command_line():
        return f"{keyword}={'' if value is ... else repr(value)}"
    if flag is not None:
        return flag
    word = keyword.replace("_", "-")
    if value is False:
        return f"--no-{word}"
    flag = f"-{word}" if len(word) == 1 else f"--{word}"
    return flag if value is ... or value is True else f"{flag} {shlex.quote(str(value))}"


@contextmanager
def naming_flags(on: bool = True) -> Iterator[None]:
    """Within this block, and in this thread only, messages name flags."""
    token = _ON_COMMAND_LINE.set(on)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)
