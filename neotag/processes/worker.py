"""A process that solves one order after another.

Each order gets a process to itself, locally and on Dask alike: a crash fails only that order, the thread
limits are set before any library loads, and solvers never share Pyomo's state. It is a plain subprocess
because each pool that was tried (concurrent.futures, loky 3.7 and Pebble 5.2) loses something that a sweep
needs. None can start inside a Dask worker, and in all three a busy worker outlives a killed parent. In
loky one crash fails the other runs in flight; the other two run a script without a main guard again.
"""

import contextlib
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
from dataclasses import dataclass
from typing import IO, Any, Protocol, TypeVar

from neotag.errors import InputError, NeotagError, NeotagWarning

THREAD_VARIABLES = (
    *("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"),
    *("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
)


class Order(Protocol):
    """What a worker is asked to do. It travels as a pickle, and so does its result."""

    def solve(self, dataset: Any) -> object: ...


AnyOrder = TypeVar("AnyOrder", bound=Order)


@dataclass(frozen=True)
class Failure:
    """Why an order has no result."""

    message: str
    bad_input: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        message = str(error) if isinstance(error, NeotagError) else f"{type(error).__name__}: {error}"
        return cls(" ".join(message.split()), isinstance(error, InputError))


class Worker:
    """The parent's end. The process starts on first use, and again after a crash."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._lock = threading.Lock()
        self._closed = False
        self._process: Any = None
        self._held = ""  # the name of the dataset that the process has
        self._scratch = ""

    def solve(self, order: Order, name: str, dataset: bytes) -> Any:
        """A result or a `Failure`. The pickled `dataset` is sent only if it is not the last one sent."""
        try:
            with self._lock:
                if self._closed:
                    return Failure("The work was stopped.")
                process = self._process = self._process or self._start()
            pickle.dump((pickle.dumps(order), None if name == self._held else dataset), process.stdin)
            process.stdin.flush()
            self._held = name
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            code = self._stop()
            if code is None:
                return Failure.of(error)
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            hint = ", perhaps for want of memory" if code == -9 else ""
            return Failure(f"The worker process died ({cause}){hint}.")

    def close(self) -> None:
        """End the process with any solver that it started. Safe to call from another thread."""
        self._closed = True
        self._stop()

    def _start(self) -> Any:
        self._held = ""
        self._scratch = tempfile.mkdtemp(prefix="neotag-")
        paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TMPDIR": self._scratch}
        return subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | paths | dict.fromkeys(THREAD_VARIABLES, str(self._threads)),
            # Out of the reach of Ctrl-C, on which a solver would hand back half a run as if it were whole.
            start_new_session=True,
        )

    def _stop(self) -> int | None:
        with self._lock:
            process = self._process
            self._process = None
            if process is None:
                return None
            _kill_group(process.pid)
            code = process.wait()
            shutil.rmtree(self._scratch, ignore_errors=True)
        for stream in (process.stdin, process.stdout):
            with contextlib.suppress(OSError):
                stream.close()
        return int(code)


def _kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes however the parent ends, so no worker outlives it."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
        _kill_group(os.getpid())


def serve() -> None:
    """The child's end."""
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a solver prints must not end up among the replies
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    listener = threading.Thread(target=_listen, args=(requests, inbox), daemon=True)
    listener.start()
    warnings.simplefilter("ignore", NeotagWarning)  # each is among the result's notes
    dataset = unread = None
    while True:
        order, sent = inbox.get()
        unread = sent or unread
        try:
            if unread is not None:
                dataset = pickle.loads(unread)
                unread = None
            outcome = pickle.loads(order).solve(dataset)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            outcome = Failure.of(error)
        try:
            pickle.dump(outcome, replies)
            replies.flush()
        except BrokenPipeError:
            listener.join()
