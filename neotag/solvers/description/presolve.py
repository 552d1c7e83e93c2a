"""Reductions that keep the optimum.

Clusters and tags keep their positions, so a selection for the reduced problem is one for the full
problem as it stands, with the same value of every goal.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.errors import InputError
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification
from neotag.solvers.description.covering import UNDERSTOOD, Covering, reached

# Looking for dominance is given up past this much work; the reductions found so far still hold.
_MAX_NONZEROS = 3_000_000
_MAX_PAIRS = 4_000_000
_MAX_COMPARED_ENTRIES = 10_000_000
_MAX_ROUNDS = 20
_WORTH_ANOTHER_ROUND = 0.03


def presolve(covering: Covering, run: Run, keep_ties: bool = False) -> Covering | None:
    """The reduced problem, or None if it is proven infeasible.

    With `keep_ties`, no selection without a spare tag is lost, not even one that another equals or beats.
    """
    for _ in range(_MAX_ROUNDS):
        before = covering.nonzeros
        forced = _with_forced_tags(covering, run)
        if forced is None:
            return None
        covering = forced.without_idle_columns()
        if run.should_stop:
            break
        covering = _with_equal_demands_merged(covering)
        if covering.nonzeros <= _MAX_NONZEROS and not run.should_stop:
            covering = _without_implied_demands(covering).without_idle_columns()
            if not keep_ties:
                covering = _without_dominated_columns(covering)
        if covering.nonzeros >= before * (1 - _WORTH_ANOTHER_ROUND) or run.should_stop:
            break
    return _with_forced_tags(covering, run)


def reduced_model(spec: Specification) -> tuple[Specification, Scope]:
    """What to build the presolved model from. If presolve finds it infeasible, the full one."""
    if not spec.is_made_of(UNDERSTOOD):
        raise InputError("Presolve is only for formulations made of the built-in constraints and goals.")
    reduced = presolve(Covering.of(spec), Run())
    return (spec, Scope.full(spec.problem)) if reduced is None else reduced.without_idle_columns().for_pyomo()


def _must_match(covering: Covering) -> np.ndarray:
    """The demands that stand for more members than their cluster can still forget."""
    return covering.count > (covering.max_forgotten - covering.untagged)[covering.cluster]


def _with_forced_tags(covering: Covering, run: Run) -> Covering | None:
    """Require the only tag of a demand that must be matched, and ban what the required tags exclude."""
    required = covering.required
    while True:  # each round requires another column, or is the last
        if required.any():
            required = reached(required, covering.implied.T)
            if not covering.within_limits(required):
                return None
            forced = covering.columns[required]
            columns = covering.columns
            used_up = (forced.uses >= covering.max_uses)[columns.tags]
            banned = (
                used_up
                | (forced.lengths >= covering.max_tags)[columns.clusters]
                | covering.apart_from @ required
            )
            covering = replace(covering, required=required).only(covering.unmatched(required))
            covering = covering.without(banned & ~required)
        if (covering.untagged > covering.max_forgotten).any():
            return None
        single = np.flatnonzero(_must_match(covering) & (covering.lengths == 1))
        if not len(single) or run.should_stop:
            return covering
        required = covering.required.copy()
        required[covering.matrix.indices[covering.matrix.indptr[single]]] = True


def _random_words(length: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**64, size=length, dtype=np.uint64)


def _first_equal(sets: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    """For each row, the first row of its group with the same entries. Hashes propose; entries decide."""
    words = _random_words(sets.shape[1] + group.max(initial=0) + 1)
    hashes = sets.astype(np.uint64) @ words[: sets.shape[1]] + words[sets.shape[1] + group]
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    equal = first[inverse]
    own = np.arange(len(group))
    copies = np.flatnonzero(equal != own)
    differ = np.diff((sets[copies] != sets[equal[copies]]).indptr) > 0
    mistaken = copies[differ | (group[copies] != group[equal[copies]])]
    equal[mistaken] = mistaken
    return equal


def _with_equal_demands_merged(covering: Covering) -> Covering:
    equal = _first_equal(covering.matrix, covering.cluster)
    count = np.bincount(equal, covering.count, len(equal)).astype(np.int64)
    return covering if count.all() else replace(covering, count=count).only(count > 0)


def _contained(sets: sparse.csr_array, inner: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (a, b) of different rows, a in `inner` and b in `outer`, with all of a's entries in b."""
    lengths = np.diff(sets.indptr)
    inner = inner[lengths[inner] > 0]
    if not len(inner) or not len(outer):
        return inner[:0], inner[:0]
    # A superset must hold the entry of a that is rarest among the outer rows.
    holders = sets[outer].T.tocsr()
    small = sets[inner]
    rarity = np.diff(holders.indptr).astype(np.int64)
    keys = np.minimum.reduceat(rarity[small.indices] * sets.shape[1] + small.indices, small.indptr[:-1])
    order = np.argsort(keys, kind="stable")
    order = order[np.cumsum(keys[order] // sets.shape[1]) <= _MAX_PAIRS]
    candidates = holders[keys[order] % sets.shape[1]]
    a = np.repeat(inner[order], np.diff(candidates.indptr))
    b = outer[candidates.indices]
    # Signatures, with a bit for each entry, rule out most pairs.
    bits = _random_words(sets.shape[1])
    filled = lengths > 0
    signature = np.zeros(len(lengths), np.uint64)
    for shift in (0, 6, 12):
        masks = np.uint64(1) << (bits >> np.uint64(shift) & np.uint64(63))
        signature[filled] = np.bitwise_or.reduceat(masks[sets.indices], sets.indptr[:-1][filled])
        possible = (signature[a] & ~signature[b] == 0) & (a != b)
        a = a[possible]
        b = b[possible]
    affordable = np.cumsum(lengths[a] + lengths[b]) <= _MAX_COMPARED_ENTRIES
    a = a[affordable]
    b = b[affordable]
    inside = np.diff(sets[a].multiply(sets[b]).indptr) == lengths[a]
    return a[inside], b[inside]


def _without_implied_demands(covering: Covering) -> Covering:
    """A demand is matched for certain when it has every tag of a demand that must be matched."""
    demands = np.arange(len(covering.count))
    a, b = _contained(covering.matrix, demands[_must_match(covering)], demands)
    return covering.only(~np.isin(demands, b[covering.lengths[a] < covering.lengths[b]]))


def _without_dominated_columns(covering: Covering) -> Covering:
    """Ban a tag where a *free* one matches all that it does at no more cost.

    A free tag is one that no constraint can keep from the cluster: other clusters cannot use it up.
    """
    cluster = covering.columns.clusters
    tag = covering.columns.tags
    reuse_matters = "overlap" in covering.goals or covering.max_shared < math.inf
    free_tag = covering.columns.uses <= (
        np.minimum(covering.max_uses, 1) if reuse_matters else covering.max_uses
    )
    free_tag[covering.implies[:, 0]] = free_tag[covering.apart.ravel()] = False
    free = free_tag[tag]
    cost = covering.costs
    removable = ~covering.required & ~np.isin(tag, covering.implies[:, 1])
    if not free.any():
        return covering

    # Ranking them leaves no cycle of columns that ban one another.
    order = np.lexsort((~free, cost, -np.diff(covering.by_column.indptr)))
    sets = covering.by_column[order]
    free = free[order]
    cost = cost[order]
    removable = removable[order]
    equal = _first_equal(sets, cluster[order])
    beaten = removable & free[equal] & (equal != np.arange(len(order)))
    a, b = _contained(sets, np.flatnonzero(removable & ~beaten), np.flatnonzero(free & ~beaten))
    beaten[a[(b < a) & (cost[b] <= cost[a])]] = True
    return covering.without(beaten[np.argsort(order)])
