"""Running a solver as a child process that never outlives the clock, the call or this process."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from neotag.control import Run
from neotag.errors import SolverError

# How long a solver that was told to stop has to write its answer.
GRACE_SECONDS = 0.7
_POLL_SECONDS = 0.05

# A process that is killed cannot clean up, so a small shell script, the guard, waits to do it. It reads
# a pipe, which the system closes however we end. The last line is the id of the solver that still runs,
# or empty.
_GUARD = """
trap '' HUP INT TERM
while read -r line; do solver=$line; done
if [ -n "$solver" ]; then kill -9 "$solver"; sleep 0.2; fi
rm -rf -- "$1"
"""
# The solver sends its own id before it starts, so that there is no moment at which it runs unguarded.
_GUARDED = 'echo $$ >&0; ulimit -c 0; exec "$@" </dev/null'


@dataclass(frozen=True)
class Finished:
    """A process that has ended. `stopped` says that the clock or Ctrl-C ended it."""

    code: int
    log: str
    stopped: bool

    def failure(self, solver: str) -> SolverError:
        last_lines = " ".join(" ".join(self.log.strip().splitlines()[-3:]).split())
        return SolverError(f"The solver {solver} failed (exit code {self.code}): {last_lines[-300:]}")


@dataclass(frozen=True)
class Scratch:
    """A temporary folder to run a solver in. `guard` is the pipe to the guard, which Windows lacks."""

    folder: Path
    guard: IO[bytes] | None

    def run(self, command: Sequence[str], run: Run, name: str, *, in_folder: bool = True) -> Finished:
        """Run until it ends or `run` says stop. Then it is interrupted, and killed after a short grace."""
        # It stays in our process group, so that whatever ends or suspends the whole job reaches it too.
        with subprocess.Popen(
            ["/bin/sh", "-c", _GUARDED, "sh", *command] if self.guard else command,
            cwd=self.folder if in_folder else None,
            stdin=self.guard or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                log, stopped = _wait(process, run, name)
            finally:
                process.kill()
                process.wait()
                if self.guard:
                    self.guard.write(b"\n")
        stopped |= run.should_stop or process.returncode == -signal.SIGINT
        return Finished(process.returncode, log.decode(errors="replace"), stopped)


def _wait(process: "subprocess.Popen[bytes]", run: Run, name: str) -> tuple[bytes, bool]:
    """The log of the process, and whether it was told to stop."""
    started = time.monotonic()
    kill_at = None
    while True:
        try:
            return process.communicate(timeout=_POLL_SECONDS)[0], kill_at is not None
        except subprocess.TimeoutExpired as waiting:
            run.report(f"{name}, {time.monotonic() - started:.0f} s")
            if kill_at is None and run.should_stop:
                kill_at = time.monotonic() + GRACE_SECONDS
                if os.name == "posix":
                    process.send_signal(signal.SIGINT)
            elif kill_at is not None and time.monotonic() >= kill_at:
                return waiting.output or b"", True


@contextmanager
def scratch() -> Iterator[Scratch]:
    """A folder that is removed afterwards, even if this process is killed."""
    try:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="neotag-"))
            guard = None
            if os.name == "posix":
                guard = stack.enter_context(_start_guard(folder))
            yield Scratch(Path(folder), guard)
    except OSError as error:
        raise SolverError(f"Cannot run the solver in a temporary folder: {error}.") from error


@contextmanager
def _start_guard(folder: str) -> Iterator[IO[bytes] | None]:
    # In a session of its own it survives a signal to the whole job.
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, "sh", folder],
        bufsize=0,
        env={"PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guard:
        try:
            yield guard.stdin
        finally:
            guard.kill()


def ask(command: Sequence[str]) -> Finished:
    """Run a command that ends at once, such as a check of options."""
    with scratch() as place:
        return place.run(command, Run(), "")
