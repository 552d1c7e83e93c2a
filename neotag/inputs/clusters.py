"""Files of clusters: long tables, one community a line, membership tables, JSON and saved results."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np

from neotag.data import column_names
from neotag.data.attributes import DRAWING
from neotag.data.cells import counts_rows, is_whole
from neotag.data.cluster_columns import cluster_columns
from neotag.data.ids import check_one_id_column
from neotag.data.numerals import is_number
from neotag.data.tag_columns import TagColumns
from neotag.errors import InputError, named
from neotag.inputs.json_records import field_values
from neotag.inputs.oddities import gap_word_notes, lookalike_notes, odd_id_notes
from neotag.inputs.tag_tables import read_wide
from neotag.io import infomap, matrices
from neotag.io.headers import Expected
from neotag.io.layout import Layout
from neotag.io.list_cells import are_literals, split_cells
from neotag.io.set_lines import read_gmt, sets_by_line
from neotag.io.source import FilePath, Source, reading
from neotag.io.spreadsheet_text import restore
from neotag.io.table_values import read_columns
from neotag.io.tables import Table
from neotag.labels import counted, preview, spell
from neotag.notes import Detail
from neotag.problems.clusters import Clusters, as_clusters, group_pairs
from neotag.results import Cover, Explanation, result_from_dict

FORMS = ("long", "lines", "named-lines", "item-lines", "table")
_USUAL_NAMES = {
    *column_names.ITEM,
    *column_names.MEMBER_LIST,
    *column_names.CLUSTER,
    *column_names.CLUSTER_LIST,
}
_SAVED_HEADERS = (["item", "cluster"], ["item", "cluster", "tags"])


def read_clusters(
    path: FilePath,
    *,
    id_column: str | None = None,
    cluster_column: str | None = None,
    list_separator: str | None = None,
    form: Literal["long", "lines", "named-lines", "item-lines", "table"] | None = None,
    items: Sequence[str] | None = None,
    **layout: Unpack[Layout],
) -> Clusters:
    """Read clusters as a dict ``{name: ids}``, all of them text. They may overlap.

    Parameters
    ----------
    path : a saved cover or explanation, other .json, .gmt, .clu, Infomap's .tree, .arff, a graph file
        whose nodes have attributes, or labels as .npy or .npz; anything else is a table, as text, .xlsx or
        .parquet. Any may be packed.
    id_column, cluster_column : by name or by number from 1, if the header does not say. In a graph file,
        `cluster_column` is an attribute of the nodes.
    list_separator : what separates several ids or clusters in one cell.
    form : ``"long"`` has a row for each (item, cluster) pair, ``"lines"`` the ids of one cluster on each
        line, ``"named-lines"`` the cluster's name before them, ``"item-lines"`` an id followed by its
        clusters, and ``"table"`` a 0/1 column for each cluster.
    items : for a file without ids, the id of each row, such as ``graph.ids`` for a .clu file.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet``, ``first_id`` and ``node_ids``,
        for ambiguous files.
    """
    if form not in (None, *FORMS):
        raise InputError(f"The form of a clusters file is one of {', '.join(FORMS)}; not {form!r}.")
    with reading(path, layout) as source:
        source.given_ids = items
        if source.suffix == ".json":
            found = _read_json(source, id_column, cluster_column)
        elif source.suffix == ".gmt":
            found = read_gmt(source)
        elif source.suffix in infomap.SUFFIXES:
            found = group_pairs(infomap.read_tree(source))
        elif source.suffix == ".arff":
            from neotag.inputs.arff_files import Arff

            found = Arff(source, None, id_column, cluster_column, ()).classes()
        elif source.suffix in matrices.SUFFIXES:
            found = _from_matrix(source)
        else:
            by_line = form is not None and form.endswith("lines")
            table = Table(
                source, Expected(_USUAL_NAMES, [id_column, cluster_column], ragged=True, only_known=by_line)
            )
            found = _read_table(
                table, table.find(id_column), table.find(cluster_column), list_separator, form
            )
        if not any(found.values()):
            raise InputError("No cluster has a member.")
    clusters = Clusters({str(name): tuple(dict.fromkeys(spell(ids))) for name, ids in found.items()})
    clusters.notes = source.all_notes(*lookalike_notes(list(clusters)))
    clusters.origin = source.origin
    clusters.cover = found.cover if isinstance(found, Clusters) else None
    return clusters


def _from_matrix(source: Source) -> Clusters:
    matrix = matrices.read_matrix(source, matrices.LABELS)
    by_row = matrix.ndim == 1 or (
        matrix.ndim == 2 and (hasattr(matrix, "nnz") or np.isin(matrix, (0, 1)).all())
    )
    return as_clusters(matrix, source.row_ids(matrix.shape[0]) if by_row else None)


def _form_option(form: Any = ...) -> str:
    return named("form", form, flag="--clusters-form" if form is ... else f"--clusters-form {form}")


def _cluster_option() -> str:
    return named("cluster_column", flag="--cluster-column, or --truth-column for the truth")


def _read_json(source: Source, id_column: str | None, cluster_column: str | None) -> Clusters:
    content = source.json(numbers_as_text=True)
    if isinstance(content, dict) and "format_version" in content:
        result = result_from_dict(source.json())
        if not isinstance(result, Cover | Explanation):
            raise InputError(f"This is a saved {result.kind}, which has no clusters.")
        return as_clusters(result)
    if isinstance(content, list) and content and all(isinstance(record, dict) for record in content):
        ids = field_values(content, id_column, column_names.ITEM, "id_column", required=True)
        held = field_values(
            content, cluster_column, column_names.CLUSTER + column_names.CLUSTER_LIST, "cluster_column"
        )
        lists = (names if isinstance(names, list) else [names] for names in held)
        return group_pairs((item, name) for item, names in zip(ids, lists, strict=True) for name in names)
    if (
        isinstance(content, dict)
        and len(content) == 1
        and column_names.find_column(list(content), column_names.CLUSTER_LIST) == 0
    ):
        content = next(iter(content.values()))
    if not isinstance(content, dict | list):
        raise InputError('Expected an object such as {"cluster": ["id", ...]}, or a list of lists of ids.')
    values = list(content.values()) if isinstance(content, dict) else content
    nested = (member for value in values if isinstance(value, list) for member in value)
    if any(isinstance(value, dict) for value in values) or any(isinstance(m, dict | list) for m in nested):
        raise InputError("The members of a cluster must be a list of ids.")
    is_labels = isinstance(content, list) and not any(isinstance(value, list) for value in content)
    return as_clusters(content, source.row_ids(len(content)) if is_labels else None)


def _read_table(
    table: Table, item: int | None, cluster: int | None, separator: str | None, form: str | None
) -> Clusters:
    if form is None and not table.header and item is None and cluster is None:
        form = _form_without_header(table)
    if form == "item-lines":
        table.source.record(parts="an id and its clusters a line")
        return group_pairs((cells[0], name) for _, cells, _ in table.records() for name in cells[1:])
    if form in ("lines", "named-lines"):
        table.source.record(parts="one cluster a line")
        return sets_by_line(table.records(), has_names=form == "named-lines")
    if table.of_nodes:
        return _read_long(table, item or 0, _attribute(table) if cluster is None else cluster, separator)
    found = cluster_columns(table, item, cluster, wide=form == "table")
    if form == "table" or (found.cluster is None and form is None and _are_memberships(table, found.rest)):
        memberships = read_wide(table, TagColumns(found.item, found.rest)).to_dict()
        table.record_use(found.item, {"clusters": found.rest}, note=False)
        return group_pairs((member, name) for member, names in memberships.items() for name in names)
    if found.cluster is None:
        raise InputError(f"Name the column of clusters with {_cluster_option()}.")
    if found.item is not None and item is None:
        check_one_id_column(table, found.item, found.rest)
    return _read_long(table, found.item, found.cluster, separator)


def _are_memberships(table: Table, places: Sequence[int]) -> bool:
    return len(places) > 1 and all(map(table.is_binary, places))


def _attribute(table: Table) -> int:
    """The attribute of a graph's nodes that is named like clusters, or the only one that could hold them."""
    found = table.known(column_names.CLUSTER_ATTRIBUTE)
    places = [at for at, name in enumerate(table.names) if at and name not in DRAWING]
    repeating = [at for at in places if 1 < len(set(table.column(at))) < len(table.sample)]
    if found is None and len(places) != 1 and len(repeating) != 1:
        raise InputError(
            f"The nodes have the attributes {preview(table.names[1:], 8)}; choose with {_cluster_option()}."
        )
    return (repeating or places)[0] if found is None else found


