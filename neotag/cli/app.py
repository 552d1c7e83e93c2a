"""The list of commands, and the turning of errors into one sentence and an exit code."""

import os
import signal
import sys
import threading
import time
import warnings
from importlib import metadata

import click

from neotag.cli.apply import apply
from neotag.cli.cluster import cluster, relax
from neotag.cli.command import HELP, printing_flag
from neotag.cli.compare import compare
from neotag.cli.demo import demo
from neotag.cli.describe import describe
from neotag.cli.discover import discover
from neotag.cli.explain import explain
from neotag.cli.export import export
from neotag.cli.name import name
from neotag.cli.output import ExitCode, say
from neotag.cli.profile import profile
from neotag.cli.report import report
from neotag.cli.reproduce import reproduce
from neotag.cli.segment import segment
from neotag.cli.series import alternatives, tradeoff
from neotag.cli.solvers import solvers
from neotag.cli.sweep import sweep
from neotag.cli.verify import verify
from neotag.control import WATCHED_THREAD
from neotag.errors import InputError, NeotagError, NeotagWarning, naming_flags

COMMANDS = [
    demo,
    discover,
    segment,
    explain,
    cluster,
    describe,
    profile,
    name,
    apply,
    report,
    tradeoff,
    alternatives,
    relax,
    compare,
    sweep,
    reproduce,
    export,
    verify,
    solvers,
]


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        """The most needed first, not by the alphabet."""
        return list(self.commands)


app = _Commands(
    "neotag",
    COMMANDS,
    help="Find overlapping clusters and explain them with tags. Start with: neotag demo",
    params=[
        printing_flag("--version", "Print the version.", lambda _: f"neotag {metadata.version('neotag')}"),
        HELP,
    ],
    add_help_option=False,
    context_settings={"terminal_width": 110},
)


def main(arguments: list[str] | None = None) -> None:
    # `kill` and job schedulers send SIGTERM. Unwinding ends any solver process and removes its files.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings(), naming_flags():
            warnings.simplefilter("ignore", NeotagWarning)  # each is printed among the result's notes
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
            code = _run(arguments)
        if arguments is None and any(each.name.startswith(WATCHED_THREAD) for each in threading.enumerate()):
            os._exit(code)  # all is written, and Python would wait for a step that was left behind
        sys.exit(code)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: list[str] | None) -> int:
    try:
        return app.main(arguments, "neotag", standalone_mode=False, obj=time.perf_counter()) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
        return ExitCode.BAD_INPUT
    except click.UsageError as error:
        say(f"Error: {error.format_message()}")
        return ExitCode.BAD_INPUT
    except NeotagError as error:
        say(f"Error: {error}")
        return ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.FAILURE
    except MemoryError:
        say("Error: The machine ran out of memory.")
        return ExitCode.FAILURE
    except click.Abort:
        return ExitCode.INTERRUPTED
