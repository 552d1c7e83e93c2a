import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

import neotag
from neotag.processes import on_dask
from tests.sweeping import EDGES, ENVIRONMENT, answers, has_ended, logged, wait_until, watched_study

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path_factory):
    """The address of a real scheduler, with its two workers, which work in a folder of their own."""
    home = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=home, env=ENVIRONMENT | {"TMPDIR": str(home)})
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        card = home / "scheduler.json"
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        yield address, [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]


@pytest.mark.long
def test_losing_a_worker_changes_no_result(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    study = watched_study(tmp_path, 6)
    (tmp_path / "edges.csv").write_text(EDGES)
    with study.open("a") as more:
        more.write(
            "[data.g]\ngraph='edges.csv'\n[[cluster]]\nk=[2,3]\nmethod='lowrank'\nbound=false\nseed=[0,1]"
        )
    expected = answers(neotag.sweep(study, folder=tmp_path / "local", workers=1))
    (tmp_path / "log").unlink()
    (tmp_path / "hold-2").touch()

    monkeypatch.setattr(on_dask, "_PIECE_BYTES", 500)
    sent, submit = [], distributed.Client.submit

    def watch(client, function, *arguments, **settings):
        sent.extend(argument for argument in arguments if isinstance(argument, bytes))
        for name in ("edges.csv", "tags.csv"):  # no worker can be reading them
            (tmp_path / name).unlink(missing_ok=True)
        return submit(client, function, *arguments, **settings)

    def kill_the_worker_that_is_held():
        try:
            held = wait_until(lambda: [pid for step, pid, _ in logged(tmp_path) if step == 2])[0]
            victim = next(worker for worker in workers if worker.pid == psutil.Process(held).ppid())
            victim.kill()
            wait_until(lambda: has_ended(held))
        finally:
            (tmp_path / "hold-2").unlink()

    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=240)
    monkeypatch.setattr(distributed.Client, "submit", watch)
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_the_worker_that_is_held)
        table = neotag.sweep(study, folder=tmp_path / "dask", scheduler=address)
        killing.result()

    assert answers(table) == expected
    assert len(expected) == 10
    assert len(set(sent)) == len(sent) > 2, "each data set goes once, in pieces"
    assert [step for step, _, _ in logged(tmp_path)].count(2) == 2
    assert {threads for _, _, threads in logged(tmp_path)} == {1}
    wait_until(lambda: all(has_ended(pid) for _, pid, _ in logged(tmp_path)))


def test_an_address_without_a_scheduler_is_one_sentence(tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(neotag.InputError, match="Cannot reach a Dask scheduler"):
            neotag.sweep(watched_study(tmp_path, 1), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(neotag.SolverUnavailableError, match=r"neotag\[dask\]"):
        neotag.sweep(watched_study(tmp_path, 1), scheduler="never-contacted")
