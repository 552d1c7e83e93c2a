"""Every array that the low-rank solver touches, allocated once."""

from typing import NamedTuple

import numpy as np

from neotag.models.clustering.model import CoverModel, Totals
from neotag.solvers.clustering.memory import LINE, aligned_zeros
from neotag.solvers.clustering.threads import block_count

# A step must improve on the worst of this many values, not on the last: Barzilai-Borwein steps zigzag.
RECENT_VALUES = 10

_SCALARS = np.dtype(
    [
        # The model
        ("k", "f8"),
        ("assignments", "f8"),
        ("covered", "f8"),
        ("inverse_scale", "f8"),
        ("unit_columns", "?"),
        # The augmented Lagrangian, and what it is at the last point evaluated
        ("count_penalty", "f8"),
        ("value", "f8"),
        ("objective", "f8"),
        ("count_violation", "f8"),
        # The descent
        ("current", "i8"),
        ("step", "f8"),
        ("stationarity", "f8"),
        ("in_place", "?"),
        ("accepted", "i8"),
        ("rejected", "i8"),
        ("evaluations", "i8"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """`factors` and `gradients` each hold the current point and the trial; ``current`` says which."""

    scalars: np.ndarray
    factors: np.ndarray
    gradients: np.ndarray
    cap_multipliers: np.ndarray  # n x rank for S <= 1; without rows in the published model
    # One entry an item
    roots: np.ndarray
    diagonal: np.ndarray
    mobility: np.ndarray
    count_multipliers: np.ndarray
    shifted_counts: np.ndarray
    pull: np.ndarray  # the derivative of the count penalty, which is also the next multiplier
    # One entry a column
    mass: np.ndarray  # s'V
    rescale: np.ndarray
    cap_penalty: np.ndarray
    step_scale: np.ndarray
    through_mass: np.ndarray  # the derivative with respect to s'V
    radial: np.ndarray
    # Small
    partial: np.ndarray  # blocks x sums x rank
    shifts: np.ndarray
    recent: np.ndarray


def allocate(model: CoverModel, totals: Totals, tight: bool, rank: int) -> Workspace:
    kernel, n = model.kernel, model.n
    scalars = np.zeros(1, _SCALARS)
    scalars["k"], scalars["inverse_scale"] = model.k, 1 / kernel.scale
    scalars["assignments"], scalars["covered"] = totals.assignments, totals.covered
    # With S <= 1 no column is longer than 1, so k columns with squares summing to k all have length 1.
    scalars["unit_columns"] = tight and rank == model.k
    weights = kernel.weights / kernel.weights.mean()
    return Workspace(
        scalars=scalars,
        factors=aligned_zeros(2, n, rank),
        gradients=aligned_zeros(2, n, rank),
        cap_multipliers=np.zeros((n if tight else 0, rank)),
        roots=np.sqrt(weights),
        diagonal=kernel.diagonal / kernel.scale,
        mobility=1 / weights,
        count_multipliers=np.zeros(n),
        shifted_counts=np.zeros(n),
        pull=np.zeros(n),
        mass=np.zeros(rank),
        rescale=np.zeros(rank),
        cap_penalty=np.zeros(rank),
        step_scale=np.zeros(rank),
        through_mass=np.zeros(rank),
        radial=np.zeros(rank),
        # Four rows of sums, and then a gap, so that two threads never write to one cache line.
        partial=np.zeros((block_count(n), 5 + 2 * LINE // rank, rank)),
        shifts=np.zeros(3),
        recent=np.zeros(RECENT_VALUES),
    )
