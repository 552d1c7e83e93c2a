"""``neotag sweep``."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import neotag
from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.output import ExitCode, is_verbose, progress_display, say
from neotag.cli.table_output import TABLE_OUTPUT, deliver, printed_format
from neotag.errors import naming_flags
from neotag.labels import counted

if TYPE_CHECKING:
    import pandas as pd

_MAX_ROWS_SHOWN = 60
_MAX_ERRORS_SHOWN = 10
_ONLY_IN_FILES = ("error", "file", "solved_by", "f1_truth", "f1_control", "overlapping_nmi", "omega")
# Without these columns the tables fit a screen. --verbose and every other format have them.
_ON_REQUEST = (
    *("median", "smallest", "objective_mean", "stability_min"),
    *("normalized_cut_mean", "median_mean", "smallest_mean"),
)
_RUN = FlagGroup(
    "Run",
    argument("study"),
    flag("--folder FOLDER", "Where to keep the runs; by default STUDY-runs."),
    flag("--workers N", "Local processes; by default one a core.", type=int),
    flag("--scheduler ADDRESS", "Run on this Dask scheduler."),
    flag("--seed N", "In place of the seed at the top of the study.", type=int),
    flag("--time-limit SECONDS", "For each run, in place of that at the top.", type=float),
    flag("--dry-run", "List the runs, saved or pending, and solve none."),
)
_SUMMARY = FlagGroup("Output", flag("--stability", "Print and save the summary over seeds, not the runs."))


@command(
    _RUN,
    _SUMMARY,
    TABLE_OUTPUT,
    example="neotag sweep study.toml",
    common="--dry-run --workers --stability -o",
)
def sweep(given: Given) -> int:
    """Run a grid of data, settings and seeds. Run it again to resume.

    STUDY is a TOML file that names its data, then lists settings for cluster, relax, describe or explain:

    \b
    [data.friends]
    graph = "edges.csv"
    [[cluster]]
    k = [2, 3, 4]
    seed = [0, 1, 2]
    """
    import pandas as pd

    from neotag.io.table_text import records, write_table

    format = printed_format(given)
    # A lost scheduler is reported in one sentence, without the traceback that Dask logs for it.
    logging.getLogger("distributed.client").disabled = True
    with progress_display() as progress, naming_flags(False):  # a study has keys, not flags
        runs = neotag.sweep(**given.of(_RUN), progress=progress)
        progress("stability", "")
        summary = pd.DataFrame() if runs.attrs["interrupted"] else neotag.stability(runs)
    if not given.dry_run and not runs.attrs["interrupted"]:
        write_table(summary, Path(runs.attrs["folder"], "stability.csv"))
    if given.stability:
        summary.attrs = runs.attrs | {"kind": "stability"}
        deliver(summary, _readable(summary), format, given)
    else:
        runs.attrs["stability"] = records(summary)
        over_seeds = len(summary) and summary["seeds"].max() > 1
        deliver(runs, _readable(runs) + (f"\n\n{_readable(summary)}" if over_seeds else ""), format, given)
    return _conclude(runs)


def _readable(table: "pd.DataFrame") -> str:
    """A table for each task, with the settings that never vary on a line above it."""
    from neotag.io.table_text import format_table

    if table.empty:
        return "No clustering run has finished."
    of_runs = "seed" in table
    parts = []
    settings = table.columns[1 : table.columns.get_loc("status" if of_runs else "seeds")]
    for task, rows in table.groupby("task", sort=False):
        rows = rows.drop(columns=["task", *_ONLY_IN_FILES], errors="ignore").dropna(axis=1, how="all")
        if not is_verbose():
            rows = rows.drop(columns=list(_ON_REQUEST), errors="ignore")
        if of_runs and rows["stop_reason"].isin(["finished", ""]).all():
            rows = rows.drop(columns="stop_reason")
        fixed = [name for name in settings if name in rows and rows[name].nunique(dropna=False) == 1]
        heading = ", ".join(f"{name} {str(rows[name].iloc[0])!r:.60}".replace("'", "") for name in fixed)
        text = f"{task}{'' if of_runs else ', over the seeds'}: {heading}".removesuffix(": ")
        text += "\n" + format_table(rows.drop(columns=fixed).head(_MAX_ROWS_SHOWN))
        hidden = len(rows) - _MAX_ROWS_SHOWN
        parts.append(text + (f"\n... and {hidden:,} more; --format csv prints all." if hidden > 0 else ""))
    return "\n\n".join(parts)


def _conclude(runs: "pd.DataFrame") -> ExitCode:
    failed = runs[runs["status"] == "error"]
    pending = int((runs["status"] == "pending").sum())
    for (data, message), count in failed.value_counts(["data", "error"]).head(_MAX_ERRORS_SHOWN).items():
        say(f"Error in {counted(count, 'run')} on {data}: {message}")
    counts = {
        "solved": runs.attrs["solved"],
        "already saved": runs.attrs["reused"],
        "failed": len(failed),
        "pending": pending,
    }
    tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    say(f"{counted(len(runs), 'run')}: {tally}. Folder: {runs.attrs['folder']}")
    if runs.attrs["interrupted"]:
        say("Interrupted; the same command resumes.")
        return ExitCode.INTERRUPTED
    if len(failed) == len(runs) and runs.attrs["bad_input"]:
        return ExitCode.BAD_INPUT
    return ExitCode.FAILURE if len(failed) else ExitCode.ANSWER
