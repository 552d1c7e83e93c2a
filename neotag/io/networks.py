"""Graph files that list their nodes and edges in a syntax of their own."""

from collections.abc import Callable

from neotag.io import network_lines, network_markup, network_pajek
from neotag.io.network import NetworkFile
from neotag.io.source import Source

WITH_ATTRIBUTES: dict[str, Callable[[Source], NetworkFile]] = {
    ".gml": network_markup.read_gml,
    ".graphml": network_markup.read_xml,
    ".gexf": network_markup.read_xml,
    ".xml": network_markup.read_xml,
    ".paj": network_pajek.read_pajek,
}
READERS = WITH_ATTRIBUTES | {
    ".sif": network_lines.read_sif,
    ".adjlist": network_lines.read_adjacency_lists,
    ".lgl": network_lines.read_lgl,
    ".metis": network_lines.read_metis,
}


def read_network(source: Source) -> NetworkFile:
    return READERS[source.suffix](source)
