"""One problem's best answer and bounds so far, and the steps that improve them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.description import lazy_demands
from neotag.solvers.description.base import Answer, Guidance
from neotag.solvers.description.bounds import LinearRelaxation, counting_bound, tie_break
from neotag.solvers.description.covering import Covering, better, exceeds, standing
from neotag.solvers.description.driver import solve_model
from neotag.solvers.description.greedy import fitted, greedy
from neotag.solvers.description.presolve import presolve
from neotag.solvers.milp.base import MilpSolver
from neotag.solvers.milp.scaling import tied

if TYPE_CHECKING:
    from neotag.solvers.description.search.episodes import Search


class BestSoFar:
    """Each step does nothing once the problem is `closed`.

    Attributes
    ----------
    best : the best valid selection so far, or None.
    bounds : for each goal, a lower bound that holds when the earlier goals are at theirs.
    unpriced_bounds : the same without what pricing has proven, which a MILP solver does not know.
    stop_reason : why the last search or MILP solver ended.
    """

    def __init__(self, covering: Covering, settings: Settings, guidance: Guidance) -> None:
        self.covering = covering
        self.settings = settings
        self.guidance = guidance
        self.run = settings.run
        self.policy = settings.run.policy
        self.best: Pairs | None = None
        self.values: tuple[float, ...] | None = None
        self.bounds = [0.0] * len(covering.goals)
        self.unpriced_bounds = [0.0] * len(covering.goals)
        self.infeasible = not covering.within_limits(covering.required)
        self.stop_reason: StopReason | None = None
        self.notes: list[str] = []
        self._start = covering.columns[covering.required]
        self._search: Search | None = None
        self._relaxations: dict[int, LinearRelaxation] = {}
        self._open_covering = _avoiding(covering, guidance.excluded or ())

    @classmethod
    def started(cls, spec: Specification, settings: Settings, guidance: Guidance) -> Self:
        """After presolve, the greedy answer and the counting bound."""
        run = settings.run
        with run.stage("presolve"):
            covering = Covering.of(spec)
            with run.share(settings.run.policy.presolve_share):
                reduced = presolve(covering, run, bool(guidance.excluded)) if guidance.presolve else covering
            covering = (reduced or covering).without_idle_columns()
        state = cls(covering, settings, guidance)
        state.infeasible |= reduced is None
        if not state.infeasible:
            with run.stage("greedy"):
                state._start = state._complete(None) or state._start
                if guidance.hint is not None:
                    state._complete(guidance.hint)
                state._poll()
                state.count()
        return state

    @property
    def open_goal(self) -> int | None:
        """The position of the first goal whose best value is not proven."""
        if self.values is None:
            return 0
        return next((at for at, value in enumerate(self.values) if exceeds(value, self.bounds[at])), None)

    @property
    def searched(self) -> bool:
        return self._search is not None

    @property
    def undecided(self) -> int:
        """How many tags the linear relaxation neither chooses nor rejects; 0 if it has not run."""
        return self._relaxations[0].undecided if self._relaxations.get(0) else 0

    @property
    def closed(self) -> bool:
        return self.infeasible or self.open_goal is None

    def answer(self) -> Answer:
        if self.infeasible:
            return Answer(Status.INFEASIBLE)
        status = Status.OPTIMAL if self.closed else Status.FEASIBLE
        if self.best is None:
            status = Status.UNKNOWN
        bound = self.bounds[0] if self.bounds else 0.0
        return Answer(status, self.best, bound, stop_reason=self.stop_reason, notes=tuple(self.notes))

    def offer(self, selection: Pairs | None) -> bool:
        """Keep a selection that is within the limits, if it matches enough and is the best yet."""
        if selection is None or not self.covering.matches_enough(
            chosen := self.covering.columns.among(selection)
        ):
            return False
        values = self.covering.values(chosen)
        if improves := self.values is None or better(values, self.values):
            self.best = selection
            self.values = values
        return improves

    def _complete(self, hint: Pairs | None) -> Pairs | None:
        """Offer the greedy answer that starts from as much of `hint` as fits."""
        if (covering := self._open_covering) is None:
            return None
        start = None if hint is None else fitted(covering, covering.columns.among(hint))
        self.offer(selection := covering.columns[greedy(covering, self.run, start)])
        return selection

    def count(self) -> None:
        """Raise the first bound by counting, which is quick at any size."""
        self.raise_bound(0, counting_bound(self.covering, self._poll))

    def bound(self) -> None:
        """Raise the bounds by the linear relaxation."""
        policy = self.policy
        goal = None
        small = self.covering.nonzeros <= policy.untimed_bound_nonzeros
        # It goes round again only for a later goal.
        while not self.closed and goal != self.open_goal and (small or not self.run.should_stop):
            goal = self.open_goal or 0
            with self.run.stage("bound"):
                relaxation = self._relaxation(goal)
                enough = self.values[goal] if self.values else math.inf
                steps = int(
                    np.clip(self.guidance.effort * policy.bound_work / relaxation.size, *policy.bound_steps)
                )
                if small:
                    relaxation.improve(min(steps, policy.untimed_bound_work // relaxation.size), bool, enough)
                self.raise_bound(goal, relaxation.improve(steps, self._poll, enough))

    def covering_for(self, goal: int) -> Covering:
        """A relaxation of the problem of one goal, when those before it are at their bounds."""
        covering = self.covering
        for value in self.bounds[:goal]:
            covering = tie_break(covering, value)
        return covering

    def caps(self, goal: int) -> dict[str, float]:
        """The values at which the goals before this one are held."""
        return dict(zip(self.covering.goals[:goal], self.bounds, strict=False))

    def _relaxation(self, goal: int) -> LinearRelaxation:
        if goal not in self._relaxations:
            covering = self.covering_for(goal)
            if goal:
                self.raise_bound(goal, counting_bound(covering, self._poll))
            self._relaxations[goal] = LinearRelaxation(covering, self.policy.bound_nonzeros)
        return self._relaxations[goal]

    def round(self) -> None:
        """A quick bound, and an answer from its relaxation. A tight one settles the first goal."""
        for steps in self.policy.rounding_steps:
            if self.bounds and not self.closed and not self.open_goal:
                with self.run.stage("bound"):
                    self.raise_bound(0, self._relaxation(0).improve(steps, self._poll))
                    self._complete(self._relaxation(0).rounded())

    def search(self, effort: float = 1.0) -> None:
        """Run the local search, or take it up again."""
        covering = self._open_covering
        if self.closed or self.run.should_stop or covering is None or not covering.nonzeros:
            return
        with self.run.stage("search"):
            if self._search is None:
                from neotag.solvers.description.search.episodes import Search  # which loads Numba

                usable = self.best is not None and self.best.among(covering.columns).all()
                start = self.best if self.best is not None and usable else self._start
                self._search = Search(covering, covering.columns.among(start), self.settings)
            self._search.advance(self.run, tuple(self.bounds), effort * self.guidance.effort)
            self.offer(self._search.best)
        self.stop_reason = StopReason.STALLED

    def first_search(self) -> None:
        """A short one, so that a run which is cut short has an answer."""
        if not self.searched:
            with self.run.share(self.policy.first_search_share):
                self.search(self.policy.first_search_effort)

    def search_and_bound(self) -> None:
        """The bound comes before the main search, which it tells when to stop."""
        self.first_search()
        with self.run.share(self.policy.first_bound_share):
            self.bound()
        with self.run.share(self.policy.main_search_share):
            self.search()
        self.bound()

    def solve_model(self, solver: MilpSolver, node_limit: int | None = None, *, always: bool = False) -> bool:
        """Give the best answer to a MILP solver, to improve and to prove. True if it did either.

        With `always` the solver runs on every goal, even if there is nothing left to prove.
        """
        if (self.closed and not always) or self.run.should_stop:
            return False
        goals = self.covering.goals
        goal = 0 if always else self.open_goal or 0
        settings = replace(self.settings, node_limit=node_limit or self.settings.node_limit)
        # On a small problem a start only slows the first goal's proof: HiGHS took up to six times as long.
        warm = goal > 0 or self.searched or self.covering.nonzeros > self.policy.easy_nonzeros
        start = self.best if warm else None
        helped = False
        caps = self.caps(goal)
        excluded = self.guidance.excluded or ()

        def solve(part: Covering) -> Answer:
            part = replace(part, goals=goals[goal:])
            return solve_model(part, solver, settings, start=start, caps=caps, excluded=excluded)

        for answer, complete in lazy_demands.relaxations(self.covering, solve, start, settings):
            self.stop_reason = answer.stop_reason
            self.notes += answer.notes
            if answer.status is Status.INFEASIBLE:
                self.infeasible = self.best is None
                return self.infeasible
            helped |= self.offer(answer.selection)
            self.believe(answer, goal, complete)
            if self.closed:
                return True
        return helped

    def believe(self, answer: Answer, goal: int, complete: bool, *, priced: bool = False) -> None:
        """Take a MILP solver's proof, or its bound on `goal`, unless the incumbent is better than that."""
        if answer.status is Status.OPTIMAL and complete and answer.selection is not None:
            proven = self.covering.values(self.covering.columns.among(answer.selection))
            if self.values is not None and all(map(tied, self.values, proven)):
                self.bounds = list(self.values)
            else:
                self.stop_reason = StopReason.STALLED
        elif answer.bound is not None and self.bounds:
            disproved = self.values is not None and exceeds(answer.bound, self.values[goal])
            if not disproved:
                self.raise_bound(goal, answer.bound, priced=priced)

    def raise_bound(self, goal: int, bound: float, *, priced: bool = False) -> None:
        if math.isinf(bound):
            self.infeasible = True
        elif self.bounds:
            self.bounds[goal] = max(self.bounds[goal], bound)
            if not priced:
                self.unpriced_bounds[goal] = max(self.unpriced_bounds[goal], bound)

    def _poll(self) -> bool:
        self.run.report(standing(self.values, tuple(self.bounds)))
        return self.run.should_stop


def _avoiding(covering: Covering, excluded: Sequence[Pairs]) -> Covering | None:
    """For the heuristics: a problem with one tag of each excluded selection banned, the least missed."""
    banned = np.zeros(len(covering.columns), bool)
    for selection in excluded:
        chosen = covering.columns.among(selection)
        if (chosen & ~banned).sum() < len(selection):
            continue
        if not len(optional := np.flatnonzero(chosen & ~covering.required)):
            return None
        matched_once = covering.matrix @ chosen.astype(np.int32) == 1
        missed = covering.by_column @ np.where(matched_once, covering.count, 0)
        banned[optional[missed[optional].argmin()]] = True
    return covering.without(banned)
