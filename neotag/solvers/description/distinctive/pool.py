"""Choosing one cluster's rules among its candidates, by adding, dropping and swapping them."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from neotag.models.description.candidates import Literals, tag_of
from neotag.solvers.description.distinctive.kernels import EPSILON, TIE
from neotag.solvers.description.distinctive.matches import Matches, Target

Choices: TypeAlias = list[list[int]]
"""A choice for each cluster."""

ERROR_DECIMALS = 12  # beyond which errors differ only by rounding


class Pool:
    """One cluster's candidates with the items that they match. A choice is a list of positions in it."""

    def __init__(self, matches: Matches, target: Target, costs: np.ndarray) -> None:
        self.matches = matches
        self.target = target
        self.costs = costs
        self.position: dict[Literals, int] = {}
        self.rules: list[Literals] = []
        self.sets = matches.of_each([])
        self.prices = np.empty(0)

    def extend(self, rules: Iterable[Literals]) -> None:
        if not (new := [rule for rule in dict.fromkeys(rules) if rule not in self.position]):
            return
        self.position |= {rule: at for at, rule in enumerate(new, len(self.rules))}
        self.rules += new
        self.sets = np.vstack([self.sets, self.matches.of_each(new)])
        costs = [sum(self.costs[tag_of(literal)] for literal in rule) for rule in new]
        self.prices = np.append(self.prices, TIE / self.costs.max() * np.array(costs))

    def named(self, choice: Sequence[int]) -> tuple[Literals, ...]:
        return tuple(self.rules[at] for at in choice)

    def conditions(self, choice: Sequence[int]) -> int:
        return sum(map(len, self.named(choice)))

    def cost(self, choice: Sequence[int]) -> float:
        """The cluster's part of the second goal."""
        return sum(self.costs[tag_of(literal)] for rule in self.named(choice) for literal in rule)

    def goals(self, choice: Sequence[int]) -> tuple[float, float]:
        return round(self.errors(choice), ERROR_DECIMALS), self.cost(choice)

    def errors(self, choice: Sequence[int]) -> float:
        """The cluster's part of the objective."""
        return 1 - (self.target.gain - self.left(choice).gain) / self.target.sizes[0]

    def items_wrong(self, choice: Sequence[int]) -> float:
        """The missed members and the weight of the matched outsiders."""
        return self.target.sizes[0] - (self.target.gain - self.left(choice).gain)

    def left(self, choice: Sequence[int]) -> Target:
        return self.target.within(~np.bitwise_or.reduce(self.sets[list(choice)]))

    def value(self, choice: Sequence[int]) -> float:
        """The members that a choice matches, less the weight of the outsiders and the conditions' price."""
        return self.target.gain - self.left(choice).gain - float(self.prices[list(choice)].sum())

    def gains(self, choice: Sequence[int]) -> np.ndarray:
        """What each candidate would add to the value of a choice."""
        self.matches.spent += self.sets.size
        members, outsiders = self.left(choice).counts(self.sets, np.arange(len(self.rules)))
        return members - self.target.weight * outsiders - self.prices

    def descend(self, choice: Sequence[int], most: int, barred: Sequence[int] = ()) -> list[int]:
        """Improve a choice until no single rule added, dropped or swapped does."""
        choice = list(choice)
        settled = 0
        # A change raises the value by EPSILON or drops a rule, and any other step counts as settled.
        while self.rules and settled <= min(len(choice), most - 1):
            # With room to spare, first try to add; otherwise give the oldest rule's place to the best one.
            adding = len(choice) < most and not settled
            rest = choice if adding else choice[1:]
            gains = self.gains(rest)
            held = 0.0 if adding else gains[choice[0]]
            gains[list(barred)] = -np.inf
            best = int(gains.argmax())
            if max(gains[best], 0) > held + EPSILON:
                choice = [*rest, best] if gains[best] > 0 else rest
                settled = 0
                continue
            if not adding:
                choice = [*rest, choice[0]]
            settled += 1
        return choice

    def improved(
        self,
        choice: Sequence[int],
        most: int,
        shakes: int,
        generator: np.random.Generator,
        should_stop: Callable[[], bool],
    ) -> list[int]:
        """Leave a local optimum, again and again: do without some of its rules for a while."""
        best = current = self.descend(choice, most)
        for _ in range(shakes):
            if not current or should_stop():
                break
            order = generator.permutation(current).tolist()
            dropped = generator.integers(1, min(len(order), 3) + 1)
            current = self.descend(self.descend(order[dropped:], most, order[:dropped]), most)
            if self.value(current) > self.value(best) + EPSILON:
                best = current
        return best
