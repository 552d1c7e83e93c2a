"""An objective on pairs with k and the constraints: what its search and its relaxations solve."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from neotag.models.clustering.pair_weights import PairWeights


@dataclass(frozen=True, eq=False)
class DivisionModel:
    """Maximise ``constant + weights.value(labels)``. Items that must-links join are one node here.

    Attributes
    ----------
    k : exactly so many clusters, or None for any number.
    apart : in each row, two nodes that may not share a cluster.
    nodes : the node of each item.
    constant : the weight of the links inside the nodes, which every division gets.
    size_range : the fewest and the most items in a cluster, if they are limited. The relaxations ignore it.
    """

    weights: PairWeights
    k: int | None
    apart: np.ndarray
    nodes: np.ndarray
    constant: float = 0.0
    size_range: tuple[int, int] | None = None

    @classmethod
    def of(cls, weights: PairWeights, k: int | None = None) -> Self:
        """Without constraints."""
        return cls(weights, k, np.empty((0, 2), int), np.arange(weights.n))

    @classmethod
    def linked(cls, weights: PairWeights, k: int | None, groups: np.ndarray, cannot_link: np.ndarray) -> Self:
        """`groups` numbers the sets of items that must stay together. No cannot-link lies inside one."""
        members = sparse.csr_array((np.ones(weights.n), (np.arange(weights.n), groups)))
        links = members.T @ weights.links @ members
        inside = links.diagonal()
        between = sparse.csr_array(links - sparse.diags_array(inside))
        merged = PairWeights(between, np.bincount(groups, weights.masses))
        return cls(merged, k, groups[cannot_link], groups, float(inside.sum()))

    @property
    def n(self) -> int:
        return self.weights.n

    def value(self, labels: np.ndarray) -> float:
        return self.constant + self.weights.value(labels)

    def keeps_apart(self, labels: np.ndarray) -> bool:
        return bool((labels[self.apart[:, 0]] != labels[self.apart[:, 1]]).all())

    def may_share(self) -> np.ndarray:
        """Nodes x nodes: 0 for the pairs that are kept apart, and 1 for the others."""
        allowed = np.ones((self.n, self.n))
        allowed[self.apart[:, 0], self.apart[:, 1]] = 0
        allowed[self.apart[:, 1], self.apart[:, 0]] = 0
        return allowed

    @property
    def least_share(self) -> float:
        """The c for which ``X - c 11'`` is positive semidefinite in every division.

        For k clusters U it is 1 / k, since that matrix is then ``U (I - 11' / k) U'``.
        """
        return 0.0 if self.k is None else 1 / self.k
