"""A description problem seen as set covering, which presolve, the bounds and the search all read.

A *row* is one member of one cluster, or several with the same tags. A *column* is one tag that one
cluster may use. A *selection* is a boolean clusters x tags matrix.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.models.description.constraints import BUDGET_TOLERANCE, closure
from neotag.models.description.rules import Goal, Rules
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class Covering:
    """The rows to cover, in the order of their clusters, and the rules to cover them by.

    Attributes
    ----------
    rows : boolean rows x tags, holding only tags that the row's cluster is allowed.
    cluster, item, count : for each row, its cluster, an item that it stands for, and for how many.
    """

    rules: Rules
    rows: sparse.csr_array
    cluster: np.ndarray
    item: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, problem: DescriptionProblem, rules: Rules) -> Self:
        item = np.concatenate(problem.members)
        cluster = np.repeat(np.arange(len(problem.members)), [len(members) for members in problem.members])
        whole = cls(rules, problem.incidence[item], cluster, item, np.ones(len(item), np.int64))
        # A tag that implies a banned one is banned too, and one that a required tag implies is required.
        allowed = ~closure(~rules.allowed, rules.implies[:, ::-1])
        return whole.under(allowed=allowed, required=closure(rules.required, rules.implies))

    def under(self, **changes: Any) -> Self:
        """The same rows under changed rules, which may allow fewer tags but not more."""
        rules = replace(self.rules, **changes)
        if "allowed" not in changes or rules.allowed.all():
            return replace(self, rules=rules)
        usable = rules.allowed[np.repeat(self.cluster, self.lengths), self.rows.indices]
        rows = self.rows
        if not usable.all():
            starts = np.concatenate([[0], np.cumsum(usable)])[rows.indptr].astype(rows.indptr.dtype)
            rows = sparse.csr_array((usable[usable], rows.indices[usable], starts), rows.shape)
        return replace(self, rules=rules, rows=rows)

    def only(self, kept: np.ndarray) -> Self:
        """Some of the rows, given as a mask or as sorted positions."""
        return type(self)(self.rules, self.rows[kept], self.cluster[kept], self.item[kept], self.count[kept])

    def scope(self) -> Scope:
        """What a Pyomo instance needs to hold."""
        return Scope(self.rules.allowed | self.rules.required, self.cluster, self.item, self.count)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.rows.indptr)

    @cached_property
    def columns(self) -> tuple[np.ndarray, ...]:
        """The cluster and the tag of each column."""
        return np.nonzero(self.rules.allowed)

    @cached_property
    def column_at(self) -> np.ndarray:
        """Clusters x tags: the position of the column, or -1."""
        at = np.full(self.rules.allowed.shape, -1, np.int32)
        at[self.columns] = np.arange(len(self.columns[0]))
        return at

    @cached_property
    def by_row(self) -> sparse.csr_array:
        """Rows x columns."""
        columns = self.column_at[np.repeat(self.cluster, self.lengths), self.rows.indices]
        shape = (len(self.count), len(self.columns[0]))
        return sparse.csr_array((self.rows.data, columns, self.rows.indptr), shape)

    @cached_property
    def by_column(self) -> sparse.csr_array:
        """Columns x rows."""
        return self.by_row.T.tocsr()

    @cached_property
    def reach(self) -> np.ndarray:
        """Clusters x tags: how many members the tag covers."""
        reach = np.zeros(self.rules.allowed.shape, np.int64)
        reach[self.columns] = self.by_row.T @ self.count
        return reach

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.members_in(np.ones(len(self.count), bool))

    @cached_property
    def untagged(self) -> np.ndarray:
        """For each cluster, the members that no allowed tag covers."""
        return self.members_in(self.lengths == 0)

    def members_in(self, rows: np.ndarray) -> np.ndarray:
        """For each cluster, how many members these rows stand for."""
        clusters = len(self.rules.allowed)
        return np.bincount(self.cluster[rows], self.count[rows], minlength=clusters).astype(np.int64)

    def uncovered(self, selection: np.ndarray) -> np.ndarray:
        return ~(self.by_row @ selection[self.columns])

    def covers(self, selection: np.ndarray) -> bool:
        """Whether every cluster stays within its forget budget."""
        return bool((self.members_in(self.uncovered(selection)) <= self.rules.max_forgotten).all())

    def values(self, selection: np.ndarray) -> tuple[float, ...]:
        """The value of each goal."""
        uses = selection.sum(axis=0)
        cost = float(uses @ self.rules.costs)
        value: dict[Goal, float] = {
            "tags": cost,
            "forgotten": float(self.count[self.uncovered(selection)].sum()),
            "overlap": float(np.maximum(uses - 1, 0).sum()) + self.rules.size_weight * cost,
        }
        return tuple(value[goal] for goal in self.rules.goals)

    @cached_property
    def implied(self) -> sparse.csr_array:
        """Tags x tags: what each tag directly implies."""
        return _graph(self.rules.implies, len(self.rules.costs))

    @cached_property
    def rivals(self) -> sparse.csr_array:
        """Tags x tags: what each tag is Apart from."""
        return _graph(np.vstack([self.rules.apart, self.rules.apart[:, ::-1]]), len(self.rules.costs))

    @cached_property
    def group(self) -> np.ndarray:
        """For each tag, a number that it shares with the tags that it is always Together with."""
        if not len(self.rules.implies):
            return np.arange(len(self.rules.costs))
        return csgraph.connected_components(self.implied, connection="strong")[1]

    def links(self, pairs: np.ndarray) -> sparse.csr_array:
        """Columns x columns: the pairs of tags, in each cluster that may use both."""
        first, second = self.column_at[:, pairs[:, 0]].ravel(), self.column_at[:, pairs[:, 1]].ravel()
        both = (first >= 0) & (second >= 0)
        shape = (len(self.columns[0]),) * 2
        return sparse.csr_array((np.ones(both.sum(), bool), (first[both], second[both])), shape)


def _graph(pairs: np.ndarray, tags: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T.astype(np.int32))), (tags, tags))


def exceeds(value: float, limit: float) -> bool:
    """Whether `value` is above `limit` by more than rounding."""
    return value > limit + BUDGET_TOLERANCE / 2 * abs(limit)


def better(values: tuple[float, ...], others: tuple[float, ...]) -> bool:
    """Whether `values` wins on the first goal on which the two differ."""
    for value, other in zip(values, others, strict=True):
        if exceeds(value, other) or exceeds(other, value):
            return value < other
    return False


def within_limits(rules: Rules, selection: np.ndarray) -> bool:
    """Whether the selection keeps every rule that more tags could only break further."""
    uses = selection.sum(axis=0)
    if rules.max_shared is not None:
        reused = selection[:, uses > 1].astype(float)
        if np.triu(reused @ reused.T, 1).max() > rules.max_shared:
            return False
    return not (
        (selection & ~rules.allowed).any()
        or (uses > rules.max_uses).any()
        or (selection[:, rules.apart[:, 0]] & selection[:, rules.apart[:, 1]]).any()
        or (rules.max_tags is not None and selection.sum(axis=1).max() > rules.max_tags)
        or (rules.budget is not None and exceeds(uses @ rules.costs, rules.budget))
    )


def standing(values: tuple[float, ...] | None, bounds: tuple[float, ...]) -> str:
    """For a progress line: the first goal that is still open, with its bound."""
    for value, bound in zip(values or (), bounds, strict=False):
        if exceeds(value, bound):
            return f"best {value:,.7g}, bound {bound:,.7g}; Ctrl-C keeps the best"
    return "no answer yet" if values is None else ""
