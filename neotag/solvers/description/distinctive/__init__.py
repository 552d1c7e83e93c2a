"""Solving `Distinctive`: candidate rules, a search among them, and a proof."""
