"""The steps that the clustering methods share: starts, rounding, refinement and constraints."""
