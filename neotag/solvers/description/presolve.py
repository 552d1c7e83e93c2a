"""Reductions that keep the optimum.

Clusters and tags keep their positions, so a selection for the reduced problem is one for the full
problem as it stands, with the same value of every goal.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.models.description.constraints import closure
from neotag.models.description.rules import Rules
from neotag.solvers.description.covering import Covering, within_limits

# Looking for dominance is given up past this much work; the reductions found so far still hold.
_MAX_NONZEROS = 3_000_000
_MAX_PAIRS = 4_000_000
_MAX_COMPARED_ENTRIES = 10_000_000
_LARGE_GROUP = 8
_MAX_ROUNDS = 20
_WORTH_ANOTHER_ROUND = 0.03


def presolve(covering: Covering, run: Run, *, keep_ties: bool = False) -> Covering | None:
    """The reduced problem, or None if it is proven infeasible.

    With `keep_ties`, no selection without a spare tag is lost, not even one that another equals or beats.
    """
    covering = _with_large_groups_as_stars(covering)
    for _ in range(_MAX_ROUNDS):
        before = covering.rows.nnz
        forced = _with_forced_tags(covering, run)
        if forced is None:
            return None
        covering = without_idle_columns(forced)
        if run.should_stop:
            break
        covering = _with_equal_rows_merged(covering)
        if covering.rows.nnz <= _MAX_NONZEROS and not run.should_stop:
            covering = without_idle_columns(_without_implied_rows(covering))
            if not keep_ties:
                covering = _without_dominated_columns(covering)
        if covering.rows.nnz >= before * (1 - _WORTH_ANOTHER_ROUND) or run.should_stop:
            break
    return _with_forced_tags(covering, run)


def without_idle_columns(covering: Covering, keep: np.ndarray | None = None) -> Covering:
    """Allow only the tags that cover a member, are required or to `keep`, or follow from one of those."""
    rules = covering.rules
    useful = rules.required.copy() if keep is None else rules.required | keep
    useful[np.repeat(covering.cluster, covering.lengths), covering.rows.indices] = True
    allowed = closure(useful, rules.implies) & rules.allowed
    return replace(covering, rules=replace(rules, allowed=allowed))


def _with_large_groups_as_stars(covering: Covering) -> Covering:
    """Tags that all imply one another need only each be Together with the first of them."""
    group, pairs = covering.group, covering.rules.implies
    _, first, sizes = np.unique(group, return_index=True, return_counts=True)
    large = sizes[group] > _LARGE_GROUP
    if not large.any():
        return covering
    hub = np.where(large, first[group], np.arange(len(group)))
    spokes = np.column_stack([hub, np.arange(len(group))])
    pairs = np.unique(np.vstack([hub[pairs], spokes, spokes[:, ::-1]]), axis=0)
    return covering.under(implies=pairs[pairs[:, 0] != pairs[:, 1]])


def _must_cover(covering: Covering) -> np.ndarray:
    """The rows that stand for more members than their cluster can still forget."""
    return covering.count > (covering.rules.max_forgotten - covering.untagged)[covering.cluster]


def _with_forced_tags(covering: Covering, run: Run) -> Covering | None:
    """Require the only tag of a row that must be covered, and ban what the required tags exclude."""
    required = covering.rules.required
    while True:
        required = closure(required, covering.rules.implies)
        if not within_limits(covering.rules, required):
            return None
        allowed = _still_allowed(covering.rules, required)
        narrowed = {} if np.array_equal(allowed, covering.rules.allowed) else {"allowed": allowed}
        covering = covering.under(required=required, **narrowed)
        if required.any():
            covering = covering.only(covering.uncovered(required))
        if (covering.untagged > covering.rules.max_forgotten).any():
            return None
        single = np.flatnonzero(_must_cover(covering) & (covering.lengths == 1))
        if not len(single) or run.should_stop:
            return covering
        required = required.copy()
        required[covering.cluster[single], covering.rows.indices[covering.rows.indptr[single]]] = True


def _still_allowed(rules: Rules, required: np.ndarray) -> np.ndarray:
    banned = ~rules.allowed | (required.sum(axis=0) >= rules.max_uses)
    if rules.max_tags is not None:
        banned[required.sum(axis=1) >= rules.max_tags] = True
    banned |= _partners(required, np.vstack([rules.apart, rules.apart[:, ::-1]]))
    return ~closure(banned & ~required, rules.implies[:, ::-1])


def _partners(selection: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair (a, b), tag b in the clusters that have tag a."""
    reached = np.zeros_like(selection)
    clusters, at = np.nonzero(selection[:, pairs[:, 0]])
    reached[clusters, pairs[at, 1]] = True
    return reached


