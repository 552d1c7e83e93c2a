"""Adding and dropping columns, with the scores and every constraint but the forget budgets kept intact."""

import numpy as np

from neotag.jit import inner
from neotag.solvers.description.search.state import Index, State

IMPLIES = 0
IMPLIED_BY = 1
APART = 2
# NumPy integers, because Numba compiles a function once more for each plain constant passed to it.
NONE = np.int64(-1)
STUCK = np.int64(-2)
REUSED = np.int64(-3)
# A member forgotten within its cluster's budget counts this much against one past it. At 0 the walk would
# see no reason to keep room in a budget.
SLOPE = 0.4
_SAMPLE = 256  # the most picks compared to choose one to drop, which keeps a move quick in a long answer


@inner
def random_below(tally: np.void, limit: Index) -> Index:
    """Xorshift, with its state in the tally."""
    bits = tally["random"]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    bits ^= bits << np.uint64(17)
    tally["random"] = bits
    return np.int64(bits >> np.uint64(33)) * limit >> 31


@inner
def random_share(tally: np.void) -> float:
    """Uniform in (0, 1]."""
    return (1 + random_below(tally, np.int64(2**30))) / 2**30


@inner
def flip(state: State, at: Index) -> None:
    """Add or drop one column, whatever the constraints say."""
    tally = state.tally[0]
    column = state.columns[at]
    score = state.score
    starts, entries = state.columns_of
    adding = not column["chosen"]
    sign = 1 if adding else -1
    own_score = score[at]
    members = 0
    work = np.int64(state.demands_of.starts[at + 1] - state.demands_of.starts[at]) + 20
    for entry in range(state.demands_of.starts[at], state.demands_of.starts[at + 1]):
        index = state.demands_of.entries[entry]
        demand = state.demands[index]
        others = demand["matches"] if adding else demand["matches"] - 1
        other = demand["owner"] ^ (0 if adding else at)
        demand["matches"] += sign
        demand["owner"] ^= at
        if others == 1:
            score[other] -= sign * demand["weight"]
        elif others == 0:
            members += demand["count"]
            change = sign * demand["weight"]
            for neighbour in range(starts[index], starts[index + 1]):
                score[entries[neighbour]] -= change
            work += np.int64(starts[index + 1] - starts[index])
            if adding:
                tally["open_demands"] -= 1
                last = state.open_demands[tally["open_demands"]]
                state.open_demands[demand["place"]] = last
                state.demands[last]["place"] = demand["place"]
            else:
                state.open_demands[tally["open_demands"]] = index
                demand["place"] = tally["open_demands"]
                tally["open_demands"] += 1
    score[at] = own_score  # what it gained is now what it would lose, and the reverse
    column["chosen"] = adding
    if adding:
        state.picks[tally["picks"]] = at
        column["place"] = tally["picks"]
    else:
        last = state.picks[tally["picks"] - 1]
        state.picks[column["place"]] = last
        state.columns[last]["place"] = column["place"]

    cluster = state.clusters[column["cluster"]]
    tag = state.tags[column["tag"]]
    tally["excess"] -= max(cluster["forgotten"] - cluster["max_forgotten"], 0)
    cluster["forgotten"] -= sign * members
    tally["excess"] += max(cluster["forgotten"] - cluster["max_forgotten"], 0)
    cluster["over"] -= sign * own_score
    cluster["tags"] += sign
    other_uses = tag["uses"] if adding else tag["uses"] - 1
    if other_uses > 0:
        tally["reuses"] += sign
    tag["uses"] += sign
    tag["owner"] ^= at
    tally["picks"] += sign
    tally["forgotten"] -= sign * members
    tally["cost"] += sign * column["cost"]
    tally["work"] += work
    if len(state.shared):
        for entry in range(state.twins.starts[column["tag"]], state.twins.starts[column["tag"] + 1]):
            twin = state.columns[state.twins.entries[entry]]
            if twin["chosen"] and twin["cluster"] != column["cluster"]:
                state.shared[twin["cluster"], column["cluster"]] += sign
                state.shared[column["cluster"], twin["cluster"]] += sign


@inner
def has_tag(state: State, cluster: Index, tag: Index) -> bool:
    for entry in range(state.twins.starts[tag], state.twins.starts[tag + 1]):
        column = state.columns[state.twins.entries[entry]]
        if column["cluster"] == cluster:
            return column["chosen"]
    return False


@inner
def cascade(state: State, at: Index) -> bool:
    """Add a column with all it implies, or drop it with all that implies it.

    False if that would drop what the current move has added; the caller then undoes the move.
    """
    tally = state.tally[0]
    adding = not state.columns[at]["chosen"]
    head = tally["flips"]
    state.flips[head] = at
    tally["flips"] += 1
    flip(state, at)
    while head < tally["flips"]:
        at = np.int64(state.flips[head])
        head += 1
        if state.columns[at]["changed"] == tally["move"]:
            return False
        state.columns[at]["changed"] = tally["move"]
        links = 3 * at + (IMPLIES if adding else IMPLIED_BY)
        for entry in range(state.links.starts[links], state.links.starts[links + 1]):
            other = np.int64(state.links.entries[entry])
            tally["work"] += 1
            if state.columns[other]["chosen"] != adding:
                state.flips[tally["flips"]] = other
                tally["flips"] += 1
                flip(state, other)
    return True


