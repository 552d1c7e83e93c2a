"""`tradeoff` and `alternatives`: several descriptions of one problem."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.api.description import checked_problem, solved, with_reasons
from neotag.control import Progress, Run, check_seed
from neotag.errors import InputError
from neotag.labels import counted
from neotag.models.description import values
from neotag.models.description.built_in import Bounded, Budgeted, MinForget, MinOverlap
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.formulation import Formulation
from neotag.problems import DescriptionProblem
from neotag.results import Alternatives, Description, Status, StopReason, Tradeoff
from neotag.solvers.base import Settings, Solver
from neotag.solvers.description.covering import Covering, better
from neotag.solvers.description.greedy import greedy
from neotag.solvers.description.pipeline import Plan

DEFAULT_POINTS = 12
MAX_POINTS = 1_000
_EFFORT_FOR_EACH = 0.1  # of a single solve's; each starts from the one before


def tradeoff(
    problem: DescriptionProblem,
    formulation: Formulation | str | None = None,
    *,
    budgets: Iterable[float] | None = None,
    solver: str | Solver | type[Solver] = "auto",
    solver_options: Mapping[str, Any] | None = None,
    presolve: bool = True,
    time_limit: float | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Tradeoff:
    """Tags against coverage: `Budgeted` solved for each of several budgets. The rest is as in `describe`.

    Parameters
    ----------
    formulation : only its shared keywords count, such as `max_uses`, `apart` and `costs`.
    budgets : numbers of tags, or costs. By default up to twelve, as far as more tags still help.

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats"], "bob": ["cats"], "cy": ["tea"], "di": ["dogs"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann", "bob", "cy"], "B": ["di"]})
    >>> neotag.tradeoff(problem).to_frame()["coverage"].tolist()
    [0.5, 0.75, 1.0]
    """
    formulation = as_formulation(formulation)
    if not formulation.built_in or isinstance(formulation, Bounded | MinOverlap):
        raise InputError(f"The trade-off curve cannot be drawn for {formulation.reference}; use min-forget.")
    shared = {each.name: getattr(formulation, each.name) for each in dataclasses.fields(Formulation)}
    with Run(time_limit, progress) as run:
        settings = Settings(run, check_seed(seed), dict(solver_options or {}))
        rules = MinForget(**shared).rules(checked_problem(problem))
        limits = _default_budgets(Covering.of(problem, rules), run) if budgets is None else _checked(budgets)
        points: list[Description] = []
        plan = Plan(presolve, _EFFORT_FOR_EACH)
        for done, budget in enumerate(limits):
            if points and run.should_stop:
                run.note(f"Stopped after {done} of {counted(len(limits), 'budget')}.")
                break
            with run.share(1 / (len(limits) - done)):
                one = Budgeted(budget, **shared)
                limited = replace(rules, goals=one.goals, budget=one.budget)
                answer, point = solved(problem, one, limited, solver, settings, plan)
            points.append(point)
            plan = plan if answer.selection is None else replace(plan, hint=answer.selection)
        found = {point.status for point in points} | (
            {Status.UNKNOWN} if len(points) < len(limits) else set()
        )
        if found <= {Status.OPTIMAL, Status.INFEASIBLE}:
            status = Status.OPTIMAL if Status.OPTIMAL in found else Status.INFEASIBLE
        else:
            status = Status.FEASIBLE if found & {Status.OPTIMAL, Status.FEASIBLE} else Status.UNKNOWN
        own = recorded(MinForget(**shared)) | {"budgets": limits}
        return Tradeoff(status=status, objective=None, **_record(points, own, run))


def _checked(budgets: Iterable[float]) -> list[float]:
    if isinstance(budgets, str) or not isinstance(budgets, Iterable):
        raise InputError(f"budgets must be a list of numbers, not {budgets!r}.")
    given = [budget for budget, _ in zip(budgets, range(MAX_POINTS + 1), strict=False)]
    if not 1 <= len(given) <= MAX_POINTS:
        raise InputError(f"Give from 1 to {MAX_POINTS:,} budgets.")
    return sorted({values.real("A budget", budget) for budget in given})


def _default_budgets(covering: Covering, run: Run) -> list[float]:
    """Up to what a greedy answer spends, closer together at the start, where the curve bends."""
    rules = covering.rules
    with run.share(0.2):
        most = float(greedy(covering, run).sum(axis=0) @ rules.costs)
    least = max(float(rules.required.sum(axis=0) @ rules.costs), min(rules.costs.min(initial=most), most))
    if np.any(rules.costs % 1):
        return sorted(set(np.geomspace(least, most, DEFAULT_POINTS).tolist())) if least else [0]
    spread = np.geomspace(max(least, 1), max(most, 1), DEFAULT_POINTS).round()
    return sorted({int(min(most, max(budget, least + at))) for at, budget in enumerate(spread)})


def alternatives(
    problem: DescriptionProblem,
    formulation: Formulation | str | None = None,
    *,
    count: int = 3,
    solver: str | Solver | type[Solver] = "auto",
    solver_options: Mapping[str, Any] | None = None,
    presolve: bool = True,
    time_limit: float | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Alternatives:
    """The best description and the next few, `count` in all. The rest is as in `describe`.

    None has a spare tag, and none is another with tags added. Only those that tie with a proven optimum
    are "optimal".

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats", "tea"], "bob": ["cats", "jam"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann", "bob"]})
    >>> [each.descriptors["A"] for each in neotag.alternatives(problem, neotag.Basic())]
    [('cats',), ('jam', 'tea')]
    """
    formulation, count = as_formulation(formulation), values.whole("count", count, least=1)
    if not formulation.built_in:
        raise InputError(f"Alternatives need a built-in formulation, not {formulation.reference}.")
    if count > MAX_POINTS:
        raise InputError(f"Ask for at most {MAX_POINTS:,} alternatives, not {count:,}.")
    with Run(time_limit, progress) as run:
        settings = Settings(run, check_seed(seed), dict(solver_options or {}))
        rules = formulation.rules(checked_problem(problem))
        with run.share(max(0.5, 1 / count)):
            answer, best = solved(problem, formulation, rules, solver, settings, Plan(presolve, excluded=[]))
        points = [with_reasons(best, problem, formulation, rules, settings)]
        known, notes, proven = [], list(run.notes), answer.status is not Status.FEASIBLE
        while answer.selection is not None and len(points) < count and not run.should_stop:
            known.append(answer.selection)
            plan = Plan(presolve, _EFFORT_FOR_EACH, answer.selection, known)
            with run.share(1 / (count - len(points))):
                answer, point = solved(problem, formulation, rules, solver, settings, plan)
            points += [] if answer.selection is None else [replace(point, notes=best.notes)]
            proven &= answer.status in (Status.OPTIMAL, Status.INFEASIBLE)
        run.notes[:] = notes  # the later ones are about what the earlier answers left of the problem
        if len(points) < count and best.objective is not None:
            found, exhausted = counted(len(points), "description"), answer.status is Status.INFEASIBLE
            run.note(f"There is no other than the {found} shown." if exhausted else f"Found only {found}.")
        if not proven:
            run.note("The order is not proven: a description that is not shown may beat one that is.")
        points = _ranked(points)
        first, record = points[0], _record(points, recorded(formulation) | {"count": count}, run)
        return Alternatives(status=first.status, objective=first.objective, bound=first.bound, **record)


def _ranked(points: Sequence[Description]) -> list[Description]:
    """Best first, each judged against the whole problem and not against what the earlier ones left of it."""
    first = points[0]
    if first.objective is None:
        return [first]

    def goals(point: Description) -> tuple[float, ...]:
        return tuple(point.objectives.values())

    def judged(point: Description) -> Description:
        optimal = first.status is Status.OPTIMAL and not better(goals(first), goals(point))
        status, bound = (Status.OPTIMAL, point.objective) if optimal else (Status.FEASIBLE, first.bound)
        return replace(point, status=status, bound=bound)

    return sorted(map(judged, points), key=goals)


def _record(points: Sequence[Description], parameters: Mapping[str, Any], run: Run) -> dict[str, Any]:
    """What a series has in common with its points."""
    stops = {point.stop_reason for point in points}
    stops |= (
        {StopReason.INTERRUPTED if run.interrupted else StopReason.TIME_LIMIT} if run.should_stop else set()
    )
    order = (StopReason.INTERRUPTED, StopReason.TIME_LIMIT, StopReason.STALLED)
    return {
        "points": tuple(points),
        "solver": points[0].solver,
        "stop_reason": next((reason for reason in order if reason in stops), StopReason.FINISHED),
        "seconds": run.seconds(),
        "parameters": dict(points[0].parameters) | dict(parameters),
        "seed": points[0].seed,
        "input_hash": points[0].input_hash,
        "notes": tuple(dict.fromkeys((*points[0].notes, *run.notes))),
    }
