"""Objectives that are made from the data alone, and never from a clustering of it."""
