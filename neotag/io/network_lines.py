"""Graph formats whose lines are no table: Pajek, SIF, adjacency lists, LGL and METIS."""

import html
from collections.abc import Sequence
from itertools import dropwhile, islice

from neotag.data.values import to_float
from neotag.errors import InputError
from neotag.io.delimited import data_records
from neotag.io.layout import WHITESPACE
from neotag.io.matrices import check_claim
from neotag.io.network import NetworkFile
from neotag.io.numerals import is_number, is_whole
from neotag.io.rows import Record
from neotag.io.source import Source

MULTILINE_REFUSAL = "This is a multiline adjacency list, which is not read; save an edge list."


def read_pajek(source: Source) -> NetworkFile:
    """A .net, .clu or .paj file. NetworkX's reader needs a line for each vertex, and drops later sections."""
    sections: list[tuple[Record, list[Record]]] = []
    for record in data_records(source, WHITESPACE):
        if record.cells[0].startswith("*"):
            sections.append((record, []))
        elif sections and not record.cells[0].startswith("%"):
            sections[-1][1].append(record)
    network, attribute, first_side = NetworkFile(name_keys=["label"]), None, 0
    for (number, (keyword, *words), _), rows in sections:
        keyword = keyword.lower().removeprefix("*")
        if keyword in ("partition", "vector"):
            attribute = "cluster" * (not words) + " ".join(words).removesuffix(".clu")
        elif keyword == "vertices" and words and all(map(is_whole, words[:2])):
            is_partition = len(sections) == 1 and rows and all(len(row.cells) == 1 for row in rows)
            if attribute or is_partition:
                _add_values(source, network, attribute or "cluster", int(words[0]), rows)
            elif network.nodes:
                raise InputError(f"Row {number} starts a second network; save the one to use on its own.")
            else:
                _add_vertices(network, int(words[0]), rows)
                first_side = int(words[1]) if words[1:] else 0
        elif keyword in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            _add_pajek_edges(network, keyword, rows, first_side)
            network.directed |= keyword.startswith("arcs") and bool(rows)
            network.mirrored |= keyword == "matrix"
        elif keyword != "network":
            raise InputError(f"Row {number} starts a Pajek section, *{keyword}, that cannot be read.")
    return network


def _add_vertices(network: NetworkFile, count: int, rows: Sequence[Record]) -> None:
    check_claim(count, count, len(rows))
    first = 0 if rows and rows[0].cells[0] == "0" else 1
    network.nodes = {str(first + at): {} for at in range(count)}
    for number, (vertex, *cells), _ in rows:
        _check_vertices(network, number, [vertex])
        # After the label come coordinates, perhaps a shape, and pairs of a name and a value.
        pairs = list(dropwhile(is_number, cells[1:]))
        pairs = pairs[len(pairs) % 2 :]
        label = {"label": html.unescape(cells[0]) if "&#" in cells[0] else cells[0]} if cells else {}
        network.nodes[vertex] = dict(zip(pairs[::2], pairs[1::2], strict=True)) | label


def _add_values(
    source: Source, network: NetworkFile, attribute: str, count: int, rows: Sequence[Record]
) -> None:
    if len(rows) != count or len(network.nodes) not in (0, count):
        raise InputError(f"The Pajek partition has {len(rows):,} values, and not one for each vertex.")
    network.nodes = network.nodes or {vertex: {} for vertex in source.row_ids(count, usual_first=1)}
    for attributes, row in zip(network.nodes.values(), rows, strict=True):
        attributes[attribute] = row.cells[0]


