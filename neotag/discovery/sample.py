"""The points on which candidate models are compared, and points like them that have no clusters."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from neotag.problems import ClusteringProblem
from neotag.problems.kernels import as_dense
from neotag.problems.robust_scales import FEWEST_ROWS, body, most_wild

SAMPLED_ROWS = 2000  # 40 for each of 50 clusters; the time grows with the square, and partly the cube
_DRAWN_ROWS = 10_000  # among which copies are looked for; in a larger table few are drawn together
_COMPONENTS = 50  # distances in so many principal components are close to the whole ones
_MOST_COLUMNS = 1000  # wider rows, such as those of texts, are reduced before anything else
# Copies are part of the data if its columns, drawn independently, would repeat this share of the rows.
_NATURAL_COPIES = 0.05
_TAIL_SHARE = 0.05  # a few remote values raise any silhouette, so chance must have just the same ones
_VALUES_OF_AN_INDICATOR = 3  # no, yes, and the mean that fills its gaps
# A table that was pasted several times counts once. With fewer rows than this, equal counts are more likely
# a balanced design, as when half of a survey says yes and half no. It is a round guess: five groups of four,
# the smallest clusters that are tried.
_FEWEST_REPEATED_ROWS = 20
_DISCRETE_SHARE = 0.2  # a column is discrete if one value fills this share of it, as on a five-point scale


class Sample(NamedTuple):
    """Some rows of the data, in which each number is blurred over the step to its column's next value.

    Without that, the lattice of a few discrete columns would pass for dozens of clusters.

    Attributes
    ----------
    is_discrete : for each column.
    variables : for each column, a number that the indicators of one variable's categories share.
    distinct : how many rows differed before they were blurred.
    steps : for each column, the usual step from one value to the next.
    """

    points: np.ndarray
    is_discrete: np.ndarray
    variables: np.ndarray
    distinct: int
    steps: np.ndarray

    def of_columns(self, kept: np.ndarray) -> "Sample":
        points = self.points[:, kept]
        return Sample(points, self.is_discrete[kept], self.variables[kept], self.distinct, self.steps[kept])


def sample_of(given: ClusteringProblem, rng: np.random.Generator) -> Sample:
    rows = _without_wild(_rows(given, rng))
    if len(rows) > SAMPLED_ROWS:
        rows = rows[rng.permutation(len(rows))[:SAMPLED_ROWS]]
    rows = rows[:, np.ptp(rows, axis=0) > 0]
    steps = np.zeros_like(rows)
    is_discrete = np.zeros(rows.shape[1], bool)
    for at, column in enumerate(rows.T):
        values, value_of, counts = np.unique(column, return_inverse=True, return_counts=True)
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        # A rare flag is blurred no more, for its deviation, than an even one.
        steps[:, at] = np.minimum(np.minimum(gaps[:-1], gaps[1:]), 2 * column.std())[value_of]
        is_discrete[at] = counts.max() >= max(_DISCRETE_SHARE * len(rows), 3)
    blurred = rows + steps * rng.uniform(-0.5, 0.5, rows.shape)
    blurred *= rows.std(axis=0) / blurred.std(axis=0)
    return Sample(blurred, is_discrete, _variables(rows), _count_distinct(rows), np.median(steps, axis=0))


def _variables(rows: np.ndarray) -> np.ndarray:
    """Adjacent indicators of which no row has two are the categories of one variable."""
    variables = np.zeros(rows.shape[1], int)
    is_taken = np.ones(len(rows), bool)
    for at, column in enumerate(rows.T):
        is_indicator = len(np.unique(column)) <= _VALUES_OF_AN_INDICATOR
        is_set = column == column.max() if is_indicator else np.ones(len(rows), bool)
        if (is_set & is_taken).any():
            variables[at:] += 1
            is_taken = is_set
        else:
            is_taken = is_taken | is_set
    return variables


def _shuffled(rows: np.ndarray, variables: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.hstack([rng.permutation(rows[:, variables == each]) for each in np.unique(variables)])


def _rows(given: ClusteringProblem, rng: np.random.Generator) -> np.ndarray:
    """Dense rows without needless copies, in an order that does not depend on that of the input."""
    is_narrow = given.kind == "vectors" and given.data.shape[1] <= _MOST_COLUMNS
    most = _DRAWN_ROWS if is_narrow else SAMPLED_ROWS
    drawn = np.sort(np.random.default_rng(0).permutation(given.n)[:most])
    rows = as_dense(given.data[drawn]) if is_narrow else _components_of_kernel(given, drawn)
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    repeats = np.gcd.reduce(counts)
    if counts.sum() // repeats >= _FEWEST_REPEATED_ROWS:
        counts //= repeats
    rows = np.repeat(distinct, counts, axis=0)
    by_chance = 1 - _count_distinct(_shuffled(rows, _variables(rows), rng)) / len(rows)
    return rows if by_chance >= _NATURAL_COPIES else distinct


def _count_distinct(rows: np.ndarray) -> int:
    return len(np.unique(rows, axis=0)) if rows.size else 1


def _components_of_kernel(given: ClusteringProblem, drawn: np.ndarray) -> np.ndarray:
    rows = given.data[drawn]
    inner = as_dense(rows @ rows.T if given.kind == "vectors" else rows[:, drawn])
    inner = inner - inner.mean(axis=0)
    values, axes = np.linalg.eigh(inner - inner.mean(axis=1, keepdims=True))
    points = (axes * np.sqrt(np.maximum(values, 0)))[:, -_COMPONENTS:]
    return np.round(points / (np.abs(points).max() or 1), 6)  # so that copies are equal again


def _without_wild(rows: np.ndarray) -> np.ndarray:
    """A mistyped number would be the best separated cluster of all."""
    if len(rows) < FEWEST_ROWS:
        return rows
    low, high = np.array([body(column) for column in rows.T]).T
    outside = np.maximum(low - rows, rows - high).max(axis=1)
    farthest = np.argsort(outside)[-most_wild(len(rows)) :]
    # Half a width, so that those are found too which a table's scaling has pulled in to a whole one.
    return np.delete(rows, farthest[outside[farthest] > (high - low).max() / 2], axis=0)


def principal_components(points: np.ndarray) -> np.ndarray:
    """The leading ones, scaled so that no number is above 1."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:]
    turned = centred @ axes
    return turned / (np.abs(turned).max() or 1)


