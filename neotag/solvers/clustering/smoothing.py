"""Rows of numbers on the nodes of a graph, and their spreading along its edges. All in 32-bit floats."""

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.solvers.clustering.products import stepped
from neotag.solvers.clustering.threads import Workers

_TINY = 1e-12


def walk(adjacency: sparse.csr_array, loop: float = 1.0, symmetric: bool = False) -> sparse.csr_array:
    """One step of a random walk that may stay put, as if each node had `loop` mean edges to itself.

    The `symmetric` form is ``D^-1/2 A D^-1/2`` in place of ``D^-1 A``; in it a hub sways its neighbours less.
    """
    loops = sparse.eye_array(adjacency.shape[0], dtype=np.float32) * loop
    step = sparse.csr_array((adjacency / adjacency.data.mean()).astype(np.float32) + loops)
    scale = step.sum(axis=1) ** (-0.5 if symmetric else -1)
    step.data *= np.repeat(scale, np.diff(step.indptr))
    if symmetric:
        step.data *= scale[step.indices]
    return step


def smoothed(step: sparse.csr_array, start: np.ndarray, steps: int, kept: float, run: Run) -> np.ndarray:
    """``H <- (1 - kept) step H + kept start``, repeated."""
    rows, source = start, start * np.float32(kept / (1 - kept))
    with Workers() as workers:
        for _ in range(steps):
            if run.should_stop:
                break
            rows = stepped(step, rows, workers)
            rows += source
            rows *= np.float32(1 - kept)
    return rows


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale the rows to length 1, in place."""
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), _TINY)[:, None]
    return rows


def centred(rows: np.ndarray) -> np.ndarray:
    """Centre the columns, in place."""
    rows -= rows.mean(axis=0, dtype=float).astype(rows.dtype)
    return rows
