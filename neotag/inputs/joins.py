"""What files that are used together show about how each of them should be read."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from neotag.data import column_names
from neotag.data.origin import Origin
from neotag.errors import InputError, named
from neotag.inputs.table_source import TableSource
from neotag.io.layout import as_names
from neotag.io.networks import WITH_ATTRIBUTES
from neotag.labels import Label, counted, spell
from neotag.problems import Graph, TagTable, Vectors
from neotag.problems.clusters import Clusters

Content: TypeAlias = Graph | Vectors | TagTable | Clusters | TableSource


class Correction(NamedTuple):
    """The part whose file is to be read again, the further keywords for its reader, and why."""

    part: str
    keywords: dict[str, Any]
    note: str


class _Read(NamedTuple):
    """What was read from one file."""

    content: Content
    origin: Origin

    def ids(self) -> Sequence[Label]:
        content = self.content
        if isinstance(content, Graph | Vectors):
            return content.ids
        if isinstance(content, TableSource):
            return content.table.items
        if isinstance(content, TagTable):
            return content.items
        return [item for members in content.values() for item in members]


def _origin_of(content: object) -> Origin | None:
    """None for weights, for constraints, and for data that came from no file."""
    return content.origin if isinstance(content, Content) else None


def corrections(parts: Mapping[str, Any], files: Mapping[str, Mapping[str, Any]]) -> Iterator[Correction]:
    """`files` has the keywords that each part was read with."""
    read = {part: _Read(parts[part], origin) for part in files if (origin := _origin_of(parts[part]))}
    for part, file in read.items():
        keywords = files[part]
        others = [other for other in read.values() if other is not file]
        if keywords.get("id_column") is None and not isinstance(file.content, Graph):
            _check_id_column(file.origin, [other.origin for other in others])
        if file.origin.numbered and keywords.get("first_id") is None:
            # If no file has ids, the first one's numbering stands.
            first = next(iter(read.values()))
            with_ids = [other for other in others if not other.origin.numbered]
            if with_ids or first is not file:
                yield from _numbering(part, file.origin, with_ids or [first])
        if part == "tags" and file.origin.suffix in WITH_ATTRIBUTES and not keywords.get("tag_column"):
            same_file = (other.origin for other in others if other.origin.path == file.origin.path)
            for name in filter(None, (origin.cluster_column for origin in same_file)):
                ignored = [*as_names(keywords.get("ignore_columns", ())), name]
                note = f"The attribute {name!r} holds the clusters, and is no tag."
                yield Correction(part, {"ignore_columns": ignored}, note)


def _check_id_column(origin: Origin, others: list[Origin]) -> None:
    """Refuse to join by one column when another has the very name of the other file's ids."""
    own = column_names.plain(origin.id_column)
    for other in (other for other in others if other.id_column):
        name = column_names.plain(other.id_column)
        is_mutual = own in map(column_names.plain, other.ignored)
        if name != own and name in map(column_names.plain, origin.ignored) and not is_mutual:
            found = "No column seems to hold ids"
            if origin.id_column is not None:
                found = f"The ids seem to be in {origin.id_column!r}"
            raise InputError(
                f"{origin.path}: {found}, but {other.path.name} has them in {other.id_column!r}, which is a "
                f"column here too; choose with {named('id_column')}."
            )


def _numbering(part: str, origin: Origin, others: list[_Read]) -> Iterator[Correction]:
    """Rows are numbered from 0 or from 1, whichever alone has room for all the ids of the other files."""
    numbered = origin.numbered or range(0)
    for other in others:
        is_partition = part in ("truth", "clusters") and origin.suffix == other.origin.suffix == ".paj"
        if is_partition and not isinstance(other.content, Clusters) and len(other.ids()) == len(numbered):
            note = f"Its rows are the vertices of {other.origin.path.name}, in their order."
            yield Correction(part, {"items": other.ids()}, note)
            return
    used = {str(item) for other in others for item in other.ids()}
    fitting = [first for first in (0, 1) if used <= set(spell(range(first, first + len(numbered))))]
    if len(fitting) == 1 and fitting[0] != numbered.start:
        why = f"as the ids in {others[0].origin.path.name} are; see {named('first_id')}"
        yield Correction(part, {"first_id": fitting[0]}, f"Its rows are numbered from {fitting[0]}, {why}.")


def summary(parts: Mapping[str, Any], table: TableSource | None = None) -> str:
    """One line on how much was read, and from which files and columns. Below it, the roles of a table."""
    read = []
    for part, content in parts.items():
        origin = _origin_of(content)
        if table is not None and (content is table.truth or origin is table.origin):
            continue
        amount = _amount(part, content)
        read.append(amount if origin is None else f"{amount} from {origin}")
    if table is None:
        return f"Read {', and '.join(read)}."
    read.append(f"{counted(len(table.table.items), 'row')} from {table.origin}")
    return f"Read {', and '.join(read)}:\n{textwrap.indent(str(table.table), '  ')}"


def _amount(part: str, content: Any) -> str:
    if isinstance(content, Graph):
        return f"{counted(len(content.ids), 'node')} and {counted(content.adjacency.nnz // 2, 'edge')}"
    if isinstance(content, Vectors):
        return f"{counted(len(content.ids), 'item')} and {counted(content.values.shape[1], 'feature')}"
    if isinstance(content, TagTable):
        return f"{counted(len(set(content.items)), 'item')} and {counted(len(content.tags), 'tag')}"
    if part in ("truth", "clusters"):
        items = {item for members in content.values() for item in members}
        noun = "true cluster" if part == "truth" else "cluster"
        return f"{counted(len(content), noun)} of {counted(len(items), 'item')}"
    return counted(len(content), "weight" if part == "weights" else "constraint")
