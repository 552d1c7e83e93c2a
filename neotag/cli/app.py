"""The list of commands, and the turning of errors into one sentence and an exit code."""

import signal
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from neotag.cli.cluster import cluster, relax
from neotag.cli.compare import compare
from neotag.cli.demo import demo
from neotag.cli.describe import describe
from neotag.cli.explain import explain
from neotag.cli.export import export
from neotag.cli.formulation_options import PairFlags
from neotag.cli.output import ExitCode, say
from neotag.cli.report import report
from neotag.cli.reproduce import reproduce
from neotag.cli.series import alternatives, tradeoff
from neotag.cli.solvers import solvers
from neotag.cli.sweep import sweep
from neotag.cli.verify import verify
from neotag.errors import InputError, NeotagError, NeotagWarning, naming_flags

app = typer.Typer(
    cls=PairFlags,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(cluster)
app.command()(relax)
app.command()(describe)
app.command()(explain)
app.command()(tradeoff)
app.command()(alternatives)
app.command()(compare)
app.command()(sweep)
app.command()(reproduce)
app.command()(export)
app.command()(verify)
app.command()(report)
app.command()(solvers)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"neotag {metadata.version('neotag')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find overlapping clusters and explain them with tags. Start with: neotag demo"""


def main(arguments: list[str] | None = None) -> None:
    # `kill` and job schedulers send SIGTERM. Unwinding ends any solver process and removes its files.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings(), naming_flags():
            warnings.simplefilter("ignore", NeotagWarning)  # each is printed among the result's notes
            app(arguments, prog_name="neotag")
    except NeotagError as error:
        say(f"Error: {error}")
        sys.exit(ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.FAILURE)
    except MemoryError:
        say("Error: The machine ran out of memory.")
        sys.exit(ExitCode.FAILURE)
    finally:
        signal.signal(signal.SIGTERM, previous)
