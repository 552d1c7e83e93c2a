"""Solvers for objectives on pairs of nodes, such as modularity."""
