"""The arrays that the search kernels work on. Record arrays keep their arguments few, and named."""

from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from neotag.models.description.constraints.budget import BUDGET_TOLERANCE
from neotag.solvers.description.covering import Covering

_DEMAND = np.dtype(
    [
        ("weight", "f8"),  # what the scores count it as; it grows while the demand is unmatched
        ("count", "i4"),
        ("cluster", "i4"),
        ("matches", "i4"),  # how many chosen columns match it
        ("owner", "i4"),  # their exclusive or: the column itself when there is one
        ("place", "i4"),  # its position in `open_demands`
    ],
    align=True,
)
_COLUMN = np.dtype(
    [
        ("cost", "f8"),
        ("changed", "i8"),  # the last move that added or dropped it
        ("cluster", "i4"),
        ("tag", "i4"),
        ("place", "i4"),  # its position in `picks`
        ("chosen", "?"),
        ("fixed", "?"),
        ("linked", "?"),  # it is in an Apart or Implies pair
    ],
    align=True,
)
_TAG = np.dtype([("uses", "i4"), ("max_uses", "i4"), ("owner", "i4")], align=True)
_CLUSTER = np.dtype(
    [
        *((name, "i8") for name in ("forgotten", "max_forgotten", "tags")),
        ("over", "f8"),  # the weight of its unmatched demands, less its budget
        ("urgency", "f8"),  # what a unit of that weight counts for, against the other clusters
    ]
)
_TALLY = np.dtype(
    [
        *((name, "i8") for name in ("picks", "open_demands", "flips", "move", "work")),
        *((name, "i8") for name in ("forgotten", "excess", "reuses", "max_tags", "max_shared")),
        *((name, "f8") for name in ("cost", "budget", "size_weight", "least_cost", "drop_rate")),
        ("random", "u8"),
        # The first goal is forgotten_counts * forgotten + overlap_counts * overlap; the second is cost.
        *((name, "f8") for name in ("forgotten_counts", "overlap_counts", "first_floor")),
        *((name, "f8") for name in ("best_first", "best_cost")),
        ("best_picks", "i8"),
        ("improved_at", "i8"),  # the move that last improved the best
    ]
)
UNLIMITED = 2**31
Index: TypeAlias = int | np.int64


class Lists(NamedTuple):
    """List i is ``entries[starts[i] : starts[i + 1]]``."""

    starts: np.ndarray
    entries: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        # Unsigned, which spares Numba its check for negative indices.
        return cls(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32))

    def at(self, position: int) -> np.ndarray:
        return self.entries[self.starts[position] : self.starts[position + 1]]


class State(NamedTuple):
    """A selection that keeps every constraint but the forget budgets, with what changing it would do.

    Attributes
    ----------
    score : for a chosen column, the weight of the demands that it alone matches; for any other, the weight
        of its unmatched demands.
    links : three lists a column: those it implies, those that imply it, and those it is apart from.
    twins : for each tag, its columns.
    picks : the chosen columns that are not required.
    open_demands : the unmatched demands that some column matches.
    flips : the columns changed by the current move, so that it can be undone.
    best : the `picks` of the best answer so far.
    tally : one record of totals, limits and list lengths.
    """

    columns_of: Lists
    demands_of: Lists
    links: Lists
    twins: Lists
    demands: np.ndarray
    columns: np.ndarray
    tags: np.ndarray
    clusters: np.ndarray
    shared: np.ndarray
    score: np.ndarray
    picks: np.ndarray
    open_demands: np.ndarray
    flips: np.ndarray
    best: np.ndarray
    tally: np.ndarray


