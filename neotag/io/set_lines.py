"""Files with one set of ids on each line."""

from collections.abc import Iterable

from neotag.errors import InputError
from neotag.io.delimited import data_records
from neotag.io.rows import Record
from neotag.io.source import Source
from neotag.problems.clusters import Clusters


def read_gmt(source: Source) -> Clusters:
    """Gene sets: a name, a description and the members, between tabs."""
    records = data_records(source, "\t")
    if short := [record.number for record in records if len(record.cells) < 2]:
        raise InputError(
            f"Row {short[0]} has no tab; GMT has a name, a description and the members, between tabs."
        )
    source.record(parts="one set a line")
    return sets_by_line(
        (Record(number, [cells[0], *cells[2:]]) for number, cells, _ in records), has_names=True
    )


def sets_by_line(records: Iterable[Record], has_names: bool) -> Clusters:
    clusters = Clusters()
    for number, cells, _ in records:
        ids = [cell for cell in cells if cell]
        name = ids.pop(0).removesuffix(":") if has_names and ids else str(len(clusters))
        if name in clusters:
            raise InputError(f"Row {number} repeats the cluster {name!r}.")
        clusters[name] = tuple(ids)
    return clusters
