"""The points on which candidate models are compared, and points like them that have no clusters."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from neotag.problems import ClusteringProblem
from neotag.problems.kernels import as_dense

SAMPLED_ROWS = 2000  # 40 for each of 50 clusters; the time grows with the square, and partly the cube
_COMPONENTS = 50  # distances in so many principal components are close to the whole ones
_MOST_COLUMNS = 1000  # wider rows, such as those of texts, are reduced before anything else
# A row is wild if it is this many times as far from the middle as all but one in so many rows.
_WILD_RATIO = 2
_ROWS_FOR_A_WILD_ONE = 200
_FEWEST_TO_JUDGE = 20  # among fewer rows, a remote one may well be a group
# Copies are part of the data if its columns, drawn independently, would repeat this share of the rows.
_NATURAL_COPIES = 0.05
_DISCRETE_SHARE = 0.2  # a column is discrete if one value fills this share of it, as on a five-point scale


class Sample(NamedTuple):
    """Some rows of the data, in which each number is blurred over the step to its column's next value.

    Without that, the lattice of a few discrete columns would pass for dozens of clusters.

    Attributes
    ----------
    is_discrete : for each column.
    distinct : how many rows differed before they were blurred.
    grain : the widest step between two values of a discrete column.
    """

    points: np.ndarray
    is_discrete: np.ndarray
    distinct: int
    grain: float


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
    grain = np.median(steps[:, is_discrete], axis=0).max(initial=0)
    blurred = rows + steps * rng.uniform(-0.5, 0.5, rows.shape)
    return Sample(blurred, is_discrete, _count_distinct(rows), float(grain))


def _rows(given: ClusteringProblem, rng: np.random.Generator) -> np.ndarray:
    """Dense rows without needless copies, in an order that does not depend on that of the input."""
    is_narrow = given.kind == "vectors" and given.data.shape[1] <= _MOST_COLUMNS
    # Copies are only seen as such if both are drawn, so narrow rows are drawn generously.
    drawn = np.sort(rng.permutation(given.n)[: SAMPLED_ROWS * (5 if is_narrow else 1)])
    rows = as_dense(given.data[drawn]) if is_narrow else _components_of_kernel(given, drawn)
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    counts //= np.gcd.reduce(counts)
    rows = np.repeat(distinct, counts, axis=0)
    by_chance = 1 - _count_distinct(np.random.default_rng(0).permuted(rows, axis=0)) / len(rows)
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
    if len(rows) < _FEWEST_TO_JUDGE:
        return rows
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    reach = np.sort(distances)[-2 - len(rows) // _ROWS_FOR_A_WILD_ONE]
    return rows[distances <= _WILD_RATIO * reach]


def principal_components(points: np.ndarray) -> np.ndarray:
    """The leading ones, scaled so that no number is above 1."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:]
    turned = centred @ axes
    return turned / (np.abs(turned).max() or 1)


def independent(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Each column shuffled on its own, with any valley in a continuous one filled. Skew and steps remain."""
    columns = [
        column if is_discrete else _single_peaked(column)
        for column, is_discrete in zip(sample.points.T, sample.is_discrete, strict=True)
    ]
    return rng.permuted(np.column_stack(columns), axis=0)


def one_cloud(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """The same along the principal axes, so that the correlations remain too."""
    axes = principal_components(sample.points)
    return independent(sample._replace(points=axes, is_discrete=np.zeros(axes.shape[1], bool)), rng)


def _single_peaked(column: np.ndarray) -> np.ndarray:
    """The nearest values whose gaps only widen away from the median (Grenander's estimate)."""
    gaps = np.diff(np.sort(column))
    below, above = np.array_split(gaps, 2)
    narrowing = optimize.isotonic_regression(below, increasing=False).x
    widening = optimize.isotonic_regression(above).x
    return np.cumsum([column.min(), *narrowing, *widening])
