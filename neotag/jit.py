"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}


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


def entry(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    return _compile(function, **_LEAN)


def inner(function: Function) -> Function:
    """As `entry`, for a kernel that only other kernels call."""
    return _compile(function, **_LEAN, no_cpython_wrapper=True)


def vectorised(function: Function) -> Function:
    """As `entry`, but sums may be reordered for SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, **_LEAN, fastmath={"reassoc", "contract", "nsz", "arcp"})