def independent(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Each column shuffled on its own, with any valley in a continuous one filled. Skew and steps remain."""
    columns = [
        column if is_discrete else _single_peaked(column, rng)
        for column, is_discrete in zip(sample.points.T, sample.is_discrete, strict=True)
    ]
    return _shuffled(np.column_stack(columns), sample.variables, rng)


def one_cloud(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """`independent` along the principal axes, so that the correlations remain too."""
    axes = principal_components(sample.points)
    return rng.permuted(np.column_stack([_single_peaked(axis, rng) for axis in axes.T]), axis=0)


def _single_peaked(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A new draw from the nearest density that only falls away from the median. The tails are kept."""
    values = np.sort(column)
    tail = int(_TAIL_SHARE * len(values))
    middle = values[tail : len(values) - tail]
    places = rng.uniform(0, len(middle) - 1, len(middle))
    middle[:] = np.interp(places, np.arange(len(middle)), single_peaked_quantiles(middle, 0.5))
    return values


def single_peaked_quantiles(ordered: np.ndarray, peak: float) -> np.ndarray:
    """The nearest values whose gaps only widen away from the quantile `peak` (Grenander's estimate)."""
    gaps = np.diff(ordered)
    below, above = np.split(gaps, [round(peak * len(gaps))])
    narrowing = optimize.isotonic_regression(below, increasing=False).x if len(below) else below
    widening = optimize.isotonic_regression(above).x if len(above) else above
    return np.cumsum(np.concatenate([ordered[:1], narrowing, widening]))
