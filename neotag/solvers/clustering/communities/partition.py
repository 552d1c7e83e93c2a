"""A graph's own division into communities, by modularity. The embedding and ``k="auto"`` start from it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.context import Context
from neotag.models.clustering.pair_weights import PairWeights
from neotag.solvers.clustering.levels import Level, renumbered
from neotag.solvers.clustering.pairs.search import Effort, coarsened, divide

# A community is minor below this share of the size of the median node's community, or if it is a pair.
_MINOR_SHARE, _FEWEST_MEMBERS = 0.1, 3
# The shares of the best modularity that a finer partition must keep, and the growth that is a plateau.
_FINER_KEEPS, _PLATEAU_KEEPS, _PLATEAU_GROWTH = 0.99, 0.96, 1.15
_HIGHEST_RESOLUTION = 256
# Beyond this many stored edges, a formula stands in for shuffling them where the structure is beyond doubt.
_SHUFFLED_EDGES = 100_000


class Partition(NamedTuple):
    """`labels` numbers the `communities` first. Higher labels are small components of the graph."""

    labels: np.ndarray
    communities: int
    modularity: float


class Structure:
    """The partitions of one graph, each found when it is first needed."""

    def __init__(self, adjacency: sparse.csr_array, context: Context) -> None:
        self.adjacency = adjacency
        self.level = Level.of(adjacency)
        self._run = context.run
        self._context = context
        self._found: dict[float, Partition] = {}

    def at(self, resolution: float) -> Partition:
        """The higher the resolution, the smaller the communities."""
        if resolution not in self._found:
            if 1 in self._found and self._run.should_stop:
                return self._found[1]
            labels = self._searched(resolution)
            self._found[resolution] = _without_minors(self.level, labels)
        return self._found[resolution]

    def _searched(self, resolution: float) -> np.ndarray:
        weights = PairWeights.of_modularity(self.adjacency, resolution)
        rng = np.random.default_rng(self._context.seed)
        if resolution < 1:  # mostly a matter of joining whole communities
            return coarsened(weights, self.at(1).labels, rng, self._run)
        return divide(weights, None, rng, self._run, effort=Effort.brief(weights))

    @cached_property
    def natural(self) -> Partition:
        """That of best modularity, or a finer one that keeps nearly all of it.

        Modularity joins small communities in a large graph. If they are real, their number stops growing
        as the resolution rises, and that plateau is worth a little more of it.
        """
        best, finest, resolution = self.at(1).modularity, self.at(1), 2
        while (
            resolution <= _HIGHEST_RESOLUTION and self.at(resolution).modularity >= _PLATEAU_KEEPS * best > 0
        ):
            if self.at(resolution).communities <= _PLATEAU_GROWTH * self.at(resolution // 2).communities:
                return self.at(resolution)
            if self.at(resolution).modularity >= _FINER_KEEPS * best:
                finest = self.at(resolution)
            resolution *= 2
        return finest

    def with_at_least(self, k: int) -> Partition:
        """The coarsest with k communities or more."""
        resolution = 1.0
        while self.at(resolution).communities < k and resolution < _HIGHEST_RESOLUTION:
            resolution *= 2
        return self.at(resolution)

    @property
    def tried(self) -> list[Partition]:
        return list(self._found.values())

    def _shuffled(self) -> "Structure | None":
        """The same edges with one end of each moved at random, which keeps the degrees and nothing else."""
        edges = sparse.triu(self.adjacency, format="coo")
        rows, columns = (
            np.random.default_rng(self._context.seed).permutation(np.concatenate(edges.coords)).reshape(2, -1)
        )
        kept = rows != columns
        half = sparse.csr_array((edges.data[kept], (rows[kept], columns[kept])), shape=edges.shape)
        linked = np.union1d(rows[kept], columns[kept])
        if not kept.any():
            return None
        return Structure(sparse.csr_array(half + half.T)[linked][:, linked], self._context)

    @cached_property
    def chance(self) -> float:
        """The modularity found in a random graph with these degrees."""
        degrees = np.diff(self.adjacency.indptr)
        estimate = float(0.97 * np.sqrt(degrees).mean() / degrees.mean())  # Reichardt and Bornholdt (2006)
        is_beyond_doubt = self.adjacency.nnz > _SHUFFLED_EDGES and self.at(1).modularity > 2 * estimate
        if is_beyond_doubt or self._run.should_stop:
            return estimate
        shuffled = self._shuffled()
        return 0.0 if shuffled is None else shuffled.at(1).modularity


def modularity(communities: Level, resolution: float = 1.0) -> float:
    total = communities.volumes.sum()
    return float(communities.loops.sum() / total - resolution * ((communities.volumes / total) ** 2).sum())


def strongest_columns(links: sparse.csr_array) -> np.ndarray:
    """For each row, the first column with its largest entry; -1 if none is positive.

    SciPy's `argmax` takes a Python step for each row.
    """
    entries = links.tocoo()
    largest = np.zeros(links.shape[0])
    np.maximum.at(largest, entries.row, entries.data)
    is_largest = (entries.data == largest[entries.row]) & (entries.data > 0)
    first = np.full(links.shape[0], links.shape[1], dtype=entries.col.dtype)
    np.minimum.at(first, entries.row[is_largest], entries.col[is_largest])
    return np.where(largest > 0, first, -1)


def _without_minors(level: Level, labels: np.ndarray) -> Partition:
    """Join each minor community to the major one that it has most edges to, if it has any."""
    coarse = level.contracted(labels)
    usual = np.median(coarse.sizes[labels])
    major = coarse.sizes >= max(_MINOR_SHARE * usual, min(usual, _FEWEST_MEMBERS))
    links = sparse.csr_array(coarse.links * major)
    hosts = strongest_columns(links)
    joined = np.where(major | (hosts < 0), np.arange(coarse.n), hosts)
    numbers = renumbered(np.argsort(np.argsort(~major, kind="stable"))[joined])
    return Partition(numbers[labels], int(major.sum()), modularity(coarse.contracted(numbers)))
