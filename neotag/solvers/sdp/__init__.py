"""Solvers of the clustering SDP, and the proofs that are built on them."""

from neotag.solvers.sdp.conic import Clarabel, Scs, SdpSolver, adapt, solve

__all__ = ["Clarabel", "Scs", "SdpSolver", "adapt", "solve"]
