"""One cluster's cheapest descriptors, at given prices of its tags."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.solvers.description.covering import Covering
from neotag.solvers.description.pricing import kernels
from neotag.solvers.description.search.state import Lists

# In words read; about a fiftieth of a second.
_WORK_BETWEEN_POLLS = 20_000_000


class Descriptor(NamedTuple):
    """Some of a covering's columns, in rising order, and how many of the cluster's members they forget."""

    cluster: int
    columns: tuple[int, ...]
    forgotten: int


class Cheapest(NamedTuple):
    """Some descriptors with their values, cheapest first. Every other has a value of `floor` or more.

    That leaves aside descriptors with a tag to spare, which no answer needs.
    """

    descriptors: list[Descriptor]
    values: list[float]
    floor: float
    is_finished: bool
    work: int

    @property
    def least(self) -> float:
        """No descriptor has a lower value."""
        return min([self.floor, *self.values[:1]])


def _with_all_implied(implied: sparse.csr_array) -> sparse.csr_array:
    """Columns x columns: each with itself, and with all that a chain of implications leads to."""
    reached = sparse.eye_array(implied.shape[0], dtype=bool, format="csr") + implied
    while (further := reached @ reached).nnz > reached.nnz:
        reached = further
    return reached


def _as_sets(members: sparse.csr_array) -> np.ndarray:
    """Each row of a boolean matrix as 64-bit words."""
    sets = np.zeros((members.shape[0], members.shape[1] // 64 + 1), np.uint64)
    rows, positions = members.nonzero()
    np.bitwise_or.at(sets, (rows, positions // 64), np.uint64(1) << (positions % 64).astype(np.uint64))
    return sets


class ClusterDescriptors:
    """The descriptors that keep every constraint on one cluster alone."""

    def __init__(self, covering: Covering, cluster: int, extends: bool) -> None:
        """With `extends`, a descriptor that is within its forget budget may still be worth a further tag."""
        span = covering.span(cluster)
        demands = np.flatnonzero((covering.cluster == cluster) & (covering.lengths > 0))
        # The members with the fewest tags come first, because those are branched on.
        demands = demands[np.argsort(covering.lengths[demands], kind="stable")]
        members = np.repeat(demands, covering.count[demands])
        brings = _with_all_implied(covering.implied[span, span])
        self._cluster = cluster
        self._span = span
        self._extends = extends
        self._brings = Lists.of(brings)
        self._apart = Lists.of(covering.apart_from[span, span])
        self._sets = _as_sets(brings @ covering.matrix[members][:, span].T)
        self._everyone = np.bitwise_or.reduce(self._sets)
        self._required = np.flatnonzero(covering.required[span])
        self._size = int(covering.sizes[cluster])
        self._untagged = int(covering.untagged[cluster])
        self._may_forget = int(covering.max_forgotten[cluster]) - self._untagged
        self._max_tags = int(min(covering.longest_descriptor, len(self._sets)))

    def of(self, columns: np.ndarray) -> Descriptor:
        """The descriptor of these columns, counted from the cluster's first, and of all that they need."""
        brought = {*self._required.tolist()}
        for column in columns.tolist():
            brought.update(self._brings.at(column).tolist())
        own = sorted(brought)
        matched = int(np.bitwise_count(np.bitwise_or.reduce(self._sets[own])).sum())
        return Descriptor(self._cluster, tuple(self._span.start + at for at in own), self._size - matched)

    def cheapest(
        self,
        prices: np.ndarray,
        per_forgotten: float,
        *,
        below: float,
        count: int,
        work: float,
        should_stop: Callable[[], bool],
    ) -> Cheapest:
        """Up to `count` of the cheapest with a value `below` some limit. `prices` has all columns."""
        # The walk knows nothing of the members that no column matches.
        constant = per_forgotten * self._untagged
        walk = self._new_walk(prices[self._span], per_forgotten if self._may_forget else 0.0, 2 * count)
        tally = walk.tally[0]
        tally["limit"] = below - constant
        self._start(walk)
        while tally["depth"] >= 0:
            kernels.advance(walk, int(min(work, tally["work"] + _WORK_BETWEEN_POLLS)))
            if tally["found"] == len(walk.found):
                _keep_cheapest(walk, count)
            if tally["work"] >= work or should_stop():
                break
        _keep_cheapest(walk, count)
        found = {
            self.of(taken[taken >= 0]): value + constant
            for taken, value in zip(walk.found[: tally["found"]], walk.found_values.tolist(), strict=False)
        }
        floor = min(tally["limit"], _least_open_bound(walk)) + constant
        return Cheapest(list(found), list(found.values()), floor, tally["depth"] < 0, int(tally["work"]))

    def _new_walk(self, prices: np.ndarray, per_forgotten: float, room: int) -> kernels.Walk:
        columns, words = self._sets.shape
        levels = self._max_tags + 1
        return kernels.Walk(
            sets=self._sets,
            brings=self._brings,
            apart=self._apart,
            prices=np.ascontiguousarray(prices, float),
            per_forgotten=float(per_forgotten),
            max_tags=self._max_tags,
            may_forget=self._may_forget,
            extends=self._extends,
            levels=np.zeros(levels, kernels.LEVEL),
            options=np.zeros((levels, columns), kernels.OPTION),
            unmatched=np.zeros((levels, words), np.uint64),
            scratch=np.zeros(words, np.uint64),
            held=np.zeros(columns, np.int32),
            found=np.full((room, levels), -1, np.int32),
            found_values=np.zeros(room),
            tally=np.zeros(1, kernels.TALLY),
        )

    def _start(self, walk: kernels.Walk) -> None:
        """The first level has the required columns, which may be a descriptor by themselves."""
        tally = walk.tally[0]
        root = walk.levels[0]
        walk.held[self._required] = 1
        walk.unmatched[0] = self._everyone & ~np.bitwise_or.reduce(self._sets[self._required])
        walk.options[0]["column"] = np.arange(len(self._sets))
        root["price"] = walk.prices[self._required].sum()
        root["tags"] = len(self._required)
        root["unmatched"] = np.bitwise_count(walk.unmatched[0]).sum()
        root["options"] = len(self._sets)
        root["next"] = root["taken"] = -1
        value = root["price"] + walk.per_forgotten * root["unmatched"]
        if root["unmatched"] <= self._may_forget and value < tally["limit"]:
            walk.found_values[0] = value
            tally["found"] = 1
        if root["tags"] >= self._max_tags or self._may_forget < 0:
            tally["depth"] = -1


def _keep_cheapest(walk: kernels.Walk, count: int) -> None:
    """Sort what was found. If that is too many, lower the limit to the cheapest that must go."""
    tally = walk.tally[0]
    order = np.argsort(walk.found_values[: tally["found"]], kind="stable")
    if len(order) > count:
        tally["limit"] = walk.found_values[order[count]]
        order = order[:count]
    walk.found[: len(order)] = walk.found[order]
    walk.found_values[: len(order)] = walk.found_values[order]
    tally["found"] = len(order)


def _least_open_bound(walk: kernels.Walk) -> float:
    """The least value in the branches that the walk has not been through."""
    least = math.inf
    for depth in range(walk.tally[0]["depth"] + 1):
        level = walk.levels[depth]
        if level["next"] >= 0:
            waiting = walk.options[depth]["bound"][level["next"] : level["branches"]]
            least = min(least, waiting.min(initial=math.inf))
        elif depth:
            least = min(least, walk.options[depth - 1]["bound"][walk.levels[depth - 1]["next"] - 1])
        else:
            least = level["price"]
    return float(least)
