"""What files that are used together show about how each of them should be read."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from neotag.data import column_names
from neotag.errors import InputError, named
from neotag.inputs.table_source import TableSource
from neotag.io.layout import as_names
from neotag.io.networks import WITH_ATTRIBUTES
from neotag.labels import counted, spell
from neotag.problems import Graph, TagTable, Vectors


def _ids(part: Any) -> list[Any]:
    if isinstance(part, TableSource):
        return list(part.table.items)
    if isinstance(part, Graph | Vectors | TagTable):
        return list(part.items if isinstance(part, TagTable) else part.ids)
    return [item for members in part.values() for item in members]


def corrections(
    parts: Mapping[str, Any], files: Mapping[str, Mapping[str, Any]]
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """The role of each file to read again, the further keywords for its reader, and a note that says why.

    `files` has the keywords that each role was read with.
    """
    read = {role: parts[role] for role in files if getattr(parts[role], "origin", None)}
    for role, part in read.items():
        others = [other for each, other in read.items() if each != role]
        if files[role].get("id_column") is None:
            _check_id_column(part, others)
        if part.origin.numbered and files[role].get("first_id") is None:
            # If no file has ids, the first one's numbering stands.
            with_ids = [other for other in others if not other.origin.numbered]
            first = next(iter(read.values()))
            if with_ids or first is not part:
                yield from _numbering(role, part.origin, with_ids or [first])
        if role == "tags" and part.origin.suffix in WITH_ATTRIBUTES and not files[role].get("tag_column"):
            same = (other.origin for other in others if other.origin.path == part.origin.path)
            for name in filter(None, (origin.cluster_column for origin in same)):
                ignored = [*as_names(files[role].get("ignore_columns", ())), name]
                yield (
                    role,
                    {"ignore_columns": ignored},
                    f"The attribute {name!r} holds the clusters, and is no tag.",
                )


def _check_id_column(part: Any, others: list[Any]) -> None:
    """Refuse to join by one column when another has the very name of the other file's ids."""
    if isinstance(part, Graph):  # the ids beside its edges are those of the edges
        return
    own = column_names.plain(part.origin.id_column)
    for other in (other.origin for other in others if other.origin.id_column):
        name = column_names.plain(other.id_column)
        is_mutual = own in map(column_names.plain, other.ignored)
        if name != own and name in map(column_names.plain, part.origin.ignored) and not is_mutual:
            found = "No column seems to hold ids"
            if part.origin.id_column is not None:
                found = f"The ids seem to be in {part.origin.id_column!r}"
            raise InputError(
                f"{part.origin.path}: {found}, but "
                f"{other.path.name} has them in {other.id_column!r}, which is a column here too; choose "
                f"with {named('id_column')}."
            )


def _numbering(role: str, origin: Any, others: list[Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Rows are numbered from 0 or from 1, whichever alone has room for all the ids of the other files."""
    rows = len(origin.numbered)
    for other in others:
        is_partition = role in ("truth", "clusters") and origin.suffix == other.origin.suffix == ".paj"
        if is_partition and not isinstance(other, Mapping) and len(ids := _ids(other)) == rows:
            yield (
                role,
                {"items": ids},
                f"Its rows are the vertices of {other.origin.path.name}, in their order.",
            )
            return
    used = {str(item) for other in others for item in _ids(other)}
    fitting = [first for first in (0, 1) if used <= set(spell(range(first, first + rows)))]
    if len(fitting) == 1 and fitting[0] != origin.numbered.start:
        why = f"as the ids in {others[0].origin.path.name} are; see {named('first_id')}"
        yield role, {"first_id": fitting[0]}, f"Its rows are numbered from {fitting[0]}, {why}."


def summary(parts: Mapping[str, Any], table: TableSource | None = None) -> str:
    """One line on how much was read, and from which files and columns. Below it, the roles of a table."""
    read = []
    for role, part in parts.items():
        if table is not None and (part is table.truth or getattr(part, "origin", None) is table.origin):
            continue
        if isinstance(part, Graph):
            amount = f"{counted(len(part.ids), 'node')} and {counted(part.adjacency.nnz // 2, 'edge')}"
        elif isinstance(part, Vectors):
            amount = f"{counted(len(part.ids), 'item')} and {counted(part.values.shape[1], 'feature')}"
        elif isinstance(part, TagTable):
            amount = f"{counted(len(set(part.items)), 'item')} and {counted(len(part.tags), 'tag')}"
        elif role in ("truth", "clusters"):
            noun = "true cluster" if role == "truth" else "cluster"
            amount = f"{counted(len(part), noun)} of {counted(len(set(_ids(part))), 'item')}"
        else:
            amount = counted(len(part), "weight" if role == "weights" else "constraint")
        origin = getattr(part, "origin", None)
        read.append(amount if origin is None else f"{amount} from {origin}")
    if table is None:
        return f"Read {', and '.join(read)}."
    read.append(f"{counted(len(table.table.items), 'row')} from {table.origin}")
    return f"Read {', and '.join(read)}:\n{textwrap.indent(str(table.table), '  ')}"
