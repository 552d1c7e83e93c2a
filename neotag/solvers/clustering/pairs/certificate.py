"""Upper bounds on an objective on pairs, which hold however inaccurate their solver was.

The SDP asks X to lie in a box, and ``X - c 11'`` to be positive semidefinite. For any symmetric L,

    <B, X> = <L, X>  +  c 1'(B - L)1  +  <B - L, X - c 11'>.

The first term is at most its maximum over the box. The last is at most the largest eigenvalue of B - L
times the trace of ``X - c 11'``, which is known.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from neotag.models.clustering.division_model import DivisionModel
from neotag.solvers.clustering.finishing import PROOF_TOLERANCE
from neotag.solvers.clustering.sdp.spectrum import eigenvalue_floor

# A node counts as having at least this share of the mean weight, so that dividing by it loses few digits.
_LIGHTEST = 1e-4
# NumPy's sums of even 10^10 terms err by less than this share of the terms' sizes.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class ScaledSdp:
    """The SDP in ``S X S``, where the diagonal S holds the roots of the nodes' weights.

    A hub's row then counts for more than a leaf's, and a bound needs a fraction of the steps.

    Attributes
    ----------
    gains : ``S^-1 B S^-1 / unit``, whose norm is 1.
    upper : the box. Off the diagonal an entry lies from 0 to this; on it, it equals this.
    """

    model: DivisionModel
    roots: np.ndarray
    gains: np.ndarray
    upper: np.ndarray
    unit: float

    @classmethod
    def of(cls, model: DivisionModel) -> Self:
        gains = model.weights.dense()
        weights = np.abs(gains).sum(axis=1)
        roots = np.sqrt(np.maximum(weights / (weights.mean() or 1), _LIGHTEST))
        upper = np.outer(roots, roots)
        gains /= upper
        upper *= model.may_share()
        unit = float(np.abs(gains).max()) or 1.0  # first, so that no square overflows
        unit *= float(np.linalg.norm(gains / unit)) or 1.0
        return cls(model, roots, gains / unit, upper, unit)

    @property
    def trace(self) -> float:
        """Of the positive semidefinite part."""
        return (1 - self.model.least_share) * float(self.roots @ self.roots)

    def into_box(self, matrix: np.ndarray, out: np.ndarray) -> None:
        np.clip(matrix, 0, self.upper, out=out)
        np.fill_diagonal(out, self.upper.diagonal())

    def value(self, matrix: np.ndarray) -> float:
        """In the model's own units, as all the bounds are."""
        return self.model.constant + self.unit * float(np.vdot(self.gains, matrix))

    def unscaled(self, matrix: np.ndarray) -> np.ndarray:
        return matrix / self.roots / self.roots[:, None]

    def bound_at(self, multiplier: np.ndarray, eigenvalue: float) -> float:
        """The bound of L, if no eigenvalue of ``gains - L`` is above `eigenvalue`."""
        earning = np.maximum(multiplier, 0)
        np.fill_diagonal(earning, multiplier.diagonal())
        earning *= self.upper
        along_roots = self.roots @ (self.gains @ self.roots - multiplier @ self.roots)
        terms = earning.sum() + self.model.least_share * along_roots + self.trace * eigenvalue
        # No matrix of the box, nor ss', has a norm above s's.
        sizes = (self.roots @ self.roots) * (1 + np.linalg.norm(multiplier))
        rounding = _ROUNDING * (self.unit * sizes + abs(self.model.constant))
        return float(self.model.constant + self.unit * terms + rounding)

    def certified_bound(self, multiplier: np.ndarray, estimate: float, slack: float) -> float:
        """The bound of L. It is about `slack` above that at `estimate`, if that is near the eigenvalue."""
        eigenvalue_slack = slack / self.unit / (self.trace or 1)
        return self.bound_at(
            multiplier, -eigenvalue_floor(multiplier - self.gains, -estimate, eigenvalue_slack)
        )


def sign_bound(model: DivisionModel) -> float:
    """The value if every pair that gains were together, and no other. It is weak, but needs no solver."""
    links, masses = sparse.coo_array(model.weights.links), model.weights.masses
    gains = np.maximum(links.data - masses[links.row] * masses[links.col], 0)
    terms = np.array([model.constant, gains.sum(), -np.square(masses).sum()])
    return float(terms.sum() + _ROUNDING * np.abs(terms).sum())


def _is_whole(model: DivisionModel) -> bool:
    """Whether every division's value is a whole number."""
    if model.weights.masses.any():
        return False
    pair_gains = np.append(2 * model.weights.links.data, model.constant)
    return bool((pair_gains == np.round(pair_gains)).all())


def rounded_down(model: DivisionModel, bound: float) -> float:
    """A bound on the divisions, from one on a relaxation."""
    return float(math.floor(bound)) if _is_whole(model) else bound


def proof_level(model: DivisionModel, value: float) -> float:
    """A bound that comes down to this proves that no division is worth more than `value`."""
    level = value + PROOF_TOLERANCE / 2 * abs(value)
    if _is_whole(model) and float(value).is_integer():
        return max(level, math.nextafter(value + 1, value))
    return level
