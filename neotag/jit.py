"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder is writable: compile in each process.
        return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk and releasing the GIL."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """As `compiled`, but sums may be reordered for SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})