def _add_pajek_edges(network: NetworkFile, keyword: str, rows: Sequence[Record], first_side: int) -> None:
    if (
        keyword == "matrix"
    ):  # that of a two-mode network has one side as its rows, and the other as its columns
        vertices, cells = list(network.nodes), [cell for row in rows for cell in row.cells]
        down, across = vertices[: first_side or None], vertices[first_side:]
        if len(cells) != len(down) * len(across):
            raise InputError(
                f"The Pajek matrix has {len(cells):,} cells, not {len(down):,} x {len(across):,}."
            )
        for at, cell in enumerate(cells):
            if to_float(cell) != 0:
                network.add_edge(down[at // len(across)], across[at % len(across)], {"weight": cell})
        return
    for number, (vertex, *rest), _ in rows:
        others = rest if keyword.endswith("list") else [*rest, ""][:1]
        _check_vertices(network, number, [vertex, *others])
        weight = [
            cell for cell in rest[len(others) :][:1] if not cell.isalpha() or cell.lower() in ("nan", "inf")
        ]
        for other in others:
            network.add_edge(vertex, other, {"weight": weight[0]} if weight else {})


def _check_vertices(network: NetworkFile, row: int, vertices: Sequence[str]) -> None:
    if unknown := [vertex for vertex in vertices if vertex not in network.nodes]:
        raise InputError(
            f"Row {row} has {unknown[0]!r} where one of the {len(network.nodes):,} vertices should be."
        )


def read_sif(source: Source) -> NetworkFile:
    """Cytoscape's lines of a node, a relation and its other ends. With any tab, names may hold spaces."""
    return _read_lists(source, "\t" if "\t" in source.text() else WHITESPACE, relations=1)


def read_adjacency_lists(source: Source) -> NetworkFile:
    """NetworkX's lines of a node and its neighbours."""
    return _read_lists(source, WHITESPACE, relations=0)


def _read_lists(source: Source, delimiter: str, relations: int) -> NetworkFile:
    network = NetworkFile(mirrored=not relations)
    for number, cells, _ in data_records(source, delimiter):
        node, *rest = filter(None, cells)
        if node.startswith("#") and not network.nodes:  # NetworkX starts with the command that was run
            continue
        if rest and not rest[relations:]:
            raise InputError(f"Row {number} of the SIF file has a node and a relation, but no other node.")
        if any(cell.startswith("{") for cell in rest):
            raise InputError(MULTILINE_REFUSAL)
        network.nodes.setdefault(node, {})
        for other in rest[relations:]:
            network.add_edge(node, other, {})
    return network


def read_lgl(source: Source) -> NetworkFile:
    """A line ``# node``, and below it a line for each neighbour, with or without a weight."""
    network, node = NetworkFile(), None
    for number, line in enumerate(source.lines(), 1):
        cells = line.split()
        if len(cells) == 2 and cells[0] == "#":
            network.nodes.setdefault(node := cells[1], {})
        elif cells and (node is None or len(cells) > 2):
            raise InputError(
                f"Row {number} of the LGL file is neither '# node' nor a neighbour and its weight."
            )
        elif cells and node is not None:
            network.add_edge(node, cells[0], {"weight": cells[1]} if cells[1:] else {})
    return network


def read_metis(source: Source) -> NetworkFile:
    """The numbers of nodes and edges, then a line of neighbours for each node. Nodes count from 1."""
    header, *lines = (
        line.split() for line in source.text().lstrip().splitlines() if not line.startswith("%")
    )
    if not 2 <= len(header) <= 4 or not all(map(is_whole, header)):
        raise InputError("A METIS file starts with the numbers of nodes and edges.")
    count, edges, code, constraints = map(int, [*header, *("0", "1")[len(header) - 2 :]])
    # The code's digits say whether there are node sizes, node weights and edge weights.
    skipped, step = code // 100 + constraints * (code // 10 % 10), 1 + code % 10
    if any(lines[count:]) or sum(len(cells[skipped:]) for cells in lines) != 2 * edges * step:
        raise InputError(
            f"The lines do not hold the {count:,} nodes and {edges:,} edges that METIS's header states."
        )
    check_claim(count, count, edges)
    network = NetworkFile({str(node): {} for node in range(1, count + 1)}, mirrored=True)
    for node, cells in enumerate(lines, 1):
        others, weights = cells[skipped::step], cells[skipped + 1 :: step]
        _check_vertices(network, node + 1, others)
        for at, other in enumerate(others):
            network.add_edge(str(node), other, {"weight": weights[at]} if step > 1 and weights[at:] else {})
    return network


def disguised_format(source: Source) -> str | None:
    """The suffix of LGL or METIS, for such a file under a name that an edge list could have."""
    lines = [cells for line in islice(source.lines(), 200) if (cells := line.split()) and line[0] != "%"]
    if len(lines) < 2:
        return None
    return ".lgl" if _is_lgl(lines) else ".metis" if _is_metis(source, lines) else None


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
    if not (2 <= len(header) <= 4 and all(map(is_whole, header))):
        return False
    is_regular = source.suffix == ".graph" and int(header[0]) * max(widths) == 2 * int(header[1])
    rows = (line for line in source.lines() if line.strip() and line[0] != "%")
    return (len(widths) > 1 or is_regular) and sum(1 for _ in rows) - 1 <= int(header[0])