def _form_without_header(table: Table) -> str:
    """A long table repeats its few cluster names down the second column; lines of ids do not."""
    rows = [[cell for cell in record.cells if cell] for record in table.records()]
    lengths = set(map(len, rows))
    firsts = [row[0] for row in rows]
    distinct = len(set(firsts))
    if lengths == {1} and distinct < len(rows):
        return "long"
    # LFR's benchmark has a line for each node, in order, with its one community or several.
    few_names = 2 * len({cell for row in rows for cell in row[1:]}) <= len(rows)
    if min(lengths) <= 2 < max(lengths) and few_names and counts_rows(firsts):
        table.notes.append(f"Read each line as an id followed by its clusters; see {_form_option()}.")
        return "item-lines"
    if max(lengths) == 2:
        seconds = [row[1] for row in rows if len(row) == 2]
        names = set(seconds)
        if _lists_numbers(seconds):
            seconds = " ".join(seconds).split()
            names = set(seconds)
        apart = not any(map(is_number, firsts)) and all(map(is_number, names))
        apart |= all(map(is_number, firsts)) and not any(map(is_number, names))
        if len(names) <= distinct and (len(names) < len(seconds) or apart):
            table.notes.append(Detail(f"Read each row as an id and its cluster; see {_form_option()}."))
            return "long"
    elif max(lengths) > 2:
        members = [cell for row in rows for cell in row[1:]]
        has_names = all(first.endswith(":") for first in firsts) or (
            not any(map(is_number, firsts)) and all(map(is_number, members)) and len(lengths) > 1
        )
        if has_names and distinct == len(rows):
            return "named-lines"
        repeats = (len({row[at] for row in rows}) for at in range(min(lengths)))
        tabular = len(lengths) == 1 and any(2 * count <= len(rows) > 3 for count in repeats)
        mixed = not any(map(is_number, firsts)) and all(map(is_number, members))
        if not tabular and not mixed and all(len(set(row)) == len(row) for row in rows):
            table.notes.append(
                f"Read {counted(len(rows), 'line')} as one cluster each; see {_form_option()}."
            )
            return "lines"
    elif len(rows) > 1:
        raise InputError(
            f"Each row has one cell, and none repeats; see {named('delimiter')} and {_form_option()}."
        )
    raise InputError(
        f"The rows may be (item, cluster) pairs or one cluster each; say which with {_form_option('long')}, "
        f"lines, named-lines or item-lines, or name the ids with {named('id_column')}."
    )


