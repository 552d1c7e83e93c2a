"""Pajek's .net, .clu and .paj files.

NetworkX's reader needs a line for each vertex, and drops later sections.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from neotag.data.cells import is_whole
from neotag.data.numerals import is_number
from neotag.data.values import to_float
from neotag.errors import InputError
from neotag.io.delimited import data_records
from neotag.io.layout import WHITESPACE
from neotag.io.matrices import check_claim
from neotag.io.network import Attributes, NetworkFile
from neotag.io.network_lines import check_vertices
from neotag.io.rows import Record
from neotag.io.source import Source

_UNNAMED_PARTITION = "cluster"


@dataclass
class _Section:
    """A line such as ``*Vertices 4``, which stands in row `number`, and the rows below it."""

    number: int
    keyword: str
    words: list[str]
    rows: list[Record] = field(default_factory=list)

    @property
    def counts_vertices(self) -> bool:
        return self.keyword == "vertices" and bool(self.words) and all(map(is_whole, self.words[:2]))


def read_pajek(source: Source) -> NetworkFile:
    """The network, with each partition and vector as an attribute, whether it stands before or after."""
    sections = _sections(source)
    network = NetworkFile(name_keys=["label"])
    value_lists: list[tuple[str, _Section]] = []
    # The partition or vector that the next *Vertices belongs to, if not to the network.
    attribute = _UNNAMED_PARTITION if _is_bare_partition(sections) else None
    first_side = 0
    for section in sections:
        if section.keyword in ("partition", "vector"):
            attribute = " ".join(section.words).removesuffix(".clu") or _UNNAMED_PARTITION
        elif section.counts_vertices and attribute:
            value_lists.append((attribute, section))
            attribute = None
        elif section.counts_vertices:
            _add_vertices(network, section)
            first_side = int(section.words[1]) if len(section.words) > 1 else 0
        elif section.keyword in ("edges", "arcs", "edgeslist", "arcslist"):
            _add_edges(network, section)
        elif section.keyword == "matrix":
            _add_matrix(network, section, first_side)
        elif section.keyword != "network":
            raise InputError(
                f"Row {section.number} starts a Pajek section, *{section.keyword}, that cannot be read."
            )
    for name, section in value_lists:
        _add_values(source, network, name, section)
    return network


def _sections(source: Source) -> list[_Section]:
    sections: list[_Section] = []
    for record in data_records(source, WHITESPACE):
        first, *words = record.cells
        if first.startswith("*"):
            sections.append(_Section(record.number, first.lower().removeprefix("*"), words))
        elif sections and not first.startswith("%"):
            sections[-1].rows.append(record)
    return sections


def _is_bare_partition(sections: Sequence[_Section]) -> bool:
    """A .clu file has only *Vertices, with one value a line."""
    return len(sections) == 1 and {len(row.cells) for row in sections[0].rows} == {1}


def _add_vertices(network: NetworkFile, section: _Section) -> None:
    if network.nodes:
        raise InputError(f"Row {section.number} starts a second network; save the one to use on its own.")
    count = int(section.words[0])
    check_claim(count, count, len(section.rows))
    first = 0 if section.rows and section.rows[0].cells[0] == "0" else 1
    network.nodes = {str(first + at): {} for at in range(count)}
    for row in section.rows:
        vertex, *cells = row.cells
        check_vertices(network, row.number, [vertex])
        if cells:
            network.nodes[vertex] = _vertex_attributes(cells[0], cells[1:])


def _vertex_attributes(label: str, cells: Sequence[str]) -> Attributes:
    """After the label come coordinates, perhaps a shape, and pairs of a name and a value."""
    pairs = list(dropwhile(is_number, cells))
    has_shape = len(pairs) % 2 == 1
    if has_shape:
        del pairs[0]
    attributes: Attributes = dict(zip(pairs[::2], pairs[1::2], strict=True))
    attributes["label"] = html.unescape(label) if "&#" in label else label
    return attributes


def _add_values(source: Source, network: NetworkFile, name: str, section: _Section) -> None:
    count = int(section.words[0])
    if len(section.rows) != count or len(network.nodes) not in (0, count):
        raise InputError(
            f"The Pajek partition has {len(section.rows):,} values, and not one for each vertex."
        )
    if not network.nodes:
        network.nodes = {vertex: {} for vertex in source.row_ids(count, usual_first=1)}
    taken = {key for attributes in network.nodes.values() for key in attributes}
    key = name
    copies = 1
    while key in taken:
        copies += 1
        key = f"{name} {copies}"
    for attributes, row in zip(network.nodes.values(), section.rows, strict=True):
        attributes[key] = row.cells[0]


def _add_edges(network: NetworkFile, section: _Section) -> None:
    are_arcs = section.keyword.startswith("arcs")
    if are_arcs and section.rows:
        network.directed = True
    for row in section.rows:
        vertex, *rest = row.cells
        attributes: Attributes = {}
        if section.keyword.endswith("list"):
            others = rest
        else:
            others = rest[:1] or [""]
            if len(rest) > 1 and _is_weight(rest[1]):
                attributes["weight"] = rest[1]
        check_vertices(network, row.number, [vertex, *others])
        for other in others:
            network.add_edge(vertex, other, attributes, undirected=not are_arcs)


def _is_weight(cell: str) -> bool:
    """A word in the weight's place starts the options for drawing, as in ``1 2 c Blue``."""
    return not cell.isalpha() or cell.lower() in ("nan", "inf")


def _add_matrix(network: NetworkFile, section: _Section, first_side: int) -> None:
    """That of a two-mode network has the `first_side` as its rows, and the other as its columns."""
    vertices = list(network.nodes)
    down = vertices[:first_side] if first_side else vertices
    across = vertices[first_side:]
    cells = [cell for row in section.rows for cell in row.cells]
    if len(cells) != len(down) * len(across):
        raise InputError(f"The Pajek matrix has {len(cells):,} cells, not {len(down):,} x {len(across):,}.")
    network.mirrored = True
    for at, cell in enumerate(cells):
        if to_float(cell) != 0:
            row, column = divmod(at, len(across))
            network.add_edge(down[row], across[column], {"weight": cell})
