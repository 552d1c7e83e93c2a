"""The clock, progress and Ctrl-C of one call, shared by all its stages."""

import contextvars
import copy
import math
import numbers
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from enum import StrEnum
from types import FrameType
from typing import Self, TypeAlias, TypeVar

from neotag.errors import InputError, NeotagWarning
from neotag.policy import Policy

Progress: TypeAlias = Callable[[str, str], None]
"""Called with the stage and a short detail, such as ``("relax", "step 200, violation 3e-03")``."""

Found = TypeVar("Found")
WATCHED_THREAD = "neotag-watched"
_SHORTEST_STEP = 1e-3  # seconds; a time limit must be positive
_WATCHING_INTERVAL = 0.05  # seconds; no delay that a person would notice after Ctrl-C
_GRACE_SHARE = 0.03  # of the time worked, well inside the tenth by which a call may overrun its limit


class StopReason(StrEnum):
    """Why the work ended."""

    FINISHED = "finished"
    STALLED = "stalled"
    GAP_LIMIT = "gap_limit"
    NODE_LIMIT = "node_limit"
    ITERATION_LIMIT = "iteration_limit"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"


def gravest(*reasons: StopReason | None) -> StopReason:
    """The reason that is listed last in `StopReason`."""
    return max(filter(None, reasons), key=list(StopReason).index, default=StopReason.FINISHED)


def check_seed(seed: int) -> int:
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    return int(seed)


def check_time_limit(time_limit: float | None) -> None:
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit > 0):
        raise InputError(f"The time limit must be a positive number of seconds, not {time_limit!r}.")


class Run:
    """One call's time budget, stage timings and notes.

    Inside ``with Run(...)``, the first Ctrl-C only sets `interrupted`, so that solvers, which poll
    `should_stop`, can hand back their best answer. A second one raises `KeyboardInterrupt`.
    """

    def __init__(
        self, time_limit: float | None = None, progress: Progress | None = None, policy: Policy | None = None
    ) -> None:
        check_time_limit(time_limit)
        self.policy = policy or Policy()
        self.time_limit = None if time_limit is None or math.isinf(time_limit) else float(time_limit)
        self._interrupted = False
        self._outer: Run | None = None
        self.timed_out = False  # whether any stage was told to stop for want of time
        self.notes: list[str] = []
        self._progress = progress
        self._started = time.perf_counter()
        self._deadline = self._started + (self.time_limit or math.inf)
        self._stages: dict[str, float] = {}
        self._open: list[str] = []
        self._previous_handler: Callable[[int, FrameType | None], object] | int | None = None
        self._abandoned = False

    def __enter__(self) -> Self:
        # A program that handles or ignores SIGINT itself is left to do so.
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self._previous_handler = signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._previous_handler is not None:
            signal.signal(signal.SIGINT, self._previous_handler)

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    @property
    def interrupted(self) -> bool:
        return self._interrupted or (self._outer is not None and self._outer.interrupted)

    @interrupted.setter
    def interrupted(self, value: bool) -> None:
        self._interrupted = value

    @property
    def remaining(self) -> float:
        """Seconds left; infinite without a limit."""
        return max(0.0, self._deadline - time.perf_counter())

    @property
    def should_stop(self) -> bool:
        if self._is_abandoned():
            raise TimeoutError  # nobody waits for this work any more
        out_of_time = self.remaining == 0
        self.timed_out |= out_of_time
        return self.interrupted or out_of_time

    def _is_abandoned(self) -> bool:
        return self._abandoned or (self._outer is not None and self._outer._is_abandoned())

    @property
    def was_stopped(self) -> bool:
        """Whether any work so far was cut short, by the clock or by Ctrl-C."""
        return self.interrupted or self.timed_out

    @property
    def cut_short(self) -> StopReason | None:
        """Why the work in hand must stop now, if it must."""
        return self.stop_reason() if self.should_stop else None

    def stop_reason(self, *own: StopReason | None) -> StopReason:
        """Why the call ended: Ctrl-C or the clock if either cut it short, else the gravest of `own`."""
        if self.interrupted:
            return StopReason.INTERRUPTED
        if self.timed_out:
            return StopReason.TIME_LIMIT
        return gravest(*own)

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Give the enclosed work only a fraction of the time that is left."""
        deadline = self._deadline
        self._deadline = min(deadline, time.perf_counter() + fraction * self.remaining)
        try:
            yield
        finally:
            self._deadline = deadline

    @contextmanager
    def step(
        self,
        time_limit: float | None = None,
        share: float = 1.0,
        progress: Progress | None = None,
        policy: Policy | None = None,
    ) -> Iterator["Run"]:
        """The run of a step that has its own result, and so its own notes and timings.

        It obeys this run's Ctrl-C, and ends after `time_limit` or `share` of the time that is left.
        """
        seconds = min(time_limit or math.inf, share * self.remaining)
        inner = Run(max(seconds, _SHORTEST_STEP), progress or self._progress, policy or self.policy)
        inner._outer = self
        try:
            yield inner
        finally:
            self.timed_out |= inner.timed_out

    def watch(self, work: Callable[["Run"], Found]) -> Found | None:
        """Do work whose single steps are too long to stop it on time. None if it had to be left behind.

        It runs in a thread with a copy of this run, and when left behind ends at its next `should_stop`.
        """
        inner = copy.copy(self)
        inner._outer = self
        inner.notes = list(self.notes)
        inner._stages = dict(self._stages)
        inner._open = list(self._open)
        pool = ThreadPoolExecutor(1, WATCHED_THREAD)
        future = pool.submit(contextvars.copy_context().run, work, inner)
        stopped = math.inf
        try:
            while not wait([future], timeout=_WATCHING_INTERVAL).done:
                if self.should_stop:
                    stopped = min(stopped, time.perf_counter())
                # The longer it has worked, the more there is to lose.
                grace = self.policy.grace_seconds + _GRACE_SHARE * (stopped - self._started)
                if time.perf_counter() > stopped + grace:
                    return None
        finally:
            inner._abandoned = True
            inner._progress = None
            pool.shutdown(wait=False)
        self.notes = inner.notes
        self._stages = inner._stages
        self.timed_out = inner.timed_out
        return future.result()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage. One inside another shows as progress, and counts towards the outer one."""
        started = time.perf_counter()
        self._open.append(name)
        self.report("")
        try:
            yield
        finally:
            self._open.pop()
            if not self._open:
                self._stages[name] = self._stages.get(name, 0.0) + time.perf_counter() - started

    def report(self, detail: str) -> None:
        if self._progress is not None:
            self._progress(self._open[-1] if self._open else "", detail)

    def note(self, message: str) -> None:
        """Record something that the user should know; it is kept in the result."""
        if message not in self.notes:
            self.notes.append(message)

    def warn(self, message: str) -> None:
        self.note(message)
        warnings.warn(message, NeotagWarning, stacklevel=3)

    def seconds(self) -> dict[str, float]:
        return {"total": time.perf_counter() - self._started, **self._stages}
