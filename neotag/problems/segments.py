"""What the rules of segments may test: the columns of a table, or tags."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from neotag.data.table import Categories, TypedTable
from neotag.errors import InputError
from neotag.labels import Label, counted, positions, preview, spell
from neotag.problems.conditions import conditions_met
from neotag.problems.tags import TagTable, check_shared_ids
from neotag.results.rules import Condition

RuleSource: TypeAlias = TypedTable | TagTable


def of_items(source: RuleSource, ids: tuple[Label, ...]) -> RuleSource:
    """With a row for each of these items, in their order. An item that the tags lack has no tags."""
    if isinstance(source, TagTable) and source.periods is not None:
        raise InputError("Segments are defined by the tags of one period; leave the period column out.")
    if source.items == ids:
        return source
    row_of = positions(source.items, "item")
    rows = np.array([row_of.get(item, -1) for item in spell(ids)])
    if isinstance(source, TypedTable):
        if absent := [ids[at] for at in np.flatnonzero(rows < 0)]:
            raise InputError(f"The table has no row for {counted(len(absent), 'item')}: {preview(absent)}.")
        return replace(source.take(rows), items=ids)
    check_shared_ids(source, ids)
    no_tags = sparse.csr_array((1, len(source.tags)), dtype=bool)
    incidence = sparse.vstack([source.incidence, no_tags], format="csr")[rows]
    return replace(source, items=ids, incidence=incidence, clusters=None)


def tests_on(source: RuleSource, tests: Sequence[Label]) -> TagTable:
    """Which of these conditions each row of a table meets, or which of these tags each item has."""
    if isinstance(source, TypedTable):
        conditions = [test for test in tests if isinstance(test, Condition)]
        if len(conditions) < len(tests):
            raise InputError("These rules test tags, and not the columns of a table.")
        if absent := {each.column for each in conditions} - source.features.keys():
            raise InputError(f"The table lacks columns that the rules use: {preview(sorted(absent))}.")
        return replace(conditions_met(source.items, source.features, conditions), columns=source.saved())
    column_of = positions(source.tags, "tag")
    if unknown := [tag for tag in spell(tests) if tag not in column_of]:
        raise InputError(f"No item has {preview(unknown)}, which the rules use.")
    return TagTable(source.items, tuple(tests), source.incidence[:, [column_of[tag] for tag in spell(tests)]])


def is_banned(test: Label, ban: Collection[str]) -> bool:
    """A ban names a tag, a column, or one value of a column as in ``region = north``."""
    if not isinstance(test, Condition):
        return str(test) in ban
    return test.column in ban or (isinstance(test.value, str) and f"{test.column} = {test.value}" in ban)


def check_ban(source: RuleSource, ban: Collection[str]) -> None:
    """Refuse a ban that would ban nothing, since it is most likely misspelt."""
    if isinstance(source, TagTable):
        known, what = set(spell(source.tags)), "tag"
    else:
        known, what = set(source.columns), "column, or category of a column"
        for name, values in source.features.items():
            if isinstance(values, Categories):
                known.update(f"{name} = {value}" for value in values.names)
    if unknown := [name for name in ban if name not in known]:
        raise InputError(f"Cannot ban {preview(unknown)}: there is no such {what}.")
