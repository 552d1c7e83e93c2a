"""Infomap's .tree and .ftree files."""

from neotag.errors import InputError
from neotag.io.delimited import data_records
from neotag.io.layout import WHITESPACE
from neotag.io.source import Source

SUFFIXES = (".tree", ".ftree")


def read_tree(source: Source) -> list[tuple[str, str]]:
    """(node, top module) for each line, such as ``2:1 0.055 "Enjolras" 58``."""
    pairs = []
    for number, cells, _ in data_records(source, WHITESPACE):
        if cells[0].startswith("*"):  # the rest of an .ftree file has the links between modules
            break
        if len(cells) < 3 or ":" not in cells[0]:
            raise InputError(f"Row {number} is no line of an Infomap tree: a path, a flow and a name.")
        path, _, name = cells[:3]
        top_module = path.partition(":")[0]
        pairs.append((name, top_module))
    source.record(parts="Infomap's top modules")
    return pairs
