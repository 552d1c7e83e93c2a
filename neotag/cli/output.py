"""Results go to stdout; progress, notes and errors go to stderr."""

import functools
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TextIO

import click

from neotag.cli.flags import Given
from neotag.control import Progress
from neotag.errors import NeotagError
from neotag.notes import note_lines

if TYPE_CHECKING:
    from neotag.problems import Graph
    from neotag.results import Result

# Users' ids and tags must not steer the terminal.
_CONTROL_CHARACTERS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}
_SECONDS_BETWEEN_LOG_LINES = 3.0


class ExitCode(IntEnum):
    ANSWER = 0
    FAILURE = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    NO_ANSWER = 4
    INTERRUPTED = 130


class StdoutError(NeotagError):
    """Stdout is full or closed. Whatever is printed after this is dropped."""


def _write(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except OSError:
        # Python would try the unwritten text again as it exits, and report a second failure.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        raise


def say(message: str) -> None:
    """One line on stderr. A run goes on without it if nobody is there to read it."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(message.translate(_CONTROL_CHARACTERS), sys.stderr)


def is_verbose() -> bool:
    """Whether the running command was given --verbose, which all of them take."""
    return click.get_current_context().params["verbose"]


def say_notes(notes: Iterable[str]) -> None:
    """The warnings, and with --verbose the details too. Call it after printing the answer."""
    for line in note_lines(notes, is_verbose()):
        say(line)


def print_text(text: str) -> None:
    """Print text whose control characters, if any, belong to the data, as in CSV."""
    if sys.stdout is None:
        raise StdoutError("Cannot print the result: standard output is closed.")
    try:
        _write(_encodable(text), sys.stdout)
    except OSError as error:
        cause = "standard output was closed" if isinstance(error, BrokenPipeError) else error.strerror
        raise StdoutError(f"Cannot print the result: {cause}.") from None


def _encodable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    writable = text.encode(encoding, "backslashreplace").decode(encoding)
    if writable != text:
        _note_escapes(encoding)
    return writable


@functools.cache  # so that it is said once
def _note_escapes(encoding: str) -> None:
    say(
        f"Warning: Letters that {encoding} lacks are printed as escapes; "
        "set PYTHONIOENCODING=utf-8 to see them."
    )


def print_line(message: str = "") -> None:
    print_text(message.translate(_CONTROL_CHARACTERS))


def print_json(document: Any) -> None:
    print_text(json.dumps(document, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[str] = ()) -> None:
    """Columns named in `left` hold words, and wrap to fit the screen. The others hold numbers."""
    from neotag.report.listing import Listing, printable
    from neotag.report.text import table_text

    cells = [[printable(cell) for cell in row] for row in rows]
    print_line(table_text(Listing(list(columns), cells, [name in left for name in columns])))


def print_result(result: "Result") -> None:
    """Its printed form, without the notes."""
    from neotag.report.text import answer_text

    print_line(answer_text(result, is_verbose()))


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A spinner on a terminal; elsewhere, a line every few seconds."""
    if sys.stderr is not None and sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("working") as status:
            yield lambda stage, detail: status.update(Text(f"{stage} {detail}"))
        return
    latest = "working"
    started = time.monotonic()
    done = threading.Event()

    def remember(stage: str, detail: str) -> None:
        nonlocal latest
        latest = f"{stage} {detail}".strip()

    def log() -> None:
        # From a thread, because an outside solver can be silent for minutes.
        while not done.wait(_SECONDS_BETWEEN_LOG_LINES):
            say(f"[{time.monotonic() - started:.0f} s] {latest}")

    threading.Thread(target=log, daemon=True).start()
    try:
        yield remember
    finally:
        done.set()


@contextmanager
def saving(save: Callable[[Any, Any], Any], result: Any, path: Any) -> Iterator[None]:
    """Save to `path`, if any, then print within the block. If either fails, the other keeps the work."""
    try:
        if path is not None:
            save(result, path)
    except NeotagError:
        with suppress(StdoutError):  # when both fail, the missing file is the news
            yield
        raise
    yield


def finish(result: "Result", given: Given, graph: "Graph | None" = None, attributes: Any = None) -> ExitCode:
    """Save and print a result, and return its exit code.

    A .graphml or .gexf file gets the `graph` too, and a .md or .tex file the profiles on these `attributes`.
    """
    from neotag.io.result_files import save

    with saving(functools.partial(save, graph=graph, profile=attributes), result, given.output):
        if given.json:
            print_json(result.to_dict())
        else:
            print_result(result)
        say_notes(result.notes)
    if result.stop_reason == "interrupted":
        return ExitCode.INTERRUPTED
    if result.status == "infeasible":
        return ExitCode.INFEASIBLE
    return ExitCode.NO_ANSWER if result.status == "unknown" else ExitCode.ANSWER
