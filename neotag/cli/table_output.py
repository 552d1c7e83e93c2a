"""Printing and saving the tables of ``compare``, ``sweep`` and ``reproduce``."""

from typing import TYPE_CHECKING

import click

from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import print_json, print_text, saving, say_notes
from neotag.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = click.Choice(["text", "table", "csv", "markdown", "latex", "json"], case_sensitive=False)
TABLE_OUTPUT = FlagGroup(
    "Output",
    flag("--format FORMAT", "text, csv, markdown or latex.", type=_FORMATS, default="text"),
    flag("-o --output FILE", "Save the table, as .csv, .md, .tex, .txt or .json."),
    flag("--json", "Print one JSON object instead."),
)


def printed_format(given: Given) -> str:
    """The format for stdout. Call it before any long work: it checks the flags and the output path."""
    from neotag.io.table_text import check_table_path

    format = "text" if given.format == "table" else given.format
    if given.json and format not in ("text", "json"):
        raise InputError(f"--json and --format {format} contradict each other.")
    if given.output is not None:
        check_table_path(given.output)
    return "json" if given.json else format


def deliver(table: "pd.DataFrame", readable: str, format: str, given: Given) -> None:
    """Save the table, and print it. `readable` is what the text format shows."""
    from neotag.io.table_text import as_document, format_table, write_table

    with saving(write_table, table, given.output):
        if format == "json":
            print_json(as_document(table))
        else:
            print_text(readable if format == "text" else format_table(table, format))
        say_notes(table.attrs.get("notes", ()))
