"""Local search for every built-in formulation."""
