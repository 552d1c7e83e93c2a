"""The walk: stay just below the best cost so far, and anneal towards matching enough.

A move adds a tag for an unmatched demand, taking it from another cluster if need be, and then drops the
least useful tags until the selection is cheaper than the best answer again.
"""

import math

import numpy as np

from neotag.jit import entry, inner
from neotag.solvers.description.search.moves import (
    NONE,
    REUSED,
    SLOPE,
    STUCK,
    bundle_score,
    cascade,
    cheapest,
    harm,
    insert,
    random_below,
    random_share,
    undo,
)
from neotag.solvers.description.search.state import Index, State

_DRIFT = 1e-10  # the share by which a running sum of costs may be off
_WEIGHT_KEPT = 0.9  # of a demand's extra weight, from one stretch to the next
_URGENCY_STEP = 1.05  # how much more a cluster that is past its forget budget counts after each stretch
_LEAST_URGENCY = 1e-3  # so that no cluster stops counting altogether
_TENURE = 4  # moves for which the greedy choice leaves a dropped column alone


@inner
def _first_goal(tally: np.void) -> float:
    overlap = tally["reuses"] + tally["size_weight"] * tally["cost"]
    return tally["forgotten_counts"] * tally["forgotten"] + tally["overlap_counts"] * overlap


@inner
def _surplus(tally: np.void) -> Index:
    """What must be dropped to beat the best answer: any pick (NONE), a REUSED one, or nothing (STUCK)."""
    settled = tally["best_first"] <= tally["first_floor"]
    if tally["overlap_counts"] and tally["best_first"] < np.inf:
        margin = _DRIFT * max(tally["best_first"], tally["size_weight"] * tally["least_cost"], 1e-300)
        if _first_goal(tally) > tally["best_first"] + (margin if settled else -margin):
            return NONE if tally["size_weight"] else REUSED
    too_dear = settled and tally["cost"] > tally["best_cost"] * (1 - _DRIFT) - 1e-6 * tally["least_cost"]
    return NONE if too_dear or tally["cost"] > tally["budget"] else STUCK


@inner
def _settle(state: State) -> bool:
    """Keep the selection if it is the best yet, and drop picks until it could be. False if it cannot."""
    tally = state.tally[0]
    while True:  # each round drops a pick, or is the last
        first = _first_goal(tally)
        margin = _DRIFT * _first_goal(tally)
        cheaper = tally["cost"] * (1 + _DRIFT) < tally["best_cost"]
        improves = first + margin < tally["best_first"] or (first - margin <= tally["best_first"] and cheaper)
        if improves and tally["excess"] == 0 and tally["cost"] <= tally["budget"]:
            for place in range(tally["picks"]):
                state.best[place] = state.picks[place]
            tally["best_first"] = first
            tally["best_cost"] = tally["cost"]
            tally["best_picks"] = tally["picks"]
            tally["improved_at"] = tally["move"]
        kind = _surplus(tally)
        if kind == STUCK:
            return True
        at = cheapest(state, NONE, NONE, kind)
        if at == STUCK or not cascade(state, at):
            return False


@inner
def _begin_move(tally: np.void) -> None:
    tally["move"] += 1
    tally["flips"] = 0
    tally["work"] += 15


@inner
def _draw_demand(state: State) -> Index:
    """An unmatched demand, if possible in a cluster that is past its budget."""
    tally = state.tally[0]
    index = NONE
    for _ in range(min(tally["open_demands"], 1 + 4 * len(state.clusters))):
        tally["work"] += 5
        index = np.int64(state.open_demands[random_below(tally, tally["open_demands"])])
        cluster = state.clusters[state.demands[index]["cluster"]]
        if tally["excess"] == 0 or cluster["forgotten"] > cluster["max_forgotten"]:
            break
    return index


@inner
def _appeal(state: State, at: Index) -> tuple[float, float, float]:
    """About how much adding a column helps, how much it harms a cluster that loses the tag, and its cost."""
    column = state.columns[at]
    tally = state.tally[0]
    gain = state.score[at]
    cost = column["cost"]
    if column["linked"]:
        gain, cost = bundle_score(state, at)
    tag = state.tags[column["tag"]]
    loss = 0.0
    if tag["uses"] == 1 and (tag["max_uses"] == 1 or (tally["overlap_counts"] and not tally["size_weight"])):
        loss = harm(state, np.int64(state.columns[tag["owner"]]["cluster"]), state.score[tag["owner"]])
    return -harm(state, np.int64(column["cluster"]), -gain), loss, cost


