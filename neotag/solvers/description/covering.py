"""A description problem seen as set covering, which presolve, the bounds and the search all read.

A *demand* is one member of one cluster, or several with the same tags. A *column* is one tag that one
cluster may use. Here a selection is a boolean array with an entry for each column.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.models.description import constraints
from neotag.models.description.blocks import LIBRARY
from neotag.models.description.constraints.budget import BUDGET_TOLERANCE
from neotag.models.description.goals import Overlap, Tags
from neotag.models.description.pairs import Pairs, link_graph
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification
from neotag.models.description.statistics import held_pairs

UNDERSTOOD = LIBRARY
"""The constraints and goals that a `Covering` states in full."""

# Up to this many tags that are all Together, the pairs are few enough to keep as they are.
_LARGE_GROUP = 8


@dataclass(frozen=True, eq=False)
class Covering:
    """The demands to match, in the order of their clusters, and the limits to match them within.

    Attributes
    ----------
    matrix : boolean demands x columns.
    cluster, item, count : for each demand, its cluster, an item that it stands for, and for how many.
    columns : with each column, those that it implies are columns too.
    required : the selection that every answer contains.
    implies, apart : pairs (a, b) of tags.
    max_uses, max_forgotten : for each tag, and for each cluster.
    max_tags, max_shared, budget : infinite where there is no such limit.
    """

    spec: Specification
    matrix: sparse.csr_array
    cluster: np.ndarray
    item: np.ndarray
    count: np.ndarray
    columns: Pairs
    required: np.ndarray
    goals: tuple[str, ...]
    implies: np.ndarray
    apart: np.ndarray
    max_uses: np.ndarray
    max_forgotten: np.ndarray
    max_tags: float
    max_shared: float
    budget: float
    size_weight: float

    @classmethod
    def of(cls, spec: Specification) -> Self:
        problem = spec.problem
        forced = spec.forced
        implies = _with_large_groups_as_stars(spec[constraints.Implies].links, len(problem.tags))
        columns = held_pairs(problem)[0].plus(forced.clusters, forced.tags).closure(implies)
        scope = Scope.of_members(problem, columns)
        max_uses = spec[constraints.UseLimit].max_uses
        shared_limit = spec.get(constraints.SharedLimit)
        tag_limit = spec.get(constraints.TagLimit)
        budget = spec.get(constraints.Budget)
        overlap = spec.get(Overlap)
        max_shared = shared_limit.max_shared if shared_limit else math.inf
        if max_shared == 0:  # to share no tag is to use each once, which is far quicker to check
            max_uses = np.minimum(max_uses, 1)
            max_shared = math.inf
        whole = cls(
            spec=spec,
            matrix=scope.matrix(problem),
            cluster=scope.clusters,
            item=scope.items,
            count=scope.weights,
            columns=columns,
            required=columns.among(forced),
            goals=spec.goals,
            implies=implies,
            apart=spec[constraints.Apart].links,
            max_uses=max_uses,
            max_shared=max_shared,
            max_forgotten=spec.max_forgotten,
            max_tags=tag_limit.max_tags if tag_limit else math.inf,
            budget=budget.budget if budget else math.inf,
            size_weight=overlap.size_weight if overlap else 0.0,
        )
        return whole.without(spec[constraints.Banned].forbids(columns) | (max_uses[columns.tags] == 0))

    def without(self, banned: np.ndarray) -> Self:
        """Without these columns, and without those that imply one of them."""
        if not banned.any():
            return self
        kept = ~reached(banned, self.implied)
        return replace(
            self, matrix=self.matrix[:, kept], columns=self.columns[kept], required=self.required[kept]
        )

    def without_idle_columns(self, keep: Pairs | None = None) -> Self:
        """Only the columns that match a demand, are required or to `keep`, or follow from one of those."""
        useful = self.required.copy() if keep is None else self.required | self.columns.among(keep)
        useful[self.matrix.indices] = True
        return self.without(~reached(useful, self.implied.T))

    def only(self, kept: np.ndarray) -> Self:
        """Some of the demands, given as a mask or as sorted positions."""
        return replace(
            self,
            matrix=self.matrix[kept],
            cluster=self.cluster[kept],
            item=self.item[kept],
            count=self.count[kept],
        )

    def for_pyomo(self) -> tuple[Specification, Scope]:
        """What to build the model of just these demands and columns from."""
        changed = constraints.Required(self.columns[self.required]), constraints.Implies(self.implies)
        scope = Scope(self.columns, self.cluster, self.item, self.count)
        return self.spec.having(*changed, goals=self.goals), scope

    @property
    def nonzeros(self) -> int:
        return self.matrix.nnz

    @property
    def lengths(self) -> np.ndarray:
        """For each demand, how many columns match it."""
        return np.diff(self.matrix.indptr)

    @property
    def longest_descriptor(self) -> float:
        """The most tags that `max_tags` and the budget allow one cluster; infinite without either."""
        affordable = self.budget * (1 + BUDGET_TOLERANCE) / self.tag_costs.min()
        return min(self.max_tags, float(np.floor(affordable)))

    @property
    def tag_costs(self) -> np.ndarray:
        return self.spec[Tags].costs

    @cached_property
    def costs(self) -> np.ndarray:
        return self.tag_costs[self.columns.tags]

    @cached_property
    def by_column(self) -> sparse.csr_array:
        """Columns x demands."""
        return self.matrix.T.tocsr()

    @cached_property
    def reach(self) -> np.ndarray:
        """For each column, how many members it matches."""
        return self.matrix.T @ self.count

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.members_in(np.ones(len(self.count), bool))

    @cached_property
    def untagged(self) -> np.ndarray:
        """For each cluster, the members that no column matches."""
        return self.members_in(self.lengths == 0)

    @cached_property
    def implied(self) -> sparse.csr_array:
        """Columns x columns: what each directly implies."""
        return self._between_columns(self.implies)

    @cached_property
    def apart_from(self) -> sparse.csr_array:
        """Columns x columns: what each is Apart from."""
        return self._between_columns(np.vstack([self.apart, self.apart[:, ::-1]]))

    @cached_property
    def group(self) -> np.ndarray:
        """For each column, a number that it shares with the columns that it is always Together with."""
        return csgraph.connected_components(self.implied, connection="strong")[1]

    def _between_columns(self, links: np.ndarray) -> sparse.csr_array:
        first, tags = self.columns.partners(links)
        second = self.columns.position(self.columns.clusters[first], tags)
        return link_graph(np.column_stack((first, second))[second >= 0], len(self.columns))

    def span(self, cluster: int) -> slice:
        """The columns of one cluster."""
        return slice(*self.columns.starts[cluster : cluster + 2])

    def members_in(self, demands: np.ndarray) -> np.ndarray:
        """For each cluster, how many members these demands stand for."""
        return np.bincount(self.cluster[demands], self.count[demands], len(self.max_forgotten)).astype(
            np.int64
        )

    def unmatched(self, selection: np.ndarray) -> np.ndarray:
        return ~(self.matrix @ selection)

    def matches_enough(self, selection: np.ndarray) -> bool:
        """Whether every cluster stays within its forget budget."""
        return bool((self.members_in(self.unmatched(selection)) <= self.max_forgotten).all())

    def within_limits(self, selection: np.ndarray) -> bool:
        """Whether the selection keeps every constraint that more tags could only break further."""
        chosen = self.columns[selection]
        return not len(chosen) or not (
            (chosen.uses > self.max_uses).any()
            or (selection & (self.apart_from @ selection)).any()
            or chosen.lengths.max() > self.max_tags
            or exceeds(self.costs[selection].sum(), self.budget)
            or (self.max_shared < math.inf and chosen.shared().data.max(initial=0) > self.max_shared)
        )

    def values(self, selection: np.ndarray) -> tuple[float, ...]:
        """The value of each goal."""
        cost = float(self.costs[selection].sum())
        reuses = np.maximum(self.columns[selection].uses - 1, 0)
        value = {
            "tags": cost,
            "forgotten": float(self.count[self.unmatched(selection)].sum()),
            "overlap": float(reuses.sum()) + self.size_weight * cost,
        }
        return tuple(value[goal] for goal in self.goals)


def reached(columns: np.ndarray, links: sparse.sparray) -> np.ndarray:
    """These columns, and those from which a chain of `links` leads to one of them."""
    # Each round adds a column, so it ends.
    while links.nnz and (more := (links @ columns) & ~columns).any():
        columns = columns | more
    return columns


def _with_large_groups_as_stars(implies: np.ndarray, tags: int) -> np.ndarray:
    """Tags that all imply one another need only each be Together with the first of them."""
    if len(implies) <= _LARGE_GROUP:
        return implies
    group = csgraph.connected_components(link_graph(implies, tags), connection="strong")[1]
    _, first, sizes = np.unique(group, return_index=True, return_counts=True)
    hub = np.where(sizes[group] > _LARGE_GROUP, first[group], np.arange(tags))
    spokes = np.column_stack([hub, np.arange(tags)])
    pairs = np.unique(np.vstack([hub[implies], spokes, spokes[:, ::-1]]), axis=0)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def exceeds(value: float, limit: float) -> bool:
    """Whether `value` is above `limit` by more than rounding."""
    return value > limit + BUDGET_TOLERANCE / 2 * abs(limit)


def better(values: tuple[float, ...], others: tuple[float, ...]) -> bool:
    """Whether `values` wins on the first goal on which the two differ."""
    for value, other in zip(values, others, strict=True):
        if exceeds(value, other) or exceeds(other, value):
            return value < other
    return False


def standing(values: tuple[float, ...] | None, bounds: tuple[float, ...]) -> str:
    """For a progress line: the first goal that is still open, with its bound."""
    for value, bound in zip(values or (), bounds, strict=False):
        if exceeds(value, bound):
            return f"best {value:,.7g}, bound {bound:,.7g}; Ctrl-C keeps the best"
    return "no answer yet" if values is None else ""
