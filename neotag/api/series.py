"""`tradeoff` and `alternatives`: several descriptions of one problem."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.api.description import checked_problem, settings_of, solved, stop_reason, with_reasons
from neotag.api.keywords import lists_keywords
from neotag.control import Run
from neotag.errors import InputError
from neotag.labels import counted
from neotag.models.description import values
from neotag.models.description.blocks import LIBRARY
from neotag.models.description.built_in import Budgeted, MinForget
from neotag.models.description.candidates import Candidates, RuleSelection
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.constraints import ON_REQUEST, Budget, UseLimit
from neotag.models.description.formulation import Formulation
from neotag.models.description.goals import Tags
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.options import AlternativesOptions, TradeoffOptions
from neotag.problems import DescriptionProblem
from neotag.results import Alternatives, Description, Status, Tradeoff
from neotag.solvers.description.base import Guidance
from neotag.solvers.description.covering import Covering, better
from neotag.solvers.description.greedy import greedy
from neotag.solvers.description.pipeline import with_candidates

DEFAULT_POINTS = 12
MAX_POINTS = 1_000


@lists_keywords(TradeoffOptions)
def tradeoff(
    problem: DescriptionProblem, formulation: Formulation | str | None = None, **keywords: Any
) -> Tradeoff:
    """Tags against coverage: the fewest uncovered members for each of several budgets.

    For `Distinctive` it is the fewest errors, and a budget counts the tags that the rules mention.

    Parameters
    ----------
    formulation : its constraints on the tags count, such as `max_uses`, `max_tags`, `apart` and `costs`.
        What it asks to be covered does not.

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats"], "bob": ["cats"], "cy": ["tea"], "di": ["dogs"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann", "bob", "cy"], "B": ["di"]})
    >>> neotag.tradeoff(problem).to_frame()["coverage"].tolist()
    [0.5, 0.75, 1.0]
    """
    options = TradeoffOptions(**keywords)
    with options.start() as run:
        settings = settings_of(options, run)
        budgets = options.budgets
        formulation, spec = _forgetful(as_formulation(formulation), checked_problem(problem))
        limits = None if budgets is None else _checked(budgets)
        with run.share(run.policy.rule_search_share):
            spec = with_candidates(spec, settings, options.solver)
        limits = limits or _default_budgets(spec, run)
        points: list[Description] = []
        guidance = Guidance(options.presolve, run.policy.series_effort)
        for done, budget in enumerate(limits):
            if points and run.should_stop:
                run.note(f"Stopped after {done} of {counted(len(limits), 'budget')}.")
                break
            with run.share(1 / (len(limits) - done)):
                answer, point = solved(
                    *_within(formulation, spec, budget), options.solver, settings, guidance
                )
            points.append(point)
            guidance = guidance if answer.selection is None else replace(guidance, hint=answer.selection)
        found = {point.status for point in points} | (
            {Status.UNKNOWN} if len(points) < len(limits) else set()
        )
        if proven := found <= {Status.OPTIMAL, Status.INFEASIBLE}:
            status = Status.OPTIMAL if Status.OPTIMAL in found else Status.INFEASIBLE
        else:
            status = Status.FEASIBLE if found & {Status.OPTIMAL, Status.FEASIBLE} else Status.UNKNOWN
        record = _record(points, recorded(formulation) | {"budgets": limits}, run, proven)
        return Tradeoff(status=status, objective=None, **record)


def _shared_keywords(formulation: Formulation) -> dict[str, Any]:
    return {each.name: getattr(formulation, each.name) for each in dataclasses.fields(Formulation)}


def _forgetful(formulation: Formulation, problem: DescriptionProblem) -> tuple[Formulation, Specification]:
    """A formulation with the same constraints on the tags, which may leave members uncovered."""
    spec = formulation.specify(problem)
    if spec.is_made_of(LIBRARY):
        shared = _shared_keywords(formulation)
        shared |= {name: getattr(spec.get(kind), name, None) for name, kind in ON_REQUEST.items()}
        shared["budget"] = None
        if not formulation.lists(UseLimit) and not isinstance(uses := formulation.max_uses, int):
            shared["max_uses"] = {values.EVERY_OTHER: len(problem.cluster_names), **(uses or {})}
        formulation = MinForget(**shared)
        return formulation, formulation.specify(problem)
    if spec.goals[:1] not in (("forgotten",), ("errors",)):
        raise InputError(
            f"The trade-off curve cannot be drawn for {formulation.reference}, whose first goal is not "
            "'forgotten'; use min-forget."
        )
    return formulation, spec


def _within(
    formulation: Formulation, spec: Specification, budget: float
) -> tuple[Formulation, Specification]:
    """The problem of one point. A budget too small for the required tags is infeasible, not an error."""
    if type(formulation) is MinForget:  # a tie-break would cost a second proof, and not move the curve
        shared = _shared_keywords(formulation)
        one: Formulation = Budgeted(budget, **shared)
        spec = spec.having(goals=one.goals)
    else:
        one = replace(formulation, budget=budget)
    return one, spec.having(Budget(float(budget), spec[Tags]), own_model=spec.own_model and one)


def _checked(budgets: Iterable[float]) -> list[float]:
    if isinstance(budgets, str) or not isinstance(budgets, Iterable):
        raise InputError(f"budgets must be a list of numbers, not {budgets!r}.")
    given = [budget for budget, _ in zip(budgets, range(MAX_POINTS + 1), strict=False)]
    if not 1 <= len(given) <= MAX_POINTS:
        raise InputError(f"Give from 1 to {MAX_POINTS:,} budgets.")
    return sorted({values.real("A budget", budget) for budget in given})


def _default_budgets(spec: Specification, run: Run) -> list[float]:
    """Up to what a greedy answer spends, closer together at the start, where the curve bends."""
    costs = spec[Tags].costs
    if candidates := spec.get(Candidates):
        wanted: Pairs = RuleSelection.of_rules(spec.problem, candidates.start)
    else:
        with run.share(run.policy.default_budgets_share):
            wanted = (covering := Covering.of(spec)).columns[greedy(covering, run)]
    most = float(max(costs[wanted.tags].sum(), costs[spec.forced.tags].sum()))
    least = max(float(costs[spec.forced.tags].sum()), costs.min(initial=most))
    if np.any(costs % 1):
        return sorted(set(np.geomspace(least, most, DEFAULT_POINTS).tolist())) if least else [0]
    spread = np.geomspace(max(least, 1), max(most, 1), DEFAULT_POINTS).round()
    return sorted({int(min(most, max(budget, least + at))) for at, budget in enumerate(spread)})


@lists_keywords(AlternativesOptions)
def alternatives(
    problem: DescriptionProblem, formulation: Formulation | str | None = None, **keywords: Any
) -> Alternatives:
    """The best description and the next few, `count` in all.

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
    options = AlternativesOptions(**keywords)
    formulation = as_formulation(formulation)
    count = values.whole("count", options.count, least=1)
    if count > MAX_POINTS:
        raise InputError(f"Ask for at most {MAX_POINTS:,} alternatives, not {count:,}.")
    with options.start() as run:
        settings = settings_of(options, run)
        spec = formulation.specify(checked_problem(problem))
        if type(formulation).decode is not Formulation.decode:
            raise InputError(f"Alternatives need the variable chosen, which {formulation.reference} decodes.")
        with run.share(max(0.5, 1 / count)):
            spec = with_candidates(spec, settings, options.solver)
            guidance = Guidance(options.presolve, excluded=[])
            answer, best = solved(formulation, spec, options.solver, settings, guidance)
        points = [with_reasons(best, spec, settings)]
        known = []
        proven = answer.status is not Status.FEASIBLE
        while answer.selection is not None and len(points) < count and not run.should_stop:
            known.append(answer.selection)
            guidance = Guidance(options.presolve, run.policy.series_effort, answer.selection, known)
            with run.share(1 / (count - len(points))):
                answer, point = solved(formulation, spec, options.solver, settings, guidance)
            # Its own notes are about what the earlier answers left of the problem.
            points += [] if answer.selection is None else [replace(point, notes=best.notes)]
            proven &= answer.status in (Status.OPTIMAL, Status.INFEASIBLE)
        if len(points) < count and best.objective is not None:
            found = counted(len(points), "description")
            exhausted = answer.status is Status.INFEASIBLE
            run.note(f"There is no other than the {found} shown." if exhausted else f"Found only {found}.")
        if not proven:
            run.note("The order is not proven: a description that is not shown may beat one that is.")
        points = _ranked(points)
        complete = proven and (len(points) == count or answer.status is Status.INFEASIBLE)
        first = points[0]
        record = _record(points, recorded(formulation) | {"count": count}, run, complete)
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


def _record(
    points: Sequence[Description], parameters: Mapping[str, Any], run: Run, proven: bool
) -> dict[str, Any]:
    """What a series has in common with its points."""
    return {
        "points": tuple(points),
        "solver": points[0].solver,
        "stop_reason": stop_reason(run, proven, *(point.stop_reason for point in points)),
        "seconds": run.seconds(),
        "parameters": dict(points[0].parameters) | dict(parameters),
        "seed": points[0].seed,
        "input_hash": points[0].input_hash,
        "notes": tuple(dict.fromkeys((*points[0].notes, *run.notes))),
    }
