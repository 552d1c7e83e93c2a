"""Everything neotag raises or warns on purpose."""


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
