"""Verification and metrics. Nothing here knows a solver."""
