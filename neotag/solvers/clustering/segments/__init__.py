"""Clusters that are their rules: the leaves of a tree, or free boxes."""
