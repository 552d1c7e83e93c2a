"""Algorithm 1 of Davidson, Gourru and Ravi (2018): try each cluster's valid descriptors in turn.

Sets of tags and of members are bits of Python integers. Unlike the paper's loops, these skip descriptors
with a tag to spare, stop a branch that cannot match its cluster or beat the best answer, and go on to the
optimum.
"""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neotag.control import Run
from neotag.models.description.constraints import ALWAYS, FullCover, SharedLimit, TagLimit
from neotag.models.description.goals import Tags
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import Covering

# Sums of the same costs in another order differ by less than this share.
_ROUNDING = 1e-12
_STEPS_FOR_A_FIRST_ANSWER = 20_000


class Enumerate(DescriptionSolver):
    name = "enumerate"
    takes = "bounded, with any constraints; best for a few clusters and short descriptors"
    understands = (Tags, FullCover, TagLimit, SharedLimit, *ALWAYS)

    def refusal(self, spec: Specification) -> str | None:
        if not (spec.get(TagLimit) and spec.get(FullCover) and spec.goals == ("tags",)):
            return "tries every short descriptor, so it needs the formulation bounded, or basic with max_tags"
        return super().refusal(spec)

    def solve(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        covering = Covering.of(spec)
        finished = False
        search = _Enumeration(covering, settings.run)
        with contextlib.suppress(_OutOfTime), settings.run.stage("solve"):
            search.run_to_the_end()
            finished = True
        if search.best is None:
            return Answer(Status.INFEASIBLE) if finished else Answer(Status.UNKNOWN, None, search.bound)
        chosen = [(c, tag) for c, tags in search.best.items() for tag in _bits(tags)]
        selection = Pairs.of(spec.problem, *zip(*chosen, strict=True))
        if finished:
            return Answer(Status.OPTIMAL, selection, search.best_cost)
        bounded = BestSoFar(covering, settings, guidance)
        bounded.count()
        bounded.bound()
        return Answer(Status.FEASIBLE, selection, max(search.bound, bounded.bounds[0]))


class _OutOfTime(Exception):
    pass


class _OutOfSteps(Exception):
    pass


def _bits(bitset: int) -> Iterator[int]:
    while bitset:
        lowest = bitset & -bitset
        yield lowest.bit_length() - 1
        bitset ^= lowest


def _bitset(positions: np.ndarray) -> int:
    flags = np.zeros(int(positions.max(initial=0)) + 1, dtype=bool)
    flags[positions] = True
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@dataclass(frozen=True)
class _Move:
    """Choosing a tag: the tags that come with it, the members these match, and the tags they rule out."""

    tags: int
    matches: int
    excludes: int


class _Cluster:
    """One cluster's members, those with the fewest tags first, and its possible moves, the widest first."""

    def __init__(self, covering: Covering, c: int, search: "_Enumeration") -> None:
        matrix = covering.matrix[covering.cluster == c][:, covering.span(c)]
        tags = covering.columns.tags_of(c)
        self._matrix = matrix[np.argsort(np.diff(matrix.indptr), kind="stable")]
        self._tags = tags
        columns = self._matrix.tocsc()
        self._holders = {}
        for at in np.flatnonzero(np.diff(columns.indptr)).tolist():
            search.tick()
            self._holders[int(tags[at])] = _bitset(
                columns.indices[columns.indptr[at] : columns.indptr[at + 1]]
            )
        self.everyone = (1 << matrix.shape[0]) - 1
        self._apart = search.apart
        self.required = self._move(_bitset(tags[covering.required[covering.span(c)]]))
        moves = {tag: self._move(search.implied(tag)) for tag in self._holders}
        possible = [tag for tag, move in moves.items() if not move.tags & move.excludes]
        self.moves = {
            tag: moves[tag] for tag in sorted(possible, key=lambda tag: -moves[tag].matches.bit_count())
        }
        self._rank = {tag: at for at, tag in enumerate(self.moves)}
        self.widest = sorted(
            ((held.bit_count(), tag, held) for tag, held in self._holders.items()), reverse=True
        )
        self._options: dict[int, list[int]] = {}

    def _move(self, tags: int) -> _Move:
        matches = excludes = 0
        for tag in _bits(tags):
            matches = matches | self._holders.get(tag, 0)
            excludes = excludes | self._apart.get(tag, 0)
        return _Move(tags, matches, excludes)

    def options(self, member: int) -> list[int]:
        """The tags that can match a member."""
        if member not in self._options:
            held = self._tags[self._matrix.indices[slice(*self._matrix.indptr[member : member + 2])]].tolist()
            self._options[member] = sorted(
                (tag for tag in held if tag in self._rank), key=self._rank.__getitem__
            )
        return self._options[member]

    def matchable(self, missing: int, slots: int, excluded: int) -> bool:
        """False if no `slots` tags can match the missing members, because none matches its share of them."""
        share = missing.bit_count() / slots
        for width, tag, held in self.widest:
            if width < share:
                break
            if (held & missing).bit_count() >= share and not excluded >> tag & 1:
                return True
        return False


class _Enumeration:
    def __init__(self, covering: Covering, run: Run) -> None:
        self.covering = covering
        self.run = run
        self.costs = covering.tag_costs.tolist()
        self.max_uses = covering.max_uses.tolist()
        self.cheapest = min(self.costs, default=1.0)
        self.max_tags = int(covering.max_tags)
        self.max_shared = covering.max_shared
        self.apart: dict[int, int] = {}
        for a, b in [*covering.apart.tolist(), *covering.apart[:, ::-1].tolist()]:
            self.apart[a] = self.apart.get(a, 0) | 1 << b
        self.successors: dict[int, list[int]] = {}
        for a, b in covering.implies.tolist():
            self.successors.setdefault(a, []).append(b)
        self.best: dict[int, int] | None = None
        self.best_cost = math.inf
        self.bound = 0.0
        self._steps = 0
        self._last_step = math.inf

    def tick(self) -> None:
        self._steps += 1
        if self.run.should_stop:
            raise _OutOfTime
        if self._steps > self._last_step:
            raise _OutOfSteps
        if self._steps % 20_000 == 0:
            self.run.report(f"enumerate, {self._steps:,} steps, best {self.best_cost:g}")

    def implied(self, tag: int) -> int:
        tags = 0
        waiting = [tag]
        while waiting:
            if not tags >> (at := waiting.pop()) & 1:
                tags |= 1 << at
                waiting += self.successors.get(at, [])
        return tags

    def cost(self, tags: int) -> float:
        return sum(self.costs[tag] for tag in _bits(tags))

    def run_to_the_end(self) -> None:
        clusters = [_Cluster(self.covering, c, self) for c in range(len(self.covering.sizes))]
        if any(next(self.descriptors(cluster, [], [math.inf]), None) is None for cluster in clusters):
            return
        # A short try for any answer, so that a run which is cut short has one.
        self._combine(clusters, [0.0] * len(clusters), self._steps + _STEPS_FOR_A_FIRST_ANSWER)
        # What each cluster costs alone bounds what it costs beside the others.
        alone = []
        for cluster in clusters:
            ceiling = [math.inf]
            for _, cost in self.descriptors(cluster, [], ceiling):
                ceiling[0] = cost
            alone.append(ceiling[0])
            self.bound = sum(alone)
        self._combine(clusters, alone, math.inf)

    def _combine(self, clusters: list[_Cluster], alone: list[float], last_step: float) -> None:
        self._last_step = last_step
        with contextlib.suppress(_OutOfSteps):
            self._nest(clusters, alone)
        self._last_step = math.inf

    def _nest(self, clusters: list[_Cluster], alone: list[float]) -> None:
        """The paper's nested loops, the dearest cluster outermost."""
        order = sorted(range(len(clusters)), key=lambda c: -alone[c])
        still_to_pay = [sum(alone[c] for c in order[at + 1 :]) for at in range(len(order))]
        # One entry for each cluster being tried: its descriptors, the cost so far, and its ceiling.
        chosen: list[int] = []
        ceiling = [math.inf]
        levels = [(self.descriptors(clusters[order[0]], [], ceiling), 0.0, ceiling)]
        while levels and self.best_cost > self.bound * (1 + _ROUNDING):
            depth = len(levels) - 1
            (candidates, spent, ceiling) = levels[-1]
            ceiling[0] = self.best_cost * (1 - _ROUNDING) - spent - still_to_pay[depth]
            found = next(candidates, None) if ceiling[0] >= alone[order[depth]] else None
            if found is None:
                levels.pop()
                continue
            chosen[depth:] = [found[0]]
            if len(chosen) == len(order):
                self.best = dict(zip(order, chosen, strict=True))
                self.best_cost = spent + found[1]
            else:
                ceiling = [math.inf]
                following = self.descriptors(clusters[order[depth + 1]], list(chosen), ceiling)
                levels.append((following, spent + found[1], ceiling))

    def descriptors(
        self, cluster: _Cluster, others: list[int], ceiling: list[float]
    ) -> Iterator[tuple[int, float]]:
        """Those that fit beside `others` and cost less than ``ceiling[0]``, which the caller may lower."""
        uses: dict[int, int] = {}
        for tag in (tag for tags in others for tag in _bits(tags)):
            uses[tag] = uses.get(tag, 0) + 1
        used_up = sum(1 << tag for tag, count in uses.items() if count >= self.max_uses[tag])
        waiting = [(cluster.required, 0, cluster.everyone, used_up, 0.0)]
        while waiting:  # a branch matches more members than its parent, so the tree is finite
            self.tick()
            move, tags, missing, excluded, cost = waiting.pop()
            cost += self.cost(move.tags & ~tags)
            tags = tags | move.tags
            missing = missing & ~move.matches
            excluded = excluded | move.excludes
            slots = self.max_tags - tags.bit_count()
            if tags & excluded or slots < 0 or cost >= ceiling[0]:
                continue
            if any((tags & other).bit_count() > self.max_shared for other in others):
                continue
            if not missing:
                yield tags, cost
                continue
            if math.isfinite(ceiling[0]):
                slots = min(slots, math.ceil((ceiling[0] - cost) / self.cheapest) - 1)
            if slots <= 0 or not cluster.matchable(missing, slots, excluded):
                continue
            # Some tag must match the hardest missing member. Each branch leaves out the earlier ones' tags.
            branches = []
            for tag in cluster.options((missing & -missing).bit_length() - 1):
                if not excluded >> tag & 1:
                    branches.append((cluster.moves[tag], tags, missing, excluded, cost))
                    excluded |= 1 << tag
            waiting += reversed(branches)
