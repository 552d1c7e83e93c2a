"""The objective ``communities``."""
