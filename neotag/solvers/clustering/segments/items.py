"""What the searches for segments work on: a point for each item, and its rank in each feature."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from neotag.solvers.clustering.kmeans import indicator

# The searches run on about so many items and dimensions. A threshold is then right to about a thousandth
# of the items, and is moved to its best place on all of them afterwards.
_SEARCHED_ITEMS = 3_000
_SEARCHED_DIMENSIONS = 32


class Side(NamedTuple):
    """One side of a cut: the items whose rank in `feature` is `above` `rank`, or else at most `rank`."""

    feature: int
    rank: int
    above: bool


Box: TypeAlias = tuple[Side, ...]
"""The items that are on all of these sides. Without any, it is every item."""


@dataclass(frozen=True, eq=False)
class Items:
    """Items to be grouped by their points, and told apart by their features.

    Attributes
    ----------
    points : items x dimensions.
    ranks : features x items; whole numbers from 0, which are equal where the values are.
    weights : how many items each stands for. They are 1 except in a sample.
    """

    points: np.ndarray
    ranks: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, ranks: np.ndarray) -> Self:
        # The searches subtract large sums from each other, which loses fewer digits around the origin.
        centred = np.ascontiguousarray(points - points.mean(axis=0), dtype=float)
        return cls(centred, np.ascontiguousarray(ranks, dtype=np.int32), np.ones(len(points)))

    @property
    def n(self) -> int:
        return len(self.points)

    @property
    def features(self) -> int:
        return len(self.ranks)

    @cached_property
    def order(self) -> np.ndarray:
        """For each feature, the items' positions by rising rank."""
        return np.argsort(self.ranks, axis=1, kind="stable").astype(np.int32)

    @cached_property
    def ordered_ranks(self) -> np.ndarray:
        return np.take_along_axis(self.ranks, self.order, axis=1)

    def on(self, side: Side) -> np.ndarray:
        """For each item, whether it is on this side."""
        ranks = self.ranks[side.feature]
        return ranks > side.rank if side.above else ranks <= side.rank

    def within(self, box: Box) -> np.ndarray:
        """For each item, whether it is in the box."""
        inside = np.ones(self.n, dtype=bool)
        for side in box:
            inside &= self.on(side)
        return inside

    def size(self, members: np.ndarray) -> float:
        """The weight of the items that a mask marks."""
        return float(self.weights[members].sum())

    def distances(self, members: np.ndarray) -> np.ndarray:
        """Each item's squared distance to the mean of the members, times its weight."""
        mean = np.average(self.points[members], axis=0, weights=self.weights[members])
        offsets = self.points - mean
        return self.weights * np.einsum("ij,ij->i", offsets, offsets)

    def cost(self, members: np.ndarray) -> float:
        """The members' squared distances to their mean."""
        points, weights = self.points[members], self.weights[members]
        offsets = points - weights @ points / weights.sum()
        return float(weights @ np.einsum("ij,ij->i", offsets, offsets))

    def side_holding(self, members: np.ndarray) -> Side | None:
        """A side that holds exactly these items, if there is one. They are neither none nor all."""
        for feature, ranks in enumerate(self.ranks):
            inside, outside = ranks[members], ranks[~members]
            if inside.max() < outside.min():
                return Side(feature, int(inside.max()), above=False)
            if outside.max() < inside.min():
                return Side(feature, int(outside.max()), above=True)
        return None

    def for_search(self, labels: np.ndarray, rng: np.random.Generator) -> tuple[Self, np.ndarray]:
        """Fewer items and dimensions that stand for these, if they are many; and those items' positions."""
        sample, drawn = self._sample(labels, _SEARCHED_ITEMS, rng)
        return sample._projected(_SEARCHED_DIMENSIONS), drawn

    def _sample(self, labels: np.ndarray, count: int, rng: np.random.Generator) -> tuple[Self, np.ndarray]:
        """About `count` weighted items that stand for all, and their positions.

        `labels` is a good division. Items in its small clusters, or far from its means, are more likely
        to be drawn: an even sample would miss a few distant items that deserve a segment of their own.
        """
        if self.n <= count:
            return self, np.arange(self.n)
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        means = indicator(labels, len(sizes)).T @ self.points / sizes[:, None]
        distances = ((self.points - means[labels]) ** 2).sum(axis=1)
        importance = 1 / (len(sizes) * sizes[labels])
        if distances.any():
            importance += distances / distances.sum()
        weights = np.ceil(importance.sum() / (count * importance))
        drawn = np.flatnonzero(rng.random(self.n) * weights < 1)
        return type(self)(self.points[drawn], self.ranks[:, drawn].copy(), weights[drawn]), drawn

    def _projected(self, dimensions: int) -> Self:
        """With points of at most so many dimensions, along their principal axes."""
        if self.points.shape[1] <= dimensions:
            return self
        from sklearn.utils.extmath import randomized_svd

        weighted = self.points * np.sqrt(self.weights)[:, None]
        axes = randomized_svd(weighted, dimensions, random_state=0)[2]
        return type(self)(self.points @ axes.T, self.ranks, self.weights)
