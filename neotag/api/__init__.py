"""The public functions. Each one solves, verifies and records."""
