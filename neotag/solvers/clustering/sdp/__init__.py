"""Solvers of the clustering SDP, and the proofs that are built on them."""

from neotag.solvers.clustering.sdp.admm_solver import AdmmSolver
from neotag.solvers.clustering.sdp.choice import solve, solver_for
from neotag.solvers.clustering.sdp.conic import Clarabel, Scs, adapt

__all__ = ["AdmmSolver", "Clarabel", "Scs", "adapt", "solve", "solver_for"]
