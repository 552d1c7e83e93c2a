"""What the walk is asked to do: many short annealing runs, from a small pool of the best answers.

Who gets the few large tags decides most of the objective, and no small move changes that. So some episodes
start hot, or with two clusters' descriptors exchanged, while others refine what those have found.
"""

import math
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from neotag.control import Run
from neotag.models.description.pairs import Pairs
from neotag.solvers.base import Settings
from neotag.solvers.description.covering import Covering, better, exceeds, standing
from neotag.solvers.description.greedy import fitted, without_spare_tags
from neotag.solvers.description.search.compiling import abandoned_on_stop
from neotag.solvers.description.search.state import aim, best_selection, load, new_state
from neotag.solvers.description.search.walk import walk

# All work is counted in matrix entries read, never in seconds, so that a seed fixes the result.
_EPISODE_PER_NONZERO = 150  # long enough for an episode to try most tags a few times
_EPISODE_RANGE = (50_000, 400_000_000)
_MOST_PATIENCES = 3  # a search that keeps finding small gains ends after this many times its patience
_STRETCH = 300_000  # the work at one temperature, after which the clock is looked at
_POOL_SIZE = 5  # answers kept to start from; with one, the search stays in the first valley that it finds
_NEAR_MISS = 1.15  # an exploring episode keeps answers this much worse than the best, to refine them later
_TIE_BREAK_SHARE = 0.3  # of the refining episodes, which lower the cost while the first goal is still open
# Pairs of how much weight a demand gains when it is drawn unmatched, and how often its most useful tag is
# taken in place of a random one. No pair suits every problem, so each refining episode draws one.
_WEIGHINGS = ((0.0, 0.0), (0.02, 0.0), (0.2, 0.8))
_STRONG_WEIGHING = (1.0, 0.5)


class _Kind(Enum):
    """An episode cools from a first temperature, which is about how many members a move may lose."""

    QUENCH = auto()  # takes the easy gains near the best answer, accepting almost no loss
    REFINE = auto()  # rearranges the small tags of a pooled answer, favouring members that stay unmatched
    REHEAT = auto()  # accepts losses as large as a tag, so that large tags can change cluster
    RESTART = auto()  # builds an answer from no tags, to get away from everything in the pool
    EXCHANGE = auto()  # swaps two clusters' descriptors and repairs them: a change that moves cannot make
    WEIGH = auto()  # when all must be matched: piles weight on the hard members until they are
    ANNEAL = auto()  # when some are forgotten: cools slowly, and more slowly in each cycle


# Refining and exploring alternate, so that each new answer is polished soon after it is found.
_CYCLE = (
    *(_Kind.REFINE, _Kind.RESTART, _Kind.EXCHANGE, _Kind.REHEAT, _Kind.WEIGH),
    *(_Kind.EXCHANGE, _Kind.RESTART, _Kind.REHEAT, _Kind.ANNEAL, _Kind.REFINE),
)


class _Pooled(NamedTuple):
    values: tuple[float, ...]
    selection: np.ndarray


