"""Finding a formulation or solver by name: built in, an entry point, or ``module:Class``."""

import importlib
import os
import sys
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from neotag.errors import InputError


def known(group: str, built_in: Mapping[str, str]) -> dict[str, str]:
    """Every name with its ``module:Class``. An entry point cannot replace a built-in name."""
    installed = {point.name: point.value for point in entry_points(group=group)}
    return dict(built_in) | {name: installed[name] for name in sorted(installed) if name not in built_in}


def load(reference: str) -> Any:
    """The object at ``module:Class``. The module may also lie in the working directory."""
    module, _, attribute = reference.partition(":")
    # The package's own modules need no change to the path, which other threads would see.
    folders = [] if module.startswith("neotag.") else [os.getcwd()]
    sys.path.extend(folders)
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"Cannot load {reference!r}: {error}.") from error
    finally:
        for folder in folders:
            del sys.path[-1 - sys.path[::-1].index(folder)]
