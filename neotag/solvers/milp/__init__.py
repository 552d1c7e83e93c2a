"""Backends that solve a Pyomo instance."""