def _lists_numbers(cells: Sequence[str]) -> bool:
    """Whether cells such as ``1 2`` list the numbers of clusters, which then recur."""
    distinct = [cell.split() for cell in set(cells)]
    pieces = [piece for each in distinct for piece in each]
    return (
        any(each[1:] for each in distinct) and all(map(is_whole, pieces)) and len(set(pieces)) < len(pieces)
    )


def _read_long(table: Table, item: int | None, cluster: int, separator: str | None) -> Clusters:
    if item == cluster:
        raise InputError("One column is named for both the ids and the clusters.")
    saved = table.names in _SAVED_HEADERS
    table.record_use(item, {"clusters": [cluster]}, not saved)
    table.source.record(cluster_column=table.names[cluster])
    (names, *ids), _ = read_columns(
        table, [[at] for at in (cluster, item) if at is not None], optional=[cluster]
    )
    rows = len(names.codes)

    def split(at: int, labels: list[str], lists: Sequence[str], other_once: bool) -> list[list[Any]]:
        if table.header and column_names.plain(table.names[at]) in lists:
            return split_cells(labels, separator, plural=True, one_row_each=other_once, notes=table.notes)
        if (
            at == cluster
            and separator is None
            and table.delimiter is None
            and not saved
            and are_literals(labels)
        ):
            return split_cells(labels, None, plural=True, one_row_each=True, notes=table.notes)
        if at == cluster and separator is None and not saved and _lists_numbers(labels):
            table.notes.append(f"Split the clusters' numbers at spaces; see {named('list_separator')}.")
            return [label.split() for label in labels]
        if at == cluster and not any(label.startswith("'") for label in labels):
            return split_cells(labels, separator, plural=False, one_row_each=False, notes=table.notes)
        return [[restore(label) if saved else label] if label else [] for label in labels]

    if item is None:
        table.notes.append(Detail("Read one cluster a row, for the items in their order."))
        members: Any = ([item] for item in table.source.row_ids(rows))
    else:
        table.notes += odd_id_notes(ids[0].labels)
        lists = split(item, ids[0].labels, column_names.MEMBER_LIST, len(names.labels) == rows)
        members = map(lists.__getitem__, ids[0].codes[:, 0].tolist())
    held = split(cluster, names.labels, column_names.CLUSTER_LIST, not ids or len(ids[0].labels) == rows)
    clusters = group_pairs(
        (member, name)
        for of_row, code in zip(members, names.codes[:, 0].tolist(), strict=True)
        for member in of_row
        for name in held[code]
    )
    if not saved:
        table.notes += gap_word_notes(list(clusters), "cluster")
    if "-1" in clusters:
        table.notes.append(
            "'-1' is read as a cluster like the others; leave the cell empty for an item in none."
        )
    return clusters
