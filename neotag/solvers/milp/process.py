"""Running a solver as a child process that never outlives the clock or the call."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from neotag.control import Run
from neotag.errors import SolverError

# How long a solver that was told to stop has to write its answer.
GRACE_SECONDS = 0.7
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Finished:
    """A process that has ended. `stopped` says that the clock or Ctrl-C ended it."""

    code: int
    log: str
    stopped: bool

    def failure(self, solver: str) -> SolverError:
        last_lines = " ".join(" ".join(self.log.strip().splitlines()[-3:]).split())
        return SolverError(f"The solver {solver} failed (exit code {self.code}): {last_lines[-300:]}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="neotag-") as folder:
            yield Path(folder)
    except OSError as error:
        raise SolverError(f"Cannot run the solver in a temporary folder: {error}.") from error


def run_process(command: Sequence[str], folder: Path, run: Run, name: str) -> Finished:
    """Run until it ends or `run` says stop. Then it is interrupted, and killed after a short grace."""
    started, kill_at = time.monotonic(), None
    # It stays in our process group, so that whatever ends the whole job ends it too.
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            while True:
                try:
                    log, _ = process.communicate(timeout=_POLL_SECONDS)
                    break
                except subprocess.TimeoutExpired as waiting:
                    run.report(f"{name}, {time.monotonic() - started:.0f} s")
                    if kill_at is None and run.should_stop:
                        kill_at = time.monotonic() + GRACE_SECONDS
                        if sys.platform != "win32":
                            process.send_signal(signal.SIGINT)
                    elif kill_at is not None and time.monotonic() >= kill_at:
                        log = waiting.output or b""
                        break
        finally:
            process.kill()
            process.wait()
    stopped = kill_at is not None or run.should_stop or process.returncode == -signal.SIGINT
    return Finished(process.returncode, log.decode(errors="replace"), stopped)


def ask(command: Sequence[str]) -> Finished:
    """Run a command that ends at once, such as a check of options."""
    with scratch_folder() as folder:
        return run_process(command, folder, Run(10), "")
