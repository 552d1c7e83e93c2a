import os
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import neotag
from tests.covers import les_miserables, random_problem


def test_scs_from_several_threads_changes_no_global_state():
    def value(seed):
        return neotag.relax(random_problem(seed), solver="scs").objective

    alone = [value(seed) for seed in range(2)]
    before = sys.stdout, list(warnings.filters), signal.getsignal(signal.SIGINT)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(value, range(2))) == alone
    assert (sys.stdout, warnings.filters, signal.getsignal(signal.SIGINT)) == before


def test_a_signal_is_handled_while_scs_runs_and_ends_it():
    children = []

    def terminate(stage, detail):
        children.extend(psutil.Process().children())
        if detail.startswith("scs, "):
            os.kill(os.getpid(), signal.SIGTERM)

    others = set(psutil.Process().children())
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with pytest.raises(SystemExit):
            neotag.relax(les_miserables(), solver="scs", tolerance=1e-14, progress=terminate)
    finally:
        signal.signal(signal.SIGTERM, previous)
    solver, guard = set(children) - others
    assert not solver.is_running()
    assert not guard.is_running()
