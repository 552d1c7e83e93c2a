"""``neotag reproduce``."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neotag.cli.options import option, with_option_groups
from neotag.cli.output import ExitCode, progress_display, say
from neotag.cli.table_output import TableOutput

if TYPE_CHECKING:
    from neotag.studies.experiments.base import Report

_NAMES = "sdp-table, mulan, watts-strogatz, three-clusters, figure-1 or scaling; by default all."


@with_option_groups
def reproduce(
    table_output: TableOutput,
    names: Annotated[list[str] | None, typer.Argument(help=_NAMES, metavar="[NAME]...")] = None,
    data: Annotated[
        Path | None, option("Run", "The folder of public data sets.", metavar="FOLDER", envvar="NEOTAG_DATA")
    ] = None,
    quick: Annotated[bool, option("Run", "A small part of each experiment.", "--quick")] = False,
    listing: Annotated[bool, option("Run", "List the experiments, and run none.", "--list")] = False,
    seed: Annotated[int, option("Run", "The first seed.")] = 0,
    time_limit: Annotated[float | None, option("Run", "For each solve.", metavar="SECONDS")] = None,
) -> None:
    """Rerun the experiments of the two papers, with our figures beside the published ones."""
    from neotag.studies.experiments import catalog
    from neotag.studies.tables import FORMATS, format_table, frame_of, write_text

    if listing:
        rows = [{"name": name, **each._asdict()} for name, each in catalog.EXPERIMENTS.items()]
        table = frame_of(rows, ["name", "title", "source", "needs"])
        return table_output.deliver(table, format_table(table))
    shown = "json" if table_output.as_json else table_output.format.value
    reports: list[Report] = []
    settings: dict[str, Any] = {"quick": quick, "seed": seed, "time_limit": time_limit}
    wanted = [name.lower() for name in names or () if name.lower() != "all"]
    for name in catalog.chosen(wanted):
        # Closed before printing: on a terminal the spinner would take stdout over.
        with progress_display() as progress:
            report = catalog.reproduce(name, data=data and data.expanduser(), progress=progress, **settings)
        reports.append(report)
        if report.missing:
            say(_missing(report, data))
        if report.rows and shown not in ("json", "csv"):
            print(_render([report], shown, settings), end="\n\n", flush=True)
        if report.rows and (path := table_output.output) is not None:
            write_text(_render(reports, FORMATS.get(path.suffix.lower(), "json"), settings), path)
        if report.interrupted:
            break
    if shown in ("json", "csv"):
        print(_render(reports, shown, settings))
    for report in reports if shown == "csv" else ():
        for difference in report.differences if report.rows else ():
            say(f"Note: {report.name}: {difference}")
    if reports[-1].interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)
    if wanted and not all(report.rows for report in reports):
        raise typer.Exit(ExitCode.BAD_INPUT)


def _missing(report: "Report", data: Path | None) -> str:
    where = "no data folder was given" if data is None else f"{data} lacks them"
    return (
        f"{report.name} {'ran only in part' if report.rows else 'was not run'}: it needs the files "
        f"{', '.join(report.missing)}, and {where}. Name the folder with --data or NEOTAG_DATA; "
        "docs/data.md says where the files come from."
    )


def _render(reports: list["Report"], format: str, settings: dict[str, Any]) -> str:
    from neotag.results.base import FORMAT_VERSION
    from neotag.studies.tables import format_table, frame_of, records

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


def _as_prose(report: "Report", format: str) -> str:
    """In LaTeX, all but the tables is a comment."""
    from neotag.studies.tables import format_table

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
    parts += bullets("Notes:", [*report.notes, *["Interrupted before the last row."] * report.interrupted])
    parts += bullets("Where this differs from the paper:", [*report.differences, *absent])
    return "\n\n".join(parts)
