"""Immutable inputs, validated once."""

from neotag.problems.clustering import ClusteringProblem
from neotag.problems.description import DescriptionProblem
from neotag.problems.graph import Graph
from neotag.problems.tags import TagTable
from neotag.problems.vectors import Vectors

__all__ = ["ClusteringProblem", "DescriptionProblem", "Graph", "TagTable", "Vectors"]
