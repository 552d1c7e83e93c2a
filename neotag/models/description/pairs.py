"""Sets of (cluster, tag) pairs. A *selection*, the tags chosen for each cluster, is one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Pairs:
    """Positions of clusters and tags, sorted by cluster and then by tag.

    Only the pairs are stored, never a clusters x tags array, which can be far larger than the data.
    """

    keys: np.ndarray  # cluster * number of tags + tag
    shape: tuple[int, int]

    @classmethod
    def of(cls, problem: DescriptionProblem, clusters: Any = (), tags: Any = ()) -> Self:
        shape = (len(problem.cluster_names), len(problem.tags))
        return cls(np.zeros(0, np.int64), shape).plus(clusters, tags)

    @classmethod
    def every(cls, problem: DescriptionProblem) -> Self:
        shape = (len(problem.cluster_names), len(problem.tags))
        return cls(np.arange(shape[0] * shape[1]), shape)

    def _keys(self, clusters: Any, tags: Any) -> np.ndarray:
        return np.asarray(clusters, np.int64) * self.shape[1] + np.asarray(tags, np.int64)

    def plus(self, clusters: Any, tags: Any) -> Self:
        # The keys are mostly in order already, which a stable sort profits from and np.union1d does not.
        keys = np.sort(np.append(self.keys, self._keys(clusters, tags)), kind="stable")
        return replace(self, keys=keys[np.diff(keys, prepend=-1) > 0])

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.keys // self.shape[1]

    @cached_property
    def tags(self) -> np.ndarray:
        return self.keys % self.shape[1]

    @cached_property
    def uses(self) -> np.ndarray:
        """For each tag, how many clusters have it."""
        return np.bincount(self.tags, minlength=self.shape[1])

    @cached_property
    def starts(self) -> np.ndarray:
        """Cluster c has the pairs from ``starts[c]`` up to ``starts[c + 1]``."""
        return np.searchsorted(self.clusters, np.arange(self.shape[0] + 1))

    @property
    def lengths(self) -> np.ndarray:
        """For each cluster, how many tags it has."""
        return np.diff(self.starts)

    def tags_of(self, cluster: int) -> np.ndarray:
        return self.tags[self.starts[cluster] : self.starts[cluster + 1]]

    def position(self, clusters: Any, tags: Any) -> np.ndarray:
        """Where each of the given pairs is among these, or -1."""
        wanted = self._keys(clusters, tags)
        at = np.searchsorted(self.keys, wanted)
        return np.where(np.append(self.keys, -1)[at] == wanted, at, -1)

    def has(self, clusters: Any, tags: Any) -> np.ndarray:
        return self.position(clusters, tags) >= 0

    def among(self, other: "Pairs") -> np.ndarray:
        """For each pair, whether `other` has it too."""
        return other.has(self.clusters, self.tags)

    def partners(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each pair (c, a) and each row (a, b) of `links`: the position of the pair, and b."""
        if not len(links):
            return links[:, 0], links[:, 1]
        return link_graph(links, self.shape[1])[self.tags].tocoo().coords

    def closure(self, links: np.ndarray) -> Self:
        """With every pair that a chain of links leads to."""
        at, tags = self.partners(links)
        closed = self
        while not closed.has(clusters := closed.clusters[at], tags).all():
            closed = closed.plus(clusters, tags)
            at, tags = closed.partners(links)
        return closed

    def shared(self) -> sparse.coo_array:
        """For clusters c < d, how many tags they have in common."""
        matrix = sparse.csr_array((np.ones(len(self), np.int64), self.tags, self.starts), self.shape)
        return sparse.triu(matrix @ matrix.T, 1, format="coo")

    def __getitem__(self, kept: np.ndarray | slice) -> Self:
        return replace(self, keys=self.keys[kept])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.clusters.tolist(), self.tags.tolist(), strict=True)


def link_graph(links: np.ndarray, size: int) -> sparse.csr_array:
    """The boolean matrix with an entry for each row (from, to) of `links`."""
    return sparse.csr_array((np.ones(len(links), bool), tuple(links.T.astype(np.int32))), (size, size))
