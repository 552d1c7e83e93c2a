"""``neotag apply``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.inputs import FILES, TAGS, read_files
from neotag.cli.output import print_json, print_line, print_table, saving, say_notes
from neotag.errors import InputError
from neotag.labels import Label, counted, spell

if TYPE_CHECKING:
    import pandas as pd

    from neotag.results import Cover, Description
    from neotag.results.scores import DescriptorScore

_APPLY = FlagGroup(
    "Apply",
    argument("result"),
    flag("--vectors FILE", "The new items' vectors, if vectors were clustered."),
    flag(
        "--by",
        "How items get their clusters; by default by the rules, if the result has some for this file.",
        type=click.Choice(["rules", "distance"]),
    ),
    flag("--fitted FILE", "The data that was clustered; needed under the RBF kernel and 'neighbours'."),
    flag("--clusters FILE", "The true clusters of the new items, to score against."),
    flag(
        "-o --output FILE",
        "Save the matches as .csv, the table of clusters as .md or .tex, or both as .json.",
    ),
    flag("--json", "Print one JSON object instead of tables."),
)
_SHOWN_ITEMS = 20


class _Applied(NamedTuple):
    """`matched` is boolean, items x clusters. `scores` are None unless the true clusters are known."""

    matched: "pd.DataFrame"
    scores: "dict[Label, DescriptorScore] | None"
    notes: list[str]
    rules: list[str] | None = None


@command(
    *(_APPLY, TAGS, FILES),
    example="neotag apply result.json --tags new.csv -o matches.csv",
    common="--tags --table --vectors --by --clusters -o",
)
def apply(given: Given) -> None:
    """Give new items the clusters of a saved result, by its rules or by their distances.

    If their true clusters are known, the matches are scored too.
    """
    from neotag.io.table_text import check_table_path
    from neotag.results.scores import score_frame

    if given.output is not None:
        check_table_path(given.output)
    for name in filter(given.get, ("number", "category")):
        raise InputError(f"apply reads each column as the result did, so it takes no --{name}.")
    cover, description = _saved_parts(given.result)
    if _goes_by_rules(given, cover, description):
        matched, scores, notes, rules = _by_rules(given, cover, description)
    else:
        matched, scores, notes, rules = _by_distance(given, cover)
    table = matched.sum().to_frame("matched") if scores is None else score_frame(scores)
    if rules is not None:
        table["rules"] = rules
    with saving(lambda _, path: _save(matched, table, notes, path), None, given.output):
        if given.json:
            print_json(_document(matched, table, notes))
        else:
            _show(matched, table)
        say_notes(notes)


def _saved_parts(path: Path) -> "tuple[Cover | None, Description | None]":
    from neotag.io.result_files import load
    from neotag.results import Cover, Description, Explanation

    saved = load(path)
    if isinstance(saved, Explanation):
        return saved.clustering, saved.description
    if isinstance(saved, Cover):
        return saved, None
    if isinstance(saved, Description):
        return None, saved
    raise InputError(f"{path} holds a {saved.kind}, with neither clusters nor rules of its own to apply.")


def _goes_by_rules(given: Given, cover: "Cover | None", description: "Description | None") -> bool:
    if given.by is not None:
        return given.by == "rules"
    if given.tags or cover is None or (description is not None and "segments" in cover.parameters):
        return True
    if description is None or given.vectors or given.fitted:
        return False
    return description.conditions is not None or cover.space is None


def _by_rules(given: Given, cover: "Cover | None", description: "Description | None") -> _Applied:
    from neotag.evaluation import prediction

    if description is None:
        raise InputError(f"{given.result} holds clusters with no description, so no rules to apply.")
    needed = "tags" if description.conditions is None else "table"
    if _files_of_items(given) != [needed]:
        raise InputError(
            f"These rules were made from --{needed}, so give the new items with --{needed} FILE."
        )
    if needed == "tags":
        parts = read_files(given, "tags", "clusters").parts
        new = parts["tags"]
        truth = parts.get("clusters")
        notes = list(new.notes)
    else:
        new, notes = _read_table(given, given.table)
        truth = _read_truth(given)
    items = prediction.new_items(description, new, truth)
    matched = prediction.predictions(description, items)
    notes += items.notes
    scores = None
    if items.clusters is not None:
        scores, unscored = prediction.scores_on(description, items)
        notes += [*unscored, *prediction.no_better_notes(scores)]
    if cover is not None and cover.centres is not None and not matched.any(axis=1).all():
        way = "--by distance" if needed == "table" else "--vectors or --table in place of --tags"
        notes.append(f"Some items meet no rule; {way} gives them the nearest cluster.")
    return _Applied(matched, scores, notes, list(map(description.in_words, description.rules)))


def _by_distance(given: Given, cover: "Cover | None") -> _Applied:
    from neotag.evaluation.placement import place, space_of
    from neotag.evaluation.prediction import scores_against

    if cover is None:
        raise InputError(f"{given.result} holds only rules, and nothing to measure distances by.")
    space = space_of(cover)
    needed = "vectors" if space.encoding is None else "table"
    if _files_of_items(given) != [needed]:
        raise InputError(
            f"These clusters were found in --{needed}, so give the new items with --{needed} FILE."
        )
    read = _read_vectors if space.encoding is None else _read_table
    new, notes = read(given, given.get(needed))
    fitted = None if given.fitted is None else read(given, given.fitted)[0]
    placed = place(cover, new, fitted, _read_truth(given))
    matched = placed.to_frame(cover)
    notes += placed.notes
    if placed.truth is None:
        return _Applied(matched, None, notes)
    found = {name: column.to_numpy() for name, column in matched.items()}
    scores, unscored = scores_against(placed.truth, placed.items, found)
    return _Applied(matched, scores, [*notes, *unscored])


def _files_of_items(given: Given) -> list[str]:
    return list(filter(given.get, ("tags", "table", "vectors")))


def _read_table(given: Given, path: Path) -> tuple[Any, list[str]]:
    """Only the cells: their roles are those that the result saved."""
    from neotag.cli.file_flags import layout
    from neotag.inputs.table_source import read_table_file

    is_new = path == given.table
    file = read_table_file(
        path,
        id_column=given.id_column,
        ignore_columns=given.ignore_column if is_new else (),
        class_columns=[given.cluster_column] if is_new and not given.clusters else [],
        **layout(given, path, several=bool(given.clusters or given.fitted)),
    )
    return file.columns, list(file.source.all_notes())


def _read_vectors(given: Given, path: Path) -> tuple[Any, list[str]]:
    vectors = read_files(given.but(vectors=path), "vectors", strict=not given.fitted).parts["vectors"]
    return vectors, []


def _read_truth(given: Given) -> Any:
    return read_files(given, "clusters", strict=False).parts["clusters"] if given.clusters else None


def _clusters_of_each(matched: "pd.DataFrame") -> list[list[str]]:
    names = spell(matched.columns)
    return [[names[at] for at in row.nonzero()[0]] for row in matched.to_numpy()]


def _document(matched: "pd.DataFrame", table: "pd.DataFrame", notes: list[str]) -> dict[str, Any]:
    from neotag.results import FORMAT_VERSION

    scores = None
    if "f1" in table:
        scores = table.drop(columns="rules", errors="ignore").rename(index=str).to_dict("index")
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
    counts = matched.sum(axis=1)
    first = matched.head(_SHOWN_ITEMS)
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
