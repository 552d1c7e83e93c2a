"""What Apart and Implies have in common: each is a list of pairs of tags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from neotag.models.description import values
from neotag.models.description.base import Clause, DescriptionConstraint
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


@dataclass(frozen=True, eq=False)
class LinkConstraint(DescriptionConstraint):
    links: np.ndarray  # a row (a, b) for each pair of tags

    @staticmethod
    def find(problem: DescriptionProblem, what: str, pairs: Sequence[Sequence[Any]]) -> np.ndarray:
        named = [tag for pair in pairs for tag in pair]
        return values.Names(problem.tags, "tag").find(what, named).reshape(-1, 2)

    def size(self, scope: Scope) -> int:
        return scope.pairs.shape[0] * len(self.links)

    def clauses(self, near: Pairs) -> Iterator[Clause]:
        for pair in self.links[near.uses[self.links].all(axis=1)].tolist():
            yield Clause(self, tuple(pair))

    def keeping(self, clauses: Sequence[Clause]) -> Self:
        return replace(self, links=np.array([each.tags for each in clauses], int).reshape(-1, 2))
