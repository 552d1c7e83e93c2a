"""Why a problem is infeasible, and which forget budgets would make it feasible."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from neotag.evaluation import description as evaluation
from neotag.labels import Label
from neotag.models.description.built_in import Budgeted, MinForget
from neotag.models.description.constraints import closure
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.problems import DescriptionProblem
from neotag.results.conflict import Conflict, Constraint
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description import pipeline
from neotag.solvers.description.aside import Aside
from neotag.solvers.description.attempt import Attempt
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.presolve import presolve, without_idle_columns

MAX_SECONDS = 5.0
"""For each of the two questions: the proof is done, and the explanation should not take much longer."""

_MAX_NONZEROS_FOR_MILP = 10_000
Element = TypeVar("Element")


def forget_budgets(problem: DescriptionProblem, rules: Rules, settings: Settings) -> dict[Label, int] | None:
    """How many members of each cluster a checked answer forgets, when it forgets as few as were found."""
    aside = Aside(settings.run, min(settings.run.remaining / 2, MAX_SECONDS))
    rules = replace(rules, goals=("forgotten",), max_forgotten=np.array(list(map(len, problem.members))))
    model = MinForget() if rules.budget is None else Budgeted(rules.budget)
    # No model both forgets and limits a descriptor's length; and a large one would use up the time.
    small = rules.max_tags is None and problem.incidence.nnz <= 2 * pipeline.EASY_NONZEROS
    plan, solver = pipeline.Plan(effort=0.1), "auto" if small else "search"
    selection = pipeline.solve(problem, model, rules, solver, Settings(aside, settings.seed), plan)[
        0
    ].selection
    if selection is None:
        return None
    evaluation.reject(list(evaluation.violations(problem, rules, selection)))
    return dict(zip(problem.cluster_names, map(len, evaluation.uncovered(problem, selection)), strict=True))


class _Rule(NamedTuple):
    """A `Constraint`, with positions in place of names."""

    kind: str
    tags: tuple[int, ...] = ()
    cluster: int | None = None
    limit: float | None = None


def _rules_about(rules: Rules, part: Covering) -> Iterator[_Rule]:
    """The rules that bear on the tags of these rows. The likeliest to be needless come first."""
    near = rules.required.copy()
    near[np.repeat(part.cluster, part.lengths), part.rows.indices] = True
    near = closure(near, rules.implies)
    tags = near.sum(axis=0) > 0
    for kind in ("budget", "max_shared", "max_tags"):
        if (limit := getattr(rules, kind)) is not None:
            yield _Rule(kind, limit=limit)
    for kind, pairs in (("apart", rules.apart), ("implies", rules.implies)):
        yield from (_Rule(kind, tuple(pair)) for pair in pairs[tags[pairs].all(axis=1)].tolist())
    for kind, marked in (("required", rules.required), ("banned", near & ~rules.allowed)):
        yield from (_Rule(kind, (tag,), cluster) for cluster, tag in np.argwhere(marked).tolist())
    for tag in np.flatnonzero(near.sum(axis=0) > rules.max_uses).tolist():
        yield _Rule("max_uses", (tag,), limit=int(rules.max_uses[tag]))


def _keeping(rules: Rules, kept: Sequence[_Rule]) -> Rules:
    """Lift every other rule. A limit that the model has stays, at a value that never binds."""
    clusters, tags = rules.allowed.shape
    slack = {"budget": 2 * clusters * rules.costs.sum(), "max_shared": tags, "max_tags": tags}
    changes: dict = {kind: value for kind, value in slack.items() if getattr(rules, kind) is not None}
    max_uses, marks = (
        np.full(tags, clusters),
        {kind: np.zeros((clusters, tags), bool) for kind in ("required", "banned")},
    )
    for rule in kept:
        if rule.kind in slack:
            changes[rule.kind] = rule.limit
        elif rule.kind == "max_uses":
            max_uses[rule.tags] = rule.limit
        elif rule.kind in marks:
            marks[rule.kind][rule.cluster, rule.tags] = True
    for kind in ("apart", "implies"):
        changes[kind] = np.array([rule.tags for rule in kept if rule.kind == kind], int).reshape(-1, 2)
    return replace(rules, max_uses=max_uses, required=marks["required"], allowed=~marks["banned"], **changes)


class _Shrinker:
    """Makes an infeasible set smaller. It drops something only on proof that the rest is still infeasible."""

    def __init__(self, problem: DescriptionProblem, formulation: Formulation, settings: Settings) -> None:
        self._problem, self._formulation, self._settings = problem, formulation, settings
        self.minimal = True

    def infeasible(self, part: Covering, rules: Rules) -> bool | None:
        """None if it cannot tell."""
        run = self._settings.run
        reduced = presolve(replace(part, rules=rules).under(allowed=rules.allowed), run)
        if reduced is None:
            return True
        attempt = Attempt(without_idle_columns(reduced), self._settings)
        attempt.start()
        with run.share(0.2):
            if reduced.rows.nnz > _MAX_NONZEROS_FOR_MILP:
                attempt.bound()
            elif not attempt.closed:
                attempt.solve_model(
                    self._problem, self._formulation, registry.choose_milp(reduced.rows.nnz)[0]
                )
        return attempt.infeasible if attempt.closed else None

    def shrunk(
        self, elements: list[Element], infeasible: Callable[[list[Element]], bool | None]
    ) -> list[Element]:
        """Try to drop halves, then quarters, down to single elements."""
        size = len(elements)
        while size:
            at = 0
            while at < len(elements):
                if self._settings.run.should_stop:
                    self.minimal = False
                    return elements
                rest = elements[:at] + elements[at + size :]
                verdict = infeasible(rest)
                self.minimal &= size > 1 or verdict is not None
                elements, at = (rest, at) if verdict else (elements, at + size)
            size = 0 if size == 1 else min(math.ceil(size / 2), len(elements))
        return elements


def conflict(
    problem: DescriptionProblem, formulation: Formulation, rules: Rules, settings: Settings
) -> Conflict:
    """Few members and constraints that are infeasible by themselves, given that the whole problem is."""
    aside = Aside(settings.run, min(settings.run.remaining, MAX_SECONDS))
    shrinker, rules = (
        _Shrinker(problem, formulation, Settings(aside, settings.seed)),
        replace(rules, goals=()),
    )
    everything = Covering.of(problem, replace(rules, allowed=np.ones_like(rules.allowed)))
    usable = replace(everything, rules=rules).under(allowed=rules.allowed)
    # Members with few tags conflict most readily.
    order = np.lexsort((everything.lengths, usable.lengths))

    def part(rows: Sequence[int] | np.ndarray) -> Covering:
        return everything.only(np.sort(np.asarray(rows, dtype=int)))

    if len(short := np.flatnonzero(usable.untagged > rules.max_forgotten)):
        cluster = short[rules.max_forgotten[short].argmin()]
        rows = order[everything.cluster[order] == cluster][: rules.max_forgotten[cluster] + 1].tolist()
    else:
        size = 2
        while size < len(order) and not shrinker.infeasible(part(order[:size]), rules):
            size = len(order) if aside.should_stop else 2 * size
        with aside.share(0.7):
            rows = shrinker.shrunk(
                order[:size][::-1].tolist(), lambda rest: shrinker.infeasible(part(rest), rules)
            )
    members = part(rows)
    kept = shrinker.shrunk(
        list(_rules_about(rules, members)), lambda rest: shrinker.infeasible(members, _keeping(rules, rest))
    )
    budgets = [(c, int(rules.max_forgotten[c])) for c in np.unique(members.cluster).tolist()]
    kept += [_Rule("forget", cluster=cluster, limit=limit) for cluster, limit in budgets if limit]
    return Conflict(
        members=_by_cluster(problem, members),
        constraints=tuple(_named(problem, rule) for rule in kept),
        untagged=_by_cluster(problem, usable.only(usable.lengths == 0)),
        minimal=shrinker.minimal,
    )


def _by_cluster(problem: DescriptionProblem, rows: Covering) -> dict[Label, tuple[Label, ...]]:
    return {
        problem.cluster_names[cluster]: tuple(
            problem.items[at] for at in rows.item[rows.cluster == cluster].tolist()
        )
        for cluster in np.unique(rows.cluster).tolist()
    }


def _named(problem: DescriptionProblem, rule: _Rule) -> Constraint:
    cluster = None if rule.cluster is None else problem.cluster_names[rule.cluster]
    return Constraint(rule.kind, tuple(problem.tags[tag] for tag in rule.tags), cluster, rule.limit)
