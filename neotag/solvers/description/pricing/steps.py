"""Column generation as a step that improves a `BestSoFar`."""

import math
from dataclasses import replace

import numpy as np

from neotag.models.description.constraints import ForgetLimit, FullCover
from neotag.models.description.descriptor_choice import DescriptorChoice
from neotag.models.description.goals import Forgotten
from neotag.results import Status, StopReason
from neotag.solvers.description.base import Answer
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.bounds import highest_value, rounded_up
from neotag.solvers.description.covering import exceeds
from neotag.solvers.description.driver import solve_model
from neotag.solvers.description.greedy import without_spare_tags
from neotag.solvers.description.pricing.descriptors import ClusterDescriptors, Descriptor
from neotag.solvers.description.pricing.generation import Generation, Listing
from neotag.solvers.description.search.compiling import abandoned_on_stop
from neotag.solvers.milp.base import MilpSolver

# A listing that leaves the gap open is followed by one this many times as long.
_LISTING_FACTOR = 4


class Pricer:
    """It can be paused and taken up again, for example with a better incumbent."""

    def __init__(self, state: BestSoFar, milp: MilpSolver) -> None:
        self.state = state
        self.milp = milp
        self.run = state.run
        self._generations: dict[int, Generation] = {}

    @property
    def has_converged(self) -> bool:
        """Whether the open goal has the best bound that prices give."""
        generation = self._generations.get(self.state.open_goal or 0)
        return generation is not None and generation.has_converged

    def advance(self, work: float, most_listed: int, node_limit: int | None) -> None:
        """Take each open goal in turn, until one cannot be proven within these limits."""
        state = self.state
        goal = None
        with self.run.stage("price"), abandoned_on_stop(self.run):
            while not state.closed and goal != state.open_goal and not self.run.should_stop:
                goal = state.open_goal or 0
                state.stop_reason = StopReason.ITERATION_LIMIT
                if not self._break_tie(goal, work, most_listed, node_limit):
                    self._prove(goal, work, most_listed, node_limit)

    def _break_tie(self, goal: int, work: float, most_listed: int, node_limit: int | None) -> bool:
        """Solve a later goal among the descriptors that the first leaves possible. False if too many are."""
        first = self._generations.get(0)
        if goal == 0 or first is None:
            return False
        value = self.state.bounds[0]
        listing = first.listing(value, most_listed, work)
        if not exceeds(rounded_up(first.covering, listing.with_another), value):
            return False
        answer = self._best_among(listing, first, goal, node_limit)
        self._believe(answer, goal, with_another=math.inf)
        return True

    def _prove(self, goal: int, work: float, most_listed: int, node_limit: int | None) -> None:
        state = self.state
        generation = self._generation(goal)
        generation.master.add(self._incumbent(generation))
        with self.run.share(self.run.policy.prices_share):
            generation.improve(work, enough=self._value(goal, otherwise=math.inf))
        state.raise_bound(goal, generation.bound, priced=True)
        if not generation.has_converged and state.open_goal == goal and not self.run.timed_out:
            return  # a listing takes longer than the walks that did not finish
        count = min(self.run.policy.first_listing, most_listed)
        while (
            state.open_goal == goal and not state.closed and count <= most_listed and not self.run.should_stop
        ):
            value = self._value(goal, otherwise=highest_value(generation.covering))
            listing = generation.listing(value, count, work)
            answer = self._best_among(listing, generation, goal, node_limit)
            self._believe(answer, goal, rounded_up(generation.covering, listing.with_another))
            if answer.status not in (Status.OPTIMAL, Status.INFEASIBLE) or not listing.is_finished:
                return
            count *= _LISTING_FACTOR

    def _generation(self, goal: int) -> Generation:
        if goal not in self._generations:
            covering = self.state.covering_for(goal)
            extends = "forgotten" in self.state.covering.goals
            clusters = [ClusterDescriptors(covering, at, extends) for at in range(len(covering.sizes))]
            self._generations[goal] = Generation(covering, clusters, self.run)
        return self._generations[goal]

    def _value(self, goal: int, otherwise: float) -> float:
        return self.state.values[goal] if self.state.values else otherwise

    def _incumbent(self, generation: Generation) -> list[Descriptor]:
        if self.state.best is None:
            return []
        covering = self.state.covering
        chosen = covering.columns.among(self.state.best)
        return [
            each.of(np.flatnonzero(chosen[covering.span(at)])) for at, each in enumerate(generation.clusters)
        ]

    def _best_among(
        self, listing: Listing, generation: Generation, goal: int, node_limit: int | None
    ) -> Answer:
        """Solve the formulation's own model, with a choice of descriptors in the place of its demands."""
        state = self.state
        covering = state.covering
        descriptors = list(dict.fromkeys([*listing.descriptors, *self._incumbent(generation)]))
        choice = DescriptorChoice(
            cluster=[each.cluster for each in descriptors],
            tags=[covering.columns.tags[list(each.columns)].tolist() for each in descriptors],
            forgotten=[each.forgotten for each in descriptors],
        )
        spec, _ = covering.for_pyomo()
        spec = spec.having(choice, without=(FullCover, Forgotten, ForgetLimit), goals=covering.goals[goal:])
        return solve_model(
            spec,
            self.milp,
            replace(state.settings, node_limit=state.settings.node_limit or node_limit),
            scope=choice.scope(covering.columns[covering.required]),
            start=state.best,
            caps=state.caps(goal),
            excluded=state.guidance.excluded or (),
        )

    def _believe(self, answer: Answer, goal: int, with_another: float) -> None:
        """What is proven among the listed descriptors holds for all, as far as no other could do as well."""
        state = self.state
        covering = state.covering
        if answer.status is Status.INFEASIBLE:
            if state.best is None:
                state.raise_bound(goal, with_another, priced=True)
            return
        if answer.selection is not None:
            chosen = without_spare_tags(covering, covering.columns.among(answer.selection))
            state.offer(covering.columns[chosen])
        state.stop_reason = answer.stop_reason or state.stop_reason
        if answer.bound is None:
            return
        if exceeds(with_another, answer.bound):
            state.believe(answer, goal, complete=True, priced=True)
        else:
            state.raise_bound(goal, with_another, priced=True)
