"""Running orders on Dask distributed. Data and results go over the wire; workers need no shared disk."""

import contextlib
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

from neotag.control import Run
from neotag.errors import InputError, SolverError, SolverUnavailableError
from neotag.studies.sweeps.jobs import Order
from neotag.studies.sweeps.local import POLL_SECONDS, Outcomes
from neotag.studies.sweeps.worker import Failure, Worker

_CONNECT_SECONDS = 10
_PIECE_BYTES = 8_000_000  # Dask warns of a task above 10 MB

# Inside a Dask worker: each of its threads drives one single-threaded process, for the latest sweep.
_workers: dict[int, tuple[str, Worker]] = {}


def _solve(sweep: str, order: Order, name: str, dataset: bytes) -> Any:
    owner, worker = _workers.get(thread := threading.get_ident(), ("", None))
    if worker is None or owner != sweep:
        if worker is not None:
            worker.close()
        _workers[thread] = (sweep, worker := Worker(threads=1))
    return worker.solve(order, name, dataset)


def _release(sweep: str) -> None:
    for owner, worker in list(_workers.values()):
        if owner == sweep:
            worker.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SolverUnavailableError(
            "A scheduler needs Dask; install it with: pip install 'neotag[dask]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def _send(client: Any, dataset: bytes) -> Any:
    """As tasks, not scattered: the scheduler's copy then survives the loss of every worker."""
    starts = range(0, len(dataset), _PIECE_BYTES)
    pieces = [client.submit(bytes, dataset[at : at + _PIECE_BYTES], pure=False) for at in starts]
    return client.submit(b"".join, pieces, pure=False)


def run_on_dask(
    orders: Sequence[tuple[Order, str]], datasets: Mapping[str, bytes], address: str, run: Run
) -> Outcomes:
    """As `run_locally`. The scheduler gives the runs of a worker that dies to the others."""
    sweep, client = uuid.uuid4().hex, _connect(address)
    from distributed import as_completed

    pending = as_completed(loop=client.loop)
    try:
        if not client.nthreads():
            run.report("waiting for the scheduler to get a worker")
        sent = {name: _send(client, dataset) for name, dataset in datasets.items()}
        keys = {f"neotag-run-{sweep}-{at}": pair for at, pair in enumerate(orders)}
        pending.update(
            [
                client.submit(_solve, sweep, order, name, sent[name], key=key)
                for key, (order, name) in keys.items()
            ]
        )
        while not pending.is_empty() and (pending.has_ready() or not run.interrupted):
            if not pending.has_ready():
                time.sleep(POLL_SECONDS)
                continue
            future = next(pending)
            try:
                outcome = future.result()
            except CancelledError:
                raise SolverError(
                    f"Lost the Dask scheduler at {address}; run the sweep again to resume."
                ) from None
            except Exception as error:
                outcome = Failure.of(error)
            yield keys[future.key][0], outcome
            future.release()
    finally:
        if client.status == "running":
            with contextlib.suppress(Exception):  # the scheduler may be gone
                client.cancel(list(pending.futures))
                client.run(_release, sweep, on_error="ignore")
        client.close()
