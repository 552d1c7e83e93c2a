"""Constraints on a cover: links between items, cluster sizes, memberships, and a user's own."""