class Search:
    """A search that can be paused and taken up again, with the same result as in one go."""

    def __init__(self, covering: Covering, start: np.ndarray, settings: Settings) -> None:
        """`start` keeps every constraint, except perhaps the forget budgets."""
        # The walk lowers one goal and then the cost. Any other tie-break is left to the MILP solver.
        goals = covering.goals
        seed = settings.seed
        policy = settings.run.policy
        covering = replace(covering, goals=goals[: 2 if goals[1:2] == ("tags",) else 1])
        self._covering = covering
        self._latest = start
        self._state = new_state(covering, seed)
        self._random = np.random.default_rng(seed)
        self._pool = [_Pooled(covering.values(start), start)] if covering.matches_enough(start) else []
        self._episodes = self._work = self._improved_at = 0
        self._patience = np.clip(policy.patience_per_nonzero * covering.nonzeros, *policy.patience_range)

    @property
    def best(self) -> Pairs | None:
        return self._covering.columns[self._pool[0].selection] if self._pool else None

    def advance(self, run: Run, bounds: tuple[float, ...], effort: float = 1.0) -> None:
        """Search until the goals reach their `bounds`, or `effort` times the usual patience is spent."""
        patience = effort * self._patience
        bounds = bounds[: len(self._covering.goals)]
        with abandoned_on_stop(run):
            while not run.should_stop and not (self._pool and not better(bounds, self._pool[0].values)):
                # Every episode adds to the work, so this limit is reached.
                if self._work - self._improved_at >= patience or self._work >= _MOST_PATIENCES * patience:
                    break
                self._episode(run, bounds)

    def _next_kind(self) -> tuple[_Kind, int]:
        """What the next episode does, and with how much work."""
        work = max(_EPISODE_PER_NONZERO * self._covering.nonzeros, _EPISODE_RANGE[0])
        if not self._episodes:
            return _Kind.QUENCH, min(work, _EPISODE_RANGE[1]) // 4
        # An episode that is short for the problem's size would not recover from a hot start.
        plan = _CYCLE if work < 2 * _EPISODE_RANGE[1] else (_Kind.REFINE, _Kind.QUENCH, _Kind.QUENCH)
        cycles, at = divmod(self._episodes, len(plan))
        kind = plan[at]
        covering = self._covering
        matches_all = (
            not self._pool or (covering.unmatched(self._pool[0].selection) == (covering.lengths == 0)).all()
        )
        if kind is _Kind.ANNEAL and matches_all:
            kind = _Kind.WEIGH
        elif kind is _Kind.WEIGH and not matches_all:
            kind = _Kind.REFINE
        work *= {_Kind.ANNEAL: 4 * (1 + cycles), _Kind.WEIGH: 4}.get(kind, 1)
        return kind, min(work, _EPISODE_RANGE[1])

    def _episode(self, run: Run, bounds: tuple[float, ...]) -> None:
        covering = self._covering
        random = self._random
        state = self._state
        kind, work = self._next_kind()
        exploring = kind not in (_Kind.QUENCH, _Kind.REFINE, _Kind.WEIGH)
        rank = min(1 if kind is _Kind.QUENCH else random.geometric(0.5), len(self._pool)) - 1
        start = self._pool[rank].selection if self._pool else self._latest
        load(state, covering, start)
        cold, hot = self._temperatures(kind)
        if kind is _Kind.EXCHANGE:
            load(state, covering, self._exchanged(start))
        elif kind is _Kind.RESTART:
            load(state, covering, covering.required)
        self._aim(self._pool[0 if exploring else rank] if self._pool else None, exploring, bounds)
        weighing = kind is _Kind.REFINE or not self._pool
        bump, greed = _WEIGHINGS[random.integers(len(_WEIGHINGS)) if weighing else 0]
        if kind is _Kind.WEIGH:
            bump, greed = _STRONG_WEIGHING

        stretches = max(10, work // max(_STRETCH, 10 * len(covering.count)))
        for temperature in np.geomspace(hot, cold, stretches):
            if run.should_stop or not walk(state, work // stretches, temperature, bump, greed):
                break
            if not covering.goals and state.tally["best_picks"][0] >= 0:
                break
            run.report(standing(self._pool[0].values if self._pool else None, bounds))
        self._episodes += 1
        self._work += work
        self._latest = state.columns["chosen"].copy()
        selection = best_selection(state, covering)
        if selection is not None and covering.within_limits(selection):
            self._keep(without_spare_tags(covering, selection), None if exploring else rank)

    def _temperatures(self, kind: _Kind) -> tuple[float, float]:
        """The last and the first temperature: cold risks only the least useful tags, hot an average one."""
        losses = self._state.score[self._state.columns["chosen"]]
        cold = max(0.05 * np.quantile(losses, 0.1) if len(losses) else 0, 0.2)
        average = self._covering.sizes.sum() / max(len(losses), 1)
        hot = max(average * 10 ** self._random.uniform(-1, 0), 5 * cold)
        return {
            _Kind.QUENCH: (cold / 2, cold),
            _Kind.REFINE: (cold, cold * self._random.uniform(3, 15)),
            _Kind.REHEAT: (cold, 4 * hot),
            _Kind.RESTART: (cold, max(3 * average, hot)),
            _Kind.EXCHANGE: (cold, math.sqrt(cold * hot)),
            _Kind.WEIGH: (10 * cold, 10 * cold * self._random.uniform(3, 10)),
            _Kind.ANNEAL: (cold, 1.5 * math.sqrt(cold * hot)),
        }[kind]

    def _exchanged(self, selection: np.ndarray) -> np.ndarray:
        """The selection with the descriptors of two clusters exchanged, as far as the limits allow."""
        columns = self._covering.columns
        partner = np.arange(len(self._covering.sizes))
        pair = self._random.permutation(partner)[:2]
        partner[pair] = pair[::-1]
        return fitted(self._covering, columns[selection].has(partner[columns.clusters], columns.tags))

    def _aim(self, to_beat: _Pooled | None, exploring: bool, bounds: tuple[float, ...]) -> None:
        """Tell the walk to beat an answer, or when exploring, something a little worse."""
        covering = self._covering
        cost_only = covering.goals in ((), ("tags",))
        floor = 0.0 if cost_only else bounds[0]
        if to_beat is None:
            aim(self._state, math.inf, math.inf, floor)
            return
        first = 0.0 if cost_only else to_beat.values[0]
        cost = covering.costs[to_beat.selection].sum()
        if len(covering.goals) > 1 and not exploring and self._random.random() < _TIE_BREAK_SHARE:
            floor = first
        if not exceeds(first, floor):
            margin = (_NEAR_MISS - 1) * cost + covering.tag_costs.min() if exploring else 0
            aim(self._state, first, cost + margin, first)
        else:
            aim(self._state, first * _NEAR_MISS + 1 if exploring else first, cost, floor)

    def _keep(self, selection: np.ndarray, parent: int | None) -> None:
        found = _Pooled(self._covering.values(selection), selection)
        if not self._pool or better(found.values, self._pool[0].values):
            self._improved_at = self._work
        if parent is not None and self._pool and not better(self._pool[parent].values, found.values):
            del self._pool[parent]
        if not any(np.array_equal(selection, other.selection) for other in self._pool):
            self._pool.insert(sum(better(other.values, found.values) for other in self._pool), found)
            del self._pool[_POOL_SIZE:]
