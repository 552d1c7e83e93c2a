"""Local search over which cluster has which tags."""
