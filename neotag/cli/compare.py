"""``neotag compare``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neotag
from neotag import options
from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag, option_flags
from neotag.cli.formulation_flags import KEYWORDS, formulation_keywords, make
from neotag.cli.inputs import (
    CLUSTERS,
    DATA,
    FILES,
    TAGS,
    point_files,
    read_files,
    read_points,
    read_tagged_clusters,
)
from neotag.cli.output import ExitCode, is_verbose, progress_display
from neotag.cli.solving import PERIODS, PROBLEM, RUN, TAG_CHOICE
from neotag.cli.table_output import TABLE_OUTPUT, deliver, printed_format
from neotag.errors import InputError, named

if TYPE_CHECKING:
    import pandas as pd


def _names(_: object, __: object, words: Sequence[str]) -> list[str] | None:
    """Lower case, except for ``module:Class``."""
    names = [name.strip() for word in words for name in word.split(",") if name.strip()]
    return [name if ":" in name else name.lower() for name in dict.fromkeys(names)] if words else None


def _list(names: str, help: str) -> click.Option:
    return flag(f"{names} NAME,...", help, multiple=True, callback=_names)


_METHODS = FlagGroup(
    "What to compare",
    _list("--method --methods", "By default sdp, alm, lowrank and iterative."),
    _list("--model", "published (the default up to 200 items) or tight."),
    *option_flags("", options.ClusterOptions, only=["allow_duplicates"]).flags,
)
_FORMULATIONS = FlagGroup(
    "What to compare",
    _list("--formulation --formulations", "By default basic, min-overlap, cover-or-forget and min-forget."),
    _list("--solver --solvers", "By default auto; for one formulation, highs, cbc and glpk too."),
)
_CLUSTER_FILES = FlagGroup(
    "What to compare",
    flag("--clusters FILE", "Another program's clusters, as a row; or those to describe.", multiple=True),
)
_PERIOD_COLUMN = FlagGroup("Tags", *(each for each in CLUSTERS.flags if each.name != "clusters"))
_TAGGED = (TAGS, _PERIOD_COLUMN, TAG_CHOICE, PERIODS)
_TO_CLUSTER = (DATA, PROBLEM, _METHODS)
_TO_DESCRIBE = (*_TAGGED, *KEYWORDS, _FORMULATIONS)
# Without these columns the table fits a screen. --verbose and every other format have them.
_ON_REQUEST = [
    *("rounded", "relax_seconds", "largest", "median", "smallest"),
    *("f1_truth", "f1_control", "overlapping_nmi", "omega"),
]
_MOST_AGREEMENTS = 12  # rows whose square table still fits the screen


@command(
    *(*_TO_CLUSTER, *_TO_DESCRIBE, _CLUSTER_FILES, FILES, RUN, TABLE_OUTPUT),
    example="neotag compare --graph edges.csv -k 3 --method lowrank,iterative -o methods.tex",
    common="--graph -k --method --tags --clusters --formulation --time-limit -o",
)
def compare(given: Given) -> int:
    """Put clustering methods, or description formulations and solvers, side by side.

    The time limit is for each row.
    """
    format = printed_format(given)
    shaping = bool(given.tags) and given.objective != "ncut"
    # A table, files of clusters, and tags that may shape the clusters serve either kind of comparison.
    neutral = ["table", *given.of(TAGS, TAG_CHOICE)] if shaping else ["table"]
    if given.clusters:
        neutral.append("cluster_column")
    if given.objective != "ncut":  # and so do MILP solvers, if the objective is a formulation
        neutral.append("solver")
    telling = given.but(**dict.fromkeys(neutral))
    to_cluster = list(telling.of(*_TO_CLUSTER))
    to_describe = list(telling.of(*_TO_DESCRIBE))
    if to_cluster and to_describe:
        raise InputError(
            f"{named(to_cluster[0])} is for comparing clusterings and {named(to_describe[0])} for "
            "descriptions; choose one."
        )
    if not (to_cluster or to_describe or given.clusters):
        raise InputError("Give --graph or --vectors with -k, or --tags with the clusters.")
    problem: Any
    with progress_display() as progress:
        if to_cluster:
            data = read_points(given.but(clusters=None), shaping)
            problem = data.clustering_problem(given.of(PROBLEM, TAG_CHOICE))
            ways = given.of(_METHODS) | {"truth": data.truth, "solvers": given.solver}
            ways["methods"] = ways.pop("method", None)
            ways["clusters"] = _outside_clusters(given)
        else:
            ways = {"formulations": _formulations(given), "solvers": given.solver}
            described = given.but(clusters=given.clusters[-1] if given.clusters else None)
            problem = read_tagged_clusters(described).description_problem(given.of(*_TAGGED))
        table = neotag.compare(problem, **ways, **given.of(RUN), progress=progress)
    of_conditions = given.table is not None and given.tags is None
    deliver(table, _readable(table, of_conditions), format, given)
    return _exit_code(table)


def _outside_clusters(given: Given) -> dict[str, Any]:
    """The clusters of each file, under its name; under its whole path if two have one name."""
    paths: Sequence[Path] = given.clusters
    names_differ = len({path.name for path in paths}) == len(paths)
    outside = {}
    for path in paths:
        # Beside the data, which shows how rows without ids are numbered.
        both = read_files(given.but(clusters=path), *point_files(given), "clusters", strict=False)
        outside[path.name if names_differ else str(path)] = both.parts["clusters"]
    return outside


def _formulations(given: Given) -> list[Any]:
    from neotag.models.description.catalog import takers
    from neotag.studies.compare_formulations import DEFAULT_FORGET, DEFAULT_FORMULATIONS

    own = formulation_keywords(given)
    names = given.formulation
    if names is None:
        names = [each.name for each in DEFAULT_FORMULATIONS]
        if "max_tags" in own:
            names.append("bounded")
        if "budget" in own:
            names.append("budgeted")
        own.setdefault("forget", DEFAULT_FORGET)
    # What fits no formulation goes to all, for the first to refuse.
    goes_to = {key: takers(key, names) or names for key in own}
    if "cover-or-forget" in names:
        goes_to["forget"] = [name for name in goes_to.get("forget", ()) if name != "budgeted"]
    return [make(given, name, {k: v for k, v in own.items() if name in goes_to[k]}) for name in names]


def _readable(table: "pd.DataFrame", of_conditions: bool) -> str:
    """The table, then the rows' notes, and with --verbose the agreement of each pair."""
    import pandas as pd

    from neotag.io.table_text import format_table

    shown = table.drop(columns="note")
    if of_conditions:
        shown = shown.rename(columns={"tags": "conditions"})
    if not is_verbose():
        shown = shown.drop(columns=_ON_REQUEST, errors="ignore")
        if "gap_to_sdp" in shown and shown["gap_to_sdp"].notna().any():
            shown = shown.drop(columns="certified_gap", errors="ignore")
    if "model" in shown:
        shown = shown.dropna(axis=1, how="all")
    parts = [format_table(shown)]
    if (noted := table["note"] != "").any():
        parts.append(format_table(table.loc[noted, [*table.columns[:2], "note"]]))
    pairs = table.attrs["agreement"]
    if is_verbose() and 2 < len(pairs) <= _MOST_AGREEMENTS:
        rows = [
            [f"{at} {name}", *(f"{v:.3f}" for v in row.values())]
            for at, (name, row) in enumerate(pairs.items(), 1)
        ]
        parts.append(format_table(pd.DataFrame(rows, columns=["agreement", *range(1, len(rows) + 1)])))
    return "\n\n".join(parts)


def _exit_code(table: "pd.DataFrame") -> ExitCode:
    statuses = set(table["status"])
    if table.attrs["interrupted"]:
        return ExitCode.INTERRUPTED
    if table.attrs["agreement"] or statuses & {"optimal", "feasible"}:
        return ExitCode.ANSWER
    if "unknown" in statuses:
        return ExitCode.NO_ANSWER
    return ExitCode.INFEASIBLE if "infeasible" in statuses else ExitCode.BAD_INPUT
