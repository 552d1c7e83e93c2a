"""Find overlapping clusters and explain them with tags."""

from importlib import metadata

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use: the solver libraries take seconds to load.
_import_name, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("metrics", "plot")]


def __getattr__(name: str) -> object:
    return metadata.version("neotag") if name == "__version__" else _import_name(name)
