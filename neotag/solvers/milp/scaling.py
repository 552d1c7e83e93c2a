"""An objective in units that suit a solver's absolute tolerances."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression
from pyomo.repn import generate_standard_repn

from neotag.errors import InputError

# Beyond this, a solver's tolerance for a whole number is worth a unit of the objective.
_LARGEST_WHOLE_COEFFICIENT = 1e6
# A coefficient below this share of the largest is rounding noise, and must not set the unit.
_SMALLEST_UNIT = 1e-12
# Values that differ by less than this share are tied: the solvers' own tolerances are a tenth of it.
_TOLERANCE = 1e-6
# A whole bound is rounded up unless it is this little above a whole number, however large it is.
_WIDEST_WHOLE_SLACK = 0.25
# Room for the rounding of a sum, where an objective is held at its value.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ScaledObjective:
    """An objective as ``constant + unit * expression``. If `whole`, the expression is a whole number."""

    expression: LinearExpression
    unit: float
    constant: float
    whole: bool

    @classmethod
    def of(cls, name: str, objective: object) -> Self:
        """`objective` is a Pyomo expression to minimise, and `name` is for messages."""
        linear = generate_standard_repn(objective, quadratic=False)
        if not linear.is_linear():
            raise InputError(f"The objective {name!r} is not linear.")
        coefficients = np.array(linear.linear_coefs, dtype=float)
        unit, whole = _common_unit(np.unique(np.abs(coefficients[coefficients != 0])))
        scaled = np.round(coefficients / unit) if whole else coefficients / unit
        expression = LinearExpression(linear_coefs=scaled.tolist(), linear_vars=list(linear.linear_vars))
        whole = whole and not any(variable.is_continuous() for variable in linear.linear_vars)
        return cls(expression, unit, float(linear.constant), whole)

    def value(self) -> float:
        """The expression at the variables' present values."""
        return pyo.value(self.expression)

    def scaled(self, value: float) -> float:
        return (value - self.constant) / self.unit

    def unscaled(self, value: float) -> float:
        return self.constant + self.unit * value

    def at_most(self, limit: float) -> object:
        """The inequality that holds the expression at or below a scaled limit."""
        if self.expression.nargs() == 0:
            return pyo.Constraint.Skip
        if self.whole:
            return self.expression <= math.floor(limit + _TOLERANCE)
        return self.expression <= limit + _ROUNDING

    def slack(self, value: float) -> float:
        """By how much a solver's figure near this scaled value may be off."""
        slack = _TOLERANCE * max(1.0, abs(value))
        return min(slack, _WIDEST_WHOLE_SLACK) if self.whole else slack

    def safe_bound(self, bound: float) -> float:
        """A solver's scaled bound, less its tolerance."""
        lowered = bound - self.slack(bound)
        return math.ceil(lowered) if self.whole else lowered


def tied(value: float, other: float) -> bool:
    """Whether a solver cannot tell two values of an objective apart."""
    return math.isclose(value, other, rel_tol=_TOLERANCE)


def _common_unit(magnitudes: np.ndarray) -> tuple[float, bool]:
    """A unit for some rising magnitudes, and whether all are whole multiples of it."""
    if len(magnitudes) == 0:
        return 1.0, True
    smallest = float(magnitudes[0])
    parts = 1
    for ratio in (magnitudes / smallest).tolist():
        fraction = Fraction(ratio).limit_denominator(int(_LARGEST_WHOLE_COEFFICIENT))
        parts = math.lcm(parts, fraction.denominator)
        if not math.isclose(fraction, ratio, rel_tol=1e-14) or parts * ratio > _LARGEST_WHOLE_COEFFICIENT:
            return max(smallest, _SMALLEST_UNIT * float(magnitudes[-1])), False
    return smallest / parts, True
