"""Solvers of the clustering SDP, and the proofs that are built on them."""

from neotag.solvers.sdp.admm_solver import AdmmSolver
from neotag.solvers.sdp.choice import solve, solver_for
from neotag.solvers.sdp.conic import Clarabel, Scs, adapt

__all__ = ["AdmmSolver", "Clarabel", "Scs", "adapt", "solve", "solver_for"]
