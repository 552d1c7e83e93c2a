"""``neotag apply``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.inputs import FILES, TAGS, read_files
from neotag.cli.output import print_json, print_line, print_table, saving, say_notes
from neotag.errors import InputError
from neotag.labels import counted, spell

if TYPE_CHECKING:
    import pandas as pd

    from neotag.results import Description

_APPLY = FlagGroup(
    "Apply",
    argument("result"),
    flag("--clusters FILE", "The true clusters of the new items, to score the rules against."),
    flag(
        "-o --output FILE",
        "Save the matches as .csv, the table of clusters as .md or .tex, or both as .json.",
    ),
    flag("--json", "Print one JSON object instead of tables."),
)
_SHOWN_ITEMS = 20


@command(
    *(_APPLY, TAGS, FILES),
    example="neotag apply result.json --tags new.csv -o matches.csv",
    common="--tags --table --clusters -o",
)
def apply(given: Given) -> None:
    """Match new items with the rules of a saved description.

    If their clusters are known, the rules are scored too.
    """
    from neotag.evaluation import prediction
    from neotag.io.table_text import check_table_path
    from neotag.results.scores import score_frame

    if given.output is not None:
        check_table_path(given.output)
    description = _saved_description(given.result)
    new, clusters, notes = _read(given, description)
    items = prediction.new_items(description, new, clusters)
    matched, notes = prediction.predictions(description, items), [*notes, *items.notes]
    table = matched.sum().to_frame("matched")
    if items.clusters is not None:
        scores, unscored = prediction.scores_on(description, items)
        table, notes = score_frame(scores), [*notes, *unscored, *prediction.no_better_notes(scores)]
    table["rules"] = list(map(description.in_words, description.rules))
    say_notes(notes)
    with saving(lambda _, path: _save(matched, table, notes, path), None, given.output):
        if given.json:
            print_json(_document(matched, table, notes))
        else:
            _show(matched, table)


def _saved_description(path: Path) -> "Description":
    from neotag.io.result_files import load
    from neotag.results import Description

    saved = load(path)
    if not isinstance(description := getattr(saved, "description", saved), Description):
        raise InputError(f"{path} holds a {saved.kind} with no description of its own, so no rules to apply.")
    return description


def _read(given: Given, description: "Description") -> tuple[Any, Any, list[str]]:
    """The new items, their clusters if any are given, and the notes from reading them."""
    from neotag.cli.file_flags import layout
    from neotag.inputs.table_source import read_table_file

    needed, other = ("tags", "table") if description.conditions is None else ("table", "tags")
    if given.get(needed) is None or given.get(other) is not None:
        raise InputError(
            f"These rules were made from --{needed}, so give the new items with --{needed} FILE."
        )
    if description.conditions is None:
        parts = read_files(given, "tags", "clusters").parts
        return parts["tags"], parts.get("clusters"), list(parts["tags"].notes)
    file = read_table_file(
        given.table,
        id_column=given.id_column,
        ignore_columns=given.ignore_column,
        class_columns=[None if given.clusters else given.cluster_column],
        **layout(given, given.table, several=given.clusters is not None),
    )
    clusters = read_files(given, "clusters", strict=False).parts["clusters"] if given.clusters else None
    return file.columns, clusters, list(file.source.all_notes())


def _clusters_of_each(matched: "pd.DataFrame") -> list[list[str]]:
    names = spell(matched.columns)
    return [[names[at] for at in row.nonzero()[0]] for row in matched.to_numpy()]


def _document(matched: "pd.DataFrame", table: "pd.DataFrame", notes: list[str]) -> dict[str, Any]:
    from neotag.results import FORMAT_VERSION

    scores = table.drop(columns="rules").rename(index=str).to_dict("index") if "f1" in table else None
    return {
        "format_version": FORMAT_VERSION,
        "kind": "prediction",
        "clusters": {str(name): spell(matched.index[column]) for name, column in matched.items()},
        "unmatched": spell(matched.index[~matched.any(axis=1)]),
        "scores": scores,
        "notes": notes,
    }


def _save(matched: "pd.DataFrame", table: "pd.DataFrame", notes: list[str], path: Path) -> None:
    import json

    import pandas as pd

    from neotag.io.table_text import write_table, write_text

    if path.suffix.lower() == ".json":
        write_text(json.dumps(_document(matched, table, notes)), path)
        return
    if path.suffix.lower() == ".csv":
        found = zip(spell(matched.index), _clusters_of_each(matched), strict=True)
        pairs = [(item, name) for item, names in found for name in names or [""]]
        table = pd.DataFrame(pairs, columns=["item", "cluster"])
    write_table(table, path)


def _show(matched: "pd.DataFrame", table: "pd.DataFrame") -> None:
    counts, first = matched.sum(axis=1), matched.head(_SHOWN_ITEMS)
    print_line(
        f"Of {counted(len(matched), 'item')}, {(counts == 1).sum():,} match one cluster, "
        f"{(counts > 1).sum():,} several and {(counts == 0).sum():,} none.\n"
    )
    shown = table.drop(columns="baseline_precision", errors="ignore").reset_index()
    rows = shown.map(lambda value: f"{value:.2f}" if isinstance(value, float) else value).to_numpy()
    columns = [{"f1": "F1", "baseline_f1": "F1 (all)"}.get(name, name) for name in shown]
    print_table(columns, rows, left=["cluster", "rules"])
    if "f1" in table:
        print_line(f"\nMean F1: {table['f1'].mean():.2f}; matching all: {table['baseline_f1'].mean():.2f}.")
    print_line()
    matching = (", ".join(names) or "(none)" for names in _clusters_of_each(first))
    print_table(["item", "matches"], zip(first.index, matching, strict=True), left=["item", "matches"])
    if len(matched) > len(first):
        print_line(f"and {len(matched) - len(first):,} more; -o matches.csv saves all.")
