"""Readers, result files and model export."""
