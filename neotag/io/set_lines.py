"""Files with one set of ids on each line."""

import re
from collections.abc import Iterable

from neotag.errors import InputError
from neotag.io.rows import Record
from neotag.io.source import Source
from neotag.problems.clusters import Clusters

# R and spreadsheets put quotes around whole cells, also between tabs.
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def tabbed_records(source: Source) -> list[Record]:
    """The lines of a format that is plain tabs, and no CSV: a quote, # or % may be part of a name.

    Only a line without a tab can be a comment.
    """
    records = []
    for number, line in enumerate(source.lines(), 1):
        is_comment = line.startswith(("#", "%")) and "\t" not in line
        if line.strip() and not is_comment:
            records.append(Record(number, [_unquoted(cell.strip()) for cell in line.split("\t")]))
    if not records:
        raise InputError("The file is empty, or has only comments.")
    return records


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def read_gmt(source: Source) -> Clusters:
    """Gene sets: a name, a description and the members, between tabs."""
    sets = []
    for record in tabbed_records(source):
        if len(record.cells) < 2:
            raise InputError(
                f"Row {record.number} has no tab; "
                "GMT has a name, a description and the members, between tabs."
            )
        name, _description, *members = record.cells
        sets.append(Record(record.number, [name, *members]))
    source.record(parts="one set a line")
    return sets_by_line(sets, has_names=True)


def sets_by_line(records: Iterable[Record], has_names: bool) -> Clusters:
    clusters = Clusters()
    for number, cells, _ in records:
        ids = [cell for cell in cells if cell]
        name = ids.pop(0).removesuffix(":") if has_names and ids else str(len(clusters))
        if name in clusters:
            raise InputError(f"Row {number} repeats the cluster {name!r}.")
        clusters[name] = tuple(ids)
    return clusters
