"""Graph formats whose lines are no table: SIF, adjacency lists, LGL and METIS."""

from collections.abc import Iterable, Sequence
from itertools import islice

from neotag.data.cells import is_whole
from neotag.errors import InputError
from neotag.io.delimited import data_records
from neotag.io.layout import WHITESPACE
from neotag.io.matrices import check_claim
from neotag.io.network import Attributes, NetworkFile
from neotag.io.rows import Record
from neotag.io.set_lines import tabbed_records
from neotag.io.source import Source

MULTILINE_REFUSAL = "This is a multiline adjacency list, which is not read; save an edge list."
# Enough lines to tell a format by, and few enough to cost nothing.
_SAMPLED_LINES = 200


def check_vertices(network: NetworkFile, row: int, vertices: Sequence[str]) -> None:
    if unknown := [vertex for vertex in vertices if vertex not in network.nodes]:
        raise InputError(
            f"Row {row} has {unknown[0]!r} where one of the {len(network.nodes):,} vertices should be."
        )


def read_sif(source: Source) -> NetworkFile:
    """Cytoscape's lines of a node, a relation and its other ends. With any tab, names may hold spaces."""
    records = tabbed_records(source) if "\t" in source.text() else data_records(source, WHITESPACE)
    return _read_lists(records, has_relation=True)


def read_adjacency_lists(source: Source) -> NetworkFile:
    """NetworkX's lines of a node and its neighbours."""
    return _read_lists(data_records(source, WHITESPACE), has_relation=False)


def _read_lists(records: Iterable[Record], has_relation: bool) -> NetworkFile:
    network = NetworkFile(mirrored=not has_relation)
    for record in records:
        node, *rest = filter(None, record.cells)
        if node.startswith("#") and not network.nodes:  # NetworkX starts with the command that was run
            continue
        others = rest[1:] if has_relation else rest
        if rest and not others:
            raise InputError(
                f"Row {record.number} of the SIF file has a node and a relation, but no other node."
            )
        if any(cell.startswith("{") for cell in rest):
            raise InputError(MULTILINE_REFUSAL)
        network.nodes.setdefault(node, {})
        for other in others:
            network.add_edge(node, other, {})
    return network


def read_lgl(source: Source) -> NetworkFile:
    """A line ``# node``, and below it a line for each neighbour, with or without a weight."""
    network = NetworkFile()
    node = None
    for number, line in enumerate(source.lines(), 1):
        cells = line.split()
        if not cells:
            continue
        if len(cells) == 2 and cells[0] == "#":
            node = cells[1]
            network.nodes.setdefault(node, {})
        elif node is None or len(cells) > 2:
            raise InputError(
                f"Row {number} of the LGL file is neither '# node' nor a neighbour and its weight."
            )
        else:
            attributes: Attributes = {"weight": cells[1]} if len(cells) == 2 else {}
            network.add_edge(node, cells[0], attributes, undirected=True)
    return network


def read_metis(source: Source) -> NetworkFile:
    """The numbers of nodes and edges, then a line of neighbours for each node. Nodes count from 1."""
    header, *lines = (
        line.split() for line in source.text().lstrip().splitlines() if not line.startswith("%")
    )
    if not _is_metis_header(header):
        raise InputError("A METIS file starts with the numbers of nodes and edges.")
    count, edges = int(header[0]), int(header[1])
    # The code's digits say whether there are node sizes, node weights and edge weights.
    code = int(header[2]) if len(header) > 2 else 0
    weights_of_a_node = int(header[3]) if len(header) > 3 else 1
    node_cells = code // 100 + weights_of_a_node * (code // 10 % 10)
    edge_cells = 1 + code % 10
    if any(lines[count:]) or sum(len(cells[node_cells:]) for cells in lines) != 2 * edges * edge_cells:
        raise InputError(
            f"The lines do not hold the {count:,} nodes and {edges:,} edges that METIS's header states."
        )
    check_claim(count, count, edges)
    network = NetworkFile({str(node): {} for node in range(1, count + 1)}, mirrored=True)
    for node, cells in enumerate(lines, 1):
        for start in range(node_cells, len(cells), edge_cells):
            other, *weight = cells[start : start + edge_cells]
            check_vertices(network, node + 1, [other])
            network.add_edge(str(node), other, {"weight": weight[0]} if weight else {})
    return network


def _is_metis_header(cells: Sequence[str]) -> bool:
    return 2 <= len(cells) <= 4 and all(map(is_whole, cells))


def disguised_format(source: Source) -> str | None:
    """The suffix of LGL or METIS, for such a file under a name that an edge list could have."""
    sample = islice(source.lines(), _SAMPLED_LINES)
    lines = [line.split() for line in sample if line.strip() and line[0] != "%"]
    if len(lines) < 2:
        return None
    if _is_lgl(lines):
        return ".lgl"
    return ".metis" if _is_metis(source, lines) else None


def _is_lgl(lines: list[list[str]]) -> bool:
    """In an edge list with comments of one word, those words are no nodes, or start the lines below them."""
    heads = [cells[1] for cells in lines if cells[0] == "#" and cells[1:]]
    fits = (
        lines[0][0] == "#"
        and len(heads) > 1
        and max(map(len, lines)) == 2
        and lines[1][0] not in ("#", heads[0])
    )
    return fits and any(cells[0] in heads for cells in lines)


def _is_metis(source: Source, lines: list[list[str]]) -> bool:
    """The first line counts the nodes, and each has a line, of any length."""
    header, widths = lines[0], set(map(len, lines[1:]))
    if not _is_metis_header(header):
        return False
    is_regular = source.suffix == ".graph" and int(header[0]) * max(widths) == 2 * int(header[1])
    rows = (line for line in source.lines() if line.strip() and line[0] != "%")
    return (len(widths) > 1 or is_regular) and sum(1 for _ in rows) - 1 <= int(header[0])
