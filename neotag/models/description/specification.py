"""A formulation over one problem: what solvers are given, and what answers are checked against."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from neotag.models.description.base import DescriptionConstraint, Goal, Part
from neotag.models.description.constraints import ForgetLimit, FullCover, Implies, Required
from neotag.models.description.pairs import Pairs
from neotag.models.description.statistics import cluster_sizes
from neotag.problems import DescriptionProblem

Kind = TypeVar("Kind", bound=Part)


@dataclass(frozen=True, eq=False)
class Specification:
    """Constraints and goals with their data. ``spec[Apart]`` is the part of that class.

    Attributes
    ----------
    goals : the names of the goals to minimise, most important first; none for feasibility.
    own_model : the formulation, if its model may say something other than `parts` do. Only a MILP solver
        can then take it.
    notes : what was derived or dropped on the way here, for the user.
    """

    problem: DescriptionProblem
    parts: tuple[Part, ...]
    goals: tuple[str, ...]
    own_model: Any = None
    notes: tuple[str, ...] = ()

    def get(self, kind: type[Kind]) -> Kind | None:
        return next((part for part in self.parts if type(part) is kind), None)

    def __getitem__(self, kind: type[Kind]) -> Kind:
        if (part := self.get(kind)) is None:
            raise KeyError(kind.__name__)
        return part

    def having(self, *parts: Part, without: Collection[type[Part]] = (), **changes: Any) -> Self:
        """With these parts added, each in the place of any other of its class."""
        kept = {type(part): part for part in (*self.parts, *parts) if type(part) not in without}
        return replace(self, parts=tuple(kept.values()), **changes)

    def is_made_of(self, understood: Collection[type[Part]]) -> bool:
        """Whether a solver that understands these classes knows all of it. A subclass may mean more."""
        return self.own_model is None and all(type(part) in understood for part in self.parts)

    @property
    def constraints(self) -> list[DescriptionConstraint]:
        return [part for part in self.parts if isinstance(part, DescriptionConstraint)]

    @property
    def totals(self) -> dict[str, Goal]:
        """Every goal that could be minimised, by name."""
        return {part.name: part for part in self.parts if isinstance(part, Goal)}

    @property
    def forced(self) -> Pairs:
        """The required pairs, and those that they imply."""
        return self[Required].pairs.closure(self[Implies].links)

    @property
    def max_forgotten(self) -> np.ndarray:
        """For each cluster, how many members may stay unmatched."""
        if self.get(FullCover):
            return np.zeros(len(self.problem.members), np.int64)
        if limit := self.get(ForgetLimit):
            return limit.max_forgotten
        return cluster_sizes(self.problem)

    def faults(self, selection: Pairs) -> Iterator[str]:
        for constraint in self.constraints:
            yield from constraint.faults(self.problem, selection)

    def broken_ceilings(self, selection: Pairs) -> Iterator[str]:
        """The faults that no further tag can mend."""
        for constraint in self.constraints:
            if constraint.is_ceiling:
                yield from constraint.faults(self.problem, selection)

    def objectives(self, selection: Pairs) -> dict[str, float]:
        return {goal: self.totals[goal].value(self.problem, selection) for goal in self.goals}
