import os
import signal
import tempfile

import psutil

from neotag.solvers.milp import process


def test_sigterm_leaves_no_solver_and_no_file(cli, program, tmp_path, monkeypatch):
    program("glpsol")
    scratch, solvers = tmp_path / "scratch", []
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "tags.csv").write_text("item,tag,cluster\na,x,A\na,y,A\nb,x,B\nb,y,B\n")

    class Terminated(process.subprocess.Popen):
        """A solver that would run for a minute, during which neotag is told to end."""

        def __init__(self, command, **options):
            super().__init__(["sleep", "60"], **options)
            solvers.append(self.pid)

        def communicate(self, timeout):
            os.kill(os.getpid(), signal.SIGTERM)
            return super().communicate(timeout=timeout)

    monkeypatch.setattr(process.subprocess, "Popen", Terminated)
    done = cli("describe", "--tags", tmp_path / "tags.csv", "--cluster-column", "cluster", "--solver", "glpk")
    assert done.code == 143
    assert solvers
    assert not any(map(psutil.pid_exists, solvers))
    assert not list(scratch.iterdir())
