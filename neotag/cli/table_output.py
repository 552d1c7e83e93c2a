"""Printing and saving the tables of ``compare``, ``sweep`` and ``reproduce``."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from neotag.cli.options import option
from neotag.cli.output import say
from neotag.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class TableFormat(StrEnum):
    TEXT = "text"
    TABLE = "table"  # another name for text
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"
    JSON = "json"


@dataclass
class TableOutput:
    """Making one checks the output path."""

    format: Annotated[
        TableFormat,
        option("Output", "text, csv, markdown or latex.", "--format", metavar="FORMAT", case_sensitive=False),
    ] = TableFormat.TEXT
    output: Annotated[
        Path | None,
        option(
            "Output", "Save the table, as .csv, .md, .tex, .txt or .json.", "-o", "--output", metavar="FILE"
        ),
    ] = None
    as_json: Annotated[bool, option("Output", "Print one JSON object instead.", "--json")] = False

    def __post_init__(self) -> None:
        from neotag.studies.tables import check_table_path

        if self.format is TableFormat.TABLE:
            self.format = TableFormat.TEXT
        if self.as_json and self.format not in (TableFormat.TEXT, TableFormat.JSON):
            raise InputError(f"--json and --format {self.format} contradict each other.")
        self.as_json |= self.format is TableFormat.JSON
        if self.output is not None:
            check_table_path(self.output)

    @property
    def for_reading(self) -> bool:
        return self.format is TableFormat.TEXT and not self.as_json

    def deliver(self, table: "pd.DataFrame", readable: str) -> None:
        """Save the table, and print it. `readable` is what the text format shows."""
        from neotag.studies.tables import as_document, format_table, write_table

        # Each happens even if the other fails, so the work is not lost.
        try:
            if self.output is not None:
                write_table(table, self.output)
        finally:
            if self.as_json:
                print(json.dumps(as_document(table), allow_nan=False))
            else:
                print(readable if self.for_reading else format_table(table, self.format), flush=True)
            for note in table.attrs.get("notes", ()):
                say(f"Note: {note}")
