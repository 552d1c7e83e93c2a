"""Projection onto the allowed numbers of clusters per item.

The set is ``{0 <= f <= k, sum f = total, sum min(f, 1) >= coverage}``, and distances are weighted:
item i moves by ``shift * mobility[i]``.
"""

import numpy as np

from neotag.jit import inner, vectorised

_MAX_ROOT_STEPS = 100


@vectorised
def _clipped_sum(
    point: np.ndarray, mobility: np.ndarray, shift: float, low: float, high: float
) -> tuple[float, float]:
    """The sum of the shifted and clipped values, and its slope in the shift."""
    total = slope = 0.0
    for i in range(len(point)):
        value = point[i] + shift * mobility[i]
        above = value if value > low else low
        total += above if above < high else high
        slope += mobility[i] if (value > low) & (value < high) else 0.0
    return total, slope


@inner
def _find_shift(
    point: np.ndarray, mobility: np.ndarray, low: float, high: float, target: float, shift: float
) -> float:
    """Newton's method on a rising piecewise-linear function, kept inside a bracket."""
    if target >= high * len(point):
        return np.inf
    if target <= low * len(point):
        return -np.inf
    if not np.isfinite(shift):
        shift = 0.0
    below, above, reach = -np.inf, np.inf, 1.0
    for _ in range(_MAX_ROOT_STEPS):
        total, slope = _clipped_sum(point, mobility, shift, low, high)
        if abs(total - target) <= 1e-12 * target:
            break
        if total < target:
            below = shift
        else:
            above = shift
        if slope > 0:
            shift += (target - total) / slope
        else:
            shift += reach if total < target else -reach
            reach *= 4
        if not below < shift < above:
            shift = (below + above) / 2
    return shift


@vectorised
def project_counts(
    point: np.ndarray,
    mobility: np.ndarray,
    k: float,
    total: float,
    coverage: float,
    shifts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the projection of `point` to `out`. The three `shifts` warm-start the next call."""
    n = len(point)
    # Suppose that coverage binds. Then the parts of f below and above 1 each have their own sum.
    lower = shifts[0] = _find_shift(point, mobility, 0.0, 1.0, coverage, shifts[0])
    upper = shifts[1] = _find_shift(point, mobility, 1.0, k, total - coverage + n, shifts[1])
    if lower < upper:
        lower = upper = shifts[2] = _find_shift(point, mobility, 0.0, k, total, shifts[2])
    for i in range(n):
        first = min(max(point[i] + lower * mobility[i], 0.0), 1.0)
        out[i] = first + min(max(point[i] + upper * mobility[i], 1.0), k) - 1.0
