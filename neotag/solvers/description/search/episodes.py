"""What the walk is asked to do: many short annealing runs, from a small pool of the best answers.

Who gets the few large tags decides most of the objective, and no small move changes that. So some episodes
start hot, or with two clusters' descriptors exchanged, while others refine what those have found.
"""

import math
from dataclasses import dataclass

import numpy as np

from neotag.control import Run
from neotag.solvers.description.covering import Covering, better, exceeds, standing, within_limits
from neotag.solvers.description.greedy import fitted, without_spare_tags
from neotag.solvers.description.search.compiling import abandoned_on_stop
from neotag.solvers.description.search.state import aim, best_selection, load, new_state
from neotag.solvers.description.search.walk import walk

# All effort is counted in matrix entries read, never in seconds, so that a seed fixes the result.
PATIENCE_PER_NONZERO = 15_000
PATIENCE_RANGE = (1_000_000, 4_000_000_000)
EPISODE_PER_NONZERO = 150
EPISODE_RANGE = (50_000, 400_000_000)
_MOST_PATIENCES = 3
_STRETCH = 300_000
_POOL_SIZE = 5
_NEAR_MISS = 1.15  # an exploring episode reports answers up to this much worse than the best
_PLAN = (
    "refine",
    "reheat",
    "exchange",
    "reheat",
    "exchange",
    "refine",
    "reheat",
    "exchange",
    "anneal",
    "refine",
)


@dataclass(frozen=True)
class _Found:
    values: tuple[float, ...]
    selection: np.ndarray


class Search:
    """A search that can be paused and taken up again, with the same result as in one go."""

    def __init__(self, covering: Covering, start: np.ndarray, seed: int) -> None:
        """`start` keeps every rule, except perhaps the forget budgets."""
        self._covering, self._latest = covering, start
        self._state, self._random = new_state(covering, seed), np.random.default_rng(seed)
        self._pool = [_Found(covering.values(start), start)] if covering.covers(start) else []
        self._episodes = self._work = self._improved_at = 0
        self._patience = np.clip(PATIENCE_PER_NONZERO * covering.rows.nnz, *PATIENCE_RANGE)

    @property
    def best(self) -> np.ndarray | None:
        return self._pool[0].selection if self._pool else None

    def advance(self, run: Run, bounds: tuple[float, ...], effort: float = 1.0) -> None:
        """Search until the goals reach their `bounds`, or `effort` times the usual patience is spent."""
        patience = effort * self._patience
        with abandoned_on_stop(run):
            while not run.should_stop and not (self._pool and not better(bounds, self._pool[0].values)):
                if self._work - self._improved_at >= patience or self._work >= _MOST_PATIENCES * patience:
                    break
                self._episode(run, bounds)

    def _episode(self, run: Run, bounds: tuple[float, ...]) -> None:
        covering, random = self._covering, self._random
        work = max(EPISODE_PER_NONZERO * covering.rows.nnz, EPISODE_RANGE[0])
        # An episode that is short for the problem's size would not recover from a hot start.
        kind = _PLAN[self._episodes % len(_PLAN)] if work < 2 * EPISODE_RANGE[1] else "refine"
        if kind == "anneal":
            work *= 4 * (1 + self._episodes // len(_PLAN))
        work = min(work, EPISODE_RANGE[1])
        rank = min(random.geometric(0.5), len(self._pool)) - 1
        start = self._pool[rank].selection if self._pool else self._latest
        cold, hot = self._temperatures(start)
        if kind == "refine":
            hot = cold * random.uniform(3, 15)
        elif kind == "anneal":
            hot = math.sqrt(cold * hot) * 1.5
        elif kind == "exchange":
            start, hot = self._exchanged(start), math.sqrt(cold * hot)
        load(self._state, covering, start)
        self._aim(self._pool[rank if kind == "refine" else 0] if self._pool else None, kind, bounds)
        bump, greed = (0.0, 0.0)
        if self._episodes % 3 != 1 and (kind == "refine" or not self._pool):
            bump, greed = ((0.02, 0.0), (0.2, 0.8))[random.integers(2)]

        stretches = max(10, work // max(_STRETCH, 10 * len(covering.count)))
        for temperature in np.geomspace(hot, cold, stretches):
            if run.should_stop or not walk(self._state, work // stretches, temperature, bump, greed):
                break
            if not covering.rules.goals and self._state.tally["best_picks"][0] >= 0:
                break
            run.report(standing(self._pool[0].values if self._pool else None, bounds))
        self._episodes += 1
        self._work += work
        self._latest = covering.rules.required.copy()
        self._latest[covering.columns] = self._state.columns["chosen"]
        selection = best_selection(self._state, covering)
        if selection is not None and within_limits(covering.rules, selection):
            self._keep(without_spare_tags(covering, selection), rank if kind == "refine" else None)

    def _temperatures(self, selection: np.ndarray) -> tuple[float, float]:
        """From what the least and the average chosen tag cover."""
        covering = self._covering
        load(self._state, covering, selection)
        losses = self._state.score[self._state.columns["chosen"]]
        cold = max(0.05 * np.quantile(losses, 0.1) if len(losses) else 0, 0.2)
        average = covering.sizes.sum() / max(len(losses), 1)
        return cold, max(average * 10 ** self._random.uniform(-1, 0), 5 * cold)

    def _exchanged(self, selection: np.ndarray) -> np.ndarray:
        """The selection with the descriptors of two clusters exchanged, as far as the rules allow."""
        pair = self._random.permutation(len(selection))[:2]
        wanted = selection.copy()
        wanted[pair] = selection[pair[::-1]]
        return fitted(self._covering, wanted)

    def _aim(self, rival: _Found | None, kind: str, bounds: tuple[float, ...]) -> None:
        rules = self._covering.rules
        cost_only = rules.goals in ((), ("tags",))
        floor = 0.0 if cost_only else bounds[0]
        if rival is None:
            aim(self._state, math.inf, math.inf, floor)
            return
        first, cost = 0.0 if cost_only else rival.values[0], rival.selection.sum(axis=0) @ rules.costs
        if len(rules.goals) > 1 and kind == "refine" and self._random.random() < 0.3:
            floor = first  # work on the tie-break, though the first goal may not be at its best
        if not exceeds(first, floor):
            margin = 0 if kind == "refine" else (_NEAR_MISS - 1) * cost + rules.costs.min()
            aim(self._state, first, cost + margin, first)
        else:
            aim(self._state, first if kind == "refine" else first * _NEAR_MISS + 1, cost, floor)

    def _keep(self, selection: np.ndarray, parent: int | None) -> None:
        found = _Found(self._covering.values(selection), selection)
        if not self._pool or better(found.values, self._pool[0].values):
            self._improved_at = self._work
        if parent is not None and self._pool and not better(self._pool[parent].values, found.values):
            del self._pool[parent]
        if not any(np.array_equal(selection, other.selection) for other in self._pool):
            self._pool.insert(sum(better(other.values, found.values) for other in self._pool), found)
            del self._pool[_POOL_SIZE:]
