"""The arrays that the search kernels work on. Record arrays keep their arguments few, and named."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from neotag.models.description.constraints.budget import BUDGET_TOLERANCE
from neotag.solvers.description.covering import Covering

_ROW = np.dtype(
    [
        ("weight", "f8"),  # what the scores count it as; it grows while the row is uncovered
        ("count", "i4"),
        ("cluster", "i4"),
        ("covers", "i4"),  # how many chosen columns cover it
        ("owner", "i4"),  # their exclusive or: the column itself when there is one
        ("place", "i4"),  # its position in `open_rows`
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
        ("over", "f8"),  # the weight of its uncovered rows, less its budget
        ("urgency", "f8"),  # what a unit of that weight counts for, against the other clusters
    ]
)
_TALLY = np.dtype(
    [
        *((name, "i8") for name in ("picks", "open_rows", "flips", "move", "work")),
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


class State(NamedTuple):
    """A selection that keeps every constraint but the forget budgets, with what changing it would do.

    Attributes
    ----------
    score : for a chosen column, the weight of the rows that it alone covers; for any other, the weight
        of its uncovered rows.
    links : three lists a column: those it implies, those that imply it, and those it is apart from.
    twins : for each tag, its columns.
    picks : the chosen columns that are not required.
    open_rows : the uncovered rows that some column covers.
    flips : the columns changed by the current move, so that it can be undone.
    best : the `picks` of the best answer so far.
    tally : one record of totals, limits and list lengths.
    """

    columns_of: Lists
    rows_of: Lists
    links: Lists
    twins: Lists
    rows: np.ndarray
    columns: np.ndarray
    tags: np.ndarray
    clusters: np.ndarray
    shared: np.ndarray
    score: np.ndarray
    picks: np.ndarray
    open_rows: np.ndarray
    flips: np.ndarray
    best: np.ndarray
    tally: np.ndarray


def _lists(matrix: sparse.csr_array) -> Lists:
    # Unsigned, which spares Numba its check for negative indices.
    return Lists(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32))


def new_state(covering: Covering, seed: int) -> State:
    """The parts that never change. Call `load` and `aim` before walking."""
    cluster, tag = covering.columns.clusters, covering.columns.tags
    interleaved = np.arange(3 * len(tag)).reshape(3, -1).T.ravel()
    links = sparse.vstack([covering.implied, covering.implied.T, covering.rivals], format="csr")[interleaved]
    twins = np.cumsum([0, *covering.columns.uses]), np.argsort(tag, kind="stable")

    rows = np.zeros(len(covering.count), _ROW)
    rows["count"], rows["cluster"] = covering.count, covering.cluster
    columns = np.zeros(len(tag), _COLUMN)
    columns["cost"], columns["cluster"], columns["tag"] = covering.costs, cluster, tag
    columns["fixed"], columns["linked"] = covering.required, np.diff(links.indptr[::3]) > 0
    tags = np.zeros(len(covering.max_uses), _TAG)
    tags["max_uses"] = covering.max_uses
    clusters = np.zeros(len(covering.max_forgotten), _CLUSTER)
    clusters["max_forgotten"] = covering.max_forgotten

    tally = np.zeros(1, _TALLY)
    tally["random"] = np.random.SeedSequence(seed).generate_state(1, np.uint64) | np.uint64(1)
    tally["max_tags"], tally["max_shared"] = (
        min(covering.max_tags, UNLIMITED),
        min(covering.max_shared, UNLIMITED),
    )
    tally["budget"] = covering.budget * (1 + BUDGET_TOLERANCE / 4)
    tally["size_weight"], tally["least_cost"] = covering.size_weight, covering.tag_costs.min()
    tally["forgotten_counts"], tally["overlap_counts"] = (
        "forgotten" in covering.goals,
        "overlap" in covering.goals,
    )

    sharing = len(clusters) if covering.max_shared < np.inf else 0
    return State(
        columns_of=_lists(covering.rows),
        rows_of=_lists(covering.by_column),
        links=_lists(links),
        twins=Lists(*(each.astype(np.uint32) for each in twins)),
        rows=rows,
        columns=columns,
        tags=tags,
        clusters=clusters,
        shared=np.zeros((sharing, sharing), np.int64),
        score=np.zeros(len(columns)),
        picks=np.zeros(len(columns), np.int32),
        open_rows=np.zeros(len(rows), np.int32),
        flips=np.zeros(2 * len(columns), np.int32),
        best=np.zeros(len(columns), np.int32),
        tally=tally,
    )


def load(state: State, covering: Covering, chosen: np.ndarray) -> None:
    """Make `chosen` the current selection, and recompute every score and total.

    The extra weight that earlier walks gave to hard rows is dropped: each row counts as its members again.
    """
    rows, columns, tally = state.rows, state.columns, state.tally
    columns["chosen"] = chosen
    picks = np.flatnonzero(chosen & ~columns["fixed"])
    state.picks[: len(picks)], columns["place"][picks] = picks, np.arange(len(picks))

    covered = covering.by_column[chosen].tocoo()
    rows["weight"], rows["covers"] = covering.count, np.bincount(covered.col, minlength=len(rows))
    rows["owner"] = state.tags["owner"] = 0
    np.bitwise_xor.at(rows["owner"], covered.col, np.flatnonzero(chosen)[covered.row])
    np.bitwise_xor.at(state.tags["owner"], columns["tag"][chosen], np.flatnonzero(chosen))
    uncovered, alone = rows["covers"] == 0, rows["covers"] == 1
    state.score[:] = covering.count[uncovered] @ covering.rows[uncovered]
    state.score[:] += np.bincount(rows["owner"][alone], covering.count[alone], minlength=len(columns))
    open_rows = np.flatnonzero(uncovered & (covering.lengths > 0))
    state.open_rows[: len(open_rows)], rows["place"][open_rows] = open_rows, np.arange(len(open_rows))

    forgotten, selection = covering.members_in(uncovered), covering.columns[chosen]
    state.tags["uses"] = uses = selection.uses
    state.clusters["forgotten"], state.clusters["tags"] = forgotten, selection.lengths
    state.clusters["over"], state.clusters["urgency"] = forgotten - covering.max_forgotten, 1
    tally["drop_rate"] = 0
    if len(state.shared):
        state.shared[:] = (shared := selection.shared().toarray()) + shared.T
    tally["picks"], tally["open_rows"], tally["forgotten"] = len(picks), len(open_rows), forgotten.sum()
    tally["excess"] = np.maximum(forgotten - covering.max_forgotten, 0).sum()
    tally["reuses"], tally["cost"] = np.maximum(uses - 1, 0).sum(), uses @ covering.tag_costs


def aim(state: State, first: float, cost: float, first_floor: float) -> None:
    """Start a new record: from now on the walk keeps only an answer that beats `first` and then `cost`.

    `first_floor` is a value of the first goal that is good enough; from there on the walk lowers the cost.
    """
    tally = state.tally
    tally["best_first"], tally["best_cost"], tally["first_floor"] = first, cost, first_floor
    tally["best_picks"] = -1


def best_selection(state: State, covering: Covering) -> np.ndarray | None:
    """The best answer since `aim`."""
    if state.tally["best_picks"][0] < 0:
        return None
    selection = covering.required.copy()
    selection[state.best[: state.tally["best_picks"][0]]] = True
    return selection