@inner
def _draw_column(state: State, index: Index, greed: float) -> Index:
    """One of a demand's columns: with chance `greed` the most appealing, otherwise any."""
    tally = state.tally[0]
    start = np.int64(state.columns_of.starts[index])
    end = np.int64(state.columns_of.starts[index + 1])
    found = np.int64(state.columns_of.entries[start + random_below(tally, end - start)])
    most = -np.inf
    if greed and random_share(tally) <= greed:
        for place in range(start, end):
            at = np.int64(state.columns_of.entries[place])
            tally["work"] += 5
            gain, loss, cost = _appeal(state, at)
            if (gain - loss) / cost > most and state.columns[at]["changed"] + _TENURE < tally["move"]:
                found = at
                most = (gain - loss) / cost
    return found


@inner
def _reweigh(state: State, index: Index, change: float) -> None:
    demand = state.demands[index]
    demand["weight"] += change
    if demand["matches"] == 1:
        state.score[demand["owner"]] += change
    elif demand["matches"] == 0:
        state.clusters[demand["cluster"]]["over"] += change
        for place in range(state.columns_of.starts[index], state.columns_of.starts[index + 1]):
            state.score[state.columns_of.entries[place]] += change
            state.tally[0]["work"] += 1


@inner
def _energy(state: State) -> float:
    energy = 0.0
    for index in range(len(state.clusters)):
        cluster = state.clusters[index]
        energy += cluster["urgency"] * cluster["over"] * (1.0 if cluster["over"] > 0 else SLOPE)
    state.tally[0]["work"] += len(state.clusters)
    return energy


@inner
def _adapt(state: State, weighing: bool) -> None:
    """Let demand weights fade, and shift urgency towards the clusters that are past their budgets."""
    if weighing:
        for index in range(len(state.demands)):
            extra = state.demands[index]["weight"] - state.demands[index]["count"]
            if extra > 1e-3:
                _reweigh(state, index, (_WEIGHT_KEPT - 1) * extra)
        state.tally[0]["work"] += len(state.demands)
    highest = 0.0
    for index in range(len(state.clusters)):
        cluster = state.clusters[index]
        if cluster["forgotten"] > cluster["max_forgotten"] > 0:
            cluster["urgency"] *= _URGENCY_STEP
        highest = max(highest, cluster["urgency"])
    for index in range(len(state.clusters)):
        cluster = state.clusters[index]
        cluster["urgency"] = (
            max(cluster["urgency"] / highest, _LEAST_URGENCY) if cluster["max_forgotten"] else 1
        )


@entry
def walk(state: State, work: Index, temperature: float, bump: float, greed: float) -> bool:
    """One stretch of moves, of about `work` entries read. False if no move is left.

    Each drawn demand's weight rises by `bump`, so that demands which stay unmatched come to matter more.
    """
    tally = state.tally[0]
    until = tally["work"] + work
    unsettled = True
    while tally["work"] < until:  # beginning a move counts as work
        _begin_move(tally)
        if unsettled:
            _settle(state)
        _begin_move(tally)
        index = _draw_demand(state)
        unsettled = False
        if index == NONE:
            return False
        if bump:
            _reweigh(state, index, bump)
        at = _draw_column(state, index, greed)
        gain, loss, cost = _appeal(state, at)
        # Most moves are turned down here, on their scores alone, before anything is changed.
        if gain < tally["drop_rate"] * cost * random_share(tally):
            continue
        allowance = -temperature * math.log(random_share(tally))
        if loss - gain > allowance:
            continue
        before = _energy(state)
        done = insert(state, at)
        inserted = _energy(state)
        inserted_cost = tally["cost"]
        done = done and _settle(state)
        after = _energy(state)
        unsettled = tally["improved_at"] == tally["move"]
        if done and tally["cost"] < inserted_cost:
            tally["drop_rate"] += 0.01 * (
                (after - inserted) / (inserted_cost - tally["cost"]) - tally["drop_rate"]
            )
        if not done or (after > before + allowance and not unsettled):
            undo(state)
    _adapt(state, bump > 0)
    return True