def new_state(covering: Covering, seed: int) -> State:
    """The parts that never change. Call `load` and `aim` before walking."""
    cluster = covering.columns.clusters
    tag = covering.columns.tags
    interleaved = np.arange(3 * len(tag)).reshape(3, -1).T.ravel()
    links = sparse.vstack([covering.implied, covering.implied.T, covering.apart_from], format="csr")[
        interleaved
    ]
    twins = np.cumsum([0, *covering.columns.uses]), np.argsort(tag, kind="stable")

    demands = np.zeros(len(covering.count), _DEMAND)
    demands["count"] = covering.count
    demands["cluster"] = covering.cluster
    columns = np.zeros(len(tag), _COLUMN)
    columns["cost"] = covering.costs
    columns["cluster"] = cluster
    columns["tag"] = tag
    columns["fixed"] = covering.required
    columns["linked"] = np.diff(links.indptr[::3]) > 0
    tags = np.zeros(len(covering.max_uses), _TAG)
    tags["max_uses"] = covering.max_uses
    clusters = np.zeros(len(covering.max_forgotten), _CLUSTER)
    clusters["max_forgotten"] = covering.max_forgotten

    tally = np.zeros(1, _TALLY)
    tally["random"] = np.random.SeedSequence(seed).generate_state(1, np.uint64) | np.uint64(1)
    tally["max_tags"] = min(covering.max_tags, UNLIMITED)
    tally["max_shared"] = min(covering.max_shared, UNLIMITED)
    tally["budget"] = covering.budget * (1 + BUDGET_TOLERANCE / 4)
    tally["size_weight"] = covering.size_weight
    tally["least_cost"] = covering.tag_costs.min()
    tally["forgotten_counts"] = "forgotten" in covering.goals
    tally["overlap_counts"] = "overlap" in covering.goals

    sharing = len(clusters) if covering.max_shared < np.inf else 0
    return State(
        columns_of=Lists.of(covering.matrix),
        demands_of=Lists.of(covering.by_column),
        links=Lists.of(links),
        twins=Lists(*(each.astype(np.uint32) for each in twins)),
        demands=demands,
        columns=columns,
        tags=tags,
        clusters=clusters,
        shared=np.zeros((sharing, sharing), np.int64),
        score=np.zeros(len(columns)),
        picks=np.zeros(len(columns), np.int32),
        open_demands=np.zeros(len(demands), np.int32),
        flips=np.zeros(2 * len(columns), np.int32),
        best=np.zeros(len(columns), np.int32),
        tally=tally,
    )


def load(state: State, covering: Covering, chosen: np.ndarray) -> None:
    """Make `chosen` the current selection, and recompute every score and total.

    The extra weight that earlier walks gave to hard demands is dropped.
    """
    demands = state.demands
    columns = state.columns
    tally = state.tally
    columns["chosen"] = chosen
    picks = np.flatnonzero(chosen & ~columns["fixed"])
    state.picks[: len(picks)] = picks
    columns["place"][picks] = np.arange(len(picks))

    matched = covering.by_column[chosen].tocoo()
    demands["weight"] = covering.count
    demands["matches"] = np.bincount(matched.coords[1], minlength=len(demands))
    demands["owner"] = state.tags["owner"] = 0
    np.bitwise_xor.at(demands["owner"], matched.coords[1], np.flatnonzero(chosen)[matched.coords[0]])
    np.bitwise_xor.at(state.tags["owner"], columns["tag"][chosen], np.flatnonzero(chosen))
    unmatched = demands["matches"] == 0
    alone = demands["matches"] == 1
    state.score[:] = covering.count[unmatched] @ covering.matrix[unmatched]
    state.score[:] += np.bincount(demands["owner"][alone], covering.count[alone], minlength=len(columns))
    open_demands = np.flatnonzero(unmatched & (covering.lengths > 0))
    state.open_demands[: len(open_demands)] = open_demands
    demands["place"][open_demands] = np.arange(len(open_demands))

    forgotten = covering.members_in(unmatched)
    selection = covering.columns[chosen]
    state.tags["uses"] = uses = selection.uses
    state.clusters["forgotten"] = forgotten
    state.clusters["tags"] = selection.lengths
    state.clusters["over"] = forgotten - covering.max_forgotten
    state.clusters["urgency"] = 1
    tally["drop_rate"] = 0
    if len(state.shared):
        state.shared[:] = (shared := selection.shared().toarray()) + shared.T
    tally["picks"] = len(picks)
    tally["open_demands"] = len(open_demands)
    tally["forgotten"] = forgotten.sum()
    tally["excess"] = np.maximum(forgotten - covering.max_forgotten, 0).sum()
    tally["reuses"] = np.maximum(uses - 1, 0).sum()
    tally["cost"] = uses @ covering.tag_costs


def aim(state: State, first: float, cost: float, first_floor: float) -> None:
    """Start a new record: from now on the walk keeps only an answer that beats `first` and then `cost`.

    `first_floor` is a value of the first goal that is good enough; from there on the walk lowers the cost.
    """
    tally = state.tally
    tally["best_first"] = first
    tally["best_cost"] = cost
    tally["first_floor"] = first_floor
    tally["best_picks"] = -1


def best_selection(state: State, covering: Covering) -> np.ndarray | None:
    """The best answer since `aim`."""
    if state.tally["best_picks"][0] < 0:
        return None
    selection = covering.required.copy()
    selection[state.best[: state.tally["best_picks"][0]]] = True
    return selection
