"""Results go to stdout; progress, notes and errors go to stderr."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from neotag.control import Progress

if TYPE_CHECKING:
    from neotag.results import Result

AnyResult = TypeVar("AnyResult", bound="Result")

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


def say(message: str) -> None:
    """One line on stderr."""
    print(message.translate(_CONTROL_CHARACTERS), file=sys.stderr)


def print_line(message: str = "") -> None:
    print(message.translate(_CONTROL_CHARACTERS))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], left: Sequence[str] = ()) -> None:
    """Print cells as plain text. Columns named in `left` hold words, the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        table.add_column(Text(name), justify="left" if name in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell).translate(_CONTROL_CHARACTERS)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 120, highlight=False).print(table)


def print_outcome(result: "Result") -> None:
    """The lines that every result's table starts with."""
    stopped = "" if result.stop_reason == "finished" else f" ({result.stop_reason.replace('_', ' ')})"
    print_line(f"Status: {result.status}{stopped}, in {result.seconds['total']:.2f} s")
    print_line(f"Solver: {result.solver.name} ({result.solver.reason})")


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A spinner on a terminal; elsewhere, a line every few seconds."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("working") as status:
            yield lambda stage, detail: status.update(Text(f"{stage} {detail}"))
        return
    latest, started, done = "working", time.monotonic(), threading.Event()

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


def exit_code(result: "Result") -> ExitCode:
    if result.stop_reason == "interrupted":
        return ExitCode.INTERRUPTED
    codes = {"infeasible": ExitCode.INFEASIBLE, "unknown": ExitCode.NO_ANSWER}
    return codes.get(result.status, ExitCode.ANSWER)


def finish(result: AnyResult, show: Callable[[AnyResult], None], as_json: bool, output: Path | None) -> None:
    """Print and save a result, then exit with its code."""
    from neotag.io.result_files import save

    for note in result.notes:
        say(f"Note: {note}")
    # Each happens even if the other fails, on a full disk or a closed pipe, so the work is not lost.
    try:
        if output is not None:
            save(result, output)
    finally:
        if as_json:
            print(json.dumps(result.to_dict(), allow_nan=False))
        else:
            show(result)
    raise typer.Exit(exit_code(result))
