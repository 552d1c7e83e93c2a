"""Columns that can tell nothing about clusters: those with one peak, and independent of all others."""

import math

import numpy as np
from scipy import special

from neotag.discovery.sample import Sample, single_peaked_quantiles

_MOST_BINS = 4  # quartiles show a curve or a ring
_ROWS_A_CELL = 5  # as is usual for a chi-squared test; fewer rows get fewer bins
_MOST_COLUMNS = 50  # among more, many weak ties matter together, and one column of noise does not
_SIGNIFICANCE = 0.01  # for all of a column's pairs together
# A column has a valley if it strays from the nearest single peak by this share of the rows, times the root of
# their number. An even column, the hardest case, does so about once in a hundred times.
_VALLEY = 1.1
_PEAKS = np.linspace(0, 1, 11)  # the quantiles at which that peak is tried


def telling_columns(sample: Sample) -> np.ndarray:
    """A mask of the other columns. Where there are too few rows or too many columns to say, it has all."""
    rows, columns = sample.points.shape
    if rows < _ROWS_A_CELL * 2**2 or columns > _MOST_COLUMNS:
        return np.ones(columns, bool)
    is_telling = _is_dependent(sample)
    for at in np.flatnonzero(~is_telling & ~sample.is_discrete):
        is_telling[at] = _has_valley(sample.points[:, at])
    return np.isin(sample.variables, sample.variables[is_telling])


def without_tails(sample: Sample) -> Sample:
    """With each continuous column made normal by its ranks, which keeps any tie between columns."""
    ranks = sample.points.argsort(axis=0).argsort(axis=0)
    normal = special.ndtri((ranks + 0.5) / len(ranks)) * sample.points.std(axis=0)
    return sample._replace(points=np.where(sample.is_discrete, sample.points, normal))


def _is_dependent(sample: Sample) -> np.ndarray:
    """For each column, whether a chi-squared test of quantiles ties it to another variable."""
    rows, columns = sample.points.shape
    bins = min(_MOST_BINS, math.isqrt(rows // _ROWS_A_CELL))
    bin_of = sample.points.argsort(axis=0).argsort(axis=0) * bins // rows
    is_in = np.eye(bins)[bin_of].reshape(rows, -1)
    expected = np.outer(is_in.sum(axis=0), is_in.sum(axis=0)) / rows
    surprises = (is_in.T @ is_in - expected) ** 2 / expected
    statistics = surprises.reshape(columns, bins, columns, bins).sum(axis=(1, 3))
    statistics[sample.variables[:, None] == sample.variables] = 0
    return special.chdtrc((bins - 1) ** 2, statistics.max(axis=1)) < _SIGNIFICANCE / columns


def _has_valley(column: np.ndarray) -> bool:
    """In the manner of Hartigan's dip test."""
    ordered, ranks = np.sort(column), np.arange(len(column))
    strays = [
        np.abs(np.interp(ordered, single_peaked_quantiles(ordered, peak), ranks) - ranks).max()
        for peak in _PEAKS
    ]
    return bool(min(strays) > _VALLEY * np.sqrt(len(column)))
