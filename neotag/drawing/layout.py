"""Places in the plane for the nodes of a graph. They depend on the edges alone, never on the clusters."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from neotag.errors import TooLargeError
from neotag.jit import compiled

MAX_NODES = 300_000  # beyond it a node gets too few pulls to find its place
_EXACT_NODES = 150  # Kamada and Kawai's layout takes about a second here, and grows with the square
_SPACED_NODES = 3000  # in a larger crowd nobody looks for a single node
_PULLS_PER_NODE = 400  # more no longer changes the picture
_LEAST_PULLS = 1_000_000  # they cost little, and let a small graph untangle
_MOST_PULLS = 40_000_000  # some seconds
_PUSHES_PER_PULL = 4  # LargeVis takes 5
_START_WIDTH = 15  # in units of the distance at which a pull is strongest
_BATCH = 1 << 17  # pulls that are drawn at once, in a few megabytes


def graph_layout(adjacency: sparse.csr_array, seed: int) -> np.ndarray:
    """A row (x, y) for each node, with neighbours close together. Only small graphs use the weights."""
    n = adjacency.shape[0]
    if n > MAX_NODES:
        raise TooLargeError(f"A layout of {n:,} nodes is past the limit of {MAX_NODES:,}.")
    links = sparse.csr_array(adjacency != 0).astype(float)
    random = np.random.default_rng(seed)
    if n <= _EXACT_NODES:
        points = _by_distances(adjacency, links, random)
    else:
        points = by_neighbours(links, _smooth_start(links, random), random)
    if n <= _SPACED_NODES:
        _space_out(points)
    points -= points.mean(axis=0)
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]  # the long side lies flat


def _by_distances(
    adjacency: sparse.csr_array, links: sparse.csr_array, random: np.random.Generator
) -> np.ndarray:
    """Kamada and Kawai's layout, which leaves room for names."""
    import networkx as nx

    # An edge between nodes with few common neighbours is long, so that dense groups come apart.
    closed = links + sparse.eye_array(links.shape[0])
    common = (closed @ closed).toarray()
    degrees = closed.sum(axis=1)
    similarity = common / np.sqrt(np.outer(degrees, degrees))
    lengths = links.toarray() * (2 - 1.3 * similarity)
    lengths[adjacency.nonzero()] /= strengths(adjacency.data[adjacency.data != 0]) ** 0.7
    distances = csgraph.shortest_path(lengths, directed=False)
    apart = np.isinf(distances)
    distances[apart] = 0.8 * distances[~apart].max() + 1
    graph = nx.from_scipy_sparse_array(links)
    start = dict(enumerate(_smooth_start(links, random)))
    places = nx.kamada_kawai_layout(graph, dict(enumerate(dict(enumerate(row)) for row in distances)), start)
    return np.array([places[node] for node in graph])


def strengths(weights: np.ndarray) -> np.ndarray:
    """Edge weights over the typical one, kept within a range that can be drawn."""
    return np.clip(weights / np.median(weights), 0.4, 2.5) if len(weights) else weights


def _smooth_start(links: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """Noise averaged over neighbours, which is nearly a spectral layout and needs no convergence."""
    walk = sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links
    points = random.normal(size=(links.shape[0], 2))
    for _ in range(40):
        points = points + walk @ points
        points = np.linalg.qr(points - points.mean(axis=0))[0]
    return evened_out(points, random)


def evened_out(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A start in the unit square: ranks, because a few far-flung points would squeeze the rest into a dot."""
    ranks = points.argsort(axis=0).argsort(axis=0) / len(points) - 0.5
    return ranks + random.normal(scale=0.01, size=points.shape)


def by_neighbours(links: sparse.csr_array, start: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Pull sampled edges together and push random pairs apart, as LargeVis does: linear in the nodes."""
    n = links.shape[0]
    degrees = np.diff(links.indptr)
    linked = np.flatnonzero(degrees)
    points = _START_WIDTH * start
    batches = int(np.clip(_PULLS_PER_NODE * n, _LEAST_PULLS, _MOST_PULLS)) // _BATCH
    for batch in range(batches if len(linked) else 0):
        nodes = random.choice(linked, _BATCH)
        neighbours = links.indices[links.indptr[nodes] + random.integers(degrees[nodes])].astype(np.int64)
        strangers = random.integers(n, size=(_BATCH, _PUSHES_PER_PULL))
        _move(points, nodes, neighbours, strangers, 1 - batch / batches, 1 - (batch + 1) / batches)
    return _drawn_in(points)


@compiled
def _move(
    points: np.ndarray,
    nodes: np.ndarray,
    neighbours: np.ndarray,
    strangers: np.ndarray,
    first_rate: float,
    last_rate: float,
) -> None:
    for at in range(len(nodes)):
        rate = 0.5 * (first_rate + (last_rate - first_rate) * at / len(nodes))
        node, other = nodes[at], neighbours[at]
        dx, dy = points[node, 0] - points[other, 0], points[node, 1] - points[other, 1]
        pull = rate / (1 + dx * dx + dy * dy)
        x, y = points[node, 0] - pull * dx, points[node, 1] - pull * dy
        points[other, 0] += pull * dx
        points[other, 1] += pull * dy
        for stranger in strangers[at]:
            if stranger != node:
                dx, dy = x - points[stranger, 0], y - points[stranger, 1]
                square = dx * dx + dy * dy
                push = 2 * rate / ((0.05 + square) * (1 + square))
                x, y = x + push * dx, y + push * dy
        points[node, 0], points[node, 1] = x, y


def _drawn_in(points: np.ndarray) -> np.ndarray:
    """Close up empty rings and draw in the fringe: nothing else holds a small component near the rest."""
    points = points - np.median(points, axis=0)
    radii = np.hypot(*points.T)
    order = radii.argsort()
    steps = np.minimum(np.diff(radii[order], prepend=0), 0.12 * np.quantile(radii, 0.9))
    closed = steps.cumsum()
    rim = np.quantile(closed, 0.95)
    closed = np.minimum(closed, rim + 0.3 * rim * np.log1p(np.maximum(closed - rim, 0) / (0.3 * rim)))
    points[order] *= (closed / np.maximum(radii[order], 1e-12))[:, None]
    return points


def _space_out(points: np.ndarray) -> None:
    """Nudge nodes apart until their marks no longer hide each other."""
    room = 0.52 * np.ptp(points, axis=0).max() / np.sqrt(len(points))
    for _ in range(60):
        first, second = KDTree(points).query_pairs(room, output_type="ndarray").T
        between = points[first] - points[second]
        lengths = np.maximum(np.hypot(*between.T), 1e-12)[:, None]
        nudge = 0.25 * (room - lengths) * between / lengths
        np.add.at(points, first, nudge)
        np.add.at(points, second, -nudge)
