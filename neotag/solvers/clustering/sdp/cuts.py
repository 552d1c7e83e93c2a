"""Triangle inequalities, ``Q_ij + Q_ih <= Q_ii + Q_jh``.

One cluster u satisfies ``u_i u_j + u_i u_h <= u_i + u_j u_h``. Q sums ``uu' / weight`` over the clusters,
so every cover satisfies the inequality too, whether or not its clusters overlap.
"""

import numpy as np

from neotag.control import Run
from neotag.jit import entry, vectorised
from neotag.solvers.clustering.sdp.admm import Admm
from neotag.solvers.clustering.sdp.program import Inequalities, Program

# The least distance from X at which a cut is worth adding, in units of a typical entry, 1 / n.
_LEAST_DEPTH = 1e-4


@vectorised
def _most_beyond(own: np.ndarray, other: np.ndarray, gaps: np.ndarray, threshold: float) -> int:
    """Fill `gaps` with ``own - other``, and count those above the threshold."""
    count = 0
    for h in range(len(own)):
        gaps[h] = own[h] - other[h]
        count += gaps[h] > threshold
    return count


@entry
def _worst_thirds(
    sharing: np.ndarray,
    lightness: np.ndarray,
    i: int,
    thirds: np.ndarray,
    depths: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """For each j, the h whose triangle with i is violated most, and how far X is from meeting it."""
    margin = _LEAST_DEPTH / len(sharing) * lightness[i]
    for j in range(len(sharing)):
        room = sharing[i, i] - sharing[i, j]
        # Under dominance, no triangle is violated by more than Q_ij.
        if i == j or sharing[i, j] <= margin or not _most_beyond(sharing[i], sharing[j], gaps, room + margin):
            continue
        for h in range(len(sharing)):
            if gaps[h] > room + margin and h != i and h != j:
                length = lightness[i] * (lightness[i] + lightness[j] + lightness[h])
                depth = (gaps[h] - room) / (length + lightness[j] * lightness[h]) ** 0.5
                if depth > depths[j]:
                    thirds[j], depths[j] = h, depth


def violated_triangles(point: np.ndarray, roots: np.ndarray, most: int, run: Run) -> np.ndarray:
    """Up to `most` triangles (i, j, h), with j < h: those that X violates most."""
    n = len(roots)
    sharing = point / np.outer(roots, roots)  # Q
    lightness = roots**-2
    thirds, depths = np.zeros((n, n), np.int64), np.zeros((n, n))
    gaps = np.empty(n)
    for i in range(n):
        if not run.should_stop:
            _worst_thirds(sharing, lightness, i, thirds[i], depths[i], gaps)
    found = np.flatnonzero(depths > _LEAST_DEPTH / n)
    found = found[np.argsort(-depths.ravel()[found], kind="stable")[:most]]
    first, j = np.divmod(found, n)
    h = thirds.ravel()[found]
    return np.column_stack([first, np.minimum(j, h), np.maximum(j, h)])


def triangle_inequalities(triangles: np.ndarray, roots: np.ndarray) -> Inequalities:
    i, j, h = triangles.T
    return Inequalities.on_sharing(roots, (1, i, j), (1, i, h), (-1, i, i), (-1, j, h))


def renew(admm: Admm, program: Program, triangles: np.ndarray, most: int, run: Run) -> np.ndarray:
    """In a run on `program` with these triangles, swap the idle ones for up to `most` that are violated."""
    own, of_cuts = np.split(admm.state.multipliers, [len(program.inequalities)])
    found = violated_triangles(admm.matrix, program.roots, most, run)
    triangles = np.concatenate([triangles[of_cuts > 0], found])
    of_cuts = np.concatenate([of_cuts[of_cuts > 0], np.zeros(len(found))])
    first = np.unique(np.ravel_multi_index(tuple(triangles.T), (program.n,) * 3), return_index=True)[1]
    admm.program = program.with_inequalities(triangle_inequalities(triangles[first], program.roots))
    admm.state.multipliers = np.concatenate([own, of_cuts[first]])
    return triangles[first].astype(np.int32)
