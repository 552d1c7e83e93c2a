import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A suite started in the background inherits an ignored SIGINT, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# What is printed is wrapped to the terminal's width, which must not change a test.
os.environ.pop("COLUMNS", None)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets; tests that need it skip without it."""
    folder = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are not here; set NEOTAG_DATA (see docs/data.md)")
    return folder


@pytest.fixture(scope="session")
def program():
    """Look an outside program up on PATH. A missing one skips the test, or fails it in CI."""

    def find(name):
        if path := shutil.which(name):
            return path
        (pytest.fail if os.environ.get("NEOTAG_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not on PATH")

    return find


@dataclass
class Invocation:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from neotag.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return Invocation(int(exit_info.value.code or 0), *capsys.readouterr())

    return run


@pytest.fixture
def workers():
    from neotag.solvers.clustering.threads import Workers

    with Workers() as pool:
        yield pool
