"""A graph's own division into communities, by modularity. The embedding and ``k="auto"`` start from it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.problems.objectives import Context
from neotag.solvers.clustering.communities.smoothing import walk
from neotag.solvers.clustering.levels import Level, lifted, louvain, renumbered

# Runs of Louvain that are combined: as many as fit in this many stored edges.
_MOST_RUNS, _EDGES_FOR_RUNS = 8, 1_400_000
_NOISE_COLUMNS, _NOISE_STEPS = 16, 14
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
            rng = np.random.default_rng(self._context.seed)
            if resolution < 1:
                labels = _improved(self.level, rng, self._run, resolution, self.at(1).labels)
            else:
                labels = _consensus(self.level, rng, self._run, resolution, self._cells)
            self._found[resolution] = _without_minors(self.level, labels)
        return self._found[resolution]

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

    @cached_property
    def _cells(self) -> np.ndarray:
        """Nodes on which smoothed noise has the same signs.

        Started from single nodes, Louvain goes astray in a large graph with few triangles.
        """
        step, volumes = walk(self.adjacency, loop=0.1), self.level.volumes
        noise = np.random.default_rng(self._context.seed).standard_normal(
            (len(volumes), _NOISE_COLUMNS), np.float32
        )
        for _ in range(_NOISE_STEPS):
            if self._run.should_stop:
                break
            noise = step @ noise
        signs = np.packbits(noise > np.median(noise[:: 1 + len(noise) // 10_000], axis=0), axis=1)
        return renumbered(signs.view("<u2").ravel())


def _improved(
    level: Level, rng: np.random.Generator, run: Run, resolution: float, labels: np.ndarray
) -> np.ndarray:
    """Louvain from these labels, which stay as they are if there is no time."""
    return renumbered(labels) if run.should_stop else louvain(level, rng, run, resolution, labels)


def _consensus(
    level: Level, rng: np.random.Generator, run: Run, resolution: float, cells: np.ndarray
) -> np.ndarray:
    """Several runs of Louvain, then one on the groups that none of them split, then one on the nodes.

    Moving such groups whole escapes the local optima of single runs (Ovelgönne and Geyer-Schulz, 2013).
    """
    others = min(_MOST_RUNS, _EDGES_FOR_RUNS // len(level.columns)) - 1
    best = _improved(level, rng, run, resolution, cells)
    groups = best
    for _ in range(others):
        labels = louvain(level, rng, run, resolution)
        if run.should_stop:
            return best
        groups = np.unique(groups.astype(np.int64) * level.n + labels, return_inverse=True)[1]
        best = max(best, labels, key=lambda each: modularity(level.contracted(each), resolution))
    if others > 0:
        cores = level.contracted(groups)
        tries = [
            louvain(cores, rng, run, resolution),
            _improved(cores, rng, run, resolution, lifted(best, groups)),
        ]
        best = max(tries, key=lambda each: modularity(cores.contracted(each), resolution))[groups]
    return _improved(level, rng, run, resolution, best)


def modularity(communities: Level, resolution: float = 1.0) -> float:
    total = communities.volumes.sum()
    return float(communities.loops.sum() / total - resolution * ((communities.volumes / total) ** 2).sum())


def _without_minors(level: Level, labels: np.ndarray) -> Partition:
    """Join each minor community to the major one that it has most edges to, if it has any."""
    coarse = level.contracted(labels)
    usual = np.median(coarse.sizes[labels])
    major = coarse.sizes >= max(_MINOR_SHARE * usual, min(usual, _FEWEST_MEMBERS))
    links = sparse.csr_array((coarse.values, coarse.columns, coarse.pointers), shape=(coarse.n, coarse.n))
    links = sparse.csr_array(links * major)
    joined = np.where(major | (links.sum(axis=1) == 0), np.arange(coarse.n), links.argmax(axis=1))
    numbers = renumbered(np.argsort(np.argsort(~major, kind="stable"))[joined])
    return Partition(numbers[labels], int(major.sum()), modularity(coarse.contracted(numbers)))
