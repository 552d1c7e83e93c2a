"""``neotag reproduce``."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import ExitCode, StdoutError, print_text, progress_display, say, say_notes
from neotag.cli.solving import RUN
from neotag.cli.table_output import TABLE_OUTPUT, deliver, printed_format

if TYPE_CHECKING:
    from neotag.studies.experiments.base import Findings

_EXPERIMENTS = FlagGroup(
    "Experiments",
    click.Argument(["names"], nargs=-1),
    flag("--data FOLDER", "The folder of public data sets; by default $NEOTAG_DATA.", envvar="NEOTAG_DATA"),
    flag("--quick", "A small part of each experiment."),
    flag("--list", "List the experiments, and run none."),
)


@command(
    _EXPERIMENTS, RUN, TABLE_OUTPUT, example="neotag reproduce figure-1", common="--list --data --quick -o"
)
def reproduce(given: Given) -> int:
    """Rerun the experiments of the two papers, with our figures beside the published ones.

    Without NAMES, all experiments run. The time limit is for each solve.
    """
    from neotag.io.table_text import FORMATS, format_table, frame_of, write_text
    from neotag.studies.experiments import catalog

    shown = printed_format(given)
    data = given.data
    unprinted = None
    if given.list:
        rows = [{"name": name, **each._asdict()} for name, each in catalog.EXPERIMENTS.items()]
        table = frame_of(rows, ["name", "title", "source", "needs"])
        deliver(table, format_table(table), shown, given)
        return ExitCode.ANSWER
    reports: list[Findings] = []
    settings = {"quick": given.quick, "seed": given.seed, "time_limit": given.time_limit}
    wanted = [name.lower() for name in given.names if name.lower() != "all"]
    for name in catalog.chosen(wanted):
        # Closed before printing: on a terminal the spinner would take stdout over.
        with progress_display() as progress:
            report = catalog.reproduce(name, data=data and data.expanduser(), progress=progress, **settings)
        reports.append(report)
        if report.missing:
            say(_missing(report, data))
        if report.rows and (path := given.output) is not None:
            write_text(_render(reports, FORMATS.get(path.suffix.lower(), "json"), settings), path)
        try:
            if report.rows and shown not in ("json", "csv"):
                print_text(_render([report], shown, settings) + "\n")
        except StdoutError as error:
            unprinted = error
        if report.interrupted or (unprinted and given.output is None):
            break
    if unprinted:
        raise unprinted
    if shown in ("json", "csv"):
        print_text(_render(reports, shown, settings))
    if shown == "csv":
        say_notes(f"{each.name}: {line}" for each in reports if each.rows for line in each.differences)
    if reports[-1].interrupted:
        return ExitCode.INTERRUPTED
    return ExitCode.BAD_INPUT if wanted and not all(each.rows for each in reports) else ExitCode.ANSWER


def _missing(report: "Findings", data: Path | None) -> str:
    where = "no data folder was given" if data is None else f"{data} lacks them"
    return (
        f"{report.name} {'ran only in part' if report.rows else 'was not run'}: it needs the files "
        f"{', '.join(report.missing)}, and {where}. Name the folder with --data or NEOTAG_DATA; "
        "docs/data.md says where the files come from."
    )


def _render(reports: list["Findings"], format: str, settings: dict[str, Any]) -> str:
    from neotag.io.table_text import format_table, frame_of, records
    from neotag.results.base import FORMAT_VERSION

    if format == "json":
        experiments = [
            {name: value for name, value in vars(report).items() if name != "rows"}
            | {"tables": {title: records(table) for title, table in report.tables().items()}}
            for report in reports
        ]
        head = {"format_version": FORMAT_VERSION, "kind": "reproduction"}
        return json.dumps({**head, **settings, "experiments": experiments}, allow_nan=False)
    if format == "csv":
        rows = [
            {"experiment": report.name, "table": title, **row}
            for report in reports
            for title, table in report.rows.items()
            for row in table
        ]
        return format_table(frame_of(rows, dict.fromkeys(name for row in rows for name in row)), "csv")
    return "\n\n".join(_as_prose(report, format) for report in reports if report.rows)


def _as_prose(report: "Findings", format: str) -> str:
    """In LaTeX, all but the tables is a comment."""
    from neotag.io.table_text import format_table

    heading, comment = {"markdown": ("## ", ""), "latex": ("", "% ")}.get(format, ("", ""))

    def words(text: str) -> str:
        return textwrap.indent(text, comment)

    def bullets(title: str, lines: list[str]) -> list[str]:
        wrapped = [
            textwrap.fill(line, 108, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
            for line in lines
        ]
        return [words("\n".join([title, *wrapped]))] if lines else []

    absent = [f"Left out for want of {', '.join(report.missing)}."] if report.missing else []
    parts = [words(f"{heading}{report.name}: {report.title}\n{report.source}")]
    for title, table in report.tables().items():
        parts.append(words(title) + ("\n\n" if format == "markdown" else "\n") + format_table(table, format))
    stopped = ["Interrupted before the last row."] if report.interrupted else []
    parts += bullets("Notes:", [*report.notes, *stopped])
    parts += bullets("Where this differs from the paper:", [*report.differences, *absent])
    return "\n\n".join(parts)
