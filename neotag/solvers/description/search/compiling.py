"""Keeping the first run's compilation short, and inside the time limit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from neotag.control import Run
from neotag.jit import Function, _compile


def entry(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    return _compile(function, _nrt=False, no_cfunc_wrapper=True)


def inner(function: Function) -> Function:
    """As `entry`, for a kernel that only other kernels call."""
    return _compile(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)


class _Abandoned(BaseException):
    """Not an Exception, which Numba would report as an error in the kernel."""


class _Watch(event.Listener):
    def __init__(self, run: Run) -> None:
        self._run, self._thread = run, threading.get_ident()

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            self._run.report("compiling, which only the first run does")
            if self._run.should_stop:
                raise _Abandoned

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def abandoned_on_stop(run: Run) -> Iterator[None]:
    """Leave the block if the run must stop while Numba compiles. Finished kernels stay cached."""
    with suppress(_Abandoned), event.install_listener("numba:run_pass", _Watch(run)):
        yield
