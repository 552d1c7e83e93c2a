"""The scale of a column of numbers, such that neither skew, a typo nor a rare value decides the clusters."""

from dataclasses import replace

import numpy as np

from neotag.results.columns import ColumnEncoding

FEWEST_ROWS = 20  # with fewer, neither a tail nor a typo can be told from a small group
_TAILS = (0.05, 0.5, 0.95)
# Amounts are skewed if their upper tail is this many times as long as the lower, and they span this factor.
# Log-normal ones reach both at a deviation of 0.7 in the logarithm, where k-means starts to chase the tail.
_TAIL_RATIO = 3
_LEAST_SPAN = 10
_ROWS_FOR_A_WILD_VALUE = 200  # more values than one in so many are a group, and no mistake


def robust_form(numbers: np.ndarray) -> ColumnEncoding:
    """For a column's known values. Its centre is left open."""
    if len(np.unique(numbers)) <= 2:
        return _as_flag(numbers)
    if len(numbers) < FEWEST_ROWS:
        return ColumnEncoding(float(numbers.std()), ())
    form = _logarithm(numbers) if _is_skewed(numbers) else ColumnEncoding(1.0, ())
    values = transformed(numbers, form)
    low, high = body(values)
    if low == high:
        return _as_flag(numbers)
    # A value is wild if it lies farther outside the others than they are wide.
    width = high - low
    is_tame = (low - width <= values) & (values <= high + width)
    limits = None if is_tame.all() else (low - width, high + width)
    # A column that nearly always has one value is scaled like a flag, and not by its tiny deviation.
    is_nearly_constant = np.ptp(np.quantile(values, _TAILS)) == 0
    scale = width if is_nearly_constant else float(values[is_tame].std())
    return replace(form, scale=scale, limits=limits)


def transformed(numbers: np.ndarray, form: ColumnEncoding) -> np.ndarray:
    """After the logarithm and the limits, if there are any, and before scaling."""
    if form.log_offset is not None:
        numbers = np.log(np.maximum(numbers, form.lowest) + form.log_offset)
    return numbers if form.limits is None else np.clip(numbers, *form.limits)


def _as_flag(numbers: np.ndarray) -> ColumnEncoding:
    """The extremes are 1 apart, as two categories are, however rare one of them is."""
    return ColumnEncoding(float(np.ptp(numbers)) or 1.0, ())


def most_wild(rows: int) -> int:
    """How many values at one end of a column may be mistakes."""
    return 1 + rows // _ROWS_FOR_A_WILD_VALUE


def body(values: np.ndarray) -> tuple[float, float]:
    """The range without the few most extreme values at either end."""
    ordered = np.sort(values)
    few = most_wild(len(values))
    return float(ordered[few]), float(ordered[-1 - few])


def _is_skewed(numbers: np.ndarray) -> bool:
    """By quantiles, so that one wild value makes no skew."""
    positive = numbers[numbers > 0]
    if body(numbers)[0] < 0 or len(positive) < FEWEST_ROWS:
        return False
    low, middle, high = np.quantile(positive, _TAILS)
    return bool(high - middle > _TAIL_RATIO * (middle - low) and high > _LEAST_SPAN * low)


def _logarithm(numbers: np.ndarray) -> ColumnEncoding:
    """If there are zeros, a small amount is added, which puts them just below the other small ones."""
    if numbers.min() > 0:
        return ColumnEncoding(1.0, (), log_offset=0.0, lowest=float(numbers.min()))
    return ColumnEncoding(1.0, (), log_offset=float(np.quantile(numbers[numbers > 0], _TAILS[0])))
