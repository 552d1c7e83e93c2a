"""The objective ``communities``, and choosing k, overlap and outliers from the data."""
