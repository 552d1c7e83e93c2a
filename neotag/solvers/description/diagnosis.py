"""Why a problem is infeasible, and which forget budgets would make it feasible.

The proof is done by then, so both get a fixed amount of work. It is counted in non-zeros and nodes, not in
seconds, so that the explanation is the same on any machine.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from neotag.evaluation.description import reject
from neotag.labels import Label, spell
from neotag.models.description.base import Clause
from neotag.models.description.constraints import Banned, ForgetLimit, FullCover, Implies
from neotag.models.description.goals import Forgotten, Overlap
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope, unmatched
from neotag.models.description.specification import Specification
from neotag.models.description.statistics import held_pairs, member_nonzeros
from neotag.problems import DescriptionProblem
from neotag.results import Status
from neotag.results.conflict import Conflict, Constraint
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description import pipeline
from neotag.solvers.description.base import Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD
from neotag.solvers.description.driver import solve_model

Element = TypeVar("Element")
# What one test for infeasibility counts as, in non-zeros given to a MILP solver.
_WORK_OF_ANY_TEST = 150
_WORK_OF_A_MILP = 400
_NONZEROS_PER_WORK_WITHOUT_MILP = 30


def forget_budgets(spec: Specification, settings: Settings) -> dict[Label, int] | None:
    """How many members of each cluster a checked answer forgets, when it forgets as few as were found."""
    policy = settings.run.policy
    problem = spec.problem
    spec = spec.having(Forgotten(), without=(FullCover, ForgetLimit), goals=("forgotten",))
    large = spec.is_made_of(UNDERSTOOD) and problem.incidence.nnz > 2 * policy.easy_nonzeros
    limited = replace(settings, options={}, node_limit=policy.diagnosis_nodes)
    with settings.run.share(policy.forget_budgets_share):
        answer, _ = pipeline.solve(
            spec, "search" if large else "auto", limited, Guidance(effort=policy.series_effort)
        )
    if answer.selection is None:
        return None
    reject(list(spec.faults(answer.selection)))
    return dict(zip(problem.cluster_names, map(len, unmatched(problem, answer.selection)), strict=True))


class _Shrinker:
    """Makes an infeasible set smaller. It drops something only on proof that the rest is still infeasible."""

    def __init__(self, settings: Settings) -> None:
        self._settings = replace(settings, options={}, node_limit=settings.run.policy.diagnosis_nodes)
        self.minimal = True
        self.work_left = 0.0

    @property
    def exhausted(self) -> bool:
        return self.work_left <= 0 or self._settings.run.should_stop

    def infeasible(self, spec: Specification) -> bool | None:
        """None if it cannot tell."""
        settings = self._settings
        policy = self._settings.run.policy
        nonzeros = member_nonzeros(spec.problem)
        self.work_left -= _WORK_OF_ANY_TEST + nonzeros / _NONZEROS_PER_WORK_WITHOUT_MILP
        if not spec.is_made_of(UNDERSTOOD):
            self.work_left -= _WORK_OF_A_MILP + nonzeros
            status = solve_model(spec, registry.choose_milp(nonzeros, policy)[0], settings).status
            return None if status is Status.UNKNOWN else status is Status.INFEASIBLE
        state = BestSoFar.started(spec, settings, Guidance(effort=policy.series_effort))
        if not state.closed:
            nonzeros = state.covering.nonzeros
            self.work_left -= _WORK_OF_A_MILP + nonzeros
            with settings.run.share(policy.conflict_test_share):
                if nonzeros > policy.conflict_milp_nonzeros:
                    state.bound()
                else:
                    state.solve_model(registry.choose_milp(nonzeros, policy)[0])
        return state.infeasible if state.closed else None

    def shrunk(
        self, elements: list[Element], keeping: Callable[[list[Element]], Specification]
    ) -> list[Element]:
        """Try to drop halves, then quarters, down to single elements."""
        size = len(elements)
        while size:  # it halves, and each test shortens the list or moves on in it
            at = 0
            while at < len(elements):
                if self.exhausted:
                    self.minimal = False
                    return elements
                rest = elements[:at] + elements[at + size :]
                verdict = self.infeasible(keeping(rest))
                self.minimal &= size > 1 or verdict is not None
                if verdict:
                    elements = rest
                else:
                    at += size
            size = 0 if size == 1 else min(math.ceil(size / 2), len(elements))
        return elements


def conflict(spec: Specification, settings: Settings) -> Conflict:
    """Few members and constraints that are infeasible by themselves, given that the whole problem is."""
    problem = spec.problem
    policy = settings.run.policy
    shrinker = _Shrinker(settings)
    max_forgotten = spec.max_forgotten
    spec = spec.having(without=(Overlap,), goals=())
    held = held_pairs(problem)[0]
    scope = Scope.of_members(problem, held[~spec[Banned].forbids(held)])
    usable = np.diff(scope.matrix(problem).indptr)

    def with_members(demands: Sequence[int] | np.ndarray) -> Specification:
        kept = np.sort(np.asarray(demands, dtype=int))
        members = np.split(scope.items[kept], np.searchsorted(kept, scope.demand_starts[1:-1]))
        return spec.having(problem=replace(problem, members=tuple(members)))

    # Members with few tags conflict most readily.
    order = np.lexsort((np.diff(problem.incidence.indptr)[scope.items], usable))
    untagged = with_members(np.flatnonzero(usable == 0)).problem
    shrinker.work_left = policy.conflict_work * policy.conflict_members_share
    if len(short := np.flatnonzero(list(map(len, untagged.members)) > max_forgotten)):
        cluster = short[max_forgotten[short].argmin()]
        few = with_members(order[scope.clusters[order] == cluster][: max_forgotten[cluster] + 1])
    else:
        with settings.run.share(policy.conflict_members_share):
            size = 2
            while size < len(order) and not shrinker.infeasible(with_members(order[:size])):
                size = len(order) if shrinker.exhausted else 2 * size
            few = with_members(shrinker.shrunk(order[:size][::-1].tolist(), with_members))
    shrinker.work_left = max(shrinker.work_left, 0) + policy.conflict_work * (
        1 - policy.conflict_members_share
    )
    kept = shrinker.shrunk(_clauses(few), lambda rest: _keeping(few, rest))
    if limit := spec.get(ForgetLimit):
        limited = [c for c, members in enumerate(few.problem.members) if len(members) and max_forgotten[c]]
        kept += [Clause(limit, cluster=c, limit=int(max_forgotten[c])) for c in limited]
    return Conflict(
        members=_by_cluster(few.problem),
        constraints=tuple(_named(problem, clause) for clause in kept),
        untagged=_by_cluster(untagged),
        minimal=shrinker.minimal,
    )


def _liftable(spec: Specification) -> list:
    """What each cluster must match is told by the conflict's members, not by a clause."""
    return [each for each in spec.constraints if type(each) not in (FullCover, ForgetLimit)]


