"""Keeping the first run's compilation inside the time limit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from neotag.control import Run


class _Abandoned(BaseException):
    """Not an Exception, which Numba would report as an error in the kernel."""


class _Watch(event.Listener):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._thread = threading.get_ident()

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
