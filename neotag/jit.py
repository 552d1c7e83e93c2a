"""The one way that hot loops are compiled, and the cache that keeps them between runs."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])

_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_DIGEST_BYTES = 32


def _ingredients(value: Any, seen: set[int], names: tuple[str, ...] = ()) -> Iterator[object]:
    """All that Numba builds into a kernel from `value`: its code, the kernels it calls and the constants.

    `names` are the names that the calling code uses, some of which may be attributes of a module.
    """
    if isinstance(value, int | float | complex | str | bytes | np.generic | None):
        yield value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", len(value))
        for each in value:
            yield from _ingredients(each, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, EnumMeta):
        yield dict(value.__members__)
    elif isinstance(value, numba.types.BaseTuple):  # the type of an argument
        yield from _ingredients((getattr(value, "fields", None), tuple(cast(Any, value))), seen)
    elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        yield from _ingredients(tuple(vars(value).get(name) for name in names), seen)
    elif isinstance(function := getattr(value, "__wrapped__", value), FunctionType):
        yield function.__qualname__
        if id(value) not in seen and function.__module__.partition(".")[0] not in _LIBRARIES:
            seen.add(id(value))
            options = tuple(sorted(getattr(value, "targetoptions", {}).items()))
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            yield from _ingredients((function.__code__, function.__defaults__, options, cells), seen)
            for name in (used := tuple(_names(function.__code__))):
                yield from _ingredients(function.__globals__.get(name), seen, used)
    else:
        yield getattr(value, "__name__", None), getattr(value, "_fields", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _CheckedFiles:
    """A kernel's cache, with one file for each signature.

    Numba's own looks only at the kernel's source file, and so keeps old code when a callee elsewhere
    changes. Here a file starts with a digest of its contents and of the kernel's ingredients. One that
    is out of date, damaged or could not be written is simply a miss, and the kernel is compiled again.
    """

    def __init__(self, kernel: Any, folder: str) -> None:
        self._kernel, self._folder = kernel, Path(folder)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            saved = self._path(key).read_bytes()
            if saved[:_DIGEST_BYTES] == self._digest(key, saved[_DIGEST_BYTES:]):
                with suppress(ImportError, AttributeError):  # it names a class that has moved
                    return pickle.loads(saved[_DIGEST_BYTES:])
        return None

    def save(self, key: Any, compiled_code: Any) -> None:
        contents, partial = serialize.dumps(compiled_code), self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            partial.write_bytes(self._digest(key, contents) + contents)
            partial.replace(self._path(key))
        finally:
            partial.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        variant = repr((signature, processor, sys.implementation.cache_tag))
        name = f"{self._kernel.__module__.rpartition('.')[2]}.{self._kernel.__name__.strip('<>')}"
        return self._folder / f"{name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc"

    def _digest(self, key: Any, contents: bytes) -> bytes:
        made_from = [numba.__version__, np.__version__, *_ingredients((self._kernel, tuple(key[0])), set())]
        return hashlib.sha256(repr(made_from).encode() + contents).digest()


class _Cache(caching.FunctionCache):
    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._cache_file = _CheckedFiles(kernel, self.cache_path)

    def save_overload(self, signature: Any, compiled_code: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(signature, compiled_code)


def _compile(function: Function, **options: Any) -> Function:
    kernel: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if kernel is not function:  # NUMBA_DISABLE_JIT hands the function back
        # If neither the install nor the user's cache folder is writable, each process compiles for itself.
        with suppress(RuntimeError):
            kernel._cache = _Cache(kernel)
    return cast(Function, kernel)


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk and releasing the GIL."""
    return _compile(function)


def entry(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    return _compile(function, **_LEAN)


def inner(function: Function) -> Function:
    """As `entry`, for a kernel that only other kernels call."""
    return _compile(function, **_LEAN, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """As `inner`, but copied into its caller: passing a tuple of many arrays costs more than a small body."""
    return _compile(function, **_LEAN, no_cpython_wrapper=True, forceinline=True)


def vectorised(function: Function) -> Function:
    """As `entry`, but sums may be reordered for SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, **_LEAN, fastmath={"reassoc", "contract", "nsz", "arcp"})
