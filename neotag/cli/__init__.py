"""The ``neotag`` command."""

from neotag.cli.app import main

__all__ = ["main"]
