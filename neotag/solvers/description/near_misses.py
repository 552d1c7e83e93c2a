"""Answers that a solver accepts only through its tolerance, such as one a millionth past the budget.

Solvers let a row be broken by about 1e-7 of its coefficients, and a binary be 1e-5 from 0 or 1. Once the
answer is rounded, such a row can be broken for real. It is then ruled out by rows with small whole
coefficients, which no tolerance can break, and the model is solved again.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import pyomo.environ as pyo
from pyomo.repn import generate_standard_repn

from neotag.evaluation.formulations import within_tolerance
from neotag.models.description.constraints.budget import BUDGET_TOLERANCE

# Of the sum of a row's coefficients. A row that is broken by more is the solver's fault, not its tolerance.
_WIDEST_TOLERANCE = 1e-4


def broken_by_tolerance(rows: Iterable[Any]) -> Iterator[tuple[list[tuple[float, Any]], float]]:
    """Each row that the values only just break, as the terms and the limit of ``sum a x <= limit``."""
    for row in rows:
        value = pyo.value(row.body)
        for sign, limit in ((1, row.ub), (-1, row.lb)):
            if limit is None or (excess := sign * (value - limit)) <= BUDGET_TOLERANCE / 2 * abs(limit):
                continue
            linear = generate_standard_repn(row.body, quadratic=False)
            terms = [(sign * a, x) for a, x in zip(linear.linear_coefs, linear.linear_vars, strict=True)]
            rounding = BUDGET_TOLERANCE / 4 * sum(abs(a * x.value) for a, x in terms)
            # A continuous variable is never exact, so its rows are held to the checker's tolerance.
            excused = any(x.is_continuous() for _, x in terms) and within_tolerance(row.lb, value, row.ub)
            if not excused and rounding < excess <= _WIDEST_TOLERANCE * sum(abs(a) for a, _ in terms):
                yield terms, sign * (limit - linear.constant)


def cover_cuts(terms: list[tuple[float, Any]], limit: float) -> Iterator[Any]:
    """For a broken row of binaries: rows that allow all that it does, but not these values."""
    # With 1 - x in place of each x that has a negative coefficient, all weights are positive.
    limit -= sum(a for a, _ in terms if a < 0)
    limit += BUDGET_TOLERANCE / 4 * abs(limit)
    weighted = sorted(((abs(a), x if a > 0 else 1 - x) for a, x in terms), key=lambda each: -each[0])
    fitting: list[Any] = []  # the heaviest chosen ones, as many as fit
    weights, others = list[float](), []
    for weight, literal in weighted:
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


def other_than_now(binaries: list[Any]) -> Any:
    """The row that rules out just the present values of these variables."""
    return sum(1 - x if x.value else x for x in binaries) >= 1
