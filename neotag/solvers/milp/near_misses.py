"""Answers that a solver accepts only through its tolerance, such as one a millionth past the budget.

Solvers let an inequality be broken by about 1e-7 of its coefficients, and a binary be 1e-5 from 0 or 1. Once
the answer is rounded, the inequality can be broken for real. The answer is then ruled out by cuts with small
whole coefficients, which no tolerance can break, and the model is solved again.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pyomo.environ as pyo
from pyomo.core.base.var import VarData
from pyomo.repn import generate_standard_repn

from neotag.evaluation.formulations import within_tolerance
from neotag.models.description.components import Model
from neotag.models.description.constraints.budget import BUDGET_TOLERANCE

# Of the sum of the coefficients. An inequality that is broken by more is the solver's fault.
_WIDEST_TOLERANCE = 1e-4


class Broken(NamedTuple):
    """An inequality ``sum a x <= limit`` that the variables' values exceed, with its terms (a, x)."""

    name: str
    terms: list[tuple[float, VarData]]
    limit: float
    excess: float

    @property
    def is_near_miss(self) -> bool:
        return self.excess <= _WIDEST_TOLERANCE * sum(abs(factor) for factor, _ in self.terms)


def worst_broken(instance: Model) -> Broken | None:
    """The first inequality that is broken outright, or else the first near miss; None if all hold."""
    near_miss = None
    for broken in _broken(instance):
        if not broken.is_near_miss:
            return broken
        near_miss = near_miss or broken
    return near_miss


def _broken(instance: Model) -> Iterator[Broken]:
    for variable in instance.component_data_objects(pyo.Var):
        lower, upper = variable.bounds
        if not within_tolerance(lower, variable.value, upper):
            sign, limit = (1, upper) if upper is not None and variable.value > upper else (-1, lower)
            excess = sign * (variable.value - limit)
            yield Broken(f"the bounds of {variable.name}", [(sign, variable)], sign * limit, excess)
    for inequality in instance.component_data_objects(pyo.Constraint, active=True):
        lower, body, upper = inequality.to_bounded_expression(evaluate_bounds=True)
        value = pyo.value(body)
        for sign, limit in ((1, upper), (-1, lower)):
            if limit is None:
                continue
            excess = sign * (value - limit)
            if excess <= BUDGET_TOLERANCE / 2 * abs(limit):
                continue
            linear = generate_standard_repn(body, quadratic=False)
            terms = [(sign * a, x) for a, x in zip(linear.linear_coefs, linear.linear_vars, strict=True)]
            rounding = BUDGET_TOLERANCE / 4 * sum(abs(a * x.value) for a, x in terms)
            # A continuous variable is never exact, so its inequalities get the checker's tolerance.
            excused = any(x.is_continuous() for _, x in terms) and within_tolerance(lower, value, upper)
            if not excused and excess > rounding:
                name = f"the constraint {inequality.name}"
                yield Broken(name, terms, sign * (limit - linear.constant), excess)


def cuts_against(broken: Broken) -> Iterator[object]:
    """For an inequality of binaries: cuts that allow all that it does, but not the present values."""
    # With 1 - x in place of each x that has a negative coefficient, all weights are positive.
    limit = broken.limit - sum(a for a, _ in broken.terms if a < 0)
    limit += BUDGET_TOLERANCE / 4 * abs(limit)
    weighted = [(abs(a), x if a > 0 else 1 - x) for a, x in broken.terms]
    fitting = []  # the heaviest chosen ones, as many as fit
    weights: list[float] = []
    others = []
    for weight, literal in sorted(weighted, key=lambda each: -each[0]):
        if pyo.value(literal) and math.fsum([*weights, weight]) <= limit:
            fitting.append(literal)
            weights.append(weight)
        else:
            others.append((weight, literal))
    # Beside all of `fitting`, none of these can be chosen.
    too_heavy = [(weight, literal) for weight, literal in others if math.fsum([*weights, weight]) > limit]
    yield sum(x for _, x in too_heavy) + len(too_heavy) * sum(fitting) <= len(too_heavy) * len(fitting)
    # Putting a heavier one in the place of one of `fitting` makes no room either.
    heaviest = [literal for weight, literal in too_heavy if weight >= max(weights, default=0)]
    if heaviest:
        yield sum(heaviest) + sum(fitting) <= len(fitting)


def other_than_now(binaries: list[VarData]) -> object:
    """The cut that rules out just the present values of these variables."""
    return sum(1 - x if x.value else x for x in binaries) >= 1
