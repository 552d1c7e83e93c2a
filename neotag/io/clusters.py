"""Files of clusters: long tables, one community a line, membership tables, JSON and saved results."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

from neotag.errors import InputError
from neotag.io import matrices
from neotag.io.headers import Expected
from neotag.io.json_records import field_values
from neotag.io.layout import Layout
from neotag.io.list_cells import split_cells
from neotag.io.long_tables import read_coded
from neotag.io.numerals import is_number
from neotag.io.oddities import lookalike_notes, odd_id_notes
from neotag.io.source import FilePath, Source, from_file, reading
from neotag.io.spreadsheet_text import restore
from neotag.io.tables import Table
from neotag.io.tags import read_wide
from neotag.labels import counted, spell
from neotag.problems import columns
from neotag.problems.clusters import Clusters, as_clusters, group_pairs
from neotag.results import Cover, Explanation, result_from_dict

FORMS = ("long", "lines", "named-lines", "table")
_SAVED_HEADERS = (["item", "cluster"], ["item", "cluster", "tags"])


def read_clusters(
    path: FilePath,
    *,
    id_column: str | None = None,
    cluster_column: str | None = None,
    list_separator: str | None = None,
    form: Literal["long", "lines", "named-lines", "table"] | None = None,
    **layout: Unpack[Layout],
) -> Clusters:
    """Read clusters as a dict ``{name: ids}``, all of them text. They may overlap.

    Parameters
    ----------
    path : a saved cover or explanation, other .json, or labels as .npy; anything else is a table, as
        text or .xlsx. Any may be gzipped.
    id_column, cluster_column : by name or by number from 1, if the header does not say.
    list_separator : what separates several ids or clusters in one cell.
    form : ``"long"`` has a row for each (item, cluster) pair, ``"lines"`` the ids of one cluster on each
        line, ``"named-lines"`` the cluster's name before them, and ``"table"`` a 0/1 column for each cluster.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal`` and ``sheet``, for ambiguous files.
    """
    if form not in (None, *FORMS):
        raise InputError(f"The form of a clusters file is one of {', '.join(FORMS)}; not {form!r}.")
    notes: list[str] = []
    with reading(path, layout.get("encoding")) as source:
        if source.suffix == ".json":
            found = _read_json(source, id_column, cluster_column)
        elif source.suffix in matrices.SUFFIXES:
            found = as_clusters(matrices.read_matrix(source))
        else:
            known = {*columns.ITEM, *columns.MEMBER_LIST, *columns.CLUSTER, *columns.CLUSTER_LIST}
            by_line = form in ("lines", "named-lines")
            expected = Expected(known, [id_column, cluster_column], ragged=True, only_known=by_line)
            table = Table(source, layout, expected)
            item = None if id_column == "none" else table.find(id_column)
            found, notes = (
                _read_table(table, item, table.find(cluster_column), list_separator, form),
                table.notes,
            )
        if not any(found.values()):
            raise InputError("No cluster has a member.")
    clusters = Clusters({str(name): tuple(dict.fromkeys(spell(ids))) for name, ids in found.items()})
    clusters.notes = from_file(path, notes + lookalike_notes(list(clusters)))
    return clusters


def _read_json(source: Source, id_column: str | None, cluster_column: str | None) -> Clusters:
    content = source.json(numbers_as_text=True)
    if isinstance(content, dict) and "format_version" in content:
        result = result_from_dict(source.json())
        if not isinstance(result, Cover | Explanation):
            raise InputError(f"This is a saved {result.kind}, which has no clusters.")
        return as_clusters(result)
    if isinstance(content, list) and content and all(isinstance(record, dict) for record in content):
        ids = field_values(content, id_column, columns.ITEM, "--id-column", required=True)
        held = field_values(
            content, cluster_column, columns.CLUSTER + columns.CLUSTER_LIST, "--cluster-column"
        )
        lists = (names if isinstance(names, list) else [names] for names in held)
        return group_pairs((item, name) for item, names in zip(ids, lists, strict=True) for name in names)
    if (
        isinstance(content, dict)
        and len(content) == 1
        and columns.find_column(list(content), columns.CLUSTER_LIST) == 0
    ):
        content = next(iter(content.values()))
    if not isinstance(content, dict | list):
        raise InputError('Expected an object such as {"cluster": ["id", ...]}, or a list of lists of ids.')
    values = list(content.values()) if isinstance(content, dict) else content
    nested = (member for value in values if isinstance(value, list) for member in value)
    if any(isinstance(value, dict) for value in values) or any(isinstance(m, dict | list) for m in nested):
        raise InputError("The members of a cluster must be a list of ids.")
    return as_clusters(content)


def _read_table(
    table: Table, item: int | None, cluster: int | None, separator: str | None, form: str | None
) -> Clusters:
    if form is None and not table.header and item is None and cluster is None:
        form = _form_without_header(table)
    if form in ("lines", "named-lines"):
        return _read_lines(table, named=form == "named-lines")
    everything = range(len(table.names))
    item = table.known(columns.ITEM + columns.MEMBER_LIST, [cluster]) if item is None else item
    if cluster is None and form != "table":
        cluster = table.known(columns.CLUSTER + columns.CLUSTER_LIST, [item])
    free = [at for at in everything if at not in (item, cluster)]
    if len(free) > 2 - (item is not None or cluster is not None) and not table.names[free[0]]:
        free.pop(0)  # the row numbers that pandas and R write
    if item is None and len(free) > (cluster is None):
        item = free.pop(0)
    if form == "table" or (cluster is None and len(free) > 1 and form is None and _only_flags(table, free)):
        memberships = read_wide(table, item, free, {}).to_dict()
        return group_pairs((member, name) for member, names in memberships.items() for name in names)
    if cluster is None and (not free or (len(free) > 1 and table.header)):
        raise InputError("Name the column of clusters with --cluster-column.")
    return _read_long(table, item, free[0] if cluster is None else cluster, separator)


def _only_flags(table: Table, free: Sequence[int]) -> bool:
    return {row[at].lower() for row in table.sample for at in free} <= {
        "",
        "0",
        "1",
        "0.0",
        "1.0",
        "true",
        "false",
    }


def _form_without_header(table: Table) -> str:
    """A long table repeats its few cluster names down the second column; lines of ids do not."""
    rows = [[cell for cell in record.cells if cell] for record in table.records()]
    lengths, firsts = set(map(len, rows)), [row[0] for row in rows]
    distinct = len(set(firsts))
    if lengths == {1} and distinct < len(rows):
        return "long"
    if max(lengths) == 2:
        seconds = [row[1] for row in rows if len(row) == 2]
        names = set(seconds)
        apart = not any(map(is_number, firsts)) and all(map(is_number, names))
        apart |= all(map(is_number, firsts)) and not any(map(is_number, names))
        if len(names) <= distinct and (len(names) < len(seconds) or apart):
            table.notes.append("Read each row as an id and its cluster; see --clusters-form.")
            return "long"
    elif max(lengths) > 2:
        members = [cell for row in rows for cell in row[1:]]
        named = all(first.endswith(":") for first in firsts) or (
            not any(map(is_number, firsts)) and all(map(is_number, members)) and len(lengths) > 1
        )
        if named and distinct == len(rows):
            return "named-lines"
        repeats = (len({row[at] for row in rows}) for at in range(min(lengths)))
        tabular = len(lengths) == 1 and any(2 * count <= len(rows) > 3 for count in repeats)
        mixed = not any(map(is_number, firsts)) and all(map(is_number, members))
        if not tabular and not mixed and all(len(set(row)) == len(row) for row in rows):
            table.notes.append(f"Read {counted(len(rows), 'line')} as one cluster each; see --clusters-form.")
            return "lines"
    elif len(rows) > 1:
        raise InputError("Each row has one cell, and none repeats; see --delimiter and --clusters-form.")
    raise InputError(
        "The rows may be (item, cluster) pairs or one cluster each; say which with --clusters-form long, "
        "lines or named-lines, or name the ids with --id-column."
    )


def _read_lines(table: Table, named: bool) -> Clusters:
    clusters = Clusters()
    for number, cells, _ in table.records():
        ids = [cell for cell in cells if cell]
        name = ids.pop(0).removesuffix(":") if named else str(len(clusters))
        if name in clusters:
            raise InputError(f"Row {number} repeats the cluster {name!r}.")
        clusters[name] = tuple(ids)
    return clusters


def _read_long(table: Table, item: int | None, cluster: int, separator: str | None) -> Clusters:
    if item == cluster:
        raise InputError("One column is named for both the ids and the clusters.")
    saved = table.names in _SAVED_HEADERS
    if not saved:
        table.note_ignored([item, cluster])
    (names, *ids), _ = read_coded(
        table, [[at] for at in (cluster, item) if at is not None], optional=[cluster]
    )
    rows = len(names.codes)

    def split(at: int, labels: list[str], lists: Sequence[str], other_once: bool) -> list[list[Any]]:
        if table.header and columns.plain(table.names[at]) in lists:
            return split_cells(labels, separator, plural=True, one_row_each=other_once, notes=table.notes)
        if at == cluster and not any(label.startswith("'") for label in labels):
            return split_cells(labels, separator, plural=False, one_row_each=False, notes=table.notes)
        return [[restore(label) if saved else label] if label else [] for label in labels]

    if item is None:
        table.notes.append("Read one cluster a row, for items numbered from 0.")
        members: Any = ([str(row)] for row in range(rows))
    else:
        table.notes += odd_id_notes(ids[0].labels)
        lists = split(item, ids[0].labels, columns.MEMBER_LIST, len(names.labels) == rows)
        members = map(lists.__getitem__, ids[0].codes[:, 0].tolist())
    held = split(cluster, names.labels, columns.CLUSTER_LIST, not ids or len(ids[0].labels) == rows)
    clusters = group_pairs(
        (member, name)
        for of_row, code in zip(members, names.codes[:, 0].tolist(), strict=True)
        for member in of_row
        for name in held[code]
    )
    if "-1" in clusters:
        table.notes.append(
            "'-1' is read as a cluster like the others; leave the cell empty for an item in none."
        )
    return clusters