@inner
def bundle_score(state: State, at: Index) -> tuple[float, float]:
    """About what flipping a column and its direct followers would gain or lose, and their cost."""
    column = state.columns[at]
    score = state.score[at]
    cost = column["cost"]
    if column["linked"]:
        links = 3 * at + (IMPLIED_BY if column["chosen"] else IMPLIES)
        for entry in range(state.links.starts[links], state.links.starts[links + 1]):
            other = state.links.entries[entry]
            state.tally[0]["work"] += 1
            if state.columns[other]["chosen"] == column["chosen"]:
                score += state.score[other]
                cost += state.columns[other]["cost"]
    return score, cost


@inner
def harm(state: State, cluster_index: Index, lost: float) -> float:
    """What losing this many members does to a cluster: all of it past the budget, `SLOPE` of it before."""
    cluster = state.clusters[cluster_index]
    past_budget = max(cluster["over"] + lost, 0.0) - max(cluster["over"], 0.0)
    return cluster["urgency"] * (SLOPE * lost + (1 - SLOPE) * past_budget)


@inner
def cheapest(state: State, cluster: Index, peer: Index, tag: Index) -> Index:
    """The pick that does least harm for its cost when dropped, the oldest among equals.

    Only picks that the current move has not touched count. Unless they are NONE, the pick is of `tag`,
    or of `cluster`, or of a tag that `cluster` and `peer` share. The tag REUSED means any used twice.
    """
    tally = state.tally[0]
    found = STUCK
    least = np.inf
    oldest = 0
    first = np.int64(state.twins.starts[max(tag, 0)])
    length = tally["picks"] if tag < 0 else np.int64(state.twins.starts[tag + 1]) - first
    place = random_below(tally, length)
    seen = 0
    for _ in range(length):
        place = place + 1 if place + 1 < length else 0
        at = np.int64(state.picks[place]) if tag < 0 else np.int64(state.twins.entries[first + place])
        tally["work"] += 3
        column = state.columns[at]
        if not column["chosen"] or column["fixed"] or column["changed"] == tally["move"]:
            continue
        if tag == REUSED and state.tags[column["tag"]]["uses"] < 2:
            continue
        if cluster != NONE and column["cluster"] != cluster and column["cluster"] != peer:
            continue
        if peer != NONE and not has_tag(state, cluster + peer - column["cluster"], np.int64(column["tag"])):
            continue
        lost = state.score[at]
        cost = column["cost"]
        if column["linked"]:
            lost, cost = bundle_score(state, at)
        rate = harm(state, np.int64(column["cluster"]), lost) / cost
        if rate < least or (rate == least and column["changed"] < oldest):
            found = at
            least = rate
            oldest = column["changed"]
        seen += 1
        if seen == _SAMPLE:
            break
    return found


@inner
def obstacle(state: State, at: Index) -> Index:
    """A column that must go now that `at` is chosen: NONE if no constraint is broken, STUCK if none can."""
    tally = state.tally[0]
    column = state.columns[at]
    for entry in range(state.links.starts[3 * at + APART], state.links.starts[3 * at + APART + 1]):
        other = np.int64(state.links.entries[entry])
        tally["work"] += 1
        if state.columns[other]["chosen"]:
            return STUCK if state.columns[other]["fixed"] else other
    cluster = NONE
    peer = NONE
    tag = NONE
    if state.tags[column["tag"]]["uses"] > state.tags[column["tag"]]["max_uses"]:
        tag = column["tag"]
    else:
        for sharer in range(len(state.shared)):
            if sharer != column["cluster"] and state.shared[column["cluster"], sharer] > tally["max_shared"]:
                peer = np.int64(sharer)
        if peer == NONE and state.clusters[column["cluster"]]["tags"] <= tally["max_tags"]:
            return NONE
        cluster = column["cluster"]
    return cheapest(state, cluster, peer, tag)


@inner
def insert(state: State, at: Index) -> bool:
    """Add a column and drop what stands in its way. If False, the caller undoes the move."""
    tally = state.tally[0]
    first = tally["flips"]
    if not cascade(state, at):
        return False
    for place in range(first, tally["flips"]):
        while True:  # each round drops a pick, or is the last
            other = obstacle(state, np.int64(state.flips[place]))
            if other == NONE:
                break
            if other == STUCK or not cascade(state, other):
                return False
    return True


@inner
def undo(state: State) -> None:
    tally = state.tally[0]
    while tally["flips"]:
        tally["flips"] -= 1
        flip(state, np.int64(state.flips[tally["flips"]]))
