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
from neotag.solvers.clustering.pairs.moves import Limits, moved, tight_parts
from neotag.solvers.clustering.pairs.pricing import level_of, value_of
from neotag.solvers.clustering.pairs.starts import noise_cells, shaken

# Non-zeros in a row of V. On the public graphs, 4 and 8 gained no more than 2 did in the same time.
_WIDTH = 2
# The graph of the groups is small, so its rows can be wider.
_GROUP_WIDTH = 4
# Cycles go on while one gains this share of the positive links' weight: the fifth decimal of a modularity.
_LEAST_GAIN = 1e-5
# Two starts agree if their values differ by no more than this share of that weight.
_AGREEMENT = 1e-7
# Ways that are tried to join more than k communities into k.
_JOINING_TRIES = 4
# A small graph gets several rounds: as many as fit in so many nodes, where so many links count as a node.
_NODES_FOR_ROUNDS = 4_000
_LINKS_A_NODE = 25
_MOST_ROUNDS = 8
# A cycle over so many stored links takes about a second. A larger graph gets fewer starts, and a brief search
# only as many as fit in this.
_MANY_LINKS = 1_400_000
_STARTS_WITH_MANY_LINKS = 3
_MOST_BRIEF_STARTS = 4
_NO_LIMITS = Limits()


