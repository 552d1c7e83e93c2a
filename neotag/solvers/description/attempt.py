"""One problem's best answer and bounds so far, and the steps that improve them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neotag.evaluation.description import reject, violations
from neotag.models.description.constraints import closure
from neotag.models.description.formulation import Formulation
from neotag.problems import DescriptionProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.description import lazy_rows
from neotag.solvers.description.base import Answer
from neotag.solvers.description.bounds import LinearRelaxation, counting_bound, tie_break
from neotag.solvers.description.covering import Covering, better, exceeds, standing, within_limits
from neotag.solvers.description.greedy import fitted, greedy

if TYPE_CHECKING:
    from neotag.solvers.description.search.episodes import Search
    from neotag.solvers.milp.base import MilpSolver

EASY_NONZEROS = 30_000
"""Up to this size after presolve, a MILP solver usually has its proof before the search has started."""

# The linear relaxation's effort, in steps and in matrix entries read.
_BOUND_STEPS = (150, 1_500)
_ROUNDING_STEPS = (100, 200, 400)
_BOUND_WORK = 3_000_000_000
# A small problem gets this much, a tenth of a second or so, even when the time is up.
_SMALL_NONZEROS, _UNTIMED_BOUND_WORK = 150_000, 30_000_000
_ONLY_FIRST_PROVEN = "The first objective is proven optimal"


class Attempt:
    """Each step does nothing once the problem is `closed`.

    Attributes
    ----------
    best : the best valid selection so far, or None.
    bounds : for each goal, a lower bound that holds when the earlier goals are at theirs.
    excluded : selections that the answer must not contain.
    """

    def __init__(self, covering: Covering, settings: Settings, excluded: Sequence[np.ndarray] = ()) -> None:
        self.covering, self.settings, self.run = covering, settings, settings.run
        self.excluded = excluded
        self.best: np.ndarray | None = None
        self.values: tuple[float, ...] | None = None
        self.bounds = [0.0] * len(covering.rules.goals)
        self.infeasible = not within_limits(covering.rules, covering.rules.required)
        self._start = covering.rules.required
        self._search: Search | None = None
        self._relaxations: dict[int, LinearRelaxation] = {}
        self._open_covering = None if self.infeasible else _avoiding(covering, excluded)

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
    def closed(self) -> bool:
        return self.infeasible or self.open_goal is None

    def answer(self) -> Answer:
        if self.infeasible:
            return Answer(Status.INFEASIBLE)
        status = Status.UNKNOWN if self.best is None else Status.OPTIMAL if self.closed else Status.FEASIBLE
        # The MILP driver says the same of each model it solves, which may have been a relaxation.
        self.run.notes[:] = [note for note in self.run.notes if not note.startswith(_ONLY_FIRST_PROVEN)]
        if self.open_goal:
            second = self.covering.rules.goals[1]
            self.run.note(f"{_ONLY_FIRST_PROVEN}; the tie-break on {second} is not.")
        return Answer(status, self.best, self.bounds[0] if self.bounds else 0.0)

    def offer(self, selection: np.ndarray | None) -> bool:
        """Keep a selection that is within the limits, if it covers enough and is the best yet."""
        if selection is None or not self.covering.covers(selection):
            return False
        values = self.covering.values(selection)
        if improves := self.values is None or better(values, self.values):
            self.best, self.values = selection, values
        return improves

    def adopt(self, other: "Attempt") -> None:
        """Take over what another attempt at the same problem has found."""
        self.offer(other.best)
        self.infeasible |= other.infeasible
        self.bounds = list(map(max, self.bounds, other.bounds))

    def start(self, hint: np.ndarray | None = None) -> None:
        """A greedy answer, and one made from `hint`; and the counting bound."""
        if self.infeasible:
            return
        with self.run.stage("greedy"):
            if (covering := self._open_covering) is not None:
                self._start = greedy(covering, self.run)
                self.offer(self._start)
            if hint is not None:
                self._complete(hint)
            self._poll()
            self.count()

    def count(self) -> None:
        """Raise the first bound by counting, which is quick at any size."""
        self._raise_bound(0, counting_bound(self.covering, self._poll))

    def bound(self, effort: float = 1.0) -> None:
        """Raise the bounds by the linear relaxation."""
        small, goal = self.covering.rows.nnz <= _SMALL_NONZEROS, None
        while not self.closed and goal != self.open_goal and (small or not self.run.should_stop):
            goal = self.open_goal or 0
            with self.run.stage("bound"):
                if goal not in self._relaxations:
                    covering = tie_break(self.covering, self.bounds[0]) if goal else self.covering
                    if goal:
                        self._raise_bound(goal, counting_bound(covering, self._poll))
                    self._relaxations[goal] = LinearRelaxation(covering)
                relaxation, enough = self._relaxations[goal], self.values[goal] if self.values else math.inf
                steps = np.clip(effort * _BOUND_WORK / relaxation.size, *_BOUND_STEPS).astype(int)
                if small:
                    relaxation.improve(
                        min(steps, _UNTIMED_BOUND_WORK // relaxation.size), lambda: False, enough
                    )
                self._raise_bound(goal, relaxation.improve(steps, self._poll, enough))

    def round(self) -> None:
        """A quick bound, and an answer from its relaxation. A tight one settles the first goal."""
        if self.closed or self.open_goal or not self.bounds:
            return
        with self.run.stage("bound"):
            relaxation = self._relaxations[0] = LinearRelaxation(self.covering)
            for steps in _ROUNDING_STEPS:
                if not self.closed and not self.open_goal:
                    self._raise_bound(0, relaxation.improve(steps, self._poll))
                    self._complete(relaxation.rounded())

    def _complete(self, hint: np.ndarray) -> None:
        if (covering := self._open_covering) is not None:
            self.offer(greedy(covering, self.run, fitted(covering, hint)))

    def search(self, effort: float = 1.0) -> None:
        """Run the local search, or take it up again."""
        covering = self._open_covering
        if self.closed or self.run.should_stop or covering is None or not covering.rows.nnz:
            return
        with self.run.stage("search"):
            if self._search is None:
                from neotag.solvers.description.search.episodes import Search

                usable = self.best is not None and not (self.best & ~covering.rules.allowed).any()
                start = self.best if self.best is not None and usable else self._start
                self._search = Search(covering, start, self.settings.seed)
            self._search.advance(self.run, tuple(self.bounds), effort)
            self.offer(self._search.best)

    def solve_model(
        self,
        problem: DescriptionProblem,
        formulation: Formulation,
        solver: "MilpSolver",
        *,
        always: bool = False,
    ) -> bool:
        """Give the best answer to a MILP solver, to improve and to prove. True if it did either.

        With `always` the solver runs on every goal, even if there is nothing left to prove.
        """
        from neotag.solvers.description.exclusion import excluding
        from neotag.solvers.milp.driver import solve_model

        if (self.closed and not always) or self.run.should_stop:
            return False
        goals, goal = self.covering.rules.goals, 0 if always else self.open_goal or 0
        caps: dict[str, float] = dict(zip(goals[:goal], self.bounds, strict=False))
        solver = excluding(solver, self.excluded)

        def solve(part: Covering) -> Answer:
            rules = replace(part.rules, goals=goals[goal:])
            return solve_model(
                problem, formulation, rules, solver, self.settings, scope=part.scope(), start=start, caps=caps
            )

        # On a small problem a start only slows the first goal's proof: HiGHS took up to six times as long.
        warm = goal > 0 or self.searched or self.covering.rows.nnz > EASY_NONZEROS
        start, helped = self.best if warm else None, False
        for answer, complete in lazy_rows.relaxations(self.covering, solve, start, self.run):
            if answer.status is Status.INFEASIBLE:
                self.infeasible = self.best is None
                return self.infeasible
            if complete and answer.selection is not None and not self.covering.covers(answer.selection):
                reject(list(violations(problem, self.covering.rules, answer.selection)))
            helped |= self.offer(answer.selection)
            if answer.status is Status.OPTIMAL and complete and self.values is not None:
                self.bounds = list(self.values)
            elif answer.bound is not None and goals:
                self._raise_bound(goal, answer.bound)
            if self.closed:
                return True
        # A solver watches the clock itself, and may stop a moment before it runs out.
        self.run.timed_out |= self.run.time_limit is not None
        return helped

    def _raise_bound(self, goal: int, bound: float) -> None:
        if math.isinf(bound):
            self.infeasible = True
        elif self.bounds:
            self.bounds[goal] = max(self.bounds[goal], bound)

    def _poll(self) -> bool:
        self.run.report(standing(self.values, tuple(self.bounds)))
        return self.run.should_stop


def _avoiding(covering: Covering, excluded: Sequence[np.ndarray]) -> Covering | None:
    """For the heuristics: a problem with one tag of each excluded selection banned, the least missed."""
    rules = covering.rules
    if not excluded:
        return covering
    banned, kept = ~rules.allowed, rules.required
    for selection in excluded:
        if (selection & banned).any():
            continue
        alone = covering.by_row @ selection[covering.columns].astype(np.int32) == 1
        missed = np.full(selection.shape, np.inf)
        missed[covering.columns] = covering.by_column @ (covering.count * alone)
        missed[~selection | kept] = np.inf
        if np.isinf(missed).all():
            return None
        banned.flat[missed.argmin()] = True
    return covering.under(allowed=~closure(banned, rules.implies[:, ::-1]))
