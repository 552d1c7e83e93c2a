"""The CVXPY model of an objective on pairs, on SCS or another solver that CVXPY knows."""

import numpy as np

from neotag.control import Run
from neotag.models.clustering.division_model import DivisionModel
from neotag.options import RelaxOptions
from neotag.solvers.clustering.pairs.admm import SdpPoint
from neotag.solvers.clustering.pairs.certificate import ScaledSdp
from neotag.solvers.clustering.sdp.conic import ConicSolver

# In units of the gains' norm: far below any solver's tolerance.
_SLACK = 1e-9


def solve(model: DivisionModel, solver: ConicSolver, options: RelaxOptions, run: Run) -> SdpPoint:
    """The bound is neotag's own, from the solver's multipliers, and so holds wherever the solver stops."""
    from neotag.models.clustering.pair_sdp import formulate  # CVXPY is slow to load

    scaled = ScaledSdp.of(model)
    sdp = formulate(model, scaled.unit)
    steps, reason = solver.run_model(sdp.problem, model.n, options, run, tight=True)
    matrix, dual = sdp.cooccurrence.value, sdp.constraints["semidefinite"].dual_value
    if matrix is None or dual is None or not (np.isfinite(matrix).all() and np.isfinite(dual).all()):
        return SdpPoint(None, None, np.inf, steps, reason)
    # At the optimum L - B is the multiplier of the semidefinite condition.
    excess = scaled.unscaled((dual + dual.T) / 2)
    eigenvalue = -float(np.linalg.eigvalsh(excess)[0])
    bound = scaled.certified_bound(scaled.gains + excess, eigenvalue, _SLACK * scaled.unit)
    value = model.constant + float(np.vdot(model.weights.dense(), matrix))
    return SdpPoint(np.asarray(matrix), value, bound, steps, reason)
