"""Which items a description's rules match, whether it was fitted to them or not, and how well."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError, NeotagWarning, named
from neotag.labels import Label, counted, preview, spell
from neotag.problems import TagTable
from neotag.problems.clusters import as_clusters, check_shared
from neotag.problems.conditions import apply_conditions
from neotag.problems.tags import as_tag_table
from neotag.results import Description
from neotag.results.rules import Condition, Rule
from neotag.results.scores import DescriptorScore

if TYPE_CHECKING:
    import pandas as pd


def matches(
    descriptors: Iterable[Sequence[Rule]], tags: Sequence[Label], incidence: sparse.csr_array
) -> Iterator[np.ndarray]:
    """For each descriptor, whether it matches each row. Tags are found by spelling; no row has any other."""
    descriptors = list(descriptors)
    column = {text: at for at, text in enumerate(spell(tags))}
    used = list({str(tag) for rules in descriptors for rule in rules for tag in rule.tags} & column.keys())
    held = incidence[:, [column[text] for text in used]].tocsc()
    holders = dict(zip(used, np.split(held.indices, held.indptr[1:-1]), strict=False))
    nobody = np.zeros(0, int)
    rows = incidence.shape[0]
    for rules in descriptors:
        matched = np.zeros(rows, bool)
        for rule in rules:
            present = [holders.get(str(tag), nobody) for tag in rule.all]
            meeting = present[0] if present else np.arange(rows)
            for others in present[1:]:
                meeting = meeting[np.isin(meeting, others)]
            for tag in rule.none:
                meeting = meeting[~np.isin(meeting, holders.get(str(tag), nobody))]
            matched[meeting] = True
        yield matched


def scored(matched: np.ndarray, members: np.ndarray) -> DescriptorScore:
    """`matched` has an entry for each item, and `members` are positions in it."""
    return DescriptorScore.of(
        len(members), int(np.count_nonzero(matched)), int(matched[members].sum()), len(matched)
    )


def no_better_notes(scores: Mapping[Label, DescriptorScore], where: str = "By F1") -> list[str]:
    """A cluster that holds every item is passed over: no descriptor could beat matching everything."""
    poor = [name for name, score in scores.items() if score.f1 <= score.baseline_f1 < 1]
    if not poor:
        return []
    subject = "descriptor of cluster {} is" if len(poor) == 1 else "descriptors of the clusters {} are"
    return [f"{where}, the {subject.format(preview(poor))} no better than matching every item."]


def new_items(description: Description, new: Any, clusters: Any = None) -> TagTable:
    """Tags or a table, whichever the description was made from, as tags. Its notes are warnings."""
    if not description.rules:
        raise InputError(f"There are no rules to apply: the description's status is {description.status}.")
    used = list(
        dict.fromkeys(tag for rules in description.rules.values() for rule in rules for tag in rule.tags)
    )
    if description.conditions is not None:
        if isinstance(new, TagTable):
            raise InputError("These rules test the columns of a table, so they cannot be applied to tags.")
        conditions = [Condition(**description.conditions[str(tag)]) for tag in used]
        return apply_conditions(new, conditions, clusters, description.columns)
    table = as_tag_table(new)
    if table.periods is not None:
        raise InputError(f"Rules are applied to one period at a time; leave out {named('period_column')}.")
    notes = []
    if used and set(spell(used)).isdisjoint(spell(table.tags)):
        notes.append(
            f"None of the new items has any tag of the rules, such as {preview(used, 3)}; "
            "tags are matched by their exact spelling."
        )
    given = table.clusters if clusters is None else as_clusters(clusters, table.items)
    return replace(table, clusters=given, notes=tuple(notes))


def predictions(description: Description, table: TagTable) -> "pd.DataFrame":
    import pandas as pd

    matched = np.column_stack(list(matches(description.rules.values(), table.tags, table.incidence)))
    return pd.DataFrame(
        matched, pd.Index(table.items, name="item"), pd.Index(description.rules, name="cluster")
    )


def scores_on(description: Description, table: TagTable) -> tuple[dict[Label, DescriptorScore], list[str]]:
    """Each descriptor's score among the table's items that are in some cluster, and notes on the others."""
    if table.clusters is None:
        raise InputError("To be scored, the new items need their clusters: give them, or a cluster column.")
    found = matches(description.rules.values(), table.tags, table.incidence)
    return scores_against(table.clusters, table.items, dict(zip(description.rules, found, strict=True)))


def scores_against(
    truth: Mapping[Label, Sequence[Label]], items: Sequence[Label], found: Mapping[Label, np.ndarray]
) -> tuple[dict[Label, DescriptorScore], list[str]]:
    """`found` says, for each cluster, which of the `items` were given to it."""
    row = {text: at for at, text in enumerate(spell(items))}
    given = {str(name): spell(ids) for name, ids in truth.items()}
    listed = dict.fromkeys(item for ids in given.values() for item in ids)
    check_shared(row, listed, "the new items", "the clusters")
    if given.keys().isdisjoint(spell(found)):
        raise InputError(
            f"The result has the clusters {preview(list(found))}, "
            f"but these are called {preview(list(given))}."
        )
    left_out = {
        "new item": ("in no cluster", [item for item in row if item not in listed]),
        "cluster member": ("not among the new items", [item for item in listed if item not in row]),
    }
    notes = [
        f"Not scored: {counted(len(of), noun)} {why} ({preview(of)})."
        for noun, (why, of) in left_out.items()
        if of
    ]
    scores = {}
    overall = []  # each descriptor's precision, with the items in no cluster as outsiders
    is_listed = np.array([item in listed for item in row])
    for name, matched in found.items():
        is_member = np.zeros(len(row), bool)
        is_member[[row[item] for item in given.get(str(name), ()) if item in row]] = True
        scores[name] = scored(matched[is_listed], np.flatnonzero(is_member[is_listed]))
        if matched[~is_listed].any():
            overall.append(f"{scored(matched, np.flatnonzero(is_member)).precision:.2f} for {str(name)!r}")
    if overall:
        notes.append(f"With the items in no cluster as outsiders, precision is {', '.join(overall)}.")
    return scores, notes


def predict(description: Description, new: Any) -> "pd.DataFrame":
    table = new_items(description, new)
    warn_of(table.notes)
    return predictions(description, table)


def score(description: Description, new: Any, clusters: Any) -> dict[Label, DescriptorScore]:
    table = new_items(description, new, clusters)
    scores, notes = scores_on(description, table)
    warn_of([*table.notes, *notes])
    return scores


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, NeotagWarning, stacklevel=4)
