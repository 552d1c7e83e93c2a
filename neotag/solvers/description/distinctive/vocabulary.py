"""What the rules of one cluster may be made of."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from neotag.labels import Label
from neotag.models.description.constraints import Banned, Implies, UseLimit
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.results.rules import Condition
from neotag.solvers.description.distinctive.matches import evidence


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A *literal* is a tag j, or its absence ~j. The arrays are indexed by the literal, so ~j from the end.

    Attributes
    ----------
    usable : whether a rule may have the literal.
    family : equal for literals that are near copies, such as two thresholds of one column.
    most_luck : caps `luck` in a cluster so small that even its true rules have little evidence.
    """

    usable: np.ndarray
    family: np.ndarray | None
    max_conditions: int
    most_luck: float = math.inf

    @classmethod
    def of(cls, spec: Specification, cluster: int, family: np.ndarray | None) -> Self:
        limit = spec[RuleLimit]
        tags = np.arange(len(spec.problem.tags))
        present = ~spec[Banned].forbids(Pairs.of(spec.problem, cluster, tags)) & (spec[UseLimit].max_uses > 0)
        # A tag cannot be chosen if there is no room for those that it implies.
        implied = np.bincount(spec[Implies].links[:, 0], minlength=len(tags))
        present &= implied < min(limit.max_rules * limit.max_conditions, len(tags))
        absent = present & limit.negatable_in(cluster)
        members = len(spec.problem.members[cluster])
        of_a_perfect_rule = float(evidence((members, 0), (members, len(spec.problem.items) - members)))
        return cls(np.append(present, absent[::-1]), family, limit.max_conditions, of_a_perfect_rule / 5)

    def literals(self, marked: np.ndarray) -> np.ndarray:
        """The usable literals among the marked ones."""
        found = np.flatnonzero(marked & self.usable)
        return np.where(2 * found < len(marked), found, found - len(marked))

    def best(self, scores: np.ndarray, count: int) -> np.ndarray:
        """The usable literals with the highest scores above 0, best first, and only one of a family."""
        found = self.literals(scores > 0)
        if self.family is None and len(found) > count:
            found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
        found = found[np.argsort(-scores[found], kind="stable")]
        if self.family is not None:
            found = found[np.sort(np.unique(self.family[found], return_index=True)[1])]
        return found[:count]

    @property
    def luck(self) -> float:
        """About the most evidence that any one of the literals gets by chance."""
        return min(2 * math.log(max(2, int(np.count_nonzero(self.usable)))), self.most_luck)


def families(tags: tuple[Label, ...]) -> np.ndarray | None:
    """For the conditions of a table, a number that the thresholds on one side of one column share."""
    if not isinstance(tags[0], Condition):
        return None
    kinds = [
        f"{tag.column} {tag.operator}"
        if isinstance(tag, Condition) and tag.operator in (">", "<=")
        else str(tag)
        for tag in tags
    ]
    numbers = np.unique(kinds, return_inverse=True)[1]
    return np.append(numbers, numbers[::-1])