@dataclass(frozen=True)
class Effort:
    """How hard to search.

    Attributes
    ----------
    rounds, starts : the rounds, and the most new starts in each.
    sweeps : the low-rank updates of each node on each level. With none, a cycle is one of Leiden's method.
    first_cycles : the cycles of each start. The first leaves much to the second; after that, another start
        gains more.
    cycles : the most cycles that improve a round's best division.
    """

    rounds: int = 1
    starts: int = 5
    sweeps: int = 2
    first_cycles: int = 2
    cycles: int = 20

    @classmethod
    def for_size(cls, weights: PairWeights) -> Self:
        if weights.links.nnz > _MANY_LINKS:
            return cls(starts=_STARTS_WITH_MANY_LINKS)
        size = max(weights.n, weights.links.nnz // _LINKS_A_NODE)
        return cls(rounds=min(max(_NODES_FOR_ROUNDS // size, 1), _MOST_ROUNDS))

    @classmethod
    def brief(cls, weights: PairWeights) -> Self:
        """For one search of many. It gives up about the fourth decimal of a modularity."""
        starts = min(_MANY_LINKS // max(weights.links.nnz, 1), _MOST_BRIEF_STARTS)
        if starts == 0:
            return cls(starts=1, sweeps=1, first_cycles=1, cycles=0)
        return cls(starts=starts, first_cycles=1, cycles=2)


class Found(NamedTuple):
    value: float
    labels: np.ndarray


def _best(*candidates: Found) -> Found:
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
    start : the labels of a division to improve on. It is first brought to k clusters.
    """
    search = Search.of(level_of(weights), k, effort or Effort.for_size(weights), rng, run)
    best = None if start is None else search.with_k_clusters(renumbered(start))
    for number in range(search.effort.rounds):
        run.report(f"round {number + 1} of {search.effort.rounds}")
        best = search.round(best)
        if run.should_stop:
            break
    assert best is not None
    return best.labels if k else connected(search.level, best.labels)


def coarsened(weights: PairWeights, labels: np.ndarray, rng: np.random.Generator, run: Run) -> np.ndarray:
    """A division of high value that splits no cluster of `labels`. They run from zero without a gap."""
    clusters = level_of(weights).contracted(labels)
    search = Search.of(clusters, None, Effort(), rng, run)
    found = search.from_scratch(with_noise=False, cycles=search.effort.first_cycles)
    return renumbered(found.labels)[labels]


def connected(level: Level, labels: np.ndarray) -> np.ndarray:
    """Split each cluster into its pieces. No positive link is cut, so the value cannot fall."""
    links = level.links
    inside = np.repeat(labels, np.diff(links.indptr)) == labels[links.indices]
    kept = sparse.csr_array((inside & (links.data > 0), links.indices, links.indptr), links.shape, copy=True)
    kept.eliminate_zeros()
    # The links are symmetric, so these are the plain components, found without a transposed copy.
    return connected_components(kept, connection="strong")[1]


@dataclass(frozen=True)
class Search:
    """The settings of a search, and its steps.

    Attributes
    ----------
    scale : the weight of all positive links, or of all links if none is positive.
    width : the most non-zeros in a row of V.
    """

    level: Level
    k: int | None
    effort: Effort
    scale: float
    rng: np.random.Generator
    run: Run
    width: int = _WIDTH
    limits: Limits = _NO_LIMITS

    @classmethod
    def of(cls, level: Level, k: int | None, effort: Effort, rng: np.random.Generator, run: Run) -> Self:
        scale = level.values.sum(where=level.values > 0) or -level.values.sum()
        return cls(level, k, effort, float(scale), rng, run)

    def priced(self, labels: np.ndarray) -> Found:
        return Found(self._value(self.level, labels), labels)

    def _value(self, level: Level, labels: np.ndarray) -> float:
        value = value_of(level, labels)
        if self.limits.price > 0:
            value -= self.limits.cost(np.bincount(labels, level.sizes), self.k is None)
        return value

    def round(self, incumbent: Found | None) -> Found:
        answers = [] if incumbent is None else [incumbent]
        if incumbent is not None and self.effort.starts > 0:
            nearby = self.priced(shaken(incumbent.labels, self.rng))
            answers.append(self.improved(nearby, self.effort.first_cycles))
        values: list[float] = []
        for number in range(self.effort.starts):
            if answers and self.run.should_stop:
                break
            answers.append(self.from_scratch(with_noise=number == 0, cycles=self.effort.first_cycles))
            values = sorted([*values, answers[-1].value])
            # Once the two best starts agree, the graph is an easy one, and others would only repeat them.
            if len(values) > 1 and values[-1] - values[-2] <= _AGREEMENT * self.scale:
                break
        best = self._combined(answers) if len(answers) > 1 and not self.run.should_stop else _best(*answers)
        return self.improved(best, self.effort.cycles)

    def from_scratch(self, with_noise: bool, cycles: int) -> Found:
        if with_noise:
            labels = noise_cells(self.level, self.rng, self.run)
        else:
            labels = np.arange(self.level.n, dtype=np.int32)
        found = replace(self, k=None).improved(self.priced(labels), cycles)
        if self.k is None:
            return found
        return self.improved(self.with_k_clusters(found.labels), cycles)

    def with_k_clusters(self, labels: np.ndarray) -> Found:
        k = self.k
        if k is None:
            return self.priced(labels)
        if labels.max() < k:
            return self.priced(filled(self.level, labels, k))
        communities = replace(self, level=self.level.contracted(labels), width=_GROUP_WIDTH)
        largest = np.argsort(-communities.level.sizes, kind="stable")[:k]
        tries = []
        for _ in range(_JOINING_TRIES):
            hosts = self.rng.integers(k, size=communities.level.n, dtype=np.int32)
            hosts[largest] = np.arange(k)
            tries.append(communities.improved(communities.priced(hosts), self.effort.first_cycles))
        value, hosts = _best(*tries)
        return Found(value, hosts[labels])

    def _combined(self, answers: list[Found]) -> Found:
        """The best division of the groups that no answer splits, from the best answer and from scratch."""
        groups = np.zeros(self.level.n, np.int32)
        for answer in answers:
            both = groups.astype(np.int64) * self.level.n + answer.labels
            groups = np.unique(both, return_inverse=True)[1].astype(np.int32)
        coarse = replace(self, level=self.level.contracted(groups), width=_GROUP_WIDTH)
        best = _best(*answers)
        kept = coarse.improved(Found(best.value, lifted(best.labels, groups)), self.effort.cycles)
        value, labels = _best(kept, coarse.from_scratch(with_noise=False, cycles=self.effort.cycles))
        return Found(value, labels[groups])

    def improved(self, found: Found, cycles: int) -> Found:
        for _ in range(cycles):
            if self.run.should_stop:
                break
            before = found
            found = _best(self._cycle(found.labels), found)
            if found.value <= before.value + _LEAST_GAIN * self.scale:
                break
        return found

    def _cycle(self, labels: np.ndarray) -> Found:
        """Improve the clusters, make each of their tight parts one node, and repeat until none has two."""
        level = self.level
        coarse_nodes = np.arange(level.n)
        while True:
            order = self.rng.permutation(level.n)
            labels = self._on_one_level(level, labels, order)
            parts = renumbered(tight_parts(level, labels, order, self.run))
            if parts.max() == level.n - 1 or self.run.should_stop:
                return Found(self._value(level, labels), labels[coarse_nodes])
            labels = lifted(labels, parts)
            level = level.contracted(parts)
            coarse_nodes = parts[coarse_nodes]

    def _on_one_level(self, level: Level, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        if self.limits.price > 0:  # neither the low-rank model nor an exchange knows of sizes
            return moved(level, labels, self.k, self.limits, order, self.run)
        rounded = self._relaxed_and_rounded(level, labels, order)
        if self.k is None:
            return moved(level, rounded, None, self.limits, order, self.run)
        # Rounding empties the clusters that only k calls for, and those that refill them may be worse.
        tries = [moved(level, filled(level, rounded, self.k), self.k, self.limits, order, self.run)]
        if not np.bincount(rounded, minlength=self.k).all():
            tries.append(moved(level, labels, self.k, self.limits, order, self.run))
        return exchanged(level, max(tries, key=lambda each: value_of(level, each)), self.k, self.run)

    def _relaxed_and_rounded(self, level: Level, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        if self.effort.sweeps == 0:
            return labels
        factor = Factor.of_division(level, labels, self.width)
        for _ in range(self.effort.sweeps):
            factor.sweep(level, order, self.run)
        return factor.rounded(level, order, self.run)
