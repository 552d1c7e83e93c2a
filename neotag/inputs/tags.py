"""Files of tags: tables, JSON, matrices, ARFF, GMT and the attributes of a graph's nodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

from neotag.data import column_names
from neotag.data.sheet import NONE
from neotag.errors import InputError
from neotag.inputs.json_records import field_values
from neotag.inputs.oddities import case_notes, lookalike_notes
from neotag.inputs.tag_tables import FORMS, read_tag_table
from neotag.io import matrices
from neotag.io.layout import Layout, as_names
from neotag.io.list_cells import split_cells
from neotag.io.set_lines import read_gmt
from neotag.io.source import FilePath, Source, reading
from neotag.labels import spell
from neotag.problems.tags import TagTable, as_tag_table, tags_from_rows


def read_tags(
    path: FilePath,
    *,
    id_column: str | None = None,
    tag_column: str | None = None,
    cluster_column: str | None = None,
    period_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    list_separator: str | None = None,
    form: Literal["long", "table", "lines", "categories"] | None = None,
    label_xml: FilePath | None = None,
    **layout: Unpack[Layout],
) -> TagTable:
    """Read the tags of each item, for `DescriptionProblem.from_tags`. Ids and tags are text.

    Parameters
    ----------
    path : .json, .arff, .gmt, a graph file whose nodes have attributes, or a matrix as .npy, .npz or .mtx;
        anything else is a table, as text, .xlsx or .parquet. Any may be packed.
    id_column, tag_column : by name or by number from 1, if the header does not say. With
        ``id_column="none"`` the rows are numbered.
    cluster_column : a column that names each item's cluster.
    period_column : a column that says when the item had the tag; each period then gets a descriptor.
    ignore_columns : columns that are not tags.
    list_separator : what separates the tags in one cell: a character, ``"space"`` or ``"none"``.
    form : ``"long"`` has a tag or a list of them in one column, ``"table"`` a column for each tag,
        ``"lines"`` an id followed by its tags, and ``"categories"`` a tag ``column=value`` for each cell.
    label_xml : Mulan's list of the label columns of an ARFF file; by default, the .xml beside it.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet``, ``first_id`` and ``node_ids``,
        for ambiguous files.

    Returns
    -------
    TagTable : with ``items``, ``tags``, the sparse boolean ``incidence``, and ``notes``.
    """
    if form not in (None, *FORMS):
        raise InputError(f"The form of a tags file is one of {', '.join(FORMS)}; not {form!r}.")
    per_row = {"clusters": cluster_column, "periods": period_column}
    ignored = as_names(ignore_columns)
    with reading(path, layout) as source:
        if source.suffix == ".json":
            tags = _read_json(source, id_column, tag_column, per_row, list_separator)
        elif source.suffix == ".arff":
            from neotag.inputs.arff_files import Arff

            _refuse_columns(source, [tag_column, period_column], "with that purpose")
            tags = Arff(source, label_xml, id_column, cluster_column, ignored).tags()
        elif source.suffix == ".gmt":
            _refuse_columns(source, [id_column, tag_column, *per_row.values()])
            pairs = [(member, name) for name, members in read_gmt(source).items() for member in members]
            tags = tags_from_rows([member for member, _ in pairs], [name for _, name in pairs])
        elif source.suffix in matrices.SUFFIXES:
            _refuse_columns(source, [id_column, tag_column, *per_row.values()])
            tags = as_tag_table(matrices.read_matrix(source, matrices.FEATURES))
            names = tuple(source.row_ids(len(tags.tags)))
            tags = replace(tags, items=tuple(source.row_ids(len(tags.items))), tags=names)
        else:
            tags = read_tag_table(source, id_column, tag_column, per_row, ignored, list_separator, form)
        if not tags.incidence.nnz:
            raise InputError("No item has a tag.")
    oddities = *lookalike_notes(tags.items), *lookalike_notes(tags.tags), *case_notes(tags.tags)
    return replace(tags, notes=source.all_notes(*tags.notes, *oddities), origin=source.origin)


def _refuse_columns(source: Source, names: Sequence[str | None], which: str = "with names") -> None:
    if given := [name for name in names if type(name) is str and name != NONE]:
        raise InputError(
            f"There is no column {given[0]!r}; this {source.suffix} file has no columns {which}."
        )


def _read_json(
    source: Source,
    id_column: str | None,
    tag_column: str | None,
    per_row: dict[str, str | None],
    separator: str | None,
) -> TagTable:
    content = source.json(numbers_as_text=True)
    if isinstance(content, dict) and "format_version" in content and "status" in content:
        raise InputError("This is a saved result, not a file of tags.")
    extra: dict[str, list[Any]] = {}
    if isinstance(content, list) and content and all(isinstance(record, dict) for record in content):
        ids = field_values(content, id_column, column_names.ITEM, "id_column", required=True)
        held = field_values(content, tag_column, column_names.TAG_LIST + column_names.TAG, "tag_column")
        extra = {
            role: field_values(content, name, (), "") for role, name in per_row.items() if type(name) is str
        }
    elif isinstance(content, dict | list):
        _refuse_columns(source, [tag_column, *per_row.values()])
        ids = list(content) if isinstance(content, dict) else source.row_ids(len(content))
        held = list(content.values()) if isinstance(content, dict) else content
    else:
        raise InputError('Expected an object such as {"item": ["tag", ...]}, or a list of records.')
    texts = [value for value in held if isinstance(value, str)]
    once = len(set(ids)) == len(ids)
    lists = iter(split_cells(texts, separator, plural=False, one_row_each=once, notes=source.notes))
    held = [next(lists) if isinstance(value, str) else value for value in held]
    tags = tags_from_rows(ids, held, **extra)
    return replace(tags, tags=tuple(spell(tags.tags)))
