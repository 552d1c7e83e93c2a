"""The search for a division of high value: low-rank steps inside Leiden's multilevel scheme.

A *cycle* improves a division on ever coarser levels. A *round* runs cycles from several starts, and then
on the groups of nodes that none of their answers splits (Ovelgönne and Geyer-Schulz, 2013).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from neotag.control import Run
from neotag.models.clustering.pair_weights import PairWeights
from neotag.solvers.clustering.levels import Level, lifted, renumbered
from neotag.solvers.clustering.pairs.exact_k import exchanged, filled
from neotag.solvers.clustering.pairs.factor import Factor
from neotag.solvers.clustering.pairs.moves import moved, tight_parts
from neotag.solvers.clustering.pairs.pricing import level_of, links_of, value_of
from neotag.solvers.clustering.pairs.starts import noise_cells

# Non-zeros in a row of V. On the public graphs, 4 and 8 gained no more than 2 did in the same time.
_WIDTH = 2
# The graph of the groups is small, so its rows can be wider.
_GROUP_WIDTH = 4
# Cycles go on while one gains this share of the positive links' weight: the fifth decimal of a modularity.
_LEAST_GAIN = 1e-5
# Ways that are tried to join more than k communities into k.
_JOINING_TRIES = 4
# A small graph gets several rounds: as many as fit in so many nodes, where so many links count as a node.
_NODES_FOR_ROUNDS = 4_000
_LINKS_A_NODE = 25
_MOST_ROUNDS = 8
# A brief search has as many starts as fit in so many stored links, which take about a second.
_LINKS_FOR_BRIEF_STARTS = 1_400_000
_MOST_BRIEF_STARTS = 4


@dataclass(frozen=True)
class Effort:
    """How hard to search.

    Attributes
    ----------
    rounds, starts : the rounds, and the new starts in each.
    sweeps : the low-rank updates of each node on each level. With none, a cycle is one of Leiden's method.
    first_cycles : the cycles of each start. The first leaves much to the second; after that, another start
        gains more.
    cycles : the most cycles that improve a round's best division.
    """

    rounds: int = 1
    starts: int = 3
    sweeps: int = 2
    first_cycles: int = 2
    cycles: int = 20

    @classmethod
    def for_size(cls, weights: PairWeights) -> Self:
        size = max(weights.n, weights.links.nnz // _LINKS_A_NODE)
        return cls(rounds=min(max(_NODES_FOR_ROUNDS // size, 1), _MOST_ROUNDS))

    @classmethod
    def brief(cls, weights: PairWeights) -> Self:
        """For one search of many. It gives up about the fourth decimal of a modularity."""
        starts = min(_LINKS_FOR_BRIEF_STARTS // max(weights.links.nnz, 1), _MOST_BRIEF_STARTS)
        if starts == 0:
            return cls(starts=1, sweeps=1, first_cycles=1, cycles=0)
        return cls(starts=starts, first_cycles=1, cycles=2)


class _Found(NamedTuple):
    value: float
    labels: np.ndarray


def _best(*candidates: _Found) -> _Found:
    return max(candidates, key=lambda each: each.value)


def divide(
    weights: PairWeights,
    k: int | None,
    rng: np.random.Generator,
    run: Run,
    start: np.ndarray | None = None,
    effort: Effort | None = None,
) -> np.ndarray:
    """Each node's cluster, numbered from zero. If the run must stop, the best division so far.

    Parameters
    ----------
    k : exactly so many clusters. With None there are as many as is best, each connected by positive links.
    start : the labels of a division to improve on. If k is a number, it has k clusters.
    """
    effort = effort or Effort.for_size(weights)
    level = level_of(weights)
    least_gain = _LEAST_GAIN * level.values.sum(where=level.values > 0)
    search = _Search(level, k, effort, _WIDTH, least_gain, rng, run)
    best = None if start is None else search.priced(renumbered(start))
    for _ in range(effort.rounds):
        best = search.round(best)
        run.report(f"value {best.value:.6g}")
        if run.should_stop:
            break
    assert best is not None
    return best.labels if k else _connected(level, best.labels)


def _connected(level: Level, labels: np.ndarray) -> np.ndarray:
    """Split each cluster into its pieces. No positive link is cut, so the value cannot fall."""
    links = links_of(level)
    inside = np.repeat(labels, np.diff(links.indptr)) == labels[links.indices]
    kept = sparse.csr_array((inside & (links.data > 0), links.indices, links.indptr), links.shape, copy=True)
    kept.eliminate_zeros()
    # The links are symmetric, so these are the plain components, found without a transposed copy.
    return connected_components(kept, connection="strong")[1]


@dataclass(frozen=True)
class _Search:
    level: Level
    k: int | None
    effort: Effort
    width: int
    least_gain: float
    rng: np.random.Generator
    run: Run

    def priced(self, labels: np.ndarray) -> _Found:
        return _Found(value_of(self.level, labels), labels)

    def round(self, incumbent: _Found | None) -> _Found:
        answers = [] if incumbent is None else [incumbent]
        for number in range(self.effort.starts):
            if answers and self.run.should_stop:
                break
            answers.append(self._from_scratch(with_noise=number == 0, cycles=self.effort.first_cycles))
        best = self._combined(answers) if len(answers) > 1 and not self.run.should_stop else _best(*answers)
        return self._improved(best, self.effort.cycles)

    def _from_scratch(self, with_noise: bool, cycles: int) -> _Found:
        if with_noise:
            labels = noise_cells(self.level, self.rng, self.run)
        else:
            labels = np.arange(self.level.n, dtype=np.int32)
        found = replace(self, k=None)._improved(self.priced(labels), cycles)
        if self.k is None:
            return found
        return self._improved(self._with_k_clusters(found.labels, self.k), cycles)

    def _with_k_clusters(self, labels: np.ndarray, k: int) -> _Found:
        if labels.max() < k:
            return self.priced(filled(self.level, labels, k))
        communities = replace(self, level=self.level.contracted(labels), width=_GROUP_WIDTH)
        largest = np.argsort(-communities.level.sizes, kind="stable")[:k]
        tries = []
        for _ in range(_JOINING_TRIES):
            joined = self.rng.integers(k, size=communities.level.n, dtype=np.int32)
            joined[largest] = np.arange(k)
            tries.append(communities._improved(communities.priced(joined), self.effort.first_cycles))
        value, joined = _best(*tries)
        return _Found(value, joined[labels])

    def _combined(self, answers: list[_Found]) -> _Found:
        """The best division of the groups that no answer splits, from the best answer and from scratch."""
        groups = np.zeros(self.level.n, np.int32)
        for answer in answers:
            both = groups.astype(np.int64) * self.level.n + answer.labels
            groups = np.unique(both, return_inverse=True)[1].astype(np.int32)
        coarse = replace(self, level=self.level.contracted(groups), width=_GROUP_WIDTH)
        best = _best(*answers)
        kept = coarse._improved(_Found(best.value, lifted(best.labels, groups)), self.effort.cycles)
        value, labels = _best(kept, coarse._from_scratch(with_noise=False, cycles=self.effort.cycles))
        return _Found(value, labels[groups])

    def _improved(self, found: _Found, cycles: int) -> _Found:
        for _ in range(cycles):
            if self.run.should_stop:
                break
            before = found
            found = _best(self._cycle(found.labels), found)
            if found.value <= before.value + self.least_gain:
                break
        return found

    def _cycle(self, labels: np.ndarray) -> _Found:
        """Improve the clusters, make each of their tight parts one node, and repeat until none has two."""
        level = self.level
        coarse_nodes = np.arange(level.n)
        while True:
            order = self.rng.permutation(level.n)
            labels = self._on_one_level(level, labels, order)
            parts = renumbered(tight_parts(level, labels, order, self.run))
            if parts.max() == level.n - 1 or self.run.should_stop:
                return _Found(value_of(level, labels), labels[coarse_nodes])
            labels = lifted(labels, parts)
            level = level.contracted(parts)
            coarse_nodes = parts[coarse_nodes]

    def _on_one_level(self, level: Level, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        rounded = self._relaxed_and_rounded(level, labels, order)
        if self.k is None:
            return moved(level, rounded, None, order, self.run)
        # Rounding empties the clusters that only k calls for, and those that refill them may be worse.
        tries = [moved(level, filled(level, rounded, self.k), self.k, order, self.run)]
        if not np.bincount(rounded, minlength=self.k).all():
            tries.append(moved(level, labels, self.k, order, self.run))
        return exchanged(level, max(tries, key=lambda each: value_of(level, each)), self.k, self.run)

    def _relaxed_and_rounded(self, level: Level, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        if self.effort.sweeps == 0:
            return labels
        factor = Factor.of_division(level, labels, self.width)
        for _ in range(self.effort.sweeps):
            factor.sweep(level, order, self.run)
        return factor.rounded(level, order, self.run)
