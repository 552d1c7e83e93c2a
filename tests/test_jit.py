"""The cache of compiled kernels never serves old code, and never ends a run."""

import errno
import importlib
import sys
from pathlib import Path

import pytest

CALLEE = """
from typing import NamedTuple
from neotag.jit import inner

OFFSET = 10

class Pair(NamedTuple):
    first: int
    second: int

@inner
def scaled(number):
    return 2 * number
"""
CALLER = """
import jit_callee
from jit_callee import OFFSET
from neotag.jit import entry

@entry
def calls(pair):
    return jit_callee.scaled(pair.first) + OFFSET

@entry
def alone(number):
    return number + 1
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import both files anew, as a new process would. Gives a result, and which kernels were compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "jit_caller.py").write_text(CALLER)

    def run(callee=CALLEE):
        (tmp_path / "jit_callee.py").write_text(callee)
        importlib.invalidate_caches()
        try:
            caller = importlib.import_module("jit_caller")
            assert caller.alone(1) == 2
            result = caller.calls(caller.jit_callee.Pair(1, 5))
        finally:
            del sys.modules["jit_caller"], sys.modules["jit_callee"]
        return result, [each.__name__ for each in (caller.calls, caller.alone) if each.stats.cache_misses]

    assert run() == (12, ["calls", "alone"])
    return run


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("2 * number", "3 * number", 13),
        ("OFFSET = 10", "OFFSET = 20", 22),
        ("first: int\n    second: int", "second: int\n    first: int", 20),
    ],
)
def test_a_change_in_another_file_recompiles_only_the_kernels_that_use_it(run, old, new, result):
    assert run() == (12, [])
    assert run(CALLEE.replace(old, new)) == (result, ["calls"])


@pytest.mark.parametrize("damage", [lambda saved: saved[:99], lambda saved: saved[:900] + saved[900:][::-1]])
def test_a_damaged_cache_is_compiled_again(run, tmp_path, damage):
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert run() == (12, ["calls", "alone"])
    assert run() == (12, [])


def test_a_full_disk_neither_ends_the_run_nor_brings_old_code_back(run, tmp_path, monkeypatch):
    def full(path, _):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    for _ in range(2):
        assert run(CALLEE.replace("2 * number", "3 * number")) == (13, ["calls"])
    assert not list(tmp_path.rglob("*.partial"))
