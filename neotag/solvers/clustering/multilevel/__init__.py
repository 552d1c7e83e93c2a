"""Clustering in time and memory that grow with the data, and not with items x clusters."""
