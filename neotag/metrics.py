"""Scores for clusters that may overlap and leave items out."""

from neotag.evaluation.metrics import (
    compare_with_truth,
    conductance,
    f1,
    normalized_cut,
    omega,
    overlapping_nmi,
)

__all__ = ["compare_with_truth", "conductance", "f1", "normalized_cut", "omega", "overlapping_nmi"]
