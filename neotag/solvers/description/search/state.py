"""The arrays that the search kernels work on. Record arrays keep their arguments few, and named."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from neotag.models.description.constraints import BUDGET_TOLERANCE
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
    """A selection that keeps every rule but the forget budgets, with what changing it would do.

    Attributes
    ----------
    score : for a chosen column, the weight of the rows that it alone covers; for any other, the weight
        of its uncovered rows.
    links : three lists a column: those it implies, those that imply it, and those it is apart from.
    picks : the chosen columns that are not required.
    open_rows : the uncovered rows that some column covers.
    flips : the columns changed by the current move, so that it can be undone.
    best : the `picks` of the best answer so far.
    tally : one record of totals, limits and list lengths.
    """

    columns_of: Lists
    rows_of: Lists
    links: Lists
    column_at: np.ndarray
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
    rules = covering.rules
    cluster, tag = covering.columns
    implies, apart = covering.links(rules.implies), covering.links(rules.apart)
    interleaved = np.arange(3 * len(tag)).reshape(3, -1).T.ravel()
    links = sparse.vstack([implies, implies.T, apart + apart.T], format="csr")[interleaved]

    rows = np.zeros(len(covering.count), _ROW)
    rows["count"], rows["cluster"] = covering.count, covering.cluster
    columns = np.zeros(len(tag), _COLUMN)
    columns["cost"], columns["cluster"], columns["tag"] = rules.costs[tag], cluster, tag
    columns["fixed"], columns["linked"] = rules.required[cluster, tag], np.diff(links.indptr[::3]) > 0
    tags = np.zeros(len(rules.costs), _TAG)
    tags["max_uses"] = np.minimum(rules.max_uses, len(rules.allowed))
    clusters = np.zeros(len(rules.allowed), _CLUSTER)
    clusters["max_forgotten"] = rules.max_forgotten

    tally = np.zeros(1, _TALLY)
    tally["random"] = np.random.SeedSequence(seed).generate_state(1, np.uint64) | np.uint64(1)
    tally["max_tags"] = UNLIMITED if rules.max_tags is None else min(rules.max_tags, UNLIMITED)
    tally["max_shared"] = UNLIMITED if rules.max_shared is None else min(rules.max_shared, UNLIMITED)
    tally["budget"] = np.inf if rules.budget is None else rules.budget * (1 + BUDGET_TOLERANCE / 4)
    tally["size_weight"], tally["least_cost"] = rules.size_weight, rules.costs.min(initial=np.inf)
    tally["forgotten_counts"], tally["overlap_counts"] = "forgotten" in rules.goals, "overlap" in rules.goals

    sharing = 0 if rules.max_shared is None else len(clusters)
    return State(
        columns_of=_lists(covering.by_row),
        rows_of=_lists(covering.by_column),
        links=_lists(links),
        column_at=covering.column_at,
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


def load(state: State, covering: Covering, selection: np.ndarray) -> None:
    """Stand on a selection, with every row at its plain weight."""
    rows, columns, tally = state.rows, state.columns, state.tally
    chosen = selection[covering.columns]
    columns["chosen"] = chosen
    picks = np.flatnonzero(chosen & ~columns["fixed"])
    state.picks[: len(picks)], columns["place"][picks] = picks, np.arange(len(picks))

    covered = covering.by_column[chosen].tocoo()
    rows["weight"], rows["covers"] = covering.count, np.bincount(covered.col, minlength=len(rows))
    rows["owner"] = state.tags["owner"] = 0
    np.bitwise_xor.at(rows["owner"], covered.col, np.flatnonzero(chosen)[covered.row])
    np.bitwise_xor.at(state.tags["owner"], columns["tag"][chosen], np.flatnonzero(chosen))
    uncovered, alone = rows["covers"] == 0, rows["covers"] == 1
    state.score[:] = covering.count[uncovered] @ covering.by_row[uncovered]
    state.score[:] += np.bincount(rows["owner"][alone], covering.count[alone], minlength=len(columns))
    open_rows = np.flatnonzero(uncovered & (covering.lengths > 0))
    state.open_rows[: len(open_rows)], rows["place"][open_rows] = open_rows, np.arange(len(open_rows))

    forgotten, uses = covering.members_in(uncovered), selection.sum(axis=0)
    state.tags["uses"] = uses
    state.clusters["forgotten"], state.clusters["tags"] = forgotten, selection.sum(axis=1)
    state.clusters["over"], state.clusters["urgency"] = forgotten - covering.rules.max_forgotten, 1
    tally["drop_rate"] = 0
    if len(state.shared):
        state.shared[:] = selection.astype(float) @ selection.T
    tally["picks"], tally["open_rows"], tally["forgotten"] = len(picks), len(open_rows), forgotten.sum()
    tally["excess"] = np.maximum(forgotten - covering.rules.max_forgotten, 0).sum()
    tally["reuses"], tally["cost"] = np.maximum(uses - 1, 0).sum(), uses @ covering.rules.costs


def aim(state: State, first: float, cost: float, first_floor: float) -> None:
    """Forget the best answer, and count only one that beats these values.

    Cost is held below the best once the first goal has reached `first_floor`.
    """
    tally = state.tally
    tally["best_first"], tally["best_cost"], tally["first_floor"] = first, cost, first_floor
    tally["best_picks"] = -1


def best_selection(state: State, covering: Covering) -> np.ndarray | None:
    """The best answer since `aim`."""
    if state.tally["best_picks"][0] < 0:
        return None
    selection = covering.rules.required.copy()
    best = state.columns[state.best[: state.tally["best_picks"][0]]]
    selection[best["cluster"], best["tag"]] = True
    return selection