def _clauses(spec: Specification) -> list[Clause]:
    """The clauses that bear on the members' tags. Use limits, the likeliest to be needed, come last."""
    forced = spec.forced
    near = held_pairs(spec.problem)[0]
    near = near.plus(forced.clusters, forced.tags).closure(spec[Implies].links)
    if not spec.is_made_of(UNDERSTOOD):  # an unknown constraint may call for any tag
        near = Pairs.every(spec.problem)
    clauses = (clause for constraint in _liftable(spec) for clause in constraint.clauses(near))
    return sorted(clauses, key=lambda clause: (len(clause.tags) > 0, clause.constraint.name == "max_uses"))


def _keeping(spec: Specification, clauses: Sequence[Clause]) -> Specification:
    left = {
        type(each): each.keeping([c for c in clauses if c.constraint is each]) for each in _liftable(spec)
    }
    return spec.having(*filter(None, left.values()), without=[kind for kind in left if left[kind] is None])


def _by_cluster(problem: DescriptionProblem) -> dict[Label, tuple[Label, ...]]:
    named = zip(problem.cluster_names, problem.members, strict=True)
    return {
        name: tuple(problem.items[at] for at in members.tolist()) for name, members in named if len(members)
    }


def _named(problem: DescriptionProblem, clause: Clause) -> Constraint:
    constraint = clause.constraint
    tags = tuple(problem.tags[tag] for tag in clause.tags)
    cluster = None if clause.cluster is None else problem.cluster_names[clause.cluster]
    words = {"name": constraint.name, "cluster": repr(str(cluster)), "limit": f"{clause.limit or 0:,.10g}"}
    text = constraint.sentence.format(*map(repr, spell(tags)), **words)
    return Constraint(constraint.name, tags, cluster, clause.limit, text)