def _random_words(length: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**64, size=length, dtype=np.uint64)


def _first_equal(sets: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    """For each row, the first row of its group with the same entries. Hashes propose; entries decide."""
    words = _random_words(sets.shape[1] + group.max(initial=0) + 1)
    hashes = sets.astype(np.uint64) @ words[: sets.shape[1]] + words[sets.shape[1] + group]
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    equal, own = first[inverse], np.arange(len(group))
    copies = np.flatnonzero(equal != own)
    differ = np.diff((sets[copies] != sets[equal[copies]]).indptr) > 0
    mistaken = copies[differ | (group[copies] != group[equal[copies]])]
    equal[mistaken] = mistaken
    return equal


def _with_equal_rows_merged(covering: Covering) -> Covering:
    equal = _first_equal(covering.rows, covering.cluster)
    count = np.bincount(equal, covering.count, len(equal)).astype(np.int64)
    return covering if count.all() else replace(covering, count=count).only(count > 0)


def _contained(sets: sparse.csr_array, inner: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (a, b) of different rows, a in `inner` and b in `outer`, with all of a's entries in b."""
    lengths = np.diff(sets.indptr)
    inner = inner[lengths[inner] > 0]
    if not len(inner) or not len(outer):
        return inner[:0], inner[:0]
    # A superset must hold the entry of a that is rarest among the outer rows.
    holders, small = sets[outer].T.tocsr(), sets[inner]
    rarity = np.diff(holders.indptr).astype(np.int64)
    keys = np.minimum.reduceat(rarity[small.indices] * sets.shape[1] + small.indices, small.indptr[:-1])
    order = np.argsort(keys, kind="stable")
    order = order[np.cumsum(keys[order] // sets.shape[1]) <= _MAX_PAIRS]
    candidates = holders[keys[order] % sets.shape[1]]
    a, b = np.repeat(inner[order], np.diff(candidates.indptr)), outer[candidates.indices]
    # Signatures, with a bit for each entry, rule out most pairs.
    bits, filled = _random_words(sets.shape[1]), lengths > 0
    signature = np.zeros(len(lengths), np.uint64)
    for shift in (0, 6, 12):
        masks = np.uint64(1) << (bits >> np.uint64(shift) & np.uint64(63))
        signature[filled] = np.bitwise_or.reduceat(masks[sets.indices], sets.indptr[:-1][filled])
        possible = (signature[a] & ~signature[b] == 0) & (a != b)
        a, b = a[possible], b[possible]
    affordable = np.cumsum(lengths[a] + lengths[b]) <= _MAX_COMPARED_ENTRIES
    a, b = a[affordable], b[affordable]
    inside = np.diff(sets[a].multiply(sets[b]).indptr) == lengths[a]
    return a[inside], b[inside]


def _without_implied_rows(covering: Covering) -> Covering:
    """A row is covered for certain when it has every tag of a row that must be covered."""
    rows = np.arange(len(covering.count))
    a, b = _contained(covering.by_row, rows[_must_cover(covering)], rows)
    return covering.only(~np.isin(rows, b[covering.lengths[a] < covering.lengths[b]]))


def _without_dominated_columns(covering: Covering) -> Covering:
    """Ban a tag where a *free* one covers all that it does at no more cost.

    A free tag is one that no rule can keep from the cluster: other clusters cannot use it up.
    """
    rules = covering.rules
    cluster, tag = covering.columns
    reuse_matters = "overlap" in rules.goals or rules.max_shared is not None
    free_tag = rules.allowed.sum(axis=0) <= (
        np.minimum(rules.max_uses, 1) if reuse_matters else rules.max_uses
    )
    free_tag[rules.implies[:, 0]] = free_tag[rules.apart.ravel()] = False
    free, cost = free_tag[tag], rules.costs[tag]
    removable = ~rules.required[cluster, tag] & ~np.isin(tag, rules.implies[:, 1])
    if not free.any():
        return covering

    # Ranking them leaves no cycle of columns that ban one another.
    order = np.lexsort((~free, cost, -np.diff(covering.by_column.indptr)))
    sets, free, cost, removable = covering.by_column[order], free[order], cost[order], removable[order]
    equal = _first_equal(sets, cluster[order])
    beaten = removable & free[equal] & (equal != np.arange(len(order)))
    a, b = _contained(sets, np.flatnonzero(removable & ~beaten), np.flatnonzero(free & ~beaten))
    beaten[a[(b < a) & (cost[b] <= cost[a])]] = True
    allowed = rules.allowed.copy()
    allowed[cluster[order[beaten]], tag[order[beaten]]] = False
    return covering.under(allowed=allowed)
