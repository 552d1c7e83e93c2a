"""Comparisons, sweeps and the papers' experiments."""
