"""What an objective on pairs pays for putting two nodes in one cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class PairWeights:
    """The matrix ``B = links - masses masses'``, held as its sparse part and its part of rank one.

    A division's value, which is to be maximised, is the sum of ``B[i, j]`` over all i and j that share a
    cluster. Each pair counts in both orders, and each node once with itself.

    Attributes
    ----------
    links : nodes x nodes, symmetric, with an empty diagonal. Its entries may have either sign.
    masses : one for each node, none negative.
    """

    links: sparse.csr_array
    masses: np.ndarray

    @classmethod
    def of_modularity(cls, adjacency: sparse.csr_array, resolution: float = 1.0) -> Self:
        """``B = (A - resolution d d' / 2m) / 2m``, so that a division's value is its modularity."""
        degrees = adjacency @ np.ones(adjacency.shape[0])
        total = degrees.sum()
        return cls(sparse.csr_array(adjacency / total), np.sqrt(resolution) * degrees / total)

    @classmethod
    def of_correlation(cls, adjacency: sparse.csr_array) -> Self:
        """``B = A / 2``, so that a division's disagreements are all the positive weight less its value."""
        return cls(sparse.csr_array(adjacency / 2), np.zeros(adjacency.shape[0]))

    @property
    def n(self) -> int:
        return len(self.masses)

    @property
    def total(self) -> float:
        """No two divisions differ in value by more than this."""
        return float(np.abs(self.links.data).sum() + self.masses.sum() ** 2)

    def dense(self) -> np.ndarray:
        """B itself, nodes x nodes."""
        return self.links.toarray() - np.outer(self.masses, self.masses)

    def value(self, labels: np.ndarray) -> float:
        """Of the division in which node i is in cluster ``labels[i]``."""
        row_labels = np.repeat(labels, np.diff(self.links.indptr))
        inside = row_labels == labels[self.links.indices]
        cluster_masses = np.bincount(labels, self.masses)
        return float(self.links.data[inside].sum() - np.square(cluster_masses).sum())
