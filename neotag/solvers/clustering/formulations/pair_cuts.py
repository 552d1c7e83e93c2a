"""Inequalities that every division meets, and a given point x breaks.

A *star* is a centre j with a set T of other nodes, its leaves (Grötschel and Wakabayashi, 1990):

    sum_{i in T} x_ij - sum_{i < h in T} x_ih <= 1

With two leaves it is a triangle, and those make a whole-numbered x a division. Larger stars cut off the
halves with which the linear program shares a node among three or more clusters.

A *crowd* is a set of k + 1 nodes. In k clusters two of them must be together (Chopra and Rao, 1993):

    sum_{i < h in T} x_ih >= 1
"""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

# Ten times what the solvers allow an inequality, so that none which the model has is found again.
_LEAST_VIOLATION = 1e-5
# A star or a crowd is worth its many terms only if it is broken by this much.
_WORTHWHILE_VIOLATION = 0.02
# Stars and crowds are grown from each node together with so many others.
_STARTS_A_NODE = 8


Pairs = tuple[tuple[int, int], ...]


class Cut(NamedTuple):
    """The x of the pairs `added`, less those of the pairs `subtracted`, is at most `limit`."""

    added: Pairs
    subtracted: Pairs
    limit: int

    @classmethod
    def star(cls, centre: int, leaves: list[int]) -> Self:
        leaves = sorted(leaves)
        return cls(tuple((centre, leaf) for leaf in leaves), tuple(combinations(leaves, 2)), 1)

    @classmethod
    def crowd(cls, nodes: list[int]) -> Self:
        return cls((), tuple(combinations(sorted(nodes), 2)), -1)

    def excess(self, x: np.ndarray) -> float:
        """By how much x breaks it. Here, as below, x is symmetric and has an empty diagonal."""
        return sum(x[pair] for pair in self.added) - sum(x[pair] for pair in self.subtracted) - self.limit


def broken_triangles(x: np.ndarray, most_a_centre: int, rng: np.random.Generator) -> list[Cut]:
    """For each centre, those that are broken the most. Ties are many, and are drawn by lot."""
    found = []
    for centre, ties in enumerate(x):
        near = np.flatnonzero(ties > _LEAST_VIOLATION)
        excess = np.triu(ties[near, None] + ties[near] - x[np.ix_(near, near)] - 1, 1)
        first, second = np.nonzero(excess > _LEAST_VIOLATION)
        order = np.lexsort((rng.random(len(first)), -excess[first, second].round(6)))[:most_a_centre]
        leaves = zip(near[first[order]].tolist(), near[second[order]].tolist(), strict=True)
        found += [Cut.star(centre, list(pair)) for pair in leaves]
    return found


def broken_stars(x: np.ndarray, rng: np.random.Generator) -> list[Cut]:
    """Some with three or more leaves, grown greedily."""
    found: dict[Cut, None] = {}
    for centre, ties in enumerate(x):
        # Where the triangles hold, a leaf at 0 or 1 adds nothing to a star.
        shared = np.flatnonzero((ties > _LEAST_VIOLATION) & (ties < 1 - _LEAST_VIOLATION))
        for first in rng.permutation(shared)[:_STARTS_A_NODE].tolist():
            star = _grown(x, centre, first, rng.permutation(shared))
            if len(star.added) > 2 and star.excess(x) > _WORTHWHILE_VIOLATION:
                found[star] = None
    return list(found)


def _grown(x: np.ndarray, centre: int, first: int, candidates: np.ndarray) -> Cut:
    """Add the leaf that raises the left side most, while one does. Each candidate is added at most once."""
    leaves = [first]
    gains = x[centre, candidates] - x[first, candidates]
    gains[candidates == first] = -np.inf
    while gains.max() > _LEAST_VIOLATION:
        best = gains.argmax()
        leaves.append(int(candidates[best]))
        gains -= x[candidates[best], candidates]
        gains[best] = -np.inf
    return Cut.star(centre, leaves)


def broken_crowds(x: np.ndarray, k: int, rng: np.random.Generator) -> list[Cut]:
    """Some sets of k + 1 nodes that x keeps apart, grown greedily."""
    found: dict[Cut, None] = {}
    for first, ties in enumerate(x if k < len(x) else ()):
        apart = np.flatnonzero(ties < 1 - _WORTHWHILE_VIOLATION)
        for second in rng.permutation(apart[apart != first])[:_STARTS_A_NODE].tolist():
            nodes = [first, second]
            costs = x[first] + x[second] + _LEAST_VIOLATION * rng.random(len(x))
            while len(nodes) <= k:
                costs[nodes] = np.inf
                nodes.append(int(costs.argmin()))
                costs += x[nodes[-1]]
            crowd = Cut.crowd(nodes)
            if crowd.excess(x) > _WORTHWHILE_VIOLATION:
                found[crowd] = None
    return list(found)
