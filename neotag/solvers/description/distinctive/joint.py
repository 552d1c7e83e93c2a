"""A search over all clusters at once, for when their own best choices break a constraint together."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from neotag.models.description.candidates import Candidates, Literals, RuleSelection, tag_of
from neotag.models.description.constraints import Implies
from neotag.models.description.distinctive import Conditions
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.solvers.base import Settings
from neotag.solvers.description.distinctive.kernels import EPSILON
from neotag.solvers.description.distinctive.pool import Choices, Pool

_TRIES = 4  # of the rules that bring no new tag, of those that bring one, and so on
_PATIENCE = 4  # for each cluster, the successive shakes that may find nothing better


class JointSearch:
    """It knows no constraint but `Implies`: each move is put to the constraints' own checks."""

    def __init__(
        self, spec: Specification, pools: Sequence[Pool], excluded: Sequence[Pairs], settings: Settings
    ) -> None:
        self.spec = spec
        self.pools = pools
        self.excluded = excluded
        self.run = settings.run
        self.most = spec[Candidates].most
        self.forced = spec.forced
        self.costs = spec[Conditions].costs
        self.generator = np.random.default_rng(settings.seed)
        self.implied: dict[int, list[int]] = {}
        for tag, other in spec[Implies].links.tolist():
            self.implied.setdefault(tag, []).append(other)
        self._tags: dict[int, np.ndarray] = {}
        self._own_best: Choices = []
        self._checked: dict[tuple[frozenset[int], ...], bool] = {}
        self._values: dict[tuple[int, frozenset[int]], float] = {}

    def selection(self, choices: Choices) -> RuleSelection:
        return RuleSelection.of_rules(self.spec.problem, map(Pool.named, self.pools, choices))

    def valid(self, choices: Choices) -> bool:
        if (key := tuple(map(frozenset, choices))) not in self._checked:
            selection = self.selection(choices)
            repeats = any(earlier.among(selection).all() for earlier in self.excluded)
            self._checked[key] = not repeats and not any(self.spec.faults(selection))
        return self._checked[key]

    def value(self, choices: Choices) -> float:
        return sum(map(self._value, range(len(choices)), choices))

    def _value(self, cluster: int, choice: list[int]) -> float:
        # The same choices come up after every shake, and each costs a pass over the items.
        if (key := (cluster, frozenset(choice))) not in self._values:
            pool = self.pools[cluster]
            self._values[key] = pool.value(choice) / pool.target.sizes[0]
        return self._values[key]

    def best(self, own_best: Choices, hints: Sequence[Choices], checks: float) -> Choices | None:
        """The best valid choices found within about so many checks, or None."""
        self._own_best = own_best
        least: Choices = []
        for cluster in range(len(self.pools)):
            taken = {rule for rules in map(Pool.named, self.pools, least) for rule in rules}
            least.append(self._completed(cluster, [], taken))
        if not (starts := [each for each in (least, *hints) if self.valid(each)]):
            return None
        best = max(
            (self._descend(each, thrift) for each in starts for thrift in (False, True)), key=self.value
        )
        failures = 0
        patience = _PATIENCE * len(best)
        # Only a better value starts the count of failures again.
        while failures < patience and len(self._checked) < checks and not self.run.should_stop:
            # Two clusters start again, one without one of its rules, so that tags can change hands.
            shaken = list(best)
            clusters = self.generator.permutation(len(best))[:2].tolist()
            for cluster in clusters:
                shaken[cluster] = least[cluster]
            barred = (clusters[0], int(self.generator.choice(best[clusters[0]] or [-1])))
            if self.valid(shaken):
                shaken = self._descend(self._descend(shaken, bool(failures % 2), barred), False)
            better = self.value(shaken) > self.value(best) + EPSILON and self.valid(shaken)
            if better:
                best = shaken
                failures = 0
            else:
                failures += 1
        return best

    def _descend(self, choices: Choices, thrift: bool, barred: tuple[int, int] = (-1, -1)) -> Choices:
        """Take the best valid move until there is none. With `thrift`, the best for the cost of its tags."""
        choices = list(choices)
        order = count()
        moves: list[tuple[float, int, int, list[int], list[int]]] = []

        def propose(cluster: int) -> None:
            now = choices[cluster]
            value = self._value(cluster, now)
            cost = self._cost(cluster, now)
            taken = {rule for c, of in enumerate(choices) if c != cluster for rule in self.pools[c].named(of)}
            for move in self._moves(cluster, now, barred[1] if cluster == barred[0] else -1):
                move = self._completed(cluster, move, taken)
                gain = self._value(cluster, move) - value
                if gain * self.pools[cluster].target.sizes[0] > EPSILON:
                    spent = max(self._cost(cluster, move) - cost, self.costs.min() / 2) if thrift else 1
                    heapq.heappush(moves, (-gain / spent, next(order), cluster, now, move))

        moved = True
        # Every move raises the value by EPSILON, so none comes round again.
        while moved and not self.run.should_stop:
            moved = False
            for cluster in range(len(choices)):
                propose(cluster)
            while moves and not self.run.should_stop:
                _, _, cluster, before, move = heapq.heappop(moves)
                trial = [*choices[:cluster], move, *choices[cluster + 1 :]]
                if before is choices[cluster] and self.valid(trial):
                    choices[cluster] = move
                    moved = True
                    propose(cluster)
        return choices

    def _moves(self, cluster: int, choice: list[int], barred: int) -> Iterator[list[int]]:
        """The cluster's own best choice, and the promising ways to add, drop or swap a rule."""
        pool = self.pools[cluster]
        tags = self._tags_of(cluster)
        if barred not in self._own_best[cluster]:
            yield list(self._own_best[cluster])
        rests = [choice[:at] + choice[at + 1 :] for at in range(len(choice))]
        yield from rests
        if len(choice) < self.most[cluster]:
            rests.append(choice)
        for rest in rests:
            gains = pool.gains(rest)
            gains[np.arange(len(gains)) == barred] = 0
            ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
            new_tags = ((tags[ranked] >= 0) & ~np.isin(tags[ranked], tags[rest])).sum(axis=1)
            for number in range(tags.shape[1] + 1):
                yield from ([*rest, rule] for rule in ranked[new_tags == number][:_TRIES].tolist())

    def _completed(self, cluster: int, choice: list[int], taken: set[Literals]) -> list[int]:
        """With rules for the tags that are required or implied, as far as there is room."""
        pool = self.pools[cluster]
        tags = self._tags_of(cluster)
        while len(choice) < self.most[cluster] and (len(self.forced) or self.implied):
            held = set(tags[choice].ravel().tolist())
            needed = set(self.forced.tags_of(cluster).tolist()).union(
                *(self.implied.get(j, ()) for j in held)
            )
            missing = list(needed - held)
            supplied = np.isin(tags, missing).sum(axis=1)
            if not (
                offers := [at for at in np.flatnonzero(supplied).tolist() if pool.rules[at] not in taken]
            ):
                break
            # Enough of the missing tags for the rest to fit, no other tag, and then the highest gain.
            share = len(missing) / (self.most[cluster] - len(choice))
            gains = pool.gains(choice)
            others = (tags >= 0).sum(axis=1) - supplied
            ranks = np.array([-gains, others, -np.minimum(supplied, share)])[:, offers]
            choice = [*choice, offers[np.lexsort(ranks)[0]]]
        return choice

    def _cost(self, cluster: int, choice: list[int]) -> float:
        return sum(
            self.costs[tag] for tag in {tag_of(j) for rule in self.pools[cluster].named(choice) for j in rule}
        )

    def _tags_of(self, cluster: int) -> np.ndarray:
        """A row for each candidate with the tags that it mentions, filled up with -1."""
        if cluster not in self._tags:
            rules = self.pools[cluster].rules
            width = max(map(len, rules), default=1)
            rows = [[*map(tag_of, rule), *[-1] * (width - len(rule))] for rule in rules]
            self._tags[cluster] = np.array(rows, np.int64).reshape(-1, width)
        return self._tags[cluster]
