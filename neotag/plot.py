"""Matplotlib plots of results. Each takes an Axes as `ax`, or makes a figure, and returns the Axes."""

from neotag.report.curves import convergence, tradeoff
from neotag.report.dots import profile
from neotag.report.evidence import k_evidence
from neotag.report.grids import intersections, members, tags
from neotag.report.maps import graph, scatter
from neotag.report.matrices import matrix
from neotag.report.trees import tree

__all__ = [
    "convergence",
    "graph",
    "intersections",
    "k_evidence",
    "matrix",
    "members",
    "profile",
    "scatter",
    "tags",
    "tradeoff",
    "tree",
]
